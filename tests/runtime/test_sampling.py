import pytest
from harness import PROGRAMS

pytestmark = pytest.mark.quiet


@pytest.mark.parametrize("arch", ["native", "generic"])
def test_shares_match_the_programs_own_clock(work, arch):
    if arch == "generic":
        work.ask("target", "edit", "--arch", arch)
    work.measure("--sampling-period", "1000", "--mpi", "F")
    work.build("gcc", "shares.c")
    shown = work.trial("./app", "50")
    words = work.last.stdout.split()
    own = {name: float(seconds) for name, seconds in zip(words[:6:2], words[1::2], strict=False)}
    sampled = {name: shown.paths()[f"main > {name}"]["exclusive"] for name in own}
    for name in own:
        share = sampled[name] / sum(sampled.values())
        assert share == pytest.approx(own[name] / sum(own.values()), abs=0.04)
    assert (shown["lines"][0]["function"], shown["lines"][0]["line"]) == ("fifty", 11)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_whole_stacks_without_frame_pointers(work, compiler):
    work.build(compiler, "stacks.cc", "-fomit-frame-pointer")
    shown = work.trial("./app")  # It exits 1 if a sleep is interrupted.
    [path] = [path for path in shown.paths() if path.endswith("inlined")]
    assert path.startswith("main > ")
    assert " > compare > void solver::relax<int> > " in path
    assert shown.paths()[path]["inclusive"] == pytest.approx(0.3, rel=0.25)
    assert shown.paths()["main > in_kernel"]["inclusive"] == pytest.approx(0.2, rel=0.3)
    assert shown.function("[off CPU]")["exclusive"] > 0.18


def test_the_program_does_not_notice_the_highest_rate(work):
    work.measure("--sampling-period", "100")
    work.build("g++", "hostile.cc", "-pthread", "-ldl")
    shown = work.trial("./app")
    assert work.last.stdout == work.run("./app").stdout == "1 1 1 fd 3\n"
    assert work.show("--thread", "1").function("churn")["inclusive"] > 0
    assert shown["ranks"] == 1


def test_depth_and_resolution_limit_what_is_kept(work):
    work.measure("--unwind-depth", "1", "--sample-resolution", "file")
    work.build("gcc", "shares.c")
    shown = work.trial("./app", "10")
    assert "[outer frames] > fifty" in shown.paths()
    assert [line["line"] for line in shown["lines"] if line["file"].endswith("shares.c")] == [0]


def test_a_stripped_program_is_named_by_its_file(work):
    work.build("gcc", "shares.c", "-s")
    shown = work.trial("./app", "10")
    assert shown.names()[0] == "[app]"
    assert "missing_debug_info" in shown.kinds()


def test_a_separate_debug_file_gives_the_names(work):
    work.build("gcc", "shares.c")
    work.run("objcopy", "--only-keep-debug", "app", "app.debug")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app")
    assert work.trial("./app", "200").names()[0] == "fifty"


def test_a_later_rebuild_spoils_nothing(work):
    work.build("gcc", "shares.c")
    work.trial("./app", "200")
    work.build("gcc", "endings.c", f"-I{PROGRAMS}")
    assert work.show().names()[0] == "fifty"


def test_a_program_built_with_address_sanitizer_runs(work):
    work.build("gcc", "shares.c", "-fsanitize=address")
    assert work.trial("./app", "200").names()[0] == "fifty"


def test_the_default_rate_halves_in_a_long_run_and_a_chosen_one_does_not(work):
    source = '#include "spin.h"\nKEEP void a(void) { SPIN(1); }\nKEEP void b(void) { SPIN(2); }\n'
    (work / "long.c").write_text(source + "int main(void) { a(), b(); }\n")
    work.run("gcc", "-g", "-O1", f"-I{PROGRAMS}", "long.c", "-o", "app")
    counts = []
    for flags in ([], ["--sampling-period", "5000"]):
        work.measure("--mpi", "F", *flags)
        shown = work.trial("./app")
        assert shown.function("b")["inclusive"] == pytest.approx(2, rel=0.05)
        counts.append(sum(function["samples"] for function in shown["functions"]))
    assert counts[0] == pytest.approx(128 + (counts[1] - 128) / 2, rel=0.1)
