import json
import re
import sqlite3
import sys

import pytest
from harness import TAU, wait_until

pytestmark = pytest.mark.usefixtures("grid_engine")


@pytest.fixture
def work(work):
    work.ask("target", "edit", "--scheduler", "sge")
    return work


def listed(work):
    return work.json("trial", "list")


def ended(work):
    wait_until(lambda: all(t["status"] not in ("queued", "running") for t in listed(work)), 50)
    return [(trial["status"], trial["ending"]) for trial in listed(work)]


def job_of(work):
    return listed(work)[-1]["job"].removeprefix("sge:")


def wait_until_ready(output):
    wait_until(lambda: output.exists() and "ready" in output.read_text())


def test_a_job_has_what_was_asked_for_and_the_submitters_folder_and_environment(work):
    (folder := work / "it's $HOME, here").mkdir()
    variables = {
        "LD_LIBRARY_PATH": "/opt/lib",
        "PATH": f"/opt/bin:{work.run('printenv', 'PATH').stdout.strip()}",
        "TEXT": "é, 'a' $(touch ran)\n#$ -t 1-2",
    }
    show = "import json, os; json.dump(dict(os.environ), open('seen', 'w'))"
    asked = ["--time", "1-2:03:04", "--tasks", "2", "--partition", "main", "--account", "proj"]
    work.tau(
        *("trial", "create", "--submit", *asked, "--submit-options=-h", sys.executable, "-c", show),
        env={**variables, "JOB_ID": "mine"},
        cwd=folder,
    )
    job = work.run("qstat", "-j", job_of(work)).stdout
    for setting in ("h_rt=93840", "mpi range: 2", r"hard_queue_list:\s+main", r"account:\s+proj"):
        assert re.search(setting, job)
    assert listed(work)[0]["status"] == "queued"
    work.run("qrls", job_of(work))
    assert ended(work) == [("completed", None)]
    seen = json.loads((folder / "seen").read_text())
    assert {name: seen[name] for name in variables} == variables
    assert (seen["JOB_ID"], seen["NSLOTS"]) == (job_of(work), "2")
    assert work.show()["trial"]["job"] == f"sge:{job_of(work)}"


def test_waiting_gives_a_status_that_would_make_grid_engine_hold_the_job(work):
    work.tau("trial", "create", "--submit", "--wait", "sh", "-c", "exit 100", status=100)
    assert ended(work) == [("failed", None)]


def test_cancelled_jobs_and_one_that_hits_its_time_limit(work):
    work.build("gcc", "endings.c", "-pthread")
    work.tau("trial", "create", "--submit", "--time", "1", "--submit-options=-h", "./app", "wait")
    work.run("qalter", "-l", "h_rt=6", job_of(work))  # --time is in whole minutes.
    work.run("qrls", job_of(work))
    work.tau("trial", "create", "--submit", "./app", "wait")
    log = work / f".tau/jobs/sge-{job_of(work)}.log"
    work.tau("trial", "create", "--submit", "--submit-options=-h", "./app")
    wait_until_ready(log)
    work.ask("trial", "cancel", "1", "2")
    assert ended(work) == [("interrupted", "time limit"), *[("interrupted", "cancelled")] * 2]
    assert "last" in work.show(0).names()
    assert work.show(1).function("last")["inclusive"] > 0.1


def test_a_master_that_does_not_answer_ends_no_trial(work, monkeypatch):
    work.tau("trial", "create", "--submit", "--submit-options=-h", "true")
    work.ask("trial", "cancel")
    with monkeypatch.context() as patch:
        patch.setenv("SGE_QMASTER_PORT", "6446")  # Nothing listens there in our namespace.
        assert listed(work)[0]["status"] == "queued"
    assert ended(work) == [("interrupted", "cancelled")]


def test_a_refused_job_leaves_no_trial(work):
    said = work.tau("trial", "create", "--submit", "--partition", "nope", "true", status=1).stderr
    assert 'unknown queue "nope"' in said
    assert listed(work) == []


def test_a_users_own_array_is_followed_and_cancelled_task_by_task(work):
    work.build("gcc", "endings.c", "-pthread")
    script = f"JOB_ID=mine; exec {TAU} trial create ./app wait\n"
    options = ["-terse", "-V", "-cwd", "-j", "y", "-o", "$TASK_ID.out", "-t", "1-2"]
    array = work.run("qsub", *options, input=script).stdout.partition(".")[0]
    wait_until_ready(work / "1.out")
    wait_until_ready(work / "2.out")
    # As from a login node, which cannot see the tasks' processes.
    with sqlite3.connect(work / ".tau/taucmd.sqlite3") as database:
        database.execute("UPDATE trials SET owner = 'node7 1 1'")
    assert {trial["job"] for trial in listed(work)} == {f"sge:{array}.1", f"sge:{array}.2"}
    work.ask("trial", "cancel", "0")
    wait_until(lambda: listed(work)[0]["status"] == "interrupted")
    assert listed(work)[1]["status"] == "running"
    work.ask("trial", "cancel", "1")
    assert ended(work) == [("interrupted", "cancelled")] * 2
    assert "last" in work.show(1).names()


def test_an_array_from_a_file_of_defaults_runs_the_trial_once(work):
    (work / ".sge_request").write_text("-t 1-3\n")
    work.tau("trial", "create", "--submit", "sh", "-c", "echo once >> runs")
    wait_until(lambda: work.run("qstat", "-j", job_of(work), status=None).returncode)
    assert ended(work) == [("completed", None)]
    assert (work / "runs").read_text() == "once\n"
