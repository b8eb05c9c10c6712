"""The raw files in a trial's folder, which stand in for its profile until that is stored."""

import signal
import time
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.finishing import raw
from taucmd.finishing.options import Options
from taucmd.store import trial_folder


def raw_files(folder: Path) -> list[Path]:
    files = (folder / record.RAW).glob(f"*{raw.SUFFIX}")
    return sorted(files, key=lambda path: path.name)


def options_of(trial: TrialRecord, is_live: bool = False) -> Options:
    cut_off = None
    if trial.status == "running" or is_live:
        cut_off = time.time()
    elif trial.status != "completed" and trial.elapsed is not None:
        cut_off = trial.started + trial.elapsed
    options = Options.of(trial.settings["measurement"], trial.selection)
    lost_a_rank = (trial.return_code, trial.killed_by) == (128 + signal.SIGKILL, 0)
    return replace(
        options, cut_off=cut_off, crashed=trial.status == "failed", lost_a_rank=lost_a_rank
    )


def load(label: str, folder: Path, trial: TrialRecord) -> Result:
    """A trial that has no stored profile gets one for the moment."""
    stored = trial_folder.load(label, folder, trial)
    if stored.profile or not (files := raw_files(folder)):
        return stored
    from taucmd.finishing import finish

    try:
        profile = finish.finish_files(files, options_of(trial))
    except (TauError, FileNotFoundError):
        if trial.status != "running":
            raise
        return stored  # It has only just started, or was finished as we read.
    return trial_folder.without_trace(label, folder, trial, profile)
