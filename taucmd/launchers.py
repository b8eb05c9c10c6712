"""What we know of the commands that start a program's ranks. The runtime gets it from here too."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple


class Launcher(NamedTuple):
    name: str
    commands: tuple[str, ...]  # that users type; mpiexec stands for mpiexec.hydra too
    daemons: tuple[str, ...]  # that stand between those and the ranks
    # The variables that a rank gets: one that only this launcher sets, its rank, and how many ranks
    # there are.
    mark: str
    rank: str
    size: str
    bind_to_a_core: str = ""
    bind_to_cores: str = ""  # {n} for each rank
    leaves_this_host: bool = False  # even if no option names hosts
    # What starts one task on each of {count} {hosts}, for finishing. It is given those options of
    # the user's command that say how to reach a host; each is here with its number of values.
    one_on_each_host: str = ""
    reaching_options: tuple[tuple[str, int], ...] = ()


# Each can run on top of those after it, so the first whose variable is set started the rank.
LAUNCHERS = (
    Launcher(
        "Open MPI",
        ("mpirun", "mpiexec", "orterun", "prterun", "oshrun"),
        ("orted", "prte", "prted"),
        mark="OMPI_COMM_WORLD_RANK",
        rank="OMPI_COMM_WORLD_RANK",
        size="OMPI_COMM_WORLD_SIZE",
        bind_to_a_core="mpirun --bind-to core",
        bind_to_cores="mpirun --map-by slot:PE={n} --bind-to core",
        one_on_each_host="--host {hosts} -n {count} --map-by node --bind-to none",
        reaching_options=(
            *(("--mca", 2), ("-mca", 2), ("--prtemca", 2), ("--prefix", 1)),
            *(("--allow-run-as-root", 0), ("--leave-session-attached", 0)),
        ),
    ),
    Launcher(
        "Hydra",
        ("mpiexec", "mpirun", "mpirun_rsh"),
        ("hydra_pmi_proxy", "hydra_bstrap_proxy", "mpispawn"),
        mark="MPI_LOCALRANKID",
        rank="PMI_RANK",
        size="PMI_SIZE",
        bind_to_a_core="mpiexec -bind-to core",
        bind_to_cores="mpiexec -bind-to core:{n}",
        one_on_each_host="-hosts {hosts} -n {count} -ppn 1",
        reaching_options=(
            *(("-launcher", 1), ("-launcher-exec", 1), ("-iface", 1)),
            *(("-bootstrap", 1), ("-bootstrap-exec", 1)),
        ),
    ),
    Launcher("PMIx", ("prun",), (), mark="", rank="PMIX_RANK", size=""),
    Launcher(
        "PALS",
        ("mpiexec",),
        (),
        mark="PALS_RANKID",
        rank="PALS_RANKID",
        size="",
        bind_to_a_core="mpiexec --cpu-bind core",
        bind_to_cores="mpiexec --cpu-bind depth --depth {n}",
    ),
    Launcher(
        "ALPS",
        ("aprun",),
        (),
        mark="ALPS_APP_PE",
        rank="ALPS_APP_PE",
        size="",
        bind_to_a_core="aprun -cc cpu",
        bind_to_cores="aprun -cc depth -d {n}",
        leaves_this_host=True,
    ),
    Launcher(
        "jsrun",
        ("jsrun",),
        (),
        mark="JSM_NAMESPACE_RANK",
        rank="JSM_NAMESPACE_RANK",
        size="JSM_NAMESPACE_SIZE",
        bind_to_a_core="jsrun --bind packed:1",
        bind_to_cores="jsrun --cpu_per_rs {n} --bind packed:{n}",
        leaves_this_host=True,
    ),
    Launcher(
        "Flux",
        ("flux",),
        (),
        mark="FLUX_TASK_RANK",
        rank="FLUX_TASK_RANK",
        size="FLUX_JOB_SIZE",
        bind_to_a_core="flux run -o cpu-affinity=per-task",
        bind_to_cores="flux run -c {n} -o cpu-affinity=per-task",
        leaves_this_host=True,
    ),
    Launcher(
        "Slurm",
        ("srun", "ibrun"),
        ("salloc", "sbatch"),
        mark="SLURM_STEP_ID",
        rank="SLURM_PROCID",
        size="SLURM_STEP_NUM_TASKS",
        bind_to_a_core="srun --cpu-bind=cores",
        bind_to_cores="srun --cpus-per-task={n} --cpu-bind=cores",
        leaves_this_host=True,
    ),
)

BINDERS = ("taskset", "numactl", "hwloc-bind")
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh", "fish", "ssh", "rsh")
_WRAPPERS = ("env", "time", "timeout", "nohup", "nice", "stdbuf", "xargs", "make")
_DEBUGGERS = ("gdb", "strace", "valgrind")
_NAMES_HOSTS = re.compile(r"(.*/)?ssh|-H|--?(hosts?|hostfile|machinefile)(=.*)?")


def passers() -> list[str]:
    """The programs that only pass the runtime on, and are not measured. One that is missing here is
    measured, and then left out when the trial is finished."""
    of_launchers = (name for each in LAUNCHERS for name in (*each.commands, *each.daemons))
    return sorted({*of_launchers, *BINDERS, *_SHELLS, *_WRAPPERS, *_DEBUGGERS})


def named(name: str) -> Launcher | None:
    return next((each for each in LAUNCHERS if each.name == name), None)


def _run_by(word: str) -> list[Launcher]:
    command = os.path.basename(word).partition(".")[0]
    return [each for each in LAUNCHERS if command in each.commands]


def is_launcher(word: str) -> bool:
    return bool(_run_by(word))


def may_run_elsewhere(command: list[str]) -> bool:
    """Then this machine's hardware says nothing about the program's."""
    return any(
        _NAMES_HOSTS.fullmatch(word) or any(each.leaves_this_host for each in _run_by(word))
        for word in command
    )


def _reaching_options(launcher: Launcher, words: list[str]) -> list[str]:
    counts = dict(launcher.reaching_options)
    kept = (words[at : at + 1 + counts[word]] for at, word in enumerate(words) if word in counts)
    return [word for option in kept for word in option]


def on_each_host(
    name: str, command: list[str], hosts: list[str], environment: Mapping[str, str]
) -> list[str] | None:
    """What starts a task on each of the hosts that `command` ran on, by the named launcher.
    None if we cannot tell. Outside an allocation, srun would queue a job of its own."""
    if "SLURM_JOB_ID" in environment and (nodes := environment.get("SLURM_JOB_NUM_NODES")):
        layout = (f"--nodes={nodes}", f"--ntasks={nodes}", "--ntasks-per-node=1")
        return ["srun", *layout, "--cpu-bind=none", "--mpi=none", "--job-name=tau-finish"]
    launcher = named(name)
    for at, word in enumerate(command):
        if launcher and launcher.one_on_each_host and launcher in _run_by(word):
            layout_text = launcher.one_on_each_host.format(hosts=",".join(hosts), count=len(hosts))
            return [word, *_reaching_options(launcher, command[at + 1 :]), *layout_text.split()]
    return None
