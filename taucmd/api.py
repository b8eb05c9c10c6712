"""The Python API, which `taucmd` exports. Its docstrings are in docs/reference.md."""

import importlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from taucmd.analysis import calltree, limits, summary
from taucmd.analysis.efficiency import efficiency
from taucmd.analysis.findings import Finding, findings
from taucmd.analysis.narrowing import Narrowing, narrowed
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.formats.exports import csv
from taucmd.formats.spelling import ARROW
from taucmd.model import trials
from taucmd.model.catalog import Experiment
from taucmd.report import as_json
from taucmd.report.query import Query
from taucmd.report.views import steps
from taucmd.report.views.flat import function_order
from taucmd.runner import loading, project


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise TauError(
            f"this needs {module}. In taucmd's source folder, run: pip install '.[{module}]'"
        ) from None


@dataclass(frozen=True)
class Function:
    """Values are summed over ranks and threads; times are in seconds."""

    name: str
    file: str
    line: int
    calls: int
    exclusive: float
    inclusive: float


class Profile:
    """Has `ranks`, `metrics`, `metadata` and `notes`."""

    def __init__(self, result: Result) -> None:
        self._result, self._data = narrowed(result, Narrowing()), result.require_profile()
        self.ranks: int = self._data.rank_count
        self.metrics: list[str] = [metric.name for metric in self._data.metrics]
        self.metadata: dict[str, str] = dict(self._data.metadata.shared)
        self.notes: list[str] = limits.notes(self._data)

    def __repr__(self) -> str:
        return f"<taucmd.Profile of {self._result.label}: {self.ranks} ranks>"

    def functions(self, metric: str | None = None) -> list[Function]:
        """Each `Function`, the largest exclusive value first."""
        values = summary.functions(self._data, summary.find_metric(self._data, metric))
        return [
            Function(
                *self._data.functions[f][:3],
                round(values.calls.total[f]),
                float(values.exclusive.total[f]),
                float(values.inclusive.total[f]),
            )
            for f in function_order(self._data, values, Query())
        ]

    def findings(self) -> list[Finding]:
        """`kind`, `text`, `saving`, `function`, `evidence` and `try_` of each."""
        return findings(self._result)

    def efficiency(self) -> dict[str, float] | None:
        """`load_balance`, `communication` and `parallel`; None without MPI or OpenMP."""
        return as_json.efficiencies(efficiency(self._data))

    def steps(self) -> list[dict[str, float]]:
        """The `number`, `start` and `seconds` of each time step; none without a rhythm."""
        return steps.document(self._data)

    def narrowed(
        self,
        window: tuple[float, float] | None = None,
        steps: tuple[int, int] | None = None,
        within: str = "",
        step_at: str = "",
    ) -> "Profile":
        """Only a part of the run, as the options of `tau trial show` with these names give it."""
        return Profile(narrowed(self._result, Narrowing(window, steps, step_at, within)))

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each thread and function."""
        return _extra("pandas").DataFrame(csv.columns(self._data))

    def to_hatchet(self, metric: str | None = None) -> Any:
        """The call tree as a GraphFrame: `time`, `time (inc)` and `calls`, summed over ranks."""
        hatchet, data = _extra("hatchet"), self._data
        roots: list[dict[str, Any]] = []
        levels = [roots]
        for node in calltree.top_down(data, summary.find_metric(data, metric), "total").each():
            name = ARROW.join(data.functions[f].name for f in (*node.callers, node.function))
            entry = _literal(name, node.calls, node.exclusive, node.inclusive)
            levels[node.depth].append(entry)
            levels[node.depth + 1 :] = [entry["children"]]
        flat = (_literal(f.name, f.calls, f.exclusive, f.inclusive) for f in self.functions(metric))
        return hatchet.GraphFrame.from_literal(roots or list(flat))


def _literal(name: str, calls: float, exclusive: float, inclusive: float) -> dict[str, Any]:
    metrics = {"time": exclusive, "time (inc)": inclusive, "calls": calls}
    return {"frame": {"name": name, "type": "function"}, "metrics": metrics, "children": []}


@dataclass(frozen=True)
class Trial:
    """One run."""

    experiment: str
    number: int
    status: str
    command: list[str]
    description: str
    sweep: dict[str, str]
    elapsed: float | None
    return_code: int | None
    _source: tuple[project.Project, Experiment, trials.Trial] = field(repr=False, compare=False)

    @cached_property
    def settings(self) -> dict[str, dict[str, Any]]:
        """The target's, application's and measurement's, as they were when it ran."""
        return self._source[0].record(self._source[2]).settings

    @cached_property
    def profile(self) -> Profile | None:
        """None for a baseline, or a run that left no data."""
        result = self._source[0].result(*self._source[1:])
        return Profile(result) if result.profile else None


class Project:
    """From `open_project`."""

    def __init__(self, opened: project.Project) -> None:
        self._project = opened

    def _public(self, experiment: Experiment, t: trials.Trial) -> Trial:
        facts = (t.number, t.status, t.command, t.description, t.sweep, t.elapsed, t.return_code)
        return Trial(experiment.name, *facts, (self._project, experiment, t))

    def experiments(self) -> list[str]:
        """Their names."""
        with self._project.store.read() as catalog:
            return catalog.names("experiment")

    def trials(self, experiment: str | None = None) -> list[Trial]:
        """Those of an experiment, by default the selected one."""
        with self._project.store.read() as catalog:
            chosen = catalog.experiment(experiment) if experiment else catalog.selected()
            return [self._public(chosen, each) for each in trials.of_experiment(catalog, chosen)]

    def trial(self, reference: int | str | None = None) -> Trial:
        """By number or as `EXPERIMENT:N`; by default the last."""
        with self._project.store.read() as catalog:
            text = None if reference is None else str(reference)
            return self._public(*trials.find_one(catalog, text))


def open_project(path: str | os.PathLike[str] = ".") -> Project:
    """The project in `path`, or in the nearest folder above it."""
    return Project(project.Project.open(os.fspath(path)))


def load_profile(path: str | os.PathLike[str]) -> Profile:
    """Reads whatever `tau trial show PATH` does."""
    return Profile(loading.load(Path(path)))
