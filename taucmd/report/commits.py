"""What the reports of a history and of a bisect have in common."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby
from typing import Any

from taucmd.analysis.causes import Shift
from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.wording import seconds, short_name
from taucmd.data.commits import Commit
from taucmd.report import studies

_LONGEST_SUBJECT = _LONGEST_NAME = 60
_GOES_WITHOUT_SAYING = ("git commit", "executable SHA-256")


def cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: max(room - 2, 0)]}.."


def titled(commit: Commit) -> str:
    return f'{commit.short} "{cut(commit.subject, _LONGEST_SUBJECT)}"'


def change(ratio: float, interval: tuple[float, float] | None) -> str:
    """Such as: 5.0% slower (95% interval +3.1% to +6.9%)."""
    return f"{abs(ratio - 1):.1%} {'slower' if ratio > 1 else 'faster'}{interval_note(interval)}"


def interval_note(interval: tuple[float, float] | None) -> str:
    if not interval:
        return ""
    return f" ({LEVEL:.0%} interval {interval[0] - 1:+.1%} to {interval[1] - 1:+.1%})"


def as_ranges(numbers: Iterable[int]) -> str:
    """In the form that commands take: 1-3,7."""
    parts = []
    for _, group in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        parts.append(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]))
    return ",".join(parts)


def cause_sentence(shift: Shift) -> str:
    if not shift.comparison.functions:
        return "These trials have no profile, so no function can be named."
    if shift.is_uniform:
        return "The large functions changed alike, as they do with another machine or build."
    if not shift.causes:
        return "No single function stands out."
    moved = "grew" if shift.causes[0].verdict == "slower" else "shrank"
    each = (
        f"{short_name(cause.name, _LONGEST_NAME)} {moved} by "
        f"{seconds(abs(cause.difference.change))}, to {seconds(cause.difference.after)}"
        for cause in shift.causes
    )
    return f"{'; '.join(each)}."


def other_differences(shift: Shift) -> list[tuple[str, str, str]]:
    """Such as the host or the compiler's flags: what it is, before and after."""
    return [each for each in shift.comparison.differences if each[0] not in _GOES_WITHOUT_SAYING]


def commit_json(commit: Commit) -> dict[str, Any]:
    fields = asdict(commit)
    return {"commit": fields.pop("id"), **fields}


def shift_json(shift: Shift | None) -> dict[str, Any]:
    if not shift:
        return {"function": None, "causes": [], "functions": [], "differences": []}
    names = [cause.name for cause in shift.causes]
    return {
        "function": names[0] if names else None,
        "causes": names,
        "functions": studies.comparison_json(shift.comparison)["functions"],
        "differences": [
            {"name": name, "before": before, "after": after}
            for name, before, after in other_differences(shift)
        ],
    }
