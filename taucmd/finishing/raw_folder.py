"""The raw files in a trial's folder, which stand in for its profile until that is stored."""

import time
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.finishing import raw
from taucmd.store import trace_file, trial_folder


def raw_files(folder: Path) -> list[Path]:
    return sorted((folder / record.RAW).glob(f"*{raw.SUFFIX}"))


def finish_raw(
    folder: Path, trial: TrialRecord, with_trace: bool = False, is_live: bool = False
) -> Profile:
    from taucmd.finishing import finish

    cut_off = None
    if trial.status == "running" or is_live:
        cut_off = time.time()
    elif trial.status != "completed" and trial.elapsed is not None:
        cut_off = trial.started + trial.elapsed
    options = finish.Options.of(trial.settings["measurement"], trial.selection)
    options = replace(options, cut_off=cut_off, crashed=trial.status == "failed")
    options = replace(options, trace_to=folder / trace_file.NAME if with_trace else None)
    return finish.finish_files(raw_files(folder), options)


def load(label: str, folder: Path, trial: TrialRecord) -> Result:
    """A trial that has no stored profile gets one for the moment."""
    stored = trial_folder.load(label, folder, trial)
    if stored.profile or not raw_files(folder):
        return stored
    try:
        profile = finish_raw(folder, trial)
    except (TauError, FileNotFoundError):
        if trial.status != "running":
            raise
        return stored  # It has only just started, or was finished as we read.
    return trial_folder.with_profile(label, folder, trial, profile)
