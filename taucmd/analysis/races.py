"""What a race between two commands has shown."""

from dataclasses import dataclass
from functools import cached_property

from taucmd.analysis.comparison import Comparison, FunctionChange
from taucmd.analysis.sequential import Decision, Ratio, ratio_of


@dataclass(frozen=True)
class Standing:
    a_seconds: list[float]  # in each round
    b_seconds: list[float]
    margin: float  # the share by which they may differ and still be the same

    @property
    def rounds(self) -> int:
        return len(self.a_seconds)

    @cached_property
    def ratio(self) -> Ratio:
        return ratio_of(self.a_seconds, self.b_seconds)

    @property
    def decision(self) -> Decision:
        return self.ratio.decision(self.margin)


@dataclass(frozen=True)
class Race:
    standing: Standing
    comparison: Comparison  # of all its runs

    @property
    def causes(self) -> list[FunctionChange]:
        """The functions that changed as the whole did."""
        decision = self.standing.decision
        return [each for each in self.comparison.functions if each.verdict == decision]
