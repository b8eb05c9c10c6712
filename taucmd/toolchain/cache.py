"""The cache of what we compile. An entry appears whole or not at all."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from taucmd.errors import TauError
from taucmd.location import cache_folder
from taucmd.locks import locked_if_possible

_ABOUT = "about.txt"


@dataclass(frozen=True)
class Entry:
    path: Path
    about: str
    size: int


def folder() -> Path:
    return Path(cache_folder())


def obtain(kind: str, key: object, about: str, build: Callable[[Path], object]) -> Path:
    """The entry for `key`. If it is missing, `build` fills a folder that then becomes it."""
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]
    entry = folder() / f"{kind}-{digest}"
    if (entry / _ABOUT).exists():
        return entry
    try:
        folder().mkdir(parents=True, exist_ok=True)
        with locked_if_possible(entry.with_suffix(".lock")) as is_alone:
            if not (entry / _ABOUT).exists():
                # Without the lock, another draft may be a build that is under way.
                for draft in folder().glob(f"{entry.name}.draft*") if is_alone else ():
                    shutil.rmtree(draft, ignore_errors=True)
                _build_in_place_of(entry, about, build)
    except OSError as error:
        raise TauError(
            f"cannot build in the cache {folder()}: {error}. "
            "Set TAUCMD_CACHE to a folder that you can write and compute nodes can read."
        ) from None
    return entry


def _build_in_place_of(entry: Path, about: str, build: Callable[[Path], object]) -> None:
    # A killed build's compilers may still be writing into its draft, so each build has its own.
    draft = entry.with_suffix(f".draft{os.urandom(6).hex()}")
    draft.mkdir()
    try:
        build(draft)
        (draft / _ABOUT).write_text(about)
        if entry.exists() and not (entry / _ABOUT).exists():  # It was being deleted.
            shutil.rmtree(entry, ignore_errors=True)
        draft.rename(entry)
    except OSError:
        if not (entry / _ABOUT).exists():  # Else another command was first.
            raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def entries() -> list[Entry]:
    return [
        Entry(about.parent, about.read_text(), _size(about.parent))
        for about in sorted(folder().glob(f"*-{'[0-9a-f]' * 16}/{_ABOUT}"))
    ]


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


def clear() -> int:
    """Deletes our entries, and nothing else that may be in the folder. Returns how many."""
    found = entries()
    for entry in found:
        with locked_if_possible(entry.path.with_suffix(".lock")):
            (entry.path / _ABOUT).unlink(missing_ok=True)
            shutil.rmtree(entry.path, ignore_errors=True)
    return len(found)
