"""How the benchmarks time a command, and set it beside another."""

import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"
PYTHON = shlex.quote(sys.executable)

Row = tuple[str, str, str, bool | None]  # work, figures, goal, whether it is met
Measure = Callable[[str], float]


def sh(command: str) -> str:
    result = subprocess.run(command, shell=True, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command}\n{result.stderr}")
    return result.stdout


def wall(command: str) -> float:
    start = time.perf_counter()
    sh(command)
    return time.perf_counter() - start


def ns_per_op(command: str) -> float:
    return float(sh(command).split()[-1])


def peak_megabytes(command: str) -> float:
    """Of the largest process that the command starts."""
    run = f"import os; os.system({command + ' >/dev/null 2>&1'!r})"
    usage = "import resource as r; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(sh(f"{PYTHON} -c {shlex.quote(f'{run}; {usage}')}")) / 1000


def rounds(count: int, measure: Measure, *commands: str) -> list[list[float]]:
    """For each command, its figure in every round. The first round only warms up."""
    table = [[measure(command) for command in commands] for _ in range(count + 1)]
    return [list(column) for column in zip(*table[1:], strict=True)]


def ratio(ours: list[float], theirs: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def against(
    work: str, ours: list[float], peer: str, theirs: list[float], unit: str, goal: float | None
) -> Row:
    figures = f"{statistics.median(ours):.3g} {unit}, {peer} {statistics.median(theirs):.3g} {unit}"
    value = ratio(ours, theirs)
    return work, f"{value:.3f}x: {figures}", f"{goal:.3g}x" if goal else "", goal and value <= goal


def print_heading() -> None:
    print("| work | measured | goal | met |\n| --- | --- | --- | --- |")


def print_row(row: Row) -> None:
    work, figures, goal, met = row
    verdict = "" if met is None else "yes" if met else "MISS"
    print(f"| {work.strip()} | {figures} | {goal} | {verdict} |", flush=True)
