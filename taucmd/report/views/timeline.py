"""What the run did over time."""

import shlex
from typing import Any

import numpy as np

from taucmd.analysis.narrowing import why_no_axis
from taucmd.analysis.short_names import display_names
from taucmd.analysis.timeline import Activity, Timeline, timeline_of
from taucmd.data.columns import Floats
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import THREADS, View

_MOST_ROWS, _BINS_IN_JSON = 500, 50
_BAR_WIDTH, _BAR_SIGNS = 16, "#MI."  # a sign for each activity


def _bar(shares: Floats) -> str:
    ends = np.round(np.cumsum(shares) * _BAR_WIDTH).astype(int)
    counts = np.diff(ends, prepend=0)
    return "".join(sign * count for sign, count in zip(_BAR_SIGNS, counts, strict=True)).ljust(
        _BAR_WIDTH
    )


def document(profile: Profile, bins: int = _BINS_IN_JSON) -> list[dict[str, Any]]:
    if not profile.axis:
        return []
    found = timeline_of(profile, profile.axis, bins)
    shares = found.seconds / np.maximum(found.seconds.sum(axis=1, keepdims=True), 1e-12)
    return [
        {
            "start": found.edges[row],
            "seconds": found.edges[row + 1] - found.edges[row],
            **{activity.name.lower(): shares[row, activity] for activity in Activity},
            "resident": None if np.isnan(found.resident[row]) else round(found.resident[row]),
            "function": profile.functions[function].name if function >= 0 else None,
        }
        for row, function in enumerate(found.function.tolist())
    ]


def _table(profile: Profile, found: Timeline) -> str:
    decimals = max(0, 1 - int(np.floor(np.log10(found.edges[1] - found.edges[0]))))
    shown = np.unique(found.function[found.function >= 0]).tolist()
    named = dict(zip(shown, display_names([profile.functions[f] for f in shown]), strict=True))
    rows, names = [], []
    for row, seconds in enumerate(found.seconds):
        shares, megabytes = seconds / (seconds.sum() or 1), found.resident[row] / 1e6
        percents = [f"{100 * share:.0f}" if share >= 0.005 else "-" for share in shares]
        memory = "-" if np.isnan(megabytes) else f"{megabytes:,.0f}"
        rows.append([f"{found.edges[row]:.{decimals}f}", *percents, memory, _bar(shares)])
        names.append(("", named.get(found.function[row], "") if seconds.any() else "(left out)"))
    headers = ["from s", "compute", "MPI", "I/O", "wait", "MB", " " * _BAR_WIDTH, "most time in"]
    return tables.named_table(headers, rows, names, fair_name=20)


def text(result: Result, query: Query) -> str:
    profile = result.require_profile()
    if not profile.axis:
        return tables.paragraph(why_no_axis(result))
    found = timeline_of(profile, profile.axis, min(query.limit or _MOST_ROWS, _MOST_ROWS))
    count = len(profile.threads)
    whose = (
        "all threads' time"
        if found.threads == count
        else f"the time of {found.threads:,} of the {count:,} threads"
    )
    legend = (
        f"Figures are percent of {whose}: # is computing, M is MPI, I is I/O and . is waiting. "
        "MB is the resident memory of the largest process."
    )
    example = f"Next: tau trial show {shlex.quote(result.label)} --window FROM,TO"
    return "\n".join(
        [_table(profile, found), "", tables.paragraph(legend), tables.paragraph(example)]
    )


VIEW = View(text, (*THREADS, "limit"))
