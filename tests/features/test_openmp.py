import os

import pytest
from harness import need

pytestmark = pytest.mark.quiet

UNBOUND = {"OMPI_MCA_hwloc_base_binding_policy": "none"}


@pytest.fixture(autouse=True)
def libomp():
    need("libomp-dev")


@pytest.mark.parametrize("timers", ["never", "always"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_constructs_by_line_and_thread(work, compiler, timers):
    work.measure("--openmp", "--compiler-inst", timers, "--mpi", "F")
    work.instrument(compiler, "constructs.c", "-fopenmp")
    shown = work.trial("./app")
    assert work.last.stdout == "225\n"
    assert ("libgomp has no OMPT" in work.last.stderr) == (compiler == "gcc")
    region = "main > constructs > OpenMP parallel constructs.c:16"
    assert shown.paths()[region]["calls"] == 10
    assert work.show("--thread", "1").paths()[region]["calls"] == 5
    assert shown.calls("OpenMP parallel constructs.c:30") == 10

    def total(kind):
        return sum(f["calls"] for f in shown["functions"] if f["name"].startswith(f"OpenMP {kind}"))

    assert [total(kind) for kind in ("loop", "single", "lock wait", "critical")] == [10, 5, 10, 10]
    [task] = [f for f in shown["functions"] if f["name"].startswith("OpenMP task constructs.c:2")]
    assert task["calls"] == 20
    assert task["inclusive"] > 0.035
    assert 0.03 < shown.function("OpenMP critical wait")["exclusive"] < 0.2
    # The sleep after the last region is not a wait at its barrier.
    assert shown.function("OpenMP idle")["exclusive"] > 0.29
    assert not any("_omp_" in name or "omp_outlined" in name for name in shown.names())


def test_findings_of_a_hybrid_run(work, mpi):
    work.ask("application", "edit", "--openmp")
    work.build(mpi[0], "hybrid.c", "-fopenmp")
    shown = work.trial(*mpi[1][:2], "1", "./app", env=UNBOUND)
    found = {finding["kind"]: finding for finding in shown["findings"]}
    assert found["thread_imbalance"]["function"] == "OpenMP parallel hybrid.c:21"
    assert found["serial_time"]["function"] == "prepare"
    for kind in ("thread_imbalance", "serial_time"):
        assert found[kind]["saving"] == pytest.approx(0.1, rel=0.4)
    assert "main > OpenMP parallel hybrid.c:21 > work" in work.show("--thread", "1").paths()
    both = work.trial(*mpi[1], "./app", env=UNBOUND)
    assert (both["threads"], both.calls("OpenMP parallel hybrid.c:21")) == (4, 80)


def test_fortran(work):
    work.measure("--openmp", "--mpi", "F")
    work.build("gfortran", "exits.f90", "-fopenmp", "-O0")
    shown = work.trial("./app", env={"OMP_NUM_THREADS": "2"})
    assert shown.paths()["main > MAIN__ > early > OpenMP parallel exits.f90:14"]["calls"] == 2


def test_bound_threads_keep_their_own_cores(work):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    need("gcc")
    work.measure("--openmp", "--mpi", "F")
    work.build("gcc", "constructs.c", "-fopenmp")
    work.trial("./app", "where", env={"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"})
    assert work.last.stdout == "1\n"


def test_an_application_without_openmp_refuses_the_pairing(work):
    work.ask("application", "edit", "--openmp", "F")
    assert "tau application edit --openmp" in work.refuse("measurement", "create", "m", "--openmp")
