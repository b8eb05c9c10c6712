"""What made ranks wait, and the critical path.

A wait is charged to what the awaited thread ran meanwhile. Where that one was waiting too, the
charge passes on to the thread that it waited for. Inside a timer, samples share the charge out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from taucmd.analysis.waits import KINDS, Waits, find_waits
from taucmd.data.rows import Floats, Ints, sum_by
from taucmd.data.trace import matching
from taucmd.data.trace.blocks import SAMPLE, Transfers
from taucmd.data.trace.states import spans
from taucmd.store.trace_file import Trace

_MAX_HANDOVERS = 32
_NEGLIGIBLE = 1e-4  # of all waiting


@dataclass(frozen=True)
class Share:
    thread: int
    path: int
    seconds: float
    kind: str = ""
    count: int = 0  # of waits


@dataclass(frozen=True)
class Causes:
    """Each list has the largest first."""

    waits: list[Share]  # where threads waited
    causes: list[Share]  # what they waited for
    critical_path: list[Share]


class _Weight:
    """A sum of weighted intervals of one thread's time."""

    def __init__(self, start: Ints, end: Ints, weights: Floats) -> None:
        times = np.concatenate([[-1], start, end])
        order = np.argsort(times, kind="stable")
        self._times = times[order]
        self._levels = np.cumsum(np.concatenate([[0], weights, -weights])[order])
        self._areas = np.concatenate([[0], np.cumsum(self._levels[:-1] * np.diff(self._times))])

    def at(self, times: Ints) -> Floats:
        return self._levels[np.searchsorted(self._times, times, "right") - 1]

    def over(self, start: Ints, end: Ints) -> Floats:
        def until(times: Ints) -> Floats:
            place = np.searchsorted(self._times, times, "right") - 1
            area: Floats = self._areas[place] + self._levels[place] * (times - self._times[place])
            return area

        return np.maximum(until(end) - until(start), 0)


def _rows_by(keys: Ints) -> dict[int, Ints]:
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=False))


class _Blame:
    """For each wait, and each kind, how many threads' waiting its cause answers for."""

    def __init__(self, waits: Waits) -> None:
        self._waits, self._own, self._caused = waits, _rows_by(waits.thread), _rows_by(waits.cause)
        self._lengths = waits.end - waits.start
        self._weights = [self._handed_on(1.0 * (waits.kind == kind)) for kind in range(len(KINDS))]

    def _on(self, thread: int, weights: Floats) -> _Weight:
        rows = self._caused.get(thread, np.zeros(0, int))
        return _Weight(self._waits.start[rows], self._waits.end[rows], weights[rows])

    def _handed_on(self, weights: Floats) -> Floats:
        total, waits = weights.copy(), self._waits
        for _ in range(_MAX_HANDOVERS):
            if weights @ self._lengths <= _NEGLIGIBLE * self._lengths.sum():
                break
            passed = np.zeros(len(weights))
            for thread, rows in self._own.items():
                passed[rows] = self._on(thread, weights).over(waits.start[rows], waits.end[rows])
            weights = passed / self._lengths
            total += weights
        return total

    def on(self, thread: int) -> list[_Weight]:
        return [self._on(thread, weights) for weights in self._weights]

    def passed_on(self, thread: int, weight: _Weight, paths: int) -> Floats:
        rows, waits = self._own.get(thread, np.zeros(0, int)), self._waits
        return sum_by(waits.path[rows], weight.over(waits.start[rows], waits.end[rows]), paths)


def _critical_intervals(waits: Waits, transfers: Transfers, threads: Ints) -> dict[int, _Weight]:
    """Back from the last communication: each wait leads to the thread that ended it."""
    last = int(transfers["end"].argmax())
    thread, time, first = (
        int(threads[last]),
        int(transfers["end"][last]),
        int(transfers["begin"].min()),
    )
    ends = {
        key: (waits.end[rows], waits.cause[rows]) for key, rows in _rows_by(waits.thread).items()
    }
    found, side = defaultdict(list), "right"
    while time > first:
        own, causes = ends.get(thread, (np.zeros(0), np.zeros(0)))
        place = int(own.searchsorted(time, side)) - 1  # type: ignore[call-overload]
        start = int(own[place]) if place >= 0 else first
        found[thread].append((start, time))
        thread, time, side = int(causes[place]) if place >= 0 else thread, start, "left"
    return {key: _Weight(*np.array(rows).T, np.ones(len(rows))) for key, rows in found.items()}  # type: ignore[call-arg]


class _Charge:
    """One weight, added up over one thread's spans and samples."""

    def __init__(self, weight: _Weight, paths: int) -> None:
        self.weight, self.by_timer = weight, np.zeros(paths)
        self._votes: defaultdict[int, Counter[int]] = defaultdict(Counter)

    def add(self, start: Ints, end: Ints, timers: Ints, samples: Ints, items: Ints) -> None:
        self.by_timer += sum_by(timers, self.weight.over(start, end), len(self.by_timer))
        weights = self.weight.at(end[samples])
        for timer, path, vote in zip(
            timers[samples].tolist(), items[samples].tolist(), weights.tolist(), strict=True
        ):
            if vote > 1e-9:
                self._votes[timer][path] += vote

    def shares(self, thread: int, kind: str) -> Iterator[Share]:
        seconds: Counter[int] = Counter()
        for timer in np.flatnonzero(self.by_timer > 1).tolist():
            votes = self._votes.get(timer) or Counter({timer: 1})
            for path, vote in votes.items():
                seconds[path] += self.by_timer[timer] * vote / votes.total() / 1e9
        return (Share(thread, path, float(value), kind) for path, value in seconds.items())


def _where_waited(waits: Waits) -> list[Share]:
    group = matching.numbered(waits.thread, waits.path, waits.kind)
    _, firsts, counts = np.unique(group, return_index=True, return_counts=True)
    seconds = sum_by(group, (waits.end - waits.start) / 1e9, len(firsts))
    return [
        Share(
            int(waits.thread[row]),
            int(waits.path[row]),
            float(total),
            KINDS[waits.kind[row]],
            int(count),
        )
        for row, total, count in zip(firsts, seconds, counts, strict=True)
    ]


@lru_cache(maxsize=1)
def causes(trace: Trace) -> Causes:
    if not trace.transfer_count:
        return Causes([], [], [])
    transfers, threads = trace.transfers()
    waits, paths = find_waits(trace, transfers, threads), len(trace.profile.paths)
    blame, critical = _Blame(waits), _critical_intervals(waits, transfers, threads)
    found, left = Causes(_where_waited(waits), [], []), list(trace.event_counts)
    charges: list[_Charge] = []
    involved = sorted({*waits.cause.tolist(), *critical})
    for part in spans(trace.each_block("Finding what ranks waited for", involved)):
        thread, block = part.thread, part.block
        weights = () if charges else (*blame.on(thread), *filter(None, [critical.get(thread)]))
        charges += (_Charge(weight, paths) for weight in weights)
        for charge in charges:
            charge.add(
                part.start, block.time, part.path, np.flatnonzero(block.kind == SAMPLE), block.item
            )
        left[thread] -= len(block.time)
        if not left[thread]:
            for kind, charge in zip(KINDS, charges, strict=False):
                charge.by_timer -= blame.passed_on(thread, charge.weight, paths)
                found.causes.extend(charge.shares(thread, kind))
            found.critical_path.extend(
                s for c in charges[len(KINDS) :] for s in c.shares(thread, "")
            )
            charges = []
    for shares in (found.waits, found.causes, found.critical_path):
        shares.sort(key=lambda share: -share.seconds)
    return found
