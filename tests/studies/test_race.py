import json

import pytest


@pytest.fixture
def timed(work):
    work.measure("--baseline")
    return work


def race(work, *words, **options):
    work.last = work.tau("trial", "race", *words, "--json", **options)
    return json.loads(work.last.stdout)


def numbers(found):
    return sorted(int(run["trial"]) for run in (*found["before"], *found["after"]))


@pytest.mark.quiet
def test_the_faster_wins_and_its_function_is_named(work):
    work.build("gcc", "racing.c")
    found = race(work, "./app", "SKIP=1 ./app")
    assert found["verdict"] == "faster"
    assert found["interval"][0] < found["ratio"] < found["interval"][1] < 1
    assert found["functions"][0]["name"] == "avoidable"
    assert work.last.stderr.count("Round ") == found["rounds"]
    assert "result" not in work.last.stderr
    assert work.ask("trial", "show", "0", "--output").stdout == "result\n"
    assert not list((work / ".tau/studies").iterdir())


def test_an_undecided_race_goes_on_until_its_program_changes(timed):
    (timed / "job.sh").write_text("true\n")
    commands = ("sh job.sh", "sh job.sh > /dev/null")
    found = race(timed, *commands, "--budget", "0s")
    assert (found["verdict"], found["rounds"], found["interval"]) == ("inconclusive", 1, None)
    assert numbers(race(timed, *commands, "--rounds", "3")) == list(range(6))

    (timed / "job.sh").write_text("true; true\n")
    assert numbers(race(timed, *commands, "--rounds", "1")) == [6, 7]
    assert "job.sh has changed" in timed.last.stderr
    assert numbers(race(timed, *commands, "--rounds", "1", "--fresh")) == [8, 9]


def test_an_interrupted_run_is_run_again(timed):
    commands = ("true", "test -e stopped || { touch stopped; kill -TERM $PPID; exec sleep 60; }")
    assert "Stopped." in timed.tau("trial", "race", *commands, status=143).stderr
    found = race(timed, *commands, "--rounds", "2")
    statuses = {trial["number"]: trial["status"] for trial in timed.json("trial", "list")}
    assert [statuses.pop(number) for number in numbers(found)] == ["completed"] * 4
    assert list(statuses.values()) == ["interrupted"]


def test_what_cannot_be_raced(timed):
    assert (
        "B failed with exit status 1"
        in timed.tau("trial", "race", "true", "false", status=1).stderr
    )
    assert "no executable './none'" in timed.refuse("trial", "race", "true", "./none")
    assert "unclosed quote" in timed.refuse("trial", "race", "true", "echo 'a", status=2)
    assert "names no program" in timed.refuse("trial", "race", "true", "A=1", status=2)
    assert "90s" in timed.refuse("trial", "race", "true", "true", "--budget", "soon", status=2)
    assert "Add --submit" in timed.refuse("trial", "race", "true", "true", "--nodes", "2", status=2)


def test_r_still_means_renumber(work):
    assert "trial renumber" in work.ask("trial", "r", "--help").stdout
    assert "trial race" in work.ask("trial", "ra", "--help").stdout
