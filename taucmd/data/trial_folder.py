"""The profile in a trial's folder: stored once the trial is finished, and raw until then."""

import time
from dataclasses import replace
from pathlib import Path

from taucmd.data import raw, record, stored
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.data.trace import stored as stored_trace
from taucmd.errors import TauError


def raw_files(folder: Path) -> list[Path]:
    return sorted((folder / record.RAW).glob(f"*{raw.SUFFIX}"))


def finish_raw(
    folder: Path, trial: TrialRecord, with_trace: bool = False, is_live: bool = False
) -> Profile:
    from taucmd.data import finishing  # Showing a finished trial needs none of it.

    cut_off = None
    if trial.status == "running" or is_live:
        cut_off = time.time()
    elif trial.status != "completed" and trial.elapsed is not None:
        cut_off = trial.started + trial.elapsed
    options = finishing.Options.of(trial.settings["measurement"], trial.selection)
    options = replace(options, cut_off=cut_off, crashed=trial.status == "failed")
    options = replace(options, trace_to=folder / stored_trace.NAME if with_trace else None)
    return finishing.finish_files(raw_files(folder), options)


def _profile(folder: Path, trial: TrialRecord, reads_raw: bool) -> Profile | None:
    if (folder / stored.NAME).exists():
        return stored.read(folder / stored.NAME)
    try:
        return finish_raw(folder, trial) if reads_raw and raw_files(folder) else None
    except (TauError, FileNotFoundError):
        if trial.status != "running":
            raise
        return None  # It has only just started, or was finished as we read.


def load(label: str, folder: Path, trial: TrialRecord, reads_raw: bool = False) -> Result:
    """With `reads_raw`, a trial that has no stored profile gets one for the moment."""
    log = folder / record.OUTPUT
    profile = _profile(folder, trial, reads_raw)
    if profile:
        trial = replace(trial, problem=None)
    trace = stored_trace.open_if_any(folder / stored_trace.NAME, profile)
    return Result(label, trial, profile, log.read_bytes if log.exists() else bytes, trace)


def save(result: Result, folder: Path) -> None:
    """All but the record."""
    if result.profile:
        stored.write(result.profile, folder / stored.NAME)
    if result.trace:
        with (folder / stored_trace.NAME).open("wb") as file:
            result.trace.copy_to(file)
    if output := result.read_output():
        (folder / record.OUTPUT).write_bytes(output)
