"""What a finished trial keeps in its folder, or in an archive."""

from collections.abc import Callable, Container
from dataclasses import replace
from pathlib import Path
from typing import IO

from taucmd.data import record
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.store import PROFILE, TRACE, profile_file, version1

PROFILES = (PROFILE, version1.PROFILE)
TRACES = (TRACE, version1.TRACE)

Opener = Callable[[str], tuple[IO[bytes], str]]  # gives a member's file, and its name for errors


def read_profile(names: Container[str], opened: Opener) -> Profile | None:
    """In the newest format that is among `names`."""
    if PROFILE in names:
        return profile_file.read(*opened(PROFILE))
    if version1.PROFILE in names:
        from taucmd.store.version1 import profile

        return profile.read(*opened(version1.PROFILE))
    return None


def read_trace(names: Container[str], opened: Opener, profile: Profile) -> Trace | None:
    if TRACE in names:
        from taucmd.store import trace_file

        return trace_file.read(*opened(TRACE), profile)
    if version1.TRACE in names:
        from taucmd.store.version1.trace import ZippedTrace

        return ZippedTrace(*opened(version1.TRACE), profile)
    return None


def has_profile(folder: Path) -> bool:
    return any((folder / name).exists() for name in PROFILES)


def without_trace(label: str, folder: Path, trial: TrialRecord, profile: Profile | None) -> Result:
    log = folder / record.OUTPUT
    if profile:
        trial = replace(trial, problem=None)
    return Result(label, trial, profile, log.read_bytes if log.exists() else bytes)


def load(label: str, folder: Path, trial: TrialRecord) -> Result:
    def opened(name: str) -> tuple[IO[bytes], str]:
        return (folder / name).open("rb"), str(folder / name)

    names = [name for name in (*PROFILES, *TRACES) if (folder / name).exists()]
    profile = read_profile(names, opened)
    # Only finishing notes the executables, and it does so once the profile is stored.
    if not profile and trial.executables and not (trial.setting("baseline") or trial.problem):
        trial = replace(trial, problem=f"{folder / PROFILE} is missing. Restore it from a copy.")
    result = without_trace(label, folder, trial, profile)
    if not profile:
        return result
    try:
        if trace := read_trace(names, opened, profile):
            return replace(result, trace=trace)
    except TauError as error:
        profile.notes.append(f"The trace is left out: {error}")
        return replace(result, trace_problem=str(error))
    if trial.setting("trace", "none") == "none":
        return result
    problem = f"{folder / TRACE} is missing. Restore it from a copy, unless a note says why."
    return replace(result, trace_problem=problem)


def drop_first_profile(folder: Path) -> None:
    """For a trial of version 0.1.0 that has been finished anew."""
    (folder / version1.PROFILE).unlink(missing_ok=True)


def save(result: Result, folder: Path) -> None:
    """All but the record."""
    if result.profile:
        profile_file.write(result.profile, folder / PROFILE)
    if result.trace:
        with (folder / result.trace.file_name).open("wb") as file:
            result.trace.copy_to(file)
    if output := result.read_output():
        (folder / record.OUTPUT).write_bytes(output)
