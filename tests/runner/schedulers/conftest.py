"""A real Slurm and a real Grid Engine, each with one node, in namespaces of their own."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import need, wait_until

CLIENTS = ("sbatch", "squeue", "scancel", "sacct", "scontrol", "sinfo")
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=3
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=3
PartitionName=main Nodes=ALL Default=YES
PartitionName=other Nodes=ALL
PartitionName=closed Nodes=ALL State=DOWN
"""


@pytest.fixture(scope="session")
def namespaces():
    need("unshare", "nsenter", "ip")
    if subprocess.run(["unshare", "-nmup", "--fork", "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")


@pytest.fixture(scope="module")
def slurm(namespaces):
    need("munged", "slurmctld", "slurmd", *CLIENTS)
    with contextlib.ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            process = subprocess.Popen(command, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        # Short, for the sockets in it.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        folder.chmod(0o755)
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder))
        (folder / "key").write_bytes(os.urandom(64))
        (folder / "key").chmod(0o600)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        network = f"ip link set lo up; ip addr add 127.0.0.2/8 dev lo; touch {folder}/up"
        holder = start("unshare", "-n", "sh", "-c", f"{network}; exec sleep infinity")
        wait_until((folder / "up").exists)
        inside = ["nsenter", "-t", str(holder.pid), "-n"]
        files = {
            "socket": "munge.socket",
            "key-file": "key",
            "pid-file": "pid",
            "seed-file": "seed",
        }
        start("munged", "-Ff", *(f"--{flag}={folder / name}" for flag, name in files.items()))
        wait_until((folder / "munge.socket").exists)
        start(*inside, "slurmctld", "-D")
        start(*inside, "slurmd", "-D")
        (folder / "bin").mkdir()
        for name in CLIENTS:
            script = f'#!/bin/sh\nexec {" ".join(inside)} {shutil.which(name)} "$@"\n'
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)
        patch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
        stack.callback(subprocess.run, ["scancel", "--me"])
        wait_until(lambda: b"idle" in subprocess.run(["sinfo"], capture_output=True).stdout)
        yield host


GRID_ENGINE_CLIENTS = ("qsub", "qstat", "qdel", "qacct", "qconf", "qalter", "qrls")
GRID_ENGINE_TOOLS = Path("/usr/lib/gridengine")
GRID_ENGINE_DEFAULTS = Path("/usr/share/gridengine")


def with_values(configuration, **values):
    """One of Grid Engine's files of names and values, with some values changed."""
    for name, value in values.items():
        configuration = re.sub(rf"(?m)^{name}\s.*", f"{name} {value}", configuration)
    return configuration


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def make_cell(folder):
    common = folder / "default/common"
    for each in (common, folder / "database", folder / "qmaster", folder / "execd"):
        each.mkdir(parents=True)
    (common / "act_qmaster").write_text("localhost\n")
    (common / "bootstrap").write_text(
        with_values(
            (GRID_ENGINE_DEFAULTS / "default-bootstrap").read_text(),
            admin_user="none",
            spooling_params=folder / "database",
            qmaster_spool_dir=folder / "qmaster",
        )
    )
    (folder / "global").write_text(
        with_values(
            (GRID_ENGINE_DEFAULTS / "default-configuration").read_text(),
            execd_spool_dir=folder / "execd",
            mailer="/bin/true",
            min_uid=0,
            min_gid=0,
            reporting_params="accounting=true reporting=false flush_time=00:00:02",
        )
    )
    output_of(
        GRID_ENGINE_TOOLS / "spoolinit", "berkeleydb", "libspoolb", folder / "database", "init"
    )
    for kind, source in {
        "configuration": folder / "global",
        "complexes": GRID_ENGINE_DEFAULTS / "util/resources/centry",
        "usersets": GRID_ENGINE_DEFAULTS / "util/resources/usersets",
        "managers": "root",
    }.items():
        output_of(GRID_ENGINE_TOOLS / "spooldefaults", kind, source)


def add_queue(folder):
    def load(option, text):
        (folder / "loaded").write_text(text)
        output_of("qconf", option, folder / "loaded")

    output_of("qconf", "-as", "localhost")
    output_of("qconf", "-Ap", GRID_ENGINE_DEFAULTS / "util/resources/pe/mpi")
    queue = {"qname": "main", "hostlist": "localhost", "slots": 8, "pe_list": "mpi"}
    load("-Aq", with_values(output_of("qconf", "-sq"), load_thresholds="NONE", **queue))
    load("-Msconf", with_values(output_of("qconf", "-ssconf"), schedule_interval="0:0:1"))


@pytest.fixture(scope="module")
def grid_engine(namespaces):
    need("sge_qmaster", "sge_execd", *GRID_ENGINE_CLIENTS)
    with contextlib.ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            process = subprocess.Popen(command, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)  # Asked nicely, the master takes ten seconds.
            return process

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        cell = {"ROOT": folder, "CELL": "default", "QMASTER_PORT": 6444, "EXECD_PORT": 6445}
        for name, value in cell.items():
            patch.setenv(f"SGE_{name}", str(value))
        make_cell(folder)
        # Grid Engine wants its host's name and address to lead to each other.
        network = "hostname localhost; ip link set lo up; ip addr add 127.0.0.2/8 dev lo"
        holder = start(
            "unshare", "-nu", "sh", "-c", f"{network}; touch {folder}/up; exec sleep infinity"
        )
        wait_until((folder / "up").exists)
        inside = ["nsenter", "-t", str(holder.pid), "-n", "-u"]
        (folder / "bin").mkdir()
        for name in GRID_ENGINE_CLIENTS:
            script = f'#!/bin/sh\nexec {" ".join(inside)} {shutil.which(name)} "$@"\n'
            (folder / "bin" / name).write_text(script)
            (folder / "bin" / name).chmod(0o755)
        patch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
        in_foreground = [*inside, "env", "SGE_ND=1"]
        start(*in_foreground, "sge_qmaster")
        wait_until(lambda: subprocess.run(["qconf", "-sh"], capture_output=True).returncode == 0)
        add_queue(folder)
        start(*in_foreground, "sge_execd")
        stack.callback(wait_until, lambda: not output_of("qstat"))
        stack.callback(subprocess.run, ["qdel", "-u", "root"], capture_output=True)
        wait_until(lambda: "lx-" in output_of("qstat", "-f"))
        yield
