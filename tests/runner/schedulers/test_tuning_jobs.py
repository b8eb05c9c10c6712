import json


def test_a_search_submits_each_run_and_outlives_a_hang(work, slurm):
    work.measure("--baseline")
    script = "echo $SLURM_JOB_PARTITION; test {queue} = main || sleep 600"
    words = ("--sweep", "queue=main,other", "--check", "output", "--timeout", "3s", "--json")
    job = ("--submit", "--partition", "{queue}", "sh", "-c", script)
    found = json.loads(work.tau("trial", "tune", *words, *job).stdout)
    assert (found["best"], found["verdict"]) == ({"queue": "main"}, "unbeaten")
    assert [(each["problem"], each["trial"]) for each in found["passed_over"]] == [("timeout", 2)]
    assert work.ask("trial", "show", "2", "--output").stdout == "other\n"
    assert found["command"].startswith("tau trial create --submit --partition=main sh -c")
    assert len({trial["job"] for trial in work.json("trial", "list")}) == 3
