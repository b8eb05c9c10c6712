"""The finishing step of a trace: its nodes become call paths, and its ticks nanoseconds."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

import numpy as np

from taucmd.concurrency import side_by_side
from taucmd.data.columns import Ints
from taucmd.data.events import Event
from taucmd.data.forest import Forest
from taucmd.data.numbering import Numbering
from taucmd.data.targets import Use
from taucmd.data.trace.blocks import (
    ENTER,
    LEAVE,
    SEND,
    TRANSFER,
    VALUE,
    Block,
    TimerStack,
    Transfers,
)
from taucmd.data.trace.trace import Trace
from taucmd.finishing import events, raw_words
from taucmd.finishing.merge import Merge
from taucmd.finishing.part import NO_NODE, NodeRows, ValueRows
from taucmd.finishing.raw import Kind, Process
from taucmd.progress import tracked
from taucmd.store.trace_assembly import Assembly, Written

_LEFT_OUT = -1


def _file_of(process: Process) -> Path:
    return Path(f"{process.source}.trace")


def _clock_of(process: Process) -> object:
    """The processes of a host share its counter. Without one, a time namespace can part them."""
    host = process.facts.get("host")
    return (host, process.pid) if process.seconds_per_tick == 1e-9 else host


class _Items:
    """What each node is in a trace. A last entry is for NO_NODE."""

    def __init__(self, merge: Merge) -> None:
        places, targets = merge.places, merge.plan.targets
        self.events: Numbering[Event] = Numbering()
        self.own = np.full(len(places.nodes) + 1, _LEFT_OUT, np.int32)
        for number, place in places.by_node.items():
            if (node := places.nodes[number]).kind == Kind.EVENT:
                self.own[number] = self.events[events.event_of(node.label)]
            elif not targets.is_dissolved[number]:
                self.own[number] = place.path
        # The path of the innermost timer that is not left out, from the node itself upwards.
        is_shown = (targets.use == Use.TIMER) & (targets.is_dissolved == 0)
        shown = Forest(np.array([node.parent for node in places.nodes])).innermost(is_shown)
        self.root = places.root.path
        self.timer = np.maximum(np.concatenate([self.own[shown], [np.int32(_LEFT_OUT)]]), self.root)


class _Translator:
    """Of one thread. Its stack has nodes for items."""

    def __init__(self, merge: Merge, items: _Items, thread: int, clock: Process) -> None:
        self._items, self._clock, self._idle = items, clock, merge.plan.extras.idle_path
        self._thread, self._stack = merge.roster.where(slice(thread, thread + 1)), TimerStack()
        row = self._thread.row
        plain, noted = merge.run.rows(NodeRows, row), merge.run.rows(ValueRows, row)
        tables: list[NodeRows | ValueRows] = [found[1] for found in (plain, noted) if found]
        self._node_at = np.full(max(rows.slot.max() for rows in tables) + 2, NO_NODE)
        for rows in tables:
            self._node_at[rows.slot] = rows.node

    def _nanoseconds(self, ticks: Ints) -> Ints:
        since = (ticks - self._clock.start_ticks) * (self._clock.seconds_per_tick * 1e9)
        return round(self._clock.start_epoch * 1e9) + since.astype(np.int64)

    def _transfers(self, records: raw_words.Records, rows: Ints) -> Transfers:
        found = np.empty(len(rows), TRANSFER)
        *columns, span = records.transfers
        for key, column in zip(
            ("peer", "tag", "communicator", "id", "bytes"), columns, strict=True
        ):
            found[key] = column
        found["kind"], ticks = records.kind[rows], records.ticks[rows]
        is_send = found["kind"] == SEND
        end = np.where(is_send, ticks + span, ticks)
        found["end"], found["posted"] = self._nanoseconds(end), self._nanoseconds(end - span)
        return found

    def _block(self, records: raw_words.Records, node: Ints) -> Block:
        time, kind, items = self._nanoseconds(records.ticks), records.kind, self._items
        nesting = self._stack.follow(time, kind, node)
        before = nesting.before.astype(np.int64)
        within, item = items.timer[before], items.own[np.where(kind == LEAVE, before, node)]
        rows = np.flatnonzero(kind >= SEND)
        transfers = self._transfers(records, rows)
        transfers["path"] = item[rows] = within[rows]
        transfers["begin"] = nesting.since(rows)
        if (kept := item != _LEFT_OUT).all():
            return Block(time, kind, item, within, records.values, transfers)
        values = records.values[kept[kind == VALUE]]
        return Block(time[kept], kind[kept], item[kept], within[kept], values, transfers)

    def _marks(self, ticks: int, kind: int, nodes: Ints) -> Block:
        """Events that the runtime does not write."""
        times, kinds = np.full(len(nodes), ticks), np.full(len(nodes), kind, np.uint8)
        no_transfers = np.zeros((6, 0), np.int64)
        return self._block(raw_words.Records(times, kinds, nodes, np.zeros(0), no_transfers), nodes)

    def blocks(self, file: Path, chunks: list[raw_words.Chunk]) -> Iterator[Block]:
        thread, stack = self._thread, self._stack
        last, released = int(thread.start_ticks[0]), int(thread.released_ticks[0])
        yield self._marks(last, ENTER, thread.root)
        for records in raw_words.read(file, chunks) if chunks else ():
            last = int(records.ticks.max(initial=last))
            yield self._block(records, self._node_at.take(records.slot, mode="clip"))
        end = int(thread.trace_end_ticks[0] or thread.end[0])
        if thread.is_released[0] and released < end:
            last = max(last, released)
            yield self._marks(last, LEAVE, stack.items[1:])
            times = self._nanoseconds(np.array([last, max(last, end)]))
            kinds, idle = np.array([ENTER, LEAVE], np.uint8), np.full(2, self._idle, np.int32)
            yield Block(times, kinds, idle, np.array([self._items.root, self._idle], np.int32))
        yield self._marks(max(last, end), LEAVE, stack.items)


def _write(merge: Merge, file: IO[bytes]) -> Trace:
    processes = [member.process for member in merge.members]
    # The rate of a clock is known best from the process that ran longest and ended by itself.
    by_merit = sorted(processes, key=lambda process: process.end_ticks - process.start_ticks)
    clocks = {_clock_of(process): process for process in by_merit}
    chunks_in = lru_cache(8)(lambda path: raw_words.chunks_by_thread(path) if path.exists() else {})
    items, roster, assembly = _Items(merge), merge.roster, Assembly(file, "this trial")

    def write_thread(thread: int) -> tuple[object, Written]:
        process = processes[roster.member[thread]]
        translator = _Translator(merge, items, thread, clocks[clock := _clock_of(process)])
        chunks = chunks_in(_file_of(process)).get(int(roster.slot[thread]), [])
        return clock, assembly.write_blocks(translator.blocks(_file_of(process), chunks))

    threads = side_by_side(write_thread, range(len(roster)))
    for clock, written in tracked(threads, len(roster), "Storing the threads' traces"):
        assembly.add_thread(clock, written)
    profile = merge.profile
    return assembly.complete(profile, items.events, merge.options.synchronize_clocks, profile.notes)


def write(merge: Merge, file: IO[bytes]) -> Trace | None:
    """None if the run was not traced. The trace keeps the file."""
    traces = {name for name in os.listdir(merge.run.raw_folder) if name.endswith(".trace")}
    if not traces or not any(_file_of(each.process).name in traces for each in merge.members):
        return None
    try:
        return _write(merge, file)
    except ValueError as error:
        merge.profile.notes.append(f"The trace is damaged, and is left out: {error}.")
        return None
