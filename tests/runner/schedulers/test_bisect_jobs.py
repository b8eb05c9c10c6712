import json

from harness import wait_until
from repositories import Checkout


def test_a_bisect_runs_as_jobs_and_cancels_the_one_that_it_leaves(slurm, work):
    work.measure("--baseline")
    checkout = Checkout(work.folder)
    commits = [checkout.commit(name, {"job.sh": f"echo {name}\n"}) for name in ("good", "bad")]
    words = ("trial", "bisect", *commits, "--submit", "--budget", "0s", "--json")

    waiting = work.start(*words, "--partition", "closed", "sh", "job.sh")
    wait_until(lambda: list(work.folder.glob(".tau/studies/*.json")))
    waiting.terminate()
    assert "Cancelling the job of trial 0." in waiting.communicate()[1]
    assert not (work / ".git/worktrees").exists()

    found = json.loads(work.tau(*words, "sh", "job.sh").stdout)
    for tested, said in zip(found["tested"], ("good\n", "bad\n"), strict=True):
        assert work.ask("trial", "show", tested["trials"][0]["trial"], "--output").stdout == said
    listed = work.json("trial", "list")
    assert [trial["status"] for trial in listed] == ["interrupted", *["completed"] * 4]
    assert all(trial["job"].startswith("slurm:") for trial in listed)
