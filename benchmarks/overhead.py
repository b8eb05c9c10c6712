"""What measuring costs any command, and whether the profile agrees with perf's.

Run it in the command's folder, where it makes a project if there is none:

    overhead.py "./app 100" --instrumented "./app-built-for-compiler-inst 100"

A pair runs at once on one processor, and CPU times are compared: both sides then meet the same slow
spells of a shared machine. For a command that needs several processors, --in-turn compares elapsed
times. The command must be able to run twice at once in this folder.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from json import loads
from pathlib import Path

from taucmd.analysis.confidence import t_quantile

TAU = str(Path(sys.executable).with_name("tau"))
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
TOP = 3
WAITS = ("[", "MPI_", "OpenMP ")


def tau(*words: str) -> str:
    return subprocess.run([TAU, *words], capture_output=True, text=True, check=True).stdout


def timed(command: str, result: Path, in_turn: bool) -> list[str]:
    clock = "%3R" if in_turn else "%3U %3S"
    pinned = "" if in_turn else f"taskset -cp {max(os.sched_getaffinity(0))} $$;"
    script = f'{pinned} TIMEFORMAT="{clock}"; {{ time {{ {command}; }} &>/dev/null; }} 2>"$0"'
    # Two runs of Open MPI that start at once race for their session folder.
    return ["bash", "-c", f'mkdir "$0.d"; export TMPDIR="$0.d"; {script}', str(result)]


def pair(plain: str, measured: str, in_turn: bool) -> float:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "measured"), Path(folder, "plain")
        trial = subprocess.Popen([TAU, "trial", "create", *timed(measured, ours, in_turn)], **QUIET)
        while trial.poll() is None and (in_turn or not ours.exists()):
            time.sleep(0.001)
        if subprocess.run(timed(plain, theirs, in_turn), **QUIET).returncode or trial.wait():
            sys.exit(f"this failed {'under' if trial.wait() else 'without'} tau: {measured}")
        return sum(map(float, ours.read_text().split())) / sum(
            map(float, theirs.read_text().split())
        )


def cost(measurement: str, plain: str, measured: str, rounds: int, in_turn: bool) -> str:
    tau("select", measurement)
    ratios = [pair(plain, measured, in_turn) for _ in range(rounds)]
    margin = t_quantile(rounds - 1) * statistics.stdev(ratios) / rounds**0.5
    return f"{statistics.mean(ratios) - 1:+.1%} ± {margin:.1%}"


def bare(name: str) -> str:
    """Without template arguments, parameters, result type, scope and clone suffix."""
    name = name.partition(" [OpenMP ")[0]
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    name = re.sub(r"[(<].*|\._omp_fn.*|\.(part|isra|constprop).*|^__\w+_MOD_", "", name)
    return re.split(r"::| ", name.strip())[-1].rstrip("_")


def perf_samples(command: str) -> Counter[str]:
    """As in our profiles, time in the kernel goes to the function that entered it, and code without
    symbols is named after its file."""
    with tempfile.TemporaryDirectory() as folder:
        record = f"perf record -q -F 997 -e cpu-clock -g --user-callchains -o {folder}/data"
        subprocess.run([*record.split(), "bash", "-c", command], **QUIET, check=True)
        script = f"perf script -i {folder}/data -F ip,sym,dso --max-stack 1 --no-inline"
        text = subprocess.run(script.split(), capture_output=True, text=True).stdout
    frames = re.findall(r"(?m)^\s+[0-9a-f]+ (.+) \((.+)\)$", text)
    return Counter(f"[{Path(f).name}]" if name == "[unknown]" else bare(name) for name, f in frames)


def agreement(command: str) -> str:
    """perf sees no inlined function, so ours are added to the function that holds them."""
    tau("select", "sample")
    theirs = perf_samples(command)
    subprocess.run([TAU, "trial", "create", "bash", "-c", command], **QUIET, check=True)
    ours, owners = Counter[str](), []
    for node in loads(tau("trial", "show", "--json"))["tree"]:
        name, above = bare(node["name"]), "" if node["parent"] is None else owners[node["parent"]]
        owners.append(name if name in theirs else "" if node["name"].startswith(WAITS) else above)
        ours[owners[-1]] += node["exclusive"]
    del ours[""]
    top = [name for name, _ in theirs.most_common(TOP)]
    worst = (
        max(abs(ours[n] / ours.total() - theirs[n] / theirs.total()) for n in top) if ours else 1
    )
    same = len({name for name, _ in ours.most_common(TOP)} & set(top))
    return f"{same} of {len(top)}, within {100 * worst:.0f} points"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", help="built without tau")
    parser.add_argument(
        "--instrumented", metavar="COMMAND", help="the same, built for compiler-inst"
    )
    parser.add_argument("--rounds", type=int, default=5, choices=range(2, 1000), metavar="N")
    parser.add_argument("--in-turn", action="store_true")
    options = parser.parse_args()
    if subprocess.run([TAU, "dashboard"], **QUIET).returncode:
        tau("initialize")
    sides = {"sample": options.command, "compiler-inst": options.instrumented}
    costs = [
        cost(name, options.command, side, options.rounds, options.in_turn) if side else ""
        for name, side in sides.items()
    ]
    print(
        "| command | sampling | compiler-inst | perf's top functions |\n| --- | --- | --- | --- |"
    )
    print(f"| `{options.command}` | {' | '.join(costs)} | {agreement(options.command)} |")


if __name__ == "__main__":
    main()
