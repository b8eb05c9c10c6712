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


def _terms(
    powers: str, weights: tuple[float, float], logs: int = 0
) -> dict[Term, tuple[float, float]]:
    return {Term(Fraction(power), logs): weights for power in powers.split()}


# How often programs have each term: over a problem's size, and over a count of ranks or threads.
# Only the common ones are tried in pairs.
_COMMON = {
    **_terms("1", (8, 4)),
    **_terms("2", (5, 0.7)),
    **_terms("3", (5, 0.1)),
    **_terms("-1", (0.1, 8)),
    **_terms("0", (0.3, 4), logs=1),
    **_terms("1", (1.5, 0.7), logs=1),
    **_terms("1/2", (0.3, 0.7)),
    **_terms("-1/2 -2/3", (0.02, 1)),
    # The mean wait for work that only one rank does.
    Term(Fraction(-1), levels_off=True): (0.02, 1),
}
_RARE = {
    **_terms("1/3 2/3 4/3 3/2", (0.4, 0.2)),
    **_terms("4", (0.4, 0.01)),
    **_terms("2 3", (0.2, 0.02), logs=1),
    **_terms("-1", (0.02, 0.4), logs=1),
    **_terms("-1/3", (0.02, 0.4)),
    **_terms("5/2 5 6", (0.05, 0.01)),
    **_terms("-3/2 -2 -3 -4", (0.05, 0.05)),
}
_TERMS = {CONSTANT: (0, 0), **_COMMON, **_RARE}

# Standard deviations as shares of the time, with their priors. Drift is for each factor of e.
_NOISES = {0.005: 1, 0.015: 2, 0.04: 3, 0.1: 2, 0.25: 1, 0.6: 0.3}
_DRIFTS = {0.01: 3, 0.04: 4, 0.1: 3, 0.25: 0.5}
_RESOLUTION = 0.003  # of the time nearest the target: what is much smaller says little about it
_MOST_NEGATIVE = -1.5  # standard errors: a model with such a coefficient has next to no weight
_AGREES = 0.1  # two times that differ by a smaller share
_STEADY_START = (
    20  # how much likelier than a function it is that start-up ignores the problem's size
)


@dataclass(frozen=True)
class Model:
    terms: tuple[tuple[float, Term], ...]  # each with its coefficient, in seconds

    def at(self, sizes: Floats) -> Floats:
        return sum((factor * term.at(sizes) for factor, term in self.terms), np.zeros(len(sizes)))

    @property
    def is_plain(self) -> bool:
        """Whether it has at most one term beside the constant, and that a whole power."""
        terms = [term for _, term in self.terms if term != CONSTANT]
        return len(terms) < 2 and all(t.power.denominator == 1 and not t.logs for t in terms)

    def times(self, share: float) -> "Model":
        return Model(tuple((share * factor, term) for factor, term in self.terms))


@dataclass(frozen=True)
class Measured:
    """One time. Each array has an entry for each size."""

    sizes: Floats
    means: Floats
    runs: Ints
    squares: Floats  # the sum of the squared distances of the runs from their mean
    counting: Floats  # the variance that sampling, or a clock's jitter, gives one run
    counts_workers: bool  # whether the size is a number of ranks or threads
    is_start_up: bool


@dataclass(frozen=True)
class Fit:
    model: Model  # the one that best stands for the mixture at the target
    draws: Floats  # a row for each draw of a model, with its time at each size that was asked for
    noise: Floats  # for each draw, the relative deviation of one run
    drift: Floats


@cache
def _models(has_logarithms: bool, counts_workers: bool) -> tuple[Ints, Floats]:
    """A row for each model with the numbers of its terms, filled up with -1; and their priors.
    The first is the constant."""
    numbers = {term: number for number, term in enumerate(_TERMS)}
    usable = [t for t in _TERMS if has_logarithms or not (t.logs or t.levels_off)]
    singles = [(term,) for term in usable if term != CONSTANT]
    pairs = list(itertools.combinations((term for term in usable if term in _COMMON), 2))
    models: dict[tuple[Term, ...], float] = {(CONSTANT,): 0.4}
    for shapes, alone, with_constant in ((singles, 0.25, 0.25), (pairs, 0.2, 0.1)):
        weights = [math.prod(_TERMS[term][counts_workers] for term in shape) for shape in shapes]
        for shape, weight in zip(shapes, weights, strict=True):
            models[shape] = alone * weight / sum(weights)
            models[(CONSTANT, *shape)] = with_constant * weight / sum(weights)
    rows = [[numbers[term] for term in model] + [-1] * (3 - len(model)) for model in models]
    return np.array(rows), np.array(list(models.values()))


def _term_values(sizes: Floats) -> Floats:
    """A row for each term, and a last one of zeros for the term -1."""
    rows = [term.at(sizes) for term in _TERMS]
    return np.array([*rows, np.zeros(len(sizes))]).clip(min=0)


def nearest(sizes: Floats, target: float) -> int:
    return int(np.abs(np.log(sizes / target)).argmin())


def distance(apart: Floats, there: Floats, here: Floats) -> Floats:
    """How far a program can drift between two sizes, given the logarithm of their ratio and their
    times. Twice the edge of a cube is eight times the memory, and the time tells that."""
    grown = np.log(np.maximum(there, 1e-12) / np.maximum(here, 1e-12))
    found: Floats = np.clip(np.abs(grown), np.abs(apart), 3 * np.abs(apart))
    return found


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
    apart = np.log(data.sizes / data.sizes[anchor])
    steps = np.sign(apart) * distance(apart, data.means + floor, data.means[anchor] + floor)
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
    spread = np.linalg.inv(precision).astype(np.float64)
    means = spread @ (rows @ white[:, None, :, None])
    misses = white[:, None] - (means.swapaxes(-1, -2) @ rows)[:, :, 0]
    squares = (misses**2).sum(axis=-1) + (means**2).sum(axis=(-1, -2))
    volume = np.log(np.linalg.det(precision)) + np.linalg.slogdet(covariances)[1][:, None]
    return means[..., 0], spread, -(squares + volume + len(values) * math.log(2 * math.pi)) / 2


def fit(data: Measured, asked: Floats, random: np.random.Generator) -> Fit:
    """The first size of `asked` is the target. Some mean must be above 0."""
    has_logarithms = min(data.sizes.min(), asked.min()) >= 1
    models, priors = _models(bool(has_logarithms), data.counts_workers)
    anchor = nearest(data.sizes, asked[0])
    noise, drift, covariances, weights = _errors(data, anchor)
    # A coefficient of 1 makes a term as large as the measured time, where it comes closest to it.
    values = _term_values(data.sizes)
    room = data.means + np.sqrt(covariances[0].diagonal()) + 0.02 * data.means.max()
    closest = (values / room).max(axis=1)
    units = np.divide(1, closest, out=np.zeros_like(closest), where=closest > 0)
    designs = (values * units[:, None])[models]
    ahead = (_term_values(asked) * units[:, None])[models]

    means, spreads, evidence = posteriors(designs, data.means, covariances)
    is_used = models >= 0
    # Each coefficient's prior is only the positive half, which is twice as dense.
    evidence += weights[:, None] + np.log(priors) + math.log(2) * is_used.sum(axis=1)
    if data.is_start_up and not data.counts_workers:
        evidence[:, 0] += math.log(_STEADY_START)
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
    """Of the models that were drawn with these times: a likely one, that many draws agree with."""
    drawn, among, counts = np.unique(models, return_inverse=True, return_counts=True)
    means, ordered = np.bincount(among, times) / counts, np.sort(times)
    first, last = (np.searchsorted(ordered, means * (1 + side * _AGREES)) for side in (-1, 1))
    return int(drawn[(np.sqrt(counts) * (last - first + 1)).argmax()])
