"""Findings about OpenMP: threads that wait for each other, and time with one thread at work."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from taucmd.analysis import sampling_error, summary
from taucmd.analysis.findings.evidence import (
    NOISE_SECONDS,
    SAVING,
    Claim,
    Evidence,
    Figures,
    file_and_line,
)
from taucmd.analysis.teams import Teams
from taucmd.analysis.wording import counted, seconds
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.functions import IN_OPENMP_RUNTIME, MPI_CALLS, OPENMP_WAITS, Role
from taucmd.data.lines import SharedWork

_AT_WORK = frozenset(Role) - IN_OPENMP_RUNTIME - {Role.CORE_WAIT}
_SERIAL = 0.1  # of the run
_SHORT_REGION = 50e-6  # seconds


class _Waits(NamedTuple):
    region: int
    by_thread: Floats
    mean: float  # over a team's threads, and then over ranks


def _waits(teams: Teams, roles: Iterable[Role]) -> _Waits:
    """In the region that has the most of such waiting."""
    rows = teams.has_role(roles)
    region = int(sum_by(teams.region[rows], teams.time[rows], 1).argmax())
    waits = teams.by_thread(rows & (teams.region == region))
    return _Waits(
        region, waits, float((waits / teams.sizes[teams.rank_of]).sum() / len(teams.sizes))
    )


def _uneven_work(run: Evidence, region: int, team: Ints) -> tuple[SharedWork, Floats] | None:
    """The region's most uneven loop or line, if the samples prove it so, and each thread's time."""
    profile = run.profile
    rows = profile.work_rows.of_threads(np.isin(np.arange(len(profile.threads)), team)).whole()
    best, most = None, 0.0
    for index, work in enumerate(profile.shared_work):
        if work.region != region:
            continue
        own = rows.where(np.flatnonzero(rows.item == index))
        times, counts = (
            sum_by(own.thread, values, len(team))
            for values in (own.exclusive[:, run.metric], own.calls)
        )
        ends = (times.argmax(), times.argmin())
        variance = sum(sampling_error.variance_of_count(times[end], counts[end]) for end in ends)
        excess = times.max() - times.mean()
        if np.ptp(times) > sampling_error.margin(variance) and excess > most:
            best, most = (work, times), excess
    return best


def _better_schedule(work: SharedWork) -> str | None:
    if not work.directive:
        return None
    where = f"the loop at {file_and_line(work.file, work.line)}"
    if "dynamic" in work.directive.lower() or "guided" in work.directive.lower():
        return f"smaller chunks, or the longest iterations first, in {where}"
    return f"schedule(dynamic) on {where}"


def _imbalance(run: Evidence, teams: Teams) -> Iterator[Claim]:
    region, waits, saving = _waits(teams, OPENMP_WAITS - {Role.OPENMP_LOCK_WAIT})
    if not run.is_costly(saving):
        return
    inside = teams.region == region
    rank = teams.rank_of[waits.argmax()]
    team = np.flatnonzero((teams.rank_of == rank) & (teams.by_thread(inside) > 0))
    times = teams.by_thread(inside & teams.has_role(_AT_WORK))[team]
    evidence: Figures = {"seconds": saving, "rank": int(run.profile.ranks[rank])}
    subject, try_ = f"in {run.name(region)}", None
    uneven = _uneven_work(run, region, team)
    if uneven and uneven[1].max() - uneven[1].mean() >= waits[team].mean() / 3:
        work, times = uneven
        place = (
            f"the {'loop' if work.directive else 'code'} at {file_and_line(work.file, work.line)}"
        )
        subject, try_ = f"{place} is uneven, {subject}", _better_schedule(work)
        evidence |= {"file": work.file, "line": work.line}
    of_rank = f" of rank {run.profile.ranks[rank]}" if run.profile.rank_count > 1 else ""
    most, least = (run.profile.threads[team[end], 2] for end in (times.argmax(), times.argmin()))
    evidence |= {"most": times.max(), "least": times.min()}
    if times.max() - times.mean() >= waits[team].mean() / 3:
        text = (
            f"Thread imbalance: {subject}: thread {most}{of_rank} works {seconds(times.max())} "
            f"there, and thread {least} only {seconds(times.min())}."
        )
        remedy = f"Spreading it evenly could save {SAVING}."
    else:
        text = (
            f"Waiting at barriers: {subject}, the mean thread waits {seconds(saving)}, though all "
            "have about the same work in total."
        )
        rows = summary.rows_of(run.profile, [region])
        calls = rows.calls[rows.thread == team[0]].sum()
        cure = "They are slow by turns: evening that out"
        if calls and times.mean() / calls < _SHORT_REGION:
            each = seconds(times.mean() / calls)
            cure = f"It runs {counted(calls, 'time')}, for {each} each: fewer, longer regions"
        remedy = f"{cure} could save up to {SAVING}."
    yield Claim("thread_imbalance", text, evidence, remedy, saving, region, try_)


def _locks(run: Evidence, teams: Teams) -> Iterator[Claim]:
    region, waits, saving = _waits(teams, [Role.OPENMP_LOCK_WAIT])
    at_locks = run.profile.has_role([Role.OPENMP_LOCK_WAIT])
    error = sum(run.error(lock) for lock in np.flatnonzero(at_locks).tolist()) / teams.sizes.mean()
    if run.is_costly(saving - error):
        yield Claim(
            "lock_wait",
            f"Waiting for locks: in {run.name(region)}, threads wait up to {seconds(waits.max())} "
            "for locks and critical sections.",
            {"seconds": saving, "most": waits.max(), "error": error},
            f"Holding them less could save {SAVING}.",
            saving,
            region,
        )


def _serial(run: Evidence, teams: Teams) -> Iterator[Claim]:
    """By the threads that start regions: the others are idle between them."""
    profile, totals = run.profile, run.profile.summaries.tree
    waits = MPI_CALLS | {Role.OFF_CPU, Role.DEVICE_CALL}
    computes = profile.has_role(_AT_WORK - waits)[profile.paths.function]
    is_serial = computes & (profile.summaries.regions < 0)
    of_all_threads = totals.exclusive[is_serial[totals.item], run.metric].sum()
    if of_all_threads / len(teams.sizes) < _SERIAL * run.elapsed:
        return
    rows = profile.tree.of_items(is_serial)
    rows = rows.where((teams.members & (profile.threads[:, 2] == 0))[rows.thread])
    functions, values = profile.paths.function[rows.item], rows.exclusive[:, run.metric]
    times = sum_by(functions, values, len(profile.functions)) / len(teams.sizes)
    time, size = times.sum(), teams.sizes.mean()
    saving = time * (1 - 1 / size)
    if time < _SERIAL * run.elapsed or saving < NOISE_SECONDS:
        return
    top = int(times.argmax())
    is_named = profile.functions[top].role != Role.ROOT and times[top] > run.error(top)
    part = f", {seconds(times[top])} of it in {run.name(top)}" if is_named else ""
    outside = "parallel regions and MPI" if run.is_mpi.any() else "parallel regions"
    if profile.has_role([Role.DEVICE_CALL]).any():
        outside += " and the calls to a device"
    yield Claim(
        "serial_time",
        f"Serial time: {time / run.elapsed:.0%} of the run is outside {outside} "
        f"({seconds(time)}{part}).",
        {"seconds": time, "share": time / run.elapsed, "threads": size},
        f"Sharing all of it among {size:.0f} threads could save up to {SAVING}.",
        saving,
        top if is_named else None,
    )


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    if teams := run.teams:
        for rule in (_imbalance, _locks, _serial):
            yield from rule(run, teams)
