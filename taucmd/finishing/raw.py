"""Reads the file that the runtime keeps for a process. See runtime/core/format.h."""

import os
import struct
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from taucmd.errors import TauError

SUFFIX = ".tauraw"
VERSION = 1

_MAGIC = b"TAUCMDrw"
SLOT = 64
_HEADER = struct.Struct("=8sIiQQQQQd")
_BLOCK = struct.Struct("=II")
_THREAD = struct.Struct("=8xQQQQQQqQQQQQQ")
_NODE = struct.Struct("=QQ16xQQQBBHI")
_EVENT = struct.Struct("=ddddqQQ")
_COUNTS = struct.Struct("=7Q")
_MODULE = struct.Struct("=8xQQQQ")
_PLACEMENT = struct.Struct("=8xQ8xQQ256s256s")
_THREAD_BLOCK, _NODES_BLOCK, _MODULE_BLOCK, _NAME_BLOCK, _FACT_BLOCK, _PLACEMENT_BLOCK = range(1, 7)
THROTTLED, FOR_CORE, ESTIMATED = 1, 4, 8  # a node's flags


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


class Node(NamedTuple):
    key: int
    parent: int  # as all references here, the address that the process had it at
    calls: int
    ticks: int
    address: int
    kind: int
    flags: int
    module: int
    depth: int

    @property
    def script_line(self) -> int:
        return (~self.key % 2**64) >> 48


class Label(NamedTuple):
    """See runtime/core/label.h."""

    name: str = "?"
    group: str = ""
    file: str = ""
    line: str = ""


class EventValues(NamedTuple):
    total: float
    minimum: float
    maximum: float
    sum_of_squares: float
    peer: int
    freed_count: int
    freed_bytes: int


class Module(NamedTuple):
    path: str
    size: int
    mtime_ns: int


class Placement(NamedTuple):
    running_ns: int  # both 0 if the thread did not end well
    queued_ns: int
    allowed: int  # a bit for each CPU
    used: int


@dataclass
class Thread:
    slot: int  # of its record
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
    placement: Placement | None = None
    nodes: dict[int, Node] = field(default_factory=dict)
    events: dict[int, EventValues] = field(default_factory=dict)
    counts: dict[int, tuple[int, ...]] = field(default_factory=dict)  # by the node that has them


@dataclass
class Process:
    pid: int
    start_ticks: int
    start_epoch: float
    end_ticks: int  # 0 if it did not exit by itself
    seconds_per_tick: float
    truncated: bool
    base: int  # the address of slot 0
    source: str
    threads: list[Thread] = field(default_factory=list)
    modules: dict[int, tuple[Module, int]] = field(default_factory=dict)  # with its load bias
    labels: dict[int, Label] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)

    def epoch(self, ticks: int) -> float:
        return self.start_epoch + (ticks - self.start_ticks) * self.seconds_per_tick

    def ticks(self, epoch: float) -> int:
        return self.start_ticks + round((epoch - self.start_epoch) / self.seconds_per_tick)

    @property
    def last_sign_of_life(self) -> int:
        seen = (max(t.last_ticks, t.checked_ticks, t.end_ticks) for t in self.threads)
        return max(self.start_ticks, self.end_ticks, *seen)

    def number(self, fact: str) -> int | None:
        text = self.facts.get(fact, "")
        return int(text) if text.isdecimal() else None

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


def _strings(body: bytes) -> list[str]:
    return [os.fsdecode(text) for text in (body + b"\0\0").split(b"\0", 2)[:2]]


def _read_nodes(block: bytes, address: int, thread: Thread) -> None:
    for slot, values in enumerate(_NODE.iter_unpack(block[SLOT:]), 1):
        node, at = Node(*values), address + slot * SLOT
        has_second = node.parent and (slot + 2) * SLOT <= len(block)
        if node.kind == Kind.EVENT and has_second:
            thread.events[at] = EventValues(*_EVENT.unpack_from(block, (slot + 1) * SLOT))
        if node.kind == Kind.COUNTS and has_second:
            thread.counts[node.parent] = _COUNTS.unpack_from(block, (slot + 1) * SLOT)
        elif node.kind:
            thread.nodes[at] = node


def _read_blocks(data: bytes, base: int, process: Process) -> None:
    threads: dict[int, Thread] = {}
    offset = SLOT
    while offset < len(data):
        kind, size = _BLOCK.unpack_from(data, offset)
        if not size or size % SLOT:
            process.truncated = True
            break
        block, address = data[offset : offset + size], base + offset
        if kind == _THREAD_BLOCK and len(block) >= _THREAD.size:
            threads[address] = Thread(offset // SLOT, *_THREAD.unpack_from(block))
        elif kind == _NODES_BLOCK and (owner := struct.unpack_from("=8xQ", block)[0]) in threads:
            _read_nodes(block, address, threads[owner])
        elif kind == _MODULE_BLOCK:
            number, bias, *stamp = _MODULE.unpack_from(block)
            process.modules[number] = (
                Module(_strings(block[_MODULE.size :])[0].removesuffix(" (deleted)"), *stamp),
                bias,
            )
        elif kind == _NAME_BLOCK:
            process.labels[address] = Label(*_strings(block[_BLOCK.size :])[0].split("\x1f", 3))
        elif kind == _FACT_BLOCK:
            key, value = _strings(block[_BLOCK.size :])
            process.facts[key] = value
        elif kind == _PLACEMENT_BLOCK and len(block) >= _PLACEMENT.size:
            owner, running, queued, *masks = _PLACEMENT.unpack_from(block)
            if owner in threads:
                allowed, used = (int.from_bytes(mask, "little") for mask in masks)
                threads[owner].placement = Placement(running, queued, allowed, used)
        offset += size
    process.threads = [thread for thread in threads.values() if thread.root in thread.nodes]


def parse(data: bytes, source: str) -> Process:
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
        pid, start, epoch_ns / 1e9, end, ns_per_tick / 1e9, len(data) < used, base, source
    )
    _read_blocks(data[: min(used, len(data)) // SLOT * SLOT], base, process)
    return process


def has_ended(path: Path) -> bool:
    """Whether its process has exited by itself."""
    with path.open("rb") as file:
        header = file.read(_HEADER.size)
    return len(header) == _HEADER.size and bool(_HEADER.unpack(header)[7])


def read(path: Path) -> Process:
    return parse(path.read_bytes(), str(path))
