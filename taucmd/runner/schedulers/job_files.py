"""A job's log, and the notes beside it, which keep what a later command cannot ask a scheduler."""

import contextlib
import time
from pathlib import Path
from typing import Literal

from taucmd.errors import TauError

Note = Literal[
    "cancelled",  # `tau trial cancel` stopped the job
    "cluster",  # the Slurm cluster that it was submitted on
    "gone",  # Grid Engine no longer listed it when this was written
    "within",  # the job of another scheduler that its Flux instance runs in
]
_ENOUGH = 65536  # bytes


def log_pattern(title: str, logs: Path, name: str, special: str) -> str:
    """The path for an output option. The scheduler has no way to quote the `special` characters."""
    for character in special:
        if character in str(logs):
            raise TauError(
                f"{title} cannot write a log under {logs}, because of the '{character}' in that "
                "path. Move the project to a folder without one."
            )
    return f"{logs}/{name}"


def both_ends(log: Path) -> str:
    """Schedulers write their reports before or after a job's output, which may be huge."""
    try:
        with log.open("rb") as file:
            start = file.read(_ENOUGH)
            file.seek(max(len(start), log.stat().st_size - _ENOUGH))
            return (start + file.read()).decode(errors="replace")
    except OSError:
        return ""


def write_note(log: Path, note: Note, text: str = "") -> None:
    # The job is already submitted or cancelled, and a lost note must not say otherwise.
    with contextlib.suppress(OSError):
        log.parent.mkdir(exist_ok=True)
        log.with_suffix(f".{note}").write_text(text)


def read_note(log: Path, note: Note) -> str | None:
    try:
        return log.with_suffix(f".{note}").read_text(errors="replace")
    except OSError:
        return None


def age_of_note(log: Path, note: Note) -> float | None:
    try:
        return time.time() - log.with_suffix(f".{note}").stat().st_mtime
    except OSError:
        return None


def was_cancelled(log: Path) -> bool:
    return read_note(log, "cancelled") is not None
