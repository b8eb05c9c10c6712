"""The pages of a history and of a bisect."""

import statistics
from collections.abc import Iterator, Sequence

from taucmd.analysis.bisection import Bisection
from taucmd.analysis.history import History
from taucmd.analysis.short_names import short_names
from taucmd.analysis.wording import seconds
from taucmd.data.commits import Commit
from taucmd.report import bisection as bisections
from taucmd.report import history as histories
from taucmd.report.commits import titled
from taucmd.report.page import blocks, comparison_page
from taucmd.report.page.blocks import Axis, Block, Chart, Point, Series, Table, Text, heading

_MOST_FUNCTIONS, _NAME_ROOM = 6, 60
_HEADERS = ["commit", "date", "runs", "median"]

Timed = tuple[Commit, dict[int, float]]  # with the seconds of each trial


def _across(timed: Sequence[Timed]) -> Axis:
    return Axis("commit", labels=[commit.short for commit, _ in timed])


def _runs(timed: Sequence[Timed]) -> list[Point]:
    return [
        Point(place, time, note=f"{titled(commit)}, trial {trial}: {seconds(time)}")
        for place, (commit, trials) in enumerate(timed)
        for trial, time in trials.items()
    ]


def _cells(commit: Commit, trials: dict[int, float]) -> list[str]:
    median = statistics.median(trials.values())
    return [commit.short, commit.date, str(len(trials)), f"{median:.3f} s"]


def time_by_commit(history: History) -> Iterator[Block]:
    """With its changes and its caveats."""
    timed = [(point.commit, point.trials) for point in history.points]
    series = [Series("runs", _runs(timed), "dots")]
    if history.is_judged:
        levels = blocks.points(range(len(timed)), history.course.levels)
        series.append(Series("the fitted level", levels, "line", "warm1"))
    yield from (Text(histories.change_sentence(change)) for change in history.changes)
    yield Chart(_across(timed), Axis("seconds"), series)
    yield from map(Text, histories.notes(history))


def _history_blocks(history: History) -> Iterator[Block]:
    timed = [(point.commit, point.trials) for point in history.points]
    yield heading("Time by commit")
    yield from time_by_commit(history)
    yield Text(histories.next_command(history), "code")
    if names := history.top_functions(_MOST_FUNCTIONS):
        times = [history.functions[commit] for commit, _ in timed]
        series = [
            Series(short, blocks.points(range(len(timed)), (each.get(name, 0) for each in times)))
            for name, short in zip(names, short_names(names, _NAME_ROOM), strict=True)
        ]
        yield heading("Top functions")
        yield Chart(_across(timed), Axis("seconds in the median run", from_zero=True), series)
    rows = [
        [*_cells(commit, trials), mark.strip("|"), commit.subject]
        for (commit, trials), mark in zip(timed, histories.marks(history), strict=True)
    ]
    yield heading("Commits, the newest first")
    yield Table([*_HEADERS, "change", "subject"], rows[::-1], [2, 3, 4])


def history_page(history: History) -> str:
    conclusion = histories.verdict_sentence(history)
    return blocks.study_page(conclusion, histories.facts(history), _history_blocks(history))


def _bisection_blocks(bisection: Bisection, limit: int, again: str) -> Iterator[Block]:
    yield Text(" ".join(bisections.explanation(bisection)))
    title, listed = bisections.listed(bisection.findings)
    if listed:
        yield Text(title)
        yield from (Text(f"{titled(commit)} {remark}") for commit, remark in listed)
    yield Text(f"Next: {bisections.next_command(bisection, again)}", "code")
    if shift := bisection.shift:
        yield Text("Below, A is the earlier commit and B is the later one.")
        yield from comparison_page.changes(shift.comparison, "s", limit)
        yield from comparison_page.differences(shift.comparison)
    timed = [(each.commit, each.trials) for each in bisection.tested]
    yield heading("The time of each run")
    yield Text("The search compares only runs of the same round, as the machine may drift.")
    yield Chart(_across(timed), Axis("seconds"), [Series("runs", _runs(timed), "dots")])
    rows = [[*_cells(commit, trials), commit.subject] for commit, trials in timed]
    yield Table([*_HEADERS, "subject"], rows, [2, 3])


def bisection_page(bisection: Bisection, limit: int, again: str) -> str:
    return blocks.study_page(
        bisections.verdict_sentence(bisection.findings),
        bisections.facts(bisection),
        _bisection_blocks(bisection, limit, again),
    )
