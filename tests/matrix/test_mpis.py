"""Each MPI runs a program whose counts and callers are known."""

import os
import sys

import pytest
from harness import MPIS
from toolchains import SLOW, toolchain
from two_hosts import trial_on_two_hosts

FROM_DEBIAN = {"openmpi4": "openmpi", "mpich4": "mpich"}


@pytest.fixture
def load(work, monkeypatch):
    """As a module would. Gives the launcher, with ./app built."""

    def load(name):
        if name in FROM_DEBIAN:
            compiler, (launcher, *_) = MPIS[FROM_DEBIAN[name]]
        else:
            folder = toolchain(name)
            compiler, launcher = folder / "bin/mpicc", folder / "bin/mpiexec"
            variables = {"OMPI_CC": "gcc", "MPICH_CC": "gcc", "I_MPI_ROOT": str(folder)}
            variables |= {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
            variables |= {"PATH": f"{os.environ['PATH']}:{folder}/bin", "I_MPI_FABRICS": "shm"}
            variables |= {"LD_LIBRARY_PATH": str(folder / "lib")}
            for variable, value in variables.items():
                monkeypatch.setenv(variable, value)
        work.ask("target", "edit", "--mpi-cc", compiler)
        work.ask("measurement", "edit", "--comm-matrix")
        work.build(compiler, "known_mpi.c")
        return launcher

    return load


def check(shown):
    paths = shown.paths()
    assert shown["ranks"] == 2
    assert paths["main > setup > MPI_Barrier"]["calls"] == 2
    assert paths["main > solve > MPI_Barrier"]["calls"] == 40
    assert paths["main > solve > compute"]["inclusive"] > 0.05
    pairs = [(p["sender"], p["receiver"], p["messages"], p["bytes"]) for p in shown["matrix"]]
    assert pairs == [(0, 1, 20, 1280), (1, 0, 20, 1280)]


@pytest.mark.parametrize(
    "name",
    [
        "intel-mpi",
        *(pytest.param(n, marks=SLOW) for n in ("openmpi4", "openmpi5", "mpich4", "mpich5")),
    ],
)
def test_on_one_host(work, load, name):
    check(work.trial(load(name), "-n", "2", "./app"))


@pytest.mark.parametrize(
    "name", ["openmpi5", *(pytest.param(n, marks=SLOW) for n in ("openmpi4", "mpich4", "mpich5"))]
)
def test_across_two_hosts(work, load, name):
    shown = trial_on_two_hosts(work, load(name), "./app")
    check(shown)
    assert {place["host"] for place in shown["placement"]} == {"node1", "node2"}


@pytest.mark.parametrize(
    "name", ["intel-mpi", *(pytest.param(n, marks=SLOW) for n in ("openmpi5", "mpich5"))]
)
def test_mpi4py_from_its_wheel(work, load, name):
    script = """from mpi4py import MPI
def solve(): MPI.COMM_WORLD.Barrier()
for _ in range(7): solve()"""
    shown = work.trial(load(name), "-n", "2", sys.executable, "-c", script)
    [(path, node)] = [each for each in shown.paths().items() if each[0].endswith("> MPI_Barrier")]
    assert ("> solve >" in path, node["calls"]) == (True, 14)
