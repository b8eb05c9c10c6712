"""What the verbs that run a study have in common: their flags, their project and how they stop."""

import contextlib
import math
import re
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd import interrupts
from taucmd.cli import projects
from taucmd.errors import TauError, UsageError, say
from taucmd.location import find_project

if TYPE_CHECKING:
    from taucmd.runner.project import Project

Budget = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Start no round that would end after 90s, 10m or 2h."),
]
Fresh = Annotated[
    bool, typer.Option("--fresh", help="Start anew, even if this command was left unfinished.")
]
Submit = Annotated[
    bool, typer.Option("--submit", help="Hand each run to the scheduler, and wait for it.")
]

_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600}


def seconds_of(flag: str, text: str | None) -> float:
    """Without a text there is no limit."""
    if text is None:
        return math.inf
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) *([smh]?)", text.strip().lower())):
        raise UsageError(f"{flag}: '{text}' is not a time. Write it like 90s, 10m or 2h.")
    return float(match[1]) * _SECONDS_IN[match[2]]


def require_room_for(html: Path | None) -> None:
    """Now, and not after hours of runs."""
    if html and (html.is_dir() or not html.parent.is_dir()):
        raise TauError(f"cannot write {html}. Give --html a file in a folder that exists.")


def open_project() -> "Project":
    """Makes one if there is none here, as `tau trial create` does."""
    from taucmd.runner.project import Project

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # Our messages must not end us.
    if find_project() is None:
        projects.change_project(lambda catalog: None)
    return Project.open()


@contextlib.contextmanager
def resumable(kind: str) -> Iterator[None]:
    """If the study is stopped, says how to go on and ends as its last run did."""
    from taucmd.studies.study import StoppedError

    try:
        yield
    except (KeyboardInterrupt, StoppedError) as stop:
        say(f"Stopped. The same command goes on with this {kind}.")
        if isinstance(stop, StoppedError) and stop.return_code != 128 + signal.SIGINT:
            raise typer.Exit(stop.return_code) from None
        interrupts.die()
        raise
