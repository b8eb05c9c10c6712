"""The benchmarks of finishing. Each runs a real trial, so its raw files are the runtime's own.

The time of finishing is all that `tau` takes beyond the program, with its own start and summary.
"""

import contextlib
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from measuring import EXAMPLES, HERE, PYTHON, Row, against, ratio, rounds, sh, wall

import taucmd
from taucmd.report import views

PROGRAM = HERE.parent / "tests/programs/paths.c"
DISK_BYTES_A_NODE = 220  # raw, reduced and stored, all at once


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _resident(pid: int) -> int:
    """Kilobytes, of a process of taucmd and those below it, with shared pages counted once."""
    with contextlib.suppress(OSError, IndexError):
        if "python" in os.readlink(f"/proc/{pid}/exe"):
            own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            return int(own) + sum(_resident(int(child)) for child in children)
    return 0


def finishing(command: str) -> Cost:
    """Its memory is that of all its processes together, or of the largest at its peak."""
    started, together = time.perf_counter(), 0
    tau = subprocess.Popen(
        ["tau", *command.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    for step in range(10**9):
        pid, status, usage = os.wait4(tau.pid, os.WNOHANG)
        if pid:
            break
        time.sleep(0.01)
        if step % 25 == 0:
            together = max(together, _resident(tau.pid))
    seconds, trial = time.perf_counter() - started, taucmd.open_project().trial()
    assert status == 0 and trial.elapsed and trial.profile, tau.communicate()
    return Cost(seconds - trial.elapsed, max(together, usage.ru_maxrss) / 1000)


def _beside_listing(work: str, command: str, times: float, megabytes: float) -> Iterator[Row]:
    costs, listing = [], []
    for _ in range(6):  # The first builds the runtime.
        costs.append(finishing(command))
        listing.append(statistics.median(wall("tau trial list") for _ in range(3)))
    ours = [cost.seconds for cost in costs[1:]]
    yield against(f"finishing {work}", ours, "trial list", listing[1:], "s", times)
    peak = max(cost.megabytes for cost in costs[1:])
    yield "its memory", f"{peak:.0f} MB", f"{megabytes} MB", peak <= megabytes


def _slowest_view(has_trace: bool = False) -> Row:
    names = [name for name in views.names() if has_trace or name not in ("waits", "critical-path")]
    options = ["", *(f"--view {name}" for name in names)]
    *shown, listing = rounds(5, wall, *(f"tau trial show {o}" for o in options), "tau trial list")
    option, times = max(zip(options, shown, strict=True), key=lambda each: ratio(each[1], listing))
    work = f"its slowest text view, {option or 'the overview'}"
    return against(work, times, "trial list", listing, "s", 2)


def _build_paths() -> None:
    sh(f"tau measurement copy compiler-inst exact --throttle F; tau gcc -O1 {PROGRAM} -o paths")


def many_paths() -> Iterator[Row]:
    _build_paths()
    yield from _beside_listing(
        "128 processes of 16,384 paths", "./paths 128 16384 one-rank", 10, 400
    )
    yield _slowest_view()


def messages() -> Iterator[Row]:
    sh(f"tau select trace; mpicc -O2 {EXAMPLES}/pingpong.c -o pingpong")
    command = "mpirun -np 2 ./pingpong 2000000"
    yield from _beside_listing("a trace of 4 million messages", command, 12, 500)
    yield _slowest_view(has_trace=True)


def many_ranks() -> Iterator[Row]:
    """Three sizes of each shape, up to the largest that the disk can hold."""
    _build_paths()
    finishing("./paths 1 1")
    for most, paths in ((1000, 50_000), (100_000, 1000)):
        most = min(most, shutil.disk_usage(".").free // (DISK_BYTES_A_NODE * paths))
        for ranks in (most // 10, most // 3, most):
            sh("tau trial delete 0 --force")
            seconds, peak = finishing(f"./paths {ranks} {paths}")
            each = 1e6 * seconds / (ranks * paths)
            yield (
                f"finishing {ranks:,} ranks of {paths:,} paths",
                f"{each:.2f} µs a node: {seconds:.1f} s, {peak:.0f} MB",
                "1 µs, 1000 MB" if ranks == most else "",
                each <= 1 and peak < 1000 if ranks == most else None,
            )
        yield _slowest_view()


_LARGE_CPP = """
#include <algorithm>
#include <future>
#include <iostream>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <unordered_map>
template <int N> struct Key { long n; bool operator<(const Key &k) const { return n < k.n; } };
template <int N> long work(const std::string &text) {
  std::map<Key<N>, std::vector<std::string>> by_key;
  std::unordered_map<std::string, Key<N>> keys;
  std::vector<Key<N>> all(text.size());
  std::stable_sort(all.begin(), all.end());
  by_key[keys[text]].push_back(text);
  return std::async([&] { return all.size() + by_key.size(); }).get() + work<N - 1>(text);
}
template <> long work<UNIT * 100>(const std::string &text) {
  return std::regex_match(text, std::regex(text));
}
long NAME(const std::string &text) { return work<UNIT * 100 + 12>(text); }
"""


def naming() -> Iterator[Row]:
    """Of a C++ program that is mostly inlined templates, at 20,000 of its instructions."""
    Path("unit.cc").write_text(_LARGE_CPP)
    Path("main.cc").write_text("int main() {}\n")
    sh("seq 8 | xargs -P 2 -I @ g++ -O2 -g -DUNIT=@ -DNAME=unit@ -c unit.cc -o unit@.o")
    sh("g++ -g main.cc unit*.o -o large -pthread")
    rows = [sh(f"{PYTHON} {HERE}/names.py large").splitlines()[1].split() for _ in range(5)]
    ours, theirs = ([float(row[column]) for row in rows] for column in (-3, -2))
    work = f"naming 20,000 addresses of {Path('large').stat().st_size / 1e6:.0f} MB of C++"
    yield against(work, ours, "llvm-symbolizer", theirs, "s", 2)
