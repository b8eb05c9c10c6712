"""Whether a bisect finds 5% planted among 30 commits of CoMD: bisecting.py CHECKOUT [BISECTS]

CHECKOUT is a clone of github.com/ECP-copa/CoMD, and is only read. The planted commit computes the
forces once more than the 18 times that the run needs. Two other commits do not build.
"""

import json
import os
import random
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Row, print_heading, print_row, sh

_COMMITS = 30
# Unless functions are aligned, each commit moves the time by up to 4%, the planted one too.
_FLAGS = "-g -O3 -falign-functions=64"
_BUILD = f'cp Makefile.vanilla Makefile && make -j2 DO_MPI=OFF CC=gcc OPTFLAGS="{_FLAGS}"'
_RUN = "../bin/CoMD-serial -x 14 -y 14 -z 14 -N 17 -n 17"
_CALL = "      computeForce(s);\n"
_BROKEN = "#error unfinished\n"


def _edit(name: str, old: str, new: str) -> None:
    text = Path(name).read_text()
    if old not in text:
        sys.exit(f"{name} is not that of CoMD 1.1.")
    Path(name).write_text(text.replace(old, new, 1))


def _plant(chance: random.Random) -> str:
    """Returns the slow commit. Every commit adds a function, which moves the code after it."""
    slow = chance.randint(1, _COMMITS)
    broken = chance.choice([n for n in range(1, _COMMITS - 1) if not slow - 2 <= n <= slow])
    for number in range(1, _COMMITS + 1):
        with Path("initAtoms.c").open("a") as file:
            file.write(f"int added{number}(int n) {{ return n * {number}; }}\n")
        if number == slow:
            _edit("timestep.c", _CALL, f"      if (ii == 0) computeForce(s);\n{_CALL}")
        if number == broken:
            _edit("random.c", "#include", f"{_BROKEN}#include")
        if number == broken + 2:
            _edit("random.c", _BROKEN, "")
        sh(f"git -c user.name=bench -c user.email=bench@localhost commit -qam 'Change {number}'")
    return sh(f"git rev-parse HEAD~{_COMMITS - slow}").strip()


def _bisect(checkout: Path, seed: int) -> tuple[str, dict, float]:
    with tempfile.TemporaryDirectory() as folder:
        sh(f"git clone -q {shlex.quote(str(checkout))} {folder}/CoMD")
        os.chdir(f"{folder}/CoMD/src-mpi")
        planted, started = _plant(random.Random(seed)), time.perf_counter()
        found = sh(f"tau trial bisect HEAD~{_COMMITS} HEAD --json --build '{_BUILD}' {_RUN}")
        os.chdir(checkout)
    report, seconds = json.loads(found), time.perf_counter() - started
    print(f"Bisect {seed + 1}: {report['verdict']} after {seconds:.0f} s.", file=sys.stderr)
    return planted, report, seconds


def bisecting(checkout: Path, count: int) -> Iterator[Row]:
    planted, reports, seconds = zip(*(_bisect(checkout, n) for n in range(count)), strict=True)
    blamed = [each["culprit"] and each["culprit"]["commit"] for each in reports]
    right = [each for each, a, b in zip(reports, planted, blamed, strict=True) if a == b]
    wrong = sum(map(bool, blamed)) - len(right)
    named = sum(each["function"] == "ljForce" for each in right)
    runs = (sum(len(commit["trials"]) for commit in each["tested"]) for each in reports)
    cost = f"{statistics.median(runs):.0f} runs, {statistics.median(seconds):.0f} s"
    slowdown = statistics.median(each["whole"]["ratio"] for each in reports) - 1
    yield "CoMD, the planted slowdown as measured", f"{slowdown:.1%}", "", None
    yield "its commit is found among 30", f"{len(right)} of {count}", "all", len(right) == count
    yield "another commit is blamed", f"{wrong} of {count}", "none", not wrong
    yield "its function is named", f"{named} of {count}", "all", named == count
    yield "the median bisect", cost, "", None


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1], "src-mpi/CoMD.c").exists():
        sys.exit(__doc__)
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    print_heading()
    for row in bisecting(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 5):
        print_row(row)
