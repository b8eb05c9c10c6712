"""Fits a series as a constant plus ramps. A ramp between neighbours is a step, and a longer one is
a drift.

Ramps are added while they explain much. They are then taken out again unless a t-test, corrected
for all the places that were tried, keeps them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Floats

FEWEST_RUNS = 3  # that must show a new level, for it to be more than an outlier
LEAST_NOISE = 0.001

_FALSE_ALARMS = 0.01  # for the t-test
_MOST_RAMPS = 30
_GRID = 40  # places at which a drift may start or end
_SHORTEST_DRIFT = 3
# Gains in the sum of squares, in variances of the noise:
_WORTH_TRYING = 9  # for a ramp to be added, and put to the t-test
_WORTH_A_RAMP = 16  # for a fit to be preferred to one with a ramp less
_CLEARLY_A_DRIFT = 4  # for a drift to be taken in place of a step
_CLEARLY_WORSE = 7  # for another place of a step to be ruled out


class Ramp(NamedTuple):
    start: int  # the last point at the old level
    end: int  # the first at the new one

    @property
    def is_step(self) -> bool:
        return self.end == self.start + 1


def t_tail(t: float, freedom: int) -> float:
    """The chance that Student's t is further from 0. See confidence.t_quantile for the density."""

    def mass_from(angle: float) -> float:
        edges = np.linspace(angle, math.pi / 2, 2001)
        middles = (edges[:-1] + edges[1:]) / 2
        return float((np.cos(middles) ** (freedom - 1)).sum() * (edges[1] - edges[0]))

    return mass_from(math.atan(abs(t) / math.sqrt(freedom))) / mass_from(0)


def _columns(ramps: Sequence[Ramp], count: int) -> Floats:
    """Each rises from 0 to 1."""
    starts, ends = np.array(ramps, dtype=float).reshape(-1, 2).T
    columns: Floats = np.clip((np.arange(count)[:, None] - starts) / (ends - starts), 0, 1)
    return columns


class Fit:
    """By least squares."""

    def __init__(self, values: Floats, ramps: list[Ramp]) -> None:
        self._values, self.ramps = values, ramps
        design = np.column_stack([np.ones(len(values)), _columns(ramps, len(values))])
        self._basis, triangle = np.linalg.qr(design)
        inverse, projected = np.linalg.inv(triangle), self._basis.T @ values
        self.heights = (inverse @ projected)[1:]
        self.spreads = np.linalg.norm(inverse, axis=1)[1:]  # of the heights, for a noise of 1
        self.residuals = values - self._basis @ projected
        self.squares = float(self.residuals @ self.residuals)
        self.freedom = len(values) - 1 - len(ramps)

    def gains(self, columns: Floats) -> Floats:
        """By how much each would lower the sum of squares. 0 for those that the fit has."""
        lengths = np.einsum("ij,ij->j", columns, columns)
        new = lengths - ((self._basis.T @ columns) ** 2).sum(axis=0)
        gains: Floats = (self.residuals @ columns) ** 2 / np.where(new > 1e-6, new, np.inf)
        return gains

    def spread_between(self, one: int, other: int) -> float:
        """Of the difference between the fitted values there, for a noise of 1."""
        return float(np.linalg.norm(self._basis[one] - self._basis[other]))

    def without(self, *ramps: Ramp) -> "Fit":
        return Fit(self._values, [each for each in self.ramps if each not in ramps])

    def plus(self, ramp: Ramp) -> "Fit":
        return Fit(self._values, sorted([*self.ramps, ramp]))


class RampFinder:
    def __init__(self, values: Floats, runs: list[int], noise: float, freedom: int | None) -> None:
        """Each value is of so many `runs`. With its degrees of `freedom`, the `noise` is known from
        elsewhere. Without, it is a first guess."""
        self._values, self._noise, self._freedom = values, noise, freedom
        count, up_to = len(values), np.cumsum(runs)
        self._steps = [
            Ramp(at, at + 1)
            for at in range(count - 1)
            if min(up_to[at], up_to[-1] - up_to[at]) >= FEWEST_RUNS
        ]
        grid = sorted({round(at) for at in np.linspace(0, count - 1, _GRID)})
        drifts = [Ramp(a, b) for a in grid for b in grid if b - a >= _SHORTEST_DRIFT]
        self._candidates = [*self._steps, *drifts]
        self._columns = _columns(self._candidates, count)
        self._starts, self._ends = np.array(self._candidates, dtype=int).reshape(-1, 2).T
        self._is_drift = self._ends > self._starts + 1

    def noise_of(self, fit: Fit) -> tuple[float, int]:
        """With its degrees of freedom."""
        if self._freedom:
            return self._noise, self._freedom
        return max(math.sqrt(fit.squares / fit.freedom), LEAST_NOISE), fit.freedom

    def _gains(self, fit: Fit, noise: float) -> Floats:
        """Of each candidate, in variances. Two drifts may not overlap."""
        gains = fit.gains(self._columns) / noise**2
        for drift in (ramp for ramp in fit.ramps if not ramp.is_step):
            gains[self._is_drift & (self._starts < drift.end) & (self._ends > drift.start)] = 0
        return gains

    def _with_one_more(self, fit: Fit, noise: float, only_steps: bool = False) -> Fit:
        handicap = math.inf if only_steps else _CLEARLY_A_DRIFT
        worth = self._gains(fit, noise) - np.where(self._is_drift, handicap, 0)
        best = int(worth.argmax())
        return fit.plus(self._candidates[best]) if worth[best] > 0 else fit

    def _moved(self, fit: Fit, only_steps: bool = False) -> Fit:
        """Each ramp goes where it fits best beside the others."""
        for ramp in fit.ramps:
            fit = self._with_one_more(fit.without(ramp), self.noise_of(fit)[0], only_steps)
        return fit

    def _cost(self, fit: Fit, noise: float) -> float:
        drifts = sum(not ramp.is_step for ramp in fit.ramps)
        return fit.squares / noise**2 + _WORTH_A_RAMP * len(fit.ramps) + _CLEARLY_A_DRIFT * drifts

    def _grown(self, only_steps: bool) -> Fit:
        fit, count = Fit(self._values, []), len(self._values)
        for _ in range(count - 1 if self._freedom else min(count // 3, _MOST_RAMPS)):
            more = self._with_one_more(fit, self._noise, only_steps)
            if fit.squares - more.squares < _WORTH_TRYING * self._noise**2:
                break
            fit = self._moved(more, only_steps)
        return fit

    def _merged(self, fit: Fit) -> Fit:
        """A flight of small steps may be one drift."""
        noise = self.noise_of(fit)[0]
        while True:
            ramps, count = fit.ramps, len(fit.ramps)
            flights = (ramps[a : a + size] for size in (2, 3, 4) for a in range(count - size + 1))
            merged = (self._with_one_more(fit.without(*flight), noise) for flight in flights)
            best = min([fit, *merged], key=lambda each: self._cost(each, noise))
            if best is fit:
                return fit
            fit = best

    def _doubt(self, fit: Fit, index: int) -> float:
        """The chance of so clear a ramp, anywhere in a flat series."""
        noise, freedom = self.noise_of(fit)
        t = fit.heights[index] / (noise * fit.spreads[index])
        return t_tail(float(t), freedom) * len(self._steps)

    def _pruned(self, fit: Fit) -> Fit:
        while fit.ramps:
            doubt, ramp = max((self._doubt(fit, at), each) for at, each in enumerate(fit.ramps))
            if doubt <= _FALSE_ALARMS:
                break
            fit = self._moved(fit.without(ramp))
        return fit

    def best_fit(self) -> Fit:
        """Two steps look like a drift at first, so a fit is also grown from steps alone."""
        if not self._steps:
            return Fit(self._values, [])
        grown = [self._moved(self._grown(only_steps)) for only_steps in (True, False)]
        fits = [self._pruned(self._merged(fit)) for fit in grown]
        noise = min(self.noise_of(fit)[0] for fit in fits)
        return min(fits, key=lambda fit: self._cost(fit, noise))

    def extent(self, fit: Fit, ramp: Ramp) -> Ramp:
        """That of a step covers the other places that fit about as well, and a drift that fits
        better."""
        if not ramp.is_step:
            return ramp
        gains = self._gains(fit.without(ramp), self.noise_of(fit)[0])
        is_rival = ~self._is_drift & (gains >= gains[self._steps.index(ramp)] - _CLEARLY_WORSE)
        is_rival[gains.argmax()] = True
        return Ramp(int(self._starts[is_rival].min()), int(self._ends[is_rival].max()))
