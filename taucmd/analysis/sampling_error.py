"""How far off a figure can be that comes from samples.

A timer's time is exact, and its samples share it out. So a figure's error is that of a proportion
among the samples of its timer. Errors are given as half of a 95% confidence interval.
"""

import math
from collections.abc import Sequence

import numpy as np

from taucmd.data.profile import LIBRARY_GROUPS, Profile
from taucmd.data.rows import Floats, Ints, sum_by

_STANDARD_ERRORS = 1.96


def margin(variance: float, ranks: int = 1, statistic: str = "total") -> float:
    """The error of a statistic over ranks, from the variance of their total."""
    if statistic == "total":
        return _STANDARD_ERRORS * math.sqrt(variance)
    if statistic == "mean":
        return _STANDARD_ERRORS * math.sqrt(variance) / ranks
    return _STANDARD_ERRORS * math.sqrt(variance / ranks)  # that of a single rank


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
        self._profile, rows, lines = profile, profile.line_rows, profile.lines
        is_sampled = np.array([line.sampled for line in lines], bool)
        self._counts = np.where(is_sampled, sum_by(rows.item, rows.calls, len(lines)), 0)
        values = sum_by(rows.item, rows.exclusive[:, metric], len(lines))
        self._values = np.where(self._counts > 0, values, 0)
        self.count = float(self._counts.sum())
        # Samples whose path is not known get one of their own, after the last.
        paths = len(profile.paths)
        self._paths = np.array([line.path % (paths + 1) for line in lines], np.int64)
        self._timer_of = self._timers() if self.count else np.arange(paths + 1)
        self._in_timer = sum_by(self._timer_of[self._paths], self._counts, paths + 1)
        # Samples in a library's timer do not share out its time: each counts for itself.
        is_library = np.array([f.group in LIBRARY_GROUPS for f in profile.functions], bool)
        self._in_timer[:-1][is_library[profile.paths.function]] = np.inf

    def _timers(self) -> Ints:
        """For each path, the innermost timer on it."""
        paths, tree = self._profile.paths, self._profile.tree
        is_timer = (sum_by(tree.item, tree.calls, len(paths)) > 0).tolist()
        timers: list[int] = []
        for path, parent in enumerate(paths.parent.tolist()):
            timers.append(path if is_timer[path] or parent < 0 else timers[parent])
        return np.array([*timers, len(paths)], np.int64)

    def by_lines(self, groups: Sequence[int], count: int) -> Floats:
        """For sets of lines. `groups` has each line's set, or -1."""
        group = np.array(groups, np.int64)
        kept = np.flatnonzero((group >= 0) & (self._counts > 0))
        keys = group[kept] << 32 | self._timer_of[self._paths[kept]]
        pairs, index = np.unique(keys, return_inverse=True)
        values, counts = (sum_by(index, v[kept], len(pairs)) for v in (self._values, self._counts))
        variances = _variance(values, counts, self._in_timer[pairs & 0xFFFFFFFF])
        return sum_by(pairs >> 32, variances, count)

    def by_function(self) -> Floats:
        """Of exclusive values."""
        profile = self._profile
        return self.by_lines([line.function for line in profile.lines], len(profile.functions))

    def by_path(self) -> tuple[Floats, Floats]:
        """Of exclusive values, and of inclusive ones. A timer's inclusive value is exact."""
        size, timers = len(self._timer_of), self._timer_of
        values, counts = (sum_by(self._paths, v, size) for v in (self._values, self._counts))
        exclusive = _variance(values, counts, self._in_timer[timers])
        is_timer = timers == np.arange(size)
        parents = self._profile.paths.parent
        for path in np.flatnonzero(~is_timer)[::-1].tolist():
            values[parents[path]] += values[path]
            counts[parents[path]] += counts[path]
        inclusive = np.where(is_timer, 0, _variance(values, counts, self._in_timer[timers]))
        return exclusive[:-1], inclusive[:-1]
