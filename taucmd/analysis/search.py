"""Which variant to run next, and when to stop looking.

A variant gets a run, or another one, only while it may still be the best. So a loser is dropped
after one run, or before any if its values have lost elsewhere. The advice depends on the seed and
the evidence alone, so a search that was interrupted has no state to lose.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from taucmd.analysis.surrogate import Belief, Surrogate
from taucmd.analysis.variants import START, Mask, Space, Variants, are_numbers
from taucmd.data.columns import Floats

NEAR_ENOUGH = 0.03  # The search ends when no variant is likely to beat its leader by more.
_RISK = 0.03  # the chance of that, which we accept
_SPREAD_OUT = 8  # The first so many variants are those of which least is known.
_FEWEST_VARIANTS, _FEWEST_RUNS = 12, 16  # With less, the model is too sure of itself.
_FEW_NUMBERS = 6  # Of a longer sweep of numbers, not every value need be tried.
_MOST_BLAME = 3
_MOST_USUAL_RUNS = 200
_SHORTLIST, _DRAWS = 120, 400
_WORTH_NO_BUILD = 0.5  # the share of the best run's worth that suffices for one that is built


@dataclass(frozen=True)
class Evidence:
    times: list[tuple[int, float]]  # the variant and seconds of each run that worked, in order
    failed: set[int] = field(default_factory=set)  # variants that crashed, hung or were wrong
    unbuildable: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class Advice:
    leader: int  # the best variant that has run
    gain: float  # the share of the start's time that it seems to save
    next: int | None  # None if the search is settled

    def is_worth_a_race(self, margin: float) -> bool:
        """The model understates a gain, so half of the margin is enough."""
        return self.leader != START and self.gain >= margin / 2


def _values_to_cover(space: Space) -> list[Mask]:
    """For each value that must be tried, the variants that have it."""
    return [
        row == index
        for values, row in zip(space.axes.values(), space.grid, strict=True)
        if len(values) <= _FEW_NUMBERS or not are_numbers(values)
        for index in range(len(values))
    ]


def usual_most_runs(space: Space) -> int:
    wanted = max(32, round(5 * math.sqrt(space.size)), 2 * len(_values_to_cover(space)))
    return min(wanted, 4 * space.size, _MOST_USUAL_RUNS)


def hopeless_values(space: Space, evidence: Evidence) -> list[tuple[str, str]]:
    """Those that have never worked, and have failed often. The blame for a failure is shared among
    its values that have never worked."""
    if space.size <= _FEWEST_VARIANTS:
        return []
    worked = {pair for variant, _ in evidence.times for pair in space.values(variant).items()}
    blame: dict[tuple[str, str], float] = {}
    for variant in sorted(evidence.failed):
        suspects = [pair for pair in space.values(variant).items() if pair not in worked]
        for pair in suspects:
            blame[pair] = blame.get(pair, 0) + 1 / len(suspects)
    return [pair for pair, amount in blame.items() if amount >= _MOST_BLAME]


def _candidates(space: Space, evidence: Evidence) -> Variants:
    is_open = np.ones(space.size, bool)
    is_open[list(evidence.failed | evidence.unbuildable)] = False
    for name, value in hopeless_values(space, evidence):
        is_open &= ~space.having({name: value})
    return np.flatnonzero(is_open)


def _risk(belief: Belief, random: np.random.Generator) -> float:
    """The chance that another variant is clearly better than the first."""
    variances, directions = np.linalg.eigh(belief.covariance)
    spread = directions * np.sqrt(variances.clip(0))
    draws = belief.mean + random.normal(size=(_DRAWS, len(variances))) @ spread.T
    return float(np.mean(draws[:, 0] - draws.min(axis=1) > math.log1p(NEAR_ENOUGH)))


def _worth_of_a_run(belief: Belief, noise_variance: float) -> Floats:
    """How much each may be expected to improve on the first, less what noise would hide of that."""
    covariance = belief.covariance
    variance = (covariance.diagonal() + covariance[0, 0] - 2 * covariance[0]).clip(1e-12)
    lead = (belief.mean[0] - belief.mean) / np.sqrt(variance)
    chance = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in lead])
    expected = np.sqrt(variance) * (lead * chance + np.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi))
    return np.asarray(expected * (1 - np.sqrt(noise_variance / (noise_variance + variance))))


def _most_worth(worth: Floats, is_built: Mask) -> int:
    if is_built.any() and worth[is_built].max() >= _WORTH_NO_BUILD * worth.max():
        return int(np.argmax(np.where(is_built, worth, -math.inf)))
    return int(np.argmax(worth))


def _rival_or_leader(belief: Belief, noise_variance: float, is_built: Mask) -> int:
    """The first's most promising rival, or the first if its run says more about which is better."""
    rival = 1 + _most_worth(_worth_of_a_run(belief, noise_variance)[1:], is_built[1:])
    covariance = belief.covariance
    telling = (covariance[rival] - covariance[0]) ** 2 / (covariance.diagonal() + noise_variance)
    return 0 if telling[0] > telling[rival] else rival


def _with_untried_values(space: Space, candidates: Variants, has_run: Mask) -> Mask:
    found = np.zeros(len(candidates), bool)
    for has_value in _values_to_cover(space):
        if not has_run[has_value[candidates]].any():
            found |= has_value[candidates]
    return found


def advise(space: Space, evidence: Evidence, seed: int, is_built: Mask | None = None) -> Advice:
    """The start must have worked. Variants that need no build are preferred."""
    random = np.random.default_rng([seed, len(evidence.times)])
    model, candidates = Surrogate(space, evidence.times, random), _candidates(space, evidence)
    is_built = np.ones(space.size, bool) if is_built is None else is_built
    runs = Counter(variant for variant, _ in evidence.times)
    has_run = np.isin(candidates, list(runs))
    mean, deviation = model.each(candidates)
    best = int(np.argmin(np.where(has_run, mean, math.inf)))
    leader = int(candidates[best])
    gain = 1 - math.exp(mean[best] - mean[START])

    def then(variant: int | np.intp | None) -> Advice:
        return Advice(leader, gain, None if variant is None else int(variant))

    if len(candidates) == 1:
        return then(None)
    untried = _with_untried_values(space, candidates, has_run)
    if untried.any() or (has_run.sum() < _SPREAD_OUT and not has_run.all()):
        among = untried if untried.any() else ~has_run
        doubt = deviation * random.uniform(1, 1.001, len(candidates))  # That breaks ties.
        return then(candidates[among][np.argmax(doubt[among])])

    by_promise = np.argsort(mean - 2 * deviation)
    shortlist = candidates[[best, *by_promise[by_promise != best][:_SHORTLIST]]]
    belief = model.together(shortlist)
    is_early = len(evidence.times) < min(_FEWEST_RUNS, 2 * len(candidates))
    if _risk(belief, random) > (0 if is_early else _RISK) or (is_early and not has_run.all()):
        return then(shortlist[_rival_or_leader(belief, model.noise_variance, is_built[shortlist])])
    if has_run.sum() < _FEWEST_VARIANTS and not has_run.all():
        return then(candidates[by_promise[~has_run[by_promise]][0]])
    return then(leader if runs[leader] < 2 else None)
