import os
import signal
import sys

import numpy as np
import pytest
from harness import EXAMPLES, TAU, need

from taucmd.runner import loading
from taucmd.store import trace_profile


def assert_trace_adds_up_to_profile(work, times=True):
    result = loading.load(max((work / ".tau/trials").iterdir()))
    recorded, added = (
        each.tree.whole() for each in (result.profile, trace_profile.profile_of(result.trace))
    )

    def calls(rows):
        return {(t, i): c for t, i, c in zip(rows.thread, rows.item, rows.calls, strict=True) if c}

    assert calls(added) == calls(recorded)
    assert not times or added.exclusive.sum() == pytest.approx(recorded.exclusive.sum(), rel=1e-3)
    return result.trace


@pytest.mark.parametrize(
    ("flags", "build", "command"),
    [
        ("--compiler-inst --throttle F", "gcc calls.c", "./app 100000"),
        ("--compiler-inst", "clang calls.c", "./app 300000"),
        ("--compiler-inst --throttle F", "gcc bounds.c", "./app wide"),
        ("--compiler-inst", "g++ jumps.cc", "./app"),
        ("--compiler-inst", "g++ api.cc", "./app"),
        ("--compiler-inst --openmp", "gcc constructs.c -fopenmp", "./app"),
        (f"--compiler-inst --select-file {EXAMPLES}/calls.select", "gcc calls.c", "env ./app 1000"),
        ("--source-inst", "", f"{sys.executable} -S {EXAMPLES}/primes.py"),
    ],
)
def test_the_trace_adds_up_to_the_profile(work, flags, build, command):
    if "--openmp" in flags:
        need("libomp-dev")
    work.measure("--trace", "--mpi", "F", *flags.split())
    if build:
        work.instrument(*build.split())
    work.tau("trial", "create", *command.split())
    assert_trace_adds_up_to_profile(work)


def test_every_message_is_matched(work, mpi):
    work.ask("select", "trace")
    work.build(mpi[0], "messages.c", "-w")
    shown = work.trial(*mpi[1][:2], "3", "./app")
    blocks = assert_trace_adds_up_to_profile(work).each_block("Reading")
    transfers = np.concatenate([block.transfers for _, block in blocks])
    sends, receives = (transfers[transfers["kind"] == kind] for kind in (5, 6))
    assert len(sends) == 12
    assert dict(sends[["id", "bytes"]].tolist()) == dict(receives[["id", "bytes"]].tolist())
    total = sends["bytes"].sum()
    assert shown["matrix"] == [{"sender": 0, "receiver": 2, "messages": 12, "bytes": total}]


@pytest.fixture
def traced(work):
    work.measure("--trace", "--compiler-inst", "--throttle", "F", "--mpi", "F")
    return work


def test_a_killed_run_leaves_its_trace(traced):
    traced.instrument("gcc", "endings.c", "-pthread")
    with traced.start("./app", "wait") as running:
        os.kill(int(running.stdout.readline().split()[1]), signal.SIGKILL)
        running.communicate()
    assert traced.show()["trial"]["status"] == "interrupted"
    assert assert_trace_adds_up_to_profile(traced).end > 0.15e9


def test_the_limit_stops_the_trace_and_not_the_profile(traced):
    traced.ask("measurement", "edit", "--trace-limit", "2")
    traced.instrument("gcc", "calls.c")
    shown = traced.trial("./app", "200000")
    assert "warning: The trace stops early" in traced.last.stderr
    assert shown.calls("leaf_c") == 200000
    assert 300_000 < shown["trace"]["events"] < 500_000


def test_a_full_disk_stops_the_trace_and_not_the_profile(traced):
    traced.instrument("gcc", "calls.c")
    (traced / "small").mkdir()
    script = f"""mount -t tmpfs -o size=24m none small && cp -r .tau app small && cd small
        {TAU} ./app 1000000 && {TAU} trial show --json"""
    need("unshare")
    if traced.run("unshare", "-rm", "mount", "-t", "tmpfs", "x", "small", status=None).returncode:
        # Without a disk of its own to fill, a limit on the size of files refuses the same call.
        script = f"ulimit -f 8000; {TAU} ./app 1000000 && {TAU} trial show --json"
        result = traced.run("sh", "-c", script)
    else:
        result = traced.run("unshare", "-rm", "sh", "-c", script)
    assert "the disk was nearly full" in result.stderr
    assert '"calls": 1000000' in result.stdout


def test_taus_variables_trace_outside_a_trial(work, mpi):
    work.ask("select", "compiler-inst")
    work.instrument(mpi[0], "sleepers.c")
    work.run(*mpi[1], "./app", env={"TAU_TRACE": "1", "TRACEDIR": "out"})
    names = ["events.0.edf", "events.1.edf", "tautrace.0.0.0.trc", "tautrace.1.0.0.trc"]
    assert sorted(os.listdir(work / "out")) == names
    assert work.show("out").calls("work") == 10
    assert work.show("out")["trace"]["causes"][0]["path"][:2] == ["main", "work"]
    assert not list(work.folder.glob("*.tauraw*"))


def test_views_of_a_trace_say_that_they_hold_the_wait_for_a_core(work):
    need("mpicc", "mpirun", "taskset")
    work.ask("select", "trace")
    work.build("mpicc", "imbalance.c")
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    shown = work.trial(*one_core, "mpirun", "--bind-to", "none", "-np", "2", "./app", "100")
    [path] = [each for each in shown["findings"] if each["kind"] == "critical_path"]
    assert path["saving"] == 0
    for view in ("waits", "critical-path"):
        assert "waited for a core" in work.ask("trial", "show", "--view", view).stdout
