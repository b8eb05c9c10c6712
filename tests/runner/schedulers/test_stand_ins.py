"""Schedulers that cannot be run here, and Slurm's other clusters.

Their commands are stand-ins, which answer in the words of the real ones' manuals and sources.
"""

import os
import shlex
import subprocess

import pytest
from harness import wait_until

from taucmd.errors import TauError
from taucmd.runner import schedulers
from taucmd.runner.schedulers import grid_engine
from taucmd.runner.schedulers.request import Request
from taucmd.settings.target import SCHEDULERS

FLUX_ID, FLUX_NUMBER = "ƒuZZybuNNy", "6731191091817518"
# The program that submits, what it prints, and the job's name.
SUBMITTED = {
    "slurm": ("sbatch", "12", "slurm:12"),
    "pbs": ("qsub", "12.head", "pbs:12.head"),
    "torque": ("qsub", "12.head.site", "torque:12.head.site"),
    "lsf": ("bsub", "Job <12> is submitted to default queue <normal>.", "lsf:12"),
    "flux": ("flux", FLUX_ID, f"flux:{FLUX_NUMBER}"),
    "sge": ("qsub", "12", "sge:12"),
}
PROGRAMS = "sbatch squeue sacct scontrol scancel qsub qstat qacct qconf qdel bsub bjobs bkill flux"


class StandIns:
    def __init__(self, folder):
        self.folder = folder
        self.answers = {}

    def answer(self, program, out="", err="", status=0, when="*"):
        """`when` is a shell pattern for its arguments. The latest answer that fits is given."""
        case = f"{when}) printf %s {shlex.quote(out)}; printf %s {shlex.quote(err)} >&2"
        self.answers[program] = f"{case}; exit {status};;\n{self.answers.get(program, '')}"
        (self.folder / program).write_text(
            "#!/bin/sh\n"
            'echo "${SLURM_CLUSTERS:+[$SLURM_CLUSTERS] }${FLUX_URI:+[$FLUX_URI] }$*"'
            ' >> "$0.calls"\n'
            f'case {program} in *sub|sbatch|flux) /bin/cat > "$0.input";; esac\n'
            f'case "$*" in\n{self.answers[program]}esac\n'
        )
        (self.folder / program).chmod(0o755)

    def last_call(self, program):
        return (self.folder / f"{program}.calls").read_text().splitlines()[-1]

    def script(self, program):
        return (self.folder / f"{program}.input").read_text()

    def log_of(self, job):
        return self.folder / f"{job.partition('@')[0].replace(':', '-')}.log"

    def submit(self, name, **request):
        program, printed, _ = SUBMITTED[name]
        self.answer(program, f"{printed}\n")
        scheduler = schedulers.available(name)
        return schedulers.submit(scheduler, "true", Request(**request), self.log_of, os.environ)

    def ended(self, *jobs):
        return schedulers.ended(jobs, self.log_of)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """No real scheduler can be reached: each command fails until it is given an answer."""
    (tmp_path / "site").mkdir()
    site = StandIns(tmp_path / "site")
    for program in PROGRAMS.split():
        site.answer(program, err="cannot connect to the server", status=1)
    monkeypatch.setenv("PATH", f"{site.folder}:{os.environ['PATH']}")
    for name in list(os.environ):
        if name.startswith(("SLURM_", "SBATCH_", "FLUX_", "PBS_", "LSB_", "SGE_")):
            monkeypatch.delenv(name)
    return site


def test_the_setting_offers_every_scheduler():
    assert set(SCHEDULERS) == set(schedulers.ALL) == set(SUBMITTED)


@pytest.mark.parametrize(
    ("programs", "version", "expected"),
    [
        ("qsub qstat", "pbs_version = 23.06.06\n", "pbs"),
        ("qsub qstat", "Version: 6.1.3\nCommit: 0\n", "torque"),
        ("qsub qstat", "SGE 8.1.9\nusage: qstat [options]\n  [-pe pe_list]\n", "sge"),
        ("sbatch qsub qstat bsub flux", "", "slurm"),
        ("bsub qsub", "", "lsf"),
    ],
)
def test_detection(site, monkeypatch, programs, version, expected):
    site.answer("qstat", version)
    for program in set(PROGRAMS.split()) - set(programs.split()):
        (site.folder / program).unlink()
    monkeypatch.setenv("PATH", str(site.folder))
    assert schedulers.available().name == expected


def test_a_running_flux_comes_first_and_errors_name_the_fix(site, monkeypatch):
    monkeypatch.setenv("PATH", str(site.folder))
    site.answer("flux", "0\n", when="getattr*")
    assert schedulers.available().name == "flux"
    for program in ("flux", "sbatch", "bsub"):
        (site.folder / program).unlink()
    with pytest.raises(TauError, match="--scheduler pbs, torque or sge"):
        schedulers.available()
    with pytest.raises(TauError, match="LSF's bsub is not on PATH"):
        schedulers.available("lsf")
    with pytest.raises(TauError, match="LSF's bkill is not on PATH"):
        (site.folder / "bkill").unlink()
        schedulers.cancel("lsf:12")


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("90", 90), ("1:01", 2), ("1:30:00", 90), ("2-12", 3600), ("1-0:05", 1445), ("0-1:0:1", 61)],
)
def test_time_is_read_as_slurm_reads_it(text, minutes):
    assert Request(time=text).minutes() == minutes


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("slurm", "--nodes=2 --ntasks=7 --time=1-2 --partition=short --account=proj"),
        (
            "pbs",
            "-l walltime=26:00:00 -q short -A proj -l select=2:ncpus=4:mpiprocs=4 -l place=scatter",
        ),
        ("torque", "-l walltime=26:00:00 -q short -A proj -l nodes=2:ppn=4"),
        ("lsf", "-W 1560 -q short -P proj -n 8 -R span[ptile=4]"),
        ("flux", "--nodes=2 --nslots=8 --time-limit=1560m --queue=short --bank=proj"),
    ],
)
def test_every_setting_is_translated(site, name, words):
    asked = {"nodes": "2", "tasks": "7", "time": "1-2", "partition": "short", "account": "proj"}
    program, _, job = SUBMITTED[name]
    assert site.submit(name, **asked, options=("-x",)) == job
    assert site.last_call(program).endswith(f"{words} -x")


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("pbs", "", "/ -l select=3:ncpus=1:mpiprocs=1"),
        ("pbs", "-l select=1:ncpus=64", "/ -l select=1:ncpus=64"),
        ("torque", "", "/ -l procs=3"),
        ("lsf", "", ".log -n 3"),
        ("lsf", "-nnodes 1", ".log -nnodes 1"),
        ("flux", "", ".log --nslots=3"),
        ("sge", "-pe smp -l a=1", "-pe smp 3 -l a=1"),
        ("sge", "-pe smp 12", "-pe smp 12"),
    ],
)
def test_the_launchers_count_sizes_a_job_unless_an_option_does(site, name, options, words):
    site.submit(name, launched="3", options=tuple(options.split()))
    assert site.last_call(SUBMITTED[name][0]).endswith(words)


@pytest.mark.parametrize(
    ("name", "asked", "message"),
    [
        ("slurm", {"options": ("-a", "1-3")}, "--repeat"),
        ("slurm", {"options": ("--arr=1-3",)}, "--repeat"),
        ("pbs", {"options": ("-J", "1-3")}, "--repeat"),
        ("torque", {"options": ("-t1-3",)}, "--repeat"),
        ("lsf", {"options": ("-J", "run[1-3]")}, "--repeat"),
        ("sge", {"options": ("-t", "1-3")}, "--repeat"),
        ("sge", {"nodes": "2"}, "takes no --nodes"),
        ("sge", {"tasks": "2"}, "This site has: mpi, smp"),
        ("sge", {"tasks": "2", "options": ("-pe", "mpi", "4")}, "Leave out -pe's number"),
        ("pbs", {"tasks": "2", "options": ("-lselect=4",)}, "both --tasks and -l select"),
        ("pbs", {"nodes": "2-4"}, "whole number"),
        ("lsf", {"time": "2h"}, "not a time limit"),
        ("flux", {"time": "0"}, "not a time limit"),
    ],
)
def test_what_cannot_be_translated_is_refused(site, name, asked, message):
    site.answer("qconf", "mpi\nsmp\n")
    with pytest.raises(TauError, match=message):
        site.submit(name, **asked)
    assert not (site.folder / f"{SUBMITTED[name][0]}.calls").exists()


def test_an_array_from_slurms_variable_is_refused(site, monkeypatch):
    monkeypatch.setenv("SBATCH_ARRAY_INX", "1-3")
    with pytest.raises(TauError, match="SBATCH_ARRAY_INX asks for a job array"):
        site.submit("slurm")


@pytest.mark.parametrize(
    ("variables", "job"),
    [
        ("JOB_ID=5", None),
        ("JOB_ID=x SGE_JOB_SPOOL_DIR=/s/active_jobs/5.1 SGE_TASK_ID=undefined", "sge:5"),
        ("SLURM_JOB_ID=5 PBS_JOBID=5", "slurm:5"),
        ("SLURM_JOB_ID=5 SLURM_CLUSTER_NAME=other", "slurm:5@other"),
        ("SLURM_JOB_ID=5 SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=0", "slurm:5_0"),
        ("SLURM_JOB_ID=9 SLURM_ARRAY_JOB_ID=5 SLURM_ARRAY_TASK_ID=0", "slurm:9"),
        ("PBS_JOBID=5[2].head", "pbs:5[2].head"),
        ("PBS_JOBID=5.head PBS_VERSION=TORQUE-6.1.3", "torque:5.head"),
        ("LSB_JOBID=5 LSB_JOBINDEX=0", "lsf:5"),
        ("LSB_JOBID=5 LSB_JOBINDEX=2", "lsf:5[2]"),
        ("SLURM_JOB_ID=5 FLUX_URI=local:///a", "slurm:5"),
        ("SLURM_JOB_ID=5 FLUX_URI=local:///a FLUX_JOB_ID=f21", "flux:58@local:///a"),
        ("FLUX_URI=local:///a FLUX_ENCLOSING_ID=ƒ21", "flux:58@local:///above"),
    ],
)
def test_the_job_that_a_command_runs_in(site, variables, job):
    site.answer("flux", "local:///above\n", when="'getattr parent-uri'")
    environment = dict(word.split("=") for word in variables.split())
    assert schedulers.enclosing_job({**environment, "PATH": str(site.folder)}) == job


@pytest.mark.parametrize("name", SUBMITTED)
def test_a_scheduler_that_does_not_answer_ends_no_job(site, monkeypatch, name):
    job = SUBMITTED[name][2]
    assert site.ended(job) == {}
    monkeypatch.setenv("PATH", str(site.folder / "nothing"))
    assert site.ended(job) == {}


def listing(jobs):
    return "".join(
        f"Job Id: {job}\n" + "".join(f"    {name} = {value}\n" for name, value in fields.items())
        for job, fields in jobs.items()
    )


def test_how_jobs_of_pbs_ended(site):
    history = {
        "2.head": {"job_state": "F", "substate": 93, "Exit_status": -29},
        "3.head": {"job_state": "F", "substate": 91, "Exit_status": 271},
        "4.head": {"job_state": "F", "substate": 93, "Exit_status": -11},
    }
    now = {"1.head.site": {"job_state": "E"}, "7[1].head": {"job_state": "X"}}
    errors = [f"qstat: {job} Job has finished, use -x or -H to obtain ..." for job in history]
    errors += ["qstat: Unknown Job Id 5.head", "qstat: Unauthorized Request  6.head"]
    site.answer("qstat", listing(now), "\n".join(errors), status=35)
    site.answer("qstat", listing(history), when="-x*")
    (site.folder / "5.head.OU").write_text("=>> PBS: job killed: mem 9kb exceeded limit 8kb\n")
    assert site.ended(*(f"pbs:{job}.head" for job in (1, 2, 3, 4, 5, 6, "7[1]"))) == {
        "pbs:2.head": "time limit",
        "pbs:3.head": "cancelled",
        "pbs:4.head": None,
        "pbs:5.head": "out of memory",
        "pbs:7[1].head": None,
    }


def test_how_jobs_of_torque_ended(site):
    jobs = {"1.head": {"job_state": "R"}, "2.head": {"job_state": "C", "exit_status": -11}}
    site.answer("qstat", listing(jobs), "qstat: Unknown Job Id Error 3.head\n", status=153)
    site.answer("qdel")
    schedulers.cancel("torque:3.head", site.log_of("torque:3.head"))
    assert site.last_call("qdel") == "3.head"
    assert site.ended("torque:1.head", "torque:2.head", "torque:3.head") == {
        "torque:2.head": "time limit",
        "torque:3.head": "cancelled",
    }


def test_how_jobs_of_lsf_ended(site):
    rows = [
        "1|0|UNKWN|-",
        "2|0|DONE|-",
        "3|1|EXIT|TERM_OWNER: job killed by owner",
        "3|2|RUN|-",
    ]
    site.answer("bjobs", "\n".join(rows), "Job <4> is not found\n", status=255)
    site.log_of("lsf:4").write_text("TERM_RUNLIMIT: job killed ...\n" + "output\n" * 50_000)
    assert site.ended("lsf:1", "lsf:2", "lsf:3", "lsf:3[1]", "lsf:3[2]", "lsf:4") == {
        "lsf:2": None,
        "lsf:3[1]": "cancelled",
        "lsf:4": "time limit",
    }
    site.answer("bkill")
    schedulers.cancel("lsf:3[2]")
    assert site.last_call("bkill") == "3[2]"


def test_how_jobs_of_flux_ended_is_asked_of_their_own_instance(site, monkeypatch):
    monkeypatch.setenv("FLUX_URI", "local:///another")
    rows = ["1|CLEANUP||", "2|INACTIVE|TIMEOUT|timeout", "3|INACTIVE|FAILED|node-failure"]
    site.answer("flux", "\n".join(rows), "JobID 4 unknown\n")
    assert site.ended("flux:1", "flux:2", "flux:3", "flux:4") == {
        "flux:2": "time limit",
        "flux:3": "node failure",
        "flux:4": None,
    }
    assert site.last_call("flux").startswith("jobs ")
    schedulers.cancel("flux:1@local:///own")
    assert site.last_call("flux") == "[local:///own] cancel 1"


def test_a_job_of_flux_ends_with_the_slurm_job_around_it(site, monkeypatch):
    monkeypatch.setenv("FLUX_URI", "local:///own")
    monkeypatch.setenv("SLURM_JOB_ID", "5")
    job = site.submit("flux")
    site.answer("flux", err="Unable to connect to Flux", status=1)
    site.answer("squeue", "5|RUNNING|5\n")
    assert site.ended(job) == {}
    site.answer("squeue", "5|TIMEOUT|5\n")
    assert site.ended(job) == {job: "time limit"}


def test_grid_engines_accounting_is_waited_for_but_not_for_ever(site, monkeypatch):
    site.answer("qstat", err="Following jobs do not exist: \n1, 2\n", status=1)
    record = "failed       37  : qmaster enforced\nru_wallclock 9s\ncategory     -l h_rt=600\n"
    site.answer("qacct", record, when="'-j 1'")
    assert site.ended("sge:1", "sge:2") == {"sge:1": "resource limit"}
    monkeypatch.setattr(grid_engine, "_ACCOUNTING_LAG", 0)
    assert site.ended("sge:2") == {"sge:2": None}


@pytest.mark.parametrize("name", ["pbs", "lsf", "flux"])
def test_a_trial_runs_in_the_submitters_folder(site, work, name):
    program, printed, job = SUBMITTED[name]
    site.answer(program, f"{printed}\n")
    command = ["sh", "-c", 'echo "$TEXT" > seen']
    text = {"TEXT": "it's $HOME"}
    work.tau("trial", "create", "--submit", "--scheduler", name, *command, env=text)
    # PBS gives a job a login shell's environment, and the others give it the submitter's.
    variables = {"PBS_JOBID": "12.head"} if name == "pbs" else {**os.environ, **text}
    subprocess.run(["/bin/sh", "-c", site.script(program)], cwd="/", env=variables, check=True)
    assert (work / "seen").read_text() == "it's $HOME\n"
    assert [(t["status"], t["job"]) for t in work.json("trial", "list")] == [("completed", job)]


def test_a_trial_on_another_cluster_of_slurm(site, work):
    site.answer("scontrol", "ClusterName             = here\n")
    site.answer("sbatch", "12;other\n")
    site.answer("squeue", err="slurm_load_jobs error: Invalid job id specified", status=1)
    site.answer("squeue", "12|RUNNING|12\n", when="*--clusters=other*")
    site.answer("scancel")
    work.build("gcc", "endings.c", "-pthread")
    work.tau("trial", "create", "--submit", "--clusters=other", "./app", "wait")
    log = work / ".tau/jobs/slurm-12.log"
    with log.open("w") as output:
        job = subprocess.Popen(["sh", "-c", site.script("sbatch")], cwd=work.folder, stdout=output)
    try:
        wait_until(lambda: "ready" in log.read_text())
        [trial] = work.json("trial", "list")
        assert [trial[key] for key in ("status", "job", "job_place")] == [
            *("running", "slurm:12", "other")
        ]
        assert list(work.folder.glob(".tau/trials/*/raw/*.tauraw"))
        work.ask("trial", "cancel")
        assert site.last_call("scancel") == "--clusters=other 12"
    finally:
        job.terminate()
        job.wait()
    # Once Slurm has forgotten the job, its log tells.
    site.answer("squeue")
    log.write_text("slurmstepd: *** JOB 12 ON n1 CANCELLED AT 10:00 DUE TO PREEMPTION ***\n")
    assert work.json("trial", "list")[0]["ending"] == "preempted"
    assert "--clusters=other" in site.last_call("sacct")


def test_a_job_of_slurm_stays_with_the_cluster_that_it_was_submitted_on(site, monkeypatch):
    site.answer("scontrol", "ClusterName             = first\n")
    site.answer("squeue", "12|PENDING|12\n")
    site.answer("scancel")
    job = site.submit("slurm")
    monkeypatch.setenv("SLURM_CLUSTERS", "third")
    assert site.ended(job) == {}
    assert "third" not in site.last_call("squeue")
    assert "--clusters" not in site.last_call("squeue")

    site.answer("scontrol", "ClusterName             = second\n")  # another cluster's login node
    assert site.ended(job) == {}
    assert "--clusters=first" in site.last_call("squeue")
    schedulers.cancel(job, site.log_of(job))
    assert site.last_call("scancel") == "--clusters=first 12"
