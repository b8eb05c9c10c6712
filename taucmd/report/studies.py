"""Comparisons and scaling studies, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from taucmd.analysis.comparison import Comparison, FunctionChange
from taucmd.analysis.confidence import LEVEL, Difference
from taucmd.analysis.runs import Run
from taucmd.analysis.scaling import Limiter, Series
from taucmd.analysis.wording import counted, seconds, short_name
from taucmd.report.text import tables
from taucmd.report.text.tables import named_table

_DIFF_LINES, _NAME_ROOM = 40, 60


def verdict_sentence(comparison: Comparison) -> str:
    times = f"{seconds(comparison.elapsed.before)} -> {seconds(comparison.elapsed.after)}"
    change = f"B is {abs(comparison.percent):.1f}% {comparison.verdict}: {times}"
    figures = f"{times}, {comparison.percent:+.1f}%"
    if comparison.interval is None:
        opening = figures if comparison.verdict == "no clear change" else change
        return (
            f"{opening}. With one run each this may be noise, so it is inconclusive. Use "
            "`tau trial race`, or `tau trial create --repeat 5`."
        )
    low, high = comparison.interval
    interval = f"({LEVEL:.0%} confidence interval {low:+.1f}% to {high:+.1f}%)"
    if comparison.decision == "same":
        return f"A and B are the same within {100 * comparison.margin:g}%: {figures} {interval}."
    if comparison.decision != "inconclusive":
        return f"{change} {interval}."
    if comparison.more_runs is None:
        return f"Inconclusive: {figures} {interval}. The noise is too large for more runs to help."
    more = counted(comparison.more_runs, "more run")
    return f"Inconclusive: {figures} {interval}. About {more} of each would decide."


def labels_of(runs: list[Run]) -> str:
    return ", ".join(run.label for run in runs[:5]) + ", ..." * (len(runs) > 5)


def command_of(runs: list[Run]) -> str:
    return " ".join(runs[0].record.command)


def side_sentence(name: str, runs: list[Run]) -> str:
    return f"{name}: {labels_of(runs)} ({counted(len(runs), 'run')}) {command_of(runs)}"


def _amount(value: float, sign: str = "") -> str:
    return f"{value:{sign}.3f}" if abs(value) < 1e5 else f"{value:{sign}.3g}"


def function_headers(unit: str) -> list[str]:
    return [f"A {unit}", f"B {unit}", "change", "+-", "verdict"]


def function_cells(function: FunctionChange) -> list[str]:
    figures = function.difference
    return [
        *(_amount(figures.before), _amount(figures.after), _amount(figures.change, "+")),
        "-" if figures.margin is None else _amount(figures.margin),
        function.verdict.replace("no clear change", "-"),
    ]


def comparison_text(comparison: Comparison, unit: str, limit: int, conclusion: str = "") -> str:
    """A race has a `conclusion` of its own."""
    sides = (side_sentence("A", comparison.before), side_sentence("B", comparison.after))
    sections = [
        "\n".join(map(tables.paragraph, filter(None, (*sides, comparison.note)))),
        conclusion or tables.bold(tables.paragraph(verdict_sentence(comparison))),
    ]
    if shown := comparison.functions[: limit or None]:
        headers, rows = [*function_headers(unit), "function"], [*map(function_cells, shown)]
        hidden = len(comparison.functions) - len(shown)
        sections.append(named_table(headers, rows, [("", each.name) for each in shown], hidden))
    lines = [tables.paragraph(f"{k}: {a} -> {b}", "  ") for k, a, b in comparison.differences]
    for change in comparison.source_changes:
        diff = change.diff[: _DIFF_LINES if limit else None]
        lines.append(tables.printable(f"  source of {change.file}:"))
        lines += (f"    {tables.printable(line.expandtabs(4))}"[: tables.width()] for line in diff)
        lines += tables.rest_note(len(change.diff) - len(diff)).splitlines()[1:]
    same = "The settings, commit and recorded variables were the same."
    return "\n\n".join([*sections, "\n".join(["What differed:", *lines]) if lines else same])


def _difference_json(difference: Difference) -> dict[str, Any]:
    return {**asdict(difference), "change": difference.change}


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "before": [{"trial": run.label, "elapsed": run.elapsed} for run in comparison.before],
        "after": [{"trial": run.label, "elapsed": run.elapsed} for run in comparison.after],
        "elapsed": _difference_json(comparison.elapsed),
        "percent": comparison.percent,
        "interval": comparison.interval,
        "verdict": comparison.verdict,
        "decision": comparison.decision,
        "more_runs": comparison.more_runs,
        "note": comparison.note,
        "functions": [
            {"name": each.name, **_difference_json(each.difference), "verdict": each.verdict}
            for each in comparison.functions
        ],
        "differences": [{"name": n, "before": a, "after": b} for n, a, b in comparison.differences],
        "source_changes": [change._asdict() for change in comparison.source_changes],
    }


def series_title(series: Series) -> str:
    fixed = "".join(f", {name}={value}" for name, value in series.fixed.items())
    return f"{'Weak' if series.weak else 'Strong'} scaling over {series.over}{fixed}"


def scaling_sentence(series: Series) -> str:
    """Where it stops scaling, and why."""
    last, over = series.points[-1], series.over
    if not (behind := series.first_behind):
        return (
            f"It scales up to {over}={last.size:g}, where its efficiency is {last.efficiency:.2f}."
        )
    before = series.points[series.points.index(behind) - 1]
    sentence = (
        f"Scaling stops after {over}={before.size:g}: the efficiency falls to "
        f"{behind.efficiency:.2f} at {behind.size:g}"
    )
    if behind is not last:
        sentence += f", and is {last.efficiency:.2f} at {last.size:g}"
    if not series.limiters:
        return f"{sentence}. No single function explains that."
    worst = series.limiters[0]
    return (
        f"{sentence}. The largest loss is in {short_name(worst.name, _NAME_ROOM)}, which takes "
        f"{seconds(worst.lost)} more at {last.size:g} than with perfect scaling."
    )


def points_table(series: Series) -> tuple[list[str], list[list[str]]]:
    rows = [
        [
            *(f"{p.size:g}", str(len(p.trials))),
            *(f"{value:.3f}" for value in (p.elapsed, p.fastest, p.slowest)),
            *(f"{p.speedup:.2f}", f"{p.efficiency:.2f}"),
        ]
        for p in series.points
    ]
    return [series.over, "runs", "mean s", "min", "max", "speedup", "efficiency"], rows


def limiters_table(series: Series, shown: list[Limiter]) -> tuple[list[str], list[list[str]]]:
    """The rows lack the last column, which is the name."""
    first, last = series.points[0].size, series.points[-1].size
    rows = [
        [*(f"{v:.3f}" for v in (f.lost, f.seconds[0], f.seconds[-1])), f"{f.stops_at:g}"]
        for f in shown
    ]
    return ["lost s", f"at {first:g}", f"at {last:g}", "behind from", "function"], rows


def _series_text(series: Series, limit: int) -> str:
    headers, rows = points_table(series)
    title = tables.bold(tables.paragraph(series_title(series)))
    if series.note:
        title += f"\n{tables.paragraph(series.note)}"
    text = f"{title}\n{tables.table(headers, rows, 'r' * len(headers))}"
    text += f"\n\n{tables.paragraph(scaling_sentence(series))}"
    if not (shown := series.limiters[: limit or None]):
        return f"{text}\nEvery function that takes noticeable time scales."
    names, hidden = [("", f.name) for f in shown], len(series.limiters) - len(shown)
    table = named_table(*limiters_table(series, shown), names, hidden)
    return (
        f"{text}\n\nFunctions that stop scaling, in the thread that has the most of each:\n{table}"
    )


def scaling_text(study: list[Series], limit: int) -> str:
    return "\n\n".join(_series_text(series, limit) for series in study)
