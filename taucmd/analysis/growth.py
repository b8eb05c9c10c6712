"""How one time grows with a size: every plausible model, weighted by how well it fits.

A model is a sum of up to three terms, none negative. Measurements stray from it in two ways: each
run has its own noise, and the program drifts from any formula as the size changes, as it does when
it outgrows a cache. Neither amount is known, so each model is tried with several of both, and is
weighted by its prior and its marginal likelihood. Draws from that mixture give an interval.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Floats, Ints

DRAWS = 2000


class Term(NamedTuple):
    """size ** power * log2(size) ** logs. If it `levels_off`, 1 minus that."""

    power: Fraction
    logs: int = 0
    levels_off: bool = False

    def at(self, sizes: Floats) -> Floats:
        values: Floats = sizes ** float(self.power) * np.log2(sizes) ** self.logs
        return 1 - values if self.levels_off else values


CONSTANT = Term(Fraction(0))


def _terms(weight: float, powers: str, logs: int = 0) -> dict[Term, float]:
    return {Term(Fraction(power), logs): weight for power in powers.split()}


# How often programs have each term. Only the common ones are tried in pairs.
_COMMON = {
    **_terms(8, "1 -1"),
    **_terms(4, "2 3"),
    **_terms(2, "0", logs=1),
    **_terms(1, "1", logs=1),
    **_terms(0.7, "1/2 -1/2 -2/3"),
    # The mean wait for work that only one rank does.
    Term(Fraction(-1), levels_off=True): 1,
}
_RARE = {
    **_terms(0.4, "1/3 2/3 4/3 3/2 4 -1/3 -2 -3"),
    **_terms(0.2, "2 3 -1", logs=1),
    **_terms(0.1, "5/2 5 6 -3/2 -4"),
}
_TERMS = {CONSTANT: 0, **_COMMON, **_RARE}

# Standard deviations as shares of the time, with their priors. Drift is for each factor of e.
_NOISES = {0.005: 1, 0.015: 2, 0.04: 3, 0.1: 2, 0.25: 1, 0.6: 0.3}
_DRIFTS = {0.01: 4, 0.04: 4, 0.1: 1.5, 0.3: 0.2}
_RESOLUTION = 0.003  # of the time nearest the target: what is much smaller says little about it
_MOST_NEGATIVE = -1.5  # standard errors: a model with such a coefficient has next to no weight
_AGREES = 0.04  # how near the mixture's median the model that stands for it should come


@dataclass(frozen=True)
class Model:
    terms: tuple[tuple[float, Term], ...]  # each with its coefficient, in seconds

    def at(self, sizes: Floats) -> Floats:
        return sum((factor * term.at(sizes) for factor, term in self.terms), np.zeros(len(sizes)))

    def times(self, share: float) -> "Model":
        return Model(tuple((share * factor, term) for factor, term in self.terms))


@dataclass(frozen=True)
class Measured:
    """Each array has an entry for each size."""

    sizes: Floats
    means: Floats
    runs: Ints
    squares: Floats  # the sum of the squared distances of the runs from their mean
    counting: Floats  # the variance that sampling gives one run


@dataclass(frozen=True)
class Fit:
    model: Model  # the one that best stands for the mixture at the target
    draws: Floats  # a row for each draw of a model, with its time at each size that was asked for
    noise: Floats  # for each draw, the relative deviation of one run
    drift: Floats


@cache
def _models(has_logarithms: bool) -> tuple[Ints, Floats]:
    """A row for each model with the numbers of its terms, filled up with -1; and their priors."""
    numbers = {term: number for number, term in enumerate(_TERMS)}
    usable = [t for t in _TERMS if has_logarithms or not (t.logs or t.levels_off)]
    singles = [(term,) for term in usable if term != CONSTANT]
    pairs = list(itertools.combinations((term for term in usable if term in _COMMON), 2))
    models: dict[tuple[Term, ...], float] = {(CONSTANT,): 0.2}
    for shapes, alone, with_constant in ((singles, 0.3, 0.3), (pairs, 0.1, 0.1)):
        weights = [math.prod(_TERMS[term] for term in shape) for shape in shapes]
        for shape, weight in zip(shapes, weights, strict=True):
            models[shape] = alone * weight / sum(weights)
            models[CONSTANT, *shape] = with_constant * weight / sum(weights)
    rows = [[numbers[term] for term in model] + [-1] * (3 - len(model)) for model in models]
    return np.array(rows), np.array(list(models.values()))


def _term_values(sizes: Floats) -> Floats:
    """A row for each term, and a last one of zeros for the term -1."""
    rows = [term.at(sizes) for term in _TERMS]
    return np.array([*rows, np.zeros(len(sizes))]).clip(min=0)


def nearest(sizes: Floats, target: float) -> int:
    return int(np.abs(np.log(sizes / target)).argmin())


def _errors(data: Measured, anchor: int) -> tuple[Floats, Floats, Floats, Floats]:
    """For each pair of a noise and a drift: those two, the covariance of the means, and the
    logarithm of the pair's weight given how the repeats differ."""
    pairs = list(itertools.product(_NOISES, _DRIFTS))
    noise, drift = np.array(pairs).T
    floor = _RESOLUTION * max(data.means[anchor], 0.1 * data.means.max())
    of_a_run = np.outer(noise, data.means) ** 2 + data.counting + floor**2
    freedom = data.runs - 1
    weights = np.log([_NOISES[each] * _DRIFTS[other] for each, other in pairs])
    weights -= (freedom * np.log(of_a_run) + data.squares / of_a_run).sum(axis=1) / 2
    # A size whose repeats differ by more than the others' has met a disturbance, and counts less.
    of_a_run = np.maximum(of_a_run, data.squares / data.runs)
    # The drift is a random walk that starts at the size nearest the target.
    steps = np.log(data.sizes / data.sizes[anchor])
    walk = np.minimum.outer(np.abs(steps), np.abs(steps)) * (np.outer(steps, steps) > 0)
    covariance = drift[:, None, None] ** 2 * walk * np.outer(data.means, data.means)
    covariance += (of_a_run / data.runs)[:, :, None] * np.eye(len(steps))
    likely = weights > weights.max() - 10
    return noise[likely], drift[likely], covariance[likely], weights[likely]


def posteriors(
    designs: Floats, values: Floats, covariances: Floats
) -> tuple[Floats, Floats, Floats]:
    """Linear regressions whose coefficients have standard normal priors, for each covariance and
    each design: the coefficients' means and covariances, and the log marginal likelihood.

    `designs` is indexed by design, coefficient and value."""
    whitening = np.linalg.inv(np.linalg.cholesky(covariances))
    rows, white = designs @ whitening.transpose(0, 2, 1)[:, None], whitening @ values
    precision = rows @ rows.swapaxes(-1, -2) + np.eye(designs.shape[1])
    spread = np.linalg.inv(precision)
    means = spread @ (rows @ white[:, None, :, None])
    misses = white[:, None] - (means.swapaxes(-1, -2) @ rows)[:, :, 0]
    squares = (misses**2).sum(axis=-1) + (means**2).sum(axis=(-1, -2))
    volume = np.log(np.linalg.det(precision)) + np.linalg.slogdet(covariances)[1][:, None]
    return means[..., 0], spread, -(squares + volume + len(values) * math.log(2 * math.pi)) / 2


def fit(data: Measured, asked: Floats, random: np.random.Generator) -> Fit:
    """The first size of `asked` is the target. Some mean must be above 0."""
    has_logarithms = min(data.sizes.min(), asked.min()) >= 1
    models, priors = _models(bool(has_logarithms))
    anchor = nearest(data.sizes, asked[0])
    noise, drift, covariances, weights = _errors(data, anchor)
    # A coefficient of 1 makes a term as large as the measured time, where it comes closest to it.
    values = _term_values(data.sizes)
    room = data.means + np.sqrt(covariances[0].diagonal()) + 0.02 * data.means.max()
    units = 1 / np.maximum((values / room).max(axis=1), 1e-300)
    designs = (values * units[:, None])[models]
    ahead = (_term_values(asked) * units[:, None])[models]

    means, spreads, evidence = posteriors(designs, data.means, covariances)
    is_used = models >= 0
    # Each coefficient's prior is only the positive half, which is twice as dense.
    evidence += weights[:, None] + np.log(priors) + math.log(2) * is_used.sum(axis=1)
    errors = np.sqrt(np.abs(spreads.diagonal(axis1=-1, axis2=-2)))
    evidence[(means < _MOST_NEGATIVE * errors).any(axis=-1)] = -np.inf
    chances = np.exp(evidence - evidence.max()).ravel()

    cells, among = np.unique(
        random.choice(len(chances), 2 * DRAWS, p=chances / chances.sum()), return_inverse=True
    )
    error, model = np.divmod(cells, len(models))
    roots = np.linalg.cholesky(spreads[error, model])[among]
    error, model = error[among], model[among]
    factors = means[error, model] + (roots @ random.standard_normal((len(model), 3, 1)))[..., 0]
    kept = random.choice(np.flatnonzero(((factors >= 0) | ~is_used[model]).all(axis=1)), DRAWS)
    error, model, factors = error[kept], model[kept], factors[kept]
    draws = (factors[:, None] @ ahead[model])[:, 0]

    best = _representative(model, draws[:, 0])
    coefficients = factors[model == best].mean(axis=0) * units[models[best]]
    terms = list(_TERMS)
    chosen = [
        (float(c), terms[n]) for c, n in zip(coefficients, models[best], strict=True) if n >= 0
    ]
    return Fit(Model(tuple(chosen)), draws, noise[error], drift[error])


def _representative(models: Ints, times: Floats) -> int:
    """Of the models that were drawn with these times: a likely one, whose time is typical."""
    drawn, among, counts = np.unique(models, return_inverse=True, return_counts=True)
    tiny = 1e-9 * times.max() + 1e-300
    distance = np.log((np.bincount(among, times) / counts + tiny) / (np.median(times) + tiny))
    return int(drawn[(np.log(counts) - np.abs(distance) / _AGREES).argmax()])
