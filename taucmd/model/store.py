"""A `.tau` folder: the database, and a folder for each trial. Nothing in it is an absolute path
into it, so it can be moved or copied."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from taucmd.errors import TauError, say, warn
from taucmd.location import DATABASE, FOLDER, TRIALS, find_project
from taucmd.model import entries, trials
from taucmd.model.catalog import Catalog
from taucmd.model.database import Database
from taucmd.model.measurement import STANDARD, Measurement
from taucmd.model.trials import Trial


def _trial_folders(folder: Path) -> list[Path]:
    names = os.listdir(folder / TRIALS) if (folder / TRIALS).exists() else []
    return [folder / TRIALS / name for name in names if name.isdecimal()]


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count:,} trials"


def _rebuild(folder: Path) -> None:
    counts = []

    def fill(catalog: Catalog) -> None:
        counts.append(entries.restore(catalog, _trial_folders(folder)))
        if not counts[0]:
            raise TauError(f"{folder} has lost its database. Run: tau initialize --force")
        for name in [name for name in STANDARD if name not in catalog.names("measurement")]:
            catalog.add_record(name, Measurement.checked(STANDARD[name]))

    # SQLite would play the lost file's journal into the new one.
    (folder / f"{DATABASE}-journal").unlink(missing_ok=True)
    if create_store(folder, fill):
        warn(
            f"{folder / DATABASE} was gone, and has been rebuilt from {_trials(counts[0])}. "
            "Settings that no trial had used are lost. See: tau dashboard"
        )


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if not (folder / DATABASE).exists():
            _rebuild(folder)
        self._database = Database(folder / DATABASE)
        self._database.bring_up_to_date()

    @contextmanager
    def read(self) -> Iterator[Catalog]:
        with self._database.transaction(write=False) as connection:
            yield Catalog(connection)

    @contextmanager
    def write(self) -> Iterator[Catalog]:
        """Changes are kept only if the block ends without an error."""
        with self._database.transaction(write=True) as connection:
            yield (catalog := Catalog(connection))
            changed = {each: entries.of_trial(connection, each) for each in catalog.changed_trials}
        for trial_id, entry in changed.items():
            if entry:
                entries.write(entry, self.folder / TRIALS / str(trial_id))

    def trial_folder(self, trial: Trial) -> Path:
        return self.folder / TRIALS / str(trial.id)

    def next_trial_id(self, catalog: Catalog) -> int:
        """One whose folder does not exist. Folders that the database has never heard of, as after
        it was restored from a backup, become its trials first."""
        last = trials.last_id(catalog)
        unknown = [folder for folder in _trial_folders(self.folder) if int(folder.name) > last]
        if count := entries.restore(catalog, unknown) if unknown else 0:
            say(f"Added {_trials(count)} whose folders the database did not know.")
        return max([last, *(int(folder.name) for folder in unknown)]) + 1

    def job_log(self, job: str) -> Path:
        """Without the @PLACE of a job's name, which is known only after the log is named."""
        return self.folder / "jobs" / f"{job.partition('@')[0].replace(':', '-')}.log"

    def discard_folders(self, doomed: Iterable[Trial]) -> None:
        for trial in doomed:
            shutil.rmtree(self.trial_folder(trial), ignore_errors=True)


def open_store(start: str = ".") -> Store:
    found = find_project(start)
    if found is None:
        refuse_tau_commander(Path(start) / FOLDER)
        raise TauError("no project in this folder or above it. Run: tau initialize")
    return Store(Path(found))


def refuse_tau_commander(folder: Path) -> None:
    if (folder / "project.json").exists() or (folder / "project.sqlite3").exists():
        raise TauError(
            f"{folder.absolute()} is a TAU Commander project, which taucmd leaves untouched. "
            "In another folder, run: tau project import "
            f"{shlex.quote(str(folder.absolute().parent))}"
        )


def create_store(folder: Path, fill: Callable[[Catalog], None]) -> bool:
    """Makes a project that appears whole or not at all. False if another command was first."""
    import tempfile

    refuse_tau_commander(folder)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Database(Path(scratch) / DATABASE)
        draft.create()
        with draft.transaction(write=True) as connection:
            fill(Catalog(connection))
        folder.mkdir(exist_ok=True)
        return _put_in_place(draft.path, folder)


def _put_in_place(database: Path, folder: Path) -> bool:
    from taucmd.locks import locked_if_possible

    # Its mode comes from the umask, so that a shared folder's other users can write it.
    copy = shutil.copyfile(database, folder / f"draft.{os.urandom(6).hex()}")
    try:
        with locked_if_possible(folder / "create.lock") as is_alone:
            if (folder / DATABASE).exists():
                return False
            if is_alone:
                copy.replace(folder / DATABASE)
            else:
                os.link(copy, folder / DATABASE)  # This never replaces a file.
    except FileExistsError:
        return False
    finally:
        copy.unlink(missing_ok=True)
    return True
