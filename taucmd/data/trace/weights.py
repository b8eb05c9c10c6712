"""A weight that changes with time: the sum of some weighted intervals."""

import numpy as np

from taucmd.data.columns import Floats, Ints, sum_by

_SLAB = 1 << 16  # intervals at a time, so that the arrays stay in the processor's cache
_STRIDE = 1 << 10


class _Steps:
    """The weight rises at each of these times."""

    def __init__(self, times: Ints, weights: Floats) -> None:
        if (times[1:] < times[:-1]).any():
            order = np.argsort(times, kind="stable")
            times, weights = times[order], weights[order]
        self._times, self._weights = times, weights
        # The level is kept only before each stride of steps.
        self._levels = np.concatenate(
            [[0], np.add.reduceat(weights, np.arange(0, len(times), _STRIDE)).cumsum()]
        )

    def within(self, start: int, end: int) -> tuple[float, Ints, Floats]:
        """The level at the start, and the times and the weights of the later steps."""
        first, last = np.searchsorted(self._times, [start, end], "right")
        level = (
            self._levels[first // _STRIDE] + self._weights[first - first % _STRIDE : first].sum()
        )
        return level, self._times[first:last], self._weights[first:last]


class Weight:
    def __init__(self, start: Ints, end: Ints, weights: Floats) -> None:
        """There must be at least one interval."""
        self._starts, self._ends = _Steps(start, weights), _Steps(end, weights)

    def along(self, bounds: Ints) -> tuple[Floats, Floats]:
        """Its level at each of these times, which are sorted, and its area in each gap."""
        begun, starts, gained = self._starts.within(bounds[0], bounds[-1])
        ended, ends, lost = self._ends.within(bounds[0], bounds[-1])
        times, steps = np.concatenate([starts, ends]), np.concatenate([gained, -lost])
        after = np.minimum(np.searchsorted(bounds, times), len(bounds) - 1)
        levels = sum_by(after, steps, len(bounds))
        levels[0] += begun - ended
        np.cumsum(levels, out=levels)
        areas = levels[:-1] * np.diff(bounds)
        np.add.at(areas, after - 1, steps * (bounds[after] - times))
        return levels, np.maximum(areas, 0, out=areas)

    def over(self, start: Ints, end: Ints) -> Floats:
        """Its area in each of these intervals, which are sorted and do not overlap."""
        areas = np.zeros(len(start))
        for first in range(0, len(start), _SLAB):
            slab = slice(first, first + _SLAB)
            areas[slab] = self.along(np.column_stack([start[slab], end[slab]]).ravel())[1][::2]
        return areas
