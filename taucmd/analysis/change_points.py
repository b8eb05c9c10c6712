"""Where a series of times, one for each commit, steps or drifts.

The noise is that between commits, as the repeats of one commit share the state of the machine.
Commits that stand out from those around them are left out, and ramps are fitted to the rest.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from taucmd.analysis.confidence import t_quantile
from taucmd.analysis.ramps import FEWEST_RUNS, LEAST_NOISE, RampFinder
from taucmd.analysis.sequential import Ratio
from taucmd.data.columns import Floats

FEWEST_COMMITS = 6  # from which the noise between commits can be told
MANY_COMMITS = 20  # from which that noise is trusted, however far it exceeds that of repeats

_MOST_BEYOND_REPEATS = 0.04
_STRAY = 1.5  # times the half width of the interval in which 95% of the commits lie
_ROUNDING = 1e-9
_LONGEST_SPELL = 3  # commits that can stand out together


@dataclass(frozen=True)
class ChangePoint:
    """All of it lies after the commit `start`, and up to the commit `end`."""

    start: int
    end: int
    is_drift: bool
    ratio: Ratio  # the time after over the time before


@dataclass(frozen=True)
class Course:
    levels: list[float]  # the fitted seconds of each commit
    changes: list[ChangePoint]
    strays: list[int]  # the commits that were left out
    noise: float | None  # of one commit, as a share. None if there is too little to judge by.
    fastest: int  # the last commit at the lowest level
    rise: Ratio  # the newest level over the lowest

    @property
    def percent(self) -> float:
        return 100 * (self.rise.value - 1)

    def is_slower_by(self, percent: float) -> bool:
        """Than at its fastest, and beyond the noise."""
        return self.percent > percent and self.rise.decision(0) == "slower"


def _noise_between(logs: Floats) -> float:
    """From the differences of neighbours, which a few steps or outliers do not move."""
    differences = np.diff(logs)
    deviation = np.median(abs(differences - np.median(differences)))
    return max(float(deviation) / statistics.NormalDist().inv_cdf(0.75) / 2**0.5, LEAST_NOISE)


def _noise_of_repeats(times: Sequence[Sequence[float]]) -> tuple[float, int]:
    """Of the median of the commit with the fewest runs, and its degrees of freedom."""
    freedom = sum(len(runs) - 1 for runs in times)
    squares = sum(float(np.var(np.log(runs))) * len(runs) for runs in times)
    variance = math.pi / 2 * squares / freedom / min(map(len, times))
    return max(math.sqrt(variance), LEAST_NOISE), freedom


def _level_at_start(times: Sequence[Sequence[float]]) -> float:
    """That of one of the first commits: where most of the first runs are."""
    voters = 2 * FEWEST_RUNS - 1
    first_runs = [seconds for runs in times[:voters] for seconds in runs]
    vote = statistics.median(first_runs[: max(voters, len(times[0]))])
    return min(map(statistics.median, times[:voters]), key=lambda level: abs(level - vote))


def _strays(times: Sequence[Sequence[float]], logs: Floats, noise: float) -> list[int]:
    """Those far from a running median, which keeps steps and drifts as they are."""
    beyond_the_ends = math.log(_level_at_start(times)), math.log(_level_at_start(times[::-1]))
    padded = np.pad(logs, _LONGEST_SPELL, constant_values=beyond_the_ends)
    medians = np.median(sliding_window_view(padded, 2 * _LONGEST_SPELL + 1), axis=1)
    # A median deviation is as uncertain as a standard deviation of a third as many values.
    furthest = noise * _STRAY * t_quantile(min(len(logs) // 3, 30))
    strays = [int(at) for at in np.flatnonzero(abs(logs - medians) > furthest)]
    return strays if len(strays) <= len(logs) / 3 else []  # So many are the noise itself.


def course_of(times: Sequence[Sequence[float]]) -> Course:
    """`times` has the seconds of each commit's runs, the oldest commit first."""
    medians = [statistics.median(each) for each in times]
    has_repeats = len(times) > 1 and min(len(times[0]), len(times[-1])) >= FEWEST_RUNS
    if len(times) < FEWEST_COMMITS and has_repeats:
        return _fitted(times, [], *_noise_of_repeats(times))
    if len(times) < FEWEST_COMMITS:
        rise = Ratio(medians[-1] / min(medians), None)
        return Course(medians, [], [], None, medians.index(min(medians)), rise)
    noise = _noise_between(logs := np.log(medians))
    found = _fitted(times, _strays(times, logs, noise), noise, None)
    if has_repeats and len(times) < MANY_COMMITS:
        # Among so few commits, several real steps would pass for the noise.
        of_repeats, freedom = _noise_of_repeats(times)
        most = math.hypot(of_repeats, _MOST_BEYOND_REPEATS)
        if (found.noise or 0) > most:
            return _fitted(times, [], most, freedom)
    return found


def _fitted(
    times: Sequence[Sequence[float]], strays: list[int], noise: float, freedom: int | None
) -> Course:
    logs, runs = np.log([statistics.median(each) for each in times]), [len(each) for each in times]
    kept = [at for at in range(len(times)) if at not in strays]
    finder = RampFinder(logs[kept], [runs[at] for at in kept], noise, freedom)
    fit = finder.best_fit()
    noise, freedom = finder.noise_of(fit)

    def as_ratio(height: float, spread: float) -> Ratio:
        error = t_quantile(freedom) * noise * spread
        return Ratio(math.exp(height), (math.exp(height - error), math.exp(height + error)))

    changes = []
    for ramp, height, spread in zip(fit.ramps, fit.heights, fit.spreads, strict=True):
        start, end = (kept[at] for at in finder.extent(fit, ramp))
        changes.append(ChangePoint(start, end, not ramp.is_step, as_ratio(height, spread)))
    fitted = logs[kept] - fit.residuals
    lowest = int(np.flatnonzero(fitted <= fitted.min() + _ROUNDING)[-1])
    rise = as_ratio(fitted[-1] - fitted[lowest], fit.spread_between(lowest, len(kept) - 1))
    levels = np.exp(np.interp(range(len(times)), kept, fitted))
    return Course(levels.tolist(), changes, strays, noise, kept[lowest], rise)
