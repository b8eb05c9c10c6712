"""Measures taucmd beside its peers, as ratios within one run: run.py [NAME]...

Each round runs every side once, in turn, so that a slow spell of the machine hits all alike. A
figure is the median over rounds. docs/performance.md has the results.
"""

import importlib.metadata
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from diagnoses import calibration, clinic
from finishing import many_paths, many_ranks, messages, naming
from measuring import (
    EXAMPLES,
    HERE,
    PYTHON,
    Row,
    against,
    ns_per_op,
    peak_megabytes,
    print_heading,
    print_row,
    rounds,
    sh,
    wall,
)
from pages import pages
from races import races
from tuning import false_wins, simulated_tuning, tuning

import taucmd


def calls() -> Iterator[Row]:
    source = EXAMPLES / "calls.c"
    sh(f"tau select compiler-inst; gcc -O2 {source} -o plain; gcc -O2 -pg {source} -o traced")
    sh(f"tau gcc -O2 {source} -o by-gcc; tau clang -O2 {source} -o by-llvm")
    exact = ("TAU_THROTTLE=0 tau ./by-gcc", "TAU_THROTTLE=0 tau ./by-llvm")
    gcc, clang, peer = rounds(7, ns_per_op, *exact, "uftrace record --no-libcall ./traced")
    yield against("calls.c, throttle off, gcc", gcc, "uftrace", peer, "ns", 1 / 3)
    yield against("calls.c, throttle off, clang", clang, "uftrace", peer, "ns", 1 / 3)
    long = (f"{command} 60000000" for command in ("tau ./by-gcc", "tau ./by-llvm", "./plain"))
    gcc, clang, plain = rounds(7, ns_per_op, *long)
    yield against("calls.c once throttled, gcc", gcc, "plain", plain, "ns", 1.5)
    yield against("calls.c once throttled, clang", clang, "plain", plain, "ns", 1.5)


def ranges() -> Iterator[Row]:
    """A range is to cost at most 60 ns, or else twice a timed call."""
    include = importlib.metadata.distribution("nvidia-nvtx-cu12").locate_file("nvidia/nvtx/include")
    sh(f"gcc -O2 -I{include} {EXAMPLES}/ranges.c -o ranges -ldl")
    sh(f"tau select compiler-inst; tau gcc -O2 {EXAMPLES}/calls.c -o calls")
    timed = "tau select compiler-inst; TAU_THROTTLE=0 tau ./calls"
    depths = (3, 20, 50)
    named = (f"tau select sample; tau ./ranges {depth}" for depth in depths)
    call, *costs = rounds(7, ns_per_op, timed, *named)
    for depth, cost in zip(depths, costs, strict=True):
        work = f"ranges.c, an NVTX range {depth} calls deep"
        _, figures, _, is_met = against(work, cost, "a timed call", call, "ns", 2)
        yield work, figures, "60 ns or 2x", is_met or statistics.median(cost) <= 60


def pingpong() -> Iterator[Row]:
    sh(f"tau measurement create matrix --comm-matrix; mpicc -O2 {EXAMPLES}/pingpong.c -o pingpong")
    ours, plain = rounds(15, ns_per_op, "tau mpirun -np 2 ./pingpong", "mpirun -np 2 ./pingpong")
    yield against("pingpong.c with --comm-matrix", ours, "plain", plain, "ns", 1.5)


def hpcc() -> Iterator[Row]:
    """Its RandomAccess calls MPI_Testany after every update."""
    # HPL.dat's values, a line each: one 1000 x 1000 problem in blocks of 80, on a 1 x 2 grid.
    values = "- - out 8 1 1000 1 80 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 0 0 0"
    Path("hpccinf.txt").write_text("\n".join(values.split()) + "\n")
    timed = "bash -c 'rm -f hpccoutf.txt; TIMEFORMAT=%3R; { time mpirun -np 2 hpcc; } 2>elapsed'"
    polling: dict[str, list[float]] = {}

    def elapsed(command: str) -> float:
        sh(command)
        parts = re.findall(r"MPIRandomAccess\w*_time=(.*)", Path("hpccoutf.txt").read_text())
        polling.setdefault(command, []).append(sum(map(float, parts)))
        return float(Path("elapsed").read_text().split()[-1])

    ours, plain = rounds(41, elapsed, f"tau trial create {timed}", timed)
    yield against("hpcc on two ranks, default measurement", ours, "plain", plain, "s", 1.05)
    ours, plain = (each[1:] for each in polling.values())
    yield against("its RandomAccess alone", ours, "plain", plain, "s", None)


def sampling() -> Iterator[Row]:
    sh(f"gcc -O2 -g {EXAMPLES}/shares.c -o shares")
    errors = []

    def own_clock(command: str) -> float:
        words = sh(command).split()
        own = {name: float(value) for name, value in zip(words[:6:2], words[1::2], strict=False)}
        if command.startswith("tau") and (profile := taucmd.open_project().trial().profile):
            sampled = {f.name: f.exclusive for f in profile.functions() if f.name in own}
            shares = (sampled[n] / sum(sampled.values()) - own[n] / sum(own.values()) for n in own)
            errors.append(100 * max(map(abs, shares)))
        return sum(own.values())

    perf = "perf record -q -o perf.data -F 125 --call-graph dwarf ./shares"
    ours, peer, plain = rounds(15, own_clock, "tau ./shares", perf, "./shares")
    yield against("shares.c, default sampling", ours, "plain", plain, "s", 1.01)
    yield against("shares.c under perf record at 125 Hz", peer, "plain", plain, "s", None)
    error = statistics.median(errors)
    yield (
        "shares.c, worst share",
        f"{error:.1f} points off; at most {max(errors):.1f}",
        "2",
        error <= 2,
    )


def python() -> Iterator[Row]:
    Path("calls.py").write_text(
        "import time\ndef leaf(): pass\ndef outer(): leaf(); leaf(); leaf(); leaf()\n"
        "start = time.perf_counter()\nfor _ in range(400000): outer()\n"
        "print((time.perf_counter() - start) * 1e9 / 2e6)"
    )
    sh("tau select compiler-inst")
    commands = (f"tau trial create {PYTHON} calls.py", f"{PYTHON} -m cProfile -o out calls.py")
    ours, peer = rounds(7, ns_per_op, *commands)
    yield against("Python, exact counts, per call", ours, "cProfile", peer, "ns", 1)


def traces() -> Iterator[Row]:
    source = EXAMPLES / "calls.c"
    sh("tau measurement copy compiler-inst traced --trace --throttle F")
    sh(f"tau gcc -O2 {source} -o ours; gcc -O2 -pg {source} -o theirs")
    ours, peer = rounds(5, ns_per_op, "tau ./ours", "uftrace record --no-libcall ./theirs")
    yield against("calls.c traced", ours, "uftrace", peer, "ns", 1 / 2)
    listing = "tau trial create sh -c './ours; du -b $TAUCMD_RAW/*.trace'"
    raw = max(int(line.split()[0]) for line in sh(listing).splitlines()[1:]) / 1e7
    kept = max(path.stat().st_size for path in Path(".tau/trials").glob("*/trace.tau")) / 1e7
    theirs = sum(path.stat().st_size for path in Path("uftrace.data").glob("*.dat")) / 1e7
    figures = f"{raw:.1f} while running, {kept:.1f} stored; uftrace {theirs:.0f}"
    yield "trace bytes a call", figures, "12", max(raw, kept) <= 12
    conversions = {
        f"to {f}": f"export --format {f} --destination out" for f in ("otf2", "perfetto", "tau")
    }
    conversions["to a page"] = "show --html page.html"
    costs: dict[str, list[tuple[float, float]]] = {name: [] for name in conversions}
    for events in (10**6, 10**7):
        sh(f"tau ./ours {events // 10}")
        for name, words in conversions.items():
            command = f"rm -rf out; tau trial {words}"
            costs[name].append((wall(command), peak_megabytes(command)))
    for name, ((short, least), (long, most)) in costs.items():
        figures = f"{short:.1f} and {long:.1f} s; {least:.0f} and {most:.0f} MB"
        yield (
            f"1 and 10 million events {name}",
            figures,
            "10x, 1.5x",
            long <= 10 * short and most <= 1.5 * least,
        )


def memory() -> Iterator[Row]:
    sh(
        f"tau measurement create heap --memory-alloc --heap-usage; gcc -O2 -g {EXAMPLES}/allocs.c "
        "-o allocs"
    )
    peer = "heaptrack -o heap ./allocs 3000000 | grep ns_per_op"
    ours, theirs, plain = rounds(7, ns_per_op, "tau ./allocs 3000000", peer, "./allocs 3000000")
    ours, theirs = ([a - b for a, b in zip(each, plain, strict=True)] for each in (ours, theirs))
    yield against("allocs.c, added to a malloc and free", ours, "heaptrack", theirs, "ns", 1 / 2)


def start_up() -> Iterator[Row]:
    Path("empty.c").write_text("int unused;\n")
    ours, plain, python = rounds(
        40, wall, "tau gcc -c empty.c", "gcc -g -c empty.c", f"{PYTHON} -c pass"
    )
    added = [1000 * (a - b) for a, b in zip(ours, plain, strict=True)]
    yield against(
        "wrapper per compile", added, "python -c pass", [1000 * t for t in python], "ms", 4
    )
    ours, imports = rounds(
        25, wall, "tau measurement list", f"{PYTHON} -c 'import typer, sqlalchemy, pydantic'"
    )
    yield against("tau measurement list", ours, "imports", imports, "s", 1.2)


def first_minute() -> Iterator[Row]:
    sh(f"mpicc -g {EXAMPLES}/imbalance.c -o app")
    script = """set -e; rm -rf .tau cold; export TAUCMD_CACHE=$PWD/cold
        tau measurement create prof --profile; tau measurement edit --callpath 3
        tau trial create mpirun -np 2 ./app; tau experiment list; tau trial show"""
    seconds = statistics.median(*rounds(3, wall, script))
    yield "first minute, cold cache", f"{seconds:.1f} s", "10 s", seconds <= 10
    rank = "mpirun -np 2 sh -c './app & sleep 0.9; grep VmHWM /proc/$!/status; wait'"
    ours, plain = (statistics.median(k) for k in rounds(3, _first_number, f"tau {rank}", rank))
    yield (
        "runtime memory a rank",
        f"{(ours - plain) / 1000:.1f} MB",
        "10 MB",
        ours - plain <= 10_000,
    )


def _first_number(command: str) -> float:
    return float(sh(command).partition("VmHWM:")[2].split()[0])


def scale() -> Iterator[Row]:
    seconds = []
    for ranks in (1024, 10240):
        sh(f"{PYTHON} {HERE}/make_profiles.py set {ranks} 250")
        ours, cat = rounds(3, wall, "tau trial import set", "cat set/* >/dev/null")
        seconds.append(statistics.median(ours))
    yield against("import 10,240 ranks", ours, "cat", cat, "s", 12)
    growth = seconds[1] / seconds[0]
    yield "import, 10,240 against 1,024 ranks", f"{growth:.1f}x", "10x", growth <= 10
    views = (
        "",
        "--view flat",
        "--view top-down",
        "--view bottom-up",
        "--view threads",
        "--json",
        "--html page.html",
    )
    *shown, listing = rounds(
        5, wall, *(f"tau trial show {view}" for view in views), "tau trial list"
    )
    for view, times in zip(views, shown, strict=True):
        yield against(f"trial show {view}", times, "trial list", listing, "s", 2)
    peak = max(map(peak_megabytes, ("tau trial import set", "tau trial show --html page.html")))
    yield "peak memory at 10,240 ranks", f"{peak:.0f} MB", "1000 MB", peak <= 1000
    size = Path("page.html").stat().st_size / 1e6
    yield "page at 10,240 ranks", f"{size:.1f} MB", "10 MB", size <= 10


BENCHMARKS = {
    f.__name__: f
    for f in (
        calls,
        ranges,
        pingpong,
        hpcc,
        sampling,
        python,
        traces,
        memory,
        start_up,
        first_minute,
        scale,
        many_paths,
        messages,
        naming,
        many_ranks,
        clinic,
        calibration,
        races,
        simulated_tuning,
        false_wins,
        tuning,
        pages,
    )
}


def main(names: list[str]) -> None:
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"no benchmark {min(unknown)}; there are: {', '.join(BENCHMARKS)}")
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    if missing := [
        tool
        for tool in (
            "uftrace",
            "heaptrack",
            "perf",
            "mpicc",
            "clang",
            "hpcc",
            "llvm-symbolizer",
            "likwid-bench",
            "hyperfine",
        )
        if not shutil.which(tool)
    ]:
        sys.exit(f"missing: {', '.join(missing)}. Run scripts/system-packages.")
    print_heading()
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            sh("tau initialize")
            for row in BENCHMARKS[name]():
                print_row(row)


if __name__ == "__main__":
    main(sys.argv[1:])
