"""--source-inst automatic."""

import os
import shutil

import pytest
from harness import EXAMPLES, PROGRAMS, need


@pytest.fixture
def auto(work):
    work.measure("--source-inst", "--compiler-inst", "fallback", "--mpi", "F", "--sample", "F")
    return work


def counts(shown):
    return {path: node["calls"] for path, node in shown.paths().items() if path[0] != "."}


@pytest.mark.parametrize("flags", [("g++", "-O0"), ("g++", "-O3"), ("clang++", "-O2")], ids=str)
def test_every_way_out_of_cpp(auto, flags):
    need(flags[0])
    shutil.copy(PROGRAMS / "exits.cc", auto.folder)
    built = auto.tau(*flags, "-Wall", "-Wextra", "-std=c++17", "exits.cc")
    assert built.stderr == "warning: exits.cc: the compiler refused a timer in cube(int).\n"
    shown = auto.trial("./a.out")
    assert auto.last.stdout == "22 exits.cc:60\n"
    assert counts(shown) == {
        "main": 1,
        **{f"main > {name}": 3 for name in ("thrower", "jumper", "by_goto")},
        **{f"main > {name}": 6 for name in ("mark", "geometry::sum", "geometry::Point::Point")},
        "main > geometry::Point::operator+": 3,
        "main > geometry::Point::operator+ > geometry::Point::Point": 3,
    }
    assert "geometry::sum(const std::vector<T> &, T)" in shown.names()
    assert sorted(os.listdir(auto.folder)) == [".tau", "a.out", "exits.cc"]
    assert (auto / "exits.cc").read_bytes() == (PROGRAMS / "exits.cc").read_bytes()


@pytest.mark.parametrize("openmp", [(), ("-fopenmp",)], ids=str)
def test_every_way_out_of_free_form(auto, openmp):
    shutil.copy(PROGRAMS / "exits.f90", auto.folder)
    assert auto.tau("gfortran", "-O2", "-std=f2018", "-Wall", "exits.f90", *openmp).stderr == ""
    shown = auto.trial("./a.out")
    assert auto.last.stdout == "84\n"
    assert counts(shown) == {
        "exits": 1,
        **{f"exits > {name}": 3 for name in ("early", "outer", "outer > inner", "fact")},
        "exits > fact > fact": 2,
        "exits > fact > fact > fact": 1,
    }


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_way_out_of_fixed_form(auto, line_end):
    (auto / "old.f").write_text((PROGRAMS / "legacy.f").read_text(), newline=line_end)
    assert auto.tau("gfortran", "-std=legacy", "old.f").stderr == ""
    shown = auto.trial("./a.out")
    assert auto.last.stdout == "345\n"
    assert counts(shown) == {"old": 1, "old > pick": 3, "old > sums": 6}


def test_preprocessed_fortran_under_mpi(work, mpi):
    work.ask("select", "source-inst")
    shutil.copy(PROGRAMS / "bindings.F90", work.folder)
    work.tau(mpi[0].replace("mpicc", "mpif90"), "-DBINDING=1", "-w", "bindings.F90")
    assert work.trial(*mpi[1], "./a.out").paths()["bindings > MPI_Barrier"]["calls"] == 10


@pytest.mark.parametrize(
    ("compiler", "name", "text"),
    [
        ("gcc", "a.c", '#include "a.h"\nint f(void) {\n\n  int unused;\n  return ONE;\n}\n'),
        ("gfortran", "a.f90", "subroutine f(x)\nif (x > 0) return\nx = 1\ni = x\nend\n"),
    ],
)
def test_diagnostics_dependencies_and_debug_lines_name_the_users_file(auto, compiler, name, text):
    (auto / "my src").mkdir()
    (auto / "my src/a.h").write_text("#define ONE 1\n")
    source = auto / "my src" / name
    line = [compiler, "-g", "-Wall", "-c", f"my src/{name}", *["-MMD"] * (compiler == "gcc")]
    for content, status in ((text, 0), (text.replace("return", "retrun ("), 1)):
        source.write_text(content)
        plain = auto.run(*line, status=status).stderr
        dependencies = [path.read_text().split() for path in auto.folder.glob("*.d")]
        assert f"my src/{name}:" in plain
        assert auto.tau(*line, status=status).stderr == plain
        kept = [path.read_text().split() for path in auto.folder.glob("*.d")]
        assert [set(words) - {"\\"} for words in kept] == [set(words) for words in dependencies]
        if not status:
            assert "tau_enter" in auto.run("nm", "a.o").stdout.lower()
            assert f"{name}:" in auto.run("addr2line", "-e", "a.o", "0x20").stdout


@pytest.mark.parametrize(("mode", "calls"), [("fallback", ["main"]), ("never", [])])
def test_a_file_that_cannot_be_instrumented(auto, mode, calls):
    auto.ask("measurement", "edit", "--compiler-inst", mode)
    (auto / "a.c").write_text("int f(void);\nint main(void) {\n#pragma omp target\n;return f();}")
    (auto / "b.c").write_text("int f(void) { return 0; }")
    said = auto.tau("gcc", "a.c", "b.c").stderr
    assert said.startswith("warning: a.c is not instrumented in source: it has code for an accel")
    assert [*counts(auto.trial("./a.out"))] == [*calls, " > ".join([*calls, "f"])]


def test_keeping_and_reusing_the_copy(auto):
    shutil.copy(EXAMPLES / "calls.c", auto.folder)
    auto.ask("measurement", "edit", "--keep-inst-files")
    auto.tau("gcc", "calls.c")
    kept = auto / "calls.inst.c"
    for reuse, name in (("F", "leaf_a"), ("T", "edited")):
        auto.ask("measurement", "edit", "--reuse-inst-files", reuse)
        kept.write_text(kept.read_text().replace('"leaf_a', '"edited'))
        auto.tau("gcc", "calls.c")
        assert auto.trial("./a.out", "10").calls(name) == 10
    os.utime(kept, (0, 0))
    auto.tau("gcc", "calls.c")
    assert auto.trial("./a.out", "10").calls("leaf_a") == 10


def test_a_rebuild_is_asked_for_and_conflicts_are_refused(auto):
    auto.instrument("gcc", "calls.c")
    assert "Rebuild" in auto.ask("select", "compiler-inst").stderr
    assert "built for another measurement" in auto.tau("./app", status=1).stderr
    assert "fallback" in auto.refuse("measurement", "edit", "--source-inst", status=2)
