"""Builds commits, each in a fresh worktree, and prepares the trials that run there."""

import contextlib
import os
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from taucmd.data.commits import Commit
from taucmd.errors import TauError, say
from taucmd.model.catalog import Experiment
from taucmd.runner import launch, worktrees
from taucmd.runner import trial as running
from taucmd.runner.repository import Repository
from taucmd.runner.trial import Prepared
from taucmd.studies.bisect_files import Files
from taucmd.studies.commands import Command
from taucmd.studies.commit_search import UnusableError
from taucmd.studies.study import StoppedError

NOT_CHECKED_OUT, NOT_BUILT = "cannot be checked out", "does not build"

_LINES_SHOWN = 8


@dataclass(frozen=True)
class Recipe:
    """How every commit is built and run."""

    experiment: Experiment
    build: str | None  # for the shell
    command: Command
    environment: dict[str, str]
    is_submitted: bool


def excerpt(output: bytes) -> str:
    """From a compiler's first error on, or else the end."""
    lines = output.decode(errors="replace").strip().splitlines()
    errors = (at for at, line in enumerate(lines) if "error:" in line.lower())
    return "\n".join(lines[next(errors, -_LINES_SHOWN) :][:_LINES_SHOWN])


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    former = os.getcwd()
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(former)


class Builds:
    def __init__(self, repository: Repository, folder: Path, recipe: Recipe, files: Files) -> None:
        self._repository, self._folder = repository, folder
        self._recipe, self._files = recipe, files
        self._plans: dict[Commit, Prepared] = {}
        self.seconds = 0.0  # that the last build took
        self.empty_submodules: list[str] = []  # of the last commit that was checked out

    def checkout_of(self, commit: Commit) -> Path:
        """The folder above it is the commit's own too, for a build in ../build. All these paths
        have one length, as that of the environment can change a program's speed."""
        return self._folder / commit.id[:12] / (self._repository.top.name or "checkout")

    def has(self, commit: Commit) -> bool:
        return commit in self._plans

    @contextlib.contextmanager
    def inside(self, commit: Commit) -> Iterator[Prepared]:
        """A trial runs in the current folder, and so does its job."""
        with self._in_folder_of(commit):
            yield self._plans[commit]

    def _in_folder_of(self, commit: Commit) -> contextlib.AbstractContextManager[None]:
        """The user may be in a folder that no commit has, such as build/."""
        folder = self.checkout_of(commit) / self._repository.here
        folder.mkdir(parents=True, exist_ok=True)
        return working_in(folder)

    def _discard(self, commit: Commit) -> None:
        self._plans.pop(commit, None)
        worktrees.remove_all_in(self.checkout_of(commit).parent)

    def add(self, commit: Commit, kept: Collection[Commit]) -> None:
        """The worktrees that are not `kept` go, as builds can be large."""
        for other in [each for each in self._plans if each not in kept]:
            self._discard(other)
        started = time.monotonic()
        try:
            self._check_out(commit)
            with self._in_folder_of(commit):
                environment = {**self._recipe.environment, "PWD": os.getcwd()}
                self._build(commit, environment)
            self._files.copy_for_runs(self.checkout_of(commit))
            self._files.refuse_what_is_out_of_reach(self.checkout_of(commit))
            with self._in_folder_of(commit):
                self._plans[commit] = self._prepare(commit, environment)
        except UnusableError:
            self._discard(commit)
            raise
        finally:
            self.seconds = time.monotonic() - started

    def _check_out(self, commit: Commit) -> None:
        checkout = self.checkout_of(commit)
        try:
            self.empty_submodules = worktrees.add(self._repository.top, commit.id, checkout)
        except TauError as error:
            raise UnusableError(commit, NOT_CHECKED_OUT, str(error)) from None
        self._files.copy_for_build(checkout)

    def _build(self, commit: Commit, environment: dict[str, str]) -> None:
        if not self._recipe.build:
            return
        say(f"Building {commit.short}.")
        log = self.checkout_of(commit).parent / "tau-build.log"
        outcome = launch.run_unattended(["sh", "-c", self._recipe.build], environment, log)
        if outcome.asked_to_stop:
            raise StoppedError(outcome.return_code or 1)
        if outcome.return_code:
            raise UnusableError(commit, NOT_BUILT, excerpt(log.read_bytes()))

    def _prepare(self, commit: Commit, environment: dict[str, str]) -> Prepared:
        recipe = self._recipe
        words, variables = recipe.command.words, recipe.command.variables
        try:
            plan = running.prepare(
                recipe.experiment, words, environment, variables, recipe.is_submitted
            )
        except TauError as error:
            raise UnusableError(commit, "does not run", str(error)) from None
        # A build may change tracked files, but these are still this commit's runs.
        about = replace(plan.record, git_commit=commit.id, description=f"bisect, {commit.short}")
        return replace(plan, record=about)
