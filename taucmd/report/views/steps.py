"""The time of each step."""

import shlex
from typing import Any

import numpy as np

from taucmd.analysis import narrowing, step_changes
from taucmd.analysis.short_names import short_name
from taucmd.analysis.step_bounds import Place
from taucmd.analysis.steps import Steps, steps_of, time_within
from taucmd.analysis.wording import counted, seconds
from taucmd.data.columns import Ints
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import THREADS, View

_MOST_IN_JSON = 100_000  # Past this, the steps that share their time share an entry.
_BAR_WIDTH, _NAME_ROOM, _MOST_OTHERS = 30, 50, 2
_ROWS_BEYOND_LIMIT = 2.5  # So many times the limit are still listed one by one, by default.
_PLACES = {
    Place.START: "A step starts with",
    Place.END: "A step ends with",
    Place.BETWEEN: "Each step but the last ends with",
}


def found_in(profile: Profile) -> tuple[Steps, Ints] | None:
    """With the groups of steps that the profile has."""
    if not profile.axis or not (steps := steps_of(profile)):
        return None
    rows = np.flatnonzero(steps.inside(profile.axis.measured(steps.thread)))
    return (time_within(profile.axis, steps), rows) if len(rows) else None


def document(profile: Profile, most: int = _MOST_IN_JSON) -> list[dict[str, Any]]:
    if not (found := found_in(profile)):
        return []
    steps, rows = found
    each_step = steps.sizes[rows].sum() <= most
    entries = []
    for row in rows.tolist():
        size, time = int(steps.sizes[row]), float(steps.seconds[row])
        entries += [
            {
                "number": int(steps.numbers[row]) + 1 + later,
                "start": steps.ends[row] / 1e9 + later * time,
                "seconds": time,
                "count": 1 if each_step else size,
                "mean_of": size,
            }
            for later in range(size if each_step else 1)
        ]
    return entries


def _name(profile: Profile, function: int) -> str:
    return short_name(profile.functions[function].name, _NAME_ROOM)


def sentence(profile: Profile, steps: Steps, rows: Ints) -> str:
    count, total = int(steps.sizes[rows].sum()), float(steps.seconds[rows] @ steps.sizes[rows])
    which = (
        counted(count, "step")
        if count == steps.count
        else f"{count:,} of the {steps.count:,} steps"
    )
    median = float(np.median(steps.seconds[rows]))
    calls = f"{steps.rhythm.burst} calls of " if steps.rhythm.burst > 1 else ""
    axis, whose = profile.axis, ""
    if axis and axis.on_paths is not None and len(profile.ranks) > 1:
        whose = f" on rank {profile.threads[np.searchsorted(axis.threads, steps.thread), 0]}"
    return (
        f"{which} in {seconds(total)}{whose}, with a median of {seconds(median)}. "
        f"{_PLACES[steps.place]} {calls}{_name(profile, steps.marker)}."
    )


def _table(steps: Steps, rows: Ints, most: int) -> str:
    groups = np.array_split(rows, min(most or len(rows), len(rows)))
    is_slow = np.isin(np.arange(len(steps.sizes)), rows[step_changes.stand_out(steps, rows)])
    means = [
        float(steps.seconds[each] @ steps.sizes[each] / steps.sizes[each].sum()) for each in groups
    ]
    unit, scale = (
        ("s", 1.0) if max(means) >= 1 else ("ms", 1e3) if max(means) >= 1e-4 else ("us", 1e6)
    )
    is_merged, lines = len(groups) < len(rows), []
    for each, mean in zip(groups, means, strict=True):
        first, last = steps.numbers[each[0]] + 1, steps.numbers[each[-1] + 1]
        times = (
            [mean, steps.seconds[each].min(), steps.seconds[each].max()] if is_merged else [mean]
        )
        bar = "#" * round(_BAR_WIDTH * mean / (max(means) or 1))
        slow = np.count_nonzero(is_slow[each])
        lines.append(
            [
                str(first) if first == last else f"{first}-{last}",
                f"{steps.ends[each[0]] / 1e9:.3f}",
                *(f"{time * scale:.3f}" for time in times),
                bar + (f" {slow} slow" if slow and is_merged else " slow" if slow else ""),
            ]
        )
    times_headers = [f"mean {unit}", "min", "max"] if is_merged else [unit]
    headers = ["step", "start s", *times_headers, ""]
    more = (
        f"\n(--limit 0 shows {'each step' if steps.sizes.max() == 1 else 'more'})"
        if is_merged
        else ""
    )
    return tables.table(headers, lines, "r" * (len(headers) - 1)) + more


def _remarks(profile: Profile, steps: Steps) -> list[str]:
    found = []
    if (size := int(steps.sizes.max())) > 1:
        found.append(f"There were too many to keep each, so up to {size:,} steps share a mean.")
    if outer := steps.rhythm.outer:
        name = _name(profile, outer.function)
        found.append(
            f"These steps are spread over {outer.calls:,} calls of {name}, and one that spans two "
            f"has the time between them too. To count those: --step-at {shlex.quote(name)}"
        )
    others = (
        shlex.quote(f"{_name(profile, each.timers[0].function)}={each.count}")
        for each in steps.others[:_MOST_OTHERS]
    )
    if listed := " and ".join(others):
        found.append(
            f"Other calls recur too, so many times: {listed}. To count steps by one of them, give "
            "it to --step-at."
        )
    return found


def text(result: Result, query: Query) -> str:
    profile = result.require_profile()
    if not profile.axis:
        return tables.paragraph(narrowing.why_no_axis(result))
    if not (found := found_in(profile)):
        if steps_of(profile):
            return "No step lies in this part of the run."
        return tables.paragraph(f"{narrowing.NO_RHYTHM} {narrowing.NAME_ONE}")
    steps, rows = found
    is_few = query.limit == Query.limit and len(rows) <= _ROWS_BEYOND_LIMIT * query.limit
    closing = [
        *_remarks(profile, steps),
        f"Next: tau trial show {shlex.quote(result.label)} --steps A-B",
    ]
    return "\n\n".join(
        [
            tables.paragraph(sentence(profile, steps, rows)),
            _table(steps, rows, 0 if is_few else query.limit),
            "\n".join(map(tables.paragraph, closing)),
        ]
    )


VIEW = View(text, (*THREADS, "limit"))
