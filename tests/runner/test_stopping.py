import os
import re
from pathlib import Path

import pytest
from harness import MPIS, need_those_named

from taucmd.runner import launch


def still_alive(log):
    pids = re.findall(r"pid (\d+)", log.read_text())
    stats = [Path(f"/proc/{pid}/stat") for pid in pids]
    return [path.exists() and ") Z " not in path.read_text() for path in stats]


@pytest.mark.parametrize("name", MPIS)
def test_a_hung_mpi_job_leaves_no_rank(empty, monkeypatch, name):
    compiler, launcher = MPIS[name]
    need_those_named(launcher)
    empty.build(compiler, "stuck_ranks.c")
    monkeypatch.chdir(empty.folder)
    command = ["sh", "-c", f"{' '.join(launcher)} ./app hang; true"]
    log = empty / "log"
    for limit in (1, 4, 16, 64):  # until the ranks were up in time
        assert launch.run_unattended(command, os.environ, log, limit).timed_out
        if len(still_alive(log)) == 2:
            break
    assert still_alive(log) == [False, False]


def test_a_failure_leaves_no_orphan_even_in_a_session_of_its_own(tmp_path):
    script = "trap '' TERM; setsid sleep 600 & echo pid $!; exit 3"
    outcome = launch.run_unattended(["sh", "-c", script], os.environ, tmp_path / "log")
    assert (outcome.return_code, outcome.timed_out) == (3, False)
    assert still_alive(tmp_path / "log") == [False]
