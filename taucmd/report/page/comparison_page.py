"""The page of a comparison or of a race."""

from collections.abc import Iterator
from dataclasses import replace

from taucmd.analysis.comparison import Comparison
from taucmd.analysis.path_changes import path_changes
from taucmd.analysis.runs import Run
from taucmd.analysis.short_names import short_name, short_names
from taucmd.analysis.wording import seconds
from taucmd.report import studies
from taucmd.report.page import blocks
from taucmd.report.page.blocks import Axis, Block, Chart, Point, Series, Table, Text, heading

_MOST_FUNCTIONS, _NAME_ROOM, _FRAME_ROOM = 1000, 120, 70


def _cause(comparison: Comparison, unit: str) -> str:
    clear = (each for each in comparison.functions if each.verdict != "no clear change")
    if not (largest := next(clear, None)):
        return ""
    change = largest.difference.change
    amount = seconds(abs(change)) if unit == "s" else f"{abs(change):,.0f} {unit}"
    name = short_name(largest.name, _NAME_ROOM)
    return f"The largest clear change is in {name}: {amount} {'more' if change > 0 else 'less'}."


def _times(name: str, place: int, runs: list[Run]) -> Series:
    points = [
        Point(
            place + 0.3 * ((index + 0.5) / len(runs) - 0.5),
            run.elapsed,
            note=f"trial {run.label}: {seconds(run.elapsed)}",
        )
        for index, run in enumerate(runs)
    ]
    return Series(name, points, "dots")


def changes(comparison: Comparison, unit: str, limit: int = 10) -> Iterator[Block]:
    """Of its call paths and its functions."""
    if frames := path_changes(comparison.before, comparison.after):
        yield heading("Where it changed")
        yield Text(
            "Callers are above what they call. A frame is as wide as the larger of its two values, "
            "and the more it changed itself, the stronger its colour. Click one to zoom."
        )
        names = short_names([frame.name for frame in frames], _FRAME_ROOM)
        shortened = [replace(frame, name=name) for frame, name in zip(frames, names, strict=True)]
        yield blocks.Flame(shortened, unit)
    yield heading("Functions, for the mean rank")
    if shown := comparison.functions[:_MOST_FUNCTIONS]:
        names = short_names([each.name for each in shown], _NAME_ROOM)
        rows = [[n, *studies.function_cells(each)] for n, each in zip(names, shown, strict=True)]
        yield Table(["function", *studies.function_headers(unit)], rows, [1, 2, 3, 4], limit)
        hidden = len(comparison.functions) - len(shown)
        yield Text(f"{hidden:,} more changed less. --json has them." if hidden else "")
    else:
        yield Text("A baseline has no functions to compare.")


def differences(comparison: Comparison) -> Iterator[Block]:
    yield heading("What differed")
    if comparison.differences:
        yield Table(["what", "A", "B"], comparison.differences, [])
    elif not comparison.source_changes:
        yield Text("The settings, commit and recorded variables were the same.")
    for change in comparison.source_changes:
        yield Text(f"The source of {change.file}:")
        yield Text("\n".join(change.diff), "code")


def comparison_page(comparison: Comparison, unit: str, limit: int, conclusion: str = "") -> str:
    """A race has a `conclusion` of its own."""
    sides = (("A", comparison.before), ("B", comparison.after))
    times = [_times(name, place, runs) for place, (name, runs) in enumerate(sides)]
    return blocks.study_page(
        conclusion or studies.verdict_sentence(comparison),
        " against ".join(studies.side_sentence(*side) for side in sides),
        [
            Text(comparison.note),
            Text(_cause(comparison, unit)),
            *changes(comparison, unit, limit),
            heading("The time of each run"),
            Chart(Axis("", labels=["A", "B"]), Axis("seconds", from_zero=True), times),
            *differences(comparison),
        ],
    )
