from pathlib import Path

import pytest
from harness import PROGRAMS

import taucmd

CALLS = ("outer", "middle", "leaf_a", "leaf_b", "leaf_c")


@pytest.fixture(params=["gcc", "clang", "portable"])
def compilers(request, work):
    """Each kind of hook: the C and the C++ compiler."""
    if request.param == "portable":
        work.ask("target", "edit", "--arch", "generic")
    work.measure("--compiler-inst", "--throttle", "F", "--mpi", "F")
    return ("clang", "clang++") if request.param == "clang" else ("gcc", "g++")


@pytest.fixture
def timed(work):
    work.measure("--compiler-inst", "--throttle", "F", "--mpi", "F")
    return work


def test_counts_and_paths_are_exact(work, compilers):
    work.instrument(compilers[0], "calls.c")
    shown = work.trial("./app", "200000")
    assert [shown.calls(name) for name in CALLS] == [200000] * 5
    assert shown.paths()["main > outer > middle > leaf_c"]["calls"] == 200000
    assert (shown.function("middle")["line"], shown.calls("main")) == (13, 1)
    total = sum(function["exclusive"] for function in shown["functions"])
    assert total == pytest.approx(shown.function(".TAU application")["inclusive"])


def test_throttling_stops_at_the_limit(work, compilers):
    work.ask("measurement", "edit", "--throttle", "--throttle-num-calls", "5000")
    work.instrument(compilers[0], "calls.c")
    shown = work.trial("./app", "300000")
    assert work.last.stdout.startswith("checksum 4500000 ")
    for name in CALLS:
        assert shown.function(name)["throttled"]
        assert shown.calls(name) in (5000, 5001)


@pytest.mark.parametrize("flags", [("gcc",), ("gcc", "-fno-pie", "-no-pie"), ("clang",)], ids=str)
def test_throttling_patches_the_calls_out(work, flags):
    (work / "look.c").write_text(r"""
        #include <stdio.h>
        #include <string.h>
        static volatile int sink;
        __attribute__((noinline)) void tiny(void) { sink++; }
        int main(void) {
          char before[48];
          int changed = 0;
          memcpy(before, (void *)tiny, sizeof before);
          for (int i = 0; i < 200000; i++) tiny();
          for (int i = 0; i < 48; i++) changed += before[i] != ((volatile char *)tiny)[i];
          printf("%d", changed);
        }""")
    work.measure("--compiler-inst", "--mpi", "F")
    work.instrument(flags[0], work / "look.c", *flags[1:])
    assert work.tau("./app").stdout == "2"
    assert work.tau("./app", env={"TAU_THROTTLE": "0"}).stdout == "0"


def test_exceptions_and_longjmp_leave_the_tree_whole(work, compilers):
    work.instrument(compilers[1], "jumps.cc")
    paths = work.trial("./app").paths()
    assert paths["main > after"]["calls"] == 200
    assert paths["main > passer > thrower"]["calls"] == 100
    assert paths["main > between > jumper"]["calls"] == 100


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
@pytest.mark.parametrize("throttle", "01")
def test_hooks_keep_every_register(timed, throttle):
    timed.build("gcc", "registers.c", "-mavx2", name="plain")
    timed.instrument("gcc", "registers.c", "-mavx2")
    measured = timed.tau("./app", env={"TAU_THROTTLE": throttle, "TAU_EBS_PERIOD": "100"})
    assert measured.stdout == timed.run("./plain").stdout


@pytest.mark.parametrize(
    ("case", "calls"),
    [
        ("deep", {"down": 100000}),
        ("wide", {"left": 2**19, "right": 2**19 - 1}),
        ("threads", {"brief": 10000}),
    ],
)
def test_extreme_shapes_are_counted_in_bounded_memory(timed, case, calls):
    timed.instrument("gcc", "bounds.c", "-O1", "-pthread")
    result = timed.tau("./app", case, env={"TAU_SAMPLING": "1", "TAU_EBS_PERIOD": "100"})
    assert int(result.stdout.split()[0]) < 40_000  # kB
    found = {f.name: f for f in taucmd.open_project(timed.folder).trial().profile.functions()}
    assert {name: found[name].calls for name in calls} == calls
    assert found["main"].inclusive <= found[".TAU application"].inclusive


def test_each_thread_has_its_own_counts(work, mpi):
    work.measure("--compiler-inst", "--throttle", "F")
    work.instrument(mpi[0], "threads.c", "-O0", "-pthread")
    work.trial(*mpi[1][:2], "1", "./app")
    assert [work.show("--thread", thread).calls("fib") for thread in (1, 2)] == [15, 392835]


@pytest.mark.parametrize("timers", [True, False])
@pytest.mark.quiet
def test_libraries_that_reuse_addresses_keep_their_names(work, timers):
    work.measure("--mpi", "F", "--compiler-inst", str(timers))
    for name in ("first", "other"):
        flags = ("-shared", "-fPIC", f"-DNAME={name}", f"-I{PROGRAMS}")
        work.instrument("gcc", "plugin.c", *flags, name=f"{name}.so")
    work.instrument("gcc", "loader.c", "-ldl")
    shown = work.trial("./app")
    assert [shown.calls("first"), shown.calls("other")] == [2 * timers, 3 * timers]
    assert shown.function("first")["inclusive"] == pytest.approx(0.2, rel=0.4)
    assert shown.function("other")["inclusive"] == pytest.approx(0.3, rel=0.4)


def test_outside_a_trial_profiles_appear_at_exit(timed):
    timed.instrument("gcc", "calls.c")
    (timed / "out").mkdir()
    result = timed.run("./app", "1000", env={"PROFILEDIR": "out"})
    assert result.stderr == ""
    assert [path.name for path in (timed / "out").iterdir()] == ["profile.0.0.0"]
    assert timed.show("out").calls("leaf_b") == 1000


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_function_that_is_called_last_stays_below_its_caller(work, compiler):
    (work / "last.c").write_text(
        "volatile int count;\n"
        "__attribute__((noinline)) void inner(void) { count++; }\n"
        "__attribute__((noinline)) void outer(void) { count++; inner(); }\n"
        "int main(void) { outer(); outer(); return 0; }\n"
    )
    work.measure("--compiler-inst", "--mpi", "F")
    work.tau(compiler, "-O2", "last.c", "-o", "app")
    paths = work.trial("./app").paths()
    [path] = [path for path in paths if path.endswith("inner")]
    assert path.endswith("main > outer > inner")
    assert paths[path]["calls"] == 2
