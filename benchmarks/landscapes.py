"""Made-up programs with known times, on a made-up noisy machine, to try a search on."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import search
from taucmd.analysis.comparison import DEFAULT_MARGIN
from taucmd.analysis.races import Standing
from taucmd.analysis.variants import START, Space
from taucmd.cli.trial.tune import USUAL_ROUNDS

MOST_REPEATS = 8
_FIRST_SEED = 5000  # The search was developed on lower ones.

SPACE_48 = Space({"np": ["1", "2", "4", "8"], "tile": ["8", "16", "32", "64"], "bind": [*"abc"]})
SPACE_192 = Space({**SPACE_48.axes, "cc": [*"ab"], "opt": [*"ab"]})


def _effects(space: Space, random: np.random.Generator, size: float) -> np.ndarray:
    return sum(random.normal(0, size, row.max() + 1)[row] for row in space.grid)


def _places(space: Space) -> np.ndarray:
    return space.grid / space.grid.max(axis=1, keepdims=True)


def independent(space: Space, random: np.random.Generator) -> np.ndarray:
    """Each value has its own factor."""
    return np.exp(_effects(space, random, 0.15))


def valley(space: Space, random: np.random.Generator) -> np.ndarray:
    """The best tile depends on the number of ranks."""
    ranks, tile = _places(space)[:2]
    floor = random.uniform(0.2, 0.8) + random.choice([-0.8, 0.8]) * (ranks - 0.5)
    logs = 1.2 * (tile - floor) ** 2 + 0.5 * (ranks - random.uniform()) ** 2
    return np.exp(logs + _effects(space, random, 0.04))


def cliff(space: Space, random: np.random.Generator) -> np.ndarray:
    """Ranks times threads help, until they are more than the cores."""
    ranks, threads = 2.0 ** space.grid[:2]
    cores, used = random.choice([8, 16]), ranks * threads
    seconds = 0.08 + 1 / np.minimum(used, cores) + 0.004 * ranks + 0.002 * threads
    return seconds * np.maximum(1, used / cores) * np.exp(_effects(space, random, 0.04))


def ridge(space: Space, random: np.random.Generator) -> np.ndarray:
    """For each number of ranks one tile fits, and every step away from it costs a quarter."""
    ranks, tile = space.grid[:2]
    steps = np.abs(tile - ranks - random.integers(-1, 2))
    return 1.25**steps * np.exp(_effects(space, random, 0.04))


def pairs(space: Space, random: np.random.Generator) -> np.ndarray:
    """Every two values have a factor of their own too."""
    logs, grid = _effects(space, random, 0.1), space.grid
    for index, row in enumerate(grid):
        for other in grid[:index]:
            logs += random.normal(0, 0.06, (row.max() + 1, other.max() + 1))[row, other]
    return np.exp(logs)


def plateau(space: Space, random: np.random.Generator) -> np.ndarray:
    """Only one sweep matters much."""
    row = space.grid[random.integers(len(space.grid))]
    return np.exp(random.normal(0, 0.3, row.max() + 1)[row] + _effects(space, random, 0.015))


def holes(space: Space, random: np.random.Generator) -> np.ndarray:
    """A fifth of a valley's variants crash, which is an infinite time."""
    crashes = random.uniform(size=space.size) < 0.2
    crashes[0] = False
    return np.where(crashes, math.inf, valley(space, random))


def rugged(space: Space, random: np.random.Generator) -> np.ndarray:
    """No variant tells anything about another, so no search can beat trying them all."""
    return np.exp(random.normal(0, 0.15, space.size))


KINDS = (independent, valley, cliff, ridge, pairs, plateau, holes)


def machine(seconds: np.ndarray, noise: float, seed: int) -> Callable[[int], float]:
    """Runs vary by the share `noise`, the machine drifts by half of that, and one run in twenty
    takes 10 to 40% longer."""
    random = np.random.default_rng(seed)
    drift = random.normal(0, noise / 2)

    def run(variant: int) -> float:
        nonlocal drift
        drift = 0.95 * drift + random.normal(0, noise / 2 * math.sqrt(1 - 0.95**2))
        outlier = random.uniform(1.1, 1.4) if random.uniform() < 0.05 else 1
        return float(seconds[variant] * math.exp(drift + random.normal(0, noise)) * outlier)

    return run


@dataclass(frozen=True)
class Searched:
    chosen: int  # the variant that the user is told to run
    search_runs: int
    race_runs: int


def tuned(space: Space, run: Callable[[int], float], seed: int) -> Searched:
    """The steps of `tau trial tune` with its defaults, with `run` in place of a trial."""
    evidence = search.Evidence([(START, run(START)), (START, run(START))])
    while True:
        advice = search.advise(space, evidence, seed)
        if advice.next is None or len(evidence.times) >= search.usual_most_runs(space):
            break
        if math.isinf(seconds := run(advice.next)):
            evidence.failed.add(advice.next)
        else:
            evidence.times.append((advice.next, seconds))
    chosen, race_runs = START, 0
    if advice.is_worth_a_race(DEFAULT_MARGIN):
        chosen, race_runs = raced(run, advice.leader, seed)
    return Searched(chosen, len(evidence.times) + len(evidence.failed), race_runs)


def raced(run: Callable[[int], float], challenger: int, seed: int) -> tuple[int, int]:
    """The variant that is left standing, and the runs that it took."""
    seconds: tuple[list[float], list[float]] = ([], [])
    random, decision = np.random.default_rng(seed), "inconclusive"
    while decision == "inconclusive" and len(seconds[0]) < USUAL_ROUNDS:
        for side in random.permutation(2):
            seconds[side].append(run(challenger if side else START))
        decision = Standing(*seconds, DEFAULT_MARGIN).decision
    return challenger if decision == "faster" else START, 2 * len(seconds[0])


def swept(space: Space, run: Callable[[int], float], most_repeats: int) -> list[int]:
    """The variant with the least median after a full sweep with 1, 2, ... repeats."""
    table = [[run(variant) for variant in range(space.size)] for _ in range(most_repeats)]
    columns = list(zip(*table, strict=True))
    return [
        int(np.argmin([statistics.median(times[:repeats]) for times in columns]))
        for repeats in range(1, most_repeats + 1)
    ]


@dataclass(frozen=True)
class Case:
    """A loss is the share by which the chosen variant's true time exceeds the best one's."""

    loss: float
    search_runs: int
    race_runs: int
    sweep_losses: list[float]  # with 1, 2, ... repeats


def compared(
    kind: Callable[[Space, np.random.Generator], np.ndarray], space: Space, noise: float, count: int
) -> list[Case]:
    cases = []
    for seed in range(_FIRST_SEED, _FIRST_SEED + count):
        seconds = kind(space, np.random.default_rng(seed))
        losses = (seconds / seconds.min() - 1).tolist()
        found = tuned(space, machine(seconds, noise, seed + 10**6), seed)
        of_sweeps = swept(space, machine(seconds, noise, seed + 10**6), MOST_REPEATS)
        sweep_losses = [losses[variant] for variant in of_sweeps]
        cases.append(Case(losses[found.chosen], found.search_runs, found.race_runs, sweep_losses))
    return cases
