"""The meaning of x86-64's instructions, from their text in Intel's syntax."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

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

_OLD = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
# By name: a general register's number, and its size.
_GENERAL = {
    **{f"r{name}": (n, 8) for n, name in enumerate(_OLD)},
    **{f"e{name}": (n, 4) for n, name in enumerate(_OLD)},
    **{name: (n, 2) for n, name in enumerate(_OLD)},
    **{f"{name.rstrip('x')}l": (n, 1) for n, name in enumerate(_OLD)},
    **{f"{name[0]}h": (n, 1) for n, name in enumerate(_OLD[:4])},
    **{
        f"r{n}{end}": (n, size)
        for n in range(8, 16)
        for end, size in (("", 8), ("d", 4), ("w", 2), ("b", 1))
    },
}
_RAX, _RDX, _RSP, _RBP = 0, 2, 4, 5
_LOST_IN_A_CALL = (0, 1, 2, 6, 7, 8, 9, 10, 11)
_SIZES = {"byte": 1, "word": 2, "dword": 4, "qword": 8, "xword": 10, "tbyte": 10}
_SIZES |= {"xmmword": 16, "ymmword": 32, "zmmword": 64}
_VECTOR_BITS = {"x": 128, "y": 256, "z": 512}

_PREFIXES = re.compile(r"((?:lock|rep\w*|bnd|notrack|data16) )*")
_MEMORY = re.compile(r"(?:(\w+) ptr )?(\w+:)?\[(.*)\]")
_VECTOR = re.compile(r"([xyz])mm(\d+)")
_NUMBER = re.compile(r"-?(0x[0-9a-f]+|\d+)")
_DECORATION = re.compile(r" ?\{[^}]*\}")
_ARITHMETIC = re.compile(
    r"v?(add|sub|mul|div|sqrt|min|max|addsub|hadd|hsub|rcp\d*|rsqrt\d*|round|rndscale|u?comi|cmp\w*"
    r"|fn?m(?:add|sub|addsub|subadd)(?P<order>\d*))(?P<packing>[sp])(?P<type>[sd])"
)
_COUNTED = ("add", "sub", "mul", "div", "sqrt", "addsub", "hadd", "hsub", "min", "max")
_X87 = re.compile(r"fi?(add|sub|mul|div|sqrt)r?p?")
_PACKED_INTEGERS = re.compile(r"v?p(add|sub|mul|madd|min|max|cmp|sad|avg|abs|dp)")
# Without AVX, the first operand of all but these is a source too.
_ONLY_WRITES = re.compile(r"mov(?![hl])|cvt|sqrt|round|rcp|rsqrt|pshuf[dhl]|pmov|pextr|lddqu")
_ONLY_READS = re.compile(
    r"(cmp|test|bt|push|v?u?comis[sd]|v?ptest|vtestp[sd]|k(or)?test.|i?div|mul|call|j\w+)$"
    r"|prefetch|f(?!i?st)"
)
_MOVES = ("mov", "movabs", "movsxd")


class _Operand(NamedTuple):
    variable: Variable | None = None  # a general register, or a place on the stack
    size: int = 0
    vector: int | None = None
    bits: int = 0
    immediate: int | None = None
    is_memory: bool = False
    address: Formula | None = None
    is_local: bool = False


def _register(number: int) -> Formula:
    return named(Variable(number).name)


def _address(text: str) -> Formula | None:
    total = Formula()
    for term in text.replace(" - ", " + -").split(" + "):
        name, _, scale = term.partition("*")
        if name in _GENERAL:
            total += _register(_GENERAL[name][0]) * number(int(scale or 1))
        elif _NUMBER.fullmatch(name):
            total += number(int(name, 0))
        elif name not in ("rip", "riz"):
            return None
    return total


def _operand(text: str, has_frame_pointer: bool) -> _Operand:
    if text in _GENERAL:
        return _Operand(Variable(_GENERAL[text][0]), _GENERAL[text][1])
    if vector := _VECTOR.fullmatch(text):
        return _Operand(vector=int(vector[2]), bits=_VECTOR_BITS[vector[1]])
    if _NUMBER.fullmatch(text):
        value = int(text, 0)
        return _Operand(immediate=value - (1 << 64) if value >> 63 > 0 else value)
    if not (memory := _MEMORY.fullmatch(text)):
        return _Operand()
    size, address, variable = _SIZES.get(memory[1], 8), _address(memory[3]), None
    for base in (_RSP, _RBP) if has_frame_pointer else (_RSP,):
        if address and address.without_constant == _register(base):
            variable = Variable(base, address.constant, size)
    is_local = bool(variable or memory[2]) or (address is not None and not address.names)
    if "rip" in memory[3]:  # Its constant is then no address.
        address = None
    return _Operand(variable, size, is_memory=True, address=address, is_local=is_local)


def _value(operand: _Operand) -> Formula | None:
    if operand.immediate is not None:
        return number(operand.immediate)
    return named(operand.variable.name) if operand.variable and operand.size >= 4 else None


def _result(mnemonic: str, operands: list[_Operand]) -> Formula | Loaded | None:
    """Of 32-bit arithmetic too, which an index is taken not to overflow."""
    values = [_value(operand) for operand in operands]
    first, last = values[0], values[-1]
    if mnemonic == "lea":
        return operands[1].address
    if mnemonic in _MOVES:
        return Loaded() if last is None and operands[1].is_memory else last
    if mnemonic == "xor" and operands[0] == operands[1]:
        return Formula()
    if mnemonic == "imul" and len(values) == 3:
        first = values[1]
    if first is None or last is None:
        return None
    if mnemonic in ("shl", "sal") and operands[1].immediate is not None:
        return first * number(1 << (operands[1].immediate & 63))
    if operands[0].size == 4 and (operands[-1].immediate or 0) >> 31 == 1:
        last -= number(1 << 32)
    results = {
        "add": first + last,
        "sub": first - last,
        "imul": first * last,
        "inc": first + number(1),
        "dec": first - number(1),
        "neg": Formula() - first,
    }
    return results.get(mnemonic)


def _assignments(mnemonic: str, operands: list[_Operand]) -> tuple[Assignment, ...]:
    lost: tuple[int, ...] = ()
    if mnemonic == "call" or mnemonic.startswith(("stos", "movsb", "movsq", "syscall")):
        lost = _LOST_IN_A_CALL
    elif mnemonic in ("div", "idiv", "mul", "imul") and len(operands) == 1:
        lost = (_RAX, _RDX)
    elif mnemonic in ("cdq", "cqo"):
        lost = (_RDX,)
    elif mnemonic in ("xchg", "xadd", "cmpxchg", "mulx"):
        changed = (each.variable.name for each in operands if each.variable)
        return tuple((name, None) for name in (Variable(_RAX).name, *changed))
    elif operands and operands[0].variable and not _ONLY_READS.match(mnemonic):
        result = _result(mnemonic, operands) if operands[0].size >= 4 else None
        return ((operands[0].variable.name, result),)
    return tuple((Variable(register).name, None) for register in lost)


def _access(mnemonic: str, operands: list[_Operand]) -> Access | None:
    if mnemonic == "lea" or mnemonic.startswith(("nop", "prefetch")):
        return None
    for place, operand in enumerate(operands):
        if operand.is_memory:
            writes = place == 0 and not _ONLY_READS.match(mnemonic)
            only_writes = writes and re.search("mov|extr|set|scatter|st", mnemonic)
            size = operand.size
            if "gather" in mnemonic or "scatter" in mnemonic:
                size = max(each.bits for each in operands) // 8
            return Access(operand.address, size, not only_writes, writes, operand.is_local)
    return None


def _with_registers(meaning: Meaning, mnemonic: str, operands: list[_Operand]) -> Meaning:
    vectors = tuple(each.vector for each in operands if each.vector is not None)
    if not vectors:
        return meaning
    plain, is_avx = mnemonic.removeprefix("v"), mnemonic.startswith("v")
    has_result = operands[0].vector is not None and not _ONLY_READS.match(mnemonic)
    sources = vectors
    if has_result and not plain.startswith("f") and (is_avx or _ONLY_WRITES.match(plain)):
        sources = vectors[1:]
    if len(operands) == 3 and re.match(r"cvt|sqrt|rcp|rsqrt", plain):
        sources = sources[1:]  # The second operand only fills the upper lanes.
    if "xor" in plain and len(set(sources)) == 1 and not meaning.access:
        sources = ()
    return replace(
        meaning,
        sources=sources,
        results=vectors[:1] if has_result else (),
        passed_on=sources if plain.startswith("mov") else (),
        is_old_encoding=not is_avx,
    )


def _with_arithmetic(meaning: Meaning, parts: re.Match[str], operands: list[_Operand]) -> Meaning:
    operation, element = parts[1], 64 if parts["type"] == "d" else 32
    bits = max(each.bits for each in operands) if parts["packing"] == "p" else 0
    is_fused = parts["order"] is not None
    passed_on: tuple[int | None, ...] = ()
    if operation in ("add", "sub", "min", "max"):
        passed_on = meaning.sources
    elif is_fused:  # The order's last digit says which operand is added.
        passed_on = (operands[int(parts["order"][-1:] or 4) - 1].vector,)
    return replace(
        meaning,
        work=Work.DIVISION
        if operation == "div"
        else Work.ROOT
        if operation == "sqrt"
        else Work.FLOAT,
        vector_bits=bits,
        element_bits=element,
        flops=(2 if is_fused else int(operation in _COUNTED)) * max(bits // element, 1),
        passed_on=tuple(each for each in passed_on if each is not None),
        divisor=operands[-1].vector if operation == "div" else None,
    )


def _split(text: str) -> tuple[str, str, str]:
    """Its prefixes, its mnemonic and its operands."""
    prefixes = _PREFIXES.match(text)
    end = prefixes.end() if prefixes else 0
    mnemonic, _, operands = text[end:].partition(" ")
    return text[:end], mnemonic, operands


def _flow(text: str) -> tuple[Flow, int | None]:
    if text[0] not in "jrbnuhi":
        return Flow.ON, None
    _, mnemonic, operands = _split(text)
    if mnemonic in ("ret", "ud2", "hlt", "int3"):
        return Flow.ENDS, None
    if not mnemonic.startswith("j"):
        return Flow.ON, None
    target = int(operands, 0) if _NUMBER.fullmatch(operands) else None
    return Flow.JUMPS if mnemonic == "jmp" else Flow.MAY_JUMP, target


def _work(prefixes: str, mnemonic: str, access: Access | None) -> Work:
    if mnemonic == "call":
        return Work.CALL
    if "lock" in prefixes or (mnemonic == "xchg" and access):
        return Work.ATOMIC
    if mnemonic in ("div", "idiv"):
        return Work.INTEGER_DIVISION
    if access and re.search("mov|broadcast|gather|scatter|push|pop", mnemonic):
        return Work.MEMORY
    return Work.INTEGER


@lru_cache(maxsize=1 << 15)
def _meaning(text: str, has_frame_pointer: bool) -> Meaning:
    flow, target = _flow(text)
    if flow != Flow.ON:
        return Meaning(Work.BRANCH, flow, target)
    prefixes, mnemonic, rest = _split(_DECORATION.sub("", text))
    operands = [_operand(each.strip(), has_frame_pointer) for each in rest.split(",") if each]
    access = _access(mnemonic, operands)
    meaning = Meaning(
        _work(prefixes, mnemonic, access),
        target=operands[0].immediate if mnemonic == "call" else None,
        access=access,
        assignments=_assignments(mnemonic, operands),
        is_filler=mnemonic.startswith(("nop", "endbr")),
    )
    meaning = _with_registers(meaning, mnemonic, operands)
    if parts := _ARITHMETIC.fullmatch(mnemonic):
        return _with_arithmetic(meaning, parts, operands)
    if parts := _X87.fullmatch(mnemonic):
        work = {"div": Work.DIVISION, "sqrt": Work.ROOT}.get(parts[1], Work.FLOAT)
        return replace(meaning, work=work, element_bits=80, flops=1)
    if _PACKED_INTEGERS.match(mnemonic):
        return replace(meaning, vector_bits=max(each.bits for each in operands))
    if meaning.work == Work.INTEGER and (meaning.sources or meaning.results):
        return replace(meaning, work=Work.SHUFFLE)
    return meaning


X86 = InstructionSet(
    ("CS_ARCH_X86", "CS_MODE_64"),
    _flow,
    _meaning,
    sets_frame_pointer="mov rbp, rsp",
    spare_registers=r"\br1[2-5]",
    frame_variable=r"\[rbp - ",
)
