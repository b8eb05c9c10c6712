"""What the rules for findings work from, and what they give."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from taucmd.analysis import sampling_error, summary
from taucmd.analysis.efficiency import Efficiency, efficiency
from taucmd.analysis.short_names import display_names, short_names
from taucmd.analysis.teams import Teams, teams_of
from taucmd.data.columns import Flags, Floats
from taucmd.data.functions import MPI_CALLS, WORK, Role
from taucmd.data.profile import Profile
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result

COSTLY = 0.05  # the share of a run from which a loss is worth a sentence
NOISE_SECONDS = 0.01
SAVING = "{saving}"  # in a remedy, stands for the seconds that it could save
RANGE = "{range}"  # likewise, for the least and the most

_NAME_ROOM, _RIVAL_NAMES = 60, 100

Figures = dict[str, float | str | list[int] | None]


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    saving: float  # seconds of the run, at most; none of them is in another finding's
    function: str | None = None
    evidence: Figures = field(default_factory=dict)
    try_: str | None = None  # a command or a change


@dataclass(frozen=True)
class Claim:
    """A finding as its rule makes it, before its saving is set against those of its causes."""

    kind: str
    observation: str
    evidence: Figures
    remedy: str = ""
    saving: float = 0
    function: int | None = None
    try_: str | None = None
    least_saving: float | None = None  # A diagnosis has this.
    explained: frozenset[int] = frozenset()  # the functions whose time it says the cause of


@dataclass(frozen=True)
class Overhead:
    """A trial beside the baseline trials of the same command."""

    baseline: float  # their median seconds
    baseline_trials: int
    elapsed: float

    @property
    def fraction(self) -> float:
        return self.elapsed / self.baseline - 1


class Evidence:
    def __init__(
        self, result: Result, profile: Profile, metric: int, overhead: Overhead | None
    ) -> None:
        """`profile` is the result's, or the whole that it was narrowed from."""
        self.profile, self.metric, self.overhead = profile, metric, overhead
        self.label, self.core_wait_left_out = result.label, result.core_wait_left_out
        self.record, self.trace = result.record or TrialRecord(), result.trace
        self.functions = summary.functions(profile, metric)
        self.exclusive = self.functions.exclusive
        self.total = float(self.exclusive.mean.sum())
        self.is_mpi, self.is_code = profile.has_role(MPI_CALLS), profile.has_role(WORK)
        self.elapsed = Result("", None, profile).elapsed or 0
        # A function's time is summed over a rank's threads, which run side by side.
        self.to_elapsed = min(1, self.elapsed / self.total) if self.total else 1

    @cached_property
    def efficiency(self) -> Efficiency | None:
        return efficiency(self.profile)

    @cached_property
    def teams(self) -> Teams | None:
        return teams_of(self.profile, self.metric)

    @cached_property
    def _variances(self) -> Floats:
        return sampling_error.Samples(self.profile, self.metric).by_function()

    def error(self, function: int, statistic: str = "mean") -> float:
        """That of its exclusive time, from sampling."""
        return sampling_error.margin(
            float(self._variances[function]), self.profile.rank_count, statistic
        )

    def is_costly(self, time: float) -> bool:
        return time >= max(COSTLY * self.elapsed, NOISE_SECONDS)

    def largest(self, values: Floats, among: Flags) -> int:
        return int(np.argmax(np.where(among, values, -1)))

    def on_the_clock(self, function: int) -> float:
        """The most of a function's time that the run can wait for. A team's threads run side by
        side. Other threads may take turns, as Python's do."""
        if not self.teams:
            return min(float(self.exclusive.max[function]), self.elapsed)
        rows = summary.rows_of(self.profile, [function])
        return float(rows.exclusive[:, self.metric].max(initial=0))

    def mean_time_in(self, *roles: Role) -> float:
        return float(self.exclusive.mean[self.profile.has_role(roles)].sum())

    def name(self, function: int) -> str:
        """Shortened, but not to that of another function that matters."""
        rivals = np.argsort(-self.exclusive.total)[:_RIVAL_NAMES].tolist()
        names = display_names([self.profile.functions[each] for each in (function, *rivals)])
        return short_names(names, _NAME_ROOM)[0]


def file_and_line(file: str, line: int) -> str:
    return f"{file.rpartition('/')[2]}:{line}"
