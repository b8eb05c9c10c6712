"""Ranks that are late, databases that are gone, and file systems that refuse."""

import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, TAU, Workspace, need, wait_until

NO_LOCKS = """#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int refuse(int fd, int operation) __asm__("flock");
int refuse(int fd, int operation) { return errno = 524, -1; }
int control(int fd, int command, long word) __asm__("fcntl64");
int control(int fd, int command, long word) {
  if (ALSO_FCNTL && (command == F_SETLK || command == F_SETLKW || command == F_GETLK))
    return errno = ALSO_FCNTL, -1;
  return syscall(SYS_fcntl, fd, command, word);
}
"""
ON_NFS = """#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
int statfs(const char *path, struct statfs *system) {
  int result = syscall(SYS_statfs, path, system);
  system->f_type = 0x6969;
  return result;
}
"""


@pytest.fixture
def serial(work):
    work.measure("--mpi", "F")
    work.build("gcc", "endings.c", "-pthread")
    return work


def shim(work, source, *flags):
    (work / "shim.c").write_text(source)
    work.run("gcc", "-shared", "-fPIC", "shim.c", "-o", "shim.so", *flags)
    return {"LD_PRELOAD": str(work / "shim.so")}


def test_files_on_a_network_are_synced_and_held_open(serial):
    need("strace")
    serial.ask("measurement", "edit", "--trace")
    traced = ("strace", "-o", "calls", "-y", "-e", "trace=msync,fdatasync,fcntl")
    serial.tau("trial", "create", *traced, "/bin/true", env=shim(serial, ON_NFS))
    calls = (serial / "calls").read_text()
    assert re.search(r"msync\(.*MS_SYNC\) += 0", calls)
    assert re.search(r"fdatasync\(\d+<.*\.trace>\) += 0", calls)
    assert len(re.findall(r"F_DUPFD_CLOEXEC, 256\) += 25[67]", calls)) == 2


def test_a_missing_rank_is_named_and_added_when_it_arrives(work, mpi):
    work.build(mpi[0], "imbalance.c")
    late = f"{' '.join(mpi[1])} ./app 20 && mv $(ls $TAUCMD_RAW/*.tauraw | tail -1) late.tauraw"
    shown = work.trial("sh", "-c", late)
    [absent] = {0, 1} - {place["rank"] for place in shown["placement"]}
    assert f"Only 1 of 2 ranks left data. Rank {absent} did not." in shown["notes"][0]
    assert shown["efficiency"] is None
    raw = work / ".tau/trials/1/raw"
    (work / "late.tauraw").rename(raw / "late.1.1.tauraw")
    shown = work.show()
    assert (shown["ranks"], shown.calls("MPI_Allreduce"), raw.exists()) == (2, 40, False)
    assert "left data" not in " ".join(shown["notes"])


def test_missing_ranks_of_a_program_without_mpi(serial):
    script = "for rank in 0 3; do PMI_SIZE=6 PMI_RANK=$rank ./app; done"
    assert "Ranks 1-2, 4-5 did not" in serial.trial("sh", "-c", script)["notes"][0]


def test_a_program_that_is_left_running(serial):
    script = "(while ! test -e go; do sleep 0.1; done; exec ./app) >/dev/null 2>&1 &"
    try:
        serial.tau("trial", "create", "sh", "-c", script)
        assert "so this is the profile so far" in " ".join(serial.show()["notes"])
    finally:
        (serial / "go").touch()
    wait_until(lambda: "so far" not in " ".join(serial.show()["notes"]))
    shown = serial.show()
    assert shown.function("last")["inclusive"] > 0.1
    assert "elapsed time is the command's alone" in " ".join(shown["notes"])
    assert not (serial / ".tau/trials/1/raw").exists()


def test_a_script_of_system_commands_alone(serial):
    shown = serial.trial("sh", "-c", "for i in $(seq 300); do /bin/true; done; sleep 0.3")
    assert (shown["threads"], shown["trial"]["executables"].keys()) == (1, {"/usr/bin/sleep"})
    assert "Only system commands ran, 302 in all" in shown["notes"][0]


def with_failing_finish(work, how, *words, status=0):
    script = f"""import os, taucmd.finishing.finish as finishing
def fail(*_): {how}
finishing.merged = fail
from taucmd.__main__ import main
main()"""
    return work.run(sys.executable, "-c", script, *words, status=status, start_new_session=True)


@pytest.mark.parametrize("how", ["raise MemoryError", "os.kill(os.getpid(), 9)"])
def test_finishing_that_runs_out_of_memory(serial, how):
    said = with_failing_finish(serial, how, "./app", "_exit", status=7).stderr
    assert re.search(r"warning: .* memory", " ".join(said.split()))
    assert with_failing_finish(serial, how, "trial", "list").stderr == ""
    assert "raw files are kept" in " ".join(
        with_failing_finish(serial, how, "trial", "show").stdout.split()
    )
    assert serial.show()["trial"]["problem"] is None
    assert "last" in serial.show().names()


def test_finishing_that_kills_each_command_is_given_up(serial):
    everything = "os.killpg(0, 9)"
    for _ in range(2):
        with_failing_finish(serial, everything, "./app", status=-9)
    with_failing_finish(serial, everything, "trial", "delete", "0", "--force")
    serial.tau("trial", "list")
    with_failing_finish(serial, everything, "./app", status=-9)
    for status in (-9, -9, 0, 0):
        with_failing_finish(serial, everything, "trial", "list", status=status)
    assert "last" in serial.show().names()


def test_a_lost_database_is_rebuilt(serial):
    for _ in range(3):
        serial.tau("./app")
    serial.ask("trial", "delete", "1", "--force")
    serial.ask("trial", "edit", "0", "--new-number", "5", "--description", "the first")
    selected, before = serial.show()["trial"]["names"]["experiment"], serial.json("trial", "list")
    (serial / ".tau/taucmd.sqlite3").unlink()
    assert "has a project already" in serial.refuse("initialize")
    assert "rebuilt from 2 trials" in serial.tau("/bin/true").stderr
    assert serial.json("trial", "list")[:2] == before
    assert serial.show()["trial"]["names"]["experiment"] == selected
    assert "last" in serial.show(5).names()
    assert "compiler-inst" in serial.ask("measurement", "list").stdout


def test_the_released_formats_project_is_rebuilt(empty):
    [project] = (ROOT / "tests/stored/1").rglob("taucmd.sqlite3")
    shutil.copytree(project.parent, empty / ".tau")
    count = len(list((empty / ".tau/trials").iterdir()))
    before = empty.show()["functions"]
    (empty / ".tau/taucmd.sqlite3").unlink()
    assert sum(each["trials"] for each in empty.json("experiment", "list")) == count
    assert empty.show()["functions"] == before


def test_an_older_database_overwrites_no_trial(serial):
    older = (serial / ".tau/taucmd.sqlite3").read_bytes()
    serial.tau("./app")
    (serial / ".tau/trials/2").mkdir()
    (serial / ".tau/taucmd.sqlite3").write_bytes(older)
    assert "Added 1 trial" in serial.tau("/bin/true").stderr
    assert [trial["command"] for trial in serial.json("trial", "list")] == ["./app", "/bin/true"]
    assert "last" in serial.show(0).names()


@pytest.mark.parametrize("fcntl_error", ["0", "ENOLCK"])
def test_a_file_system_without_locks(empty, fcntl_error):
    env = shim(empty, NO_LOCKS, f"-DALSO_FCNTL={fcntl_error}")
    env |= {"TAUCMD_CACHE": str(empty / "cache")}
    empty.build("gcc", "endings.c", "-pthread")
    empty.tau("initialize", "--mpi", "F", env=env)
    for running in [empty.start("./app", env={**os.environ, **env}) for _ in range(3)]:
        assert running.communicate()[1].count("completed") == 1
    empty.tau("gcc", "-c", "shim.c", "-DALSO_FCNTL=0", env=env)
    assert [trial["number"] for trial in empty.json("trial", "list")] == [0, 1, 2]
    if fcntl_error != "0":  # A lock that a killed command left.
        (lock := empty / ".tau/taucmd.sqlite3.lock").mkdir()
        os.utime(lock, (0, 0))
        assert len(json.loads(empty.tau("trial", "list", "--json", env=env).stdout)) == 3


def test_a_second_user_in_a_shared_folder():
    need("setpriv")
    if os.geteuid():
        pytest.skip("only root can be two users")
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, 0, 4000)
        os.chmod(folder, 0o2775)
        work = Workspace(Path(folder))

        def as_user(user, *words):
            # Our Python may be in root's home, so they may read anything; they may write as usual.
            identity = (f"--reuid={user}", f"--regid={user}", "--groups=4000")
            reads = ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
            env = {"TAUCMD_CACHE": f"{folder}/cache", "HOME": folder}
            return work.run("setpriv", *identity, *reads, TAU, *words, env=env, umask=0o002)

        as_user(4001, "initialize", "--mpi", "F")
        for user in (4001, 4002, 4001):
            assert "completed" in as_user(user, "/bin/true").stderr
        as_user(4002, "measurement", "create", "mine", "--io", "--mpi", "F")
        assert "completed" in as_user(4002, "/bin/true").stderr
        as_user(
            4002,
            "trial",
            "delete",
            "--force",
            "--",
            f"{work.json('experiment', 'list')[0]['name']}:0",
        )
        assert sorted(os.listdir(work / ".tau/trials")) == ["2", "3", "4"]
