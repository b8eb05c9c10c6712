"""The trials table: what `trial list` shows. The rest of a trial is in its folder."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from taucmd.errors import TauError, UsageError
from taucmd.model import tables
from taucmd.model.catalog import Catalog, Experiment

Status = Literal["queued", "running", "completed", "failed", "interrupted"]

MAX_NUMBER = 999_999_999

_T = tables.trials


@dataclass(frozen=True)
class Trial:
    id: int
    experiment_id: int
    number: int
    status: Status
    description: str
    command: list[str]
    sweep: dict[str, str]
    started: float  # seconds since the epoch
    elapsed: float | None
    return_code: int | None
    owner: str | None  # the process that is running it
    job: str | None  # the batch job that it runs in, as SCHEDULER:ID
    ending: str | None  # what stopped that job

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running")


def _where(catalog: Catalog, *conditions: ColumnElement[bool]) -> list[Trial]:
    rows = catalog.connection.execute(select(_T).where(*conditions).order_by(_T.c.number))
    return [Trial(*row) for row in rows]


def of_experiment(catalog: Catalog, experiment: Experiment) -> list[Trial]:
    return _where(catalog, _T.c.experiment_id == experiment.id)


def with_command(catalog: Catalog, command: list[str]) -> list[Trial]:
    completed = _where(catalog, _T.c.status == "completed", _T.c.command == command)
    return [trial for trial in completed if trial.elapsed]


def with_ids(catalog: Catalog, ids: list[int]) -> list[Trial]:
    """Those that still exist, the oldest first."""
    return sorted(_where(catalog, _T.c.id.in_(ids)), key=lambda trial: trial.id)


def unfinished(catalog: Catalog) -> list[Trial]:
    return _where(catalog, _T.c.status.in_(("queued", "running")))


def as_it_is_now(catalog: Catalog, trial: Trial) -> Trial | None:
    return next(iter(_where(catalog, _T.c.id == trial.id)), None)


def held_by(catalog: Catalog, noun: str, record_id: int) -> list[Trial]:
    """The trials that would go with a project, experiment, target, application or measurement."""
    column = tables.experiments.c["id" if noun == "experiment" else f"{noun}_id"]
    experiments = select(tables.experiments.c.id).where(column == record_id)
    return _where(catalog, _T.c.experiment_id.in_(experiments))


def counts(catalog: Catalog) -> dict[int, int]:
    """How many trials each experiment has, by its id."""
    query = select(_T.c.experiment_id, func.count()).group_by(_T.c.experiment_id)
    return {row[0]: row[1] for row in catalog.connection.execute(query)}


def last_id(catalog: Catalog) -> int:
    """The highest that was ever given out."""
    query = "SELECT seq FROM sqlite_sequence WHERE name = 'trials'"
    return catalog.connection.exec_driver_sql(query).scalar() or 0


def add(catalog: Catalog, experiment: Experiment, **columns: Any) -> Trial:
    highest = select(func.max(_T.c.number)).where(_T.c.experiment_id == experiment.id)
    last = catalog.connection.scalar(highest)
    columns |= {"experiment_id": experiment.id, "number": 0 if last is None else last + 1}
    new_id = catalog.connection.execute(insert(_T).values(**columns)).lastrowid
    catalog.changed_trials.add(new_id)
    return _where(catalog, _T.c.id == new_id)[0]


def change(catalog: Catalog, trial: Trial, **columns: Any) -> None:
    catalog.connection.execute(update(_T).where(_T.c.id == trial.id).values(**columns))
    catalog.changed_trials.add(trial.id)


def remove(catalog: Catalog, trial: Trial) -> None:
    catalog.connection.execute(delete(_T).where(_T.c.id == trial.id))


def renumber(catalog: Catalog, moves: list[tuple[Trial, int]]) -> None:
    """Gives trials new numbers all at once, so that two can swap."""
    for trial, _ in moves:
        change(catalog, trial, number=-trial.id)
    for trial, number in moves:
        if _where(catalog, _T.c.experiment_id == trial.experiment_id, _T.c.number == number):
            raise TauError(f"there already is a trial {number}. Renumber or delete it first.")
        change(catalog, trial, number=number)


def _numbers(text: str) -> range:
    first, dash, last = text.partition("-")
    ends = (first, last if dash else first)
    if not all(end.isdecimal() and len(end) < 10 for end in ends) or int(ends[0]) > int(ends[1]):
        raise UsageError(
            f"'{text}' is not a trial or a path that exists. Trials are written 3, 0-4, 1,5 or "
            "EXPERIMENT:3. See: tau trial list"
        )
    return range(int(ends[0]), int(ends[1]) + 1)


def find(catalog: Catalog, reference: str | None) -> tuple[Experiment, list[Trial]]:
    """The trials that `[EXPERIMENT:]N`, `N-M` or `N,M` name; the last one if nothing is named.

    An experiment's name alone stands for all its trials.
    """
    whole = reference in catalog.names("experiment") and not str(reference).isdecimal()
    name, _, numbers = (str(reference), "", "") if whole else (reference or "").rpartition(":")
    experiment = catalog.experiment(name) if name else catalog.selected()
    trials = of_experiment(catalog, experiment)
    ranges = [_numbers(text) for text in numbers.split(",")] if numbers else []
    if not trials:
        raise TauError(
            f"experiment '{experiment.name}' has no trials. Run: tau trial create COMMAND"
        )
    for wanted in ranges:
        if not any(trial.number in wanted for trial in trials):
            raise TauError(
                f"no trial {wanted[0]} in experiment '{experiment.name}'. See: tau trial list"
            )
    if ranges:
        return experiment, [t for t in trials if any(t.number in wanted for wanted in ranges)]
    return experiment, trials if name else [max(trials, key=lambda trial: trial.id)]


def find_one(catalog: Catalog, reference: str | None) -> tuple[Experiment, Trial]:
    experiment, trials = find(catalog, reference)
    if len(trials) > 1:
        raise UsageError(f"'{reference}' names {len(trials)} trials. Name one.")
    return experiment, trials[0]
