"""The program gets what it would have got without us, whatever starts it."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from harness import MPIS, TAU, need, wait_until


@pytest.fixture
def serial(work):
    work.measure("--mpi", "F")
    work.build("gcc", "endings.c", "-pthread")
    return work


def test_streams_and_exit_status_pass_through(serial):
    result = serial.tau(
        "trial", "create", "sh", "-c", "cat; echo oops >&2; exit 3", input="é\n", status=3
    )
    assert result.stdout == "é\n"
    assert result.stderr.startswith("oops\nTrial 0: failed with exit status 3")
    assert sorted(serial.ask("trial", "show", "--output").stdout.split()) == ["oops", "é"]


def test_the_environment_and_signal_state_are_the_users(serial):
    script = "grep -E '^Sig(Blk|Ign)' /proc/self/status; echo $LC_CTYPE $OPENBLAS_NUM_THREADS"
    plain = {"LC_ALL": "", "LANG": "C", "LD_PRELOAD": "libm.so.6"}
    measured = serial.tau("trial", "create", "sh", "-c", f"{script}; echo $LD_PRELOAD", env=plain)
    assert measured.stdout.startswith(serial.run("sh", "-c", script, env=plain).stdout)
    assert measured.stdout.endswith("/libtaucmd.so:libm.so.6\n")


def test_a_terminal_stays_a_terminal_and_ctrl_c_reaches_the_program(serial):
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(serial.folder)
        os.execv(TAU, [TAU, "trial", "create", "sh", "-c", "test -t 1 && exec ./app wait"])
    seen = b""
    while b"ready" not in seen:
        seen += os.read(terminal, 1000)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    os.close(terminal)
    shown = serial.show()
    assert shown["trial"]["status"] == "interrupted"
    assert shown.function("last")["inclusive"] > 0.15


def test_a_signal_to_tau_goes_on_to_the_program_which_shows_meanwhile(serial):
    with serial.start("./app", "wait") as running:
        running.stdout.readline()
        so_far = serial.show()
        running.terminate()
        running.communicate()
    assert so_far["trial"]["status"] == "running"
    assert so_far.function("last")["inclusive"] > 0.15
    assert running.returncode == 143


def test_when_tau_is_killed_the_next_command_finishes_the_trial(serial):
    with serial.start("./app", "wait") as running:
        program = int(running.stdout.readline().split()[1])
        running.kill()
        running.wait()
        assert serial.json("trial", "list")[0]["status"] == "running"
        os.kill(program, signal.SIGKILL)
    wait_until(lambda: serial.json("trial", "list")[0]["status"] == "interrupted")
    assert serial.show().function("last")["inclusive"] > 0.15


def test_a_closed_pipe_and_a_background_child_hang_nothing(serial):
    assert serial.run("sh", "-c", f"{TAU} trial create yes | head -1").stdout == "y\n"
    assert serial.json("trial", "list")[0]["return_code"] == 141
    script = "(while ! test -e go; do sleep 0.1; done; echo late) &"
    with serial.start("trial", "create", "sh", "-c", script, stderr=subprocess.DEVNULL) as running:
        assert running.wait(60) == 0
        (serial / "go").touch()
        assert running.stdout.read() == "late\n"


@pytest.mark.quiet
def test_a_script_and_an_unknown_launcher_are_not_the_program(serial):
    (serial / "launch.py").write_text("import subprocess, sys; subprocess.run(sys.argv[1:])")
    (serial / "job").write_text(f"date >/dev/null\n{sys.executable} launch.py ./app\nls\n")
    (serial / "job").chmod(0o755)
    shown = serial.trial("./job")
    assert list(shown["trial"]["executables"]) == [str(serial / "app")]
    assert (shown["threads"], shown.names()[0]) == (1, "last")


def test_several_programs_and_the_separator(work, mpi):
    compiler, (launcher, flag, _) = mpi
    work.build(compiler, "imbalance.c", name="a")
    work.build(compiler, "imbalance.c", "-O1", name="b")
    shown = work.trial(launcher, flag, "1", "--", "./a", "20", ":", flag, "1", "./b", "20")
    assert (shown["ranks"], len(shown["trial"]["executables"])) == (2, 2)
    assert shown.calls("MPI_Allreduce") == 40


def test_open_mpi_forwards_our_variables_to_a_clean_environment(work):
    compiler, launcher = MPIS["openmpi"]
    need(compiler)
    work.ask("target", "edit", "--mpi-cc", compiler)
    work.build(compiler, "imbalance.c")
    # As ssh does, this starts the daemon for "another host" without our environment.
    (work / "rsh").write_text('#!/bin/sh\nshift\nexec env -i PATH="$PATH" sh -c "$*"\n')
    (work / "rsh").chmod(0o755)
    agent = ("--mca", "plm_rsh_agent", work / "rsh", "--host", "elsewhere:2", "-x", "MINE=1")
    shown = work.trial(*launcher, *agent, "--mca", "btl", "self,vader", "./app", "20")
    assert (shown["ranks"], shown.calls("MPI_Send")) == (2, 40)


def test_a_run_without_data_says_why(serial):
    assert "only shells and launchers ran" in serial.trial("sh", "-c", ":")["notes"][0]
    serial.build("gcc", "calls.c", "-static", name="static")
    assert "./static is statically linked" in serial.trial("./static", "10")["notes"][0]
    assert "statically" in serial.last.stderr


def test_trials_started_at_once_get_distinct_numbers(empty):
    empty.build("gcc", "calls.c")
    for running in [empty.start("./app", "1000") for _ in range(6)]:
        assert running.communicate()[1].count("completed") == 1
    assert [trial["number"] for trial in empty.json("trial", "list")] == list(range(6))


def test_bad_commands_record_nothing(empty):
    assert "no executable './missing'" in empty.tau("./missing", status=1).stderr
    assert not (empty / ".tau").exists()
    (empty / "dos.sh").write_bytes(b"#!/bin/sh\r\necho\r\n")
    assert "chmod +x" in empty.tau("./dos.sh", status=1).stderr
    (empty / "dos.sh").chmod(0o755)
    assert "Windows line ends" in empty.tau("./dos.sh", status=1).stderr
    assert "TAU_THROTTLE" in empty.tau("/bin/true", env={"TAU_THROTTLE": "maybe"}, status=2).stderr
    assert empty.json("trial", "list") == []


def test_a_trial_is_a_frozen_record_without_secrets(serial):
    serial.run("git", "init", "-q")
    serial.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m.")
    variables = {"OMP_NUM_THREADS": "3", "MY_TOKEN": "hush", "SLURM_JWT": "hush"}
    variables |= {"TAU_CALLPATH_DEPTH": "2", "TAU_MUSE_PACKAGE": "x"}
    serial.trial("--description", "first", "./app", env=variables)
    assert "TAU_CALLPATH_DEPTH=2 overrides --callpath 100" in serial.last.stderr
    assert serial.last.stderr.count("TAU_MUSE_PACKAGE") == 1
    serial.ask("measurement", "edit", "--callpath", "7")
    serial.folder = serial.folder.rename(serial.folder.with_name("moved"))
    record = serial.show()["trial"]
    assert record["settings"]["measurement"]["callpath"] == 2
    assert record["environment"]["OMP_NUM_THREADS"] == "3"
    assert record["git_commit"] == serial.run("git", "rev-parse", "HEAD").stdout.strip()
    assert list(record["executables"].values()) == serial.run("sha256sum", "app").stdout.split()[:1]
    assert "hush" not in json.dumps(record)


def test_a_baseline_has_no_runtime_and_gives_the_overhead(serial):
    measured = serial.json("experiment", "list")[-1]["name"]
    serial.tau("--experiment", "here-app-sample", "trial", "list")
    serial.ask("select", "baseline")
    assert serial.tau("trial", "create", "sh", "-c", "echo $LD_PRELOAD").stdout == "\n"
    assert serial.trial("./app")["functions"] == []
    serial.tau("--experiment", measured, "./app")
    overhead = serial.show(f"{measured}:0")["overhead"]
    assert (overhead["baseline"], overhead["baseline_trials"]) == (serial.show()["elapsed"], 1)
    assert "Measured overhead" in serial.ask("trial", "show", f"{measured}:0").stdout


def test_a_signal_is_named_only_if_there_was_one(serial):
    exited = serial.tau("trial", "create", "sh", "-c", "exit 139", status=139)
    assert "failed with exit status 139" in exited.stderr
    killed = serial.tau("trial", "create", "sh", "-c", "kill -SEGV $$", status=139)
    assert "failed with SIGSEGV (exit status 139)" in killed.stderr


def test_quiet_adds_nothing_to_the_output(serial):
    serial.tau("trial", "create", "true")
    said = serial.tau("trial", "create", "--quiet", "--repeat", "2", "sh", "-c", "echo e >&2")
    assert (said.stdout, said.stderr) == ("", "e\ne\n")
    assert "completed" in serial.ask("trial", "show", "2").stdout


def test_a_program_that_the_launcher_cannot_find_is_named(serial, mpi):
    said = serial.tau("trial", "create", *mpi[1], "build/solver", status=None)
    assert "there is no build/solver" in " ".join(said.stderr.split())
