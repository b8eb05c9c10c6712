"""The model of a device, for the features that time its work."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.feature import Feature, Launch
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import SOURCES, Unit, arch_of, compile_units, link_library

_NOTES = {
    "device untimed": "{value} gave no times for some kernels or copies. They are counted, but the "
    "device's time is too short, so no finding is made about it.",
}
_IN_WSL = "/dev/dxg"  # stands for a GPU of any maker


class Settings:
    thread_per_gpu_stream: Annotated[
        bool,
        Setting(
            BOOLEAN, "Show each stream or queue of a GPU as a thread.", "TAU_THREAD_PER_GPU_STREAM"
        ),
    ] = False


def require_gpu(maker: str, device_file: str) -> None:
    if not any(map(os.path.exists, (device_file, _IN_WSL))):
        raise TauError(
            f"this machine has no {maker} GPU with its driver ({device_file} is missing). Run the "
            "trial on a node that has one."
        )


def tool_library(launch: Launch, name: str, makers_library: Path, flags: Sequence[str]) -> Path:
    """The C of runtime/NAME, as a library that the maker's own loads. It links with that one, so it
    stays out of the runtime, which every process gets."""
    cc, library = compilers.require(launch.target.cc, "--cc"), f"libtaucmd-{name}.so"

    def fill(folder: Path) -> None:
        units = [Unit(cc, source, tuple(flags)) for source in sorted(SOURCES.glob(f"{name}/*.c"))]
        objects = compile_units(units, arch_of(launch.target), folder)
        searched = f"{launch.library.parent}:{makers_library.parent}"
        # A maker's library may end the program if it cannot load ours, so no symbol may be missing.
        linked = (str(launch.library), str(makers_library), "-ldl", "-Wl,-z,defs")
        link_library(cc, objects, folder / library, *linked, "-Xlinker", f"-rpath={searched}")

    key = [str(makers_library), str(launch.library.parent)]
    return cache.obtain(name, key, f"{name} through {makers_library}", fill) / library


FEATURE = Feature("device", Settings, order=12, notes=_NOTES)
