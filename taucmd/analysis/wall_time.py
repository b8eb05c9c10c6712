"""What a run's wall time was spent in, as parts that add up to it.

A profile sums a rank's threads, so its times grow with their number, idle or not. Here a rank is
its main thread, which lasts as long as the rank does, and the parts are those of the mean rank.
"""

from dataclasses import dataclass

import numpy as np

from taucmd.analysis import summary
from taucmd.analysis.narrowing import Narrowing, narrowed
from taucmd.analysis.placement import Placements
from taucmd.analysis.runs import Run, as_run
from taucmd.analysis.teams import teams_of
from taucmd.data.columns import Floats, sum_by
from taucmd.data.functions import Function, Role
from taucmd.data.metadata import DEAD_RANKS, HOST_CPUS, MISSING_RANKS
from taucmd.data.numbering import combined, run_starts
from taucmd.data.profile import Profile, Unit
from taucmd.data.result import Result
from taucmd.errors import TauError

SHARED_CORES = "cores were shared"
_IDLE = 0.05  # of the run: a thread works alone if all others together run for less
_CROWDED, _LEAST_WAIT = 0.10, 0.05  # of the run, and in seconds


@dataclass(frozen=True)
class WallTime:
    run: Run
    functions: dict[Function, float]
    outside: float  # what no function has: the launcher, and waiting for the last rank to end
    core_wait: float = 0  # the rest of the run's time
    sampled: frozenset[Function] = frozenset()
    sample: float = 0  # the seconds that one sample adds
    has_launch: bool = True  # whether the run's time is that of its whole command
    flaw: str = ""  # why its time says nothing of other runs
    threads: int = 0  # that work at once, on all ranks
    hosts: int = 0
    cpus: int = 0  # of a host; 0 if unknown, as are the two before

    @property
    def seconds(self) -> float:
        return self.run.elapsed - self.core_wait


def _in_roles(profile: Profile, metric: int, *roles: Role) -> Floats:
    """For each thread."""
    rows = profile.summaries.by_role
    wanted = np.isin(rows.item, roles)
    return sum_by(rows.thread[wanted], rows.exclusive[wanted, metric], len(profile.threads))


def _by_function(profile: Profile, metric: int) -> Floats:
    """While a main thread is blocked, the time is that of the threads and processes that work for
    it. An OpenMP team does not count among them, as the main thread does its own share."""
    if len(profile.threads) == len(profile.ranks):
        return summary.functions(profile, metric).exclusive.mean
    rank, whole = profile.rank_of, _in_roles(profile, metric, *Role)
    firsts = run_starts(combined(*profile.threads[:, :2].T))  # of each process
    longest_first = firsts[np.lexsort((-whole[firsts], rank[firsts]))]
    mains = longest_first[run_starts(rank[longest_first])]
    is_helper = np.ones(len(rank), bool)
    if teams := teams_of(profile, metric):
        is_helper = ~teams.members
    is_helper[firsts] = True
    is_helper[mains] = False

    blocked = _in_roles(profile, metric, Role.OFF_CPU)
    idle = blocked + _in_roles(profile, metric, Role.OPENMP_IDLE)
    help_given = sum_by(rank, np.where(is_helper, whole - idle, 0), len(mains))
    covered = np.minimum(blocked[mains], help_given)
    of_work = np.where(is_helper, (covered / np.maximum(help_given, 1e-12))[rank], 0)
    of_work[mains] = 1
    of_idling = np.zeros(len(rank))
    of_idling[mains] = 1 - covered / np.maximum(blocked[mains], 1e-12)

    is_idling = profile.has_role((Role.OFF_CPU, Role.OPENMP_IDLE))
    seconds = np.zeros(len(profile.functions))
    for _, rows in profile.flat.each_group("Reading"):
        weights = np.where(is_idling[rows.item], of_idling[rows.thread], of_work[rows.thread])
        seconds += sum_by(rows.item, weights * rows.exclusive[:, metric], len(seconds))
    return seconds / len(mains)


def _flaw(whole: Result, profile: Profile, metric: int) -> str:
    if {MISSING_RANKS, DEAD_RANKS} & profile.metadata.shared.keys():
        return "some ranks left no data"
    placements, elapsed = Placements(profile), whole.elapsed or 0
    waits, running = placements.waiting, placements.ready - placements.waiting
    # A lone thread's wait can be taken out. Where there are more, the others wait for it in turn.
    if running.sum() - running.max() < _IDLE * elapsed:
        waits = waits - _in_roles(profile, metric, Role.CORE_WAIT)
    if waits.max() >= max(_CROWDED * elapsed, _LEAST_WAIT):
        return SHARED_CORES
    return ""


def wall_time(whole: Result, part: Narrowing) -> WallTime:
    result = narrowed(whole, part)
    run, profile = as_run(result), result.profile
    if profile is None or whole.profile is None:
        return WallTime(run, {}, run.elapsed)
    metric = profile.time_metric
    if metric is None or profile.metrics[metric].unit != Unit.SECONDS:
        raise TauError(
            f"{result.label} did not record wall time, which --predict needs. Measure the metric "
            "TIME. See: tau measurement edit --help"
        )
    seconds = _by_function(profile, metric)
    is_wait = profile.has_role([Role.CORE_WAIT])
    # A process that outlives its command has more time than the run.
    seconds = seconds * min(1, run.elapsed / max(seconds.sum(), 1e-12))
    counts, functions = summary.sample_counts(profile), summary.functions(profile, metric)
    is_blocked = profile.has_role([Role.OFF_CPU])
    is_sampled = (counts > 0) & (functions.calls.total == 0) & ~is_wait & ~is_blocked
    teams = teams_of(profile, metric)
    return WallTime(
        run,
        {profile.functions[n]: float(seconds[n]) for n in np.flatnonzero((seconds > 0) & ~is_wait)},
        outside=max(0.0, run.elapsed - float(seconds.sum())),
        core_wait=float(seconds[is_wait].sum()),
        sampled=frozenset(profile.functions[n] for n in np.flatnonzero(is_sampled)),
        sample=float(seconds[is_sampled].sum() / max(counts[is_sampled].sum(), 1)),
        has_launch=run.was_run_here and not profile.is_partial,
        flaw=_flaw(whole, whole.profile, metric),
        threads=int(teams.sizes.sum()) if teams else profile.rank_count,
        hosts=len(np.unique(Placements(profile).host)),
        cpus=int(np.nan_to_num(profile.metadata.numbers(HOST_CPUS)).max()),
    )
