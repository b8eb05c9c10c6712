"""How many seconds of waiting each thread answers for, and which work to compare for the cause."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from taucmd.data import intervals
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.trace.delays import Delays
from taucmd.data.trace.waits import ByThread

_MOST_THREADS = 3  # A late thread is compared with those that waited the most for it.
_MOST_WAITS = 200_000  # Of more, so many are drawn.
_OWN_COMPARISON = 0.1  # A call path with this share of the waiting may have a cause of its own.
_NOTHING = 1e-12  # seconds

_Weigh = Callable[[Ints], tuple[Floats, Floats]]


class Debtor(NamedTuple):
    thread: int
    kind: int  # of the waiting that it caused
    path: int  # that this waiting was in; or -1 for all that have little of it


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


def _by_path(paths: Ints, seconds: Floats) -> Iterator[tuple[int, Flags]]:
    """Groups of the waits that have any seconds."""
    is_left = seconds > _NOTHING
    has_much = sum_by(paths, seconds, 0) > _OWN_COMPARISON * seconds.sum()
    for path in np.flatnonzero(has_much).tolist():
        if (is_in := is_left & (paths == path)).any():
            yield path, is_in
            is_left &= ~is_in
    if is_left.any():
        yield -1, is_left


class Blame:
    def __init__(self, by: ByThread, counted: Ints | None) -> None:
        """Only the waiting in the `counted` intervals is asked about."""
        self._waits = waits = by.waits
        self.seconds: dict[Debtor, float] = {}
        self.sides: dict[int, list[Side]] = {}  # by thread
        if not len(waits):
            return
        delays = Delays(by)
        self._since = delays.since
        for kind in np.flatnonzero(np.bincount(waits.kind)).tolist():
            shares = (waits.kind == kind).astype(np.float32)
            if counted is not None:
                shares *= intervals.overlaps(waits.start, waits.end, counted)
                shares /= waits.end - waits.start
            total, unexplained = delays.passed_on(shares)
            is_reached = total + unexplained > 0
            for thread in by.causers:
                rows = by.caused(thread)
                rows = rows[is_reached[rows]]
                seconds = delays.owed(rows, total, unexplained)
                for path, is_in in _by_path(waits.path[rows], seconds):
                    weigh = partial(delays.weights, total=total, unexplained=unexplained)
                    self._add(Debtor(thread, kind, path), rows[is_in], seconds[is_in], weigh)

    def _add(self, debtor: Debtor, rows: Ints, seconds: Floats, weigh: _Weigh) -> None:
        waits = self._waits
        self.seconds[debtor] = float(seconds.sum())
        by_waiter = sum_by(waits.thread[rows], seconds, 0)
        waiters = np.argsort(-by_waiter, kind="stable")[:_MOST_THREADS]
        is_compared = np.isin(waits.thread[rows], waiters)
        places, times = _drawn(seconds[is_compared])
        rows = rows[is_compared][places]
        own, against = (times * each for each in weigh(rows))
        # Each of the two has worked until it came to the call.
        since, came_late, came_early = self._since[rows], waits.end[rows], waits.start[rows]
        self.sides.setdefault(debtor.thread, []).append(Side(debtor, since, came_late, own))
        for waiter in waiters.tolist():
            if (is_used := (waits.thread[rows] == waiter) & (against > 0)).any():
                side = Side(debtor, since[is_used], came_early[is_used], against[is_used])
                self.sides.setdefault(waiter, []).append(side)
