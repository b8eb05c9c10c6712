"""A target: the machine and the compilers that our runtime is built with."""

import shlex
from typing import Annotated

from taucmd.settings.declaration import BOOLEAN, FILE, PATH, Setting, Settings, Values, choice

# The C, C++ and Fortran compilers of each family.
FAMILIES = {
    "GNU": ("gcc", "g++", "gfortran"),
    "LLVM": ("clang", "clang++", "flang"),
    "Intel": ("icx", "icpx", "ifx"),
    "NVHPC": ("nvc", "nvc++", "nvfortran"),
    "Cray": ("cc", "CC", "ftn"),
    "System": ("cc", "c++", "f95"),
}

SCHEDULERS = ("slurm", "pbs", "torque", "lsf", "flux", "sge")
DETECTED = "detected"

# The settings of a batch job. `trial create --submit` takes them too.
JOB_KEYS = ("scheduler", "nodes", "tasks", "time", "partition", "account", "submit_options")


class Target(Settings):
    noun = "target"

    compilers: Annotated[
        str | None, Setting(choice(*FAMILIES), "Family whose compilers to find.", listed=True)
    ] = None
    cc: Annotated[str | None, Setting(PATH, "C compiler; it builds the runtime.", listed=True)] = (
        None
    )
    cxx: Annotated[str | None, Setting(PATH, "C++ compiler.")] = None
    fc: Annotated[str | None, Setting(PATH, "Fortran compiler.")] = None
    mpi_cc: Annotated[
        str | None, Setting(PATH, "MPI C compiler; its MPI is the one measured.", listed=True)
    ] = None
    mpi_cxx: Annotated[str | None, Setting(PATH, "MPI C++ compiler.")] = None
    mpi_fc: Annotated[str | None, Setting(PATH, "MPI Fortran compiler.")] = None
    shmem_cc: Annotated[str | None, Setting(PATH, "OpenSHMEM's C compiler.")] = None
    cuda_toolkit: Annotated[
        str | None, Setting(PATH, "Folder of the CUDA toolkit, with CUPTI.")
    ] = None
    rocm_path: Annotated[str | None, Setting(PATH, "Folder of ROCm, with rocprofiler-sdk.")] = None
    papi: Annotated[str | None, Setting(PATH, "Folder that PAPI is installed in.")] = None
    python_interpreter: Annotated[
        str | None, Setting(PATH, "Runs a .py file that is given as the command.")
    ] = None
    jdk: Annotated[str | None, Setting(PATH, "JDK that the Java agent is built with.")] = None
    follow_path: Annotated[
        bool | None,
        Setting(
            BOOLEAN,
            "After `module swap`, use the compilers of the same names that PATH then gives. On, "
            "unless a compiler is given by its path.",
        ),
    ] = None
    tau: Annotated[
        str, Setting(FILE, "A TAU installation to measure with, in place of our runtime.")
    ] = ""
    scheduler: Annotated[
        str, Setting(choice(*SCHEDULERS, DETECTED), "Batch system that jobs are submitted to.")
    ] = DETECTED
    nodes: Annotated[str, Setting(Values("N", str), "Nodes of a submitted job.")] = ""
    tasks: Annotated[
        str, Setting(Values("N", str), "Its tasks; else the launcher's -n.", aliases=("--ntasks",))
    ] = ""
    time: Annotated[
        str,
        Setting(Values("LIMIT", str), "Its time limit, in Slurm's spelling: 90, 1:30:00, 2-12."),
    ] = ""
    partition: Annotated[str, Setting(Values("NAME", str), "Its partition or queue.")] = ""
    account: Annotated[str, Setting(Values("NAME", str), "The account that it is charged to.")] = ""
    submit_options: Annotated[
        str,
        Setting(
            Values("WORDS", lambda text: shlex.join(shlex.split(text))),
            "More options for sbatch, qsub, bsub or flux batch.",
        ),
    ] = ""
    arch: Annotated[
        str | None,
        Setting(
            Values("NAME", str.lower),
            "Processor: this machine's, or 'generic' for the portable path.",
            listed=True,
        ),
    ] = None
    os: Annotated[str, Setting(choice("Linux"), "Operating system.")] = "Linux"

    def serial_compilers(self) -> list[str]:
        return [path for path in (self.cc, self.cxx, self.fc) if path]

    def mpi_compilers(self) -> list[str]:
        return [path for path in (self.mpi_cc, self.mpi_cxx, self.mpi_fc) if path]
