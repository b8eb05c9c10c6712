"""Which of a run's processes are the program, what each is numbered, and when it ended.

The runtime reaches every process of a run, so launchers and a script's helpers leave files too.
"""

import os
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.finishing.options import Options
from taucmd.finishing.raw import Process

_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/", "/sbin/", "/usr/sbin/")
_NOTEWORTHY_SECONDS = 0.1
_EARLY_SECONDS = 0.5
_MOST_RANKS = 1 << 22  # A damaged file could claim any number.


class Member(NamedTuple):
    process: Process
    node: int
    context: int
    end_ticks: int


def _sampled_seconds(process: Process) -> float:
    return process.sampled_ticks * process.seconds_per_tick


def _seconds_alive(process: Process) -> float:
    return (process.last_sign_of_life - process.start_ticks) * process.seconds_per_tick


def _is_busy(process: Process) -> bool:
    return process.is_timed or _sampled_seconds(process) > 0


def _executable(process: Process) -> str:
    return process.facts.get("executable", "")


def _without_starters(processes: list[Process]) -> list[Process]:
    """A launcher, or a wrapper that ended in exec, does little beside the other programs that it
    starts. `processes` are in the order of their start."""
    starts = np.array([process.start_epoch for process in processes])
    ends = np.array([p.epoch(p.end_ticks) if p.end_ticks else np.inf for p in processes])
    alive = np.array([_seconds_alive(process) for process in processes])

    def started_meanwhile(rows: slice | list[int]) -> tuple[Ints, Floats]:
        """For each of those, how many of them, and their seconds."""
        first = np.searchsorted(starts[rows], starts[rows], "right")
        stop = np.maximum(np.searchsorted(starts[rows], ends[rows]), first)
        before = np.concatenate([[0], np.cumsum(alive[rows])])
        return stop - first, before[stop] - before[first]

    by_executable = defaultdict(list)
    for row, process in enumerate(processes):
        by_executable[_executable(process)].append(row)
    count, work = started_meanwhile(slice(None))
    for rows in by_executable.values():
        own_count, own_work = started_meanwhile(rows)
        count[rows] -= own_count
        work[rows] -= own_work
    least = np.where(count > 0, np.maximum(work / 2, _NOTEWORTHY_SECONDS), 0).tolist()
    pairs = zip(processes, least, strict=True)
    return [p for p, seconds in pairs if p.is_timed or _sampled_seconds(p) >= seconds]


def is_helper(process: Process) -> bool:
    """A program may be too short for a sample, and a script's `date` may happen to get one."""
    if process.is_timed or _sampled_seconds(process) >= _NOTEWORTHY_SECONDS:
        return False
    is_idle_child = "forked" in process.facts and not _is_busy(process)
    return is_idle_child or _executable(process).startswith(_SYSTEM_FOLDERS)


def _longest_of_each_rank(helpers: list[Process]) -> list[Process]:
    """Where only system commands ran, one of them is the nearest thing to a program."""
    longest: dict[str | None, Process] = {}
    by_life = sorted(helpers, key=lambda p: ("forked" not in p.facts, _seconds_alive(p)))
    for process in by_life:
        longest[process.facts.get("launcher rank")] = process
    if len(longest) > 1:
        longest.pop(None, None)
    return list(longest.values())


def _program(processes: list[Process]) -> list[Process]:
    ranks = [process for process in processes if "mpi rank" in process.facts]
    if ranks:
        executables = set(map(_executable, ranks))
        forks = (p for p in processes if "forked" in p.facts and "mpi rank" not in p.facts)
        return ranks + [p for p in forks if _executable(p) in executables and _is_busy(p)]
    programs = {_executable(process) for process in processes if not is_helper(process)}
    if not programs:
        return _longest_of_each_rank(processes)
    # The system's Python is a program, and so is each of its workers, however short.
    candidates = [
        process
        for process in processes
        if not is_helper(process) or (_executable(process) in programs and _is_busy(process))
    ]
    return _without_starters(candidates) or processes


def _end(process: Process, successor: float | None, options: Options) -> int:
    last_seen = process.last_sign_of_life
    if process.end_ticks:
        return last_seen
    if successor is not None:
        return max(last_seen, process.ticks(successor))
    # Samples date a crash better than the launcher's exit, which can come seconds later.
    crashed = options.crashed or (options.lost_a_rank and "launcher rank" in process.facts)
    if options.cut_off is None or (crashed and "sampling period ns" in process.facts):
        return last_seen
    return max(last_seen, process.ticks(options.cut_off))


def members(processes: list[Process], options: Options, notes: list[str]) -> list[Member]:
    processes = sorted(processes, key=lambda process: process.start_epoch)
    successors: dict[int, float] = {}  # after exec, the same process starts another file
    latest: dict[tuple[str | None, int], Process] = {}
    for process in processes:
        if earlier := latest.get(key := (process.facts.get("host"), process.pid)):
            successors[id(earlier)] = process.start_epoch
        latest[key] = process

    program = sorted(_program(processes), key=lambda p: ("mpi rank" not in p.facts, p.start_epoch))
    kept = set(map(id, program))
    left_out = (p for p in processes if id(p) not in kept and "forked" not in p.facts)
    if busy := {_executable(p) for p in left_out if _sampled_seconds(p) > 10 * _NOTEWORTHY_SECONDS}:
        names = ", ".join(sorted(map(os.path.basename, busy)))
        notes.append(f"{names} also ran, outside the program. Give it a trial of its own.")

    started = [process for process in processes if "forked" not in process.facts]
    if len(started) > len(program) and all(map(is_helper, processes)):
        notes.append(
            f"Only system commands ran, {len(started):,} in all. This is the one that took longest."
        )

    contexts: Counter[int] = Counter()
    result = []
    for process in program:
        said = (process.number(fact) for fact in ("mpi rank", "node", "launcher rank"))
        node = next((number for number in said if number is not None), 0)
        contexts[node] = max(contexts[node], process.number("context") or 0)
        end = _end(process, successors.get(id(process)), options)
        result.append(Member(process, node, contexts[node], end))
        contexts[node] += 1
    return sorted(result, key=lambda member: (member.node, member.context))


def missing_ranks(members: list[Member]) -> list[int]:
    """Of those that MPI or else the launcher said there were."""
    in_mpi = [member.process for member in members if "mpi rank" in member.process.facts]
    source = "mpi" if in_mpi else "launcher"
    ranked = in_mpi or [member.process for member in members]
    expected = max(process.number(f"{source} size") or 0 for process in ranked)
    seen = {process.number(f"{source} rank") for process in ranked}
    return [rank for rank in range(min(expected, _MOST_RANKS)) if rank not in seen]


def died_early(members: list[Member]) -> tuple[list[int], float]:
    """MPI's ranks that never exited, and were last seen well before another. Also how many seconds
    the first of them was early."""
    ranks = [member for member in members if "mpi rank" in member.process.facts]
    ends = [member.process.epoch(member.end_ticks) for member in ranks]
    last = max(ends, default=0)
    early = {
        member.node: last - end
        for member, end in zip(ranks, ends, strict=True)
        if not member.process.end_ticks and last - end > _EARLY_SECONDS
    }
    return sorted(early), max(early.values(), default=0)
