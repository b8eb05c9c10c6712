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
        commands = (f"./{name} {pair.case} {repeats}" for name in ("cured", "sick"))
        saved = 1 - ratio(*rounds(3, _seconds, *commands))
        yield str(pair), f"{saved:.0%} saved", f"{least:.0%} to {most:.0%}", least <= saved <= most


def _likwid(kernel: str, size: int, figure: str) -> float:
    printed = sh(f"likwid-bench -s 0.3 -t {kernel} -W N:{size // 1000}kB:1")
    return 1e6 * float(re.findall(rf"{figure}/s:\s*([\d.]+)", printed)[0])


def calibration() -> Iterator[Row]:
    """likwid-bench gives a mean, so its best of three stands beside our best."""
    runs = [json.loads(sh("tau target calibrate --json")) for _ in range(3)]
    unit = {512: "avx512_fma", 256: "avx_fma"}.get(runs[0]["vector_bits"], "sse")
    rows = [("peak Gflop/s", [run["flops"] for run in runs], f"peakflops_{unit}", 16_000, "MFlops")]
    below = 1 << 40
    for index, level in enumerate(runs[0]["levels"]):
        size = min(level["size"] // 2, 6 * below) if level["size"] else max(4 * below, 256 << 20)
        ours, below = [run["levels"][index]["bandwidth"] for run in runs], level["size"]
        rows.append((f"{level['name']} GB/s", ours, f"stream_{unit}", size, "MByte"))
    for title, values, *asked in rows:
        ours, theirs = statistics.median(values), max(_likwid(*asked) for _ in range(3))
        figures = f"{ours / theirs:.2f}x: {ours / 1e9:.1f}, likwid-bench {theirs / 1e9:.1f}"
        yield title, figures, "0.85x to 1.15x", abs(ours / theirs - 1) <= 0.15
