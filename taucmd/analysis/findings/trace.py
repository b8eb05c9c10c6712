"""Findings that only a trace can give: who waited for whom, and what the run's length hangs on."""

from collections.abc import Iterator

import numpy as np

from taucmd.analysis.findings.evidence import COSTLY, NOISE_SECONDS, Claim, Evidence
from taucmd.analysis.wording import counted, seconds
from taucmd.data.columns import Ints, sum_by
from taucmd.data.functions import Role
from taucmd.data.libraries import is_system_library
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
from taucmd.data.trace.shares import Shares, WaitKind

_TITLES = {
    WaitKind.LATE_SENDER: ("late_sender", "Late sender", "send"),
    WaitKind.LATE_RECEIVER: ("late_receiver", "Late receiver", "receive"),
    WaitKind.COLLECTIVE: ("collective_wait", "Waiting at collectives", "join in"),
}


def _own_functions(profile: Profile) -> Ints:
    """The function at the end of each path; or for one of the system's, its caller."""
    is_own = np.array([not is_system_library(each.library) for each in profile.functions], bool)
    return profile.paths.function[profile.paths.forest.innermost(is_own[profile.paths.function])]


def _name(run: Evidence, function: int) -> str:
    if run.profile.functions[function].role == Role.ROOT:
        return "work that the trace cannot name"
    return run.name(function)


def _top(profile: Profile, shares: Shares) -> tuple[int, int, float]:
    """The rank and the function that have the most of them, and its seconds."""
    ranks, functions = profile.threads[shares.thread, 0], _own_functions(profile)[shares.item]
    pairs, firsts = numbered(ranks, functions)
    totals = sum_by(pairs, shares.seconds, len(firsts))
    row = firsts[totals.argmax()]
    return int(ranks[row]), int(functions[row]), float(totals.max())


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    trace = run.trace
    if not trace or trace.profile is not run.profile:
        return
    found, profile = trace.causes, trace.profile
    length = float(found.critical_path.seconds.sum())
    for kind, (key, title, verb) in _TITLES.items():
        waits, blamed = (each.where(each.kind == kind) for each in (found.waits, found.causes))
        total = float(waits.seconds.sum())
        if not blamed or total / profile.rank_count < max(COSTLY * length, NOISE_SECONDS):
            continue
        (rank, function, part), longest, count = (
            _top(profile, blamed),
            waits.seconds[0],
            waits.count[0],
        )
        text = (
            f"{title}: rank {profile.threads[waits.thread[0], 0]} waits {seconds(longest)} in "
            f"{run.name(int(profile.paths.function[waits.item[0]]))} ({counted(count, 'time')}, "
            f"{seconds(longest / count)} each) for another to {verb}. "
            f"Of all {seconds(total)} of such waiting, {min(part / total, 1):.0%} is caused by "
            f"{_name(run, function)} on rank {rank}."
        )
        mean = total / profile.rank_count
        evidence = {"seconds": mean, "rank": rank, "share": min(part / total, 1)}
        yield Claim(key, text, {**evidence}, saving=mean, function=function)
    if found.waits and length >= NOISE_SECONDS:
        rank, function, part = _top(profile, found.critical_path)
        text = (
            f"Critical path: {part / length:.0%} of its {seconds(length)} is in "
            f"{_name(run, function)} on rank {rank}. The run waits for this work, so it ends "
            "sooner only if such work gets faster."
        )
        evidence = {"seconds": part, "rank": rank, "share": part / length}
        yield Claim("critical_path", text, {**evidence}, saving=part / 10, function=function)
