"""Runs commits in rounds for a bisect, and builds them when they are first needed.

A bisect that is resumed is handed the trials of its journal, and builds nothing for them. So that
it takes the same way, the commits that did not build are noted beside the journal.
"""

import contextlib
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.data.commits import Commit
from taucmd.errors import TauError, say
from taucmd.model.trials import Trial
from taucmd.runner.project import Project
from taucmd.runner.trial import Prepared
from taucmd.studies.commit_builds import Builds, excerpt
from taucmd.studies.commit_search import OutOfTimeError, UnusableError
from taucmd.studies.study import StoppedError, Study

# A commit hangs if its first run takes so many times the longest so far, and so many seconds.
_PATIENCE, _GRACE = 10, 5


class Rounds:
    def __init__(
        self,
        project: Project,
        study: Study,
        builds: Builds,
        notes: Path,
        stand_in: Prepared,
        check: Callable[[Commit, Trial], None],
    ) -> None:
        """`check` is called after the first run of each commit. `stand_in` is never run."""
        self._project, self._study, self._builds = project, study, builds
        self._notes, self._stand_in, self._check = notes, stand_in, check
        self._unbuilt: dict[str, str] = {}  # by its id, why a commit was skipped
        if not study.is_replaying:
            notes.unlink(missing_ok=True)
        with contextlib.suppress(FileNotFoundError, ValueError):
            self._unbuilt = json.loads(notes.read_text())
        self._seconds: dict[Commit, float] = {}  # that its last run cost, with all around it
        self._has_gone_on = False
        self.is_new = True  # The last round was not taken from the journal.
        self._done: list[dict[Commit, Trial]] = []

    @property
    def timed(self) -> dict[Commit, list[Trial]]:
        commits = dict.fromkeys(commit for done in self._done for commit in done)
        return {commit: self.side_by_side(commit)[0] for commit in commits}

    def side_by_side(self, *commits: Commit) -> list[list[Trial]]:
        """For each, its trials in the rounds that ran them all."""
        shared = [done for done in self._done if all(commit in done for commit in commits)]
        return [[done[commit] for done in shared] for commit in commits]

    def run(self, commits: Sequence[Commit]) -> list[float]:
        self._keep_to_budget(commits)
        for commit in commits:
            if commit not in self._seconds:
                self._try_out(commit, commits)
        done = {}
        for commit in self._study.random.sample(commits, len(commits)):
            self._build(commits, commits)
            done[commit] = self._run(commit)
        self._done.append(done)
        self._has_gone_on |= self.is_new
        return [done[commit].elapsed or 0 for commit in commits]

    def pass_over(self, commit: Commit, reason: str) -> None:
        """Only once the search comes to it, so that a resumed one takes the same way there."""
        self._unbuilt[commit.id] = reason

    def note(self, error: UnusableError) -> None:
        """A run that failed is in the journal already."""
        if error.commit not in self._seconds:
            self._unbuilt[error.commit.id] = error.reason
            self._notes.write_text(json.dumps(self._unbuilt))

    def _keep_to_budget(self, commits: Sequence[Commit]) -> None:
        """Each command runs one round at least, or a small budget would never get anywhere."""
        usual = max(self._seconds.values(), default=0)
        runs = sum(self._seconds.get(commit, 2 * usual) for commit in commits)
        builds = self._builds.seconds * sum(not self._builds.has(commit) for commit in commits)
        if self._has_gone_on and not self._study.has_time_for(runs + builds):
            raise OutOfTimeError

    def _build(self, commits: Sequence[Commit], kept: Sequence[Commit]) -> None:
        for commit in () if self._study.is_replaying else commits:
            if self._builds.has(commit):
                continue
            try:
                self._builds.add(commit, kept)
            except UnusableError as error:
                if commit not in self._seconds:
                    raise
                raise TauError(
                    f"{commit.short} ran before, but now it {error.reason}. Once that is put "
                    f"right, the same command goes on.\n{error.output}"
                ) from None

    def _try_out(self, commit: Commit, kept: Sequence[Commit]) -> None:
        """The first run of a commit is not timed. It shows that it runs, and fills the caches."""
        if reason := self._unbuilt.get(commit.id):
            self.is_new = not self._study.is_replaying
            raise UnusableError(commit, reason)
        self._build([commit], kept)
        times = [each.elapsed or 0 for done in self._done for each in done.values()]
        try:
            trial = self._run(commit, _PATIENCE * max(times) + _GRACE if times else None)
        except StoppedError:
            if self._done:  # It is neither GOOD nor BAD.
                say(f"If {commit.short} does not come to an end, add: --skip {commit.short}")
            raise
        if self.is_new:
            self._check(commit, trial)

    def _run(self, commit: Commit, time_limit: float | None = None) -> Trial:
        self.is_new, started = not self._study.is_replaying, self._study.seconds
        if self.is_new:
            with self._builds.inside(commit) as plan:
                trial = self._study.run(replace(plan, time_limit=time_limit))
        else:
            trial = self._study.run(replace(self._stand_in, time_limit=time_limit))
            if self._project.record(trial).git_commit != commit.id:
                raise TauError("the last such bisect took another way. To start anew, add --fresh.")
        self._seconds[commit] = max(self._study.seconds - started, trial.elapsed or 0)
        if trial.status != "completed":
            log = self._project.store.trial_folder(trial) / record.OUTPUT
            output = excerpt(log.read_bytes()) if log.exists() else ""
            how = trial.ending or f"exit status {trial.return_code}"
            raise UnusableError(commit, f"fails in trial {trial.number} ({how})", output)
        return trial
