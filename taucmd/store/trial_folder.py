"""What a finished trial keeps in its folder."""

from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.store import profile_file, trace_file


def load(label: str, folder: Path, trial: TrialRecord) -> Result:
    path = folder / profile_file.NAME
    return with_profile(label, folder, trial, profile_file.read(path) if path.exists() else None)


def with_profile(label: str, folder: Path, trial: TrialRecord, profile: Profile | None) -> Result:
    log = folder / record.OUTPUT
    if profile:
        trial = replace(trial, problem=None)
    trace = trace_file.open_if_any(folder / trace_file.NAME, profile)
    return Result(label, trial, profile, log.read_bytes if log.exists() else bytes, trace)


def save(result: Result, folder: Path) -> None:
    """All but the record."""
    if result.profile:
        profile_file.write(result.profile, folder / profile_file.NAME)
    if result.trace:
        with (folder / trace_file.NAME).open("wb") as file:
            result.trace.copy_to(file)
    if output := result.read_output():
        (folder / record.OUTPUT).write_bytes(output)
