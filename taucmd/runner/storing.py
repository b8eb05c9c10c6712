"""Turns a trial's raw files into its stored profile and trace.

The work in between is kept in the raw folder, so finishing that is killed goes on where it was.
"""

import shutil
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from taucmd import store
from taucmd.data import record
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.finishing import finish, part_files, raw_folder, raw_trace
from taucmd.runner import hosts
from taucmd.store import trial_folder

_WORK = "finishing"


class Occasion(NamedTuple):
    is_live: bool  # some of its processes still run
    is_alone: bool  # no other command can be finishing it
    environment: Mapping[str, str] | None  # of its command, if that has only just ended


class Stored(NamedTuple):
    profile: Profile
    unsettled: dict[str, str]  # the headers of the raw files that may still change, as they were


def _store(
    folder: Path,
    files: list[Path],
    trial: TrialRecord,
    occasion: Occasion,
    notes_on: Callable[[Profile], list[str]],
) -> Stored:
    work = folder / record.RAW / _WORK
    work.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work.parent, ignore_cleanup_errors=True) as name:
        own = Path(name)
        parts = own if occasion.is_live else work
        part_files.drop_outdated(parts, files)
        if occasion.environment is not None and not occasion.is_live:
            hosts.reduce_there(files, parts, trial.command, occasion.environment)
        run, options = finish.reduced(files, parts), raw_folder.options_of(trial, occasion.is_live)
        merge = finish.merged(run, options, parts if occasion.is_alone else own)
        with (own / store.TRACE).open("w+b") as file:
            is_traced = raw_trace.write(merge, file) is not None
        merge.profile.notes.extend(notes_on(merge.profile))
        merge.draft.complete(merge.profile)
        # A trace goes by its profile's numbers, so an older one must not stay beside it.
        for name in trial_folder.TRACES:
            (folder / name).unlink(missing_ok=True)
        merge.draft.move_to(folder / store.PROFILE)
        if is_traced:
            (own / store.TRACE).replace(folder / store.TRACE)
    trial_folder.drop_first_profile(folder)
    return Stored(merge.profile, {k: v for part in run.files for k, v in part.unsettled.items()})


def store_raw_files(
    folder: Path,
    files: list[Path],
    trial: TrialRecord,
    occasion: Occasion,
    notes_on: Callable[[Profile], list[str]],
) -> Stored:
    work = folder / record.RAW / _WORK
    is_resumed = work.exists()
    try:
        stored = _store(folder, files, trial, occasion, notes_on)
    except TauError:
        shutil.rmtree(work, ignore_errors=True)
        if not is_resumed:
            raise
        # What was left may be damaged, as when its host failed.
        stored = _store(folder, files, trial, occasion, notes_on)
    shutil.rmtree(work, ignore_errors=True)
    return stored
