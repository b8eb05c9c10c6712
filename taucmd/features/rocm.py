"""HIP's calls, kernels and copies, through a library that rocprofiler-sdk loads."""

import os
from pathlib import Path
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.device import require_gpu, tool_library
from taucmd.features.feature import Bench, Feature, Launch
from taucmd.settings.declaration import BOOLEAN, Setting

_TOOLS = "ROCP_TOOL_LIBRARIES"
_DRIVER = "/dev/kfd"


class Settings:
    rocm: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Time HIP's calls, kernels and copies.",
            "TAU_USE_ROCPROFILERSDK",
            records=True,
        ),
    ] = False


class Application:
    rocm: Annotated[bool, Setting(BOOLEAN, "The program uses HIP, so measurements record it.")] = (
        False
    )


def build_library(launch: Launch) -> Path:
    home = launch.target.rocm_path
    found = sorted(Path(home).glob("lib*/librocprofiler-sdk.so*")) if home else []
    if not found:
        raise TauError(
            "measuring HIP needs ROCm 6.3 or later with rocprofiler-sdk, and the target has none. "
            "Install it or load its module, then run: tau target edit --rocm-path DIR"
        )
    flags = ("-D__HIP_PLATFORM_AMD__", "-isystem", f"{home}/include")
    return tool_library(launch, "rocm", found[0].resolve(), flags)


def _prepare(launch: Launch) -> None:
    if not launch.measurement.rocm:
        return
    library = build_library(launch)
    others = [each for each in os.environ.get(_TOOLS, "").split(":") if each]
    # ROCm 6.3 reads only those of a list that a colon follows.
    launch.variables[_TOOLS] = "".join(f"{each}:" for each in (*others, library))
    if launch.runs_here:
        require_gpu("AMD", _DRIVER)


def _probe(bench: Bench) -> str:
    library = build_library(bench.launch(rocm=True))
    require_gpu("AMD", _DRIVER)
    return f"through rocprofiler-sdk, in {library}"


FEATURE = Feature(
    "rocm",
    Settings,
    Application,
    recorded_by=("rocm", True),
    is_asked=lambda measurement: measurement.rocm,
    needs=("device",),
    needs_dynamic_link=True,
    is_of_device=True,
    has_part=False,
    prepare=_prepare,
    probes={"ROCm": _probe},
    notes={"rocm error": "HIP was not recorded: {value}."},
)
