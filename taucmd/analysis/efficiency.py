"""The efficiencies of the POP methodology, for MPI, for OpenMP, and for both together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from taucmd.analysis.teams import Teams, teams_of
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.functions import IN_OPENMP_RUNTIME, MPI_CALLS, Role
from taucmd.data.metadata import DEAD_RANKS, MISSING_RANKS, MPI_WINDOW, MPI_WINDOW_CORE_WAIT
from taucmd.data.numbering import combined, numbered, run_starts
from taucmd.data.profile import Profile

NOTABLE_CORE_WAIT = 0.05  # of the run: a report mentions more than this
_SHORTEST_PART = 0.8  # of the longest


@dataclass(frozen=True)
class Factors:
    """Of the useful seconds of some ranks or threads, in a run of `runtime` seconds."""

    mean_useful: float
    most_useful: float
    runtime: float

    @property
    def load_balance(self) -> float:
        return self.mean_useful / self.most_useful if self.most_useful else 1.0

    @property
    def communication(self) -> float:
        return self.most_useful / self.runtime

    @property
    def parallel(self) -> float:
        return self.load_balance * self.communication


@dataclass(frozen=True)
class Efficiency:
    """Between MPI_Init and MPI_Finalize, or else over the whole run. Arrays are seconds by rank."""

    window: Floats
    in_mpi: Floats | None  # None without MPI
    useful: Floats  # outside MPI, and not waiting for a core
    of_threads: Factors | None  # None without OpenMP's threads, whose waits are not useful either

    @property
    def runtime(self) -> float:
        return float(self.window.max())

    @property
    def mpi_share(self) -> float | None:
        return None if self.in_mpi is None else float(self.in_mpi.sum() / self.window.sum())

    @property
    def core_share(self) -> float:
        in_mpi = 0 if self.in_mpi is None else self.in_mpi.sum()
        return float(1 - (self.useful.sum() + in_mpi) / self.window.sum())

    @property
    def of_ranks(self) -> Factors:
        return Factors(float(self.useful.mean()), float(self.useful.max()), self.runtime)

    @property
    def overall(self) -> Factors:
        return self.of_threads or self.of_ranks

    @property
    def openmp(self) -> float:
        """What is left of the overall parallel efficiency once that of the ranks is taken out."""
        return self.overall.parallel / (self.of_ranks.parallel or 1)


def are_alike(lengths: Floats | Ints) -> bool:
    """Whether the ranks' parts of a run can be set against each other."""
    return bool(lengths.min() >= _SHORTEST_PART * lengths.max())


def _by_thread(profile: Profile, roles: Iterable[Role], values: Floats) -> Floats:
    """`values` go with the rows of the profile's summary by role."""
    rows = profile.summaries.by_role
    is_wanted = np.isin(np.arange(len(Role)), list(roles))[rows.item]
    return sum_by(rows.thread[is_wanted], values[is_wanted], len(profile.threads))


def _mpi_windows(profile: Profile, metric: int) -> Floats:
    recorded = profile.metadata.numbers(MPI_WINDOW)
    if not np.isnan(recorded).any():
        return recorded
    rows = profile.summaries.by_role
    exclusive = rows.exclusive[:, metric]
    outside = _by_thread(profile, [Role.MPI_START_OR_END], rows.inclusive[:, metric])
    # TAU's files do not say when MPI started. What its root timer has beside main is its own.
    start_up = _by_thread(profile, [Role.ROOT], np.where(rows.child_calls == 1, exclusive, 0))
    estimate = _by_thread(profile, Role, exclusive) - outside - start_up
    return np.where(np.isnan(recorded), estimate, recorded)


def _first_of_each_process(profile: Profile, threads: Ints) -> Ints:
    return threads[run_starts(combined(*profile.threads[threads, :2].T))]


def _callers_of_mpi(profile: Profile) -> Flags:
    """In a part of a run, a process may make no call. Its first thread stands for it then."""
    is_caller = _by_thread(profile, MPI_CALLS, profile.summaries.by_role.calls) > 0
    process = numbered(*profile.threads[:, :2].T)[0]
    is_silent = ~np.isin(process, process[is_caller])
    return is_caller | (is_silent & (profile.metadata.numbers(MPI_WINDOW) > 0))


def _of_threads(
    profile: Profile, teams: Teams, leaders: Ints, useful: Floats, runtime: float
) -> Factors:
    """`useful` is that of the ranks' `leaders`, with OpenMP's waits still in it."""
    exclusive = profile.summaries.by_role.exclusive[:, teams.metric]
    by_thread = teams.by_thread(~teams.has_role(IN_OPENMP_RUNTIME | MPI_CALLS))
    by_thread[leaders] = useful - _by_thread(profile, IN_OPENMP_RUNTIME, exclusive)[leaders]
    by_thread = np.clip(by_thread, 0, runtime)
    mean = float(by_thread.sum() / teams.sizes.sum())
    return Factors(mean, max(mean, float(by_thread.max())), runtime)


def efficiency(profile: Profile) -> Efficiency | None:
    """A rank is judged by the first thread of each of its processes that calls MPI."""
    metric = profile.time_metric
    lacks_ranks = {MISSING_RANKS, DEAD_RANKS} & profile.metadata.shared.keys()
    if metric is None or profile.summarized or lacks_ranks:
        return None
    teams, uses_mpi = teams_of(profile, metric), profile.has_role(MPI_CALLS).any()
    if not uses_mpi and not teams:
        return None
    rows = profile.summaries.by_role
    exclusive = rows.exclusive[:, metric]
    if teams and not uses_mpi:
        candidates = teams.members
        window = _by_thread(profile, Role, exclusive)
        for_core = _by_thread(profile, [Role.CORE_WAIT], exclusive)
    else:
        candidates = _callers_of_mpi(profile)
        window = _mpi_windows(profile, metric)
        for_core = np.nan_to_num(profile.metadata.numbers(MPI_WINDOW_CORE_WAIT))
    in_mpi = _by_thread(profile, MPI_CALLS - {Role.MPI_START_OR_END}, exclusive)
    leaders = _first_of_each_process(profile, np.flatnonzero(candidates))
    useful = np.maximum(window - in_mpi - for_core, 0)

    def by_rank(values: Floats) -> Floats:
        return sum_by(profile.rank_of[leaders], values[leaders], len(profile.ranks))

    if (runtime := float(by_rank(window).max())) <= 0:
        return None
    is_cut_in_time = profile.is_partial and np.isfinite(profile.metadata.numbers(MPI_WINDOW)).any()
    if is_cut_in_time and not are_alike(by_rank(window)):
        return None
    return Efficiency(
        by_rank(window),
        by_rank(np.minimum(in_mpi, window)) if uses_mpi else None,
        by_rank(useful),
        _of_threads(profile, teams, leaders, useful[leaders], runtime) if teams else None,
    )
