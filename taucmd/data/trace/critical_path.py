"""The critical path: on which thread it lies at each time."""

import numpy as np

from taucmd.data import intervals
from taucmd.data.columns import Flags, Ints
from taucmd.data.trace.waits import ByThread
from taucmd.data.trace.weights import Weight

_DOUBLINGS = 4  # The path is first followed 16 waits at a time.


def _chain(earlier: Ints, start: int) -> Flags:
    """Which waits are reached from one, if each leads to an `earlier` one, and the last to -1."""
    step = np.concatenate([earlier, [np.int32(-1)]])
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


class CriticalPath:
    """Back from the last communication: each wait leads to the thread that ended it."""

    def __init__(self, by: ByThread, first: int, last: int, last_thread: int) -> None:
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
            earlier, ends = (
                np.concatenate([earlier, [self._start]]),
                np.concatenate([ends, [self._last]]),
            )
        if not len(ends):
            return None
        starts = self._by.waits.end[earlier] if len(self._is_on_it) else np.zeros_like(ends)
        starts[earlier < 0] = self._first
        if wanted is not None:
            _, starts, ends = intervals.pieces(starts, ends, wanted)
        return Weight(starts, ends, np.broadcast_to(1.0, len(ends))) if len(ends) else None
