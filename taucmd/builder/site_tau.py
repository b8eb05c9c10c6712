"""A site's own TAU: where its parts are, and how it compiles for a measurement."""

import os
from pathlib import Path

from taucmd.builder.compile_line import language_of
from taucmd.errors import TauError
from taucmd.model.configuration import Configuration
from taucmd.toolchain import compilers

# Tags that change what a program must be, so none is taken without being asked for.
_BINDING = {"mpi", "shmem", "python", "cupti", "rocm", "scorep", "ompt", "opari", "openmp"}


def tags(makefile: Path | str) -> set[str]:
    return set(os.path.basename(makefile).partition("Makefile.tau")[2].split("-")) - {""}


def makefile(configuration: Configuration, uses_mpi: bool) -> Path:
    """The user's TAU_MAKEFILE, or the installed one that has what is needed and the least else."""
    if chosen := os.environ.get("TAU_MAKEFILE"):
        return Path(chosen)
    measurement = configuration.measurement
    needs = {
        "mpi": uses_mpi and measurement.mpi is not False,
        "pdt": measurement.source_inst == "automatic",
        "ompt": measurement.openmp == "ompt",
        "papi": any(name.startswith("PAPI_") for name in measurement.counters),
        "cupti": measurement.cuda,
        "rocm": measurement.rocm,
        "level_zero": measurement.level_zero,
        "shmem": measurement.shmem,
    }
    wanted, folder = (
        {tag for tag in needs if needs[tag]},
        compilers.tau_home(configuration.target) / "lib",
    )
    installed = sorted(folder.glob("Makefile.tau*"))
    if not (fitting := [path for path in installed if wanted <= tags(path)]):
        names = ", ".join(path.name for path in installed) or "none"
        raise TauError(
            f"{folder} has no Makefile.tau with the tags {', '.join(sorted(wanted))}; it has "
            f"{names}. "
            "Measure less, or set TAU_MAKEFILE."
        )
    return min(fitting, key=lambda path: (len(tags(path) & _BINDING - wanted), len(tags(path))))


def compile_command(configuration: Configuration, compiler: str) -> list[str]:
    """What runs in place of the compiler."""
    measurement, name = configuration.measurement, os.path.basename(compiler)
    options = {
        "-optCompInst": measurement.build == "compiler-inst",
        "-optLinkOnly": measurement.build == "manual",
        "-optNoCompInst": measurement.build == "source-inst"
        and measurement.compiler_inst == "never",
        "-optKeepFiles": measurement.keep_inst_files,
        "-optReuseFiles": measurement.reuse_inst_files,
        f"-optTauSelectFile={measurement.select_file}": bool(measurement.select_file),
    }
    uses_mpi = name.startswith("mpi") or configuration.application.mpi
    return [
        "env",
        f"TAU_MAKEFILE={makefile(configuration, uses_mpi)}",
        "TAU_OPTIONS=" + " ".join(["-optQuiet", *filter(options.get, options)]),
        str(compilers.tau_home(configuration.target) / f"bin/tau_{language_of(compiler)}.sh"),
    ]
