import json
import os
import shlex
import shutil

import pytest

from taucmd.studies import journal, recipes

# Sleeping takes no CPU, and a busy machine hardly changes which is faster.
JOB = """case $how in
slow) sleep 0.4;;
wrong) echo sum 41; exit;;
crash) kill -SEGV $$;;
killed) kill -KILL $$;;
hang) sleep 600;;
flaky) echo >> flaky; test $(wc -l < flaky) -lt 4 || exit 7;;
esac
echo sum 42
"""


@pytest.fixture
def timed(work):
    work.measure("--baseline")
    (work / "job.sh").write_text(JOB)
    return work


def tune(work, *words, **options):
    work.last = work.tau("trial", "tune", "--json", *words, **options)
    return json.loads(work.last.stdout)


def test_the_right_and_fast_variant_wins_and_the_rest_are_recorded(timed):
    words = ("--sweep", "how=slow,wrong,crash,killed,hang,fast", "--check", "output")
    found = tune(timed, *words, "--timeout", "4s", "sh", "job.sh")
    assert (found["best"], found["verdict"]) == ({"how": "fast"}, "faster")
    assert {each["values"]["how"]: each["problem"] for each in found["passed_over"]} == {
        "wrong": "wrong",
        "crash": "failure",
        "killed": "failure",
        "hang": "timeout",
    }
    listed = timed.json("trial", "list")
    assert len(listed) == found["runs"]
    assert [each["sweep"] for each in listed if each["ending"]] == [{"how": "hang"}]
    searched = [number for each in found["variants"] for number in each["trials"]]
    assert min(int(run["trial"]) for run in found["race"]["after"]) > max(searched)
    assert timed.run("sh", "-c", found["command"]).stdout == "sum 42\n"
    assert not list((timed / ".tau/studies").iterdir())


def test_a_leader_that_fails_in_its_race_is_not_the_best(timed):
    text = timed.tau("trial", "tune", "--sweep", "how=slow,flaky", "sh", "job.sh").stdout
    assert text.startswith("Nothing beat the start, how=slow")
    assert "failed with exit status 7" in " ".join(text.split())
    assert text.splitlines()[-1] == "how=slow sh job.sh"
    assert len(text.splitlines()) <= 24


def test_each_build_is_made_once_and_the_best_is_left(timed):
    (timed / "nap.c").write_text("#include <unistd.h>\nint main(void) { usleep(NAP); }\n")
    build = "echo {nap} >> built; gcc -DNAP={nap} nap.c -o app"
    words = ("--sweep", "nap=400000,no,1", "--sweep", "X=a,b", "--runs", "5", "--build", build)
    found = tune(timed, *words, "./app")
    assert (found["verdict"], found["build"]["in_place"]) == ("faster", {"nap": "1"})
    assert sorted((timed / "built").read_text().split()) == ["1", "400000", "no"]
    assert [(each["problem"], each["trial"]) for each in found["passed_over"]] == [("build", None)]
    left = (timed / "app").read_bytes()
    timed.run("sh", "-c", found["build"]["command"])
    assert (timed / "app").read_bytes() == left


def test_it_goes_on_after_a_stop_and_a_budget_until_a_file_changes(timed):
    stop = "test $how = b -a ! -e stopped && { touch stopped; kill -TERM $PPID; exec sleep 60; }"
    (timed / "stop.sh").write_text(f"{stop}; true\n")
    shutil.copy("/bin/sh", timed / "shell")
    words = ("--sweep", "how=a,b,c", "--budget", "0s", "./shell", "stop.sh")
    found = tune(timed, *words)
    assert (found["verdict"], found["best"], found["runs"]) == ("inconclusive", {"how": "a"}, 1)
    os.link(timed / "shell", timed / "linked")  # as any trial does, and that changes no program
    unlimited = ("--runs", "4", "--rounds", "1", *words[:2], *words[4:])
    said = timed.tau("trial", "tune", *unlimited, status=143).stderr
    assert "Going on from trial 0." in said
    assert "Stopped." in said
    found = tune(timed, *unlimited)
    assert "Going on" in timed.last.stderr
    assert (found["search"], found["passed_over"]) == ({"runs": 4, "end": "runs"}, [])
    assert len(timed.json("trial", "list")) == found["runs"] + 1

    (timed / "stop.sh").write_text("true\n")
    [kept] = (timed / ".tau/studies").iterdir()
    os.utime(kept)  # as a copy of the project does
    assert tune(timed, *words)["runs"] == 1
    assert "stop.sh has changed" in timed.last.stderr


def test_the_journal_keeps_its_own_time(tmp_path):
    path, written = tmp_path / "study.json", journal.fresh()
    journal.write(written, path)
    os.utime(path, (1, 1))
    assert journal.read(path).stamp == written.stamp > 1


def test_a_command_checks_and_the_users_text_stays_text(timed):
    odd = "<b>it's $x"
    check = 'grep -q "^plain$"'
    words = ("--sweep", f"word=plain,{odd}", "--check", check, "--html", "page.html")
    timed.tau("trial", "tune", *words, "echo", "{word}")
    page = (timed / "page.html").read_text()
    assert "<h1>Nothing beat the start" in page
    assert r"\u003cb\u003eit" in page
    assert "<b>" not in page


def test_the_command_of_a_variant_is_quoted():
    odd = "it's $(x); y"
    line = recipes.to_run(["echo", "{word}"], {"word": odd, "MODE": odd}, "")
    assert shlex.split(line) == [f"MODE={odd}", "echo", odd]


def test_a_start_that_fails_is_an_error(timed):
    said = timed.tau("trial", "tune", "--sweep", "how=crash,fast", "sh", "job.sh", status=1).stderr
    assert "the start, how=crash, failed with exit status 139 (SIGSEGV). Put values" in said


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("", "nothing to choose from"),
        ("--sweep a", "not a sweep"),
        ("--sweep a=1,1", "twice"),
        (" ".join(f"--sweep {name}=1,2,3" for name in "abcdefghi"), "19,683 variants"),
        ("--sweep a=1,2 --check-lines (", "not a regular expression"),
        ("--sweep a=1,2 --check true --check-lines x", "with --check output"),
        ("--sweep a=1,2 --check output --tolerance nan", "like 1e-6"),
        ("--sweep a=1,2 --timeout 0", "no time"),
        ("--sweep a=1,2 --build=", "is empty"),
        ("--sweep a=1,2 --nodes 2", "Add --submit"),
        ("--sweep a=1,2 --repeat 2", "tau trial tune --help"),
    ],
)
def test_bad_input(empty, words, said):
    assert said in empty.refuse("trial", "tune", *words.split(), "true", status=2)
    assert not (empty / ".tau").exists()
