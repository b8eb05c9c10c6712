"""A copy of each trial's row in the trial's own folder, from which a lost database is rebuilt."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, insert, select

from taucmd.errors import warn
from taucmd.model import tables
from taucmd.model.catalog import Catalog
from taucmd.model.configuration import KINDS

NAME = "entry.json"

_RECORD = "trial.json"
_OUTCOME = ("status", "description", "command", "sweep", "started", "elapsed", "return_code")
_COLUMNS = ("number", *_OUTCOME, "owner", "job", "ending")

Entry = dict[str, Any]


def _row(connection: Connection, noun: str, record_id: int) -> Any:
    table = tables.metadata.tables[f"{noun}s"]
    return connection.execute(select(table).where(table.c.id == record_id)).first()


def of_trial(connection: Connection, trial_id: int) -> Entry | None:
    if not (trial := _row(connection, "trial", trial_id)):
        return None
    experiment = _row(connection, "experiment", trial.experiment_id)
    parts = {k.noun: _row(connection, k.noun, getattr(experiment, f"{k.noun}_id")) for k in KINDS}
    names = {noun: row.name for noun, row in parts.items()}
    names["project"] = _row(connection, "project", experiment.project_id).name
    return {
        **{column: getattr(trial, column) for column in _COLUMNS},
        "names": {**names, "experiment": experiment.name},
        "settings": {noun: row.settings for noun, row in parts.items()},
    }


def write(entry: Entry, folder: Path) -> None:
    draft = folder / f"{NAME}.{os.getpid()}"
    with contextlib.suppress(OSError):  # The database has it.
        draft.write_text(json.dumps(entry, indent=1))
        draft.replace(folder / NAME)


def _read(folder: Path) -> Entry:
    """Without an entry, the trial's record tells all but its number."""
    if (folder / NAME).exists():
        entry: Entry = json.loads((folder / NAME).read_bytes())
        return entry
    about = json.loads((folder / _RECORD).read_bytes())
    is_open = about["status"] in ("queued", "running")
    settings = {}
    for kind in KINDS:
        values, known = about["settings"].get(kind.noun, {}), kind.model_fields
        settings[kind.noun] = {
            k: v for k, v in values.items() if k in known and v != known[k].default
        }
    return {
        **{column: about.get(column) for column in _COLUMNS},
        # No process has this start time, so the trial is finished once its program has gone.
        "owner": f"{about['host']} 1 -1" if is_open and not about.get("job") else None,
        "names": about["names"],
        "settings": settings,
    }


def _id_of(catalog: Catalog, noun: str, name: str, **columns: Any) -> int:
    if name in catalog.names(noun):
        return int(catalog.row(noun, name).id)
    return catalog.add(noun, name, **columns)


def _experiment_for(catalog: Catalog, entry: Entry, default_project: str) -> int:
    """What this has to make is selected, if nothing is."""
    names = entry["names"]
    project_id = _id_of(catalog, "project", names.get("project", default_project), selected=False)
    if not any(row.selected for row in catalog.rows("project")):
        catalog.select("project", project_id)
    inside = Catalog(catalog.connection, project_id)
    parts = {
        f"{noun}_id": _id_of(inside, noun, names.get(noun, "imported"), settings=settings)
        for noun, settings in entry["settings"].items()
    }
    is_first = not inside.names("experiment")
    return _id_of(
        inside, "experiment", names.get("experiment", "imported"), selected=is_first, **parts
    )


def restore(catalog: Catalog, folders: Iterable[Path]) -> int:
    """Adds the trials of these folders, and returns how many. The newest decides the settings."""
    found: list[tuple[int, int, Entry]] = []
    for folder in sorted(folders, key=lambda folder: -int(folder.name)):
        try:
            entry = _read(folder)
            project = (catalog.names("project") or [folder.parents[2].name or "project"])[0]
            experiment_id = _experiment_for(catalog, entry, project)
            found.append((int(folder.name), experiment_id, {c: entry[c] for c in _COLUMNS}))
        except (OSError, ValueError, KeyError, TypeError) as error:
            warn(f"{folder} is no trial that can be read, and is left as it is: {error}")
    table = tables.trials
    taken = {(row.experiment_id, row.number) for row in catalog.connection.execute(select(table))}
    for trial_id, experiment_id, columns in reversed(found):
        number = columns.pop("number") or 0
        while (experiment_id, number) in taken:
            number += 1
        taken.add((experiment_id, number))
        row = insert(table).values(
            id=trial_id, experiment_id=experiment_id, number=number, **columns
        )
        catalog.connection.execute(row)
    return len(found)
