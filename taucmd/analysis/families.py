"""Families of functions that keep their proportions as the size changes.

A function with a few samples fits almost any model, and a hundred such guesses add up to a poor
one. The sum of a family is known far better than its members, so they share its model.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from taucmd.data.columns import Flags, Floats, Ints

OTHERS = "[small functions]"  # the sum of those that are too many to follow
_UNSTEADY = 0.03  # how much the ratio of two exact times differs between runs, at least
LARGE = 0.1  # of a family
_CLEAR, _PROBABLE = 3.3, 1.8  # standard errors
_ODDS_OF_OWN_LAW = 0.025
_LIKELY_SLOPE = 0.5  # how much two members' exponents differ, where the runs cannot tell


@dataclass(frozen=True)
class Timings:
    """The wall seconds of some runs, and what they were spent in."""

    sizes: Floats  # of each run
    names: list[str]
    seconds: Floats  # a row for each name, with a column for each run
    is_sampled: Flags  # for each name
    is_start_up: Flags
    sample: Floats  # for each run, the seconds that one sample adds
    counts_workers: bool  # whether the size is a number of ranks or threads

    def of_runs(self, kept: Flags) -> "Timings":
        seconds = self.seconds[:, kept]
        return replace(self, sizes=self.sizes[kept], seconds=seconds, sample=self.sample[kept])


@dataclass(frozen=True)
class Trend:
    """Of the logarithm of one time's ratio to another, over the logarithm of the size."""

    centre: float  # the logarithm of the size at which the ratio is known best
    level_variance: float
    slope: float
    slope_variance: float
    surprise: float  # in standard errors, if the ratio were the same at all sizes

    def chance_to_outgrow(self, size: float) -> float:
        """That the one grows by a law of its own, which gives it a larger share at that size."""
        if self.slope * (math.log(size) - self.centre) <= 0:
            return 0
        odds = _ODDS_OF_OWN_LAW * math.exp(min(self.surprise, 10) ** 2 / 2)
        return odds / (1 + odds)

    def doubt_at(self, size: float) -> float:
        """The deviation of that logarithm at a size, from what it was in the runs."""
        trust = _LIKELY_SLOPE**2 / (_LIKELY_SLOPE**2 + self.slope_variance)
        slope_squared = (trust * self.slope) ** 2 + trust * self.slope_variance
        return math.sqrt(self.level_variance + slope_squared * (math.log(size) - self.centre) ** 2)


def discount_for_few(counts: Floats) -> float:
    """One sample where a tenth was expected is three standard errors, and yet no surprise. This is
    the root of a table's likelihood-ratio statistic, which knows that, over Pearson's."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum() + 1e-12
    pearson = ((counts - expected) ** 2 / expected).sum()
    ratio = 2 * (counts * np.log(np.maximum(counts, 1e-12) / expected)).sum()
    return math.sqrt(max(ratio, 0) / pearson) if pearson > max(ratio, 1) else 1


def trend(timings: Timings, one: int, others: list[int]) -> Trend:
    """Of one function beside the sum of others."""
    own = timings.seconds[one]
    both = own + timings.seconds[others].sum(axis=0)
    share = own.sum() / both.sum()
    scale = max(share * (1 - share), 1e-12)
    ran = both > 0
    own, both, logs = own[ran], both[ran], np.log(timings.sizes[ran])
    sample = timings.sample[ran] if timings.is_sampled[one] else 0
    weights = 1 / (sample / (both * scale) + _UNSTEADY**2)
    ratios = (own / both - share) / scale

    levels, size = np.unique(logs, return_inverse=True)
    at_size = np.bincount(size, weights * ratios) / np.bincount(size, weights)
    if repeats := len(logs) - len(levels):
        weights /= max(1, weights @ (ratios - at_size[size]) ** 2 / repeats)
    centre = weights @ logs / weights.sum()
    leverage = max(weights @ (logs - centre) ** 2, 1e-9)
    slope = weights @ ((logs - centre) * ratios) / leverage
    # A ratio that falls and rises again has no slope, but is not steady either.
    between = weights @ (at_size[size] - weights @ ratios / weights.sum()) ** 2
    uneven = math.sqrt(between) - math.sqrt(len(levels))
    surprise = max(abs(slope) * math.sqrt(leverage), uneven)
    if timings.is_sampled[one]:
        counts = [np.bincount(size, each / sample) for each in (own, both - own)]
        surprise *= discount_for_few(np.array(counts))
    return Trend(float(centre), 1 / weights.sum(), float(slope), 1 / leverage, float(surprise))


def families(timings: Timings, largest_first: Ints) -> list[list[int]]:
    """Each function joins the first family of its kind that it does not clearly differ from.

    To choose the one that fits best would sort small functions by their luck, and bend both."""
    found: list[list[int]] = []
    kinds = list(zip(timings.is_start_up, timings.is_sampled, strict=True))
    for one in largest_first.tolist():
        for members in found:
            if kinds[members[0]] == kinds[one] and trend(timings, one, members).surprise < _CLEAR:
                members.append(one)
                break
        else:
            found.append([one])
    return found


def parted(timings: Timings, members: list[int]) -> list[list[int]]:
    """A family without the large members that probably differ from the rest, then each of those."""
    totals = timings.seconds.sum(axis=1)
    rest, apart = list(members), []
    for one in reversed(members):
        others = [other for other in rest if other != one]
        is_large = totals[one] >= LARGE * totals[members].sum()
        if others and is_large and trend(timings, one, others).surprise > _PROBABLE:
            rest = others
            apart.append([one])
    return [rest, *apart]
