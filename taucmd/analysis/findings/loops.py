"""Findings about why the hot code is slow. Loops that have the same cure share one."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from taucmd.analysis import loops
from taucmd.analysis.diagnoses import CHANGES_RESULTS, NEARLY_ALL, Diagnosis, Setting, diagnosis
from taucmd.analysis.findings.evidence import RANGE, Claim, Evidence, Figures, file_and_line
from taucmd.analysis.loops import HotLoop
from taucmd.analysis.wording import counted, seconds
from taucmd.data.metadata import HOST, HOST_CPUS
from taucmd.data.profile import Profile

_COSTLY = 0.10  # of the time, for all the loops of one finding
_UNOPTIMIZED_GAIN = (0.3, NEARLY_ALL)
_TITLES = {
    "page_faults": "Page faults",
    "denormals": "Subnormal numbers",
    "strided_access": "Strided access",
    "slow_instructions": "Slow instructions",
    "memory_bound": "Bound by memory",
    "scalar_loop": "Scalar code",
    "narrow_vectors": "Narrow vectors",
}


def _ranks_on_a_host(profile: Profile) -> float:
    return max(profile.rank_count / max(len(profile.metadata.texts(HOST)[1]), 1), 1)


def _cache_of_a_process(profile: Profile) -> int | None:
    """A host can have several caches of the last level, which its ranks share."""
    if not profile.code.machine.caches:
        return None
    last, cpus = profile.code.machine.caches[-1], profile.metadata.of_thread(0).get(HOST_CPUS, "")
    on_a_host = math.ceil(int(cpus) / last.cpus) if cpus.isdecimal() else 1
    threads = len(profile.threads) / len(profile.ranks)
    return round(last.size * min(threads, on_a_host / _ranks_on_a_host(profile)))


def _bandwidth_of_a_thread(profile: Profile) -> float | None:
    """That of the memory, if all the threads of a host want it at once."""
    if not (limits := profile.code.calibration) or not limits.levels:
        return None
    per_rank = len(profile.threads) / len(profile.ranks)
    threads = min(per_rank * _ranks_on_a_host(profile), limits.cores)
    return min(limits.levels[-1].bandwidth, limits.levels[-1].shared_bandwidth / max(threads, 1))


def diagnosed(profile: Profile, found: list[HotLoop]) -> Iterator[tuple[HotLoop, Diagnosis | None]]:
    code, cache = profile.code, _cache_of_a_process(profile)
    bandwidth = _bandwidth_of_a_thread(profile)
    for hot in found:
        build = None if hot.loop.build is None else code.builds[hot.loop.build]
        yield hot, diagnosis(hot.loop, Setting(build, code.machine, cache, bandwidth))


def _place(run: Evidence, hot: HotLoop) -> str:
    at = f" at {file_and_line(hot.loop.file, hot.loop.line)}" if hot.loop.line else ""
    return f"the loop{at or f' at +{hot.loop.offset:#x}'} in {run.name(hot.loop.function)}"


def _cure(group: list[tuple[HotLoop, Diagnosis]]) -> str:
    first = group[0][1]
    flags = dict.fromkeys(flag for _, each in group for flag in each.flags)
    if "-ffast-math" in flags:  # It includes the other.
        flags.pop("-fno-math-errno", None)
    cure = first.change or f"Build with {' '.join(flags)}."
    changes_results = any(each.changes_results for _, each in group)
    return f"{cure} {CHANGES_RESULTS}" if changes_results else cure


def _of_loops(run: Evidence) -> Iterator[Claim]:
    groups = defaultdict(list)
    for hot, found in diagnosed(run.profile, loops.hot_loops(run.profile, run.metric)):
        if found:
            groups[found.kind, found.change].append((hot, found))
    for (kind, _), group in groups.items():
        times = np.array([hot.value * hot.share_of_hottest for hot, _ in group])
        if times.sum() - math.hypot(*(hot.error for hot, _ in group)) < _COSTLY * run.total:
            continue
        least, most = times @ np.array([each.gain for _, each in group]) * run.to_elapsed
        (top, found), share = group[0], times.sum() / run.total
        takes = f"It takes {share:.0%} of the time."
        if group[1:]:
            others = counted(len(group) - 1, "more loop")
            takes = f"With {others} like it, that is {share:.0%} of the time."
        evidence: Figures = {
            "file": top.loop.file,
            "line": top.loop.line,
            "loops": len(group),
            "seconds": times.sum(),
            "share": share,
            "samples": sum(hot.loop.samples for hot, _ in group),
            **found.evidence,
        }
        yield Claim(
            kind,
            f"{_TITLES[kind]}: {_place(run, top)} {found.says}. {takes}",
            evidence,
            f"The cure could save {RANGE}.",
            most,
            top.loop.function,
            _cure(group),
            least,
            frozenset(each for hot, _ in group for each in loops.functions_in(run.profile, hot)),
        )


def _unoptimized(run: Evidence) -> Iterator[Claim]:
    code, times = run.profile.code, run.exclusive.mean
    built = dict(code.unoptimized)
    functions = sorted(built, key=lambda function: -times[function])
    time = float(times[functions].sum())
    if not functions or time - math.hypot(*map(run.error, functions)) < _COSTLY * run.total:
        return
    top, build = functions[0], built[functions[0]]
    within = (hot for hot in loops.hot_loops(run.profile, run.metric) if hot.loop.is_unoptimized)
    hottest = next(within, None)
    evidence: Figures = {"seconds": time, "share": time / run.total, "functions": len(functions)}
    where, how = f"most in {run.name(top)}", "It keeps every variable in memory."
    if hottest and hottest.loop.line:
        evidence |= {"file": hottest.loop.file, "line": hottest.loop.line}
        where = f"most in {_place(run, hottest)}"
    if build is not None and (flags := code.builds[build].flags) is not None:
        level = "with -O0" if "-O0" in flags else "without -O"
        how = f"{os.path.basename(code.builds[build].source)} was built {level}."
    least, most = (gain * time * run.to_elapsed for gain in _UNOPTIMIZED_GAIN)
    yield Claim(
        "unoptimized",
        f"Not optimized: such code takes {time / run.total:.0%} of the time ({seconds(time)}, "
        f"{where}). {how}",
        evidence,
        f"Optimizing could save {RANGE}.",
        most,
        top,
        "Build with -O2.",
        least,
        frozenset(functions),
    )


def rules(run: Evidence) -> Iterator[Claim]:
    if run.profile.code.loops or run.profile.code.unoptimized:
        yield from _unoptimized(run)
        yield from _of_loops(run)
