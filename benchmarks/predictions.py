"""How well `trial scaling --predict` does at four times the largest size: predictions.py [FOLDER]

FOLDER has the mini-apps' repositories, each built in place; those that are missing are passed over.
Extra-P gets the same times, and is installed into build/extrap the first time. Without FOLDER, this
gives the interval's coverage in the simulations that the tests run fewer of.
"""

import json
import os
import shlex
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import HERE, PYTHON, Row, print_heading, print_row, sh

from taucmd.analysis.narrowing import Narrowing
from taucmd.analysis.prediction import timings_of
from taucmd.analysis.wall_time import wall_time
from taucmd.cli.trial.sources import load_group

_GOAL, _REPEAT, _SIMULATIONS = 0.15, 3, 200
_PEER = HERE.parent / "build/extrap"
_EXTRAP = """
import json, sys
from extrap.fileio.file_reader.text_file_reader import TextFileReader
from extrap.modelers.model_generator import ModelGenerator
generator = ModelGenerator(TextFileReader().read_experiment("times.txt"))
generator.model_all()
print(json.dumps({
    path.name: float(model.hypothesis.function.evaluate(float(sys.argv[1])))
    for (path, _), model in generator.models.items()
}))
"""
_CLOVER_DECK = """*clover
state 1 density=0.2 energy=1.0
state 2 density=1.0 energy=2.5 geometry=rectangle xmin=0.0 xmax=5.0 ymin=0.0 ymax=2.0
x_cells=$n
y_cells=960
xmin=0.0
ymin=0.0
xmax=10.0
ymax=10.0
initial_timestep=0.04
timestep_rise=1.5
max_timestep=0.04
end_step=10
*endclover
"""


class App(NamedTuple):
    program: str
    sizes: tuple[int, ...]
    script: str  # for sh, with the program in $0 and the size in $n


_APPS = {
    "LULESH, the cube's edge": App(
        "LULESH/lulesh2.0", (8, 11, 14, 17, 20), 'exec "$0" -s $n -i 30'
    ),
    "CoMD, cells along x": App(
        "CoMD/bin/CoMD-mpi", (8, 12, 16, 24, 32), 'exec "$0" -x $n -y 12 -z 12 -N 40'
    ),
    # From this size on, the solver takes all of its 200 iterations.
    "miniFE, cells along x": App(
        "miniFE/ref/src/miniFE.x", (96, 128, 160, 208, 256), 'exec "$0" -nx $n -ny 24 -nz 24'
    ),
    # It exits 1 at any size that it has no checksum for.
    "XSBench, particles": App(
        "XSBench/openmp-threading/XSBench",
        (10_000, 20_000, 30_000, 45_000, 60_000),
        '"$0" -s small -g 1000 -p $n -t 1; test $? -le 1',
    ),
    # The largest grid is that of its own input deck.
    "CloverLeaf, cells along x": App(
        "CloverLeaf_ref/clover_leaf",
        (240, 360, 480, 720, 960),
        f'echo "{_CLOVER_DECK}" > clover.in; exec "$0"',
    ),
}


def _extrap(trials: str, target: int) -> tuple[float, float]:
    """Its model of the whole run, and the sum of its models of the functions."""
    timings = timings_of([wall_time(each, Narrowing()) for each in load_group(trials)], "n")
    sizes = sorted(set(timings.sizes))
    lines = ["PARAMETER n", "POINTS " + " ".join(f"({size:g})" for size in sizes), "METRIC time"]
    regions = {f"f{number}": row for number, row in enumerate(timings.seconds)}
    for name, row in {"whole": timings.seconds.sum(axis=0), **regions}.items():
        lines.append(f"REGION {name}")
        lines += ("DATA " + " ".join(map(str, row[timings.sizes == size])) for size in sizes)
    Path("times.txt").write_text("\n".join(lines) + "\n")
    found = json.loads(sh(shlex.join([str(_PEER / "bin/python"), "-c", _EXTRAP, str(target)])))
    return found.pop("whole"), sum(found.values())


def _mini_app(title: str, app: App, folder: Path) -> Row:
    """The large runs take turns with the small ones, so that a slow spell hits both."""
    target, count = 4 * app.sizes[-1], len(app.sizes) + 1
    sweep = ",".join(map(str, (*app.sizes, target)))
    command = shlex.join(["sh", "-c", app.script, str(folder / app.program)])
    sh(f"tau trial create --quiet --repeat {_REPEAT} --sweep n={sweep} {command}")
    # The trials at the target are kept from the models. A refusal exits 1.
    [series] = json.loads(sh(f"tau trial scaling --predict n={target} --json || test $? = 1"))
    found, work = series["prediction"], f"{title}, {app.sizes[-1]:,} to {target:,}"
    if not found["measured"]:
        return work, " ".join(found["notes"]), f"{_GOAL:.0%}", False
    true = found["measured"]["seconds"]
    smaller = ",".join(str(n) for n in range(count * _REPEAT) if n % count != count - 1)
    whole, summed = (f"{each / true - 1:+.0%}" for each in _extrap(smaller, target))
    peer = f"took {true:.3g} s; Extra-P {whole} for the whole run, {summed} by function"
    if found["problem"]:
        return work, f"no figure ({found['problem']['kind']}); {peer}", f"{_GOAL:.0%}", False
    miss = found["seconds"] / true - 1
    ours = f"{miss:+.0%}: {found['seconds']:.3g} s ({found['low']:.3g} to {found['high']:.3g})"
    return work, f"{ours}, {peer}", f"{_GOAL:.0%}", abs(miss) <= _GOAL


def mini_apps(folder: Path) -> Iterator[Row]:
    if not (built := {t: app for t, app in _APPS.items() if (folder / app.program).exists()}):
        sys.exit(f"{folder} has none of: {', '.join(app.program for app in _APPS.values())}")
    if not (_PEER / "bin/extrap").exists():
        peer = shlex.quote(str(_PEER))
        sh(f"{PYTHON} -m venv {peer} && {peer}/bin/pip install -q extrap==4.2.5")
    for title, app in built.items():
        with tempfile.TemporaryDirectory() as work:
            os.chdir(work)
            sh("tau initialize")
            yield _mini_app(title, app, folder)


def simulations() -> Iterator[Row]:
    sys.path.insert(0, str(HERE.parent / "tests"))
    from simulated_sweeps import SCENARIOS, outcomes

    for title, scenario in SCENARIOS.items():
        found = outcomes(scenario, _SIMULATIONS)
        covered = statistics.fmean(each.is_covered for each in found)
        figures = (
            f"{covered:.0%} inside the interval; median miss "
            f"{statistics.median(each.miss for each in found):.0%}; "
            f"{1 - len(found) / _SIMULATIONS:.0%} got no figure"
        )
        yield title, figures, "95%", covered >= 0.95


def main(words: list[str]) -> None:
    if len(words) > 1 or (words and not Path(words[0]).is_dir()):
        sys.exit(__doc__)
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ["OMP_NUM_THREADS"] = "1"
    print_heading()
    for row in mini_apps(Path(words[0]).resolve()) if words else simulations():
        print_row(row)


if __name__ == "__main__":
    main(sys.argv[1:])
