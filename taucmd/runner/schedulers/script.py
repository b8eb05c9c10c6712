"""Lines of a job's shell script, for schedulers that do not start it where and as we are."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

FIRST_LINE = "#!/bin/sh\n"

# A shell sets these itself, and bash ends a script that assigns to some of them.
_OF_THE_SHELL = {
    *("PWD", "OLDPWD", "SHLVL", "_", "OPTIND", "UID", "EUID", "PPID"),
    *("SHELLOPTS", "BASHOPTS", "BASH_VERSINFO"),
}
# Where the job is given one of these, it tells what the job may use on its node.
_OF_THE_NODE = {"HOSTNAME", "TMPDIR", "TMP", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}


def enter_this_folder() -> str:
    return f"cd {shlex.quote(os.getcwd())} || exit 1\n"


def write_log(logs: Path, scheduler: str, id_variable: str) -> str:
    return f'exec >>{shlex.quote(str(logs))}/{scheduler}-"${id_variable}".log 2>&1\n'


def restore(environment: Mapping[str, str], of_the_scheduler: str) -> str:
    """Exports all but the variables whose names match `of_the_scheduler`.

    `qsub -V` is not enough. Grid Engine drops LD_LIBRARY_PATH and LD_PRELOAD from it, and the login
    shell that starts a job sets PATH and the modules anew.
    """
    lines = []
    for name, value in environment.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or name in _OF_THE_SHELL:
            continue
        if re.fullmatch(of_the_scheduler, name):
            continue
        condition = f'[ "${{{name}+set}}" ] || ' if name in _OF_THE_NODE else ""
        lines.append(f"{condition}export {name}={shlex.quote(value)}\n")
    return "".join(lines)
