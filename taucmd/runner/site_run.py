"""A trial under a site's TAU: its tau_exec goes before the program, which writes TAU's files."""

from collections.abc import Mapping
from pathlib import Path

from taucmd import launchers
from taucmd.builder import site_tau
from taucmd.errors import TauError
from taucmd.model.configuration import Configuration
from taucmd.runner import environment
from taucmd.toolchain import compilers, executables


def _exec_words(configuration: Configuration, uses_mpi: bool) -> list[str]:
    measurement, tags = (
        configuration.measurement,
        site_tau.tags(site_tau.makefile(configuration, uses_mpi)),
    )
    flags = {
        "-ebs": measurement.sample,
        "-io": measurement.io,
        "-memory": measurement.memory_alloc,
        "-ompt": measurement.openmp == "ompt",
        "-opencl": measurement.opencl,
        "-cupti": measurement.cuda,
        "-rocm": measurement.rocm,
        "-l0": measurement.level_zero,
        "-shmem": measurement.shmem,
    }
    listed = ",".join(sorted(tags if "mpi" in tags else {"serial", *tags}))
    script = compilers.tau_home(configuration.target) / "bin/tau_exec"
    return [str(script), "-T", listed, *(flag for flag in flags if flags[flag])]


def command_for(configuration: Configuration, command: list[str]) -> list[str]:
    """A program that TAU's scripts built has TAU in it, and a user's own tau_exec is kept."""
    if configuration.measurement.instruments or any(word.endswith("tau_exec") for word in command):
        return command
    found, launched = executables.named_in(command), launchers.is_launcher(command[0])
    words, awaited = [], True
    for index, word in enumerate(command):
        if awaited and (not launched or (index and word in found)):
            uses_mpi = launched or (
                word in found and any("libmpi" in n for n in found[word].libraries)
            )
            words += _exec_words(configuration, uses_mpi)
            awaited = False
        awaited |= launched and word == ":"
        words.append(word)
    if words == command:
        raise TauError(
            "cannot tell which word is the program, and a site's TAU needs tau_exec before it. "
            "Put tau_exec there yourself."
        )
    return words


def variables_for(configuration: Configuration) -> dict[str, str]:
    measurement = configuration.measurement
    ours = measurement.variables()
    # TAU takes one of these for a request just by being set.
    variables = {
        k: v
        for k, v in ours.items()
        if k.startswith("TAU_") and (v not in ("", "0") or k == "TAU_THROTTLE")
    }
    return variables | {
        "TAU_PROFILE": "1",
        "TAU_PROFILE_FORMAT": "profile",
        "TAU_CALLPATH": str(int(measurement.callpath > 1)),
        "TAU_EBS_SOURCE": measurement.sampling_source.replace("TIME", "itimer"),
    }


def measured(
    user: Mapping[str, str], variables: dict[str, str], raw_folder: Path, also: list[str]
) -> dict[str, str]:
    changed = {**user, **variables, "PROFILEDIR": str(raw_folder), "TRACEDIR": str(raw_folder)}
    environment.forward(
        changed, user, [*(n for n in changed if n.startswith("TAU_")), *also], raw_folder
    )
    return changed
