import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import EXAMPLES, PROGRAMS

import taucmd

# Without site-packages, so taucmd is not installed in it.
BARE = (sys.executable, "-I", "-S")
WORKERS = PROGRAMS / "workers.py"


@pytest.mark.parametrize("python", [BARE, [sys.executable]], ids=["bare", "installed"])
@pytest.mark.quiet
def test_samples_and_regions(work, python):
    shown = work.trial(*python, EXAMPLES / "primes.py")
    assert work.last.stdout == "17984\n"
    paths = shown.paths()
    assert paths["<module primes.py> > search > block"]["calls"] == 10
    hottest = paths["<module primes.py> > search > block > count > is_prime"]
    assert hottest["exclusive"] > 0.6 * shown.function("search")["inclusive"]
    assert shown["lines"][0]["file"] == str(EXAMPLES / "primes.py")
    assert shown["lines"][0]["line"] in range(8, 12)


@pytest.mark.parametrize("measurement", ["compiler-inst", "source-inst"])
def test_exact_counts_of_a_module(work, measurement):
    work.ask("select", measurement)
    shutil.copy(EXAMPLES / "primes.py", work.folder)
    shown = work.trial(sys.executable, "-S", "-m", "primes")
    [path] = [path for path in shown.paths() if path.endswith("is_prime")]
    assert path.endswith("<module primes.py> > search > block > count > is_prime")
    assert (shown.calls("is_prime"), shown.calls("count"), shown["notes"]) == (200000, 10, [])


@pytest.mark.parametrize("measurement", ["sample", "compiler-inst"])
@pytest.mark.parametrize("kind", ["threads", "fork", "spawn"])
def test_threads_and_processes(work, measurement, kind):
    work.ask("select", measurement)
    shown = work.trial(*BARE, WORKERS, kind, status=7)
    assert shown["threads"] >= 3
    assert shown.calls("spin") == (0 if measurement == "sample" else 20)
    assert shown.function("größe")["inclusive"] > 0.3


@pytest.mark.parametrize("measurement", ["sample", "profile", "compiler-inst"])
def test_mpi_calls_hang_below_python_functions(work, mpi, measurement):
    work.ask("select", measurement)
    abi = {"MPI4PY_MPIABI": mpi[0].partition(".")[2], "LD_LIBRARY_PATH": str(work.folder)}
    # mpi4py's wheel asks for MPICH by the name that it has outside Debian.
    mpich = work.run("gcc", "-print-file-name=libmpich.so.12").stdout.strip()
    if os.path.exists(mpich):
        (work / "libmpi.so.12").symlink_to(mpich)
    else:  # It is from PyPI.
        abi["LD_LIBRARY_PATH"] = str(Path(shutil.which(mpi[0])).parents[1] / "lib")
    paths = work.trial(*mpi[1], sys.executable, WORKERS, "mpi", env=abi).paths()
    barriers = [path for path in paths if path.endswith("MPI_Barrier")]
    assert sum(paths[path]["calls"] for path in barriers) == 20
    assert barriers[0].startswith("<module workers.py> > ")
    assert any(" > exchange > " in path and "MPI_" in path for path in paths)


def test_the_highest_rate_against_a_busy_interpreter(work):
    work.measure("--sampling-period", "100", "--mpi", "F")
    script = """if True:
        def down(n): return n and down(n - 1) + sum(map(lambda x: 0, range(2)))
        def each(n): yield from range(n)
        for i in range(4000):
            exec(f"def f{i}(): return down({i % 600}) + sum(each(9))\\nassert f{i}() == 36")
        print("done")"""
    assert work.trial(*BARE, "-c", script).function("down")["inclusive"] > 0.05
    assert work.last.stdout == "done\n"


def test_a_script_as_the_command_and_the_interpreter_as_c(work):
    (work / "a.py").write_text("import sys\nsum(range(10**7))\nprint(sys.prefix)")
    work.ask("target", "edit", "--python-interpreter", sys.executable)
    assert "<module a.py>" in work.trial("a.py").names()
    assert work.last.stdout == f"{sys.prefix}\n"
    work.ask("application", "edit", "--python", "F")
    assert "Py_RunMain" in work.trial("a.py").names()


def test_development_mode_runs_unharmed(work):
    assert "-X dev" in work.trial(sys.executable, "-X", "dev", "-c", "pass")["notes"][0]


def test_a_region_outside_a_trial_does_nothing():
    with taucmd.region("outer"):
        assert taucmd.region("inner")(abs)(-2) == 2
    with pytest.raises(TypeError, match="needs a name"):
        taucmd.region(abs)
