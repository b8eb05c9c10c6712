"""The trials that an unfinished study has run, so that the same command goes on with it.

A study decides what to run from its seed and its results alone. To resume, it starts again and is
handed the journal's trials in place of new ones.
"""

import contextlib
import hashlib
import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from taucmd.model.store import Store

FOLDER = "studies"


@dataclass
class Journal:
    seed: int
    trial_ids: list[int]


_READER = TypeAdapter(Journal)


def fresh() -> Journal:
    return Journal(secrets.randbits(64), [])


def path_for(store: Store, question: object) -> Path:
    """`question` is all that must be the same for one study to continue another."""
    digest = hashlib.sha256(json.dumps(question, sort_keys=True).encode()).hexdigest()
    return store.folder / FOLDER / f"{digest[:16]}.json"


def read(path: Path) -> Journal | None:
    with contextlib.suppress(FileNotFoundError, ValidationError):
        return _READER.validate_json(path.read_bytes())
    return None


def write(journal: Journal, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(_READER.dump_json(journal))
    draft.replace(path)
