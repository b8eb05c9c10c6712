"""OpenMP's regions, tasks and waits, through OMPT.

gcc's libgomp has no OMPT. LLVM's libomp has, and takes libgomp's calls if it is loaded first.
"""

import os
import re
import shutil
from pathlib import Path
from typing import Annotated, Literal

from taucmd.errors import TauError
from taucmd.features.feature import (
    Bench,
    Build,
    Feature,
    Launch,
    Part,
)
from taucmd.settings.declaration import BOOLEAN, Setting, choice
from taucmd.settings.target import Target
from taucmd.toolchain import cache, compilers, executables, libgomp
from taucmd.toolchain.executables import Executable

_NAMES = ("libomp.so.5", "libomp.so", "libiomp5.so")
_HAS_OMPT = re.compile(r"lib(omp|iomp5|nvomp|craymp)[.-]")
_TARGET_CALLS = (
    "__tgt_target_kernel",
    *(f"__tgt_target_data_{step}_mapper" for step in ("begin", "end", "update")),
    *(f"__tgt_target_data_{step}_nowait_mapper" for step in ("begin", "end", "update")),
)
_NOTES = {
    "libgomp": "gcc's libgomp has no OMPT, so the program ran on {value} in its place.",
    "offload untimed": "OpenMP's runtime gives no times of the work on a GPU, so only its target "
    "constructs and their bytes are here. For kernels and copies, add --cuda, --rocm or "
    "--level-zero to the measurement.",
}


class Settings:
    openmp: Annotated[
        Literal["ompt", "ignore"],
        Setting(
            choice("ompt", "ignore", true="ompt", false="ignore"),
            "Time OpenMP's regions, tasks and waits, through OMPT; needs no rebuild.",
            records=True,
        ),
    ] = "ignore"
    openmp_offload: Annotated[
        bool,
        Setting(
            BOOLEAN, "With --openmp, time target constructs and count their data.", "TAUCMD_OFFLOAD"
        ),
    ] = True


class Application:
    openmp: Annotated[
        bool, Setting(BOOLEAN, "The program uses OpenMP, so measurements record it.", listed=True)
    ] = False


def _find_libomp(target: Target) -> Path | None:
    folders = filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":"))
    candidates = [Path(folder, name) for folder in folders for name in _NAMES]
    for compiler in filter(None, map(shutil.which, (target.cc or "cc", "clang"))):
        asked = (compilers.probe([compiler, f"-print-file-name={name}"]) for name in _NAMES)
        candidates += (Path(answer.stdout.strip()) for answer in asked)
    return next(
        (path.resolve() for path in candidates if path.is_absolute() and path.is_file()), None
    )


def _require_libomp(target: Target) -> Path:
    if not (path := _find_libomp(target)):
        raise TauError(
            "measuring the OpenMP of gcc's programs needs LLVM's libomp. Install it (libomp-dev), "
            "or put it on LD_LIBRARY_PATH; or run: tau measurement edit --openmp ignore"
        )
    return path


def _check_provides(libomp: Path, word: str) -> None:
    """A call that libomp lacks would go to libgomp, which knows nothing of the running team."""
    undefined = compilers.probe(["nm", "-D", "--undefined-only", executables.path_of(word)]).stdout
    used = set(re.findall(r"\b(?:GOMP|omp)_\w+@\S+", undefined))
    if missing := sorted(used - compilers.defined_symbols(str(libomp))):
        raise TauError(
            f"{word} calls {missing[0]}, which {libomp} does not have. Put a newer libomp on "
            "LD_LIBRARY_PATH, or run: tau measurement edit --openmp ignore"
        )


def _stand_in(target: Target, found: dict[str, Executable]) -> Path | None:
    """The library to preload; None if the program has a runtime with OMPT of its own."""
    on_libgomp = [word for word in found if "libgomp.so.1" in found[word].libraries]
    if not on_libgomp:
        libraries = (name for executable in found.values() for name in executable.libraries)
        return None if any(map(_HAS_OMPT.match, libraries)) else _find_libomp(target)
    libomp = _require_libomp(target)
    for word in on_libgomp:
        _check_provides(libomp, word)
    return libomp


def _libomp_of_offload(found: dict[str, Executable]) -> str | None:
    """If the program knows it by another name than libomp.so, as on Debian."""
    for word, executable in found.items():
        if any(name.startswith("libomptarget") for name in executable.libraries):
            return executables.libraries_of(executables.path_of(word)).get("libomp.so.5")
    return None


def _folder_with_plain_name(libomp: str) -> Path:
    """LLVM's offload runtime loads libomp.so to reach a tool, and is silent if that fails."""

    def fill(folder: Path) -> None:
        (folder / "libomp.so").symlink_to(os.path.abspath(libomp))

    return cache.obtain("libomp", [os.path.abspath(libomp)], f"a name for {libomp}", fill)


def _prepare(launch: Launch) -> None:
    if launch.measurement.openmp != "ompt":
        return
    found = executables.named_in(launch.command)
    if launch.measurement.openmp_offload and (own := _libomp_of_offload(found)):
        launch.searched.append(str(_folder_with_plain_name(own)))
    if libomp := _stand_in(launch.target, found):
        launch.preloaded.append(str(libomp))
        launch.variables["TAUCMD_LIBOMP"] = str(libomp)


def _probe_offload(bench: Bench) -> str:
    """LLVM's offload runtime reaches a tool through this function of libomp."""
    libomp = _find_libomp(bench.target)
    if not libomp or "ompt_libomp_connect" not in compilers.defined_symbols(str(libomp)):
        raise TauError(
            f"{libomp or 'this target'} cannot report target constructs. Build the "
            "program with a compiler whose runtime can, such as clang 19."
        )
    return f"OMPT's device callbacks, in {libomp}"


def _part(build: Build) -> Part:
    others = {"GOMP_task": "GOMP_2.0", "__kmpc_omp_target_task_alloc": "VERSION"}
    others |= dict.fromkeys(_TARGET_CALLS, "VERS1.0")
    return Part(("openmp/*.c",), borrowed=libgomp.OPENS_REGION | others)


FEATURE = Feature(
    "openmp",
    Settings,
    Application,
    recorded_by=("openmp", "ompt"),
    is_asked=lambda measurement: measurement.openmp == "ompt",
    needs=("device",),
    part=_part,
    order=13,
    prepare=_prepare,
    probes={
        "OpenMP": lambda bench: f"OMPT; gcc's programs run on {_require_libomp(bench.target)}",
        "OpenMP offload": _probe_offload,
    },
    notes=_NOTES,
)
