"""What a search for the commit that made a program slow has shown."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from taucmd.analysis.causes import Shift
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
# A commit that takes less than this share of the time of both ends probably gives up early. The
# commit that repairs it must not be blamed.
_TOO_FAST = 0.5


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
class Step:
    """Three commits of one line."""

    earlier: Commit
    middle: Commit
    later: Commit
    rounds: list[list[float]] = field(default_factory=list)  # the seconds of all three

    @property
    def _leanings(self) -> list[float]:
        """Above 0 where the middle was nearer to the later end."""
        return [math.log(middle / math.sqrt(a * b)) for a, middle, b in self.rounds]

    def is_decided(self, odds: float) -> bool:
        """If both halves are surely slower, either will do."""
        leanings = np.array(self._leanings)
        halves = np.diff(np.log(np.reshape(self.rounds, (-1, 3)))).T
        is_in_both = all(lie_above(half, 0) for half in halves)
        return is_in_both or lie_above(leanings, 0, odds) or lie_above(-leanings, 0, odds)

    @property
    def is_slow(self) -> bool:
        return statistics.median(self._leanings) > 0

    @property
    def is_too_fast(self) -> bool:
        return statistics.median(middle / min(a, b) for a, middle, b in self.rounds) < _TOO_FAST

    @property
    def left_out(self) -> float:
        """The logarithm of the slowdown in the half that the search leaves."""
        ratios = (b / middle if self.is_slow else middle / a for a, middle, b in self.rounds)
        return math.log(statistics.median(ratios))


@dataclass
class Findings:
    """The search fills this in as it goes, so it is true wherever the search stops."""

    whole: Duel  # of GOOD and BAD
    commits: int  # after GOOD, up to BAD
    verdict: Verdict = "unfinished"
    last: Duel | None = None  # of the culprit and its parent, or of the best guess at them
    suspects: list[Commit] = field(default_factory=list)  # the oldest first
    merges: list[Commit] = field(default_factory=list)  # that brought the culprit in
    branch: Judgement | None = None  # if the culprit is a merge: on what it merged, by itself
    skipped: dict[Commit, str] = field(default_factory=dict)  # each with the reason
    rest: tuple[Commit, Commit] | None = None  # where more of the slowdown seems to be

    @property
    def good(self) -> Commit:
        return self.whole.earlier

    @property
    def bad(self) -> Commit:
        return self.whole.later

    @property
    def is_placed(self) -> bool:
        return self.verdict in ("found", "range")

    @property
    def culprit(self) -> Commit | None:
        return self.suspects[0] if self.verdict == "found" else None

    def is_explained_by(self, duel: Duel) -> bool:
        """Any edit can cost a few percent, just by moving code in memory. So a commit that is less
        than twice the margin slower must also have half of the whole slowdown."""
        if duel.judgement != "slower":
            return False
        ratio = duel.ratio.value
        return ratio >= 1 + 2 * duel.margin or ratio >= math.sqrt(self.whole.ratio.value)

    @property
    def is_partly_explained(self) -> bool:
        if not self.is_placed or not self.last:
            return False
        whole, part = (math.log(duel.ratio.value) for duel in (self.whole, self.last))
        return part < _MOST_OF_IT * whole and whole - part > self.whole.margin


@dataclass(frozen=True)
class Tested:
    commit: Commit
    trials: dict[int, float]  # the seconds of each that was timed, by its number


@dataclass(frozen=True)
class Bisection:
    findings: Findings
    tested: list[Tested]  # in git's order
    shift: Shift | None  # at the culprit; until that is placed, from GOOD to a BAD that is slower
    same_program: str | None  # the name of an executable that GOOD and BAD had in common
    shared_source: str | None  # a file of the user's own checkout, whose code was run
