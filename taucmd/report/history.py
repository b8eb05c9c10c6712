"""A history, as text and as JSON."""

import shlex
from itertools import pairwise
from typing import Any

from taucmd.analysis.change_points import FEWEST_COMMITS
from taucmd.analysis.history import ANOTHER_COMMAND, NEGLIGIBLE, Change, History, Point
from taucmd.analysis.ramps import FEWEST_RUNS
from taucmd.analysis.short_names import short_names
from taucmd.analysis.wording import counted, seconds
from taucmd.data.functions import CORE_WAIT
from taucmd.report import commits
from taucmd.report.commits import titled
from taucmd.report.text import tables

_MOST_CHANGES = 3  # in a text with a limit
_MOST_REASONS = 4
_MOST_FUNCTIONS = 3
_LONGEST_HEADER = 16
_FAIR_SUBJECT = 14
_FUNCTIONS_IN_JSON = 10


def _repeating(history: History) -> str:
    return f"tau trial create --repeat {FEWEST_RUNS} {shlex.join(history.command)}"


def facts(history: History) -> str:
    runs = sum(len(point.trials) for point in history.points)
    of = f"{counted(runs, 'trial')} at {counted(len(history.points), 'commit')}"
    return f"{shlex.join(history.command)}: {of}."


def verdict_sentence(history: History) -> str:
    newest, levels, noise = history.points[-1].commit, history.course.levels, history.course.noise
    if len(history.points) == 1:
        return "Only one commit has such trials, so there is no history yet."
    if noise is None:
        return (
            f"Too few runs to tell a change from noise. That takes {FEWEST_COMMITS} commits, or "
            f"{FEWEST_RUNS} runs of the first and of the last."
        )
    if max(levels) / min(levels) < 1 + NEGLIGIBLE:
        return (
            f"No change of {NEGLIGIBLE:.0%} or more stands out from the noise, which is about "
            f"{noise:.1%} for a commit. The usual time is {seconds(levels[-1])}."
        )
    if history.course.is_slower_by(0):
        return (
            f"At {newest.short} it is {history.course.percent:.1f}% slower than at its fastest: "
            f"{seconds(levels[history.course.fastest])} -> {seconds(levels[-1])}."
        )
    return (
        f"At {newest.short} it takes {seconds(levels[-1])}, and was never clearly faster. At its "
        f"slowest it took {seconds(max(levels))}."
    )


def change_sentence(change: Change) -> str:
    figures, first, last = change.figures, change.before.commit, change.after.commit
    amount = commits.change(figures.ratio.value, figures.ratio.interval)
    if figures.is_drift:
        each = figures.ratio.value ** (1 / change.commits) - 1
        place = f"Drift of {each:+.2%} a commit, from about {first.short} to {last.short}"
    elif change.commits == 1:
        place = f"At {titled(last)}"
    else:
        place = f"Within the {change.commits} commits after {first.short}, up to {last.short}"
    sentences = [f"{place}: {amount}.", commits.cause_sentence(change.shift)]
    if any(cause.name == CORE_WAIT.name for cause in change.shift.causes):
        sentences.append("So the load on the machine may have changed, and not the program.")
    if others := commits.other_differences(change.shift):
        names = ", ".join(dict.fromkeys(name.partition(" of ")[0] for name, _, _ in others))
        sentences.append(f"The runs also differed in: {names}.")
    return " ".join(sentences)


def notes(history: History, is_whole: bool = True) -> list[str]:
    found, newest = [], len(history.points) - 1
    if newest in history.course.strays:
        share = history.points[-1].seconds / history.course.levels[-1]
        found.append(
            f"The newest commit was {commits.change(share, None)} than those before it, but it "
            f"takes {FEWEST_RUNS} such runs to tell a change from an outlier."
        )
    if history.is_judged and len(history.points) < FEWEST_COMMITS:
        found.append(
            f"With fewer than {FEWEST_COMMITS} commits, the noise is that of repeats, which do not "
            "show whether the machine became busier."
        )
    if history.same_program:
        found.append(f"All commits ran the same executable, {history.same_program}. Was it built?")
    if reasons := sorted(history.left_out.items(), key=lambda pair: -len(pair[1])):
        shown = reasons if is_whole else reasons[:_MOST_REASONS]
        parts = [f"{counted(len(numbers), 'trial')} that {reason}" for reason, numbers in shown]
        if rest := sum(len(numbers) for _, numbers in reasons[len(shown) :]):
            parts.append(f"{rest:,} more")
        found.append(f"Left out: {'; '.join(parts)}.")
    return found


def next_command(history: History) -> str:
    if len(history.points) == 1 and (others := history.left_out.get(ANOTHER_COMMAND)):
        return f"Next, for another command: tau trial history {history.prefix}{max(others)}"
    if len(history.points) == 1:
        return f"Next, at another commit: {_repeating(history)}"
    if not history.is_judged or len(history.points) - 1 in history.course.strays:
        return f"Next: {_repeating(history)}"
    since_fastest = [c for c in history.changes if c.figures.end > history.course.fastest]
    if since_fastest and history.course.is_slower_by(0):
        worst = max(since_fastest, key=lambda change: change.figures.ratio.value)
        if worst.figures.is_drift:
            sides = (commits.as_ranges(point.trials) for point in (worst.before, worst.after))
            return f"Next: tau trial compare {' '.join(history.prefix + side for side in sides)}"
        ends = f"{worst.before.commit.short} {worst.after.commit.short}"
        command = shlex.join(history.command)
        return f"Next, with your build command: tau trial bisect {ends} --build make {command}"
    return f"Next: tau trial show {history.prefix}{history.points[-1].typical_trials(1)[0]}"


def marks(history: History) -> list[str]:
    """For each commit."""
    found = ["stray" if at in history.course.strays else "" for at in range(len(history.points))]
    for figures in (change.figures for change in history.changes):
        for at in range(figures.start + 1, figures.end):
            found[at] = found[at] or "|"
    for figures in (change.figures for change in history.changes):
        found[figures.end] = f"{figures.ratio.value - 1:+.1%}"
    return found


def _function_columns(history: History, shown: list[Point], room: int) -> list[list[str]]:
    """As many as fit, each with its header first."""
    names, columns = history.top_functions(_MOST_FUNCTIONS), []
    times = [history.functions[point.commit] for point in shown]
    headers = short_names([*map(tables.printable, names)], _LONGEST_HEADER)
    for name, header in zip(names, headers, strict=True):
        column = [header, *(f"{each.get(name, 0):.3f}" if each else "-" for each in times)]
        if _width(column) <= room:
            columns.append(column)
            room -= _width(column)
    return columns


def _width(column: list[str]) -> int:
    return max(map(len, column)) + 2


def _table(history: History) -> str:
    places = [at for at, point in enumerate(history.points) if point.commit in history.functions]
    shown, all_marks = [history.points[at] for at in places], marks(history)
    columns = [
        ["commit", *(point.commit.short for point in shown)],
        ["runs", *(str(len(point.trials)) for point in shown)],
        ["time s", *(f"{point.seconds:.3f}" for point in shown)],
        ["change", *(all_marks[at] for at in places)],
    ]
    room = tables.width() - sum(map(_width, columns))
    columns += _function_columns(history, shown, room - _FAIR_SUBJECT)
    room = max(tables.width() - sum(map(_width, columns)), len("subject"))
    subjects = [commits.cut(tables.printable(point.commit.subject), room) for point in shown]
    widths = [_width(column) - 2 for column in columns]
    heading, *rows = (
        "  ".join([*map(str.rjust, cells, widths), subject]).rstrip()
        for *cells, subject in zip(*columns, ["subject", *subjects], strict=True)
    )
    widths.append(max(map(len, ["subject", *subjects])))
    lines = [heading, "  ".join("-" * width for width in widths)]
    for (previous, at), row in zip(pairwise([-1, *places]), rows, strict=True):
        lines += ["...", row] if at > previous + 1 else [row]
    return "\n".join(lines) + tables.rest_note(len(history.points) - len(shown))


def history_text(history: History, limit: int) -> str:
    """The table has the commits whose functions were read."""
    latest = history.changes[-_MOST_CHANGES:] if limit else history.changes
    lines = [tables.paragraph(facts(history))]
    lines.append(tables.bold(tables.paragraph(verdict_sentence(history))))
    lines += (tables.paragraph(change_sentence(change), "- ") for change in latest)
    hidden = tables.rest_note(len(history.changes) - len(latest), "earlier changes: ")
    closing = [*map(tables.paragraph, notes(history, is_whole=not limit))]
    closing.append(tables.printable(next_command(history)))
    return "\n\n".join(["\n".join(lines) + hidden, _table(history), "\n".join(closing)])


def history_json(history: History) -> dict[str, Any]:
    names, course = history.top_functions(_FUNCTIONS_IN_JSON), history.course
    return {
        "command": history.command,
        "percent": course.percent if history.is_judged else None,
        "is_slower": course.is_slower_by(0),
        "noise": course.noise,
        "commits": [
            {
                **commits.commit_json(point.commit),
                "median": point.seconds,
                "level": course.levels[at] if history.is_judged else None,
                "stray": at in course.strays,
                "trials": [
                    {"trial": f"{history.prefix}{number}", "elapsed": elapsed}
                    for number, elapsed in point.trials.items()
                ],
                "functions": {name: history.functions[point.commit].get(name, 0) for name in names},
            }
            for at, point in enumerate(history.points)
        ],
        "changes": [
            {
                "kind": "drift" if change.figures.is_drift else "step",
                "before": change.before.commit.id,
                "after": change.after.commit.id,
                "commits": change.commits,
                "ratio": change.figures.ratio.value,
                "interval": change.figures.ratio.interval,
                **commits.shift_json(change.shift),
            }
            for change in history.changes
        ],
        "left_out": [
            {"reason": reason, "trials": [f"{history.prefix}{number}" for number in numbers]}
            for reason, numbers in history.left_out.items()
        ],
    }
