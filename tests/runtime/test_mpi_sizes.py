"""Sessions, and the bytes of calls other than plain sends and collectives."""

import pytest
from harness import MPIS, need

from taucmd.data.metadata import MPI_WINDOW
from taucmd.data.trace import matching
from taucmd.runner import loading


@pytest.fixture
def mpi_4(work):
    compiler, launcher = MPIS["mpich"]
    need(compiler, launcher[0])
    work.ask("target", "edit", "--mpi-cc", compiler)
    work.measure("--comm-matrix", "--trace")
    return compiler, launcher


def sizes(shown, what):
    event = shown.event(f"Message size {what}")
    return event["count"], round(event["total"])


def traced_messages(work):
    """How many have both their send and their receive in the trace."""
    work.ask("trial", "export", "--format", "archive")
    return len(matching.messages(loading.load(work / "trial-0.zip").trace)[0])


@pytest.mark.parametrize(("case", "count"), [("alone", 1), ("overlapping", 2), ("beside_init", 2)])
def test_sessions_have_ranks_a_matrix_and_a_trace(work, mpi_4, case, count):
    work.build(mpi_4[0], "sessions.c")
    shown = work.trial(*mpi_4[1], "./app", case)
    assert work.last.stdout.split() == ["first", "second"][:count]
    assert (shown["ranks"], shown["notes"]) == (2, [])
    assert shown["matrix"] == [
        {"sender": 0, "receiver": 1, "messages": 10 * count, "bytes": 8000 * count}
    ]
    assert sizes(shown, "received from node 0") == (10 * count, 8000 * count)
    assert traced_messages(work) == 10 * count
    assert MPI_WINDOW in work.ask("trial", "show", "--view", "metadata").stdout


def test_persistent_and_partitioned_requests_count_at_each_start(work, mpi_4):
    work.build(mpi_4[0], "mpi_sizes.c", "-w")
    shown = work.trial(*mpi_4[1], "./app", "persistent")
    assert sizes(shown, "for all-reduce") == (6, 6 * 40)
    assert sizes(shown, "for broadcast") == (6, 6 * 28)
    assert sizes(shown, "for all-to-all") == (6, 6 * 24)
    assert sizes(shown, "sent to node 1") == sizes(shown, "received from node 0") == (3, 3 * 256)
    assert traced_messages(work) == 3


def test_the_uncounted_half_of_isendrecv_gets_a_note(work, mpi_4):
    work.build(mpi_4[0], "mpi_sizes.c", "-w")
    shown = work.trial(*mpi_4[1], "./app", "both_ways")
    assert [pair["bytes"] for pair in shown["matrix"]] == [8, 8]
    assert "MPI_Isendrecv" in shown["notes"][0]


def test_neighbor_collectives_and_alltoallw(work, mpi):
    work.build(mpi[0], "mpi_sizes.c", "-w")
    shown = work.trial(*mpi[1], "./app", "neighbors")
    assert sizes(shown, "for neighbor all-gather") == (4, 40 + 24)
    assert sizes(shown, "for neighbor all-to-all") == (8, 16 + 48 + 12 + 12)
    assert sizes(shown, "for all-to-all") == (2, 24 + 48)


def test_one_sided_atomics(work, mpi):
    work.build(mpi[0], "mpi_sizes.c", "-w")
    shown = work.trial(*mpi[1], "./app", "atomics")
    assert sizes(shown, "for get-accumulate") == (4, 2 * (20 + 8))
    assert sizes(shown, "for fetch-and-op") == (2, 16)
    assert sizes(shown, "for compare-and-swap") == (2, 8)


def test_a_program_with_its_own_mpi_wrapper_gets_a_note(work, mpi):
    (work / "own.c").write_text(
        "#include <mpi.h>\nint MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm); }\n"
    )
    work.build(mpi[0], "mpi_sizes.c", "-w", work / "own.c")
    [note] = work.trial(*mpi[1], "./app", "requests")["notes"]
    assert "app defines MPI_Barrier itself" in note
