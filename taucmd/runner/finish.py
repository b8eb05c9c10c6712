"""Finishing a trial: its raw files become its profile, and the database learns how it ended.

The raw files go only when all that is expected of them is stored. Until then the trial has the
profile so far, and is finished again when it is looked at and they have changed.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from taucmd.concurrency import side_by_side
from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.locks import locked_if_possible
from taucmd.model import trials
from taucmd.model.store import Store
from taucmd.model.trials import Trial
from taucmd.progress import tracked
from taucmd.runner import apart, survivors

if TYPE_CHECKING:
    from taucmd.data.profile import Profile
    from taucmd.runner.storing import Occasion

# In the raw folder:
_STORED_STATE = "stored.json"  # what it was like when it was last finished
_LOCK = "finishing.lock"


class _Outcome(NamedTuple):
    record: TrialRecord
    is_whole: bool  # so the raw files can go
    unsettled: dict[str, str] | None = None  # see storing.Stored; None if that is not known


def _digest_of(files: list[Path], running: list[str]) -> str:
    return hashlib.sha256(ascii([running, *(path.name for path in files)]).encode()).hexdigest()


def _is_stored(folder: Path, running: list[str]) -> bool:
    """Whether the raw files are as they were when they were last finished."""
    from taucmd.finishing import raw, raw_folder

    try:
        digest, headers = json.loads((folder / record.RAW / _STORED_STATE).read_text())
    except (FileNotFoundError, ValueError):
        return False
    if digest != _digest_of(raw_folder.raw_files(folder), running):
        return False
    return not raw.has_changed(folder / record.RAW, headers)


def _outliving_note(about: TrialRecord, running: list[str]) -> str:
    names = ", ".join(running or about.left_running)
    if running:
        return (
            f"The command ended and left {names} running, so this is the profile so far. The rest "
            "is added once that has ended. End a script with `wait` to time all of it."
        )
    return (
        f"The command left {names} running. The profile has all of that, but the elapsed time is "
        "the command's alone. End a script with `wait` to time all of it."
    )


def _store_taus_files(folder: Path, about: TrialRecord) -> TrialRecord:
    from taucmd.runner import loading
    from taucmd.store import trial_folder

    try:
        trial_folder.save(loading.load(folder / record.RAW, with_trace=True), folder)
    except TauError as error:
        return replace(about, problem=f"the site's TAU left nothing readable: {error}")
    return about


def _notes_on(
    folder: Path, about: TrialRecord, running: list[str], profile: "Profile"
) -> list[str]:
    from taucmd.data.functions import WORK, Role
    from taucmd.model.measurement import Measurement
    from taucmd.runner import program

    notes, measurement = [], Measurement.model_construct(**about.settings["measurement"])
    totals = profile.summaries.flat
    is_instrumented = profile.has_role(WORK - {Role.OPENMP_BODY, Role.RANGE})[
        totals.item[totals.calls > 0]
    ]
    if measurement.instruments and not about.selection and not is_instrumented.any():
        advice = program.rebuild_advice(measurement)
        notes.append(f"No function of the program was instrumented. {advice}.")
    if unseen := program.unseen_runtime(folder / record.OUTPUT):
        notes.append(f"Not all ranks were measured: {unseen}")
    if about.left_running:
        notes.append(_outliving_note(about, running))
    return notes


def _without_raw_files(folder: Path, about: TrialRecord, running: list[str]) -> _Outcome:
    from taucmd.runner import program
    from taucmd.store import trial_folder

    if about.setting("baseline"):
        path = program.likely_executable(about.command)
        hashes = {path: program.file_hash(path)} if path else {}
        return _Outcome(replace(about, executables=hashes), True)
    if about.settings["target"].get("tau"):
        about = _store_taus_files(folder, replace(about, problem=None))
        return _Outcome(about, not about.problem or not any((folder / record.RAW).glob("profile*")))
    if trial_folder.has_profile(folder):
        return _Outcome(about, True)
    if running:
        return _Outcome(replace(about, problem=_outliving_note(about, running)), False)
    unseen = program.unseen_runtime(folder / record.OUTPUT)
    problem = about.problem or unseen or program.why_no_data(about.command)
    return _Outcome(replace(about, problem=problem), True)


def _store_profile(
    folder: Path, files: list[Path], about: TrialRecord, running: list[str], occasion: "Occasion"
) -> _Outcome:
    from taucmd.data.metadata import EXECUTABLE, MISSING_RANKS
    from taucmd.finishing import binaries
    from taucmd.runner import program, storing

    if not files or about.setting("baseline") or about.settings["target"].get("tau"):
        return _without_raw_files(folder, about, running)
    notes_on = partial(_notes_on, folder, about, running)
    try:
        profile, unsettled = storing.store_raw_files(folder, files, about, occasion, notes_on)
    except TauError as error:
        return _Outcome(replace(about, problem=str(error)), False)
    numbers, texts = profile.metadata.texts(EXECUTABLE)
    hashes = {
        path: program.file_hash(binaries.kept_or_itself(path, folder / record.RAW))
        for path in sorted(texts[number] for number in set(numbers.tolist()))
    }
    is_whole = not running and MISSING_RANKS not in profile.metadata.shared
    return _Outcome(replace(about, executables=hashes, problem=None), is_whole, unsettled)


def _still_running(folder: Path, about: TrialRecord) -> list[str]:
    if about.host != os.uname().nodename:
        return about.left_running if about.left_running and _has_open_file(folder) else []
    return survivors.names(folder / record.RAW) if about.left_running else []


def _has_open_file(folder: Path) -> bool:
    """All that can be told from another host."""
    from taucmd.finishing import raw, raw_folder

    return not all(map(raw.has_ended, raw_folder.raw_files(folder)))


def _finish_raw_folder(
    folder: Path, about: TrialRecord, environment: Mapping[str, str] | None
) -> None:
    """Each step can be repeated."""
    from taucmd.finishing import raw, raw_folder
    from taucmd.runner.storing import Occasion

    apart.keep_freed_memory()
    with locked_if_possible(folder / record.RAW / _LOCK) as is_alone:
        if not (folder / record.RAW).exists():
            return  # Another command had the lock, and finished it.
        files, running = raw_folder.raw_files(folder), _still_running(folder, about)
        occasion = Occasion(bool(running), is_alone, environment)
        about, is_whole, unsettled = _store_profile(folder, files, about, running, occasion)
        record.write(about, folder)
        if is_whole:
            # At once, so that nothing can take a part of them for the whole.
            (folder / record.RAW).rename(folder / "spent")
            return
        if unsettled is None:
            unsettled = {path.name: raw.header_of(path).hex() for path in files}
        state = [_digest_of(files, running), unsettled]
        (folder / record.RAW / _STORED_STATE).write_text(json.dumps(state))


def _remove(spent: Path) -> None:
    """Removing a file is mostly waiting for the disk or for its server."""

    def unlink(files: list[Path]) -> None:
        for path in files:
            with contextlib.suppress(OSError):
                path.unlink()

    files = list(spent.glob("*"))
    shares = [files[first : first + 64] for first in range(0, len(files), 64)]
    list(tracked(side_by_side(unlink, shares, threads=16), len(shares), "Removing raw files"))
    shutil.rmtree(spent, ignore_errors=True)


def put_off(folder: Path, about: TrialRecord, reason: str) -> TrialRecord:
    problem = (
        f"the trial is not finished yet, as {reason}. Its raw files are kept, and `tau trial show` "
        "tries again."
    )
    record.write(about := replace(about, problem=problem), folder)
    return about


def finish_folder(
    folder: Path, about: TrialRecord, environment: Mapping[str, str] | None = None
) -> TrialRecord:
    """If that fails, the record says why. With the `environment` of a command that has only just
    ended, its hosts can help."""
    record.write(about, folder)
    if (folder / record.RAW).exists():
        import taucmd.finishing.raw_folder  # noqa: F401  Both processes need it, and numpy with it.

        reason = apart.run(lambda: _finish_raw_folder(folder, about, environment))
        if reason and (folder / record.RAW).exists():
            return put_off(folder, about, reason)
    _remove(folder / "spent")
    return record.read(folder)


def finish_again_if_due(folder: Path) -> None:
    """For a trial that has ended."""
    raw_folder = folder / record.RAW
    if not raw_folder.exists() or not os.access(raw_folder, os.W_OK):
        return
    about = record.read(folder)
    running = _still_running(folder, about)
    is_live_here = bool(running) and about.host == os.uname().nodename
    if is_live_here or not _is_stored(folder, running):
        finish_folder(folder, about)


def finish_trial(
    store: Store, trial: Trial, about: TrialRecord, environment: Mapping[str, str] | None = None
) -> Trial:
    return close_trial(store, trial, finish_folder(store.trial_folder(trial), about, environment))


def close_trial(store: Store, trial: Trial, about: TrialRecord) -> Trial:
    outcome = {
        key: getattr(about, key)
        for key in ("status", "started", "elapsed", "return_code", "ending")
    }
    with store.write() as catalog:
        trials.change(catalog, trial, owner=None, **outcome)
    return replace(trial, owner=None, **outcome)
