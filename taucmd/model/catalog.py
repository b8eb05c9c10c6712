"""A project's named records, inside one transaction."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Row, Table, delete, insert, select, update

from taucmd.errors import TauError, UsageError, suggestion
from taucmd.location import experiment_override
from taucmd.model import tables
from taucmd.model.application import Application
from taucmd.model.configuration import KINDS, Configuration, combine
from taucmd.model.measurement import Measurement
from taucmd.settings.declaration import Settings
from taucmd.settings.target import Target

MAX_NAME = 200

S = TypeVar("S", bound=Settings, covariant=True)


@dataclass(frozen=True)
class Record(Generic[S]):
    id: int
    name: str
    settings: S


@dataclass(frozen=True)
class Experiment:
    id: int
    name: str
    target: Record[Target]
    application: Record[Application]
    measurement: Record[Measurement]

    def part(self, noun: str) -> Record[Settings]:
        record: Record[Settings] = getattr(self, noun)
        return record

    def configuration(self) -> Configuration:
        return combine(self.target.settings, self.application.settings, self.measurement.settings)


def check_name(name: str) -> None:
    if not name.strip() or name.startswith("-") or not name.isprintable() or len(name) > MAX_NAME:
        raise UsageError(
            f"{name[:40]!r} cannot be a name. Use up to {MAX_NAME} printable characters that do "
            "not start with '-'."
        )


def _table(noun: str) -> Table:
    return tables.metadata.tables[f"{noun}s"]


class Catalog:
    """One project's records, by default the selected one's. `noun` names a table: 'target'."""

    def __init__(self, connection: Connection, project_id: int | None = None) -> None:
        self.connection = connection
        self.changed_trials: set[int] = set()  # by id
        selected = select(tables.projects.c.id).where(tables.projects.c.selected)
        self._project_id: int | None = project_id or connection.scalar(selected)

    @property
    def project_id(self) -> int:
        if self._project_id is None:
            raise TauError("no project is selected. Run: tau project create NAME")
        return self._project_id

    def rows(self, noun: str) -> list[Row[Any]]:
        table = _table(noun)
        query = select(table).order_by(table.c.id)
        if noun != "project":
            query = query.where(table.c.project_id == self.project_id)
        return list(self.connection.execute(query))

    def names(self, noun: str) -> list[str]:
        return [row.name for row in self.rows(noun)]

    def row(self, noun: str, name: str) -> Row[Any]:
        for row in self.rows(noun):
            if row.name == name:
                return row
        hint = suggestion(name, self.names(noun))
        raise TauError(f"no {noun} '{name}'.{hint} See: tau {noun} list")

    def add(self, noun: str, name: str, **columns: Any) -> int:
        self._check_unused(noun, name)
        if noun != "project":
            columns["project_id"] = self.project_id
        return self.connection.execute(insert(_table(noun)).values(name=name, **columns)).lastrowid

    def change(self, noun: str, record_id: int, **columns: Any) -> None:
        table = _table(noun)
        self.connection.execute(update(table).where(table.c.id == record_id).values(**columns))

    def rename(self, noun: str, name: str, new_name: str | None) -> None:
        if new_name is not None and new_name != name:
            self._check_unused(noun, new_name)
            self.change(noun, self.row(noun, name).id, name=new_name)

    def remove(self, noun: str, name: str) -> None:
        """Deletes a record with its experiments and trials, and leaves something selected."""
        table = _table(noun)
        self.connection.execute(delete(table).where(table.c.id == self.row(noun, name).id))
        for holder in ("project", "experiment"):
            rows = self.rows(holder)
            if not rows:
                return
            if not any(row.selected for row in rows):
                self.select(holder, rows[-1].id)

    def select(self, noun: str, record_id: int) -> None:
        """Selects a project, or an experiment of the selected project."""
        for row in self.rows(noun):
            if row.selected != (row.id == record_id):
                self.change(noun, row.id, selected=row.id == record_id)
        if noun == "project":
            self._project_id = record_id

    def _check_unused(self, noun: str, name: str) -> None:
        check_name(name)
        if name in self.names(noun):
            raise TauError(
                f"{noun} '{name}' already exists. Choose another name, or see: tau {noun} edit -h"
            )

    def records(self, kind: type[S]) -> list[Record[S]]:
        return [self._record(kind, row) for row in self.rows(kind.noun)]

    def record(self, kind: type[S], name: str) -> Record[S]:
        return self._record(kind, self.row(kind.noun, name))

    def _record(self, kind: type[S], row: Row[Any]) -> Record[S]:
        if unknown := row.settings.keys() - kind.model_fields.keys():
            raise TauError(
                f"{kind.noun} '{row.name}' sets '{min(unknown)}', which is from a newer taucmd. "
                "Upgrade taucmd to use it."
            )
        # It was checked when stored, and building the validator costs more than most commands.
        return Record(row.id, row.name, kind.model_construct(**row.settings))

    def add_record(self, name: str, settings: Settings) -> Record[Settings]:
        return Record(self.add(settings.noun, name, settings=settings.given()), name, settings)

    def experiments(self) -> list[Experiment]:
        by_id: list[dict[int, Any]] = [{r.id: r for r in self.records(kind)} for kind in KINDS]
        targets, applications, measurements = by_id
        return [
            Experiment(
                row.id,
                row.name,
                targets[row.target_id],
                applications[row.application_id],
                measurements[row.measurement_id],
            )
            for row in self.rows("experiment")
        ]

    def experiment(self, name: str) -> Experiment:
        wanted = self.row("experiment", name).id
        return next(each for each in self.experiments() if each.id == wanted)

    def selected_or_none(self) -> Experiment | None:
        chosen = (row.name for row in self.rows("experiment") if row.selected)
        name = experiment_override() or next(chosen, None)
        return self.experiment(name) if name else None

    def selected(self) -> Experiment:
        experiment = self.selected_or_none()
        if experiment is None:
            raise TauError(
                "no experiment is selected. Run `tau select NAME...` with a target, an "
                "application and a measurement; `tau dashboard` lists them."
            )
        return experiment
