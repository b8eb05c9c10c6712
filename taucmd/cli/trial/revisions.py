"""The trials that a git revision stands for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.catalog import Experiment
from taucmd.model.trials import Trial

if TYPE_CHECKING:
    from taucmd.data.result import Result
    from taucmd.runner.project import Project


@dataclass(frozen=True)
class AtRevision:
    """The trials that completed there, the oldest first."""

    reference: str
    project: "Project"
    experiment: Experiment
    trials: list[Trial]
    records: list[TrialRecord]

    def repeats_of(self, model: TrialRecord) -> Iterator["Result"]:
        for trial, about in zip(self.trials, self.records, strict=True):
            if about.is_repeat_of(model):
                yield self.project.result(self.experiment, trial)


def trials_at(reference: str) -> AtRevision | None:
    """None if it is no revision."""
    from taucmd.runner import revisions
    from taucmd.runner.project import Project

    if re.fullmatch(r"[\d,-]+", reference) or ":" in reference or os.path.exists(reference):
        return None
    if not (commit := revisions.named(reference)):
        return None
    project = Project.open()
    with project.store.read() as catalog:
        if reference in catalog.names("experiment"):
            return None
        experiment = catalog.selected()
        found = sorted(trials.of_experiment(catalog, experiment), key=lambda trial: trial.id)
    records = [(trial, project.record(trial)) for trial in found if trial.status == "completed"]
    there = [(trial, about) for trial, about in records if about.git_commit == commit]
    if not there:
        fix = "Check it out, build it, and run: tau trial create --repeat 5 COMMAND"
        if any(about.git_commit == commit + revisions.DIRTY for _, about in records):
            fix = f"For those with uncommitted changes, write {reference}{revisions.DIRTY}."
        raise TauError(f"no trial of '{experiment.name}' was completed at {reference}. {fix}")
    return AtRevision(reference, project, experiment, [t for t, _ in there], [r for _, r in there])


def _what_ran(about: TrialRecord) -> object:
    return about.command, about.sweep


def alike(before: AtRevision, after: AtRevision) -> tuple[Iterator["Result"], Iterator["Result"]]:
    """The latest that ran alike at both, or at least had the same command and sweep."""
    for key in (TrialRecord.conditions, _what_ran):
        latest = {repr(key(about)): about for about in before.records}
        for about in reversed(after.records):
            if earlier := latest.get(repr(key(about))):
                return before.repeats_of(earlier), after.repeats_of(about)
    raise TauError(
        f"no command was run at both {before.reference} and {after.reference}, so their times say "
        "nothing about the commits. Run one at both, or name trials. See: tau trial list"
    )
