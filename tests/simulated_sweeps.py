"""Sweeps of made-up programs whose true time is known at every size, with a machine's noise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.analysis.families import Timings
from taucmd.analysis.soundness import Unsound, sound_forecast


@dataclass(frozen=True)
class Scenario:
    sizes: tuple[float, ...]
    # From a random generator to each function's true seconds, as a function of size / largest size.
    program: Callable
    sample: float = 0  # seconds between samples; 0 for timers
    repeat: int = 3
    noise: float = 0.03


def _growing(random):
    # Exponents are also drawn between those that the models have.
    power = random.choice([1, 1.5, 2, 3]) + random.uniform(-0.08, 0.08)
    return {"kernel": lambda x: 5 * x**power, "sort": lambda x: x * np.log2(64 * x) / 6}


def _strong(random):
    serial, tree = random.uniform(0.02, 0.4, 2)
    return {
        "work": lambda x: 2 / x,
        "halo": lambda x: 0.2 * x ** (-2 / 3),
        "serial": lambda x: serial,
        "MPI_Allreduce": lambda x: tree * np.log2(32 * x) / 5,
    }


def _weak(random):
    tree, gather = random.uniform(0.05, 0.6, 2)
    return {
        "work": lambda x: 3,
        "MPI_Allreduce": lambda x: tree * np.log2(32 * x) / 5,
        "MPI_Gather": lambda x: gather * x,
    }


def _many_small(random):
    weights, powers = random.dirichlet(np.ones(12)), random.choice([1, 1, 1, 0], 12)
    return {
        f"f{n}": lambda x, w=w, p=p: w * x**p
        for n, (w, p) in enumerate(zip(weights, powers, strict=True))
    }


def _flat_cube(random):
    """Thirty functions share two samples at the smallest size."""
    weights = random.dirichlet(np.ones(30))
    return {f"f{n}": lambda x, w=w: w * (0.2 * x**3 + 0.005) for n, w in enumerate(weights)}


def _start_up(random):
    start, power = random.uniform(0.3, 2), random.choice([1, 2])
    return {"MPI_Init": lambda x: start, "kernel": lambda x: x**power}


def _hidden(random):
    """The last term has at most a tenth of the largest run, and up to 64% at four times that."""
    hidden, power = random.uniform(0.01, 0.1), random.choice([2, 3])
    return {"kernel": lambda x: x, "pairs": lambda x: hidden * x**power}


def _hidden_inside(random):
    terms = _hidden(random).values()
    return {"kernel": lambda x: sum(term(x) for term in terms)}


def _caches(random):
    """The cost of an element changes by up to 30% at two sizes, within the sweep or past it."""
    edges, changes = np.exp(random.uniform(-2, 1.4, 2)), random.uniform(0, 0.3, 2)
    return {"kernel": lambda x: x * np.prod(1 + changes / (1 + (edges / x) ** 4))}


_SIZES, _RANKS = (8, 16, 32, 48, 64), (2, 4, 8, 16, 32)
SCENARIOS = {
    "growing sizes": Scenario(_SIZES, _growing),
    "four sizes, each run once": Scenario(_SIZES[1:], _growing, repeat=1),
    "strong scaling": Scenario(_RANKS, _strong),
    "weak scaling": Scenario(_RANKS, _weak),
    "small sampled functions": Scenario(_SIZES, _many_small, sample=0.005),
    "a short run with a flat profile": Scenario((8, 11, 14, 17, 20), _flat_cube, sample=0.007),
    "a constant start-up": Scenario(_SIZES, _start_up, sample=0.005, noise=0.06),
    "caches that fill up": Scenario(_SIZES, _caches),
    "a function that is hidden at small sizes": Scenario(_SIZES, _hidden, sample=0.005),
    "a term that is hidden within a function": Scenario(_SIZES, _hidden_inside),
}


def simulate(scenario, seed):
    """The timings of a sweep; four times its largest size; each function's time in a run there."""
    random = np.random.default_rng(seed)
    program, largest = scenario.program(random), max(scenario.sizes)
    sizes = np.array([*scenario.sizes * scenario.repeat, 4 * largest], float)
    seconds = np.array([[time(size / largest) for size in sizes] for time in program.values()])
    # Some noise hits a whole run, and some a single function.
    seconds = seconds * random.lognormal(0, scenario.noise, len(sizes))
    seconds *= random.lognormal(0, scenario.noise / 2, seconds.shape)
    is_start_up = np.array([name == "MPI_Init" for name in program])
    is_sampled = ~is_start_up & bool(scenario.sample)
    for run in seconds.T[:-1] if scenario.sample else ():
        exact = run[is_sampled].sum()
        count = max(1, round(exact / scenario.sample))
        run[is_sampled] = random.multinomial(count, run[is_sampled] / exact) * exact / count
    sample = np.full(len(sizes) - 1, float(scenario.sample))
    timings = Timings(
        sizes[:-1],
        list(program),
        seconds[:, :-1],
        is_sampled,
        is_start_up,
        sample,
        scenario.sizes == _RANKS,
    )
    return timings, sizes[-1], dict(zip(program, seconds[:, -1], strict=True))


class Outcome(NamedTuple):
    is_covered: bool
    miss: float
    width: float  # the interval's upper end over its lower one
    functions_covered: list[bool]
    is_misled: bool  # whether a function was said to dominate, and another took longer


def outcomes(scenario, count):
    """Of the seeds that get a figure."""
    found = []
    for seed in range(count):
        timings, target, true = simulate(scenario, seed)
        try:
            forecast, _ = sound_forecast(timings, "n", target)
        except Unsound:
            continue
        whole, total, named = forecast.estimate, sum(true.values()), forecast.dominant
        found.append(
            Outcome(
                whole.low <= total <= whole.high,
                abs(whole.seconds / total - 1),
                whole.high / whole.low,
                [f.estimate.low <= true[f.name] <= f.estimate.high for f in forecast.functions[:5]],
                bool(named and named.name != max(true, key=true.get)),
            )
        )
    return found
