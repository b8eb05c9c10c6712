"""The time of a run and of its functions at a size that was not run, from their models."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import growth
from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.families import LARGE, OTHERS, Timings, families, parted, trend
from taucmd.analysis.growth import DRAWS, Fit, Measured, Model
from taucmd.data.columns import Floats, Ints, sum_by

# What no run can show: how far the time strays from its model beyond the sizes that were measured.
_UNSEEN_DRIFT = 0.06  # for each factor of e in the size or the time, as a random walk
_UNSEEN_BEND = 0.04  # of the exponent
# A time this small can be an interrupt, and shows no growth.
_JITTER, _JITTER_SHARE = 0.002, 0.001  # seconds, and of the run; the smaller counts
_NEAR = 1.5
_SURE = 0.8
_SUSPECT = 0.06  # the chance of outgrowing its family from which a member also gets its own fit


@dataclass(frozen=True)
class Estimate:
    size: float
    seconds: float
    low: float
    high: float


@dataclass(frozen=True)
class FunctionForecast:
    name: str
    model: Model
    is_shared: bool  # whether that is a share of its family's model
    measured: list[float]  # its mean seconds at each size
    estimate: Estimate
    chance_of_most: float  # that no other takes longer


@dataclass(frozen=True)
class Forecast:
    estimate: Estimate  # of one whole run
    curve: list[Estimate]  # the same at the other sizes that were asked for
    functions: list[FunctionForecast]  # the longest first; they add up to the run
    chance_of_near: float  # that the run is within a factor of _NEAR of its estimate

    @property
    def dominant(self) -> FunctionForecast | None:
        """The one that takes the most, unless another may."""
        return next((each for each in self.functions if each.chance_of_most >= _SURE), None)


def _estimate(size: float, seconds: float, draws: Floats) -> Estimate:
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(*map(float, (size, seconds, min(low, seconds), max(high, seconds))))


def measured(timings: Timings, members: list[int]) -> Measured:
    """The sum of some functions, at each size."""
    sizes, size, runs = np.unique(timings.sizes, return_inverse=True, return_counts=True)
    seconds = timings.seconds[members].sum(axis=0)
    means = np.bincount(size, seconds) / runs
    squares = sum_by(size, (seconds - means[size]) ** 2, len(sizes))
    whole = np.bincount(size, timings.seconds.sum(axis=0)) / runs
    counting = np.minimum(_JITTER, _JITTER_SHARE * whole) ** 2
    if sampled := [member for member in members if timings.is_sampled[member]]:
        sample, own, everything = (
            np.bincount(size, values) / runs
            for values in (
                timings.sample,
                timings.seconds[sampled].sum(axis=0),
                timings.seconds[timings.is_sampled].sum(axis=0),
            )
        )
        # Samples share out a time that is exact, so this is the variance of a proportion. One
        # sample more on each side, as having none does not prove that there was no time.
        rest = everything - own + sample
        counting += sample * (own + sample / runs) * rest / np.maximum(own + rest, 1e-300)
    is_start_up = bool(timings.is_start_up[members].all())
    return Measured(sizes, means, runs, squares, counting, timings.counts_workers, is_start_up)


def _of_a_run(fit: Fit, sizes: Floats, asked: Floats, luck: Floats) -> Floats:
    """The draws of a fit, with what sets one run at each size apart from its model."""
    near = sizes[[growth.nearest(sizes, size) for size in asked]]
    apart = np.log(asked / near)
    walked = growth.distance(apart, fit.model.at(asked), fit.model.at(near))
    variance = (fit.drift[:, None] ** 2 + _UNSEEN_DRIFT**2) * walked
    variance += (_UNSEEN_BEND * apart) ** 2 + fit.noise[:, None] ** 2
    draws: Floats = fit.draws * np.exp(np.sqrt(variance) * luck[:, None])
    return draws


def _fitted_families(
    timings: Timings, largest_first: Ints, asked: Floats, random: np.random.Generator
) -> Iterator[tuple[list[int], Fit]]:
    for members in families(timings, largest_first):
        fit = growth.fit(measured(timings, members), asked, random)
        # A sum that follows no plain law is likely to mix two, so less evidence parts them.
        parts = [members] if fit.model.is_plain else parted(timings, members)
        if len(parts) == 1:
            yield members, fit
        else:
            yield from (
                (part, growth.fit(measured(timings, part), asked, random)) for part in parts
            )


def _family(
    timings: Timings,
    members: list[int],
    fit: Fit,
    asked: Floats,
    luck: Floats,
    random: np.random.Generator,
) -> tuple[Floats, dict[int, tuple[Model, Floats]]]:
    """Draws of a family's time at each size; each member's model, and its draws at the first."""
    sizes = np.unique(timings.sizes)
    together = _of_a_run(fit, sizes, asked, luck)
    if len(members) == 1:
        return together, {members[0]: (fit.model, together[:, 0])}
    totals = timings.seconds[members].sum(axis=1)
    whole, found = together.copy(), {}
    for one, share in zip(members, (totals / totals.sum()).tolist(), strict=True):
        beside = trend(timings, one, [other for other in members if other != one])
        odds = share * np.exp(min(beside.doubt_at(asked[0]), 3) * random.standard_normal(DRAWS))
        draws = together[:, 0] * odds / (odds + 1 - share)
        # A small function that seems to gain on the others may be what takes over. The growth of
        # a large one shows in the family's own time.
        if share < LARGE and (chance := beside.chance_to_outgrow(asked[0])) > _SUSPECT:
            own_fit = growth.fit(measured(timings, [one]), asked, random)
            alone, is_apart = _of_a_run(own_fit, sizes, asked, luck), random.random(DRAWS) < chance
            whole[is_apart] += np.maximum(alone - share * together, 0)[is_apart]
            draws[is_apart] = alone[is_apart, 0]
        found[one] = fit.model.times(share), draws
    return whole, found


def forecast(timings: Timings, target: float, others: Floats) -> Forecast:
    """The same timings always give the same forecast."""
    random, asked = np.random.default_rng(0), np.concatenate([[target], others])
    sizes, size, runs = np.unique(timings.sizes, return_inverse=True, return_counts=True)
    means = np.array([np.bincount(size, row) / runs for row in timings.seconds])
    order = np.argsort(-means[:, growth.nearest(sizes, target)], kind="stable")
    # A slow spell, or a full cache, hits all functions together.
    luck = random.standard_normal(DRAWS)
    whole = np.zeros((DRAWS, len(asked)))
    models: dict[int, Model] = {}
    draws: dict[int, Floats] = {}
    shared: set[int] = set()
    for members, fit in _fitted_families(timings, order[means[order].any(axis=1)], asked, random):
        of_family, each = _family(timings, members, fit, asked, luck, random)
        shared.update(members if len(members) > 1 else ())
        whole += of_family
        for one in members:
            models[one], draws[one] = each[one]

    rivals = [0 * each if timings.names[one] == OTHERS else each for one, each in draws.items()]
    wins = np.bincount(np.argmax(rivals, axis=0), minlength=len(draws))
    functions = [
        FunctionForecast(
            timings.names[one],
            model,
            one in shared,
            means[one].tolist(),
            _estimate(target, model.at(asked)[0], draws[one]),
            float(won / DRAWS),
        )
        for (one, model), won in zip(models.items(), wins, strict=True)
    ]
    functions.sort(key=lambda function: -function.estimate.seconds)
    totals = np.sum([model.at(asked) for model in models.values()], axis=0)
    first, *curve = map(_estimate, asked, totals, whole.T)
    is_near = (first.seconds / _NEAR < whole[:, 0]) & (whole[:, 0] < first.seconds * _NEAR)
    return Forecast(first, curve, functions, float(is_near.mean()))
