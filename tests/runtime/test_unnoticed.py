"""What a program finds when it looks at itself is what it finds without the runtime."""

import re
import sys

import pytest
from harness import MPIS, need

EVERYTHING = "--trace --io --memory-alloc --heap-usage --track-memory-footprint --metrics CPU_TIME"


def same_with_tau(work, *command, before=""):
    script = ("sh", "-c", f'{before}"$@"', "sh")
    plain = work.run(*script, *command).stdout
    assert work.tau("trial", "create", *script, *command).stdout == plain
    return plain


@pytest.fixture
def looker(work):
    work.build("gcc", "own_state.c", "-pthread", "-lm", "-w")
    return work


@pytest.mark.parametrize("standard", ["-std=c99", "-D_XOPEN_SOURCE=500"])
def test_a_handler_for_every_signal_gets_none_of_ours(work, standard):
    work.build("gcc", "every_signal.c", standard, "-w")
    assert same_with_tau(work, "./app") == "ok\n"
    assert work.show().function("main")["inclusive"] > 0


@pytest.mark.parametrize("handler", [[], ["with a handler"]])
def test_waiting_for_all_signals_takes_only_the_programs(looker, handler):
    said = same_with_tau(looker, "./app", "waits", *handler)
    assert said == "0 signals came unsent\nthen Urgent I/O condition\n"


def test_a_signal_mask_reads_as_it_was_set(looker):
    assert same_with_tau(looker, "./app", "masks").count("1") == 2 * 29


@pytest.mark.parametrize("flags", ["", EVERYTHING])
def test_floating_point_flags_and_traps(looker, flags):
    looker.measure(*flags.split())
    for traps in ([], ["with traps"]):
        said = same_with_tau(looker, "./app", "floats", *traps)
        assert re.findall(r"\d+", said) == ["0", "0", "0"]


@pytest.mark.parametrize("flags", ["", EVERYTHING])
def test_the_address_space_is_the_programs(looker, flags):
    looker.measure(*flags.split())
    limits = "ulimit -s 8192; ulimit -v 1000000; "
    assert same_with_tau(looker, "./app", "memory", before=limits) == "got 900 MB\n"
    assert "main > memory" in looker.show().paths()


@pytest.mark.parametrize("flags", ["", EVERYTHING])
def test_the_runtime_passes_by_hooks_in_mmap(work, flags):
    work.measure(*flags.split())
    work.build("gcc", "hooked_mmap.c", "-pthread", "-rdynamic")
    assert work.trial("./app").function("work")["inclusive"] > 0


def runtime_of(work):
    return work.tau("trial", "create", "sh", "-c", "echo $LD_PRELOAD").stdout.strip().split(":")[0]


def exports(work, library):
    listed = work.run("nm", "-D", "--defined-only", library).stdout
    return set(re.findall(r"(?m) [TWi] (\w+)", listed))


@pytest.mark.parametrize("flags", ["", "--openmp", "--opencl", "--shmem"])
def test_a_probe_finds_no_library_that_is_not_there(work, flags):
    need(
        "mpicc",
        *{"--openmp": ["libomp-dev"], "--opencl": ["ocl-icd-opencl-dev"], "--shmem": ["oshcc"]}.get(
            flags, []
        ),
    )
    work.measure(*flags.split())
    work.build("gcc", "probes.c")
    libc = work.run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    borrowed = exports(work, runtime_of(work)) - exports(work, libc)
    # These are looked for by the libraries that they are hooks of.
    hooks = {"ompt_start_tool", "JLI_Launch", "__tsan_default_suppressions"}
    names = sorted(name for name in borrowed - hooks if not name.startswith("tau_"))
    assert {"MPI_Init", "GOMP_parallel"} <= set(names)
    if flags == "--openmp":  # It preloads libomp, which a probe is right to find.
        work.build("gcc", "probes.c", "-Wl,--no-as-needed", "-l:libomp.so.5")
        found = work.tau("./app", *names).stdout
        assert "libtaucmd" not in found
    else:
        assert same_with_tau(work, "./app", *names).count("nowhere") == len(names)


def test_a_probe_finds_the_library_that_is_there(work, mpi):
    work.build(mpi[0], "probes.c", "-Wl,--no-as-needed")
    found = same_with_tau(work, "./app", "MPI_Init")
    assert re.search(r"MPI_Init: 1 1\n.*MPI_Init: /\S+/libmpi", found, re.S)


def test_the_runtime_needs_libc_alone_on_the_portable_path_too(work):
    work.ask("target", "edit", "--arch", "generic")
    needed = re.findall(r"NEEDED.*\[(\w+)", work.run("readelf", "-d", runtime_of(work)).stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread", "librt", "ld"}


def test_mpi4py_from_its_wheel(work):
    """It chooses among its builds by the MPI that it finds."""
    compiler, launcher = MPIS["openmpi"]
    work.ask("target", "edit", "--mpi-cc", compiler)
    script = "from mpi4py import MPI\nfor _ in range(7): MPI.COMM_WORLD.Barrier()"
    shown = work.trial(*launcher, sys.executable, "-c", script)
    assert (shown["ranks"], shown.calls("MPI_Barrier")) == (2, 14)
