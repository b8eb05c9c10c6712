"""Finds the commit that made a program slow. It knows nothing of git, builds or trials.

It halves one line of commits, each of which is a parent of the next. A step runs both ends and the
middle in each round, and asks which end the middle is nearer to. So it needs no figure from an
earlier step, when the machine may have been busier. A step is decided on little evidence, as the
commit that the steps lead to must then lose a race against its parent on fresh runs. If it does
not, the steps are taken again with more evidence.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Protocol

from taucmd.analysis.bisection import Duel, Findings, Judgement, Step
from taucmd.analysis.sequential import REFUTING_GAIN
from taucmd.data.commits import Commit

MOST_ROUNDS = 400  # of a duel

# For each attempt: the odds against a wrong step that decide it, the most rounds that a step gets,
# and the most for the duel at its end.
_ATTEMPTS = ((6, 15, 60), (100, 40, 150), (1000, 120, MOST_ROUNDS))
_ODDS_AGAINST_FALSE_BLAME = 200 * len(_ATTEMPTS)  # so 200 for all attempts together


class UnusableError(Exception):
    """A commit cannot be timed."""

    def __init__(self, commit: Commit, reason: str, output: str = "") -> None:
        self.commit = commit
        self.reason = reason  # such as "does not build"
        self.output = output  # a few lines of what its build or its run printed


class OutOfTimeError(Exception):
    """The budget is spent."""


class Lines(Protocol):
    def between(self, earlier: Commit, later: Commit) -> list[Commit]:
        """With both. Each is a parent of the next."""

    def merged_by(self, merge: Commit, parent: Commit) -> list[list[Commit]]:
        """For each of its other parents, the line that leads there from where they parted."""


class Search:
    def __init__(
        self,
        findings: Findings,
        lines: Lines,
        run_round: Callable[[Sequence[Commit]], list[float]],
        show: Callable[[Duel | Step | UnusableError], None],
    ) -> None:
        """`run_round` runs each commit once, and gives their seconds. `show` is told of each round,
        and of each commit that is skipped."""
        self._found, self._lines, self._run_round = findings, lines, run_round
        self._margin, self._show = findings.whole.margin, show
        self._duels = {(findings.good, findings.bad): findings.whole}
        self._steps: dict[tuple[Commit, Commit, Commit], Step] = {}

    def run(self) -> None:
        """Raises UnusableError for a commit that the search cannot do without."""
        found = self._found
        self._fight(found.whole)
        if (judgement := found.whole.judgement) != "slower":
            found.verdict = judgement
            return
        duel, steps = self._search(self._lines.between(found.good, found.bad))
        if found.is_partly_explained:
            before = sum(step.left_out for step in steps if not step.is_slow)
            after = sum(step.left_out for step in steps if step.is_slow)
            if before > max(after, 0):
                found.rest = found.good, duel.earlier
            elif after > 0:
                found.rest = duel.later, found.bad

    def _search(self, line: list[Commit]) -> tuple[Duel, list[Step]]:
        """The last of the line is known to be slower than the first. Returns the last duel on this
        line, and the steps that led to it."""
        found = self._found
        for odds, most_rounds, most_of_duel in _ATTEMPTS:
            earlier, steps = self._narrow(line, odds, most_rounds)
            found.last = duel = self._duel(earlier, found.suspects[-1], _ODDS_AGAINST_FALSE_BLAME)
            self._fight(duel, most_of_duel)
            if found.is_explained_by(duel):
                break
        if not found.is_explained_by(duel):
            found.verdict = "unconfirmed"
        elif len(found.suspects) > 1:
            found.verdict = "range"
        else:
            self._look_into(duel)
        return duel, steps

    def _look_into(self, duel: Duel) -> None:
        """A merge is the culprit only if no branch that it merged is slow by itself."""
        found = self._found
        branches = self._lines.merged_by(duel.later, duel.earlier)
        judgements = []
        for branch in branches:
            judgements.append(self._judge(branch))
            if judgements[-1] == "slower":
                found.merges.append(duel.later)
                self._search(branch)
                if found.verdict != "unconfirmed":
                    return
                found.merges.pop()
                break
        if branches:
            found.branch = next((j for j in judgements if j != "not slower"), "not slower")
        found.verdict, found.suspects, found.last = "found", [duel.later], duel

    def _judge(self, branch: list[Commit]) -> Judgement:
        if len(branch) == 1:  # It has a history of its own, with nothing to race it against.
            return "inconclusive"
        duel = self._duel(branch[0], branch[-1])
        try:
            self._fight(duel)
        except UnusableError as error:
            self._skip(error)
            return "inconclusive"
        return duel.judgement

    def _narrow(
        self, line: list[Commit], odds: float, most_rounds: int
    ) -> tuple[Commit, list[Step]]:
        """Until one suspect is left, or only skipped ones before it. Returns the commit before the
        suspects, and the steps."""
        self._found.suspects, taken = line[1:], []
        while (at := self._next_to_test(line)) is not None:
            three = line[0], line[at], line[-1]
            step = self._steps.setdefault(three, Step(*three))
            try:
                self._take(step, odds, most_rounds)
            except UnusableError as error:
                if error.commit != step.middle:
                    raise
                self._skip(error)
                continue
            taken.append(step)
            line = line[: at + 1] if step.is_slow else line[at:]
            self._found.suspects = line[1:]
        return line[0], taken

    def _next_to_test(self, line: list[Commit]) -> int | None:
        """The one that is furthest from the ends and from skipped commits, which come in runs."""
        known = [at for at, commit in enumerate(line[1:-1], 1) if commit in self._found.skipped]
        start, end = max(pairwise([0, *known, len(line) - 1]), key=lambda gap: gap[1] - gap[0])
        return (start + end) // 2 if end - start > 1 else None

    def _take(self, step: Step, odds: float, most_rounds: int) -> None:
        while not step.is_decided(odds) and len(step.rounds) < most_rounds:
            step.rounds.append(self._run_round([step.earlier, step.middle, step.later]))
            self._show(step)
        if step.is_too_fast:
            raise UnusableError(step.middle, "takes under half the time, so it may do less work")

    def _duel(self, earlier: Commit, later: Commit, odds: float = REFUTING_GAIN) -> Duel:
        """Two commits that have raced before keep their rounds and their terms."""
        return self._duels.setdefault((earlier, later), Duel(earlier, later, self._margin, odds))

    def _fight(self, duel: Duel, most_rounds: int = MOST_ROUNDS) -> None:
        while duel.judgement == "inconclusive" and len(duel.rounds) < most_rounds:
            duel.rounds.append(self._run_round([duel.earlier, duel.later]))
            self._show(duel)

    def _skip(self, error: UnusableError) -> None:
        self._found.skipped[error.commit] = error.reason
        self._show(error)
