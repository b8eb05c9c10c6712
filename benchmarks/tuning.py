"""How near `tau trial tune` comes to the best variant, and in how many runs, beside a full sweep.

A full sweep runs every variant R times, and takes the least median. The runs that it needs are the
variants times the least R with which it comes within 3% of the best at least as often as the
search does. The search is charged with all its runs, its race included; the sweep confirms nothing.
"""

import itertools
import json
import os
import random
import shlex
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import landscapes
import numpy as np
from measuring import Row, print_heading, print_row, sh

_NEAR = 0.03
_SIMULATIONS = 40  # of each kind
_SEARCHES = int(os.environ.get("TUNING_SEARCHES", 5))
_REPEATS = int(os.environ.get("TUNING_REPEATS", 5))  # for the sweeps, and as many for the truth

# LULESH's problem stays the same: 3 x 2 x 2 x 2 x 2 variants.
_AXES = {
    "opt": ["O1", "O2", "O3"],
    "arch": ["generic", "native"],
    "OMP_NUM_THREADS": ["1", "2"],
    "OMP_WAIT_POLICY": ["passive", "active"],
    "MALLOC_TOP_PAD_": ["0", "268435456"],
}
_SWEEPS = " ".join(f"--sweep {name}={','.join(values)}" for name, values in _AXES.items())
_COMMAND = "./lulesh-{opt}-{arch} -s 20 -i 100"

Times = dict[tuple[str, ...], list[float]]


def _rows(
    work: str, losses: list[float], search: float, race: float, size: int, sweeps: list[float]
) -> Iterator[Row]:
    """`sweeps` has how often a sweep with 1, 2, ... repeats came near the best."""
    share = statistics.fmean(loss <= _NEAR for loss in losses)
    each = ", ".join(f"{hits:.0%}" for hits in sweeps)
    yield (
        f"{work}: within 3% of the best",
        f"{share:.0%} of {len(losses)}, at worst {max(losses):.1%} off; a sweep with 1 to "
        f"{len(sweeps)} repeats {each}",
        "90%",
        share >= 0.9,
    )
    enough = next((count for count, hits in enumerate(sweeps, 1) if hits >= share), None)
    needed = size * (enough or len(sweeps))
    yield (
        f"{work}: runs",
        f"{(search + race) / needed:.2f}x: {search:.0f} to search and {race:.0f} to confirm, a "
        f"sweep {'' if enough else 'more than '}{needed}",
        "0.25x",
        search + race <= needed / 4,
    )


def simulated_tuning() -> Iterator[Row]:
    settings = [
        *((landscapes.SPACE_48, noise, landscapes.KINDS) for noise in (0.01, 0.03, 0.06)),
        (landscapes.SPACE_192, 0.03, landscapes.KINDS),
        (landscapes.SPACE_48, 0.03, (landscapes.rugged,)),
    ]
    for space, noise, kinds in settings:
        count = _SIMULATIONS * 48 // space.size
        cases = [case for kind in kinds for case in landscapes.compared(kind, space, noise, count)]
        of_sweeps = zip(*(case.sweep_losses for case in cases), strict=True)
        yield from _rows(
            f"{space.size} {'' if kinds[1:] else 'unrelated '}variants, {noise:.0%} noise",
            [case.loss for case in cases],
            statistics.fmean(case.search_runs for case in cases),
            statistics.fmean(case.race_runs for case in cases),
            space.size,
            [statistics.fmean(loss <= _NEAR for loss in losses) for losses in of_sweeps],
        )


def false_wins() -> Iterator[Row]:
    """Among equal variants, any winner is false."""
    space, count = landscapes.SPACE_48, 100
    machines = (landscapes.machine(np.ones(space.size), 0.06, seed) for seed in range(count))
    wins = sum(landscapes.tuned(space, run, seed).chosen != 0 for seed, run in enumerate(machines))
    yield "false wins among 48 equal variants", f"{wins} of {count}", "5%", wins <= 0.05 * count


def _build_lulesh(source: str) -> None:
    """Beforehand, so that both sides count runs alone."""
    files = shlex.join(map(str, sorted(Path(source).glob("lulesh*.cc"))))
    for opt, arch in itertools.product(_AXES["opt"], _AXES["arch"]):
        flags = f"-{opt} -march=native" if arch == "native" else f"-{opt}"
        sh(f"g++ -DUSE_MPI=0 -fopenmp {flags} {files} -o lulesh-{opt}-{arch}")


def _full_sweep() -> Times:
    before = len(json.loads(sh("tau trial list --json")))
    sh(f"tau trial create --quiet --repeat {_REPEATS} {_SWEEPS} {_COMMAND}")
    times: Times = {}
    for trial in json.loads(sh("tau trial list --json"))[before:]:
        variant = tuple(trial["sweep"][name] for name in _AXES)
        times.setdefault(variant, []).append(trial["elapsed"])
    return times


def _how_often_near(times: Times, repeats: int, losses: dict[tuple[str, ...], float]) -> float:
    """Of sweeps that are drawn from the runs of a longer one."""
    draw = random.Random(repeats)
    winners = (
        min(times, key=lambda variant: statistics.median(draw.sample(times[variant], repeats)))
        for _ in range(200)
    )
    return statistics.fmean(losses[winner] <= _NEAR for winner in winners)


def tuning() -> Iterator[Row]:
    """The true times come from a sweep of their own, by which both sides are judged."""
    if not (source := os.environ.get("LULESH")) or not shutil.which("g++"):
        yield "tuning LULESH", "not run: it needs g++, and its source folder in $LULESH", "", None
        return
    _build_lulesh(source)
    sh("tau select baseline")
    swept = _full_sweep()
    truth = {variant: statistics.median(times) for variant, times in _full_sweep().items()}
    losses = {variant: seconds / min(truth.values()) - 1 for variant, seconds in truth.items()}
    tune = f"tau trial tune --fresh --json --check-lines 'Origin Energy' {_SWEEPS} {_COMMAND}"
    searches = [json.loads(sh(tune)) for _ in range(_SEARCHES)]
    yield from _rows(
        f"LULESH, {len(truth)} variants",
        [losses[tuple(found["best"].values())] for found in searches],
        statistics.fmean(found["search"]["runs"] for found in searches),
        statistics.fmean(found["runs"] - found["search"]["runs"] for found in searches),
        len(truth),
        [_how_often_near(swept, repeats, losses) for repeats in range(1, _REPEATS + 1)],
    )


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    print_heading()
    for benchmark in (simulated_tuning, false_wins, tuning):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                sh("tau initialize")
                for row in benchmark():
                    print_row(row)
