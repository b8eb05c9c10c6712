"""The pages of a history and of a bisect."""

from taucmd.analysis.bisection import Bisection
from taucmd.analysis.history import History
from taucmd.report import bisection as bisections
from taucmd.report import history as histories
from taucmd.report.page.html import _render


def history_page(history: History) -> str:
    data = histories.history_json(history)
    for entry, point, mark in zip(
        data["commits"], history.points, histories.marks(history), strict=True
    ):
        entry.update(short=point.commit.short, mark=mark.strip("|"))
    return _render(
        "history.html",
        {**data, "functions": [*data["commits"][-1]["functions"]]},
        title=histories.verdict_sentence(history),
        facts=histories.facts(history),
        changes=[*map(histories.change_sentence, history.changes)],
        notes=histories.notes(history),
        next_command=histories.next_command(history),
    )


def bisection_page(bisection: Bisection, limit: int, again: str) -> str:
    data = bisections.bisection_json(bisection)
    for entry, tested in zip(data["tested"], bisection.tested, strict=True):
        entry.update(short=tested.commit.short)
    heading, listed = bisections.listed(bisection.findings)
    return _render(
        "bisection.html",
        {**data, "functions": data["functions"][: limit or None]},
        title=bisections.verdict_sentence(bisection.findings),
        facts=bisections.facts(bisection),
        explanation=" ".join(bisections.explanation(bisection)),
        heading=heading,
        listed=listed,
        source_changes=bisection.shift.comparison.source_changes if bisection.shift else [],
        next_command=bisections.next_command(bisection, again),
    )
