"""What measuring CUDA costs, and how right its times are: gpu.py [COMMAND]

COMMAND runs a real CUDA program that is already built. It must work in any folder.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import HERE, Row, against, print_heading, print_row, rounds, sh, wall

import taucmd


def kernel_times() -> Iterator[Row]:
    ours, events = [], []
    for _ in range(3):
        events.append(float(sh("tau ./cases timed")))
        profile = taucmd.open_project().trial().profile
        ours += [f.exclusive for f in profile.functions() if f.name.startswith("busy(")]
    error = statistics.median(abs(a / b - 1) for a, b in zip(ours, events, strict=True))
    yield "kernel times beside CUDA's events", f"{error:.2%} off", "5%", error <= 0.05


def _elapsed(command: str) -> float:
    """Of the program itself, without the finishing of its trial."""
    sh(command)
    return taucmd.open_project().trial().elapsed


def overhead(title: str, command: str, goal: float | None) -> Iterator[Row]:
    def seconds(side: str) -> float:
        return _elapsed(side) if side.startswith("tau ") else wall(side)

    ours, plain = rounds(5, seconds, f"tau trial create {command}", command)
    yield against(title, ours, "plain", plain, "s", goal)


def rows(command: str) -> Iterator[Row]:
    yield from kernel_times()
    yield from overhead("starting CUDA, and 5 copies", "./cases copies", None)
    yield from overhead("200,000 empty kernels", "./cases many", None)
    if command:
        yield from overhead(Path(command.split()[0]).name, command, 1.05)
    else:
        yield "a real program", "not measured: give one as APP", "1.05x", None


def main(command: str) -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sh("tau initialize; tau measurement edit --cuda")
        sh(f"nvcc -O2 -arch=native {HERE.parent}/tests/programs/cuda_cases.cu -o cases")
        print_heading()
        for row in rows(command):
            print_row(row)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
