import json

from harness import wait_until


def test_a_search_submits_each_run_waits_for_one_it_left_and_outlives_a_hang(work, slurm):
    work.measure("--baseline")
    hang = "touch hung; sleep 600"
    script = f"echo $SLURM_JOB_PARTITION; test {{queue}} = main || ({hang})"
    words = ("--sweep", "queue=main,other", "--check", "output", "--timeout", "4s", "--json")
    words += ("--submit", "--partition", "{queue}", "sh", "-c", script)
    first = work.start("trial", "tune", *words)
    wait_until((work / "hung").exists)
    first.terminate()
    first.communicate()
    found = json.loads(work.tau("trial", "tune", *words).stdout)
    assert (found["best"], found["verdict"]) == ({"queue": "main"}, "unbeaten")
    assert [(each["problem"], each["trial"]) for each in found["passed_over"]] == [("timeout", 2)]
    assert work.ask("trial", "show", "2", "--output").stdout == "other\n"
    assert found["command"].startswith("tau trial create --submit --partition=main sh -c")
    assert len({trial["job"] for trial in work.json("trial", "list")}) == 3
