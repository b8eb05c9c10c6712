"""The meaning of aarch64's instructions, from their text. NEON is known in full, and SVE in part:
its vectors count as 128 bits, the least that they can be."""

import re
from dataclasses import replace
from functools import lru_cache

from taucmd.binary.machine.formulas import Formula, named, number
from taucmd.binary.machine.instructions import (
    Access,
    Assignment,
    Flow,
    InstructionSet,
    Loaded,
    Meaning,
    Variable,
)
from taucmd.data.code import Work

_FRAME_POINTER, _SP = 29, 31
_LOST_IN_A_CALL = (*range(19), 30)
_BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16, "v": 16, "z": 16}

_GENERAL = re.compile(r"[wx](\d+)|sp")
_VECTOR = re.compile(r"\b([bhsdqvz])(\d+)\b(?:\.(\d*)([bhsd]))?")
_NUMBER = re.compile(r"#(-?(?:0x[0-9a-f]+|\d+))")
_SHIFT = re.compile(r"(?:lsl|[su]xt[wx])(?: #(\d+))?")
_MEMORY = re.compile(r"(.*?), \[([^\]]*)\](!?)(?:, (.*))?")
_ATOMIC = re.compile(r"ld(add|clr|eor|set|[su]m(ax|in))|st(add|clr|eor|set)|swp|cas|ldax|ldx|stl?x")
_FUSED = re.compile(r"fn?m(add|sub|la|ls|ad|sb)$")
_COUNTED = re.compile(r"f(add[pav]?|subr?|n?mul|divr?|sqrt|m(ax|in)(nm)?|abd)$")
_OTHER_FLOAT = re.compile(r"f(c?cmp|cm|rint|recp|rsqrt)")
_PACKED_INTEGERS = re.compile(r"(add|sub|mul|mla|mls|[su](max|min|dot|mull|mlal)|cm)")
_ONLY_READS = re.compile(r"(cmp|cmn|tst|ccmp|ccmn|fc?cmpe?|prfm)$|st(?!l?x)")


def _variable(text: str) -> Variable | None:
    general = _GENERAL.fullmatch(text)
    return Variable(int(general[1] or _SP)) if general else None


def _value(operands: list[str]) -> Formula | None:
    """Of a register or a number, and of the shift that may follow it."""
    value = None
    if variable := _variable(operands[0]):
        value = named(variable.name)
    elif immediate := _NUMBER.fullmatch(operands[0]):
        value = number(int(immediate[1], 0))
    elif operands[0] in ("xzr", "wzr"):
        value = Formula()
    if value is None or len(operands) == 1:
        return value
    shift = _SHIFT.fullmatch(operands[1])
    return value * number(1 << int(shift[1] or 0)) if shift else None


def _result(mnemonic: str, operands: list[str]) -> Formula | None:
    if len(operands) < 2 or (first := _value(operands[1:2])) is None:
        return None
    if mnemonic in ("mov", "sxtw", "uxtw"):
        return first
    if mnemonic in ("add", "adds", "sub", "subs") and (second := _value(operands[2:])):
        return first + second if mnemonic.startswith("add") else first - second
    others = [_value([each]) for each in operands[2:]]
    known = [each for each in others if each is not None]
    if not known or len(known) < len(others):
        return None
    if mnemonic in ("lsl", "sbfiz", "ubfiz") and not known[0].names:
        return first * number(1 << (known[0].constant & 63))
    if mnemonic in ("mul", "smull", "umull"):
        return first * known[0]
    return first * known[0] + known[1] if mnemonic in ("madd", "smaddl", "umaddl") else None


def _size(mnemonic: str, registers: str) -> int:
    """In bytes, of all that a load or a store moves."""
    if narrow := re.fullmatch(r"(?:ld|st)u?rs?([bhw])", mnemonic):
        return _BYTES[narrow[1]]
    vectors = _VECTOR.findall(registers)
    if not vectors:
        return sum(_BYTES.get(each[:1], 8) for each in registers.split(", "))
    if (mnemonic.endswith("r") and mnemonic[2].isdigit()) or registers.endswith("]"):  # one lane
        return sum(_BYTES.get(element, 8) for *_, element in vectors)
    return sum(
        int(lanes) * _BYTES[element] if lanes else _BYTES[kind]
        for kind, _, lanes, element in vectors
    )


def _load_or_store(mnemonic: str, parts: re.Match[str], has_frame_pointer: bool) -> Meaning:
    registers, inside, writes_back, step = parts.groups()
    base_text, *offset_texts = inside.split(", ")
    base, is_load = _variable(base_text), mnemonic.startswith("ld")
    offset = _value(offset_texts) if offset_texts else Formula()
    address = named(base.name) + offset if base and offset is not None else None
    size, slot = _size(mnemonic, registers), None
    is_frame = base and (
        base.register == _SP or (base.register == _FRAME_POINTER and has_frame_pointer)
    )
    if base and is_frame and offset is not None and not offset.names:
        slot = Variable(base.register, offset.constant, size)
    generals = [each for each in map(_variable, registers.split(", ")) if each]
    assignments: list[Assignment] = []
    if is_load:
        loaded = None if len(generals) > 1 else named(slot.name) if slot else Loaded()
        assignments += ((each.name, loaded) for each in generals)
    elif slot:
        assignments.append((slot.name, _value([registers])))
    if base and writes_back:
        assignments.append((base.name, address))
    elif base and step:
        by = _value([step])
        assignments.append((base.name, by and named(base.name) + by))
    vectors = tuple(int(each[1]) for each in _VECTOR.findall(registers))
    return Meaning(
        Work.ATOMIC if _ATOMIC.match(mnemonic) else Work.MEMORY,
        access=Access(address, size, is_load, not is_load, slot is not None),
        assignments=tuple(assignments),
        sources=() if is_load else vectors,
        results=vectors if is_load else (),
        passed_on=() if is_load else vectors,
    )


def _on_vectors(meaning: Meaning, mnemonic: str, rest: str) -> Meaning:
    found = _VECTOR.findall(rest)
    numbers = tuple(int(each[1]) for each in found)
    has_result = bool(_VECTOR.match(rest)) and not _ONLY_READS.match(mnemonic)
    accumulates = mnemonic in ("fmla", "fmls", "mla", "mls")
    sources = numbers[1:] if has_result and not accumulates else numbers
    meaning = replace(
        meaning, work=Work.SHUFFLE, sources=sources, results=numbers[:1] if has_result else ()
    )
    kind, _, lanes, element = found[0]
    element_bits = 8 * _BYTES[element or kind]
    bits = 128 if kind == "z" else int(lanes or 0) * element_bits
    is_fused, is_counted = bool(_FUSED.match(mnemonic)), bool(_COUNTED.match(mnemonic))
    if not (is_fused or is_counted or _OTHER_FLOAT.match(mnemonic)):
        if _PACKED_INTEGERS.match(mnemonic):
            return replace(meaning, work=Work.INTEGER, vector_bits=bits)
        return replace(meaning, passed_on=sources if mnemonic in ("mov", "fmov") else ())
    passed_on = sources if re.match(r"f(add|sub|max|min)", mnemonic) else ()
    if is_fused:
        passed_on = numbers[:1] if accumulates else numbers[-1:]
    divides = mnemonic.startswith("fdiv")
    return replace(
        meaning,
        work=Work.DIVISION if divides else Work.ROOT if mnemonic == "fsqrt" else Work.FLOAT,
        vector_bits=bits,
        element_bits=element_bits,
        flops=(2 if is_fused else int(is_counted)) * max(bits // element_bits, 1),
        passed_on=passed_on,
        divisor=numbers[-1] if divides else None,
    )


def _target(text: str) -> int | None:
    last = _NUMBER.fullmatch(text.rpartition(" ")[2])
    return int(last[1], 0) if last else None


def _flow(text: str) -> tuple[Flow, int | None]:
    mnemonic = text.partition(" ")[0]
    if mnemonic.startswith(("ret", "brk", "udf")) and not mnemonic.startswith(("brka", "brkb")):
        return Flow.ENDS, None
    if mnemonic in ("b", "br"):
        return Flow.JUMPS, _target(text)
    if mnemonic.startswith(("b.", "cbz", "cbnz", "tbz", "tbnz")):
        return Flow.MAY_JUMP, _target(text)
    return Flow.ON, None


@lru_cache(maxsize=1 << 15)
def _meaning(text: str, has_frame_pointer: bool) -> Meaning:
    flow, target = _flow(text)
    if flow != Flow.ON:
        return Meaning(Work.BRANCH, flow, target)
    mnemonic, _, rest = text.partition(" ")
    if mnemonic in ("bl", "blr"):
        lost = tuple((Variable(register).name, None) for register in _LOST_IN_A_CALL)
        return Meaning(Work.CALL, target=_target(text), assignments=lost)
    if mnemonic != "prfm" and (parts := _MEMORY.fullmatch(rest)):
        return _load_or_store(mnemonic, parts, has_frame_pointer)
    operands = rest.split(", ")
    written = None if _ONLY_READS.match(mnemonic) else _variable(operands[0])
    meaning = Meaning(
        Work.INTEGER_DIVISION if mnemonic in ("sdiv", "udiv") else Work.INTEGER,
        assignments=((written.name, _result(mnemonic, operands)),) if written else (),
        is_filler=mnemonic in ("nop", "bti", "hint"),
    )
    return _on_vectors(meaning, mnemonic, rest) if _VECTOR.search(rest) else meaning


AARCH64 = InstructionSet(
    ("CS_ARCH_ARM64", "CS_MODE_ARM"),
    _flow,
    _meaning,
    sets_frame_pointer="mov x29, sp",
    spare_registers=r"\b[wx](2[0-8])\b",
    frame_variable=r"\[(sp|x29), ",
)
