"""The finishing step of a trace: its nodes become call paths, and its ticks nanoseconds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from taucmd.data.profile import OPENMP_IDLE, OPENMP_WAIT_GROUP, Function, Numbering
from taucmd.data.rows import Ints
from taucmd.data.trace.blocks import (
    ENTER,
    LEAVE,
    SEND,
    TRANSFER,
    VALUE,
    Block,
    TimerStack,
    Transfers,
    timers_block,
)
from taucmd.finishing import raw_words
from taucmd.finishing.event_names import names_of
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import SLOT, Process
from taucmd.store import trace_assembly

_LEFT_OUT = -1


@dataclass(frozen=True)
class TracedThread:
    member: Member
    places: Places
    end_ticks: int


def _file_of(process: Process) -> Path:
    return Path(f"{process.source}.trace")


def _clock_of(process: Process) -> object:
    """The processes of a host share its counter. Without one, a time namespace can part them."""
    host = process.facts.get("host")
    return (host, process.pid) if process.seconds_per_tick == 1e-9 else host


class _Translator:
    def __init__(self, traced: TracedThread, clock: Process, names: Numbering[str]) -> None:
        self._traced, self._clock, places = traced, clock, traced.places
        items = {
            a: _LEFT_OUT if p.dissolved and p.timer == a else p.path
            for a, p in places.by_node.items()
        }
        items |= {a: names[names_of(places, a, 0)[0]] for a in places.thread.events}
        slots = [(address - places.process.base) // SLOT for address in sorted(items)]
        self._slots = np.array([*slots, 2**62])
        self._items = np.array(
            [*(items[address] for address in sorted(items)), _LEFT_OUT], np.int32
        )

    def nanoseconds(self, ticks: Ints) -> Ints:
        since = (ticks - self._clock.start_ticks) * (self._clock.seconds_per_tick * 1e9)
        return round(self._clock.start_epoch * 1e9) + since.astype(np.int64)

    def _time(self, ticks: int) -> int:
        return int(self.nanoseconds(np.array(ticks)))

    def _transfers(self, records: raw_words.Records, paths: Ints, begins: Ints) -> Transfers:
        rows = records.kind >= SEND
        found = np.zeros(np.count_nonzero(rows), TRANSFER)
        found["kind"], found["path"], found["begin"] = records.kind[rows], paths[rows], begins[rows]
        *columns, span = records.transfers.T
        for key, column in zip(
            ("peer", "tag", "communicator", "id", "bytes"), columns, strict=True
        ):
            found[key] = column
        is_send, ticks = found["kind"] == SEND, records.ticks[rows]
        found["end"] = self.nanoseconds(ticks + span * is_send)
        found["posted"] = self.nanoseconds(ticks - span * ~is_send)
        return found

    def _block(self, records: raw_words.Records, stack: TimerStack) -> Block:
        place = np.searchsorted(self._slots, records.slot)
        item = np.where(self._slots[place] == records.slot, self._items[place], _LEFT_OUT)
        time, kind = self.nanoseconds(records.ticks), records.kind
        nesting = stack.follow(time, kind, item)
        item = np.where(kind == LEAVE, nesting.own, item)
        item[kind >= SEND] = np.maximum(nesting.own[kind >= SEND], self._traced.places.root.path)
        transfers = self._transfers(records, item, nesting.since)
        kept = item != _LEFT_OUT
        return Block(
            time[kept], kind[kept], item[kept], records.values[kept[kind == VALUE]], transfers
        )

    def blocks(self, chunks: list[raw_words.Chunk]) -> Iterator[Block]:
        places, stack = self._traced.places, TimerStack()
        thread, last = places.thread, places.thread.start_ticks

        def entering(ticks: int, path: int) -> Block:
            block = timers_block([self._time(ticks)], [ENTER], [path])
            stack.follow(block.time, block.kind, block.item)
            return block

        def closing(ticks: int, keep: int) -> Block:
            block = stack.closing(self._time(max(ticks, last)), keep)
            return Block(
                *(
                    column[block.item != _LEFT_OUT]
                    for column in (block.time, block.kind, block.item)
                )
            )

        yield entering(thread.start_ticks, places.root.path)
        for records in raw_words.read(_file_of(places.process), chunks) if chunks else ():
            last = int(records.ticks.max(initial=last))
            yield self._block(records, stack)
        end = thread.trace_end_ticks or self._traced.end_ticks
        if thread.last_ticks < thread.released_ticks < end:
            yield closing(thread.released_ticks, 1)
            idle = places.child(places.root, Function(OPENMP_IDLE, group=OPENMP_WAIT_GROUP))
            yield entering(max(thread.released_ticks, last), idle.path)
        yield closing(end, 0)


def store(threads: list[TracedThread], path: Path, synchronize: bool, notes: list[str]) -> None:
    """Does nothing if the run was not traced."""
    processes = [thread.member.process for thread in threads]
    if not any(_file_of(process).exists() for process in processes):
        return
    # The rate of a clock is known best from the process that ran longest and ended by itself.
    by_merit = sorted(processes, key=lambda process: process.end_ticks - process.start_ticks)
    clocks = {_clock_of(process): process for process in by_merit}
    chunks = cache(lambda file: raw_words.chunks_by_thread(file) if file.exists() else {})
    names: Numbering[str] = Numbering()
    sources = []
    for thread, process in zip(threads, processes, strict=True):
        translator = _Translator(thread, clocks[_clock_of(process)], names)
        own = chunks(_file_of(process)).get(thread.places.thread.slot, [])
        member, blocks = thread.member, partial(translator.blocks, own)
        is_rank = "mpi rank" in process.facts
        sources.append(
            trace_assembly.Source(member.node, member.context, _clock_of(process), is_rank, blocks)
        )
    trace_assembly.store(sources, names, path, synchronize, notes)
