"""Reads a TAU Commander project, without changing it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, TypeVar

from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.application import Application
from taucmd.model.catalog import Catalog, Experiment
from taucmd.model.configuration import KINDS, Configuration
from taucmd.runner import loading
from taucmd.runner.project import Project
from taucmd.settings.declaration import Settings, as_text
from taucmd.settings.target import Target
from taucmd.toolchain import compilers

MAX_BYTES = 256 << 20

_TABLES = ("Project", "Target", "Application", "Measurement", "Experiment", "Trial", "Compiler")
_COMPILERS = {
    "Host_CC": "cc",
    "Host_CXX": "cxx",
    "Host_FC": "fc",
    "MPI_CC": "mpi_cc",
    "MPI_CXX": "mpi_cxx",
    "MPI_FC": "mpi_fc",
    "SHMEM_CC": "shmem_cc",
}
# These say what TAU Commander had to download and build, or nothing at all.
_NEEDLESS = (
    "name",
    "projects",
    "host_os",
    "host_arch",
    "unwinder",
    "update_nightly",
    "max_threads",
)

Record = dict[str, Any]
S = TypeVar("S", bound=Settings)


def _read_tables(folder: Path) -> dict[str, dict[str, Record]]:
    """By table and id. TAU Commander keeps them in JSON or, as JSON, in SQLite."""
    path = next(
        (p for p in (folder / "project.json", folder / "project.sqlite3") if p.is_file()), None
    )
    if not path:
        raise TauError(
            f"no TAU Commander project in {folder}: it has no project.json. Give the folder that "
            "holds its .tau."
        )
    if path.stat().st_size > MAX_BYTES:
        raise TauError(
            f"{path} is over 256 MiB, the limit. Import its trials with `tau trial import`."
        )
    try:
        if path.suffix == ".json":
            tables = json.loads(path.read_bytes())
        else:
            with closing(
                sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)
            ) as database:
                present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
                tables = {
                    t: {
                        i: json.loads(data)
                        for i, data in database.execute(f"SELECT id, data FROM {t}")
                    }
                    for t in present & set(_TABLES)
                }
        return {
            t: {str(i): dict(record) for i, record in tables.get(t, {}).items()} for t in _TABLES
        }
    except (ValueError, TypeError, AttributeError, RecursionError, sqlite3.Error) as error:
        raise TauError(f"{path} is damaged ({error}). Restore it from a copy.") from None


@dataclass
class Importer:
    folder: Path
    tables: dict[str, dict[str, Record]]
    left_out: list[str]

    @staticmethod
    def of(folder: Path) -> "Importer":
        folder = folder.parent if folder.is_file() else folder
        folder = folder / ".tau" if (folder / ".tau").is_dir() else folder
        return Importer(folder, _read_tables(folder), [])

    def _settings(self, kind: type[S], record: Record) -> S:
        """One setting at a time, so that one that cannot be carried over loses only itself."""
        settings = compilers.detect({}) if kind is Target else kind()
        # What makes a baseline comes last: before that, the others would be refused beside it.
        for key, value in sorted(
            record.items(), key=lambda item: item[0] in ("baseline", "profile")
        ):
            if key in _NEEDLESS or key.endswith("_source") or value in (None, "", []):
                continue
            if key in _COMPILERS:
                key, value = (
                    _COMPILERS[key],
                    self.tables["Compiler"].get(str(value), {}).get("path", ""),
                )
            # It says F for what was never set; here that would forbid detecting it.
            if value is False and (
                kind is Application or key not in kind.model_fields or key == "mpi"
            ):
                continue
            value = (
                {"slog2": "tau", "opari": "ompt"}.get(value, value)
                if isinstance(value, str)
                else value
            )
            try:
                if not (values := kind.parse_flags({key: as_text(value)})):
                    raise TauError("taucmd has no such setting.")
                values |= {"baseline": True} if record.get("baseline") and key == "profile" else {}
                settings = (
                    compilers.detect(values, settings)
                    if isinstance(settings, Target)
                    else settings.changed(values)
                )
            except TauError as error:
                self.left_out.append(
                    f"{kind.noun} '{record['name']}': {key} {as_text(value)}: {error}"
                )
        return kind.checked(settings.given())

    def _add_project(self, catalog: Catalog, record: Record) -> Iterator[tuple[Experiment, str]]:
        name = str(record["name"])
        name = f"{name}-imported" if name in catalog.names("project") else name
        catalog.select("project", catalog.add("project", name, selected=False))
        ids = {}
        for kind in KINDS:
            for number in map(str, record.get(f"{kind.noun}s", ())):
                part = self.tables[kind.noun.title()][number]
                ids[kind.noun, number] = catalog.add_record(
                    str(part["name"]), self._settings(kind, part)
                ).id
        for number in map(str, record.get("experiments", ())):
            old = self.tables["Experiment"][number]
            parts = {f"{kind.noun}_id": ids[kind.noun, str(old[kind.noun])] for kind in KINDS}
            catalog.add(
                "experiment",
                str(old["name"]),
                selected=number == str(record.get("experiment")),
                **parts,
            )
            yield catalog.experiment(str(old["name"])), number

    def add_records(self, catalog: Catalog) -> list[tuple[Experiment, str]]:
        """Each experiment, with its id there."""
        if not self.tables["Project"]:
            raise TauError(f"{self.folder} has no project to import.")
        try:
            return [
                pair
                for record in self.tables["Project"].values()
                for pair in self._add_project(catalog, record)
            ]
        except (KeyError, TypeError) as error:
            raise TauError(
                f"the project in {self.folder} is damaged: {error} is missing or wrong. Restore "
                "it from a copy."
            ) from None

    def _result(self, experiment: Experiment, old: Record, folder: Path) -> Result:
        parts = [experiment.part(kind.noun) for kind in KINDS]
        begun = (
            datetime.fromisoformat(old["begin_time"]).replace(tzinfo=timezone.utc).timestamp()
            if old.get("begin_time")
            else 0
        )
        code = None if old.get("return_code") is None else int(old["return_code"])
        about = TrialRecord(
            command=str(old.get("command", "")).split(),
            directory=str(old.get("cwd", "")),
            started=begun,
            elapsed=float(old["elapsed"]) if old.get("elapsed") else None,
            return_code=code,
            status="interrupted" if code is None else "failed" if code else "completed",
            description=str(old.get("description") or ""),
            names={
                "experiment": experiment.name,
                **{p.settings.noun: p.name for p in parts},
            },
            settings=Configuration(
                experiment.target.settings,
                experiment.application.settings,
                experiment.measurement.settings,
            ).as_json(),
        )
        result = Result("", about, None, str(old.get("output") or "").encode)
        if experiment.measurement.settings.baseline:
            return result
        where = f"trial {old['number']} of '{experiment.name}'"
        if any(folder.glob("*.otf2")):
            self.left_out.append(f"{where}: its OTF2 trace, which stays in {folder}.")
        try:
            found = loading.load(folder)
        except TauError as error:
            self.left_out.append(f"{where}: its profile: {error}")
            return replace(result, record=replace(about, problem=str(error)))
        return replace(result, profile=found.profile, trace=found.trace)

    def add_trials(self, project: Project, experiment: Experiment, number: str) -> int:
        old_experiment, moves = self.tables["Experiment"][number], []
        owner = self.tables["Project"].get(str(old_experiment.get("project")), {})
        folder = self.folder / str(owner.get("name")) / str(old_experiment["name"])
        for old in self.tables["Trial"].values():
            if str(old.get("experiment")) == number:
                try:
                    if not 0 <= (kept := int(old["number"])) <= trials.MAX_NUMBER:
                        raise ValueError("its number")
                    result = self._result(experiment, old, folder / str(kept))
                except (KeyError, TypeError, ValueError) as error:
                    self.left_out.append(
                        f"a trial of '{experiment.name}': its record is damaged ({error})."
                    )
                    continue
                moves.append((project.adopt(result, None, experiment), kept))
        if len({kept for _, kept in moves}) == len(moves):
            with project.store.write() as catalog:
                trials.renumber(catalog, moves)
        return len(moves)
