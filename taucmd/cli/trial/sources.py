"""From what the user typed, a trial or a path, to results."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from taucmd.cli.trial import revisions
from taucmd.errors import TauError, warn
from taucmd.model import trials

if TYPE_CHECKING:
    from taucmd.analysis.findings import Overhead
    from taucmd.data.result import Result

_TRIAL_NUMBERS = re.compile(r"[\d,-]+")

Source = Annotated[
    str | None,
    typer.Argument(
        metavar="[TRIAL or PATH]",
        help="A trial such as 3 or EXPERIMENT:3, or TAU profiles. Default: the last trial.",
    ),
]


def _is_path(reference: str | None) -> bool:
    """A folder called 3 is written ./3."""
    if reference is None or _TRIAL_NUMBERS.fullmatch(reference):
        return False
    if "/" in reference and ":" not in reference and not os.path.exists(reference):
        raise TauError(f"no file or folder {reference}. Check the path.")
    return os.path.exists(reference)


def _from_path(path: str) -> "Result":
    from pathlib import Path

    from taucmd.runner.loading import load

    return load(Path(path))


def load_group(reference: str) -> Iterator["Result"]:
    """One at a time: each may be hundreds of megabytes."""
    from taucmd.runner.project import Project

    if at_revision := revisions.trials_at(reference):
        yield from at_revision.repeats_of(at_revision.records[-1])
        return
    if _is_path(reference):
        yield _from_path(reference)
        return
    project = Project.open()
    with project.store.read() as catalog:
        experiment, found = trials.find(catalog, reference)
    yield from (project.result(experiment, trial) for trial in found)


def load_pair(before: str, after: str) -> tuple[Iterator["Result"], Iterator["Result"]]:
    if (earlier := revisions.trials_at(before)) and (later := revisions.trials_at(after)):
        return revisions.alike(earlier, later)
    return load_group(before), load_group(after)


def last_sweep(
    is_check: Callable[[dict[str, str]], bool] = lambda values: False,
) -> Iterator["Result"]:
    """The trials of the selected experiment's latest sweep; all of them if it has had none.
    Later trials whose values only check a prediction come with that sweep."""
    from taucmd.runner.project import Project

    project = Project.open()
    with project.store.read() as catalog:
        experiment, found = trials.find(catalog, f"{catalog.selected().name}:")
    if swept := [trial for trial in found if trial.sweep]:
        last = max(swept, key=lambda trial: (not is_check(trial.sweep), trial.id))
        batch = project.record(last).batch
        found = [t for t in swept if t.id > last.id or project.record(t).batch == batch]
    return (project.result(experiment, trial) for trial in found)


def names_several(reference: str | None) -> bool:
    """Whether it is written like 2-5, 1,3 or EXPERIMENT:2-5."""
    return bool(re.fullmatch(r"([^/]*:)?\d+([,-]\d+)+", reference or ""))


def completed(results: Iterable["Result"]) -> Iterator["Result"]:
    """A run that crashed early would look fast."""
    has_any, others = False, []
    for result in results:
        if result.record and result.record.status != "completed":
            others.append(f"trial {result.label} is {result.record.status}")
        else:
            has_any = True
            yield result
    if not has_any:
        raise TauError(f"{others[0]}, so its time means nothing. See: tau trial list")
    for other in others:
        warn(f"{other}, and is left out.")


def load_one(reference: str | None) -> tuple["Result", "Overhead | None"]:
    from taucmd.analysis.findings import Overhead
    from taucmd.runner.project import Project

    if _is_path(reference):
        return _from_path(str(reference)), None
    project = Project.open()
    with project.store.read() as catalog:
        experiment, trial = trials.find_one(catalog, reference)
    result = project.result(experiment, trial)
    baseline = project.baseline(project.record(trial))
    return result, Overhead(*baseline, trial.elapsed) if baseline and trial.elapsed else None
