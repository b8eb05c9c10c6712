"""Findings about crashes, memory, files and counters."""

from collections.abc import Iterator

import numpy as np

from taucmd.analysis import crashes, files, memory, ratios
from taucmd.analysis.findings.evidence import COSTLY, NOISE_SECONDS, Claim, Evidence, Figures
from taucmd.analysis.wording import counted, ranks, seconds, size
from taucmd.data.functions import Role
from taucmd.data.libraries import is_installed

_MANY_A_SECOND, _SECONDS_AN_ALLOCATION = 1e6, 2e-8  # what malloc and free cost at the least
_UNEVEN, _LARGE = 1.5, 100e6
_SMALL_ACCESS, _MANY_ACCESSES = 4096, 1000
_HOT, _STALLED = 0.1, 0.7
_FAULTING, _SECONDS_A_FAULT = 1e5, 5e-7  # a second; at the least


def _crashes(run: Evidence) -> Iterator[Claim]:
    for crash in crashes.summarize(run.profile)[:2]:
        own = (f for f in crash.stack if f.line and not is_installed(f.library))
        frame = next(own, crash.stack[0] if crash.stack else None)
        where = f" in {frame}" if frame else ""
        place: Figures = {"file": frame.file, "line": frame.line} if frame and frame.line else {}
        yield Claim(
            "crash",
            f"Crash: {crash.signal} on {ranks(crash.ranks)}{where}.",
            {"signal": crash.signal, "ranks": crash.ranks, **place},
        )


def _memory(run: Evidence) -> Iterator[Claim]:
    held = memory.summarize(run.profile)
    if leaks := held.leaks:
        lost, blocks = sum(site.bytes for site in leaks), sum(site.count for site in leaks)
        yield Claim(
            "memory_leak",
            f"Memory leak: {size(lost)} in {counted(blocks, 'block')} were never freed, "
            f"{'most' if leaks[1:] else 'all'} from {leaks[0].place}.",
            {"bytes": lost, "blocks": blocks, "file": leaks[0].file, "line": leaks[0].line},
        )
    each = sum(site.count for site in held.allocations) / run.profile.rank_count
    if each > max(_MANY_A_SECOND * run.total, 1e5):
        busiest = max(held.allocations, key=lambda site: site.count)
        yield Claim(
            "many_allocations",
            f"Many allocations: each rank makes {each:,.0f}, most in {busiest.place}.",
            {"allocations": each, "file": busiest.file, "line": busiest.line},
            "Reusing the blocks would save their time.",
            each * _SECONDS_AN_ALLOCATION,
        )
    sizes = {peaks.rank: peaks.high_water or peaks.heap for peaks in held.ranks}
    if sizes:
        rank, mean = max(sizes, key=sizes.__getitem__), sum(sizes.values()) / len(sizes)
        if sizes[rank] > max(_LARGE, _UNEVEN * mean):
            yield Claim(
                "uneven_memory",
                f"Uneven memory: rank {rank} needs {size(sizes[rank])}, and the mean rank "
                f"{size(mean)}.",
                {"rank": rank, "bytes": sizes[rank], "mean_bytes": mean},
            )


def _files(run: Evidence) -> Iterator[Claim]:
    time = run.mean_time_in(Role.IO, Role.MPI_FILE)
    if time < max(2 * COSTLY * run.total, NOISE_SECONDS):
        return
    for top in files.summarize(run.profile)[:1]:
        is_piecemeal = top.bytes < _SMALL_ACCESS * top.calls and top.calls > _MANY_ACCESSES
        yield Claim(
            "io",
            f"I/O takes {time / run.total:.0%} of the time ({seconds(time)}). The largest part is "
            f"{counted(top.calls, top.kind)} of {top.file}: {size(top.bytes)} at "
            f"{size(top.bandwidth)}/s.",
            {"seconds": time, "file": top.file, "calls": top.calls, "bytes": top.bytes},
            "Fewer, larger calls would be faster." if is_piecemeal else "",
            time * run.to_elapsed,
        )


def _counters(run: Evidence) -> Iterator[Claim]:
    columns, top = ratios.derived(run.profile), run.largest(run.exclusive.mean, run.is_code)
    time, error = run.exclusive.mean[top], run.error(top)
    if time - error < _HOT * run.total:
        return
    ipc, rate = (columns.get(name, np.zeros(top + 1))[top] for name in ("IPC", "faults/s"))
    if 0 < ipc < _STALLED:
        yield Claim(
            "low_ipc",
            f"Stalled processor: {run.name(top)} completes {ipc:.2f} instructions a cycle. It "
            "probably waits for memory.",
            {"ipc": ipc, "seconds": time, "error": error},
            function=top,
        )
    if rate > _FAULTING:
        yield Claim(
            "page_faults",
            f"Page faults: {run.name(top)} takes {rate * time:,.0f} on each rank.",
            {"faults": rate * time, "seconds": time, "error": error},
            "Memory that is used again takes none.",
            min(time, rate * time * _SECONDS_A_FAULT),
            top,
        )


def rules(run: Evidence) -> Iterator[Claim]:
    for rule in (_crashes, _memory, _files, _counters):
        yield from rule(run)
