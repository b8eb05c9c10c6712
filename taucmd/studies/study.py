"""Runs a study's trials one after another, here or as jobs, within its budget."""

import os
import random
import signal
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from taucmd.data.record import TrialRecord
from taucmd.errors import say
from taucmd.model import trials
from taucmd.model.trials import Trial
from taucmd.runner import program, submission
from taucmd.runner import trial as running
from taucmd.runner.execution import TIME_LIMIT
from taucmd.runner.project import Project
from taucmd.runner.trial import Prepared
from taucmd.studies import journal, sweeps
from taucmd.studies.journal import Journal
from taucmd.toolchain import executables

_KILLED_FOR_EXCESS = (128 + signal.SIGKILL, 128 + signal.SIGXCPU)


@dataclass(frozen=True)
class Terms:
    budget: float  # seconds
    job: Mapping[str, str] | None  # the target's JOB_KEYS, if each trial is submitted
    is_fresh: bool  # An unfinished study is not to be continued.


class StoppedError(Exception):
    """A trial was interrupted. The study can go on later."""

    def __init__(self, return_code: int) -> None:
        self.return_code = return_code


def _changed_since(path: str, moment: float, digests: Mapping[str, str | None]) -> bool:
    """Any trial links to its programs, which moves their ctime. A digest tells what is in one."""
    if not os.path.isfile(path) or os.stat(path).st_ctime <= moment:
        return False
    if digest := digests.get(os.path.realpath(path)):
        return program.file_hash(path) != digest
    return os.stat(path).st_mtime > moment or not executables.inspect(Path(path))


def _changed_file(
    records: list[TrialRecord], inputs: Iterable[str] | None, moment: float
) -> str | None:
    digests = {path: digest for about in records for path, digest in about.executables.items()}
    if inputs is None:
        inputs = dict.fromkeys([*digests, *(word for about in records for word in about.command)])
    return next((path for path in inputs if _changed_since(path, moment, digests)), None)


def _is_own_fault(trial: Trial) -> bool:
    """Whether a job ended early for what its program did, such as using too much memory."""
    if trial.ending:
        return trial.ending in (TIME_LIMIT, "out of memory")
    return trial.status == "failed" or trial.return_code in _KILLED_FOR_EXCESS


class Study:
    def __init__(
        self,
        project: Project,
        kind: str,
        plans: Sequence[Prepared],
        terms: Terms,
        question: object = None,
        inputs: Iterable[str] | None = None,
    ):
        """It continues a study that had the same plans and `question`, unless one of the files in
        `inputs` has changed. By default they are those that its trials ran or named."""
        self._project, self._terms, self._started = project, terms, time.monotonic()
        what_is_run = [(plan.experiment.id, plan.record.conditions()) for plan in plans]
        self._path = journal.path_for(project.store, [kind, what_is_run, question])
        self._journal = journal.fresh()
        self._to_replay: list[Trial] = []
        if not terms.is_fresh and (kept := journal.read(self._path)):
            self._resume(kind, kept, inputs)
        self.random = random.Random(self._journal.seed)

    def _resume(self, kind: str, kept: Journal, inputs: Iterable[str] | None) -> None:
        with self._project.store.read() as catalog:
            done = trials.with_ids(catalog, kept.trial_ids)
        if len(done) < len(kept.trial_ids):
            say(f"The last such {kind} is not continued, as some of its trials were deleted.")
            return
        if path := _changed_file(list(map(self._project.record, done)), inputs, kept.stamp):
            say(f"The last such {kind} is not continued, as {path} has changed since.")
            return
        if done[kept.noted :] and done[-1].status in ("failed", "interrupted"):
            kept.trial_ids.remove(done.pop().id)
        self._journal, self._to_replay = kept, done[kept.noted :]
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
        trial = self._ended(self._to_replay.pop(0) if self._to_replay else self._start(plan))
        is_over_limit = trial.ending == TIME_LIMIT and plan.time_limit
        if trial.status == "interrupted" and not is_over_limit:
            raise StoppedError(trial.return_code or 1)
        return trial

    def attempt(self, plan: Prepared) -> Trial:
        """A new trial. If it is killed for its time or its memory, that does not stop the study."""
        return self._outlived(self._ended(self._start(plan)))

    def job_left_behind(self) -> Trial | None:
        """For a study that keeps notes: the trial that was submitted after the last note, once it
        has ended."""
        left, self._to_replay = self._to_replay, []
        return self._outlived(self._ended(left[-1])) if left and self._terms.job else None

    def _start(self, plan: Prepared) -> Trial:
        plan = replace(plan, record=replace(plan.record, batch=f"{self._journal.seed:x}"))
        store, stopped = self._project.store, False
        if self._terms.job:
            request = sweeps.filled_request(self._terms.job, plan.record.sweep)
            [trial] = submission.submit(store, plan, 1, request)
        else:
            trial, outcome = running.run(store, plan, unattended=True)
            stopped = outcome.asked_to_stop
        self._journal.trial_ids.append(trial.id)
        self.save()
        if stopped:
            raise StoppedError(trial.return_code or 1)
        return trial

    def _ended(self, trial: Trial) -> Trial:
        if trial.is_open and trial.job and not trial.owner:
            trial = submission.wait(self._project.store, trial)
            self.save()
        return trial

    def _outlived(self, trial: Trial) -> Trial:
        """A job that was cancelled, or lost its node, says nothing about its program."""
        if self._terms.job and trial.status != "completed" and not _is_own_fault(trial):
            raise StoppedError(trial.return_code or 1)
        return trial

    @property
    def notes(self) -> list[dict[str, Any]]:
        return self._journal.notes

    def note(self, entry: dict[str, Any]) -> None:
        """The trials so far are then not replayed: the notes stand for them."""
        self._journal.notes.append(entry)
        self._journal.noted = len(self._journal.trial_ids)
        self.save()

    def save(self) -> None:
        """The files that were written until now do not keep the study from going on."""
        journal.write(self._journal, self._path)

    def finish(self) -> None:
        """The same command will start a new study."""
        self._path.unlink(missing_ok=True)
