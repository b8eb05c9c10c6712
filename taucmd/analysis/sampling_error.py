"""How far off a figure can be that comes from samples.

A timer's time is exact, and its samples share it out. So a figure's error is that of a proportion
among the samples of its timer. Errors are given as half of a 95% confidence interval.
"""

from typing import TypeVar

import numpy as np

from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.functions import LIBRARY_CALLS
from taucmd.data.profile import Profile

_STANDARD_ERRORS = 1.96

V = TypeVar("V", float, Floats)


def margin(variance: V, ranks: int = 1, statistic: str = "total") -> V:
    """The error of a statistic over ranks, from the variance of their total."""
    # Any other statistic has that of a single rank.
    divisor = {"total": 1, "mean": ranks**2}.get(statistic, ranks)
    error: V = _STANDARD_ERRORS * (variance / divisor) ** 0.5
    return error


def variance_of_count(value: float, samples: float) -> float:
    """For samples whose timer is not known. It is the most that the variance can be."""
    return value**2 / samples if samples else 0


def _variance(values: Floats, samples: Floats, of_timer: Floats) -> Floats:
    # One sample more for the timer: all of a few in one place do not prove that none is elsewhere.
    others = np.maximum(1 - samples / (of_timer + 1), 0)
    variance: Floats = values**2 * others / np.maximum(samples, 1)
    return variance


class Samples:
    """A profile's samples, over all threads. Each method gives the variances of totals."""

    def __init__(self, profile: Profile, metric: int) -> None:
        self._profile, rows, lines = profile, profile.summaries.lines, profile.lines
        self._counts = np.where(lines.sampled, sum_by(rows.item, rows.calls, len(lines)), 0)
        values = sum_by(rows.item, rows.exclusive[:, metric], len(lines))
        self._values = np.where(self._counts > 0, values, 0)
        self.count = float(self._counts.sum())
        # Samples whose path is not known get one of their own, after the last.
        paths = len(profile.paths)
        self._paths = lines.path.astype(np.int64) % (paths + 1)
        self._timer_of = self._timers() if self.count else np.arange(paths + 1)
        self._in_timer = sum_by(self._timer_of[self._paths], self._counts, paths + 1)
        # Samples in a library's timer do not share out its time: each counts for itself.
        self._in_timer[:-1][profile.has_role(LIBRARY_CALLS)[profile.paths.function]] = np.inf

    def _timers(self) -> Ints:
        """For each path, the innermost timer on it."""
        paths, totals = self._profile.paths, self._profile.summaries.tree
        is_timer = sum_by(totals.item, totals.calls, len(paths)) > 0
        return np.concatenate([paths.forest.innermost(is_timer), [len(paths)]])

    def by_lines(self, groups: Ints, count: int) -> Floats:
        """For sets of lines. `groups` has each line's set, or -1."""
        kept = np.flatnonzero((groups >= 0) & (self._counts > 0))
        keys = groups[kept].astype(np.int64) << 32 | self._timer_of[self._paths[kept]]
        pairs, index = np.unique(keys, return_inverse=True)
        values, counts = (sum_by(index, v[kept], len(pairs)) for v in (self._values, self._counts))
        variances = _variance(values, counts, self._in_timer[pairs & 0xFFFFFFFF])
        return sum_by(pairs >> 32, variances, count)

    def by_function(self) -> Floats:
        """Of exclusive values."""
        profile = self._profile
        return self.by_lines(profile.lines.function, len(profile.functions))

    def by_path(self) -> tuple[Floats, Floats]:
        """Of exclusive values, and of inclusive ones. A timer's inclusive value is exact."""
        size, timers = len(self._timer_of), self._timer_of
        values, counts = (sum_by(self._paths, v, size) for v in (self._values, self._counts))
        exclusive = _variance(values, counts, self._in_timer[timers])
        is_timer = timers == np.arange(size)
        up_to_timers = Forest(
            np.where(is_timer, -1, np.concatenate([self._profile.paths.parent, [-1]]))
        )
        values, counts = up_to_timers.summed_up(values), up_to_timers.summed_up(counts)
        inclusive = np.where(is_timer, 0, _variance(values, counts, self._in_timer[timers]))
        return exclusive[:-1], inclusive[:-1]
