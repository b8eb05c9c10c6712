"""Finds the commit that made a command slow: checks what was asked, searches, and explains."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from taucmd.analysis import causes
from taucmd.analysis.bisection import Bisection, Duel, Findings, Step, Tested
from taucmd.analysis.runs import Run, as_run
from taucmd.analysis.sequential import ratio_of
from taucmd.data.commits import Commit
from taucmd.errors import TauError, UsageError, say, warn
from taucmd.model.trials import Trial
from taucmd.report.text.tables import printable
from taucmd.runner import trial as running
from taucmd.runner.project import Project
from taucmd.runner.repository import Repository
from taucmd.runner.trial import Prepared
from taucmd.studies import bisect_files, bisect_folder
from taucmd.studies.bisect_files import Files
from taucmd.studies.commit_builds import NOT_BUILT, NOT_CHECKED_OUT, Builds, Recipe, working_in
from taucmd.studies.commit_rounds import Rounds
from taucmd.studies.commit_search import OutOfTimeError, Search, UnusableError
from taucmd.studies.study import Study, Terms

_ROUNDS_TO_NAME_A_FUNCTION = 30  # at most
_MORE_ROUNDS = 5


@dataclass(frozen=True)
class Question:
    repository: Repository
    good: Commit
    bad: Commit
    skipped: list[Commit]  # by the user
    files: Files
    margin: float


def ends(repository: Repository, good: str, bad: str) -> tuple[Commit, Commit]:
    first, last = repository.commit(good), repository.commit(bad)
    if first == last:
        raise UsageError(f"{good} and {bad} are the same commit. GOOD is an earlier, faster one.")
    fork = repository.fork(first.id, last.id)
    if fork == last.id:
        raise UsageError(f"{good} comes after {bad}. Name the earlier, faster commit first.")
    if fork is None:
        raise UsageError(f"{good} and {bad} share no history. GOOD must be an ancestor of BAD.")
    if fork != first.id:
        raise UsageError(
            f"{good} is not an ancestor of {bad}. They parted at {Commit(fork).short}, so name "
            "that as GOOD."
        )
    return first, last


def _stand_in(question: Question, recipe: Recipe) -> Prepared:
    """It has all that must be the same for one bisect to continue another. The program is not built
    yet, so the settings are checked with another."""
    plan = running.prepare(
        recipe.experiment, ["sh"], recipe.environment, recipe.command.variables, recipe.is_submitted
    )
    asked = [question.good.id, question.bad.id, recipe.build, question.margin]
    words = [*recipe.command.words, ascii([*asked, question.files.state()])]
    return replace(plan, record=replace(plan.record, command=words))


class _Bisect:
    def __init__(
        self,
        project: Project,
        question: Question,
        recipe: Recipe,
        study: Study,
        folder: Path,
        stand_in: Prepared,
        show: Callable[[Findings, Duel | Step], None],
    ) -> None:
        self._project, self._question, self._recipe = project, question, recipe
        self._study, self._folder, self._show_round = study, folder, show
        self._notes = folder.with_suffix(".skipped")
        self._builds = Builds(question.repository, folder, recipe, question.files)
        self._rounds = Rounds(project, study, self._builds, self._notes, stand_in, self._check)
        self._order = question.repository.parents(question.bad.id, f"^{question.good.id}")
        self._found = Findings(Duel(question.good, question.bad, question.margin), len(self._order))
        for commit in question.skipped:
            self._rounds.pass_over(commit, "is named by --skip")
        self._runs: dict[int, Run] = {}  # by the trial's id

    def run(self) -> Bisection:
        found, question = self._found, self._question
        try:
            Search(found, question.repository, self._rounds.run, self._show).run()
            self._run_until_a_function_is_named()
        except OutOfTimeError:
            pass
        except UnusableError as error:
            raise self._refusal(error) from None
        if found.verdict != "unfinished":
            self._finish()
        duel = found.last if found.is_placed and found.last else found.whole
        shift = self._shift(duel) if duel.judgement == "slower" else None
        shared = self._shared_source(self._rounds.timed[found.good][0])
        return Bisection(found, self._tested(), shift, self._same_program(), shared)

    def _finish(self) -> None:
        self._study.finish()
        self._notes.unlink(missing_ok=True)

    def _show(self, event: Duel | Step | UnusableError) -> None:
        if not isinstance(event, UnusableError):
            if self._rounds.is_new:
                self._show_round(self._found, event)
            return
        self._rounds.note(event)
        if self._rounds.is_new:
            lines = event.output.splitlines()
            telling = [line for line in lines if "error:" in line.lower()][:1] or lines[-1:]
            said = "".join(f" It says: {line.strip()}" for line in telling)
            say(printable(f"Skipping {event.commit.short}, which {event.reason}.{said}"))

    def _programs_of(self, trial: Trial) -> dict[str, str | None]:
        """Each with its hash, but for interpreters and launchers."""
        ran = self._project.record(trial).executables
        return {path: digest for path, digest in ran.items() if not bisect_files.is_tool(path)}

    def _check(self, commit: Commit, trial: Trial) -> None:
        """Refuses a command that would run one program for all commits."""
        if commit != self._question.good:
            return
        programs = self._programs_of(trial)
        others = [path for path in programs if not bisect_folder.holding(path)]
        shared = [path for path in others if self._question.repository.relative(path)]
        may_run_the_commit = (
            len(others) < len(programs)
            or any(map(bisect_files.is_interpreter, self._recipe.command.words))
            or self._question.files.names_something_of(self._builds.checkout_of(commit))
        )
        if shared or (others and not may_run_the_commit):
            self._finish()
            raise TauError(
                f"the command ran {(shared or others)[0]}, which is outside the commit's worktree. "
                "So it would compare one program with itself. Name the program by its path from "
                "this folder, such as ./app."
            )
        if file := self._shared_source(trial):
            warn(f"GOOD ran code from {file} in your own checkout, which all commits will share.")

    def _shared_source(self, trial: Trial) -> str | None:
        """As when a library, or a Python package, is installed from there."""
        files = {function.file for function in self._run_of(trial).functions or ()}
        return min(filter(self._question.files.is_in_checkout, files), default=None)

    def _refusal(self, error: UnusableError) -> TauError:
        commit, question = error.commit, self._question
        name = {question.good: "GOOD", question.bad: "BAD"}.get(commit, "the commit")
        output = "".join(f"\n  {printable(line)}" for line in error.output.splitlines())
        if self._rounds.timed.get(commit):
            advice = "It ran well before. The same command tries again, and goes on."
        else:
            self._finish()
            advice = self._advice(error)
        return TauError(f"{name}, {commit.short}, {error.reason}.{output}\n{advice}")

    def _advice(self, error: UnusableError) -> str:
        if error.reason == NOT_CHECKED_OUT:
            return "Put that right, or name another commit."
        if empty := self._builds.empty_submodules:
            return f"Its submodule {empty[0]} is empty. Run: git submodule update --init"
        if error.reason == NOT_BUILT:
            return "It is built without your untracked files. If it needs one, add: --copy PATH"
        advice = "It runs without the files that git ignores. If it needs one, add: --copy PATH"
        if self._recipe.build:
            return advice
        return f"Its worktree is a fresh checkout. To build it, add: --build COMMAND\n{advice}"

    def _run_of(self, trial: Trial) -> Run:
        if trial.id not in self._runs:
            self._runs[trial.id] = as_run(self._project.result(self._recipe.experiment, trial))
        return self._runs[trial.id]

    def _shift(self, duel: Duel) -> causes.Shift:
        """From all the rounds that ran both commits."""
        earlier, later = self._rounds.side_by_side(duel.earlier, duel.later)
        before, after = ([self._run_of(trial) for trial in side] for side in (earlier, later))
        ratio = ratio_of([run.elapsed for run in before], [run.elapsed for run in after])
        ratio = ratio if ratio.value > 1 else duel.ratio
        return causes.shift(before, after, ratio, side_by_side=True)

    def _run_until_a_function_is_named(self) -> None:
        """The verdict stands, so these rounds are no part of its duel."""
        if not self._found.is_placed or not (duel := self._found.last):
            return
        for _ in range(len(duel.rounds), _ROUNDS_TO_NAME_A_FUNCTION, _MORE_ROUNDS):
            shift = self._shift(duel)
            if shift.causes or not shift.comparison.functions:
                return
            if not self._study.is_replaying:
                say(f"Running {_MORE_ROUNDS} more rounds, to see which function grew.")
            try:
                for _ in range(_MORE_ROUNDS):
                    self._rounds.run([duel.earlier, duel.later])
            except UnusableError:
                return

    def _tested(self) -> list[Tested]:
        """Commits before GOOD, where a merged branch began, come first."""
        places = {commit: at for at, commit in enumerate([self._question.good.id, *self._order])}
        timed = sorted(self._rounds.timed.items(), key=lambda pair: places.get(pair[0].id, -1))
        return [
            Tested(commit, {trial.number: trial.elapsed or 0 for trial in trials})
            for commit, trials in timed
        ]

    def _same_program(self) -> str | None:
        ends = (self._rounds.timed[end][0] for end in (self._question.good, self._question.bad))
        good, bad = map(self._programs_of, ends)
        if good and all(good.values()) and set(good.values()) == set(bad.values()):
            return os.path.basename(next(iter(good)))
        return None


def run(
    project: Project,
    question: Question,
    recipe: Recipe,
    terms: Terms,
    show: Callable[[Findings, Duel | Step], None],
) -> Bisection:
    """`show` is called after each new round."""
    stand_in = _stand_in(question, recipe)
    running.announce([stand_in])
    key = [recipe.experiment.id, stand_in.record.conditions()]
    with bisect_folder.claimed(project, key) as folder:
        # In the user's folder it would start anew whenever the user had built there.
        with working_in(folder):
            study = Study(project, "bisect", [stand_in], terms)
        return _Bisect(project, question, recipe, study, folder, stand_in, show).run()
