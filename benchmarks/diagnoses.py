"""Whether a diagnosis's saving comes true, and whether the calibration agrees with likwid-bench."""

import json
import os
import re
import statistics
import sys
from collections.abc import Iterator

from measuring import HERE, Row, ratio, rounds, sh

sys.path.append(str(HERE.parent / "tests"))

from clinic import PAIRS, large_bytes


def _seconds(command: str) -> float:
    return float(sh(command).split()[1])


def clinic() -> Iterator[Row]:
    """Savings are shares of the time of the program's loop."""
    os.environ["LARGE_BYTES"] = str(large_bytes())
    for pair in PAIRS:
        for name, flags in (("sick", pair.sick), ("cured", pair.cured)):
            sh(f"tau {pair.compiler} {flags} {pair.source} -lm -o {name}")
        repeats = max(int(sh(f"tau ./sick {pair.case}").split()[0]) // 3, 1)
        findings = json.loads(sh("tau trial show --json"))["findings"]
        evidence = next((each["evidence"] for each in findings if each["kind"] == pair.kind), None)
        if not evidence:
            yield str(pair), "not diagnosed", "", False
            continue
        least, most = (evidence[f"{end}_saving"] / evidence["seconds"] for end in ("least", "most"))
        commands = (f"{p} {pair.case} {repeats}" for p in (f"{pair.variables} ./cured", "./sick"))
        saved = 1 - ratio(*rounds(3, _seconds, *commands))
        yield str(pair), f"{saved:.0%} saved", f"{least:.0%} to {most:.0%}", least <= saved <= most


def _likwid(kernel: str, size: int, figure: str) -> float:
    printed = sh(f"likwid-bench -s 0.3 -t {kernel} -W N:{size // 1000}kB:1")
    return 1e6 * float(re.findall(rf"{figure}/s:\s*([\d.]+)", printed)[0])


def _calibration_round() -> dict[str, tuple[float, float]]:
    """For each limit, ours and likwid-bench's at the same size."""
    ours = json.loads(sh("tau target calibrate --json"))
    unit = {512: "avx512_fma", 256: "avx_fma"}.get(ours["vector_bits"], "sse")
    pairs = {"peak Gflop/s": (ours["flops"], _likwid(f"peakflops_{unit}", 16_000, "MFlops"))}
    below = 1 << 40
    for level in ours["levels"]:
        size = min(level["size"] // 2, 6 * below) if level["size"] else max(4 * below, 256 << 20)
        theirs, below = _likwid(f"stream_{unit}", size, "MByte"), level["size"]
        pairs[f"{level['name']} GB/s"] = level["bandwidth"], theirs
    return pairs


def calibration() -> Iterator[Row]:
    made = [_calibration_round() for _ in range(7)]
    for title in made[0]:
        ours, theirs = ([each[title][side] / 1e9 for each in made] for side in (0, 1))
        value = ratio(ours, theirs)
        medians = f"{statistics.median(ours):.1f}, likwid-bench {statistics.median(theirs):.1f}"
        yield title, f"{value:.2f}x: {medians}", "0.85x to 1.15x", abs(value - 1) <= 0.15
