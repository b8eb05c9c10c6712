"""Where a project and the cache are. The compile wrapper uses this, so it imports little."""

import os

FOLDER = ".tau"
DATABASE = "taucmd.sqlite3"
TRIALS = "trials"
BUSY_TIMEOUT = 120  # seconds to wait for another command's transaction


def is_project(folder: str) -> bool:
    """One that has lost its database, but not its trials, is still a project."""
    if os.path.exists(os.path.join(folder, DATABASE)):
        return True
    trials = os.path.join(folder, TRIALS)
    return os.path.isdir(trials) and any(map(str.isdecimal, os.listdir(trials)))


def find_project(start: str = ".") -> str | None:
    """The `.tau` folder in `start` or the nearest folder above it."""
    folder = os.path.abspath(start)
    while not is_project(os.path.join(folder, FOLDER)):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return os.path.join(folder, FOLDER)


def project_to_build_for() -> str | None:
    """A build folder can be anywhere, so `tau build` names the project for its compilers."""
    return find_project(os.environ.get("TAUCMD_PROJECT") or ".")


def experiment_override() -> str | None:
    return os.environ.get("TAUCMD_EXPERIMENT") or None


def cache_folder() -> str:
    from platformdirs import user_cache_dir

    return os.path.abspath(os.environ.get("TAUCMD_CACHE") or user_cache_dir("taucmd"))
