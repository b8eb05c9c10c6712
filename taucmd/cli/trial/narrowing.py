"""The options that keep a report to a part of each run."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.errors import UsageError
from taucmd.settings.declaration import number

if TYPE_CHECKING:
    from taucmd.analysis.narrowing import Narrowing

Window = Annotated[
    str | None, typer.Option(metavar="FROM,TO", help="Only these seconds; either may be left out.")
]
Steps = Annotated[
    str | None, typer.Option(metavar="A-B", help="Only these time steps, numbered from 1.")
]
StepAt = Annotated[
    str | None, typer.Option(metavar="NAME", help="Each call of this timer or range is a step.")
]
Within = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only the time within this range or function.")
]


def _seconds(window: str) -> tuple[float, float]:
    first, comma, last = (part.strip() for part in window.partition(","))
    if not comma or not (first or last):
        raise UsageError(f"--window takes seconds as FROM,TO, such as 1.5,20, and not '{window}'.")
    read = number("", 0, float).read
    start, end = read(first or "0", "--window"), read(last, "--window") if last else float("inf")
    if start >= end:
        raise UsageError(f"--window {window} ends before it starts. Give it as FROM,TO.")
    return start, end


def _numbers(steps: str) -> tuple[int, int | None]:
    if not (match := re.fullmatch(r"([0-9]{1,15})(-([0-9]{1,15})?)?", steps.replace(" ", ""))):
        raise UsageError(f"--steps takes A-B, such as 10-20, 10- or 10, and not '{steps}'.")
    first, last = int(match[1]), int(match[3]) if match[3] else None if match[2] else int(match[1])
    if last is not None and last < first:
        raise UsageError(f"--steps {steps} ends before it starts. Give it as A-B.")
    return first, last


def asked(
    window: str | None, steps: str | None, step_at: str | None, within: str | None
) -> "Narrowing":
    from taucmd.analysis.narrowing import Narrowing

    for flag, name in (("--step-at", step_at), ("--within", within)):
        if name == "":
            raise UsageError(f"{flag} needs a name. See: tau trial show --view flat")
    return Narrowing(
        None if window is None else _seconds(window),
        None if steps is None else _numbers(steps),
        step_at or "",
        within or "",
    )
