"""What the runs so far suggest about the time of every variant, whether it was run or not.

It is a Gaussian process on the logarithm of the time. Two variants are alike as far as their values
are equal or, for numbers, near in order. How much each sweep matters, how strongly the sweeps
interact and how noisy the machine is are unknown. So we draw guesses at those, each as often as it
explains the runs, and average what they say.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taucmd.analysis.variants import Space, Variants, are_numbers
from taucmd.data.columns import Floats

_FIRST_GUESSES, _KEPT_GUESSES, _MOVES, _MOVE = 96, 8, 10, 0.4
_SQUEEZE = 0.5  # Beyond this distance from the best, it matters ever less how bad a variant is.
_LEVEL_VARIANCE = 0.25  # of what all variants have in common
_DRIFT, _DRIFT_RUNS = 0.5, 15  # its size beside the noise, and how long it lasts
_OUTLIER_CHANCE, _OUTLIER_SIZE, _OUTLIER_SPREAD = 0.05, 0.2, 0.1
_FAR = 100.0
_PRODUCT_STEPS = 24


def _distances(values: list[str]) -> Floats:
    """Between each two values of a sweep. The least and the greatest number are 1 apart."""
    if not are_numbers(values):
        return _FAR * (1 - np.eye(len(values)))
    order = np.argsort(np.argsort([float(value) for value in values]))
    return np.asarray(np.abs(order[:, None] - order) / max(len(values) - 1, 1))


def _likeness(distances: Floats) -> Floats:
    """Matérn's function, of order 5/2."""
    scaled = math.sqrt(5) * distances
    return np.asarray((1 + scaled + scaled**2 / 3) * np.exp(-scaled))


def _density(distance: Floats, variance: Floats) -> Floats:
    return np.asarray(np.exp(-(distance**2) / (2 * variance)) / np.sqrt(variance))


@dataclass(frozen=True)
class _Trait:
    """Something by which variants differ."""

    levels: Variants  # each variant's
    distances: Floats  # between each two levels


def _products(space: Space) -> list[_Trait]:
    """Ranks times threads, or a tile's width times its height, can matter more than either does.
    The best variants then lie on a narrow ridge, which would take many runs to learn."""
    counts = [
        np.log([float(value) for value in values])[row]
        for values, row in zip(space.axes.values(), space.grid, strict=True)
        if len(values) > 2 and are_numbers(values) and min(map(float, values)) > 0
    ]
    traits = []
    for first, second in itertools.combinations(counts, 2):
        logs = first + second - (first + second).min()
        levels = np.rint(logs / max(logs.max(), 1e-9) * _PRODUCT_STEPS).astype(np.intp)
        places = np.linspace(0, 1, _PRODUCT_STEPS + 1)
        traits.append(_Trait(levels, np.abs(places[:, None] - places)))
    return traits


class _Guesses:
    """Every array has a first dimension with an entry for each guess."""

    def __init__(self, sweeps: list[_Trait], products: list[_Trait], draws: Floats) -> None:
        """Each row of `draws` is a guess, as standard normal numbers: 4, and 2 for each trait."""
        columns = iter(draws.T[:, :, None, None])
        self._interaction = np.exp(2 + 1.5 * next(columns))
        self._own_variance = (0.015 * np.exp(1.2 * next(columns))) ** 2  # of a variant alone
        self.noise_variance: Floats = (0.03 * np.exp(0.7 * next(columns))) ** 2
        scale = np.exp(0.5 * next(columns))

        def shared(trait: _Trait, size: float, doubt: float, reach: float) -> Floats:
            effect = size * scale * np.exp(doubt * next(columns))
            likeness = _likeness(trait.distances / (reach * np.exp(0.6 * next(columns))))
            return np.asarray(effect**2 * likeness)

        self._sweeps = [(each.levels, shared(each, 0.135, 1, 0.5)) for each in sweeps]
        self._products = [(each.levels, shared(each, 0.04, 1.5, 0.2)) for each in products]

    def covariance(self, these: Variants, those: Variants) -> Floats:
        """The two broadcast to a matrix. Multiplied out, `joint` has a term for each sweep, a
        smaller one for each pair of sweeps, and so on."""
        joint = math.prod(
            (1 + self._interaction * table)[:, levels[these], levels[those]]
            for levels, table in self._sweeps
        )
        products = sum(table[:, levels[these], levels[those]] for levels, table in self._products)
        own = self._own_variance * (these == those)
        return np.asarray((joint - 1) / self._interaction + products + own + _LEVEL_VARIANCE)

    def of_runs(self, runs: Variants) -> Floats:
        order, same_run = np.arange(len(runs)), np.eye(len(runs))
        drift = _DRIFT**2 * np.exp(-np.abs(order[:, None] - order) / _DRIFT_RUNS)
        against_rounding = 1 + 1e-9 * same_run
        signal = self.covariance(runs[:, None], runs) * against_rounding
        return np.asarray(signal + self.noise_variance * (same_run + drift))

    def log_likelihood(self, runs: Variants, logs: Floats) -> Floats:
        covariance = self.of_runs(runs)
        misfit = np.linalg.solve(covariance, logs[None, :, None])[:, :, 0] @ logs
        return np.asarray(-(misfit + np.linalg.slogdet(covariance)[1]) / 2)


def _likely_guesses(
    space: Space, runs: Variants, logs: Floats, random: np.random.Generator
) -> _Guesses:
    """Picks from many by their likelihood, and then refines each by Metropolis' method."""
    sweeps = list(map(_Trait, space.grid, map(_distances, space.axes.values())))
    products = _products(space)

    def fit_of(draws: Floats) -> Floats:
        return _Guesses(sweeps, products, draws).log_likelihood(runs, logs)

    draws = random.normal(size=(_FIRST_GUESSES, 4 + 2 * len(sweeps + products)))
    fits = fit_of(draws)
    weights = np.exp(fits - fits.max())
    kept = random.choice(len(draws), _KEPT_GUESSES, p=weights / weights.sum())
    draws, fits = draws[kept], fits[kept]
    for _ in range(_MOVES):
        moved = math.sqrt(1 - _MOVE**2) * draws + _MOVE * random.normal(size=draws.shape)
        moved_fits = fit_of(moved)
        is_taken = random.exponential(size=len(fits)) > fits - moved_fits
        draws[is_taken], fits[is_taken] = moved[is_taken], moved_fits[is_taken]
    return _Guesses(sweeps, products, draws)


def _outlier_variances(covariance: Floats, logs: Floats) -> Floats:
    """A run that took far longer than all the others predict is trusted less."""
    inverse = np.linalg.inv(covariance)
    variance = 1 / np.diagonal(inverse, axis1=1, axis2=2)
    surprise = inverse @ logs * variance
    odd = _OUTLIER_CHANCE * _density(surprise - _OUTLIER_SIZE, variance + _OUTLIER_SPREAD**2)
    usual = (1 - _OUTLIER_CHANCE) * _density(surprise, variance)
    return np.asarray((_OUTLIER_SIZE * odd / (odd + usual + 1e-300)) ** 2)


@dataclass(frozen=True)
class Belief:
    """About the logarithms of some variants' times. Only their differences have a meaning."""

    mean: Floats
    covariance: Floats


class Surrogate:
    def __init__(
        self, space: Space, runs: Sequence[tuple[int, float]], random: np.random.Generator
    ) -> None:
        """`runs` has the variant and the seconds of each, in the order in which they ran."""
        self._runs = np.array([variant for variant, _ in runs])
        logs = np.log([seconds for _, seconds in runs])
        logs = _SQUEEZE * np.log1p((logs - logs.min()) / _SQUEEZE)
        logs -= logs.mean()
        self._guesses = _likely_guesses(space, self._runs, logs, random)
        covariance = self._guesses.of_runs(self._runs)
        covariance += _outlier_variances(covariance, logs)[:, :, None] * np.eye(len(logs))
        self._inverse = np.linalg.inv(covariance)
        self._weights = (self._inverse @ logs)[:, :, None]
        self.noise_variance = float(self._guesses.noise_variance.mean())

    def each(self, variants: Variants) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each. This is cheap for many variants."""
        cross = self._guesses.covariance(variants[:, None], self._runs)
        means = (cross @ self._weights)[:, :, 0]
        before = self._guesses.covariance(variants[:, None], variants[:, None])[:, :, 0]
        variances = before - (cross @ self._inverse * cross).sum(axis=2)
        return means.mean(axis=0), np.sqrt(np.abs(variances.mean(axis=0) + means.var(axis=0)))

    def together(self, variants: Variants) -> Belief:
        cross = self._guesses.covariance(variants[:, None], self._runs)
        means = (cross @ self._weights)[:, :, 0]
        before = self._guesses.covariance(variants[:, None], variants)
        covariances = before - cross @ self._inverse @ cross.transpose(0, 2, 1)
        disagreement = means - means.mean(axis=0)
        covariance = covariances.mean(axis=0) + disagreement.T @ disagreement / len(means)
        return Belief(means.mean(axis=0), covariance)
