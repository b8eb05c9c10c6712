import json
import re
import shlex
import shutil
import sqlite3
import sys

import pytest
from harness import TAU, Workspace, wait_until
from two_hosts import NO_REDUCING_HERE

from taucmd.runner import schedulers

pytestmark = pytest.mark.usefixtures("slurm")


def listed(work):
    return work.json("trial", "list")


def ended(work):
    wait_until(lambda: all(t["status"] not in ("queued", "running") for t in listed(work)), 50)
    return [(trial["status"], trial["ending"]) for trial in listed(work)]


def job_of(work):
    return listed(work)[-1]["job"].partition(":")[2]


def start_waiting(work, *options):
    """A job whose program has done its work, and sleeps."""
    work.build("gcc", "endings.c", "-pthread")
    work.tau("trial", "create", "--submit", *options, "srun", "./app", "wait")
    log = work / f".tau/jobs/slurm-{job_of(work)}.log"
    wait_until(lambda: log.exists() and "ready" in log.read_text())


@pytest.fixture(scope="module", autouse=True)
def limited(slurm, tmp_path_factory):
    """Slurm looks at time limits twice a minute, so this job runs beside the other tests."""
    work = Workspace(tmp_path_factory.mktemp("limited"))
    work.ask("initialize", "--time", "1")
    start_waiting(work, "--repeat", "2")
    assert [trial["status"] for trial in listed(work)] == ["running", "queued"]
    work.run("scontrol", "update", f"JobId={job_of(work)}", "EndTime=now+2")
    return work


def test_a_sweep_with_repeats_gives_a_scaling_report(work):
    work.ask("target", "edit", "--mpi-cc", "mpicc.mpich", "--partition", "other")
    work.build("mpicc.mpich", "imbalance.c")
    options = ["--submit", "--sweep", "np=1,2", "--repeat", "2", "--comment=passed on"]
    command = ["mpiexec.mpich", "-n", "{np}", "./app", "20"]
    said = work.tau("trial", "create", *options, "--time", "5", *command).stderr
    assert "Submitted trials 2-3" in said
    job = work.run("scontrol", "show", "job", job_of(work)).stdout
    for setting in ("NumTasks=2", "Partition=other", "TimeLimit=00:05:00", "Comment=passed on"):
        assert setting in job
    work.ask("measurement", "edit", "--baseline", "--profile", "none")

    # The jobs go on while the database is locked.
    with sqlite3.connect(work / ".tau/taucmd.sqlite3", isolation_level=None) as database:
        database.execute("BEGIN EXCLUSIVE")
        wait_until(lambda: (work / ".tau/trials/4/profile.tau").exists())
    assert ended(work) == [("completed", None)] * 4
    assert [work.show(n)["ranks"] for n in range(4)] == [1, 1, 2, 2]
    assert work.show(3).calls("MPI_Allreduce") == 40
    [series] = work.json("trial", "scaling")
    assert [point["size"] for point in series["points"]] == [1, 2]


def test_waiting_gives_the_programs_status(work):
    work.build("gcc", "endings.c", "-pthread")
    said = work.tau("trial", "create", "--submit", "--wait", "./app", "_exit", status=7).stderr
    assert "failed with exit status 7" in said
    assert "last" in work.show().names()


def test_cancelling_a_queued_and_a_running_job(work):
    start_waiting(work)
    work.tau("trial", "create", "--submit", "--partition", "closed", "./app")
    assert "still queued" in work.refuse("trial", "delete", "1")
    work.ask("trial", "cancel", "0", "1")
    assert ended(work) == [("interrupted", "cancelled")] * 2
    assert work.show(0).function("last")["inclusive"] > 0.1
    assert "ended already" in work.refuse("trial", "cancel")


def test_a_refused_job_leaves_no_trial(work):
    said = work.tau("trial", "create", "--submit", "--partition", "none", "true", status=1).stderr
    assert "invalid partition" in said
    assert listed(work) == []
    assert "Add --submit" in work.refuse("trial", "create", "--nodes", "2", "true", status=2)


def test_a_cache_that_the_node_cannot_see(work):
    cache = {"TAUCMD_CACHE": str(work / "local")}
    work.ask("measurement", "edit", "--mpi", "F")
    work.tau("trial", "create", "--submit", "--hold", "true", env=cache)
    shutil.rmtree(work / "local")
    work.run("scontrol", "release", job_of(work))
    assert ended(work) == [("failed", None)]
    assert "all nodes share" in work.show()["trial"]["problem"]


def test_a_users_own_script_with_a_clean_environment(work):
    work.build("gcc", "endings.c", "-pthread")
    (work / "job.sh").write_text(
        f"#!/bin/sh\nexport SLURM_EXPORT_ENV=NONE\n{TAU} trial create srun -n 2 ./app\n"
    )
    work.run("sbatch", "--wait", "-n", "2", "job.sh")
    assert ended(work) == [("completed", None)]
    assert (work.show()["ranks"], listed(work)[0]["job"][:6]) == (2, "slurm:")


def test_a_users_own_array_is_followed_and_cancelled_task_by_task(work):
    work.build("gcc", "endings.c", "-pthread")
    (work / "job.sh").write_text(
        f"#!/bin/sh\nexec {TAU} trial create --description $SLURM_ARRAY_TASK_ID ./app wait\n"
    )
    array = work.run("sbatch", "--parsable", "--array=1-2", "-o", "%a.out", "job.sh").stdout.strip()
    for output in (work / "1.out", work / "2.out"):
        wait_until(lambda file=output: file.exists() and "ready" in file.read_text())
    # As from a login node, which cannot see the tasks' processes.
    with sqlite3.connect(work / ".tau/taucmd.sqlite3") as database:
        database.execute("UPDATE trials SET owner = 'node7 1 1'")
    first, last = sorted(listed(work), key=lambda trial: trial["description"])
    assert (first["status"], last["status"]) == ("running", "running")
    assert (last["job"], last["job_place"]) == (f"slurm:{array}_2", "test")

    def running():
        return work.run("squeue", "-h", "-t", "R", "-o", "%i", "-j", array).stdout.split()

    # Older trials have the last task under its bare number, which is the array's too.
    assert schedulers.ended([f"slurm:{array}"], lambda job: work / "none.log") == {}
    schedulers.cancel(f"slurm:{array}")
    assert running() == [f"{array}_1"]
    wait_until(lambda: listed(work)[last["number"]]["status"] == "interrupted")
    assert listed(work)[first["number"]]["status"] == "running"
    work.ask("trial", "cancel", first["number"])
    assert [status for status, _ in ended(work)] == ["interrupted"] * 2
    assert "last" in work.show(first["number"]).names()


def test_submitting_an_array_is_refused(work):
    said = work.tau("trial", "create", "--submit", "--array=1-3", "true", status=2).stderr
    assert "--repeat N or --sweep" in said
    assert listed(work) == []


def test_a_job_that_hits_its_time_limit_shows_its_profile(limited):
    assert ended(limited) == [("interrupted", "time limit")] * 2
    assert limited.show(0).function("last")["inclusive"] > 0.1
    assert "interrupted (time limit)" in limited.ask("trial", "list").stdout
    assert "before it started" in limited.show(1)["trial"]["problem"]


def test_a_node_failure(work, slurm):
    start_waiting(work)
    work.run("scontrol", "update", f"NodeName={slurm}", "State=DOWN", "Reason=test")
    assert ended(work) == [("failed", "node failure")]
    assert "last" in work.show().names()


def test_each_node_of_a_job_reduces_its_own_ranks(work):
    work.build("gcc", "paths.c")
    # The cluster has one node, so `tau` takes another host's name.
    tau = shlex.join([sys.executable, "-c", NO_REDUCING_HERE, "trial", "create"])
    trial = shlex.quote(f"hostname login; {tau} srun -n 2 ./app 1 10 one-rank")
    job = ["sbatch", "-n", "2", "-o", "job.log", "--wrap", f"unshare -u sh -c {trial}; touch done"]
    work.run(*job, env={"TAUCMD_FINISH_ON_HOSTS": "2"})
    wait_until((work / "done").exists, 50)
    assert not re.search("did not reduce|not finished", (work / "job.log").read_text())
    assert work.show()["ranks"] == 2


def test_a_race_submits_each_run(work):
    work.measure("--baseline")
    words = ("race", "srun true", "srun echo", "--submit", "--rounds", "1", "--json")
    found = json.loads(work.tau("trial", *words).stdout)
    assert (found["verdict"], found["rounds"]) == ("inconclusive", 1)
    assert len({trial["job"] for trial in listed(work) if trial["status"] == "completed"}) == 2
