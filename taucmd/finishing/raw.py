"""Reads the file that the runtime keeps for a process. See runtime/core/format.h."""

import os
import struct
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taucmd.data import cpu_lists
from taucmd.errors import TauError

SUFFIX = ".tauraw"
VERSION = 2

_MAGIC = b"TAUCMDrw"
SLOT = 64
_HEADER = struct.Struct("=8sIiqQqQqd")
_BLOCK = struct.Struct("=IIq")  # its kind, its size, and for some the thread that it is of
_THREAD = struct.Struct("=8x13q")
_MODULE = struct.Struct("=8xQqQQ")
_PLACEMENT = struct.Struct("=24xqq256s256s")
_RENAMED = "renamed:"
_WITHDRAWN = "\x18"
_TEXT_START = 8
_SNAPSHOT_BLOCK, _SNAPSHOT_SIZE = 7, 2048
_THREAD_BLOCK, _NODES_BLOCK, _MODULE_BLOCK, _NAME_BLOCK, _FACT_BLOCK, _PLACEMENT_BLOCK = range(1, 7)
_AXIS_BLOCK, _SERIES_BLOCKS = 8, (9, 10, 11)
_AXIS = struct.Struct("=16xq3I3I")
THROTTLED, FOR_CORE, ESTIMATED = 1, 4, 8  # a node's flags
SCRIPT_LINE_SHIFT = 48
HAS_AXIS = "time axis"  # a fact

# References to other records are the addresses that the process had them at.
NODE = np.dtype(
    [
        ("key", "i8"),
        ("parent", "i8"),
        ("links", "i8", 2),
        ("calls", "i8"),
        ("ticks", "i8"),
        ("address", "i8"),
        ("kind", "u1"),
        ("flags", "u1"),
        ("module", "u2"),
        ("depth", "u2"),
        ("mark_level", "u2"),
    ]
)
# What follows the node of an event.
EVENT = np.dtype(
    [
        *((name, "f8") for name in ("total", "least", "most", "squares")),
        *((name, "i8") for name in ("peer", "freed_count", "freed_bytes", "padding")),
    ]
)
MOST_COUNTERS = 7


class Kind(IntEnum):
    ROOT = 1
    FUNCTION = 2
    LIBRARY = 3
    FRAME = 4
    OFF_CPU = 5
    FOLDED = 6
    CUT = 7
    EVENT = 8
    NAMED = 9
    SCRIPT = 10
    COUNTS = 11


TIMERS = (Kind.FUNCTION, Kind.LIBRARY, Kind.NAMED)
FRAMES = (Kind.FRAME, Kind.SCRIPT)
LABELLED = (Kind.LIBRARY, Kind.NAMED, Kind.SCRIPT, Kind.EVENT)


class Label(NamedTuple):
    """See runtime/core/label.h."""

    version: int = VERSION  # of its file
    name: str = "?"
    group: str = ""
    file: str = ""
    line: str = ""


class Module(NamedTuple):
    path: str
    size: int
    mtime_ns: int


class ThreadRecord(NamedTuple):
    slot: int  # of the record
    root: int
    current: int
    last_ticks: int
    checked_ticks: int
    start_ticks: int
    end_ticks: int
    tid: int
    released_ticks: int
    trace_end_ticks: int
    crash: int
    crash_signal: int
    stray_wait_ticks: int
    blocked_in: int


class Placement(NamedTuple):
    running_ns: int  # both 0 if the thread did not end well
    queued_ns: int
    allowed: str  # see data/cpu_lists.py
    used: str


class AxisRecord(NamedTuple):
    """Each series has a count of items, and the bytes of the pieces that hold them."""

    cell_ticks: int
    counts: list[int]  # 0 for one that a kill left unusable
    pieces: tuple[list[memoryview], ...]


@dataclass(slots=True)
class Process:
    source: str
    pid: int
    start_ticks: int
    start_epoch: float
    end_ticks: int  # 0 if it did not exit by itself
    seconds_per_tick: float
    truncated: bool
    facts: dict[str, str]
    # These are known once its nodes have been read.
    last_sign_of_life: int = 0
    is_timed: bool = False
    sampled_ticks: float = 0
    threads: range = range(0)  # its rows in a table of threads

    def epoch(self, ticks: int) -> float:
        return self.start_epoch + (ticks - self.start_ticks) * self.seconds_per_tick

    def ticks(self, epoch: float) -> int:
        return self.start_ticks + round((epoch - self.start_epoch) / self.seconds_per_tick)

    def number(self, fact: str) -> int | None:
        text = self.facts.get(fact, "")
        return int(text) if text.isdecimal() and len(text) < 20 else None

    @property
    def sampling_period(self) -> float:
        """In seconds, or 0 for a process that was not sampled."""
        return (self.number("sampling period ns") or 0) / 1e9

    def call_cost(self) -> tuple[int, int]:
        """The ticks that timing a call adds to it, and to its caller. Each hook reads counters."""
        inside = self.number("ticks inside call") or 0
        outside = (self.number("ticks per call") or inside) - inside
        reading = self.number("ticks per reading") or 0
        return inside + reading, outside + reading


@dataclass
class RawFile:
    """All of it but the nodes, which stay in `data`. A thread is a place in `threads`."""

    process: Process
    data: memoryview  # whole slots
    base: int  # the address of slot 0
    threads: list[ThreadRecord] = field(default_factory=list)
    node_blocks: list[tuple[int, int, int]] = field(default_factory=list)  # thread, slot, count
    placements: dict[int, Placement] = field(default_factory=dict)  # by thread
    modules: dict[int, tuple[Module, int]] = field(default_factory=dict)  # with its load bias
    labels: dict[int, Label] = field(default_factory=dict)  # by slot
    axes: dict[int, AxisRecord] = field(default_factory=dict)  # by thread
    snapshots: list[int] = field(default_factory=list)  # where each starts in `data`


# The ranks of a run have nearly all their text in common.
@lru_cache(maxsize=1 << 14)
def _two_strings(body: bytes) -> tuple[str, str]:
    first, second, _ = (body + b"\0\0").split(b"\0", 2)
    return os.fsdecode(first), os.fsdecode(second)


@lru_cache(maxsize=1 << 16)
def _label(body: bytes, version: int) -> Label:
    return Label(version, *os.fsdecode(body.partition(b"\0")[0]).split("\x1f", 3))


@lru_cache(maxsize=1 << 12)
def _cpu_list(mask: bytes) -> str:
    return cpu_lists.text_of(int.from_bytes(mask, "little"))


def _axis_record(data: bytes, offset: int) -> AxisRecord:
    cell_ticks, *figures = _AXIS.unpack_from(data, offset)
    counts, is_thinning = figures[:3], figures[3:]
    usable = [0 if spoiled else count for count, spoiled in zip(counts, is_thinning, strict=True)]
    return AxisRecord(cell_ticks, usable, ([], [], []))


def _read_blocks(file: RawFile, data: bytes, version: int) -> None:
    threads: dict[int, int] = {}  # by address
    offset, limit = SLOT, len(file.data)
    while offset < limit:
        kind, size, owner = _BLOCK.unpack_from(data, offset)
        if not size or size % SLOT:
            file.process.truncated = True
            break
        end, slot = min(offset + size, limit), offset // SLOT
        if kind == _FACT_BLOCK:
            key, value = _two_strings(data[offset + _TEXT_START : end])
            file.process.facts[key] = value
            if value == _WITHDRAWN:
                del file.process.facts[key]
        elif kind == _NAME_BLOCK:
            file.labels[slot] = _label(data[offset + _TEXT_START : end], version)
        elif kind == _NODES_BLOCK and owner in threads:
            file.node_blocks.append((threads[owner], slot + 1, end // SLOT - slot - 1))
        elif kind == _MODULE_BLOCK:
            number, bias, *stamp = _MODULE.unpack_from(data, offset)
            path = _two_strings(data[offset + _MODULE.size : end])[0]
            file.modules[number] = Module(path.removesuffix(" (deleted)"), *stamp), bias
        elif kind == _THREAD_BLOCK and end - offset >= _THREAD.size:
            threads[file.base + offset] = len(file.threads)
            file.threads.append(ThreadRecord(slot, *_THREAD.unpack_from(data, offset)))
        elif kind == _PLACEMENT_BLOCK and end - offset >= _PLACEMENT.size and owner in threads:
            running, queued, allowed, used = _PLACEMENT.unpack_from(data, offset)
            placement = Placement(running, queued, _cpu_list(allowed), _cpu_list(used))
            file.placements[threads[owner]] = placement
        elif kind == _AXIS_BLOCK and owner in threads:
            file.axes[threads[owner]] = _axis_record(data, offset)
        elif kind in _SERIES_BLOCKS and (axis := file.axes.get(threads.get(owner, -1))):
            axis.pieces[_SERIES_BLOCKS.index(kind)].append(file.data[offset + SLOT : end])
        elif kind == _SNAPSHOT_BLOCK and end - offset == _SNAPSHOT_SIZE:
            file.snapshots.append(offset)
        offset += size


def _rename(file: RawFile, version: int) -> None:
    """Applies the new names that the program gave its timers; see runtime/api/attributes.c."""
    facts, renamed = file.process.facts, {}
    for key in [key for key in facts if key.startswith(_RENAMED)]:
        old, new = key.removeprefix(_RENAMED), facts.pop(key)
        renamed[_label(os.fsencode(old), version)] = _label(os.fsencode(new), version)
    if renamed:
        file.labels = {slot: renamed.get(label, label) for slot, label in file.labels.items()}


def parse(data: bytes, source: str) -> RawFile:
    if len(data) < SLOT or not data.startswith(_MAGIC):
        raise TauError(
            f"{source} holds no data: its process could neither map the file nor write it at exit."
        )
    _, version, pid, base, used, start, epoch_ns, end, ns_per_tick = _HEADER.unpack_from(data)
    if version > VERSION:
        raise TauError(f"{source} has raw format {version}, from a newer taucmd. Upgrade taucmd.")
    if not 1e-6 < ns_per_tick < 1e6:
        raise TauError(f"{source} is damaged: its clock rate is {ns_per_tick} ns a tick.")
    process = Process(
        source, pid, start, epoch_ns / 1e9, end, ns_per_tick / 1e9, len(data) < used, {}
    )
    file = RawFile(process, memoryview(data)[: min(used, len(data)) // SLOT * SLOT], base)
    _read_blocks(file, data, version)
    _rename(file, version)
    return file


def header_of(path: Path) -> bytes:
    """It tells the file's size so far, and whether its process has ended."""
    with path.open("rb") as file:
        return file.read(_HEADER.size)


def has_changed(folder: Path, headers: dict[str, str]) -> bool:
    """Whether one of these files no longer has the header that is given for it, in hex."""
    return any(header_of(folder / name).hex() != headers[name] for name in headers)


def has_ended(path: Path) -> bool:
    """Whether its process has exited by itself."""
    header = header_of(path)
    return len(header) == _HEADER.size and bool(_HEADER.unpack(header)[7])


def read(path: Path) -> RawFile:
    return parse(path.read_bytes(), str(path))


def host_of(path: Path) -> str:
    """A raw file's name is HOST.PID.START.tauraw."""
    return path.name.rsplit(".", 3)[0]
