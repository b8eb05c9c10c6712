"""Each compiler builds the runtime, and programs whose counts and callers are known."""

import re

import pytest
from harness import PROGRAMS, need
from toolchains import SLOW, toolchain

CONDA = "bin/x86_64-conda-linux-gnu-"
# The toolchain, if it is not Debian's, and its C, C++ and Fortran compilers.
COMPILERS = {
    "gcc8": ("gcc8", f"{CONDA}gcc", f"{CONDA}g++", f"{CONDA}gfortran"),
    "gcc-newest": ("gcc-newest", "bin/gcc", "bin/g++", "bin/gfortran"),
    "clang19": (None, "clang-19", "clang++-19", None),
    "icx": ("icx", "bin/icx", "bin/icpx", None),
    "flang": (None, None, None, "flang-new-19"),
}
LIBC = {"libc", "libdl", "libpthread", "librt", "ld"}


def node(shown, ending):
    [found] = [each for path, each in shown.paths().items() if path.endswith(ending)]
    return found


def check_sampled(shown):
    assert node(shown, "> solve > step")["inclusive"] > 0.1


def check_counted(shown):
    assert [node(shown, f"> {name} > step")["calls"] for name in ("setup", "solve")] == [1, 20]


def check_runtime_needs_libc_alone(work):
    said = work.tau("trial", "create", "sh", "-c", "echo $LD_PRELOAD").stdout
    needed = re.findall(r"NEEDED.*\[(\w+)", work.run("readelf", "-d", said.strip()).stdout)
    assert set(needed) <= LIBC


@pytest.mark.parametrize(
    "name", ["gcc8", *(pytest.param(n, marks=SLOW) for n in COMPILERS if n != "gcc8")]
)
def test_a_compiler(work, name):
    folder, *names = COMPILERS[name]
    cc, cxx, fc = (toolchain(folder) / each if folder and each else each for each in names)
    work.ask("target", "edit", "--cc", cc or "gcc")
    rpath = [f"-Wl,-rpath,{toolchain(folder)}/lib"] if folder else []
    builds = [
        [compiler, *flags, "-g", PROGRAMS / source, *rpath, "-o", "app"]
        for compiler, flags, source in (
            (cc, ["-O2"], "known.c"),
            (cxx, ["-O2", "-x", "c++"], "known.c"),
            (fc, ["-O0"], "known.f90"),
        )
        if compiler
    ]
    work.measure("--mpi", "F")
    for build in builds:
        work.run(*build)
        check_sampled(work.trial("./app"))
    check_runtime_needs_libc_alone(work)
    for how in ("--compiler-inst", "--source-inst"):
        work.measure(how, "--mpi", "F")
        if (name, how) == ("flang", "--compiler-inst"):
            assert "tau select source-inst" in work.tau(*builds[0], status=1).stderr
            continue
        for build in builds:
            assert work.tau(*build).stderr == ""
            check_counted(work.trial("./app"))
    check_runtime_needs_libc_alone(work)


def test_aarch64_under_qemu(work):
    need(cc := "aarch64-linux-gnu-gcc", "qemu-aarch64-static")
    qemu = ("qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu")
    work.ask("target", "edit", "--cc", cc, "--arch", "generic")
    work.measure("--mpi", "F")
    work.build(cc, "known.c")
    check_sampled(work.trial(*qemu, "./app"))
    work.build(cc, "probes.c")
    assert work.tau("trial", "create", *qemu, "./app", "GOMP_parallel").stdout == (
        work.run(*qemu, "./app", "GOMP_parallel").stdout
    )
    work.measure("--compiler-inst", "--mpi", "F", "--io")
    work.instrument(cc, "known.c")
    check_counted(work.trial(*qemu, "./app"))
    work.build(cc, "own_state.c", "-pthread", "-lm", "-w")
    said = work.tau("trial", "create", *qemu, "./app", "floats").stdout
    assert re.findall(r"\d+", said) == ["0", "0", "0"]
