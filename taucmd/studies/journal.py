"""The trials that an unfinished study has run, so that the same command goes on with it.

A study decides what to run from its seed and its results alone. To resume, it starts again and is
handed the journal's trials in place of new ones. Or else it keeps notes, and goes on from those.
"""

import contextlib
import hashlib
import json
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from taucmd.model.store import Store

FOLDER = "studies"


@dataclass
class Journal:
    seed: int
    trial_ids: list[int]
    # When it was last written. A file that has changed since then was not changed by the study.
    stamp: float = 0
    notes: list[dict[str, Any]] = field(default_factory=list)
    noted: int = 0  # how many of the trials the notes account for


_READER = TypeAdapter(Journal)


def fresh() -> Journal:
    return Journal(secrets.randbits(64), [])


def path_for(store: Store, question: object) -> Path:
    """`question` is all that must be the same for one study to continue another."""
    digest = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()
    return store.folder / FOLDER / f"{digest[:16]}.json"


def read(path: Path) -> Journal | None:
    with contextlib.suppress(FileNotFoundError, ValidationError):
        kept = _READER.validate_json(path.read_bytes())
        return kept if kept.stamp else None
    return None


def write(journal: Journal, path: Path) -> None:
    """Stamps it by the clock that stamps other files, which may be a file server's."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.touch()
    journal.stamp = draft.stat().st_ctime
    draft.write_bytes(_READER.dump_json(journal))
    draft.replace(path)
