"""Runs a study's trials one after another, here or as jobs, within its budget."""

import os
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from taucmd.errors import say
from taucmd.model import trials
from taucmd.model.trials import Trial
from taucmd.runner import submission
from taucmd.runner import trial as running
from taucmd.runner.project import Project
from taucmd.runner.trial import Prepared
from taucmd.studies import journal
from taucmd.studies.journal import Journal


@dataclass(frozen=True)
class Terms:
    budget: float  # seconds
    job: Mapping[str, str] | None  # the target's JOB_KEYS, if each trial is submitted
    is_fresh: bool  # An unfinished study is not to be continued.


class StoppedError(Exception):
    """A trial was interrupted. The study can go on later."""

    def __init__(self, return_code: int) -> None:
        self.return_code = return_code


def _changed_since(path: str, moment: float) -> bool:
    return os.path.isfile(path) and os.stat(path).st_ctime > moment


def _why_not_resumed(project: Project, done: list[Trial], kept: Journal, stamp: float) -> str:
    if len(done) < len(kept.trial_ids):
        return "some of its trials were deleted"
    for about in map(project.record, done):
        for path in (*about.executables, *about.command):
            if _changed_since(path, stamp):
                return f"{path} has changed since"
    return ""


class Study:
    def __init__(self, project: Project, kind: str, plans: Sequence[Prepared], terms: Terms):
        self._project, self._terms, self._started = project, terms, time.monotonic()
        what_is_run = [(plan.experiment.id, plan.record.conditions()) for plan in plans]
        self._path = journal.path_for(project.store, [kind, what_is_run])
        self._journal = journal.fresh()
        self._to_replay: list[Trial] = []
        if not terms.is_fresh and (kept := journal.read(self._path)):
            self._resume(kind, kept)
        self.random = random.Random(self._journal.seed)

    def _resume(self, kind: str, kept: Journal) -> None:
        with self._project.store.read() as catalog:
            done = trials.with_ids(catalog, kept.trial_ids)
        if reason := _why_not_resumed(self._project, done, kept, self._path.stat().st_mtime):
            say(f"The last such {kind} is not continued, as {reason}.")
            return
        if done and done[-1].status in ("failed", "interrupted"):
            kept.trial_ids.remove(done.pop().id)
        self._journal, self._to_replay = kept, done
        if done:
            say(f"Going on from trial {done[-1].number}. To start anew, add --fresh.")

    @property
    def is_replaying(self) -> bool:
        return bool(self._to_replay)

    @property
    def seconds(self) -> float:
        """That this command has spent."""
        return time.monotonic() - self._started

    def has_time_for(self, seconds: float) -> bool:
        return self.is_replaying or self.seconds + seconds <= self._terms.budget

    def run(self, plan: Prepared) -> Trial:
        """The trial has ended, though it may have failed."""
        plan = replace(plan, record=replace(plan.record, batch=f"{self._journal.seed:x}"))
        store, stopped = self._project.store, False
        if self._to_replay:
            trial = self._to_replay.pop(0)
        elif self._terms.job:
            [trial] = submission.submit(store, plan, 1, self._terms.job)
            self._note(trial)
        else:
            trial, outcome = running.run(store, plan, unattended=True)
            self._note(trial)
            stopped = outcome.asked_to_stop
        if trial.is_open and trial.job and not trial.owner:
            trial = submission.wait(store, trial)
            self._path.touch()  # What its job wrote has not changed since.
        if stopped or trial.status == "interrupted":
            raise StoppedError(trial.return_code or 1)
        return trial

    def _note(self, trial: Trial) -> None:
        self._journal.trial_ids.append(trial.id)
        journal.write(self._journal, self._path)

    def finish(self) -> None:
        """The same command will start a new study."""
        self._path.unlink(missing_ok=True)
