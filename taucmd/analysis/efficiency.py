"""The efficiencies of the POP methodology, for MPI, for OpenMP, and for both together."""

import re
from dataclasses import dataclass

import numpy as np

from taucmd.analysis.summary import rank_index
from taucmd.analysis.teams import Teams, teams_of
from taucmd.data.profile import (
    CORE_WAIT,
    MISSING_RANKS,
    MPI_WINDOW,
    MPI_WINDOW_CORE_WAIT,
    OPENMP_RUNTIME_GROUP,
    OPENMP_WAIT_GROUP,
    ROOT,
    Profile,
)
from taucmd.data.rows import Floats, Ints, sum_by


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


def _recorded(profile: Profile, key: str) -> Floats:
    shared = profile.metadata.shared.get(key, "")
    texts = (each.get(key, shared) for each in profile.metadata.by_thread)
    return np.array([float(t) if re.fullmatch(r"\d+\.\d+", t) else np.nan for t in texts])


def _by_thread(profile: Profile, wanted: list[bool], values: Floats) -> Floats:
    flat = profile.flat
    rows = np.flatnonzero(np.array(wanted)[flat.item])
    return sum_by(flat.thread[rows], values[rows], len(profile.threads))


def _mpi_windows(profile: Profile, metric: int) -> Floats:
    flat, functions = profile.flat, profile.functions
    exclusive = flat.exclusive[:, metric]
    outside = _by_thread(
        profile, [f.starts_or_ends_mpi for f in functions], flat.inclusive[:, metric]
    )
    # TAU's files do not say when MPI started. What its root timer has beside main is its own.
    is_root = [function.name == ROOT for function in functions]
    start_up = _by_thread(profile, is_root, np.where(flat.child_calls == 1, exclusive, 0))
    estimate = sum_by(flat.thread, exclusive, len(profile.threads)) - outside - start_up
    recorded = _recorded(profile, MPI_WINDOW)
    return np.where(np.isnan(recorded), estimate, recorded)


def _first_of_each_process(profile: Profile, threads: Ints) -> Ints:
    return threads[np.unique(profile.threads[threads, :2], axis=0, return_index=True)[1]]


def _of_threads(
    profile: Profile, teams: Teams, leaders: Ints, useful: Floats, runtime: float
) -> Factors:
    """`useful` is that of the ranks' `leaders`, with OpenMP's waits still in it."""
    functions = profile.functions
    in_openmp = np.array([f.group in (OPENMP_WAIT_GROUP, OPENMP_RUNTIME_GROUP) for f in functions])
    is_work = ~in_openmp & [not f.is_mpi for f in functions]
    by_thread = teams.by_thread((teams.region >= 0) & is_work[teams.function])
    by_thread[leaders] = useful - teams.by_thread(in_openmp[teams.function])[leaders]
    by_thread = np.clip(by_thread, 0, runtime)
    mean = float(by_thread.sum() / teams.sizes.sum())
    return Factors(mean, max(mean, float(by_thread.max())), runtime)


def efficiency(profile: Profile) -> Efficiency | None:
    """A rank is judged by the first thread of each of its processes that calls MPI."""
    metric, flat, functions = profile.time_metric, profile.flat, profile.functions
    if metric is None or profile.summarized or MISSING_RANKS in profile.metadata.shared:
        return None
    exclusive, teams = flat.exclusive[:, metric], teams_of(profile, metric)
    uses_mpi = any(function.is_mpi for function in functions)
    if uses_mpi:
        candidates = _by_thread(profile, [f.is_mpi for f in functions], flat.calls) > 0
        window = _mpi_windows(profile, metric)
        for_core = np.nan_to_num(_recorded(profile, MPI_WINDOW_CORE_WAIT))
    elif teams:
        candidates = teams.members
        window = sum_by(flat.thread, exclusive, len(profile.threads))
        for_core = _by_thread(profile, [f.name == CORE_WAIT for f in functions], exclusive)
    else:
        return None
    communicates = [f.is_mpi and not f.starts_or_ends_mpi for f in functions]
    in_mpi = _by_thread(profile, communicates, exclusive)
    leaders = _first_of_each_process(profile, np.flatnonzero(candidates))
    useful = np.maximum(window - in_mpi - for_core, 0)

    def by_rank(values: Floats) -> Floats:
        return sum_by(rank_index(profile)[leaders], values[leaders], len(profile.ranks))

    if (runtime := float(by_rank(window).max())) <= 0:
        return None
    return Efficiency(
        by_rank(window),
        by_rank(np.minimum(in_mpi, window)) if uses_mpi else None,
        by_rank(useful),
        _of_threads(profile, teams, leaders, useful[leaders], runtime) if teams else None,
    )
