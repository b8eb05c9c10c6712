"""`tau build`, the one-word compilers, and ccache."""

import os
import re

import pytest
from harness import TAU, need

FILES = {
    "main.c": "int twice(int);\nint main(void) { return twice(1) + twice(2) - 6; }\n",
    "twice.c": "int twice(int x) { static volatile int two = 2; return two * x; }\n",
    "Makefile": "app: main.o twice.o\n\t$(CC) $^ -o $@\n",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.13)
project(p C CXX)
add_library(twice twice.c)
add_executable(app main.c)
target_link_libraries(app twice)
""",
    "meson.build": "project('p', 'c')\nexecutable('app', 'main.c', 'twice.c')\n",
    "configure.ac": "AC_INIT(p, 1)\nAC_PROG_CC\nAC_CHECK_FUNC(MPI_Init, AC_MSG_ERROR(no))\n",
}


@pytest.fixture
def sources(work, monkeypatch):
    need("g++")
    monkeypatch.setenv("PATH", f"{os.path.dirname(TAU)}:{os.environ['PATH']}")
    monkeypatch.setenv("CCACHE_DIR", str(work / "ccache"))
    work.ask("select", "compiler-inst")
    for name, text in FILES.items():
        (work / name).write_text(text)
    return work


def is_instrumented(work, program="./app"):
    paths = work.trial(program).paths()
    return "main > twice" in paths and paths["main > twice"]["calls"] == 2


@pytest.mark.parametrize(
    ("tool", "script"),
    [
        ("make", "tau build -- make -j4"),
        ("make", "tau build make CC=$(command -v gcc)"),
        ("make", "tau build -- make CC='tau gcc'"),
        ("mpicc.mpich", "tau build -- make CC=mpicc.mpich"),
        ("cmake", "cmake -B ../out && tau build -- cmake --build ../out -j4 && cp ../out/app ."),
        ("ninja", "tau build -- sh -c 'cmake -GNinja -B b && ninja -C b' && cp b/app ."),
        ("meson", "tau build -- meson setup b && tau build -- meson compile -C b && cp b/app ."),
        ("autoconf", "autoconf && tau build -- ./configure && tau build -- make"),
        (
            "cmake",
            "cmake -DCMAKE_C_COMPILER=tau-cc -DCMAKE_CXX_COMPILER=tau-cxx . && make",
        ),
        ("mpicc", "make CC=tau-mpicc"),
    ],
)
def test_a_build_system_is_instrumented_with_no_edit(sources, tool, script):
    need(tool)
    sources.run("sh", "-ec", script)
    assert is_instrumented(sources)


def test_a_build_keeps_its_output_and_status_and_leaves_nothing_of_ours(sources):
    need("cmake")
    script = "echo out; gcc --version; gcc -c missing.c"
    plain, ours = (
        sources.run(*c, "sh", "-c", script, status=1) for c in ([], [TAU, "build", "--"])
    )
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)
    sources.tau("build", "--", "cmake", "-B", "b")
    remembered = [
        *sources.folder.glob("b/CMakeFiles/*/CMake*Compiler.cmake"),
        sources / "b/CMakeCache.txt",
    ]
    assert not any(re.search("taucmd|fentry", path.read_text()) for path in remembered)


def test_a_build_that_compiles_nothing_says_so(sources):
    sources.run("make")
    assert "clean the build first" in sources.tau("build", "--", "make").stderr
    assert sources.tau("build", "--", "make", "-B").stderr == ""


def test_a_compiler_of_another_name_is_still_wrapped(sources):
    (sources / "mycc").symlink_to(sources.run("sh", "-c", "command -v gcc").stdout.strip())
    for separator in ([], ["--"]):
        sources.tau("build", *separator, "./mycc", "main.c", "twice.c", "-o", "app")
        assert is_instrumented(sources)


@pytest.mark.parametrize(
    ("script", "hits"),
    [
        ("make -B CC='tau ccache gcc'", True),
        ("tau build -- make -B CC='ccache gcc'", True),
        ("PATH=/usr/lib/ccache:$PATH tau build -- make -B", True),
        ("PATH=/usr/lib/ccache:$PATH make -B CC=tau-cc", True),
        ("make -B CC='ccache tau-cc'", False),
        ("tau build -- make -B CC='ccache tau gcc'", False),
    ],
)
def test_ccache_never_gives_the_object_of_another_measurement(sources, script, hits):
    need("ccache")
    for measurement in ("compiler-inst", "sample", "compiler-inst"):
        sources.ask("select", measurement)
        sources.run("sh", "-ec", script)
        has_hooks = "fentry" in sources.run("nm", "twice.o").stdout
        assert has_hooks == (measurement == "compiler-inst")
    counts = re.findall(r"_cache_hit\t(\d+)", sources.run("ccache", "--print-stats").stdout)
    assert sum(map(int, counts)) == (2 if hits else 0)


def test_ccache_that_would_not_ask_us_is_refused(sources):
    need("ccache")
    said = sources.run(
        "ccache", "tau-cc", "-MD", "-c", "main.c", env={"CCACHE_DEPEND": "1"}, status=1
    )
    assert "Put tau first" in said.stderr


def test_a_feature_that_was_not_asked_for_fails_no_build(sources):
    refusal = 'case "$*" in *runtime/power/*) echo "error: no" >&2; exit 1;; esac'
    (sources / "cc").write_text(f'#!/bin/sh\n{refusal}\nexec gcc "$@"\n')
    (sources / "cc").chmod(0o755)
    sources.ask("target", "edit", "--cc", "./cc")
    sources.ask("measurement", "edit", "--mpi", "F")
    assert "does without its power part" in sources.run("make", "CC=tau-cc").stderr
    assert is_instrumented(sources)
    sources.ask("measurement", "edit", "--power")
    assert "cannot build" in sources.tau("./app", status=1).stderr


def test_a_trial_remembers_that_its_mpi_calls_were_not_measured(work):
    need("mpicc")
    refusal = 'case "$*" in *.c*) echo "error: no" >&2; exit 1;; esac'
    (work / "mpicc").write_text(f'#!/bin/sh\n{refusal}\nexec mpicc "$@"\n')
    (work / "mpicc").chmod(0o755)
    work.ask("target", "edit", "--mpi-cc", "./mpicc")
    assert "MPI calls will not be measured" in work.tau("trial", "create", "true").stderr
    assert any("MPI calls, if any, were not measured" in note for note in work.show()["notes"])
