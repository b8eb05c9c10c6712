"""Findings about OpenMP: threads that wait for each other, and time with one thread at work."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taucmd.analysis import sampling_error
from taucmd.analysis.findings.evidence import (
    NOISE_SECONDS,
    SAVING,
    Claim,
    Evidence,
    Figures,
    file_and_line,
)
from taucmd.analysis.teams import Flags, Teams
from taucmd.analysis.wording import counted, seconds
from taucmd.data.profile import (
    CORE_WAIT,
    OFF_CPU,
    OPENMP_RUNTIME_GROUP,
    OPENMP_WAIT_GROUP,
    ROOT,
    SharedWork,
)
from taucmd.data.rows import Floats, Ints, sum_by

_SERIAL = 0.1  # of the run
_SHORT_REGION = 50e-6  # seconds


class _Waits(NamedTuple):
    region: int
    by_thread: Floats
    mean: float  # over a team's threads, and then over ranks


def _waits(teams: Teams, kinds: Flags) -> _Waits:
    """In the region that has the most of such waiting."""
    rows = kinds[teams.function] & (teams.region >= 0)
    region = int(sum_by(teams.region[rows], teams.time[rows], len(kinds)).argmax())
    waits = teams.by_thread(rows & (teams.region == region))
    return _Waits(
        region, waits, float((waits / teams.sizes[teams.rank_of]).sum() / len(teams.sizes))
    )


def _uneven_work(run: Evidence, region: int, team: Ints) -> tuple[SharedWork, Floats] | None:
    """The region's most uneven loop or line, if the samples prove it so, and each thread's time."""
    profile, rows = run.profile, run.profile.work_rows
    best, most = None, 0.0
    for index, work in enumerate(profile.shared_work):
        if rows is None or work.region != region:
            continue
        own = rows.where(np.flatnonzero(rows.item == index))
        times, counts = (
            sum_by(own.thread, values, len(profile.threads))[team]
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


def _imbalance(run: Evidence, teams: Teams, at_barriers: Flags, at_work: Flags) -> Iterator[Claim]:
    region, waits, saving = _waits(teams, at_barriers)
    if not run.is_costly(saving):
        return
    inside = teams.region == region
    rank = teams.rank_of[waits.argmax()]
    team = np.flatnonzero((teams.rank_of == rank) & (teams.by_thread(inside) > 0))
    times = teams.by_thread(inside & at_work[teams.function])[team]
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
        flat = run.profile.flat
        calls = flat.calls[(flat.item == region) & (flat.thread == team[0])].sum()
        cure = "They are slow by turns: evening that out"
        if calls and times.mean() / calls < _SHORT_REGION:
            each = seconds(times.mean() / calls)
            cure = f"It runs {counted(calls, 'time')}, for {each} each: fewer, longer regions"
        remedy = f"{cure} could save up to {SAVING}."
    yield Claim("thread_imbalance", text, evidence, remedy, saving, region, try_)


def _locks(run: Evidence, teams: Teams, at_locks: Flags) -> Iterator[Claim]:
    region, waits, saving = _waits(teams, at_locks)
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


def _serial(run: Evidence, teams: Teams, at_work: Flags) -> Iterator[Claim]:
    """By the threads that start regions: the others are idle between them."""
    profile = run.profile
    starters = teams.members & (profile.threads[:, 2] == 0)
    computes = at_work & ~run.is_mpi & [f.name != OFF_CPU for f in profile.functions]
    rows = starters[teams.thread] & (teams.region < 0) & computes[teams.function]
    times = sum_by(teams.function[rows], teams.time[rows], len(at_work)) / len(teams.sizes)
    time, size = times.sum(), teams.sizes.mean()
    saving = time * (1 - 1 / size)
    if time < _SERIAL * run.elapsed or saving < NOISE_SECONDS:
        return
    top = int(times.argmax())
    is_named = profile.functions[top].name != ROOT and times[top] > run.error(top)
    part = f", {seconds(times[top])} of it in {run.name(top)}" if is_named else ""
    outside = "parallel regions and MPI" if run.is_mpi.any() else "parallel regions"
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
    if not (teams := run.teams):
        return
    functions = run.profile.functions
    waits = np.array([function.group == OPENMP_WAIT_GROUP for function in functions])
    at_locks = waits & [function.name.endswith(" wait") for function in functions]
    at_work = ~waits & [f.group != OPENMP_RUNTIME_GROUP and f.name != CORE_WAIT for f in functions]
    yield from _imbalance(run, teams, waits & ~at_locks, at_work)
    yield from _locks(run, teams, at_locks)
    yield from _serial(run, teams, at_work)
