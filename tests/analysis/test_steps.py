"""Windows and time steps of real runs. The program has a set-up and then 24 steps."""

import pytest


def run(work, kind, **options):
    work.build("mpicc", "stepping.c")
    return work.trial("mpirun", "-np", "1", "./app", kind, **options)


def finding(shown, kind):
    [found] = [each for each in shown["findings"] if each["kind"] == kind]
    return found


def test_steps_are_counted_and_narrow_the_profile(work):
    shown = run(work, "steady")
    assert [step["number"] for step in shown["steps"]] == list(range(1, 25))
    assert "24 steps in" in work.ask("trial", "show", "--view", "steps").stdout

    some = work.show("--steps", "5-14")
    assert some.calls("MPI_Barrier") == 10
    assert "relax" in some.names()
    assert "prepare" not in some.names()

    comparing = ("trial", "compare", "0", "0", "--steps", "5-99")
    note = f"Of each run, this is only steps 5 to {len(shown['steps'])} of {len(shown['steps'])}."
    work.ask(*comparing, "--html", "page.html")
    assert note in work.ask(*comparing).stdout
    assert f"<p>{note}</p>" in (work / "page.html").read_text()
    assert work.json(*comparing)["note"] == note

    later = work.show("--window", f"{shown['steps'][2]['start']},")
    assert "prepare" not in later.names()
    assert {"prepare", "relax"} <= {each["function"] for each in shown["timeline"]}

    inside = work.show("--within", "prepare")
    assert "prepare" in inside.names()
    assert "relax" not in inside.names()

    assert "24 steps" in work.refuse("trial", "show", "--steps", "30-40", status=2)
    assert "FROM,TO" in work.refuse("trial", "show", "--window", "soon", status=2)
    assert "only sampled" in work.refuse("trial", "show", "--step-at", "relax")


def test_no_steps_are_invented(work):
    assert run(work, "silent")["steps"] == []
    assert "No time steps were found" in work.ask("trial", "show", "--view", "steps").stdout


def test_pcontrol_marks_the_part_to_measure(work):
    shown = run(work, "marked")
    assert shown.calls("MPI_Barrier") == 10
    assert "prepare" not in shown.names()


def test_the_steps_survive_a_kill(work):
    assert len(run(work, "killed", status=None)["steps"]) == 20


@pytest.mark.quiet
def test_drift_names_the_function_that_grows(work):
    assert finding(run(work, "growing"), "drift")["function"] == "search"


@pytest.mark.quiet
def test_a_slow_step_is_named_with_its_cause(work):
    shown = run(work, "checkpoint")
    slow = finding(shown, "slow_steps")
    assert slow["function"] == "checkpoint"
    assert 12 in slow["evidence"]["steps"]
    assert "drift" not in shown.kinds()
