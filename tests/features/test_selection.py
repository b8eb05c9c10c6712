import shutil

import pytest
from harness import EXAMPLES, PROGRAMS
from hypothesis import given
from hypothesis import strategies as st

from taucmd import select_file
from taucmd.errors import TauError


def lists(**sections):
    return "".join(f"BEGIN_{name}\n{text}\nEND_{name}\n" for name, text in sections.items())


def timed(shown):
    return {f["name"]: f["calls"] for f in shown["functions"] if f["name"][0] not in ".["}


@pytest.mark.parametrize(
    ("pattern", "name", "file", "matches"),
    [
        ("void solve(int) C", "solve", "a.c", True),
        ("void solve(#)#", "solve", "a.c", True),
        ("void solve(int) C", "solver", "a.c", False),
        ("double multiply#", "multiply_all(int)", "a.cc", True),
        ("char *name(const char *)", "name(char const*)", "a.cc", True),
        ("void f(int)", "f(double)", "a.cc", False),
        ("void #(int)", "anything", "a.c", False),
        ("void #(int)", "f(int)", "a.cc", True),
        ("f", "void f(std::pair<int, int>) const", "a.cc", True),
        ("#::operator+#", "A::operator+(A const&)", "a.cc", True),
        ("GRID::RELAX", "relax", "a.F90", True),
        ("RELAX", "relax", "a.c", False),
        ("int main(int, char **) C [{a.c} {3,1}-{9,1}]", "main", "a.c", True),
    ],
)
def test_taus_names_match_ours(pattern, name, file, matches):
    selection = select_file.parse(lists(EXCLUDE_LIST=f'"{pattern}"'), "s")
    assert selection.keeps(name, file) != matches


def test_a_file_as_users_save_it(empty):
    text = '# note\n\nbegin_exclude_list  \n"#leaf#"\n #_b\n# note\nEND_EXCLUDE_LIST\n'
    (empty / "s").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert select_file.read(str(empty / "s")).lists == {"EXCLUDE_LIST": ["#leaf#", "#_b"]}
    (empty / "s").write_text(text, encoding="utf-16")
    assert "Save it as UTF-8" in empty.refuse("measurement", "create", "m", "--select-file", "s")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\nBEGIN_EXCLUDE_LSIT\n", "line 2: 'BEGIN_EXCLUDE_LSIT' is outside"),
        ("\n\nBEGIN_INCLUDE_LIST\nf\n", "line 3: BEGIN_INCLUDE_LIST is never ended"),
        ("BEGIN_INCLUDE_LIST\nEND_EXCLUDE_LIST\n", "line 2: END_EXCLUDE_LIST is inside"),
        (lists(INSTRUMENT_SECTION='memroy routine="#"'), "request. Did you mean 'memory'?"),
        (lists(INSTRUMENT_SECTION='static timer name="a" file="a.c" line=9'), "line=5 to line=9"),
        (lists(INSTRUMENT_SECTION='loops routine="f" level=x'), "line 2: this request"),
    ],
)
def test_a_wrong_line_is_named(empty, text, expected):
    (empty / "s").write_text(text)
    assert expected in empty.refuse("measurement", "create", "m", "--select-file", "s")
    assert not (empty / ".tau").exists()


WORDS = ["BEGIN_", "END_", "EXCLUDE_LIST", "INSTRUMENT_SECTION", "loops", " file=", "\n"]


@given(
    st.lists(st.sampled_from([*WORDS, *'#"()<> *[a']), max_size=30).map("".join), st.text("a(<>) ,")
)
def test_any_text_is_read_or_refused(text, name):
    for whole in (text, lists(EXCLUDE_LIST=text), lists(FILE_INCLUDE_LIST=text)):
        try:
            assert select_file.parse(whole, "s").keeps(name, "a.f") in (True, False)
        except TauError as error:
            assert str(error).startswith("s, line ")


def test_routines_and_loops_at_compile_time(work):
    select = ("--select-file", EXAMPLES / "calls.select")
    work.measure("--source-inst", *select, "--mpi", "F", "--sample", "F")
    work.instrument("gcc", "calls.c")
    work.ask("measurement", "edit", "--select-file", "none")
    shown = work.trial("./app", "10")
    assert timed(shown) == {"main": 1, "Loop: main, line 20": 1, "outer": 10, "middle": 10}


def test_fortran_loops(work):
    (work / "s").write_text(lists(INSTRUMENT_SECTION='loops routine="#"', INCLUDE_LIST="EXITS"))
    work.measure("--source-inst", "--select-file", "s", "--mpi", "F", "--sample", "F")
    shutil.copy(PROGRAMS / "exits.f90", work.folder)
    assert work.tau("gfortran", "-fopenmp", "exits.f90").stderr == ""
    loops = {"Loop: exits, line 63": 1, "Loop: early, line 15": 1, "Loop: outer, line 34": 3}
    assert timed(work.trial("./a.out")) == {"exits": 1, **loops}


@pytest.mark.parametrize("kind", ["--compiler-inst", "--source-inst"])
def test_files_at_compile_time(work, kind):
    (work / "a.c").write_text("int f(void); int main(void) { return f(); }")
    (work / "skip_b.c").write_text("int f(void) { return 0; }")
    (work / "s").write_text(lists(FILE_EXCLUDE_LIST="skip_?.c"))
    work.measure(kind, "--select-file", "s", "--mpi", "F")
    work.tau("gcc", "-c", "a.c", "skip_b.c")
    assert " U " not in work.run("nm", "skip_b.o").stdout
    work.tau("gcc", "a.o", "skip_b.o")
    assert timed(work.trial("./a.out"))["main"] == 1


def test_a_suggested_file_drops_the_cheap_functions_at_run_time(work):
    work.measure("--compiler-inst", "--throttle", "F", "--mpi", "F")
    work.instrument("gcc", "calls.c")
    work.trial("./app", "50000")
    assert '"leaf_a"' in work.ask("trial", "show", "--suggest-select-file", "0").stdout
    work.ask("trial", "show", "--suggest-select-file", "s")
    shown = work.trial("./app", "50000", env={"TAU_SELECT_FILE": "s"})
    assert {name for name, calls in timed(shown).items() if calls} == {"main"}
    assert "leaf_a" not in shown.names()
    assert "BEGIN_EXCLUDE_LIST" in shown["trial"]["selection"]


def test_excluded_functions_lose_their_hooks(work):
    (work / "s").write_text(lists(EXCLUDE_LIST="tiny"))
    (work / "a.c").write_text("""
        #include <string.h>
        __attribute__((noinline)) void tiny(void) { __asm__(""); }
        int main(void) {
          char before[16];
          memcpy(before, (void *)tiny, sizeof before);
          tiny();
          return !memcmp(before, (void *)tiny, sizeof before);
        }""")
    work.measure("--compiler-inst", "--select-file", "s", "--mpi", "F")
    work.tau("gcc", "a.c")
    assert "tiny" not in work.trial("./a.out").names()


@pytest.mark.quiet
def test_compensation_takes_off_most_of_the_cost_of_timing(work):
    work.measure("--compiler-inst", "--throttle", "F", "--mpi", "F", "--compensate")
    work.instrument("gcc", "calls.c")
    shown = work.trial("./app", "500000")
    measured = float(work.last.stdout.split()[-1]) * 5 * 500000 / 1e9
    assert shown.calls("leaf_a") == 500000
    assert 0 <= shown.function("outer")["inclusive"] < 0.8 * measured


def test_timers_phases_and_code_by_routine_and_by_line(work):
    select = ("--select-file", PROGRAMS / "requests.select")
    work.measure("--source-inst", *select, "--mpi", "F", "--sample", "F")
    advances = {f"advance [{n}]": 1 for n in (1, 2, 3)}
    jumps = {f"jumps [{n}]": 1 for n in (1, 2, 3)}

    [warning] = work.tau("gcc", "-Wall", PROGRAMS / "requests.c").stderr.splitlines()
    assert "'half' is not timed: lines 16 to 18" in warning
    shown = work.trial("./a.out")
    assert work.last.stdout.splitlines() == [
        *("first", "step", "advance 1, line 8", "more", "step", "advance 2, line 8"),
        *("advance 3, line 7", "last", "done", "abort"),
    ]
    assert timed(shown) == {"main": 1, "setup": 1, "declares": 3, **advances, **jumps}
    assert {"main > declares > advance [3]", "main > jumps [2]"} <= shown.paths().keys()
    assert shown.function("setup")["group"] == "TAU_USER|TAU_PHASE"
    assert shown["metadata"]["arguments"] == "0"
    assert ["--memory-alloc" in shown["notes"][0], "UPC" in shown["notes"][1]] == [True, True]

    [warning] = work.tau("gfortran", PROGRAMS / "requests.f90").stderr.splitlines()
    assert "'half' is not timed: lines 13 to 14" in warning
    shown = work.trial("./a.out")
    assert work.last.stdout.splitlines() == [
        *("first", "step", "advance 1", "1", "step", "advance 2", "advance 3", "3", "abort")
    ]
    assert timed(shown) == {"main": 1, **advances, **jumps}
    assert "main > jumps [3] > advance [3]" in shown.paths()


@pytest.mark.parametrize("pattern", ["../src/x.c", "./x.c", "src/../src/x.c", "*.c"])
def test_a_file_can_be_named_as_on_the_compile_line(pattern):
    selection = select_file.parse(
        lists(INSTRUMENT_SECTION=f'loops file="{pattern}" routine="#"'), "s"
    )
    assert selection.loop_levels("f", "/home/src/x.c") == 1
    assert selection.loop_levels("f", "/home/src/x.f") == 0
