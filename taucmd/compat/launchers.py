"""tau_exec, tau_python and tau_java. Each becomes its program, which writes its files at exit."""

import os
import shlex
import signal
import sys
from dataclasses import dataclass, field
from typing import Any

from taucmd.builder import note
from taucmd.compat import DEFAULTS
from taucmd.errors import TauError, UsageError, say, suggestion, warn
from taucmd.invocation import SIGNALS_TO_RESTORE, user_environment
from taucmd.model.application import Application
from taucmd.model.configuration import combine
from taucmd.model.measurement import Measurement
from taucmd.model.overrides import is_on, overridden
from taucmd.runner import environment, launch
from taucmd.toolchain import compilers, executables

# The flags of `tau measurement` that each option stands for.
_OPTIONS: dict[str, dict[str, str]] = {
    "-ebs": {"sample": "T"},
    "-ebs_unwind": {"sample": "T", "unwind_depth": "0"},
    "-io": {"io": "T"},
    "-memory": {"memory_alloc": "T", "heap_usage": "T"},
    "-ompt": {"openmp": "ompt"},
    "-opencl": {"opencl": "T"},
    "-cupti": {"cuda": "T"},
    "-cupti_pc": {"cuda_lines": "T"},
    "-cuda": {"cuda": "T"},
    "-um": {"cuda": "T"},
    "-rocm": {"rocm": "T"},
    "-l0": {"level_zero": "T"},
    "-shmem": {"shmem": "T"},
    "-power": {"power": "T"},
}
# For these we do less than TAU: the option that stands in, and what is left out.
_IN_PART = {
    **dict.fromkeys(
        ("-rocm_pc", "-rocm_pc_host", "-rocm_pc_stoc"), ("-rocm", "the lines of kernels")
    ),
    "-l0_pc": ("-l0", "the lines of kernels"),
    "-sass": ("-cupti_pc", "counts of instructions"),
    "-env": ("-cupti", "the GPU's power, clocks and temperature"),
}
_WITH_VALUE = {
    "-ebs_period": "sampling_period",
    "-ebs_source": "sampling_source",
    "-ebs_resolution": "sample_resolution",
}
_USAGE = (
    f"[-T TAG,...] [-v] [-s] [{'] ['.join([*_OPTIONS, *(f'{o}=VALUE' for o in _WITH_VALUE)])}] [--]"
)


@dataclass
class _Request:
    command: list[str]
    texts: dict[str, str | None] = field(default_factory=dict)
    interpreter: str = "python3"
    verbose: bool = False
    only_show: bool = False


def _parse(name: str, words: list[str]) -> _Request:
    request = _Request(list(words))
    while request.command and request.command[0].startswith("-"):
        flag, _, value = (word := request.command.pop(0)).partition("=")
        if flag == "-T" and request.command:
            tags = request.command.pop(0).lower().split(",")
            request.texts |= {"mpi": "F"} if "serial" in tags else {}
        elif flag in _OPTIONS:
            request.texts |= _OPTIONS[flag]
        elif flag in _IN_PART:
            option, left_out = _IN_PART[flag]
            warn(f"{flag} is taken as {option}, so {left_out} are not measured.")
            request.texts |= _OPTIONS[option]
        elif flag in _WITH_VALUE:
            request.texts[_WITH_VALUE[flag]] = value
        elif flag in ("-v", "-vv", "-s", "-tau:verbose"):
            request.verbose, request.only_show = True, request.only_show or flag == "-s"
        elif flag == "-tau-python-interpreter" and name == "tau_python":
            request.interpreter = value
        elif flag in ("-h", "-help", "--help"):
            print(f"usage: {name} {_USAGE} PROGRAM...")
            sys.exit(0)
        elif flag == "--":
            break
        elif name != "tau_exec":  # It is the interpreter's.
            request.command.insert(0, word)
            break
        else:
            hint = suggestion(flag, [*_OPTIONS, *_WITH_VALUE])
            raise UsageError(f"{name} has no option {flag}.{hint} See: {name} -h")
    if not request.command:
        raise UsageError(f"name a program to run. See: {name} -h")
    return request


def main(name: str, words: list[str]) -> None:
    request, user = _parse(name, words), user_environment()
    interpreters = {"tau_python": [request.interpreter], "tau_java": ["java"]}
    command = [*interpreters.get(name, ()), *request.command]
    path = launch.find_executable(command[0])
    settings: dict[str, Any] = {**DEFAULTS, **Measurement.parse_flags(request.texts)}
    executable = executables.named_in(command[:1]).get(command[0])
    if executable and not executable.takes_runtime:
        raise TauError(
            f"{command[0]} is static, so {name} cannot measure it. Link it with tau_cc.sh."
        )
    was_built = executable and executable.built_for not in (None, "plain")
    if was_built or (name != "tau_exec" and not settings["sample"]):
        settings["compiler_inst"] = "always"
    if is_on(user, "TAU_PROFILE") is False and not is_on(user, "TAU_TRACE"):
        os.execve(path, command, user)
    measurement, _ = overridden(Measurement.checked(settings), user)
    given = environment.injection(
        combine(compilers.detect({}), Application(), measurement), command, True
    )
    given.variables.update(
        note.for_finishing(measurement),
        TAUCMD_EXEC=str(os.getpid()),
        TAUCMD_OFF="0",
    )
    changed = dict(user)
    environment.inject(changed, given)
    if request.verbose:
        say(shlex.join([*(f"{k}={v}" for k, v in changed.items() if user.get(k) != v), *command]))
    if not request.only_show:
        for number in SIGNALS_TO_RESTORE:
            signal.signal(number, signal.SIG_DFL)
        os.execve(path, command, changed)
