"""How many seconds of waiting each thread answers for, and which work to compare for the cause."""

from typing import NamedTuple

import numpy as np

from taucmd.data import intervals
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.trace.delays import Delays, Factors
from taucmd.data.trace.waits import ByThread

_MOST_THREADS = 3  # A late thread is compared with those that waited the most for it.
_MOST_WAITS = 200_000  # Of more, so many are drawn.
_NOTHING = 1e-12  # seconds


class Debtor(NamedTuple):
    thread: int
    kind: int  # of the waiting that it caused


class Side(NamedTuple):
    """Of a comparison: the times in which one thread's work counts."""

    debtor: Debtor
    start: Ints
    end: Ints
    weights: Floats


def _drawn(seconds: Floats) -> tuple[Ints, Floats]:
    """Some of them, the longer the likelier, and for how many each stands."""
    if len(seconds) <= _MOST_WAITS:
        return np.arange(len(seconds)), np.ones(len(seconds))
    chances = np.minimum(seconds * (_MOST_WAITS / seconds.sum()), 1)
    places = np.flatnonzero(np.random.default_rng(0).random(len(seconds)) < chances)
    return places, 1 / chances[places]


class Blame:
    def __init__(self, by: ByThread, counted: Ints | None) -> None:
        """Only the waiting in the `counted` intervals is asked about."""
        self._waits = waits = by.waits
        self.seconds: dict[Debtor, float] = {}
        self.sides: dict[int, list[Side]] = {}  # by thread
        if not len(waits):
            return
        delays = Delays(by)
        for kind in np.flatnonzero(np.bincount(waits.kind)).tolist():
            shares = (waits.kind == kind).astype(np.float32)
            if counted is not None:
                shares *= intervals.overlaps(waits.start, waits.end, counted)
                shares /= waits.end - waits.start
            total, unexplained = delays.passed_on(shares)
            is_reached = total + unexplained > 0
            for thread in by.causers:
                rows = by.caused(thread)
                self._add(Debtor(thread, kind), delays, rows[is_reached[rows]], total, unexplained)

    def _add(
        self, debtor: Debtor, delays: Delays, rows: Ints, total: Factors, unexplained: Factors
    ) -> None:
        waits, seconds = self._waits, delays.owed(rows, total, unexplained)
        rows, seconds = rows[seconds > _NOTHING], seconds[seconds > _NOTHING]
        if not len(rows):
            return
        self.seconds[debtor] = float(seconds.sum())
        by_waiter = sum_by(waits.thread[rows], seconds, 0)
        waiters = np.argsort(-by_waiter, kind="stable")[:_MOST_THREADS]
        is_compared = np.isin(waits.thread[rows], waiters)
        places, times = _drawn(seconds[is_compared])
        rows = rows[is_compared][places]
        own, against = (times * each for each in delays.weights(rows, total, unexplained))
        # Each of the two has worked until it came to the call.
        since, came_late, came_early = delays.since[rows], waits.end[rows], waits.start[rows]
        self.sides.setdefault(debtor.thread, []).append(Side(debtor, since, came_late, own))
        for waiter in waiters.tolist():
            if (is_used := (waits.thread[rows] == waiter) & (against > 0)).any():
                side = Side(debtor, since[is_used], came_early[is_used], against[is_used])
                self.sides.setdefault(waiter, []).append(side)
