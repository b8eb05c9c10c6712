"""Tries one variant at a time: builds it, runs it, checks its result, and notes what happened."""

import math
import signal
import statistics
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from taucmd.analysis.outputs import Expected
from taucmd.analysis.tuning import Problem, Step, label
from taucmd.analysis.variants import START, Space
from taucmd.analysis.wording import seconds
from taucmd.data import record
from taucmd.errors import TauError
from taucmd.invocation import user_environment
from taucmd.model import trials
from taucmd.model.catalog import Experiment
from taucmd.model.trials import Trial
from taucmd.runner import trial as running
from taucmd.runner.execution import TIME_LIMIT
from taucmd.runner.project import Project
from taucmd.runner.trial import Prepared
from taucmd.studies import checks, sweeps
from taucmd.studies.builds import Builds
from taucmd.studies.study import Study

FIRST_RUNS = 2  # of the start. They show what varies in its output, and how long a run may take.
_LIMIT_FACTOR, _LIMIT_GRACE = 3, 5
_BUILD_LINES_SHOWN = 15


@dataclass(frozen=True)
class Subject:
    """What is tuned."""

    experiment: Experiment
    space: Space
    command: list[str]  # with {NAME} in it
    check: checks.Check | None
    timeout: float | None
    submitted: bool

    def command_of(self, variant: int) -> list[str]:
        return sweeps.filled(self.command, self.space.values(variant))

    def plan(self, variant: int) -> Prepared:
        command, values = self.command_of(variant), self.space.values(variant)
        return running.prepare(self.experiment, command, user_environment(), values, self.submitted)


def _failure_of(trial: Trial) -> str:
    number = (trial.return_code or 0) - 128
    if trial.ending:
        return f"was ended: {trial.ending}"
    if trial.return_code is None:
        return "never ran, as its job ended before it"
    if number in list(signal.Signals):
        return f"failed with exit status {trial.return_code} ({signal.Signals(number).name})"
    return f"failed with exit status {trial.return_code}"


class Trying:
    def __init__(self, project: Project, study: Study, subject: Subject, builds: Builds | None):
        self._project, self._study, self._subject, self._builds = project, study, subject, builds
        self.steps: list[Step] = []
        self._trials: dict[int, Trial] = {}  # by number
        self._overheads: list[float] = []  # seconds that each run cost beyond its program's
        self._recall()
        self.expected: Expected | None = None
        self._learn_output(self._first_outputs())
        self._left_behind = study.job_left_behind()

    def _recall(self) -> None:
        """The notes have ids, as trials can be renumbered."""
        ids = [note["trial"] for note in self._study.notes if note["trial"]]
        with self._project.store.read() as catalog:
            by_id = {trial.id: trial for trial in trials.with_ids(catalog, ids)}
        self._trials = {trial.number: trial for trial in by_id.values()}
        for note in self._study.notes:
            number = by_id[note["trial"]].number if note["trial"] else None
            if note["variant"] != START or not note["problem"]:
                self.steps.append(replace(Step(**note), trial=number))

    def trial_of(self, step: Step) -> Trial:
        assert step.trial is not None
        return self._trials[step.trial]

    def _output_of(self, trial: Trial) -> Path:
        return self._project.store.trial_folder(trial) / record.OUTPUT

    def _first_outputs(self) -> list[Path]:
        return [self._output_of(self.trial_of(step)) for step in self.steps[:FIRST_RUNS]]

    def _learn_output(self, outputs: list[Path]) -> None:
        if outputs and isinstance(self._subject.check, checks.ByOutput):
            self.expected = self._subject.check.expected(outputs, self._subject.space.values(START))

    @property
    def overhead(self) -> float:
        return statistics.fmean(self._overheads or [0])

    @property
    def time_limit(self) -> float:
        """A variant that takes several times as long as the start cannot win, hung or not."""
        if self._subject.timeout or len(self.steps) < FIRST_RUNS:
            return self._subject.timeout or math.inf
        longest = max(step.seconds for step in self.steps[:FIRST_RUNS])
        return _LIMIT_FACTOR * longest + _LIMIT_GRACE

    def _objection(self, trial: Trial) -> str:
        check, output = self._subject.check, self._output_of(trial)
        if isinstance(check, checks.ByCommand):
            return check.objection(output, trial.sweep)
        if len(self.steps) < FIRST_RUNS:
            self._learn_output([*self._first_outputs(), output])
        elif self.expected:
            return self.expected.difference(checks.text_of(output), trial.sweep)
        return ""

    def _judged(self, step: Step, trial: Trial) -> Step:
        self._trials[trial.number] = trial
        step = replace(step, trial=trial.number, seconds=trial.elapsed or 0)
        problem: Problem
        if trial.is_open:
            raise TauError(f"trial {trial.number} could not be finished. See: tau trial list")
        if trial.ending == TIME_LIMIT:
            after = f", after {seconds(trial.elapsed)}" if trial.elapsed else ""
            problem, detail = "timeout", f"was ended at its time limit{after}"
        elif trial.status != "completed":
            problem, detail = "failure", _failure_of(trial)
        else:
            problem, detail = "wrong", self._objection(trial)
        return replace(step, problem=problem, detail=detail) if detail else step

    def _tried(self, step: Step) -> Step:
        values = self._subject.space.values(step.variant)
        left, self._left_behind = self._left_behind, None
        if left and left.sweep == values and left.description == self._description(step):
            return self._judged(step, left)
        command = self._subject.command_of(step.variant)
        if self._builds and (failed := self._builds.provide(values, command)):
            whole = "".join(f"\n  {line}" for line in failed.lines[-_BUILD_LINES_SHOWN:])
            said = whole if step.variant == START and whole else f" {failed.complaint}"
            return replace(step, problem="build", detail=f"did not build:{said}")
        started = time.monotonic()
        try:
            plan = self._subject.plan(step.variant)
            about = replace(plan.record, description=self._description(step))
            trial = self._study.attempt(replace(plan, record=about, time_limit=self.time_limit))
        except TauError as error:
            if step.variant == START:
                raise
            return replace(step, problem="launch", detail=f"did not start: {error}")
        step = self._judged(step, trial)
        self._overheads.append(time.monotonic() - started - step.seconds)
        return step

    def _description(self, step: Step) -> str:
        return "tune, search" if step.challenger is None else "tune, race"

    def _start_failed(self, step: Step) -> TauError:
        what = f"the start, {label(self._subject.space.values(START))}, {step.detail}"
        if step.problem == "build":
            return TauError(f"{what}\nMend the build, or put values that work first in each sweep.")
        fix = "Put values that work first in each sweep."
        if step.problem == "timeout":
            fix = "Allow it more with --timeout."
        elif step.problem == "wrong" and self.expected:
            fix = "Name the lines that hold the result, with --check-lines PATTERN."
        elif step.problem == "wrong":
            fix = "The check must exit with 0 for the first values of the sweeps."
        elif self.steps:
            fix = "It worked before, and the same command goes on with this search."
        return TauError(f"{what.rstrip('.')}. {fix} See: tau trial show {step.trial} --output")

    def step(self, variant: int, challenger: int | None = None) -> Step:
        """Without a start that works, there is nothing to compare with."""
        step = self._tried(Step(variant, challenger))
        trial_id = None if step.trial is None else self.trial_of(step).id
        self._study.note({**asdict(step), "trial": trial_id})
        if variant == START and step.problem:
            if not self.steps:
                self._study.finish()
            raise self._start_failed(step)
        self.steps.append(step)
        return step
