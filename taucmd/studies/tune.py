"""Searches for the best variant, and then races it against the start.

The search picks the luckiest of many, so its times flatter its leader. Only the race's fresh runs
decide, and the search never sees their times.
"""

import random
import statistics
from dataclasses import dataclass

import numpy as np

from taucmd.analysis import comparison, search
from taucmd.analysis.races import Race, Standing
from taucmd.analysis.runs import as_run
from taucmd.analysis.search import Advice, Evidence
from taucmd.analysis.sequential import FEWEST_ROUNDS
from taucmd.analysis.tuning import SearchEnd, Step, Tuning
from taucmd.analysis.variants import START, Mask
from taucmd.errors import say
from taucmd.report import races
from taucmd.report import tuning_progress as progress
from taucmd.runner.project import Project
from taucmd.studies.builds import Builds
from taucmd.studies.study import Study
from taucmd.studies.trying import FIRST_RUNS, Subject, Trying

_ROUNDS_RESERVED = FEWEST_ROUNDS + 2
_MOST_RESERVED = 0.75  # of the budget. If a race needs more, it is left to a later command.


@dataclass(frozen=True)
class Limits:
    budget: float
    search_runs: int  # that worked
    rounds: int
    margin: float


class Tuner:
    def __init__(
        self,
        project: Project,
        study: Study,
        subject: Subject,
        builds: Builds | None,
        limits: Limits,
    ) -> None:
        self._project, self._study, self._subject = project, study, subject
        self._space, self._builds, self._limits = subject.space, builds, limits
        self._seed = study.random.getrandbits(64)
        self._trying = Trying(project, study, subject, builds)
        self._steps = self._trying.steps
        self._steps_before = len(self._steps)

    def _evidence(self) -> Evidence:
        evidence = Evidence([])
        for step in self._steps:
            if step.problem == "build" and self._builds:
                same_build = self._space.having(self._builds.values_of(self._values(step.variant)))
                evidence.unbuildable.update(set(np.flatnonzero(same_build).tolist()) - {START})
            elif step.problem:
                evidence.failed.add(step.variant)
            elif step.challenger is None:
                evidence.times.append((step.variant, step.seconds))
        return evidence

    def _values(self, variant: int) -> dict[str, str]:
        return self._space.values(variant)

    def _is_built(self) -> Mask:
        found = np.full(self._space.size, not self._builds)
        for build in self._builds.at_hand() if self._builds else ():
            found |= self._space.having(dict(build))
        return found

    def _cost(self, variant: int, is_built: Mask) -> float:
        """The seconds that a step with it is likely to take."""
        worked = [step for step in self._steps if not step.problem]
        own = [step for step in worked if step.variant == variant]
        run = statistics.median(step.seconds for step in own or worked) + self._trying.overhead
        return run + (self._builds.usual_seconds if self._builds and not is_built[variant] else 0)

    def _round_cost(self, challenger: int, is_built: Mask) -> float:
        return self._cost(START, is_built) + self._cost(challenger, is_built)

    def _has_time_for(self, seconds: float) -> bool:
        """Each command takes at least one step."""
        return len(self._steps) == self._steps_before or self._study.has_time_for(seconds)

    def _has_time_to_search(self, advice: Advice, variant: int, is_built: Mask) -> bool:
        for_race = _ROUNDS_RESERVED * self._round_cost(advice.leader, is_built)
        if for_race > _MOST_RESERVED * self._limits.budget:
            for_race = 0
        return self._has_time_for(self._cost(variant, is_built) + for_race)

    def _search_step(self, variant: int) -> None:
        say(progress.step_line(self._space, self._trying.step(variant)))
        if len(self._steps) == FIRST_RUNS:
            say(progress.rules(self._trying.time_limit, self._trying.expected))

    def _search(self) -> tuple[Advice, SearchEnd]:
        while len(self._steps) < FIRST_RUNS:
            if self._steps and not self._has_time_for(self._cost(START, self._is_built())):
                return Advice(START, 0, START), "budget"
            self._search_step(START)
        while True:
            evidence, is_built = self._evidence(), self._is_built()
            advice = search.advise(self._space, evidence, self._seed, is_built)
            if advice.next is None:
                return advice, "settled"
            if len(evidence.times) >= self._limits.search_runs:
                return advice, "runs"
            if not self._has_time_to_search(advice, advice.next, is_built):
                return advice, "budget"
            self._search_step(advice.next)

    def _sides(self, challenger: int) -> list[list[Step]]:
        """The start's steps and the challenger's, in the rounds that are whole."""
        raced = [step for step in self._steps if step.challenger == challenger]
        whole = raced[: len(raced) // 2 * 2]
        return [[step for step in whole if step.variant == side] for side in (START, challenger)]

    def _standing(self, challenger: int) -> Standing:
        a, b = ([step.seconds for step in side] for side in self._sides(challenger))
        return Standing(a, b, self._limits.margin)

    def _run_round(self, challenger: int) -> bool:
        """Or the rest of one that was interrupted. Returns whether the challenger worked."""
        rounds, done = divmod(sum(step.challenger == challenger for step in self._steps), 2)
        order = random.Random(f"{self._seed} {challenger} {rounds}").sample([START, challenger], 2)
        for variant in order[done:]:
            if (step := self._trying.step(variant, challenger)).problem:
                say(progress.step_line(self._space, step))
                return False
        return True

    def _race(self, challenger: int) -> bool:
        """Returns whether the challenger worked."""
        standing, is_announced = self._standing(challenger), False
        while not standing.rounds or standing.decision == "inconclusive":
            cost = self._round_cost(challenger, self._is_built())
            if standing.rounds >= self._limits.rounds or not self._has_time_for(cost):
                break
            if not is_announced:
                say(progress.race_opening(self._space, challenger))
                is_announced = True
            if not self._run_round(challenger):
                return False
            say(races.round_line(standing := self._standing(challenger)))
        return True

    def _race_result(self, challenger: int) -> Race | None:
        if not (standing := self._standing(challenger)).rounds:
            return None
        experiment = self._subject.experiment
        before, after = (
            [as_run(self._project.result(experiment, self._trying.trial_of(s))) for s in side]
            for side in self._sides(challenger)
        )
        return Race(standing, comparison.compare(before, after))

    def run(self) -> Tuning:
        """If the leader fails in its race, the search goes on without it."""
        while True:
            advice, end = self._search()
            challenger = advice.leader if advice.is_worth_a_race(self._limits.margin) else None
            if challenger is None or self._race(challenger):
                break
        race = None if challenger is None else self._race_result(challenger)
        given_up = search.hopeless_values(self._space, self._evidence())
        return Tuning(self._space, self._steps, end, challenger, race, given_up)
