"""The causes of waits, in traces whose times are chosen. All times here are in milliseconds."""

import tempfile
from collections import Counter, defaultdict, deque

import numpy as np
import pytest
from made_up import made_up

from taucmd.data import intervals
from taucmd.data.trace import blame, blocks
from taucmd.data.trace.narrowed import NarrowedTrace
from taucmd.store.trace_assembly import Assembly

MS = 1_000_000
BARRIER = ("MPI_Barrier", -1)
TRANSFERS = {"MPI_Barrier": blocks.COLLECTIVE, "MPI_Send": blocks.SEND, "MPI_Recv": blocks.RECEIVE}


def played(programs):
    """A rank's program has (call path, length) for work, and (MPI call, peer). This gives each of
    those its start and end."""
    left, clocks = [deque(program) for program in programs], [0] * len(programs)
    done, sent = [[] for _ in programs], defaultdict(deque)

    def finish(rank, end):
        done[rank].append((*left[rank].popleft(), clocks[rank], end))
        clocks[rank] = end

    while any(left):
        if all(todo and todo[0] == BARRIER for todo in left):
            end = max(clocks) + 1
            for rank in range(len(programs)):
                finish(rank, end)
        for rank, todo in enumerate(left):
            path, value = todo[0] if todo else BARRIER
            name = path.split()[-1]
            if name == "MPI_Send":
                sent[rank, value].append(clocks[rank])
                finish(rank, clocks[rank] + 1)
            elif name == "MPI_Recv" and sent[value, rank]:
                finish(rank, max(clocks[rank], sent[value, rank].popleft()) + 1)
            elif name not in TRANSFERS:
                finish(rank, clocks[rank] + round(value * MS))
    return done


def block_of(calls, numbers, period, random):
    """Work has a timer; or with a period, only samples."""
    events, transfers = [(0, blocks.ENTER, 0, 0)], []
    for text, peer, start, end in calls:
        path, name = numbers[text], text.split()[-1]
        if period and not name.startswith("MPI_"):
            times = np.sort(
                random.integers(start, end, random.poisson((end - start) / period / MS))
            )
            events += [(time, blocks.SAMPLE, path, 0) for time in times]
            continue
        events.append((start, blocks.ENTER, path, 0))
        if name in TRANSFERS:
            events.append((end, TRANSFERS[name], path, path))
            transfers.append((TRANSFERS[name], path, start, end, start, peer, 1, 0, 8, -1))
        events.append((end, blocks.LEAVE, path, path))
    events.append((calls[-1][3], blocks.LEAVE, 0, 0))
    return blocks.Block(*np.array(events).T, transfers=np.array(transfers, blocks.TRANSFER))


def trace_of(programs, period=0, seed=0):
    names = {name: 1 for program in programs for name, _ in program}
    profile = made_up(dict.fromkeys(range(len(programs)), names))
    numbers = {text_of(profile, path): path for path in range(len(profile.paths))}
    assembly, random = Assembly(tempfile.TemporaryFile(), "a test"), np.random.default_rng(seed)  # noqa: SIM115
    for calls in played(programs):
        assembly.add_thread(0, assembly.write_blocks([block_of(calls, numbers, period, random)]))
    return assembly.complete(profile, [], False, [])


def text_of(profile, path):
    name, parent = profile.functions[profile.paths.function[path]].name, profile.paths.parent[path]
    if parent < 0:
        return ""
    return f"{above} > {name}" if (above := text_of(profile, parent)) else name


def blamed(trace):
    """The milliseconds of each rank and call path that has a hundredth of one."""
    found, causes = Counter(), trace.causes.causes
    for thread, path, seconds in zip(causes.thread, causes.item, causes.seconds, strict=True):
        found[int(thread), text_of(trace.profile, path)] += seconds * 1e3
    return {key: round(value, 2) for key, value in found.items() if value >= 0.01}


def test_work_that_all_ranks_do_is_not_blamed_for_coming_last():
    programs = [[("solve", length), ("pack", 5), BARRIER] * 10 for length in (10, 13, 10)]
    assert blamed(trace_of(programs)) == {(1, "solve"): 60}


def test_each_late_rank_has_its_own_cause():
    def program(rank):
        first = [("force", 12 if rank == 1 else 10), ("pack", 20), BARRIER]
        return [*first, ("sort", 11 if rank == 2 else 10), BARRIER] * 10

    assert blamed(trace_of([*map(program, range(6))])) == {(1, "force"): 100, (2, "sort"): 50}


def test_work_that_the_other_rank_partly_matches_takes_nothing_from_another_cause():
    late = [("read", 500), ("MPI_Send", 1), *[("sort", 60), ("MPI_Send", 1)] * 6]
    early = [("start > MPI_Recv", 0), *[("pack", 30), ("MPI_Recv", 0)] * 6]
    assert blamed(trace_of([late, early])) == {(0, "read"): 500, (0, "sort"): 180}


def test_a_delay_is_followed_along_neighbours_to_where_it_began():
    def program(rank):
        peers = [peer for peer in (rank - 1, rank + 1) if 0 <= peer < 6]
        exchange = [(call, peer) for call in ("MPI_Send", "MPI_Recv") for peer in peers]
        return [("solve", 12 if rank == 0 else 10), ("pack", 5), *exchange] * 50

    trace = trace_of([*map(program, range(6))])
    assert blamed(trace) == {
        (0, "solve"): pytest.approx(trace.causes.waits.seconds.sum() * 1e3, 1e-3)
    }


def test_ranks_that_take_turns_are_all_to_blame():
    def program(rank):
        turn = [("MPI_Recv", (rank - 1) % 4), ("relax", 10), ("MPI_Send", (rank + 1) % 4)]
        return (turn * 200)[rank == 0 :]

    trace = trace_of([*map(program, range(4))])
    found, waited = blamed(trace), trace.causes.waits.seconds.sum() * 1e3
    assert found == {(rank, "relax"): pytest.approx(waited / 4, rel=0.1) for rank in range(4)}


def test_what_came_before_mpi_started_is_no_cause():
    early, late = [("MPI_Init", 41), ("solve", 10)], [("read", 40), ("MPI_Init", 1), ("solve", 11)]
    assert blamed(trace_of([[*early, BARRIER], [*late, BARRIER]])) == {(1, "solve"): 1}


def test_the_cause_of_a_wait_in_a_window_can_lie_before_it():
    programs = [[("solve", length), ("pack", 5), BARRIER] * 2 for length in (10, 14)]
    whole = trace_of(programs)
    part = NarrowedTrace(whole, whole.profile, intervals.between(16 * MS, 20 * MS))
    assert blamed(part) == {(1, "solve"): 3}
    assert part.causes.waits.seconds.sum() == pytest.approx(3e-3)


def test_many_waits_are_judged_by_a_draw(monkeypatch):
    monkeypatch.setattr(blame, "_MOST_WAITS", 300)
    programs = [
        [("force", 10 + 3 * rank), BARRIER, ("sort", 10 + rank), ("pack", 5), BARRIER] * 1000
        for rank in range(2)
    ]
    expected = {(1, "force"): 3000, (1, "sort"): 1000}
    assert blamed(trace_of(programs)) == pytest.approx(expected, abs=300)


@pytest.mark.parametrize("seed", range(5))
def test_samples_tell_the_cause_from_the_work_after_it(seed):
    programs = [[("solve", length), ("pack", 10), BARRIER] * 300 for length in (10, 15)]
    found = blamed(trace_of(programs, period=8, seed=seed))
    assert found[1, "solve"] > 1200
    assert (1, "pack") not in found


@pytest.mark.parametrize("seed", range(5))
def test_too_few_samples_for_each_part_blame_their_caller(seed):
    def program(length):
        parts = [(f"step > part{number}", length) for number in range(100)]
        return [*parts, ("pack", 100), BARRIER] * 20

    found = blamed(trace_of([program(1), program(1.5)], period=8, seed=seed))
    assert max(found, key=found.get) == (1, "step")
    assert (1, "pack") not in found
