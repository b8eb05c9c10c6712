"""Where a finding's evidence is: its function, its ranks, its line and its time."""

import re
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import source, summary
from taucmd.analysis.findings import Finding
from taucmd.analysis.steps import Steps
from taucmd.data.profile import Profile

_MOST_RANKS = 8

# The panel that shows a kind of finding best, beside those of its line and its ranks.
_PANELS = {
    "shared_cores": "placement",
    "drift": "time",
    "slow_steps": "time",
    "late_sender": "trace",
    "late_receiver": "trace",
    "collective_wait": "trace",
    "critical_path": "trace",
    "small_messages": "messages",
    "memory_leak": "memory",
    "many_allocations": "memory",
    "uneven_memory": "memory",
    "io": "io",
    "low_ipc": "metrics",
}


@dataclass(frozen=True)
class Lead:
    function: int | None
    ranks: list[int]
    place: tuple[str, int] | None  # a file and a line
    window: tuple[float, float] | None  # seconds
    panel: str


def _function(profile: Profile, metric: int, name: str | None) -> int | None:
    named = [number for number, each in enumerate(profile.functions) if each.name == name]
    totals = summary.functions(profile, metric).inclusive.total
    return max(named, key=lambda number: totals[number], default=None)


def _ranks(profile: Profile, finding: Finding) -> list[int]:
    named = finding.evidence.get("ranks", finding.evidence.get("rank"))
    ranks = named if isinstance(named, list) else [named] if isinstance(named, int | float) else []
    present = np.array(ranks, np.int64)[np.isin(ranks, profile.ranks)]
    return present[:_MOST_RANKS].tolist() if len(present) < len(profile.ranks) else []


def _place(
    profile: Profile, finding: Finding, function: int | None, hot: list[source.HotLine]
) -> tuple[str, int] | None:
    file, line = finding.evidence.get("file"), finding.evidence.get("line")
    if isinstance(file, str) and isinstance(line, int) and line:
        return file, line
    if function is None:
        return None
    for each in hot:
        if each.function == function and each.line:
            return each.file, each.line
    known = profile.functions[function]
    return (known.file, known.line) if known.file and known.line else None


def _window(finding: Finding, steps: Steps | None) -> tuple[float, float] | None:
    """That of the steps which the finding says to look at."""
    if not steps or not (match := re.search(r"--steps (\d+)-(\d+)", finding.try_ or "")):
        return None
    start, end = steps.end_of(np.array([int(match[1]) - 1, int(match[2])])) / 1e9
    return float(start), float(end)


def leads_of(
    profile: Profile, metric: int, findings: list[Finding], steps: Steps | None
) -> list[Lead]:
    hot, found = source.hot_lines(profile, metric) if findings else [], []
    for finding in findings:
        function = _function(profile, metric, finding.function)
        panel = "loops" if "loops" in finding.evidence else _PANELS.get(finding.kind, "calls")
        place = _place(profile, finding, function, hot)
        found.append(
            Lead(function, _ranks(profile, finding), place, _window(finding, steps), panel)
        )
    return found
