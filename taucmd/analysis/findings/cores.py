"""The finding that ranks or threads wait for a core, with its cause and how to bind them."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from operator import or_

import numpy as np

from taucmd import launchers
from taucmd.analysis.findings.evidence import SAVING, Claim, Evidence, Figures
from taucmd.analysis.placement import MUCH_WAITING, Placement, Placements
from taucmd.analysis.wording import counted, ranks, seconds
from taucmd.data import cpu_lists
from taucmd.data.metadata import LAUNCHER

_BUSY = 0.02  # of the run: a thread that is ready for less needs no core of its own
_LEAST_SECONDS = 0.05
_BINDS_THREADS = "OMP_PLACES=cores OMP_PROC_BIND=spread"
_THREAD_VARIABLES = ("OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def _longest_wait(threads: list[Placement]) -> float:
    return max((thread.waiting or 0 for thread in threads), default=0)


def _explain_their_wait(threads: list[Placement]) -> bool:
    """Whether the others ran for long enough to have kept the one that waited most."""
    worst = max(threads, key=lambda thread: thread.waiting or 0)
    others = sum(thread.running or 0 for thread in threads if thread is not worst)
    return others >= (worst.waiting or 0) / 2


def _cpus(cpus: int) -> str:
    return f"{'CPU' if cpus.bit_count() == 1 else 'CPUs'} {cpu_lists.text_of(cpus)}"


def _who(run: Evidence, threads: list[Placement]) -> str:
    numbers = sorted({thread.rank for thread in threads})
    listed = counted(len(numbers), "rank") if numbers[3:] else ranks(numbers)
    if len(numbers) == len(threads):
        return listed if run.profile.rank_count > 1 else "the program"
    owners = f" of {listed}" if run.profile.rank_count > 1 else ""
    return counted(len(threads), "thread") + owners


def _crowd(threads: list[Placement]) -> tuple[list[Placement], int]:
    """Of a host's threads, those that are allowed fewer CPUs than they are, and wait the most; and
    those CPUs."""
    crowds = []
    for cpus in sorted({thread.allowed for thread in threads}):
        inside = [thread for thread in threads if thread.allowed | cpus == cpus]
        if len(inside) > cpus.bit_count() and _explain_their_wait(inside):
            crowds.append((inside, cpus))
    return max(crowds, key=lambda crowd: _longest_wait(crowd[0]), default=([], 0))


def _threads_a_rank(on_host: list[Placement]) -> int:
    return max(Counter((each.rank, each.context) for each in on_host).values())


def _binding(run: Evidence, threads: int) -> str:
    """What gives a core to each of so many threads of a rank."""
    launcher = launchers.named(run.profile.metadata.of_thread(0).get(LAUNCHER, ""))
    parts = []
    are_bound = any(variable in run.record.environment for variable in _THREAD_VARIABLES)
    if run.teams and threads > 1 and (are_bound or not launcher):
        parts.append(_BINDS_THREADS)
    if launcher and threads > 1:
        parts.append(launcher.bind_to_cores.format(n=threads))
    elif launcher:
        parts.append(launcher.bind_to_a_core)
    return " ".join(parts)


def _fewer(run: Evidence, on_host: list[Placement]) -> str:
    """What makes the ranks and threads fit a host that has too few CPUs."""
    available, count = on_host[0].host_cpus, len({each.rank for each in on_host})
    steps = []
    if count > available:
        steps.append(f"run at most {counted(available, 'rank')} on it")
    if _threads_a_rank(on_host) > 1:
        each = max(1, available // count)
        steps.append(
            f"set OMP_NUM_THREADS={each}" if run.teams else f"give a rank {counted(each, 'thread')}"
        )
    are_unbound = any(thread.allowed.bit_count() >= available > 1 for thread in on_host)
    if are_unbound and count > available and (binding := _binding(run, 1)):
        steps.append(f"bind them: {binding}")
    return ", and ".join(steps) or f"run at most {available} processes on it"


def _cure(run: Evidence, on_host: list[Placement]) -> tuple[str, str | None]:
    """A sentence, and what to try."""
    binding = _binding(run, _threads_a_rank(on_host))
    words = (os.path.basename(word) for word in run.record.command)
    binder = next((word for word in words if word in launchers.BINDERS), None)
    if binding:
        return f"{f'Leave out {binder}, and bind' if binder else 'Bind'} them: {binding}", binding
    return f"Give {binder or 'it'} more CPUs.", None


def _claim(run: Evidence, on_host: list[Placement], hosts: int, least: float) -> Claim | None:
    threads, cpus = _crowd(on_host)
    host = on_host[0].host
    if _longest_wait(threads) >= least:
        cure, try_ = _cure(run, on_host)
        if 0 < (available := on_host[0].host_cpus) < len(on_host):
            threads, cpus = on_host, reduce(or_, (thread.allowed for thread in on_host))
            try_ = _fewer(run, on_host)
            cure = f"The host has only {counted(available, 'CPU')}, so {try_}"
        state = f"{_who(run, threads)} share {_cpus(cpus)} on {host}, and wait up to"
    elif threads := [thread for thread in on_host if (thread.waiting or 0) >= least]:
        cpus = reduce(or_, (thread.used or thread.allowed for thread in threads))
        state = f"{_who(run, threads)} ran on {_cpus(cpus)} of {host}, and "
        state += "waited" if len(threads) == 1 else "waited up to"
        cure = "The binding leaves room: look for other programs, a CPU quota or a busy hypervisor."
        try_ = "a node of its own"
        if len(threads) > cpus.bit_count() and (binding := _binding(run, _threads_a_rank(on_host))):
            cure, try_ = f"{cure} If there are none, bind them: {binding}", binding
    else:
        return None
    wait = _longest_wait(threads)
    # While one waits, those that need its results spin in vain: at most as long again.
    saving = wait
    if run.efficiency:
        saving = min(2 * wait, run.efficiency.runtime - run.efficiency.overall.most_useful)
    evidence: Figures = {
        "host": host,
        "cpus": cpu_lists.members(cpus),
        "ranks": sorted({thread.rank for thread in threads}),
        "threads": len(threads),
        "seconds": wait,
        "share": wait / run.elapsed,
    }
    others = f" That is the worst of {hosts:,} hosts." if hosts > 1 else ""
    return Claim(
        "shared_cores",
        f"Shared cores: {state} {seconds(wait)} for a core, {wait / run.elapsed:.0%} of the run."
        + others,
        evidence,
        f"{'A core for each' if threads[1:] else 'A free core'} could save up to {SAVING}. {cure}",
        saving,
        try_=try_,
    )


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    placements, least = Placements(run.profile), max(MUCH_WAITING * run.elapsed, _LEAST_SECONDS)
    busy = placements.known[placements.ready[placements.known] >= _BUSY * run.elapsed]
    waits, hosts = placements.waiting[busy], placements.host[busy]
    if waits.max(initial=0) >= least:
        on_worst = placements.of(busy[hosts == hosts[waits.argmax()]])
        if claim := _claim(run, on_worst, len(np.unique(hosts)), least):
            yield claim
