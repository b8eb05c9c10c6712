import re

import pytest
from harness import MPIS, need

from taucmd.features.mpi import wrappers as mpi_builder
from taucmd.toolchain import compilers


def test_every_kind_of_receive_is_counted_in_world_ranks(work, mpi):
    compiler, launcher = mpi
    work.measure("--comm-matrix", "--throttle-num-calls", "1")
    work.build(compiler, "messages.c", "-w")
    shown = work.trial(*launcher[:2], "3", "./app")
    assert work.last.stdout == "index 1 source 1 bytes 4\n"
    assert shown["matrix"] == [{"sender": 0, "receiver": 2, "messages": 12, "bytes": 4095}]
    for name in ("received from node 0", "received from all nodes", "sent to all nodes"):
        event = shown.event(f"Message size {name}")
        assert (event["count"], round(event["total"]), event["max"]) == (12, 4095, 2048)
    assert shown.event("Message size for gather")["total"] == 12


def test_threads_that_all_call_mpi(work, mpi):
    work.measure("--comm-matrix")
    work.build(mpi[0], "mpi_cases.c", "-pthread", "-w")
    shown = work.trial(*mpi[1], "./app", "threads")
    assert [(t["messages"], t["bytes"]) for t in shown["matrix"]] == [(1000, 8000)] * 2
    assert shown.event("Message size received from all nodes")["count"] == 2000
    assert shown.paths()["exchange > MPI_Waitall"]["calls"] == 2000


@pytest.mark.quiet
def test_a_flood_of_polls_keeps_its_count_its_time_and_its_message(work, mpi):
    work.measure("--throttle-num-calls", "100")
    work.build(mpi[0], "mpi_cases.c", "-pthread", "-w")
    shown = work.trial(*mpi[1], "./app", "polls")
    tests, seconds = map(float, work.last.stdout.split())
    assert shown.paths()["main > await > MPI_Test"]["calls"] == tests
    assert 0.5 * seconds < shown.function("MPI_Test")["max"] < 1.2 * seconds
    assert shown.function("work")["by_rank"] == pytest.approx([0.2, 1.0], rel=0.4)
    assert shown.event("Message size received from all nodes")["total"] == 8


@pytest.mark.parametrize("timers", ["never", "always"])
def test_calls_hang_below_their_callers(work, mpi, timers):
    work.measure("--compiler-inst", timers)
    work.instrument(mpi[0], "mpi_cases.c", "-pthread", "-w")
    paths = work.trial(*mpi[1], "./app", "paths").paths()
    assert paths["main > north > meet > MPI_Barrier"]["calls"] == 40
    assert paths["main > south > meet > MPI_Barrier"]["calls"] == 20


def test_an_abort_keeps_every_ranks_profile(work, mpi):
    work.build(mpi[0], "mpi_cases.c", "-pthread", "-w")
    shown = work.trial(*mpi[1], "./app", "abort", status=None)
    assert work.last.returncode != 0
    assert shown["trial"]["status"] != "completed"
    assert "Rank 1 called MPI_Abort with code 5." in shown["notes"]
    assert min(shown.function("work")["by_rank"]) > 0.1


def test_a_rank_that_is_killed_ends_there(work):
    need("mpicc", "mpirun")
    work.build("mpicc", "mpi_cases.c", "-pthread", "-w")
    # Open MPI lets the other rank wait this long before it ends it.
    patience = ("--mca", "odls_base_sigkill_timeout", "2")
    shown = work.trial("mpirun", *patience, "-np", "2", "./app", "killed", status=137)
    whole = shown.function(".TAU application")["inclusive"]
    blocked = sum(each["exclusive"] for each in shown["functions"] if each["role"] == "off_cpu")
    assert blocked < 0.5 < whole
    assert any(note.startswith("Rank 1 did not exit") for note in shown["notes"])
    assert shown["efficiency"] is None
    assert not {"load_imbalance", "mpi_wait"} & set(shown.kinds())


def test_loading_our_wrappers_is_not_the_programs_allocation(work, mpi):
    work.measure("--memory-alloc", "--heap-usage")
    work.build(mpi[0], "imbalance.c")
    paths = [each["path"] for each in work.trial(*mpi[1], "./app", "1")["memory"]["allocations"]]
    assert "main" in paths
    assert not [path for path in paths if "dlopen" in path and "MPI_" not in path]
    assert "the sum of its ranks" in work.ask("trial", "show", "--view", "memory").stdout
    assert "the sum" not in work.ask("trial", "show", "--view", "memory", "--rank", "1").stdout


def test_every_function_of_the_library_is_wrapped(work, mpi):
    names = mpi_builder.build(compilers.detect({"mpi_cc": mpi[0]}), static=False).names
    header = work.run(mpi[0], "-E", "-x", "c", "-", input="#include <mpi.h>").stdout
    declared = set(re.findall(r"\bP(MPI_\w+) ?\(", header))
    source = "".join(f"char P{name}();" for name in declared - set(names))
    uses = "".join(f"P{name}();" for name in declared - set(names))
    link = work.run(mpi[0], "-x", "c", "-", input=f"{source}int main(){{{uses}}}", status=None)
    assert len(names) > 400
    assert all(f"P{name}'" in link.stderr for name in declared - set(names))


def test_another_mpi_than_the_targets_runs_unharmed(work):
    (ours, _), (theirs, launcher) = MPIS["mpich"], MPIS["openmpi"]
    need(ours, theirs)
    work.ask("target", "edit", "--mpi-cc", ours)
    work.build(theirs, "imbalance.c")
    shown = work.trial(*launcher, "./app", "50")
    assert (work.last.stdout, shown["ranks"]) == ("ranks 2\n", 2)
    assert "tau target edit --mpi-cc" in shown["notes"][0]


def test_mpi_can_be_left_out(work, mpi):
    work.measure("--mpi", "F")
    work.build(mpi[0], "imbalance.c")
    shown = work.trial(*mpi[1], "./app", "50")
    assert shown["ranks"] == 2
    assert not any(function["group"] == "MPI" for function in shown["functions"])


def test_static_linkage_wraps_mpi_at_link_time(work, mpi):
    work.ask("application", "edit", "--linkage", "static")
    work.instrument(mpi[0], "pingpong.c")
    shown = work.trial(*mpi[1], "./app", "100")
    assert (shown["threads"], shown.paths()["main > MPI_Recv"]["calls"]) == (2, 200)


def test_the_portable_path_gives_call_paths_too(work, mpi):
    work.ask("target", "edit", "--arch", "generic")
    work.build(mpi[0], "pingpong.c")
    assert work.trial(*mpi[1], "./app", "100").paths()["main > MPI_Send"]["calls"] == 200
