"""Gathers the trials of one command along the commits that lead to HEAD."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from taucmd.analysis import history as analysis
from taucmd.analysis.history import History, Point
from taucmd.analysis.runs import Run, as_run
from taucmd.data.commits import Commit
from taucmd.data.record import TrialRecord
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.trials import Trial
from taucmd.runner.project import Project
from taucmd.runner.repository import Repository
from taucmd.runner.revisions import DIRTY
from taucmd.studies import bisect_files, bisect_folder

MOST_COMMITS = 1000


@dataclass(frozen=True)
class _Entry:
    trial: Trial
    about: TrialRecord

    @property
    def commit(self) -> str:
        return self.about.git_commit or ""

    @property
    def bisect(self) -> str | None:
        """The bisect that it was a part of, which had a build command of its own."""
        return self.about.batch if bisect_folder.holding(self.about.directory) else None


class _Sieve:
    """Keeps some trials, and the reason for each of the others."""

    def __init__(self, entries: list[_Entry]) -> None:
        self.kept = entries
        self.left_out: dict[str, list[int]] = defaultdict(list)

    def drop(self, reason_for: Callable[[_Entry], str | None]) -> None:
        judged = [(entry, reason_for(entry)) for entry in self.kept]
        self.kept = [entry for entry, reason in judged if not reason]
        for entry, reason in judged:
            if reason:
                self.left_out[reason].append(entry.trial.number)


def _why_unplaced(entry: _Entry, ancestors: Collection[str], repository_note: str) -> str | None:
    if entry.trial.status != "completed" or not entry.trial.elapsed:
        return "did not complete"
    if not entry.commit:
        return "had no commit"
    if entry.commit.endswith(DIRTY):
        return "had uncommitted changes"
    return None if entry.commit in ancestors else f"ran at no ancestor of HEAD{repository_note}"


def _place(repository: Repository, directory: str) -> Path:
    """Relative to the top of its checkout, which may have been another, as in CI."""
    if (inside := repository.relative(directory)) is not None:
        return inside
    parts = Path(directory).parts[1:]
    tails = (Path(*parts[at:]) for at in range(len(parts) + 1))
    return next(tail for tail in tails if (repository.top / tail).is_dir())


def _why_unlike(entry: _Entry, model: _Entry, place: Callable[[str], Path]) -> str | None:
    if entry.bisect != model.bisect:
        return "ran outside this bisect" if model.bisect else "ran in a bisect"
    if entry.about.command != model.about.command:
        return analysis.ANOTHER_COMMAND
    if not model.bisect and place(entry.about.directory) != place(model.about.directory):
        return "ran in another folder"
    ours, theirs = (replace(each.about, directory="").conditions() for each in (entry, model))
    different = (key for key in (*theirs, *ours) if ours.get(key) != theirs.get(key))
    return next((f"differed in {key}" for key in different), None)


def _why_superseded(entry: _Entry, latest: _Entry) -> str | None:
    """A bisect can build one commit twice, but does so in the same way."""
    now = {os.path.basename(path): digest for path, digest in latest.about.executables.items()}
    was = {os.path.basename(path): digest for path, digest in entry.about.executables.items()}
    is_same = entry.bisect or all(now.get(name, digest) == digest for name, digest in was.items())
    return None if is_same else "ran an older build of the same commit"


def _best_line(parents: dict[str, list[str]], measured: Collection[str]) -> list[str]:
    """Of the lines that end at HEAD, the one with the most measured commits. Commits on two
    branches do not have each other's changes, so between them a time would seem to jump."""
    scores: dict[str, int] = {}
    previous: dict[str, str | None] = {}
    for commit, own in parents.items():
        best = max((each for each in own if each in scores), key=scores.__getitem__, default=None)
        previous[commit] = best
        scores[commit] = (scores[best] if best else 0) + (commit in measured)
    line = [next(reversed(parents))]
    while earlier := previous[line[-1]]:
        line.append(earlier)
    return line[::-1]


def _same_program(repository: Repository, entries: list[_Entry]) -> str | None:
    """Then it was probably not built again."""
    ran = {
        (path, digest)
        for entry in entries
        for path, digest in entry.about.executables.items()
        if repository.relative(path) and not bisect_files.is_tool(path)
    }
    has_commits = len({entry.commit for entry in entries}) > 1
    return os.path.basename(min(ran)[0]) if len(ran) == 1 and has_commits else None


def _nothing_to_show(sieve: _Sieve) -> TauError:
    reasons = "; ".join(f"{len(numbers)} {reason}" for reason, numbers in sieve.left_out.items())
    return TauError(
        f"no trial belongs in a history: {reasons}. Commit, build, and run: tau trial create "
        "--repeat 3 COMMAND"
    )


def _model(sieve: _Sieve, named: Trial | None) -> _Entry:
    """The trial that the others must be like."""
    if named is None:
        if not sieve.kept:
            raise _nothing_to_show(sieve)
        return max(sieve.kept, key=lambda entry: (not entry.bisect, entry.trial.id))
    for reason, numbers in sieve.left_out.items():
        if named.number in numbers:
            raise TauError(f"trial {named.number} {reason}. Name another. See: tau trial list")
    return next(entry for entry in sieve.kept if entry.trial.id == named.id)


def _points(
    repository: Repository, parents: dict[str, list[str]], since: Commit | None, sieve: _Sieve
) -> list[Point]:
    if since:
        later = {since.id, *repository.parents("--ancestry-path", f"{since.id}..HEAD")}
        parents = {commit: own for commit, own in parents.items() if commit in later}
        sieve.drop(lambda e: None if e.commit in later else f"ran before {since.short}")
    line = _best_line(parents, {entry.commit for entry in sieve.kept})
    depths = {commit: depth for depth, commit in enumerate(line)}
    sieve.drop(lambda entry: None if entry.commit in depths else "ran on a parallel branch")
    latest = {entry.commit: entry for entry in sorted(sieve.kept, key=lambda e: e.trial.id)}
    sieve.drop(lambda entry: _why_superseded(entry, latest[entry.commit]))
    times: dict[str, dict[int, float]] = {
        c: {} for c in [*filter(latest.get, line)][-MOST_COMMITS:]
    }
    sieve.drop(
        lambda e: None if e.commit in times else f"ran before the last {MOST_COMMITS} commits"
    )
    if not sieve.kept:
        raise _nothing_to_show(sieve)
    for entry in sieve.kept:
        times[entry.commit][entry.trial.number] = entry.trial.elapsed or 0
    return [Point(c, depths[c.id], times[c.id]) for c in repository.commits([*times])]


def gather(
    project: Project, repository: Repository, like: str | None, since: str | None, limit: int
) -> History:
    """`like` names a trial. Functions are read for `limit` commits, or for all if that is 0."""
    head, first = repository.commit("HEAD"), repository.commit(since) if since else None
    if first and repository.fork(first.id, head.id) != first.id:
        raise TauError(f"--since: {since} is not an ancestor of HEAD. See: git log --oneline")
    with project.store.read() as catalog:
        experiment, named = trials.find_one(catalog, like)
        is_selected = experiment == catalog.selected_or_none()
        found = {trial.number: trial for trial in trials.of_experiment(catalog, experiment)}
    sieve = _Sieve([_Entry(trial, project.record(trial)) for trial in found.values()])
    parents = repository.parents(head.id)
    note = " in this shallow clone" if repository.is_shallow else ""
    sieve.drop(lambda entry: _why_unplaced(entry, parents, note))
    model = _model(sieve, named if like else None)
    place = cache(lambda directory: _place(repository, directory))
    sieve.drop(lambda entry: _why_unlike(entry, model, place))
    points = _points(repository, parents, first, sieve)

    @cache
    def read(number: int) -> Run:
        return as_run(project.result(experiment, found[number]))

    course, changes = analysis.changes_in(points, read)
    functions = analysis.functions_of(analysis.worth_showing(points, changes, limit), read)
    same = _same_program(repository, sieve.kept)
    command, prefix = model.about.command, "" if is_selected else f"{experiment.name}:"
    return History(command, prefix, points, course, changes, functions, sieve.left_out, same)
