"""CUDA's calls, kernels and copies, through a library that its driver loads."""

from pathlib import Path
from typing import Annotated, Literal

from taucmd.errors import TauError
from taucmd.features.device import require_gpu, tool_library
from taucmd.features.feature import Bench, Feature, Launch
from taucmd.settings.declaration import BOOLEAN, Setting, choice

_DRIVER = "/dev/nvidiactl"
_NOTES = {
    "cuda error": "CUDA was not fully recorded: {value}.",
    "cuda unified memory error": "CUPTI did not record the moves of unified memory: {value}.",
    "cuda lines error": "The lines of CUDA's kernels were not fully sampled: {value}. Sampling "
    "needs access to the GPU's performance counters, which an administrator can grant.",
    "cuda unfinished": "A process ended abruptly, so its last work on the GPU may be missing: that "
    "of a quarter of a second, and about a thousand launches before any that was still running.",
}


class Settings:
    cuda: Annotated[
        bool, Setting(BOOLEAN, "Time CUDA's calls, kernels and copies.", records=True)
    ] = False
    cupti_api: Annotated[
        Literal["runtime", "driver", "both"],
        Setting(
            choice("runtime", "driver", "both"), "Which of CUDA's calls to time.", "TAU_CUPTI_API"
        ),
    ] = "runtime"
    cuda_lines: Annotated[
        bool,
        Setting(BOOLEAN, "As --cuda, and sample the lines of kernels.", "TAU_CUDA_LINES"),
    ] = False


class Application:
    cuda: Annotated[bool, Setting(BOOLEAN, "The program uses CUDA, so measurements record it.")] = (
        False
    )


def _in_toolkit(toolkit: str | None, *patterns: str) -> Path:
    homes = (Path(toolkit), Path(toolkit, "extras/CUPTI")) if toolkit else ()
    for path in (path for home in homes for pattern in patterns for path in home.glob(pattern)):
        return path
    raise TauError(
        "measuring CUDA needs a CUDA toolkit with CUPTI, and the target has none. "
        "Install it or load its module, then run: tau target edit --cuda-toolkit DIR"
    )


def build_library(launch: Launch) -> Path:
    target = launch.target
    header = _in_toolkit(target.cuda_toolkit, "include/cupti.h")
    cupti = _in_toolkit(target.cuda_toolkit, "lib64/libcupti.so", "lib/**/libcupti.so*").resolve()
    flags = ("-isystem", str(header.parent), "-idirafter", f"{target.cuda_toolkit}/include")
    return tool_library(launch, "cuda", cupti, flags)


def _is_asked(measurement: Settings) -> bool:
    return measurement.cuda or measurement.cuda_lines


def _prepare(launch: Launch) -> None:
    if _is_asked(launch.measurement):
        launch.variables["CUDA_INJECTION64_PATH"] = str(build_library(launch))
        if launch.runs_here:
            require_gpu("NVIDIA", _DRIVER)


def _probe(bench: Bench) -> str:
    library = build_library(bench.launch(cuda=True))
    require_gpu("NVIDIA", _DRIVER)
    return f"through CUPTI, in {library}"


FEATURE = Feature(
    "cuda",
    Settings,
    Application,
    recorded_by=("cuda", True),
    is_asked=_is_asked,
    needs=("device",),
    needs_dynamic_link=True,
    is_of_device=True,
    has_part=False,
    prepare=_prepare,
    probes={"CUDA": _probe},
    notes=_NOTES,
)
