"""Shortening names, and knowing one function in several builds."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from harness import need
from hypothesis import given
from hypothesis import strategies as st

from taucmd.analysis.runs import Run, common_names
from taucmd.analysis.short_names import display_names, short_name, short_names
from taucmd.data.functions import OPENMP_BODY_GROUP, Function

SOLVE = "void ns::Grid::solve<std::vector<double, std::allocator<double> > >(Mesh const&, int)"


@pytest.mark.parametrize(
    ("name", "room", "short"),
    [
        (SOLVE, 90, SOLVE),
        (SOLVE, 60, "ns::Grid::solve<std::vector<double>>(Mesh const&, int)"),
        (SOLVE, 50, "ns::Grid::solve<std::vector<>>(Mesh const&, int)"),
        (SOLVE, 40, "ns::Grid::solve<std::vector<>>()"),
        (SOLVE, 20, "ns::Grid::solve<>()"),
        (SOLVE, 15, "Grid::solve<>()"),
        (SOLVE, 11, "Grid::solve"),
        (SOLVE, 8, "solve"),
        ("(anonymous namespace)::step(double*) const", 20, "step()"),
        ("a::Matrix<int>::operator<(a::Matrix<int> const&)", 22, "Matrix<>::operator<()"),
        ("run(int)::{lambda(long)#2}::operator()(long) const", 24, "run()::{lambda()#2}"),
        ("ns::force(Domain&) [OpenMP line 782]", 30, "ns::force() [OpenMP line 782]"),
        ("ns::force(Domain&) [OpenMP line 782]", 16, "force [omp 782]"),
        ("a_long_name_in_plain_c", 12, "a_lon..ain_c"),
    ],
)
def test_what_tells_least_goes_first(name, room, short):
    assert short_name(name, room) == short


@pytest.mark.parametrize(
    ("one", "other", "short"),
    [
        (SOLVE, SOLVE.replace("double", "float"), ["solve<..double..>", "solve<..float..>"]),
        ("f(Mesh const&, int)", "f(Mesh const&, long)", ["f(..int)", "f(..long)"]),
        (
            "west::deep::Grid::step",
            "east::deep::Grid::step",
            ["west..Grid::step", "east..Grid::step"],
        ),
    ],
)
def test_names_keep_what_tells_them_apart(one, other, short):
    assert short_names([one, other, one], 17) == [*short, short[0]]


PIECES = [
    "a",
    "long_name",
    "::",
    "<",
    ">",
    "(",
    ")",
    ", ",
    " ",
    "operator",
    " [OpenMP line 3]",
    "{",
]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=9), st.integers(4, 30))
def test_any_names_fit_and_stay_distinct(names, room):
    short = short_names(names, room)
    assert all(len(text) <= room for text in short)
    assert len(set(short)) == len(set(names))
    assert all(text == name for name, text in zip(names, short, strict=True) if len(name) <= room)


def test_namesakes_are_shown_with_their_files():
    functions = [
        Function("step", "/src/a.c"),
        Function("step", "/src/x/b.c"),
        Function("step", "/src/y/b.c"),
        Function("step", library="/lib/libz.so"),
        Function("main", "/src/a.c"),
    ]
    shown = ["step [a.c]", "step [x/b.c]", "step [y/b.c]", "step [libz.so]", "main"]
    assert display_names(functions) == shown


def run_of(functions, build):
    record = SimpleNamespace(executables={"app": build})
    return Run("", record, 1, 1, dict.fromkeys(functions, 1), {})


def names_before(before, after, builds=("old", "new")):
    """What a comparison calls the earlier trial's functions."""
    old, new = common_names([run_of(before, builds[0]), run_of(after, builds[1])])
    assert len(set(new.values())) == len(after)
    return [old[function] for function in before]


def body(line, symbol, host="main"):
    return Function(f"{host} [OpenMP line {line}]", "/a.c", line, OPENMP_BODY_GROUP, symbol=symbol)


def test_static_functions_stay_apart_in_another_checkout():
    before = [Function("step", "/old/a.c", 3), Function("step", "/old/b.c", 3)]
    after = [Function("step", "/new/b.c", 9), Function("step", "/new/a.c", 5)]
    assert names_before(before, after) == ["step [a.c]", "step [b.c]"]
    assert names_before(before[:1], after) == ["step [a.c]"]


def test_a_function_can_move_to_another_file_but_not_within_one_build():
    before, after = [Function("step", "/a.c", 3)], [Function("step", "/b.c", 3)]
    assert names_before(before, after) == ["step"]
    assert names_before(before, after, ("same", "same")) == ["step [a.c]"]


@pytest.mark.parametrize("symbols", [["main._omp_fn.0", "main._omp_fn.1"], [".omp_outlined."] * 2])
def test_a_region_can_move_to_the_line_of_the_next(symbols):
    before = [body(10, "main._omp_fn.0"), body(20, "main._omp_fn.1")]
    after = [body(20, symbols[0]), body(30, symbols[1])]
    assert names_before(before, after) == [function.name for function in after]


@pytest.mark.parametrize("symbol", ["main._omp_fn.", ".omp_outlined.."])
def test_regions_without_samples_do_not_shift_the_others(symbol):
    first, second, third = (body(10 * n, f"{symbol}{n}") for n in (1, 2, 3))
    assert names_before([first, second], [second, third]) == [first.name, second.name]


def test_a_removed_region_does_not_shift_the_others():
    before = [body(10, "main._omp_fn.0"), body(20, "main._omp_fn.1")]
    assert names_before(before, [body(20, "main._omp_fn.0")]) == [f.name for f in before]


def test_constructs_are_matched_in_the_order_of_their_file():
    before, after = (
        [Function(f"OpenMP parallel f.c:{line}", "/f.c", line, "OpenMP") for line in lines]
        for lines in ((16, 20), (20, 24))
    )
    assert names_before(before, after) == [function.name for function in after]


def test_compilers_spell_lambdas_differently_but_templates_are_not_mixed():
    gcc = [
        Function("run(int)::{lambda(long)#1}::operator()(long) const", "/a.cc", 4),
        Function("run(int)::{lambda(long)#2}::operator()(long) const", "/a.cc", 7),
        Function("void solve<float>(float)", "/a.cc", 20),
    ]
    clang = [
        Function("run(int)::$_0::operator()(long) const", "/a.cc", 4),
        Function("run(int)::$_1::operator()(long) const", "/a.cc", 7),
        Function("void solve<double>(double)", "/a.cc", 20),
    ]
    assert names_before(gcc, clang) == [clang[0].name, clang[1].name, gcc[2].name]


def test_trials_of_the_first_version_match_in_either_order():
    old = [
        Function("inner", "/a.c"),
        Function("inner(long)", "/a.c", 4),
        Function("main._omp_fn.0", "/a.c", 10),
        Function("f(int) [clone ._omp_fn.0]", "/a.c", 30),
        Function("outer(long)", "/<artificial>", 8),
        Function("__libc_read", "read.c", 25),
    ]
    new = [
        Function("inner(long)", "/a.c", 4),
        body(10, "main._omp_fn.0"),
        body(30, "_Z1fi._omp_fn.0", host="f(int)"),
        Function("outer(long)", "/a.c", 8),
        Function("read", "read.c", 24, symbol="__libc_read"),
    ]
    expected = [function.name for function in (new[0], *new)]
    assert names_before(old, new) == expected
    old_run, new_run = run_of(old, "same"), run_of(new, "same")
    assert [common_names([new_run, old_run])[1][function] for function in old] == expected
    assert common_names([replace(old_run, functions=None)]) == [{}]


def test_a_comparison_of_two_compilers_has_each_function_once(work):
    need("g++", "clang++")
    for compiler, flags in (("g++", ["-flto"]), ("clang++", [])):
        work.build(compiler, "inlined.cc", *flags)
        work.trial("./app")
    rows = work.json("trial", "compare", "0", "1")["functions"]
    [inner] = [row for row in rows if row["name"].startswith("inner")]
    assert inner["name"] == "inner(long)"
    assert all(inner[side] > 0 for side in ("before", "after"))


@pytest.mark.parametrize(
    ("path", "room", "short"),
    [
        ("Step(Domain&) > Send(Domain&, int) > MPI_Wait", 30, "Step() > Send() > MPI_Wait"),
        ("main => _IO_file_doallocate_buffer => malloc", 34, "main => _IO_fil.._buffer => malloc"),
        ("first_of_all > second_of_all > MPI_Wait", 30, ".. > second_of_all > MPI_Wait"),
        ("std::vector<std::vector<int> > grid<int>(long)", 20, "grid<int>(long)"),
    ],
)
def test_a_call_path_keeps_its_arrows(path, room, short):
    assert short_name(path, room) == short
