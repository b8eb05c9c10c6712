"""The registers that the runtime noted at some samples. See runtime/core/format.h."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from taucmd.binary.machine.instructions import Variable
from taucmd.data.code import Cache, Machine, data_caches
from taucmd.errors import TauError
from taucmd.finishing import raw
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import Module

_HEADER = struct.Struct("=8xQIIII")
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


class Paging(NamedTuple):
    """A thread's page faults, with what they may have cost and brought."""

    faults: int = 0
    kernel_seconds: float = 0
    peak_bytes: int = 0  # of the whole process

    def since(self, earlier: "Paging") -> "Paging":
        return Paging(
            self.faults - earlier.faults,
            self.kernel_seconds - earlier.kernel_seconds,
            self.peak_bytes - earlier.peak_bytes,
        )


class Snapshot(NamedTuple):
    process: int
    module: Module
    first: Moment
    second: Moment | None
    samples: int  # that it stands for
    paging: Paging  # since the thread's last snapshot


def _moment(file: raw.RawFile, offset: int, bias: int) -> Moment | None:
    ticks, pc, faults, general, doubles, floats, *stack = _REGISTERS.unpack_from(file.data, offset)
    seconds, subnormals = ticks * file.process.seconds_per_tick, {64: doubles, 32: floats}
    return Moment(seconds, pc - bias, faults, general, subnormals, *stack) if ticks else None


def _having_them(members: list[Member]) -> list[Member]:
    return [member for member in members if "processor" in member.process.facts]


def _of_file(file: raw.RawFile, process: int) -> Iterator[Snapshot]:
    last_paging: dict[int, Paging] = {}
    for offset in file.snapshots:
        thread, number, samples, milliseconds, kilobytes = _HEADER.unpack_from(file.data, offset)
        if number not in file.modules:
            continue
        (module, bias), offset = file.modules[number], offset + _HEADER.size
        if first := _moment(file, offset, bias):
            second = _moment(file, offset + _REGISTERS.size, bias)
            paging = Paging(first.page_faults, milliseconds / 1e3, kilobytes << 10)
            added = paging.since(last_paging.get(thread, paging))
            last_paging[thread] = paging
            yield Snapshot(process, module, first, second, samples, added)


def read(members: list[Member]) -> Iterator[Snapshot]:
    """Those of the few processes that computed most."""
    busiest = sorted(_having_them(members), key=lambda member: -member.process.sampled_ticks)
    for process, member in enumerate(busiest[:_MOST_PROCESSES]):
        try:
            file = raw.read(Path(member.process.source))
        except (OSError, TauError):
            continue
        yield from _of_file(file, process)


def _caches_in(facts: dict[str, str]) -> list[Cache]:
    """The runtime copies the files of sysfs into the facts `cache INDEX NAME`."""
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in facts.items():
        if key.startswith("cache "):
            _, index, name = key.split()
            folders[index][name] = text
    return data_caches(folders.values())


def machine_of(members: list[Member]) -> Machine:
    for member in _having_them(members):
        facts = member.process.facts
        libc = tuple(map(int, re.findall(r"\d+", facts.get("libc", ""))))
        return Machine(
            " ".join(facts["processor"].split()),
            member.process.number("vector bits") or 0,
            _caches_in(facts),
            "[madvise]" in facts.get("huge pages", "") and libc >= _HUGE_PAGES_SINCE,
        )
    return Machine()
