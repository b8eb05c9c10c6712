"""Findings that only a trace can give: who waited for whom, and what the run's length hangs on."""

from collections import Counter
from collections.abc import Iterator

from taucmd.analysis.causes import Share, causes
from taucmd.analysis.findings.evidence import COSTLY, NOISE_SECONDS, Claim, Evidence
from taucmd.analysis.wording import counted, seconds
from taucmd.data.libraries import is_system_library
from taucmd.data.profile import ROOT, Profile
from taucmd.store.trace_file import Trace

_TITLES = {
    "late sender": ("late_sender", "Late sender", "send"),
    "late receiver": ("late_receiver", "Late receiver", "receive"),
    "collective": ("collective_wait", "Waiting at collectives", "join in"),
}


def _own_function(profile: Profile, path: int) -> int:
    """The function at the end of a path; or for one of the system's, its caller."""
    parents, functions = profile.paths.parent, profile.paths.function
    while parents[path] >= 0 and is_system_library(profile.functions[functions[path]].library):
        path = int(parents[path])
    return int(functions[path])


def _name(run: Evidence, function: int) -> str:
    return "code without a timer or a sample" if run.name(function) == ROOT else run.name(function)


def _top(trace: Trace, shares: list[Share]) -> tuple[int, int, float]:
    """The rank and the function that have the most of them, and its seconds."""
    totals: Counter[tuple[int, int]] = Counter()
    for share in shares:
        key = (
            int(trace.profile.threads[share.thread, 0]),
            _own_function(trace.profile, share.path),
        )
        totals[key] += share.seconds  # type: ignore[assignment]
    [((rank, function), value)] = totals.most_common(1)
    return rank, function, value


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    trace = run.trace
    if not trace or trace.profile is not run.profile:
        return
    found, profile = causes(trace), trace.profile
    length = sum(share.seconds for share in found.critical_path)
    for kind, (key, title, verb) in _TITLES.items():
        waits, blamed = (
            [s for s in shares if s.kind == kind] for shares in (found.waits, found.causes)
        )
        total = sum(share.seconds for share in waits)
        if not blamed or total / profile.rank_count < max(COSTLY * length, NOISE_SECONDS):
            continue
        worst, (rank, function, part) = waits[0], _top(trace, blamed)
        text = (
            f"{title}: rank {profile.threads[worst.thread, 0]} waits {seconds(worst.seconds)} in "
            f"{run.name(int(profile.paths.function[worst.path]))} ({counted(worst.count, 'time')}, "
            f"{seconds(worst.seconds / worst.count)} each) for another to {verb}. "
            f"{min(part / total, 1):.0%} of such waiting is caused by "
            f"{_name(run, function)} on rank {rank}."
        )
        mean = total / profile.rank_count
        evidence = {"seconds": mean, "rank": rank, "share": min(part / total, 1)}
        yield Claim(key, text, {**evidence}, saving=mean, function=function)
    if found.waits and length >= NOISE_SECONDS:
        rank, function, part = _top(trace, found.critical_path)
        text = (
            f"Critical path: {part / length:.0%} of its {seconds(length)} is in "
            f"{_name(run, function)} on rank {rank}. Only time off this path shortens the run."
        )
        evidence = {"seconds": part, "rank": rank, "share": part / length}
        yield Claim("critical_path", text, {**evidence}, saving=part / 10, function=function)
