"""Findings about the program's own code: its hot spot, where it blocks, and its missing lines."""

import re
from collections.abc import Iterator

import numpy as np

from taucmd.analysis import limits, source
from taucmd.analysis.callers import call_and_caller
from taucmd.analysis.findings.evidence import (
    NOISE_SECONDS,
    SAVING,
    Claim,
    Evidence,
    Figures,
    file_and_line,
)
from taucmd.analysis.wording import seconds
from taucmd.data import libraries
from taucmd.data.columns import sum_by
from taucmd.data.functions import Role

_HOT, _ASLEEP = 0.10, 0.25  # shares of the run
_ONE_THREAD = 0.9
_WAITS_FOR_A_THREAD = re.compile(r"pthread_(join|timedjoin|cond|barrier)|sem_|thrd_join|cnd_wait")


def _hottest_line(run: Evidence, function: int) -> source.HotLine | None:
    """None unless the samples tell it from the next."""
    lines = [at for at in source.lines_of(run.profile, run.metric, function) if at.line]
    if not lines:
        return None
    next_value, next_error = (lines[1].value, lines[1].error) if lines[1:] else (0, 0)
    is_clear = lines[0].value - next_value > np.hypot(lines[0].error, next_error)
    return lines[0] if is_clear else None


def _hot_spot(run: Evidence) -> Iterator[Claim]:
    top = run.largest(run.exclusive.mean, run.is_code)
    time, error = run.exclusive.mean[top], run.error(top)
    present = run.total - run.mean_time_in(Role.CORE_WAIT, Role.OPENMP_IDLE)
    if not run.is_code[top] or time - error < _HOT * present:
        return
    share = f"{time / run.total:.0%}" + (f" +- {max(error / run.total, 0.01):.0%}" if error else "")
    evidence: Figures = {"seconds": time, "error": error, "share": time / run.total}
    whole = "the time" if run.to_elapsed > _ONE_THREAD else "all threads' time"
    where = ""
    if hottest := _hottest_line(run, top):
        verb = "most at" if hottest.function == top else "most as called from"
        where = f", {verb} {file_and_line(hottest.file, hottest.line)}"
        evidence |= {"file": hottest.file, "line": hottest.line}
    yield Claim(
        "hot_spot",
        f"Hot spot: {run.name(top)} takes {share} of {whole} ({seconds(time)}{where}).",
        evidence,
        f"Each tenth off it saves up to {SAVING}.",
        run.on_the_clock(top) / 10,
        top,
    )


def _blocked(run: Evidence) -> Iterator[Claim]:
    """Only first threads count: the others are often meant to wait, and to be waited for."""
    profile, least = run.profile, max(_ASLEEP * run.elapsed, NOISE_SECONDS)
    if run.mean_time_in(Role.OFF_CPU) < least:
        return
    rows = profile.tree.of_items(profile.has_role([Role.OFF_CPU])[profile.paths.function])
    rows = rows.where(profile.threads[rows.thread, 2] == 0)
    times = sum_by(rows.item, rows.exclusive[:, run.metric], len(profile.paths))
    times /= profile.rank_count
    in_teams = run.teams.members if run.teams else np.zeros(len(profile.threads), bool)
    has_others = bool(((profile.threads[:, 2] > 0) & ~in_teams).any())
    for path in np.flatnonzero(times).tolist() if has_others else ():
        call = profile.functions[profile.paths.function[profile.paths.parent[path]]]
        if not libraries.is_system_library(call.library) or _WAITS_FOR_A_THREAD.search(call.name):
            times[path] = 0
    if (time := times.sum()) < least:
        return
    call, caller = call_and_caller(profile, int(times.argmax()))
    where = ""
    if call is not None:
        where = f", most in {run.name(call)}"
        where += f" called from {run.name(caller)}" if caller is not None else ""
    yield Claim(
        "off_cpu",
        f"Off the CPU: the program is blocked for {time / run.elapsed:.0%} of the run "
        f"({seconds(time)}{where}).",
        {"seconds": time, "share": time / run.elapsed},
        f"Avoiding that could save up to {SAVING}.",
        time,
        caller if call is not None else None,
        "tau trial show --view bottom-up --filter 'off CPU'",
    )


def _missing_debug(run: Evidence) -> Iterator[Claim]:
    for each in limits.without_lines(run.profile)[:1]:
        yield Claim(
            "missing_debug_info",
            f"No source lines: {each.sentence}",
            {"file": each.file, "seconds": each.seconds, "share": each.share},
            try_="-g",
        )


def rules(run: Evidence) -> Iterator[Claim]:
    for rule in (_hot_spot, _blocked, _missing_debug):
        yield from rule(run)
