"""What a search for the commit that made a program slow has shown."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from taucmd.analysis.causes import Shift
from taucmd.analysis.code_changes import SourceChange
from taucmd.analysis.sequential import REFUTING_GAIN, Ratio, lie_above, ratio_of
from taucmd.data.commits import Commit

Judgement = Literal["slower", "not slower", "inconclusive"]
Verdict = Literal[
    "found",  # one commit is slower than its parent
    "range",  # it is one of several, which could not be tested
    "not slower",  # BAD, than GOOD
    "unconfirmed",  # BAD is slower, but no single commit was shown to be
    "inconclusive",  # the noise hides whether BAD is slower
    "unfinished",  # the budget was spent
]

# A culprit with less than this share of the whole slowdown may not be the only one.
_MOST_OF_IT = 2 / 3


@dataclass
class Duel:
    """A race between an earlier commit and a later one."""

    earlier: Commit
    later: Commit
    margin: float  # the share by which a commit may be slower without being called so
    odds: float = REFUTING_GAIN  # against calling it slower by mistake
    rounds: list[list[float]] = field(default_factory=list)  # the seconds of both

    @property
    def ratio(self) -> Ratio:
        earlier, later = zip(*self.rounds, strict=True)
        return ratio_of(earlier, later)

    @property
    def judgement(self) -> Judgement:
        """It is slower if the interval lies above half the margin, and not if it lies below the
        margin. Every true ratio is thus some way from one of the two, so a duel comes to an end."""
        logs = np.array([math.log(later / earlier) for earlier, later in self.rounds])
        if lie_above(-logs, -math.log1p(self.margin)):
            return "not slower"
        is_slower = lie_above(logs, math.log1p(self.margin / 2), self.odds)
        return "slower" if is_slower else "inconclusive"


@dataclass
class Findings:
    """The search fills this in as it goes, so it is true wherever the search stops."""

    good: Commit
    bad: Commit
    commits: int  # after GOOD, up to BAD
    verdict: Verdict = "unfinished"
    whole: Duel | None = None  # of GOOD and BAD
    last: Duel | None = None  # of the culprit and its parent, or of the best guess at them
    suspects: list[Commit] = field(default_factory=list)  # the oldest first
    merges: list[Commit] = field(default_factory=list)  # that brought the culprit in
    branch: Judgement | None = None  # if the culprit is a merge: on what it merged, by itself
    skipped: dict[Commit, str] = field(default_factory=dict)  # each with the reason
    rest: tuple[Commit, Commit] | None = None  # where more of the slowdown seems to be

    @property
    def culprit(self) -> Commit | None:
        return self.suspects[0] if self.verdict == "found" else None

    @property
    def is_partly_explained(self) -> bool:
        if self.verdict not in ("found", "range") or not self.whole or not self.last:
            return False
        whole, part = (math.log(duel.ratio.value) for duel in (self.whole, self.last))
        return part < _MOST_OF_IT * whole and whole - part > self.whole.margin


@dataclass(frozen=True)
class Tested:
    commit: Commit
    trials: dict[str, float]  # the seconds of each that completed, by its label


@dataclass(frozen=True)
class Bisection:
    findings: Findings
    tested: list[Tested]  # in git's order
    shift: Shift | None  # of the functions, in the last duel that showed a slowdown
    source_changes: list[SourceChange]  # in the same
    notes: list[str]  # sentences on what was run
