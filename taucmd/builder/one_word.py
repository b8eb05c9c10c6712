"""tau-cc and its kin: `tau` and a compiler of the target in one word, for build files that take no
more. They run once for each source file: keep this light."""

import os
import sys

from taucmd import entry
from taucmd.builder import wrapper
from taucmd.errors import TauError

# By command: the target's setting, and the compiler to use outside a project.
COMMANDS = {
    "tau-cc": ("cc", "cc"),
    "tau-cxx": ("cxx", "c++"),
    "tau-fc": ("fc", "gfortran"),
    "tau-mpicc": ("mpi_cc", "mpicc"),
    "tau-mpicxx": ("mpi_cxx", "mpicxx"),
    "tau-mpifc": ("mpi_fc", "mpif90"),
}


def _compiler(command: str) -> str:
    setting, otherwise = COMMANDS[command]
    if (target := wrapper.selected_target()) is None:
        return otherwise
    if not (path := target.get(setting)):
        raise TauError(
            f"the target has no compiler for {command}. "
            f"Run: tau target edit --{setting.replace('_', '-')} COMPILER"
        )
    if target.get("follow_path"):
        import shutil

        return shutil.which(os.path.basename(str(path))) or str(path)
    return str(path)


def _run(command: str) -> None:
    entry.run(lambda: wrapper.run([_compiler(command), *sys.argv[1:]]))


def cc() -> None:
    _run("tau-cc")


def cxx() -> None:
    _run("tau-cxx")


def fc() -> None:
    _run("tau-fc")


def mpicc() -> None:
    _run("tau-mpicc")


def mpicxx() -> None:
    _run("tau-mpicxx")


def mpifc() -> None:
    _run("tau-mpifc")
