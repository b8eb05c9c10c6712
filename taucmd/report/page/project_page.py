"""The page of a project: its experiments, their trials and their history."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from taucmd.analysis.history import History
from taucmd.analysis.wording import counted, seconds
from taucmd.report import history as histories
from taucmd.report.page import blocks
from taucmd.report.page.blocks import Axis, Block, Chart, Point, Series, Table, Text, heading
from taucmd.report.page.commit_pages import time_by_commit

_MOST_TRIALS, _MOST_COMMANDS, _LONGEST_COMMAND = 2000, 6, 80


@dataclass(frozen=True)
class Trial:
    number: int
    status: str
    elapsed: float | None
    started: float  # seconds since the epoch
    command: str  # with the values of its sweep
    description: str


@dataclass(frozen=True)
class ExperimentReport:
    name: str
    parts: dict[str, str]  # the names of its target, application and measurement
    is_selected: bool
    trials: list[Trial]
    history: History | None  # if its trials are of several commits


def _row(trial: Trial) -> list[str]:
    return [
        str(trial.number),
        trial.status,
        "-" if trial.elapsed is None else f"{trial.elapsed:.3f}",
        time.strftime("%Y-%m-%d %H:%M", time.localtime(trial.started)),
        trial.command,
        trial.description,
    ]


def _times(trials: list[Trial]) -> list[Series]:
    """Of the commands that were run last. `trials` has the newest first."""
    by_command: dict[str, list[Point]] = {}
    for trial in trials:
        if trial.status == "completed" and trial.elapsed:
            note = f"trial {trial.number}: {seconds(trial.elapsed)}"
            point = Point(trial.number, trial.elapsed, note=note)
            by_command.setdefault(trial.command, []).append(point)
    latest = list(by_command.items())[:_MOST_COMMANDS]
    return [Series(command[:_LONGEST_COMMAND], points, "dots") for command, points in latest]


def _experiment(report: ExperimentReport) -> Iterator[Block]:
    shown = sorted(report.trials, key=lambda trial: -trial.number)[:_MOST_TRIALS]
    yield heading(f"Trials of {report.name}")
    if len(shown) > 1 and (series := _times(shown)):
        yield Chart(Axis("trial", whole=True), Axis("seconds", from_zero=True), series)
        if len({trial.command for trial in shown}) > _MOST_COMMANDS:
            yield Text(f"The chart has the last {_MOST_COMMANDS} commands that were run.")
    headers = ["trial", "status", "seconds", "started", "command", "description"]
    yield Table(headers, [*map(_row, shown)], [0, 2], first=10)
    if hidden := len(report.trials) - len(shown):
        yield Text(f"This leaves out {counted(hidden, 'older trial')}. See: tau trial list")
    if history := report.history:
        yield heading(f"History of {report.name}")
        yield Text(f"{histories.facts(history)} {histories.verdict_sentence(history)}")
        yield from time_by_commit(history)


def project_page(name: str, reports: list[ExperimentReport]) -> str:
    """The selected experiment comes first."""
    reports = sorted(reports, key=lambda report: not report.is_selected)
    count = sum(len(report.trials) for report in reports)
    rows = [
        [
            each.name + (" (selected)" if each.is_selected else ""),
            str(len(each.trials)),
            *each.parts.values(),
        ]
        for each in reports
    ]
    parts: list[Block] = [heading("Experiments")]
    if reports:
        parts.append(Table(["name", "trials", *reports[0].parts], rows, [1]))
    parts.append(Text("Next: tau trial create COMMAND" if not count else "", "code"))
    parts += (block for report in reports if report.trials for block in _experiment(report))
    title = f"{name} has {counted(count, 'trial')} in {counted(len(reports), 'experiment')}."
    history = next((report.history for report in reports if report.history), None)
    facts = f"{histories.facts(history)} {histories.verdict_sentence(history)}" if history else ""
    return blocks.study_page(title, facts, parts)
