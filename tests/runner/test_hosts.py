"""Ranks on other hosts, and modules."""

import os
import re
import shutil
import sys

import pytest
from harness import need
from two_hosts import NO_REDUCING_HERE, trial_on_two_hosts


def test_ranks_on_other_hosts(work, mpi):
    work.ask("measurement", "edit", "--comm-matrix", "--track-memory-footprint", "--trace")
    work.build(mpi[0], "imbalance.c")
    shown = trial_on_two_hosts(work, mpi[1][0], "./app", "20")
    assert shown.calls("MPI_Allreduce") == 40
    assert [(p["sender"], p["messages"]) for p in shown["matrix"]] == [(0, 20), (1, 20)]
    assert [host["host"] for host in shown["memory"]["hosts"]] == ["node1", "node2"]


def test_a_cache_that_other_hosts_cannot_see(work):
    work.ask("target", "edit", "--mpi-cc", "mpicc.mpich")
    work.build("mpicc.mpich", "imbalance.c")
    hide = f"mount -t tmpfs none {os.environ['TAUCMD_CACHE']};"
    shown = trial_on_two_hosts(work, "mpiexec.mpich", "./app", "20", hide=hide)
    assert "all nodes share" in " ".join(shown["notes"])


@pytest.mark.parametrize("follows", [True, False])
def test_a_module_swap_is_noticed(empty, monkeypatch, follows):
    need("mpicc.openmpi", "mpicc.mpich")
    for name in ("openmpi", "mpich"):
        (empty / name).mkdir()
        (empty / name / "mpicc").write_text(f'#!/bin/sh\nexec {shutil.which(f"mpicc.{name}")} "$@"')
        (empty / name / "mpicc").chmod(0o755)
    path = os.environ["PATH"]
    monkeypatch.setenv("PATH", f"{empty / 'openmpi'}:{path}")
    empty.ask("initialize", *[] if follows else ["--mpi-cc", "mpicc.openmpi"])
    monkeypatch.setenv("PATH", f"{empty / 'mpich'}:{path}")
    empty.build("mpicc", "imbalance.c")
    shown = empty.trial("mpiexec.mpich", "-n", "2", "./app", "5")
    # A sample can land in an MPI call that is not timed, so only a count of calls shows timing.
    timed = any(one["name"] == "MPI_Send" and one["calls"] for one in shown["functions"])
    assert ("PATH now gives" in empty.last.stderr) == timed == follows
    assert ("not the target's MPI" in " ".join(shown["notes"])) != follows


def test_each_host_reduces_its_own_ranks(work, mpi):
    work.build(mpi[0], "imbalance.c")
    # The login host is not allowed to.
    tau = (sys.executable, "-c", NO_REDUCING_HERE)
    env = {"TAUCMD_FINISH_ON_HOSTS": "2"}
    trial_on_two_hosts(work, mpi[1][0], "./app", "20", env=env, tau=tau)
    assert not re.search("did not reduce|not finished", work.last.stderr)
    assert (work.show()["ranks"], work.show().calls("MPI_Allreduce")) == (2, 40)


def test_a_host_that_cannot_reduce_its_ranks_loses_nothing(work):
    work.ask("target", "edit", "--mpi-cc", "mpicc.mpich")
    work.build("mpicc.mpich", "imbalance.c")
    once = f"mkdir {work.folder}/$host.seen || exit 1;"
    env = {"TAUCMD_FINISH_ON_HOSTS": "2"}
    # Hydra waits for ever for a host whose remote shell has failed.
    script = "from taucmd.runner import hosts; hosts._PATIENCE = hosts._GRACE = 1"
    tau = (sys.executable, "-c", f"{script}; from taucmd.__main__ import main; main()")
    shown = trial_on_two_hosts(work, "mpiexec.mpich", "./app", "20", env=env, hide=once, tau=tau)
    assert "2 of 2 hosts did not reduce" in work.last.stderr
    assert (shown["ranks"], shown.calls("MPI_Allreduce")) == (2, 40)
