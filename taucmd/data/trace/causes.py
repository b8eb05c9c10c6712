"""What made ranks wait, and the critical path.

A wait is charged to what the awaited thread ran meanwhile. Where that one was waiting too, the
charge passes on to the thread that it waited for. Inside a timer, samples share the charge out.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from taucmd.concurrency import side_by_side
from taucmd.data import intervals
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.numbering import stable_order
from taucmd.data.trace.blocks import SAMPLE
from taucmd.data.trace.shares import NO_WAIT, Causes, Shares, WaitKind
from taucmd.data.trace.states import Spans, spans
from taucmd.data.trace.trace import Trace
from taucmd.data.trace.waits import Waits, find_waits
from taucmd.data.trace.weights import Weight
from taucmd.progress import tracked

_DOING = "Finding what ranks waited for"
_MAX_HANDOVERS = 32
_NEGLIGIBLE = 1e-4  # of all waiting
_DOUBLINGS = 4  # The critical path is first followed 16 waits at a time.


def _shares(thread: int, kind: int, by_path: Floats) -> Shares:
    paths = np.flatnonzero(by_path).astype(np.int32)
    threads, kinds, counts = (np.full_like(paths, value) for value in (thread, kind, 0))
    return Shares(threads, paths, by_path[paths], kinds, counts)


class _ByThread:
    """Finds a thread's own waits, and those that it caused."""

    def __init__(self, waits: Waits, threads: int) -> None:
        self.waits, self._by_cause = waits, stable_order(waits.cause).astype(np.int32)
        self._own_starts, self._caused_starts = (
            np.append(0, np.cumsum(np.bincount(column, minlength=threads)))
            for column in (waits.thread, waits.cause)
        )
        self.causers = np.flatnonzero(np.diff(self._caused_starts)).tolist()

    def own(self, thread: int) -> slice:
        return slice(*self._own_starts[thread : thread + 2].tolist())

    def caused(self, thread: int) -> Ints:
        return self._by_cause[self._caused_starts[thread] : self._caused_starts[thread + 1]]

    def weight_of(self, rows: Ints, weights: Floats) -> Weight:
        return Weight(self.waits.start[rows], self.waits.end[rows], weights)


class _Blame(NamedTuple):
    """On one thread, for one kind of waiting."""

    rows: Ints  # waits that it caused
    weights: Floats  # for how many threads' waiting each of those answers
    handed_on: Shares  # how much of that fell into its own waits, by their paths


def _blame(by: _ByThread, kind: WaitKind) -> dict[int, _Blame]:
    waits = by.waits
    negligible = _NEGLIGIBLE * float((waits.end - waits.start).sum())
    total, handed_on = (waits.kind == kind).astype(np.float64), np.zeros(len(waits))

    def hand_on(weights: Floats, passed: Floats, thread: int) -> float:
        rows, own = by.caused(thread), by.own(thread)
        if own.stop == own.start or not len(rows := rows[weights[rows] > 0]):
            return 0
        areas = by.weight_of(rows, weights[rows]).over(waits.start[own], waits.end[own])
        hit = own.start + np.flatnonzero(areas)
        areas = areas[hit - own.start]
        handed_on[hit] += areas
        passed[hit] = areas / (waits.end[hit] - waits.start[hit])
        return float(areas.sum())

    weights = total
    for _ in range(_MAX_HANDOVERS):
        passed = np.zeros(len(waits))
        if sum(map(partial(hand_on, weights, passed), by.causers)) <= negligible:
            break
        total, weights = total + passed, passed
    found = {}
    for thread in by.causers:
        rows, own = by.caused(thread), by.own(thread)
        if len(rows := rows[total[rows] > 0]):
            by_path = sum_by(waits.path[own], handed_on[own], 0) / 1e9
            found[thread] = _Blame(rows, total[rows], _shares(thread, kind, by_path))
    return found


def _chain(earlier: Ints, start: int) -> Flags:
    """Which waits are reached from one, if each leads to an `earlier` one, and the last to -1."""
    step = np.append(earlier, np.int32(-1))
    leap = step
    for _ in range(_DOUBLINGS):
        leap = leap[leap]
    landings, leaps, wait = bytearray(len(step)), leap.data, start
    while wait >= 0 and not landings[wait]:
        landings[wait], wait = 1, leaps[wait]
    is_reached = np.frombuffer(landings, bool)
    reached: Ints = np.flatnonzero(is_reached)
    for _ in range(2**_DOUBLINGS - 1):
        reached = step[reached]
        is_reached[reached] = True
    return is_reached[:-1]


class _CriticalPath:
    """Back from the last communication: each wait leads to the thread that ended it."""

    def __init__(self, by: _ByThread, first: int, last: int, last_thread: int) -> None:
        self._by, self._first, self._last, self.last_thread = by, first, last, last_thread
        waits = by.waits
        # For each wait, the latest one that its cause had come out of before.
        self._earlier = np.empty(len(waits), np.int32)
        for thread in by.causers:
            rows = by.caused(thread)
            self._earlier[rows] = self._latest(thread, waits.end[rows])
        self._start = int(self._latest(last_thread, np.array([last + 1]))[0])
        self._is_on_it = _chain(self._earlier, self._start)

    def _latest(self, thread: int, before: Ints) -> Ints:
        own = self._by.own(thread)
        count = np.searchsorted(self._by.waits.end[own], before)
        return np.where(count > 0, own.start + count - 1, -1)

    def weight_on(self, thread: int, wanted: Ints | None) -> Weight | None:
        rows = self._by.caused(thread)
        rows = rows[self._is_on_it[rows]]
        earlier, ends = self._earlier[rows], self._by.waits.end[rows]
        if thread == self.last_thread:
            earlier, ends = np.append(earlier, self._start), np.append(ends, self._last)
        if not len(ends):
            return None
        starts = self._by.waits.end[earlier] if len(self._is_on_it) else np.zeros_like(ends)
        starts[earlier < 0] = self._first
        if wanted is not None:
            _, starts, ends = intervals.pieces(starts, ends, wanted)
        return Weight(starts, ends, np.broadcast_to(1.0, len(ends))) if len(ends) else None


class _Charge:
    """One weight, added up over one thread's spans and samples."""

    def __init__(self, weight: Weight, paths: int) -> None:
        self._weight, self.by_timer = weight, np.zeros(paths)  # in seconds
        self._votes: list[tuple[Ints, Ints, Floats]] = []  # timers, paths and weights of samples

    def add(self, part: Spans) -> None:
        levels, areas = self._weight.along(part.bounds)
        self.by_timer += sum_by(part.path, areas, len(self.by_timer)) / 1e9
        samples = np.flatnonzero(part.block.kind == SAMPLE)
        samples = samples[levels[samples + 1] > 1e-6]
        self._votes.append((part.path[samples], part.block.item[samples], levels[samples + 1]))

    def by_path(self) -> Floats:
        count, seconds = len(self.by_timer), np.where(self.by_timer > 1e-9, self.by_timer, 0)
        timers, paths, votes = map(np.concatenate, zip(*self._votes, strict=True))
        in_timer = sum_by(timers, votes, count)
        sampled = sum_by(paths, seconds[timers] * votes / in_timer[timers], count)
        return np.where(in_timer > 0, 0, seconds) + sampled


def _where_waited(by: _ByThread, threads: int) -> Iterator[Shares]:
    for thread in range(threads):
        waits = by.waits.where(by.own(thread))
        cells = waits.path.astype(np.int64) * len(WaitKind) + waits.kind
        counts, seconds = np.bincount(cells), sum_by(cells, waits.end - waits.start, 0) / 1e9
        used = np.flatnonzero(counts)
        paths, kinds = np.divmod(used.astype(np.int32), len(WaitKind))
        yield Shares(np.full_like(paths, thread), paths, seconds[used], kinds, counts[used])


def causes_in(trace: Trace) -> Causes:
    if not trace.transfer_counts.any():
        return Causes(*[Shares.largest_first([])] * 3)
    threads, paths = len(trace.profile.threads), len(trace.profile.paths)
    found, extent = find_waits(trace)
    critical = _CriticalPath(by := _ByThread(found, threads), *extent)
    involved = sorted({*by.causers, critical.last_thread})
    if trace.intervals is not None:
        rows, starts, ends = intervals.pieces(found.start, found.end, trace.intervals)
        by = _ByThread(replace(found.where(rows), start=starts, end=ends), threads)
    blame = {kind: _blame(by, kind) for kind in WaitKind if (by.waits.kind == kind).any()}

    def charged_to(thread: int) -> list[Shares]:
        charges: dict[int, _Charge] = {}
        for kind, on_threads in blame.items():
            if own := on_threads.pop(thread, None):
                charges[kind] = _Charge(by.weight_of(own.rows, own.weights), paths)
                charges[kind].by_timer[own.handed_on.item] -= own.handed_on.seconds
        if weight := critical.weight_on(thread, trace.intervals):
            charges[NO_WAIT] = _Charge(weight, paths)
        for part in spans(trace.each_block(_DOING, [thread], with_transfers=False)):
            for charge in charges.values():
                charge.add(part)
        return [_shares(thread, kind, charge.by_path()) for kind, charge in charges.items()]

    waits = Shares.largest_first(_where_waited(by, threads))
    by_thread = tracked(side_by_side(charged_to, involved), len(involved), _DOING)
    shares = Shares.largest_first(chain.from_iterable(by_thread))
    return Causes(waits, shares.where(shares.kind != NO_WAIT), shares.where(shares.kind == NO_WAIT))
