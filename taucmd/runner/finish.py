"""Finishing a trial: its raw files become its profile, and the database learns how it ended.

The raw files go only when all that is expected of them is stored. Until then the trial has the
profile so far, and is finished again when it is looked at and they have changed.
"""

import hashlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.store import Store
from taucmd.model.trials import Trial
from taucmd.runner import apart, survivors

# In the raw folder: what it was like when it was last finished.
_STORED_STATE = "stored.state"
_HEADER_BYTES = 64  # of a raw file: they tell its size so far, and whether its process has ended


def _state_of(raw_folder: Path, running: list[str]) -> str:
    digest = hashlib.sha256(ascii(running).encode())
    for path in sorted(raw_folder.glob("*.tauraw")):
        with path.open("rb") as file:
            digest.update(os.fsencode(path.name) + file.read(_HEADER_BYTES))
    return digest.hexdigest()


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


def _store_profile(
    folder: Path, about: TrialRecord, running: list[str]
) -> tuple[TrialRecord, bool]:
    """Also says whether the raw files can go."""
    from taucmd.data.profile import MISSING_RANKS, OPENMP_BODY_GROUP
    from taucmd.finishing import binaries, raw_folder
    from taucmd.model.measurement import Measurement
    from taucmd.runner import program
    from taucmd.store import profile_file

    if about.setting("baseline"):
        path = program.likely_executable(about.command)
        return replace(about, executables={path: program.file_hash(path)} if path else {}), True
    if about.settings["target"].get("tau"):
        about = _store_taus_files(folder, replace(about, problem=None))
        return about, not about.problem or not any((folder / record.RAW).glob("profile*"))
    unseen = program.unseen_runtime(folder / record.OUTPUT)
    if not raw_folder.raw_files(folder):
        if (folder / profile_file.NAME).exists():
            return about, True
        if running:
            return replace(about, problem=_outliving_note(about, running)), False
        problem = about.problem or unseen or program.why_no_data(about.command)
        return replace(about, problem=problem), True
    try:
        profile = raw_folder.finish_raw(folder, about, with_trace=True, is_live=bool(running))
    except TauError as error:
        return replace(about, problem=str(error)), False
    measurement = Measurement.model_construct(**about.settings["measurement"])
    timed = (profile.functions[item] for item in set(profile.flat.item[profile.flat.calls > 0]))
    instrumented = any(f.is_code and f.group != OPENMP_BODY_GROUP for f in timed)
    if measurement.instruments and not about.selection and not instrumented:
        advice = program.rebuild_advice(measurement)
        profile.notes.append(f"No function of the program was instrumented. {advice}.")
    if unseen:
        profile.notes.append(f"Not all ranks were measured: {unseen}")
    if about.left_running:
        profile.notes.append(_outliving_note(about, running))
    profile_file.write(profile, folder / profile_file.NAME)
    paths = {profile.metadata.of_thread(t)["Executable"] for t in range(len(profile.threads))}
    files = {path: binaries.kept_or_itself(path, folder / record.RAW) for path in sorted(paths)}
    hashes = {path: program.file_hash(files[path]) for path in files}
    is_whole = not running and MISSING_RANKS not in profile.metadata.shared
    return replace(about, executables=hashes, problem=None), is_whole


def _still_running(folder: Path, about: TrialRecord) -> list[str]:
    if about.host != os.uname().nodename:
        return about.left_running if _has_open_file(folder) else []
    return survivors.names(folder / record.RAW) if about.left_running else []


def _has_open_file(folder: Path) -> bool:
    """All that can be told from another host."""
    from taucmd.finishing import raw, raw_folder

    return not all(map(raw.has_ended, raw_folder.raw_files(folder)))


def _finish_raw_folder(folder: Path, about: TrialRecord) -> None:
    """Each step can be repeated."""
    raw_folder, running = folder / record.RAW, _still_running(folder, about)
    state = _state_of(raw_folder, running)
    about, is_whole = _store_profile(folder, about, running)
    record.write(about, folder)
    if is_whole:
        # At once, so that nothing can take a part of them for the whole.
        raw_folder.rename(folder / "spent")
    else:
        (raw_folder / _STORED_STATE).write_text(state)


def put_off(folder: Path, about: TrialRecord, reason: str) -> TrialRecord:
    problem = (
        f"the trial is not finished yet, as {reason}. Its raw files are kept, and `tau trial show` "
        "tries again."
    )
    record.write(about := replace(about, problem=problem), folder)
    return about


def finish_folder(folder: Path, about: TrialRecord) -> TrialRecord:
    """If that fails, the record says why."""
    record.write(about, folder)
    if (folder / record.RAW).exists():
        import taucmd.finishing.raw_folder  # noqa: F401  Both processes need it, and numpy with it.

        reason = apart.run(lambda: _finish_raw_folder(folder, about))
        if reason and (folder / record.RAW).exists():
            return put_off(folder, about, reason)
    shutil.rmtree(folder / "spent", ignore_errors=True)
    return record.read(folder)


def finish_again_if_due(folder: Path) -> None:
    """For a trial that has ended."""
    raw_folder = folder / record.RAW
    if not raw_folder.exists() or not os.access(raw_folder, os.W_OK):
        return
    about, stored_state = record.read(folder), raw_folder / _STORED_STATE
    running = _still_running(folder, about)
    is_live_here = bool(running) and about.host == os.uname().nodename
    is_stored = stored_state.exists() and stored_state.read_text() == _state_of(raw_folder, running)
    if is_live_here or not is_stored:
        finish_folder(folder, about)


def finish_trial(store: Store, trial: Trial, about: TrialRecord) -> Trial:
    return close_trial(store, trial, finish_folder(store.trial_folder(trial), about))


def close_trial(store: Store, trial: Trial, about: TrialRecord) -> Trial:
    outcome = {
        key: getattr(about, key)
        for key in ("status", "started", "elapsed", "return_code", "ending")
    }
    with store.write() as catalog:
        trials.change(catalog, trial, owner=None, **outcome)
    return replace(trial, owner=None, **outcome)
