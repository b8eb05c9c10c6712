"""The folder that holds a bisect's worktrees while it runs.

It is in the project, which compute nodes can see. It is removed however the bisect ends, and after
a `kill -9` by the next one.
"""

import contextlib
import fcntl
import re
import signal
from collections.abc import Iterator
from pathlib import Path

from taucmd.errors import TauError, say
from taucmd.model import trials
from taucmd.runner import submission, worktrees
from taucmd.runner.project import Project
from taucmd.studies import journal
from taucmd.studies.study import StoppedError

_PREFIX = "bisect-"
_LOCK = "lock"


def holding(path: str) -> str | None:
    """The name of the bisect's folder that has this path in it, if there is one."""
    match = re.search(f"/{journal.FOLDER}/({_PREFIX}[0-9a-f]{{16}})/", path)
    return match[1] if match else None


def _clear(project: Project, folder: Path) -> None:
    """A job that is still in the queue would find its program gone."""
    with project.store.read() as catalog:
        submitted = [trial for trial in trials.unfinished(catalog) if trial.job and not trial.owner]
    for trial in submitted:
        if holding(project.record(trial).directory) == folder.name:
            say(f"Cancelling the job of trial {trial.number}.")
            with contextlib.suppress(TauError):  # It may have ended just now.
                submission.cancel(project.store, trial)
            submission.wait(project.store, trial)
    worktrees.remove_all_in(folder)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[bool | None]:
    """False if another command has it. None on a file system that cannot tell."""
    with (folder / _LOCK).open("ab") as file:
        is_ours: bool | None = True
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            is_ours = False if isinstance(error, BlockingIOError) else None
        yield is_ours


@contextlib.contextmanager
def _stopping_in_order() -> Iterator[None]:
    """Between two runs, these signals would end us with no cleaning up."""

    def stop(number: int, frame: object) -> None:
        raise StoppedError(128 + number)

    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def claimed(project: Project, question: object) -> Iterator[Path]:
    """`question` is all that must be the same for one bisect to continue another."""
    path = journal.path_for(project.store, question)
    folder = path.with_name(f"{_PREFIX}{path.stem}")
    for other in folder.parent.glob(f"{_PREFIX}*/{_LOCK}"):
        with contextlib.suppress(OSError), _locked(other.parent) as is_free:
            if is_free or (is_free is None and other.parent == folder):
                _clear(project, other.parent)
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder) as is_ours, _stopping_in_order():
        if is_ours is False:
            raise TauError("the same bisect is already running. Wait for it, or stop it.")
        try:
            yield folder
        finally:
            _clear(project, folder)
    with contextlib.suppress(OSError):
        folder.rmdir()  # NFS keeps the lock's file for as long as it is open.
