"""The registers that the runtime noted at some samples. See runtime/core/format.h."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taucmd.binary.machine.instructions import Variable
from taucmd.data.code import Cache, Machine
from taucmd.errors import TauError
from taucmd.finishing import raw
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import Module

_HEADER = struct.Struct("=16xQQ")
_REGISTERS = struct.Struct("=QQQ256sIIQ712s")
_MOST_PROCESSES = 4
_HUGE_PAGES_SINCE = (2, 35)  # glibc's tunable


class Moment(NamedTuple):
    seconds: float
    address: int  # of the next instruction, within its module
    page_faults: int
    general: bytes
    subnormals: dict[int, int]  # by an element's bits: a bit for each vector register
    stack_start: int
    stack: bytes

    def value_of(self, name: str) -> int | None:
        register, offset, size = Variable.named(name)
        value = int.from_bytes(self.general[8 * register :][:8], "little", signed=True)
        if offset is None:
            return value
        start = value + offset - self.stack_start
        if not (self.stack_start and 0 <= start <= len(self.stack) - size):
            return None
        return int.from_bytes(self.stack[start : start + size], "little", signed=True)


class Snapshot(NamedTuple):
    process: int
    module: Module
    first: Moment
    second: Moment | None


def _moment(file: raw.RawFile, offset: int, bias: int) -> Moment | None:
    ticks, pc, faults, general, doubles, floats, *stack = _REGISTERS.unpack_from(file.data, offset)
    seconds, subnormals = ticks * file.process.seconds_per_tick, {64: doubles, 32: floats}
    return Moment(seconds, pc - bias, faults, general, subnormals, *stack) if ticks else None


def _having_them(members: list[Member]) -> list[Member]:
    return [member for member in members if "processor" in member.process.facts]


def read(members: list[Member]) -> Iterator[Snapshot]:
    """Those of the few processes that computed most."""
    busiest = sorted(_having_them(members), key=lambda member: -member.process.sampled_ticks)
    for process, member in enumerate(busiest[:_MOST_PROCESSES]):
        try:
            file = raw.read(Path(member.process.source))
        except (OSError, TauError):
            continue
        for offset in file.snapshots:
            number, _ = _HEADER.unpack_from(file.data, offset)
            if number in file.modules:
                (module, bias), offset = file.modules[number], offset + _HEADER.size
                if first := _moment(file, offset, bias):
                    second = _moment(file, offset + _REGISTERS.size, bias)
                    yield Snapshot(process, module, first, second)


def caches_in(facts: dict[str, str]) -> list[Cache]:
    """From the files of sysfs, which are the facts `cache INDEX NAME`."""
    caches = []
    for index in sorted({key.split()[1] for key in facts if re.match(r"cache \d ", key)}):
        level, kind, size, cpus = (
            facts.get(f"cache {index} {name}", "").strip()
            for name in ("level", "type", "size", "shared_cpu_list")
        )
        if kind != "Instruction" and level.isdecimal() and re.fullmatch(r"\d+K", size):
            spans = re.findall(r"(\d+)(?:-(\d+))?", cpus)
            count = sum(int(last or first) - int(first) + 1 for first, last in spans)
            caches.append(Cache(int(level), int(size[:-1]) << 10, max(count, 1)))
    return sorted(caches, key=lambda cache: cache.level)


def machine_of(members: list[Member]) -> Machine:
    for member in _having_them(members):
        facts = member.process.facts
        libc = tuple(map(int, re.findall(r"\d+", facts.get("libc", ""))))
        return Machine(
            " ".join(facts["processor"].split()),
            member.process.number("vector bits") or 0,
            caches_in(facts),
            "[madvise]" in facts.get("huge pages", "") and libc >= _HUGE_PAGES_SINCE,
        )
    return Machine()
