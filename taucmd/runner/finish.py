"""Finishing a trial: its raw files become its profile, and the database learns how it ended."""

import shutil
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.store import Store
from taucmd.model.trials import Trial


def _store_taus_files(folder: Path, about: TrialRecord) -> TrialRecord:
    from taucmd.data import loading, trial_folder

    try:
        trial_folder.save(loading.load(folder / record.RAW, with_trace=True), folder)
    except TauError as error:
        return replace(about, problem=f"the site's TAU left nothing readable: {error}")
    return about


def _store_profile(folder: Path, about: TrialRecord) -> TrialRecord:
    from taucmd.data import binaries, stored, trial_folder
    from taucmd.data.profile import OPENMP_BODY_GROUP
    from taucmd.model.measurement import Measurement
    from taucmd.runner import program

    if about.setting("baseline"):
        path = program.likely_executable(about.command)
        return replace(about, executables={path: program.file_hash(path)} if path else {})
    if (folder / stored.NAME).exists() and not trial_folder.raw_files(folder):
        return about
    if about.settings["target"].get("tau"):
        return _store_taus_files(folder, about)
    unseen = program.unseen_runtime(folder / record.OUTPUT)
    if not trial_folder.raw_files(folder):
        return replace(about, problem=about.problem or unseen or program.why_no_data(about.command))
    try:
        profile = trial_folder.finish_raw(folder, about, with_trace=True)
    except TauError as error:
        return replace(about, problem=str(error))
    measurement = Measurement.model_construct(**about.settings["measurement"])
    timed = (profile.functions[item] for item in set(profile.flat.item[profile.flat.calls > 0]))
    instrumented = any(f.is_code and f.group != OPENMP_BODY_GROUP for f in timed)
    if measurement.instruments and not about.selection and not instrumented:
        advice = program.rebuild_advice(measurement)
        profile.notes.append(f"No function of the program was instrumented. {advice}.")
    profile.notes.extend([f"Not all ranks were measured: {unseen}"] if unseen else ())
    stored.write(profile, folder / stored.NAME)
    paths = {profile.metadata.of_thread(t)["Executable"] for t in range(len(profile.threads))}
    files = {path: binaries.kept_or_itself(path, folder / record.RAW) for path in sorted(paths)}
    return replace(about, executables={path: program.file_hash(files[path]) for path in files})


def finish_folder(folder: Path, about: TrialRecord) -> TrialRecord:
    """Each step can be repeated, and the raw files go only when the rest is safe."""
    record.write(about, folder)
    if (folder / record.RAW).exists():
        about = _store_profile(folder, about)
        record.write(about, folder)
        # At once, so that nothing can take a part of them for the whole.
        (folder / record.RAW).rename(folder / "spent")
    shutil.rmtree(folder / "spent", ignore_errors=True)
    return about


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
