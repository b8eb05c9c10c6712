"""Reads the time axes of some raw files. See runtime/core/format.h.

Times stay in ticks here, and each thread's last slice is left without an end.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from taucmd.data.axis import TIME, Changes, Course, Marks, Slices, Stays, Values
from taucmd.data.columns import Flags, Floats, Ints
from taucmd.data.numbering import combined, run_starts, spans_of
from taucmd.finishing import raw
from taucmd.finishing.raw import AxisRecord, Kind

_CELL = np.dtype("u4")
_READING = np.dtype([("word", "u4"), ("calls", "u4"), ("value", "i8")])
_MARK = np.dtype([("slot", "u4"), ("number", "u4"), ("start", "i8"), ("end", "i8")])
_SAMPLE_BIT = 31
_LAST_ENDING = 1  # A word up to this ends a slice.

# Places of values, in words from the start of their record.
_WORDS = raw.SLOT // 8
_TICKS, _CALLS, _SECOND_SLOT, _PEER, _STRAY_WAIT = 5, 4, 8, 12, 12


class Nodes(NamedTuple):
    """A row for each node of each thread that is kept."""

    thread: Ints
    slot: Ints  # in the files laid end to end
    kind: Ints
    number: Ints  # in the part's tree; for counts, that of their parent


class Owners(NamedTuple):
    """A row for each thread."""

    axes: Sequence[AxisRecord | None]
    first_slot: Ints  # of its file
    record_slot: Ints
    start_ticks: Ints


def _series(axes: Sequence[AxisRecord | None], index: int, kind: Any) -> tuple[Ints, NDArray[Any]]:
    """The items of all threads, and the thread of each."""
    data = []
    for axis in axes:
        whole = b"".join(axis.pieces[index]) if axis else b""
        count = min(axis.counts[index], len(whole) // kind.itemsize) if axis else 0
        data.append(whole[: count * kind.itemsize])
    counts = [len(each) // kind.itemsize for each in data]
    return np.repeat(np.arange(len(axes)), counts), np.frombuffer(b"".join(data), kind)


def _found(keys: Ints, owners: Ints, wanted: Ints, thread: Ints) -> Ints:
    """For each wanted key of a thread, its row in `keys`; -1 if that thread has no such key."""
    if not len(keys):
        return np.full(len(wanted), -1)
    order = np.argsort(keys)
    rows = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[rows] == wanted) & (owners[rows] == thread), rows, -1)


class _Watches(NamedTuple):
    """A row for each value that slices can have readings of."""

    thread: Ints
    word: Ints
    node: Ints  # -1 for a thread's stray waits
    detail: Ints  # a counter or TIME; for an event, its peer
    is_event: Flags
    last_calls: Ints


def _watches(words: Ints, nodes: Nodes, owners: Owners) -> _Watches:
    first = nodes.slot * _WORDS
    timed = np.flatnonzero(np.isin(nodes.kind, (*raw.TIMERS, Kind.ROOT, Kind.OFF_CPU)))
    noted = np.flatnonzero(nodes.kind == Kind.EVENT)
    counted = np.repeat(np.flatnonzero(nodes.kind == Kind.COUNTS), raw.MOST_COUNTERS)
    counter, threads = np.arange(len(counted)) % raw.MOST_COUNTERS, np.arange(len(owners.axes))
    rows, none = np.concatenate([timed, noted, counted]), np.full(len(threads), -1)
    places = [
        np.full(len(timed), _TICKS),
        np.full(len(noted), _SECOND_SLOT),
        _SECOND_SLOT + counter,
    ]
    stray_waits = (owners.first_slot + owners.record_slot) * _WORDS + _STRAY_WAIT
    peers = np.clip(words[first[noted] + _PEER], -1, 2**31 - 1)
    return _Watches(
        np.concatenate([nodes.thread[rows], threads]),
        np.concatenate([first[rows] + np.concatenate(places), stray_waits]),
        np.concatenate([nodes.number[rows], none]),
        np.concatenate([np.full(len(timed), TIME), peers, counter, none]),
        np.concatenate([nodes.kind[rows] == Kind.EVENT, np.zeros(len(threads), bool)]),
        np.concatenate([words[first[rows] + _CALLS], np.zeros_like(none)]),
    )


def _steps(totals: NDArray[Any], firsts: Ints) -> NDArray[Any]:
    """Of running totals that start anew at `firsts`."""
    steps = np.diff(totals, prepend=0)
    steps[firsts] = totals[firsts]
    return steps


def _spreads(words: Ints, watches: _Watches, events: Ints) -> tuple[Floats, Floats, Floats]:
    """Of each of those, the least value, the most, and the variance."""
    total, least, most, squares = (
        words.view(np.float64)[watches.word[events] + n] for n in range(4)
    )
    count = np.maximum(watches.last_calls[events], 1)
    return least, most, np.maximum(squares / count - (total / count) ** 2, 0)


@np.errstate(over="ignore", invalid="ignore")
def _slices(words: Ints, nodes: Nodes, owners: Owners) -> tuple[Slices, Changes, Values]:
    """The last slice has all that the file gained after the last reading."""
    thread, readings = _series(owners.axes, 1, _READING)
    is_end, watches = readings["word"] <= _LAST_ENDING, _watches(words, nodes, owners)
    cuts = np.bincount(thread[is_end], minlength=len(owners.axes))
    number = np.cumsum(is_end) - is_end - (np.cumsum(cuts) - cuts)[thread]
    word = readings["word"] + owners.first_slot[thread] * _WORDS
    watch = _found(watches.word, watches.thread, word, thread)
    kept = np.flatnonzero((watch >= 0) & ~is_end)

    watch = np.concatenate([watch[kept], np.arange(len(watches.word))])
    order = np.argsort(watch, kind="stable")
    number = np.concatenate([number[kept], cuts[watches.thread]])[order]
    totals = np.concatenate([readings["value"][kept], words[watches.word]])[order]
    firsts = run_starts(watch := watch[order])
    # A reading has only the low bits of its calls.
    calls = (
        _steps(np.concatenate([readings["calls"][kept], watches.last_calls])[order], firsts) % 2**32
    )
    owner, node, detail = watches.thread[watch], watches.node[watch], watches.detail[watch]
    amounts, sums = _steps(totals, firsts), _steps(totals.view(np.float64), firsts)

    first_slices = np.cumsum(cuts + 1) - cuts - 1
    slices = Slices(
        np.repeat(np.arange(len(cuts)), cuts + 1), *np.zeros((3, len(cuts) + cuts.sum()), np.int64)
    )
    ended = spans_of(first_slices, cuts)
    slices.end[ended], slices.resident[ended] = readings["value"][is_end], readings["calls"][is_end]
    slices.stray_wait[(first_slices[owner] + number)[node < 0]] = amounts[node < 0]

    by_thread, is_event = np.argsort(owner, kind="stable"), watches.is_event[watch]
    is_change = ~is_event & (node >= 0) & ((calls != 0) | (amounts != 0))
    changes = Changes(owner, node, number, detail, calls, amounts)
    noted = by_thread[(is_event & (calls != 0))[by_thread]]
    columns = [each[noted] for each in (owner, node, number, detail, calls, sums)]
    columns += _spreads(words, watches, watch[noted])
    return (
        slices,
        changes.where(by_thread[is_change[by_thread]]),
        Values(*columns),
    )


def _node_at(slots: Ints, thread: Ints, nodes: Nodes, owners: Owners) -> Ints:
    rows = _found(nodes.slot, nodes.thread, slots + owners.first_slot[thread], thread)
    return np.concatenate([nodes.number, [-1]])[rows]


def _stays(nodes: Nodes, owners: Owners) -> Stays:
    thread, cells = _series(owners.axes, 0, _CELL)
    slots = (cells & ~np.uint32(1 << _SAMPLE_BIT)).astype(np.int64)
    firsts = run_starts(combined(thread, slots))
    samples = np.diff(
        np.concatenate([[0], np.cumsum(cells >> _SAMPLE_BIT, dtype=np.int64)])[
            np.concatenate([firsts, [len(cells)]])
        ]
    )
    counts, owner = np.diff(firsts, append=len(cells)), thread[firsts]
    cell_ticks = np.array([axis.cell_ticks if axis else 0 for axis in owners.axes], np.int64)[owner]
    # A cell says where the thread was at its middle, so a stay ends there, by its last sample.
    start: Ints = owners.start_ticks[owner] - cell_ticks // 2
    start += (firsts - np.searchsorted(thread, owner)) * cell_ticks
    node = _node_at(slots[firsts], owner, nodes, owners)
    end = np.add(start, counts * cell_ticks, dtype=np.int64)
    return Stays(owner, node, start, end, samples).where(node >= 0)


def _marks(nodes: Nodes, owners: Owners) -> Marks:
    """A call that was interrupted and resumed has several, which become one."""
    thread, items = _series(owners.axes, 2, _MARK)
    node = _node_at(items["slot"].astype(np.int64), thread, nodes, owners)
    marks = Marks(thread, node, items["number"].astype(np.int64), items["start"], items["end"])
    marks = marks.where((node >= 0) & (marks.number > 0))
    keys = combined(marks.thread, marks.node, marks.number)
    marks = marks.where(order := np.argsort(keys, kind="stable"))
    firsts = run_starts(keys[order])
    calls = marks.where(firsts)
    calls.end[:] = marks.end[np.concatenate([firsts, [len(marks)]])[1:] - 1]
    return calls


def course_of(words: Ints, nodes: Nodes, owners: Owners) -> Course:
    """`words` are those of the files, laid end to end."""
    return Course(*_slices(words, nodes, owners), _stays(nodes, owners), _marks(nodes, owners))
