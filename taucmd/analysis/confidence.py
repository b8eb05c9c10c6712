"""How sure a difference between two sets of repeats is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

LEVEL = 0.95
_POWER = 0.8
_MOST_RUNS = 10_000


@cache
def t_quantile(freedom: float) -> float:
    """The t within which Student's distribution has LEVEL of its mass.

    With t = sqrt(freedom) * tan(angle), the density is proportional to cos(angle) ** (freedom - 1).
    """
    edges = np.linspace(0, math.pi / 2, 20_001)
    mass = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(LEVEL * mass[-1], mass, edges[1:]))


@dataclass(frozen=True)
class Difference:
    before: float  # means
    after: float
    margin: float | None  # half the confidence interval of `change`; None without repeats

    @property
    def change(self) -> float:
        return self.after - self.before

    @property
    def is_noise(self) -> bool:
        return self.margin is not None and abs(self.change) <= self.margin


def difference(before: Sequence[float], after: Sequence[float]) -> Difference:
    """Welch's interval. A side with one run is taken to vary as much as the other."""
    sides = (before, after)
    repeated = [side for side in sides if len(side) > 1]
    margin = None
    if repeated:
        errors = [statistics.variance(s if len(s) > 1 else repeated[0]) / len(s) for s in sides]
        freedom: float = len(repeated[0]) - 1
        if len(repeated) == 2 and any(errors):
            shares = [error / sum(errors) for error in errors]
            freedom = 1 / sum(w**2 / (len(s) - 1) for w, s in zip(shares, sides, strict=True))
        margin = t_quantile(round(freedom, 1)) * math.sqrt(sum(errors))
    return Difference(statistics.fmean(before), statistics.fmean(after), margin)


def runs_needed(before: Sequence[float], after: Sequence[float], distance: float) -> int | None:
    """How many runs of each would, four times in five, keep the interval from reaching a value
    that far from the true change. None if the noise is unknown, or if they are past counting."""
    variances = [statistics.variance(side) for side in (before, after) if len(side) > 1]
    if not variances or distance <= 0:
        return None
    noise = 2 * statistics.fmean(variances) / distance**2
    for_level, for_power = map(statistics.NormalDist().inv_cdf, ((1 + LEVEL) / 2, _POWER))
    # The normal distribution gives too few, as Student's is wider.
    runs = max(2, math.floor(noise * (for_level + for_power) ** 2))
    while runs <= _MOST_RUNS and noise * (t_quantile(2 * runs - 2) + for_power) ** 2 > runs:
        runs += 1
    return runs if runs <= _MOST_RUNS else None
