"""What can be told of the program from the words of its command, before and after it runs."""

import hashlib
import os
import re
import shutil
from pathlib import Path

from taucmd.errors import TauError
from taucmd.features import all_features
from taucmd.launchers import is_launcher
from taucmd.model.measurement import Measurement
from taucmd.settings.target import Target
from taucmd.toolchain import executables


def task_count(command: list[str]) -> str:
    """What the launcher's -n options add up to; nothing if that cannot be told."""
    text = " ".join(command) if is_launcher(command[0]) else ""
    parts = (
        re.search(r"(?:^| )(?:-n|-np|--ntasks)[ =]?(\d{1,9})\b", each) for each in text.split(" : ")
    )
    return str(sum(int(match[1]) for match in parts if match) or "")


def without_separator(command: list[str]) -> list[str]:
    """TAU Commander took `--` between launcher and program. Not every launcher does."""
    if "--" in command[1:-1] and is_launcher(command[0]):
        index = command.index("--")
        before = (word for word in command[1:index] if not word.startswith("-"))
        if shutil.which(command[index + 1]) and not any(map(shutil.which, before)):
            return command[:index] + command[index + 1 :]
    return command


def with_interpreter(command: list[str], target: Target) -> list[str]:
    """For a Python file that cannot run by itself."""
    script = command[0]
    if script.endswith(".py") and os.path.isfile(script) and not shutil.which(script):
        return [target.python_interpreter or "python3", *command]
    return command


def rebuild_advice(measurement: Measurement) -> str:
    wanted = {"plain": "without instrumentation", "manual": "for manual instrumentation"}
    how = wanted.get(measurement.build) or f"with {measurement.build}rumentation".replace("-", " ")
    return (
        f"This measurement needs it built {how}: rebuild it from clean, "
        "as in `tau build -- make`, or with `tau` before the compiler"
    )


def _check_linked_in(word: str, linked_in: list[str], measurement: Measurement) -> None:
    for feature in all_features():
        # The first release had no placement, and a program can be measured without.
        is_missing = feature.name not in (*linked_in, "placement")
        if is_missing and feature.is_asked(measurement):
            raise TauError(
                f"{word} is static, and the runtime in it cannot measure {feature.name}. "
                "Link it again with `tau` before the compiler."
            )


def check_built_for(command: list[str], measurement: Measurement) -> None:
    for word, executable in executables.named_in(command).items():
        if executable.built_for is None:
            continue
        if executable.built_for != measurement.build:
            raise TauError(
                f"{word} was built for another measurement. {rebuild_advice(measurement)}, "
                "or select the measurement that it was built for."
            )
        if executable.static_features:
            _check_linked_in(word, executable.static_features, measurement)
        if not executable.takes_runtime and not measurement.baseline:
            raise TauError(
                f"{word} is static and was built for a baseline, without the runtime. "
                "Rebuild it with `tau` before the compiler."
            )


def unseen_runtime(output: Path) -> str | None:
    """What the loader said on a host that could not see our runtime, in our words."""
    text = output.read_bytes()[: 1 << 20].decode(errors="replace") if output.exists() else ""
    if match := re.search(r"object '(.*libtaucmd\.so)' from LD_PRELOAD cannot be preloaded", text):
        return unseen(match[1])
    return None


def unseen(library: str) -> str:
    return (
        f"a compute node cannot see {library}. Set TAUCMD_CACHE to a folder on a file system "
        "that all nodes share."
    )


def why_no_data(command: list[str]) -> str:
    if is_launcher(command[0]) and len(executables.named_in(command)) <= 1:
        for word in command:
            if re.fullmatch(r"[\w.+-]*(/[\w.+-]+)+", word) and not os.path.exists(word):
                return f"there is no {word}. Check the path, or build it first."
    for word, executable in executables.named_in(command).items():
        if not executable.takes_runtime:
            return (
                f"{word} is statically linked, so the runtime cannot be loaded into it. "
                "Rebuild it with `tau` before the compiler, as in: tau gcc -static ..."
            )
    return (
        "no program was measured. Either only shells and launchers ran, or the program ended while "
        "its libraries were loading, or it is static or setuid, or it did not get LD_PRELOAD and "
        "TAUCMD_RAW, as after `env -i` or ssh."
    )


def file_hash(path: str) -> str | None:
    digest = hashlib.sha256()
    try:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()


def likely_executable(command: list[str]) -> str | None:
    """For a run without the runtime, which would have told us."""
    words = [word for word in executables.named_in(command) if not is_launcher(word)]
    return os.path.realpath(shutil.which(words[0]) or words[0]) if words else None
