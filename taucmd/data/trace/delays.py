"""Which thread answers for each wait, and since when.

A thread came late because, since it last met the one that waits, it has worked for longer or has
waited for longer itself. It answers for the first. The second passes on to the threads that it has
waited for.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Columns, Floats, Ints, sum_by
from taucmd.data.numbering import combined, stable_order
from taucmd.data.trace.shares import WaitKind
from taucmd.data.trace.waits import ByThread, Waits

_MAX_HANDOVERS = 32
_NEGLIGIBLE = 1e-4  # of the waiting


def _last_met(waits: Waits) -> Ints:
    """For each wait, the end of the last one between the same two threads, or of its thread's last
    wait at a collective. 0 if there was neither."""
    pair = combined(np.minimum(waits.thread, waits.cause), np.maximum(waits.thread, waits.cause))
    pair = pair.astype(np.min_scalar_type(pair.max(initial=0)))
    order = np.argsort(waits.end, kind="stable").astype(np.int32)
    order = order[stable_order(pair[order])]
    is_same_pair = pair[order[1:]] == pair[order[:-1]]
    since = np.zeros(len(waits), np.int64)
    since[order[1:][is_same_pair]] = waits.end[order[:-1][is_same_pair]]
    if len(collectives := np.flatnonzero(waits.kind == WaitKind.COLLECTIVE)):
        later = np.arange(collectives[0] + 1, len(waits))
        last = collectives[np.searchsorted(collectives, later) - 1]
        met = np.where(waits.thread[last] == waits.thread[later], waits.end[last], 0)
        since[later] = np.maximum(since[later], met)
    return np.minimum(since, waits.start, out=since)


@dataclass(frozen=True)
class _Between(Columns):
    """Some waits, each with the other waits that one thread had since the two last met."""

    row: Ints
    first: Ints
    stop: Ints
    nanoseconds: Ints  # of those others, without what lies before the meeting


class Owed(NamedTuple):
    """What one thread answers for. The arrays are of the waits that it caused."""

    seconds: Floats
    compared: Floats  # how many times the waiter's work counts against its own
    own: Floats  # how many times its own work counts


class Delays:
    def __init__(self, by: ByThread) -> None:
        """There must be at least one wait."""
        self._by, waits = by, by.waits
        self.since = _last_met(waits)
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

    def passed_on(self, weights: Floats) -> tuple[Floats, Floats]:
        """From how much of each wait counts: for how many such waits each one answers, and for how
        many more it was never found out who does. That is so where ranks take turns in a ring."""
        found, waits = self._of_causes, self._by.waits
        if not len(found):
            return weights, np.zeros(len(waits))
        lengths = waits.end - waits.start
        negligible = _NEGLIGIBLE * float(weights @ lengths)
        total = np.zeros(len(waits))
        for _ in range(_MAX_HANDOVERS):
            total += weights
            amounts = weights[found.row] * self._passed_to_each
            steps = sum_by(found.first, amounts, len(waits) + 1)
            steps -= sum_by(found.stop, amounts, len(waits) + 1)
            weights = np.maximum(np.cumsum(steps, out=steps)[:-1], 0)
            if weights @ lengths <= negligible:
                break
        return total, weights

    def owed(self, rows: Ints, total: Floats, unexplained: Floats) -> Owed:
        """The last two are of those waits, as `passed_on` gives them."""
        lengths, longer = self._lengths(rows), self._longer[rows]
        more_work = np.maximum(lengths - longer, 0)
        kept = total * np.minimum(more_work, lengths)
        compared = kept / np.maximum(more_work, 1)
        work = self._by.waits.end[rows] - self.since[rows] - np.maximum(longer, 0)
        own = compared + unexplained * lengths / np.maximum(work, 1)
        return Owed((kept + unexplained * lengths) / 1e9, compared, own)
