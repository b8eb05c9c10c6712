"""Which thread answers for each wait, and since when.

A thread came late because, since it last met the one that waits, it has worked for longer or has
waited for longer itself. It answers for the first. The second passes on to the threads that it has
waited for.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from taucmd.data.columns import Columns, Floats, Ints, sum_by
from taucmd.data.numbering import combined, run_starts, stable_order
from taucmd.data.trace.shares import WaitKind
from taucmd.data.trace.waits import ByThread, Waits

Factors = NDArray[np.float32]  # one for each wait, of which there can be many millions

_MAX_HANDOVERS = 32
_NEGLIGIBLE = 1e-4  # of the waiting


def _last_between_the_two(waits: Waits) -> Ints:
    """For each wait, the end of the last one between the same two threads; or else 0."""
    pair = combined(np.minimum(waits.thread, waits.cause), np.maximum(waits.thread, waits.cause))
    pair = pair.astype(np.min_scalar_type(pair.max(initial=0)))
    order = np.argsort(waits.end, kind="stable").astype(np.int32)
    order = order[stable_order(pair[order])]
    ends = np.zeros(len(waits), np.int64)
    ends[order[1:]] = waits.end[order[:-1]]
    ends[order[run_starts(pair[order])]] = 0
    return ends


def _last_met(by: ByThread) -> Ints:
    """That time, or the end of the thread's last wait at a collective if it is later."""
    waits, since = by.waits, _last_between_the_two(by.waits)
    for own in map(by.own, by.waiters):
        at_collectives = np.where(waits.kind[own] == WaitKind.COLLECTIVE, waits.end[own], 0)
        later = since[own][1:]
        np.maximum(later, np.maximum.accumulate(at_collectives[:-1]), out=later)
    return np.minimum(since, waits.start, out=since)


@dataclass(frozen=True)
class _Between(Columns):
    """Some waits, each with the other waits that one thread had since the two last met."""

    row: Ints
    first: Ints
    stop: Ints
    nanoseconds: Ints  # of those others, without what lies before the meeting


class Delays:
    def __init__(self, by: ByThread) -> None:
        """There must be at least one wait."""
        self._by, waits = by, by.waits
        self.since = _last_met(by)
        waited = np.concatenate([[0], np.cumsum(waits.end - waits.start)])
        self._of_causes = _Between.joined(
            self._between(waited, thread, by.caused(thread)) for thread in by.causers
        )
        # How much longer each wait's cause has waited than the thread that waits for it.
        self._longer = np.zeros(len(waits), np.float32)
        self._longer[self._of_causes.row] = self._of_causes.nanoseconds
        for thread in by.waiters:
            own = by.own(thread)
            before = self._between(waited, thread, np.arange(own.start, own.stop, dtype=np.int32))
            self._longer[before.row] -= before.nanoseconds
        self._of_causes = found = self._of_causes.where(self._longer[self._of_causes.row] > 0)
        passed = np.minimum(self._longer[found.row], self._lengths(found.row))
        self._passed_to_each = passed / (waited[found.stop] - waited[found.first])

    def _lengths(self, rows: Ints) -> Ints:
        return self._by.waits.end[rows] - self._by.waits.start[rows]

    def _between(self, waited: Ints, thread: int, rows: Ints) -> _Between:
        waits, own = self._by.waits, self._by.own(thread)
        first = own.start + np.searchsorted(waits.end[own], self.since[rows], "right")
        stop = own.start + np.searchsorted(waits.end[own], waits.end[rows], "right")
        stop -= waits.thread[rows] == thread  # A wait is not one of its own others.
        has_any = stop > first
        rows, first, stop = rows[has_any], first[has_any], stop[has_any]
        early = np.maximum(self.since[rows] - waits.start[first], 0)
        return _Between(rows, first, stop, waited[stop] - waited[first] - early)

    def passed_on(self, counted: Factors) -> tuple[Factors, Factors]:
        """From how much of each wait counts: for how many such waits each one answers, and for how
        many more it was never found out who does. That is so where ranks take turns in a ring."""
        found, waits = self._of_causes, self._by.waits
        lengths = (waits.end - waits.start).astype(np.float32)
        negligible = _NEGLIGIBLE * float(counted @ lengths)
        total, weights = np.zeros_like(counted), counted
        for _ in range(_MAX_HANDOVERS):
            total += weights
            amounts = weights[found.row] * self._passed_to_each
            steps = sum_by(found.first, amounts, len(waits) + 1)
            np.subtract.at(steps, found.stop, amounts)
            weights = np.maximum(np.cumsum(steps, out=steps)[:-1], 0, dtype=np.float32)
            if weights @ lengths <= negligible:
                break
        return total, weights

    def owed(self, rows: Ints, total: Factors, unexplained: Factors) -> Floats:
        """The seconds that the causes of some waits answer for. The other two are from above."""
        lengths = self._lengths(rows)
        kept = np.clip(lengths - self._longer[rows], 0, lengths)
        seconds: Floats = (total[rows] * kept + unexplained[rows] * lengths) / 1e9
        return seconds

    def weights(self, rows: Ints, total: Factors, unexplained: Factors) -> tuple[Floats, Floats]:
        """How many times the work of each wait's cause counts, and that of its own thread against
        it, so that the difference is what is owed."""
        lengths, longer = self._lengths(rows), self._longer[rows]
        more_work = np.maximum(lengths - longer, 0)
        against = total[rows] * np.minimum(more_work, lengths) / np.maximum(more_work, 1)
        work = self._by.waits.end[rows] - self.since[rows] - np.maximum(longer, 0)
        return against + unexplained[rows] * lengths / np.maximum(work, 1), against
