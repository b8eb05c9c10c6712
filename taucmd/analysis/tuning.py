"""What a search for the best variant has shown."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from taucmd.analysis.races import Race
from taucmd.analysis.variants import START, Space

Problem = Literal["build", "launch", "failure", "timeout", "wrong"]
SearchEnd = Literal["settled", "runs", "budget"]
Verdict = Literal["faster", "same", "slower", "inconclusive", "unbeaten"]


def label(values: Mapping[str, str]) -> str:
    return " ".join(f"{k}='{v}'" if " " in v else f"{k}={v}" for k, v in values.items())


@dataclass(frozen=True)
class Step:
    """One try of a variant."""

    variant: int
    challenger: int | None  # the variant that raced the start; None in the search
    trial: int | None = None  # its number, unless nothing ran
    seconds: float = 0
    problem: Problem | None = None
    detail: str = ""  # says what went wrong, with the variant as its subject


@dataclass(frozen=True)
class Tried:
    """A variant that worked, with its times in the search."""

    variant: int
    seconds: list[float]
    trials: list[int | None]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass(frozen=True)
class Tuning:
    space: Space
    steps: Sequence[Step]
    search_end: SearchEnd
    challenger: int | None  # the search's leader, if it seemed to beat the start
    race: Race | None  # of the start and the challenger
    given_up: list[tuple[str, str]]  # the names and values that never worked

    @property
    def verdict(self) -> Verdict:
        if self.race:
            return self.race.standing.decision
        is_open = self.challenger is not None or self.search_end == "budget"
        return "inconclusive" if is_open else "unbeaten"

    @property
    def best(self) -> int:
        """Only a race unseats the start."""
        return self.challenger if self.challenger and self.verdict == "faster" else START

    @property
    def is_final(self) -> bool:
        return self.search_end == "settled" and self.verdict != "inconclusive"

    @cached_property
    def passed_over(self) -> list[Step]:
        return [step for step in self.steps if step.problem]

    @cached_property
    def tried(self) -> list[Tried]:
        """The fastest first."""
        failed = {step.variant for step in self.passed_over}
        found: dict[int, Tried] = {}
        for step in self.steps:
            if step.challenger is None and step.variant not in failed:
                each = found.setdefault(step.variant, Tried(step.variant, [], []))
                each.seconds.append(step.seconds)
                each.trials.append(step.trial)
        return sorted(found.values(), key=lambda each: each.median)

    @property
    def start(self) -> Tried:
        return next(each for each in self.tried if each.variant == START)

    def runs(self, in_race: bool) -> int:
        ran = (step for step in self.steps if step.trial is not None)
        return sum((step.challenger is not None) == in_race for step in ran)
