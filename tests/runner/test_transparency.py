"""Commands with and without `tau`, over each kind of stream, and under each way to signal them."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import socket
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
from harness import TAU, Workspace, wait_until

MEASURED = [TAU, "trial", "create"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("streams"))
    work.ask("initialize", "--mpi", "F")
    for name in ("streams", "tally"):
        work.build("gcc", f"{name}.c", name=name)
    return work


def without_summary(text):
    return text.partition(b"Trial ")[0]


def read_to_end(descriptor):
    data = b""
    with contextlib.suppress(OSError):  # A terminal ends with EIO.
        while more := os.read(descriptor, 65536):
            data += more
    os.close(descriptor)
    return data


def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b".")
    return reader, writer


def sized_terminal():
    reader, writer = pty.openpty()
    fcntl.ioctl(writer, termios.TIOCSWINSZ, bytes([31, 0, 97, 0, 0, 0, 0, 0]))
    return reader, writer


def unread_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.open(os.devnull, os.O_RDONLY), writer


def connection():
    return tuple(end.detach() for end in socket.socketpair())


@pytest.mark.parametrize(
    ("make_stream", "redirections"),
    [
        (os.pipe, ""),
        (os.pipe, "2>&1"),
        (os.pipe, ">file"),
        (os.pipe, ">>file 2>&1"),
        (os.pipe, "2>file"),
        (os.pipe, ">/dev/full"),
        (os.pipe, "2>/dev/full"),
        (os.pipe, ">/dev/null <file"),
        (os.pipe, ">&-"),
        (os.pipe, "2>&-"),
        (os.pipe, "<&- >&- 2>&-"),
        (sized_terminal, "<&1 2>&1"),
        (sized_terminal, "2>file"),
        (full_pipe, "2>&1"),
        (unread_pipe, ""),
        (unread_pipe, "2>&1 >file"),
        (connection, "2>&1"),
    ],
)
def test_streams(work, make_stream, redirections):
    def observe(*before):
        (work / "file").write_text("from before\n")
        (work / "report").write_text("")
        reader, writer = make_stream()
        script = [
            "bash",
            "-c",
            f'"$@" {redirections}; exit',
            "bash",
            *before,
            "./streams",
            "report",
        ]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": writer, "stderr": subprocess.PIPE}
        ended = subprocess.run(script, cwd=work.folder, timeout=120, **pipes)
        os.close(writer)
        texts = (read_to_end(reader), ended.stderr, (work / "file").read_bytes())
        return ended.returncode, (work / "report").read_text(), *map(without_summary, texts)

    assert observe(*MEASURED) == observe()


@pytest.mark.parametrize("redirections", [">file 2>&1", ">>file 2>&1", ">file 2>other"])
def test_output_that_goes_to_a_file_is_kept_too(work, redirections):
    (work / "file").write_text("from before\n")
    work.run("sh", "-c", f"{TAU} trial create sh -c 'echo out; echo err >&2' {redirections}")
    assert work.ask("trial", "show", "--output").stdout == "out\nerr\n"


def test_a_reader_that_leaves_early_does_not_change_the_status(work):
    script = f"{TAU} trial create seq 3 2>&1 | head -1; echo ${{PIPESTATUS[0]}}"
    assert work.run("bash", "-c", script).stdout == "1\n0\n"


def test_a_reader_that_stalls_does_not_keep_a_stopped_program_alive(work):
    with work.start("trial", "create", "yes", stderr=subprocess.DEVNULL) as running:
        running.stdout.read(1)
        running.terminate()
        assert running.wait(60) == 143


def start_on_terminal(work, *command):
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(work.folder)
        os.execvp(command[0], command)
    return pid, terminal


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 1000)
    return seen


def test_a_terminals_modes_and_size_follow(work):
    script = "stty -echo <&1; echo ready; read line; stty size <&1"
    pid, terminal = start_on_terminal(work, *MEASURED, "sh", "-c", script)
    read_until(terminal, b"ready")
    wait_until(lambda: not termios.tcgetattr(terminal)[3] & termios.ECHO)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, bytes([40, 0, 111, 0, 0, 0, 0, 0]))
    time.sleep(0.5)
    os.write(terminal, b"unseen\n")
    assert without_summary(read_to_end(terminal)).strip() == b"40 111"
    assert os.waitpid(pid, 0)[1] == 0


def signal_each_process(pid, number):
    """As a scheduler does, the oldest first."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    for each in (pid, *children):
        os.kill(int(each), number)


@pytest.mark.parametrize("send", [os.kill, os.killpg, signal_each_process])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGRTMIN + 3])
def test_each_signal_arrives_once(work, send, number):
    options = {"stdin": subprocess.PIPE, "start_new_session": True}
    with work.start("./tally", str(int(number)), **options) as running:
        assert running.stdout.readline() == "ready\n"
        for _ in range(2):
            send(running.pid, number)
            assert running.stdout.readline() == "got\n"
            time.sleep(0.3)  # for an echo
        assert running.communicate("\n")[0] == "signals 2\n"
    assert running.returncode == 0


def test_a_program_that_leaves_the_group_still_gets_its_signals(work):
    command = ("trial", "create", "timeout", "100", "sh", "-c", "echo ready; sleep 100")
    with work.start(*command, start_new_session=True) as running:
        running.stdout.readline()
        os.killpg(running.pid, signal.SIGTERM)
        assert running.wait(60) == 143


def test_suspending_tau_suspends_the_program(work):
    def state(pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]

    command = ("trial", "create", "sh", "-c", "echo $$; read line")
    with work.start(*command, stdin=subprocess.PIPE, preexec_fn=os.setpgrp) as running:
        program = int(running.stdout.readline())
        running.send_signal(signal.SIGTSTP)
        wait_until(lambda: state(program) == state(running.pid) == "T")
        running.send_signal(signal.SIGCONT)
        running.communicate("\n", 60)
    assert running.returncode == 0


def test_ignored_signals_stay_ignored(work):
    script = """import os, signal, sys
for name in "HUP", "INT", "CHLD": signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_IGN)
for name in "PIPE", "XFSZ": signal.signal(signal.Signals[f"SIG{name}"], signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])"""
    command = ["grep", "-e^SigIgn", "-e^SigBlk", "/proc/self/status", "missing"]
    plain = work.run(sys.executable, "-c", script, *command, status=2)
    assert (
        work.run(sys.executable, "-c", script, *MEASURED, *command, status=2).stdout == plain.stdout
    )


@pytest.mark.parametrize(
    ("program", "rounds"),
    [("echo ready; exec sleep 100", 1), ("trap exit INT; echo ready; while :; do :; done", 2)],
    ids=["dies", "exits"],
)
def test_ctrl_c_ends_a_shell_loop_if_it_would_without_us(work, program, rounds):
    loop = 'for i in 1 2; do "$@"; done'
    pid, terminal = start_on_terminal(
        work, "bash", "-c", loop, "bash", *MEASURED, "sh", "-c", program
    )
    for _ in range(rounds):
        read_until(terminal, b"ready")
        os.write(terminal, b"\x03")
    assert b"ready" not in read_to_end(terminal)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == (
        -signal.SIGINT if rounds == 1 else 0
    )


@pytest.mark.parametrize("module", ["taucmd.errors", "typer", "sqlalchemy", "taucmd.runner.trial"])
def test_ctrl_c_while_tau_starts(work, module):
    script = f"""import os, signal, sys
sys.addaudithook(lambda event, what: event == "import" and what[0] == {module!r} and os.kill(0, 2))
from taucmd.__main__ import main
main()"""
    command = (sys.executable, "-c", script, "trial", "create", "echo", "ran")
    ended = work.run(*command, status=-signal.SIGINT, start_new_session=True)
    assert not re.search(r"\S", ended.stdout + ended.stderr)
