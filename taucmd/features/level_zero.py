"""Level Zero's calls, kernels and copies, through the tracing layer of its loader.

Every function that the layer's header knows gets two callbacks. In them, `p` has a pointer to each
argument, and `*state` is kept from the first to the second.
"""

import os
import re
from pathlib import Path
from typing import Annotated, NamedTuple

from taucmd.errors import TauError
from taucmd.features.device import require_gpu
from taucmd.features.feature import WITHOUT_THREAD_SANITIZER, Bench, Feature, Launch, Part
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.settings.target import Target
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import from_template, sources_digest

_HEADER = "#include <level_zero/layers/zel_tracing_register_cb.h>\n"
_NAMES_A_DRIVER = ("ZE_ENABLE_ALT_DRIVERS", "ZE_ENABLE_NULL_DRIVER")


class Settings:
    level_zero: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Time Level Zero's calls, kernels and copies, as SYCL makes them on Intel's GPUs.",
            "TAU_L0_PROFILING",
            records=True,
        ),
    ] = False


class Application:
    level_zero: Annotated[
        bool, Setting(BOOLEAN, "The program uses Level Zero, so measurements record it.")
    ] = False


class Rule(NamedTuple):
    before: str = ""
    after: str = ""


class Call(NamedTuple):
    name: str  # without its "ze"
    parameters: str  # their type
    rule: Rule


def _command(kind: str, arguments: str) -> Rule:
    return Rule(
        f"*state = tau_ze_{kind}(*p->phCommandList, p->phSignalEvent, {arguments});",
        "tau_ze_appended(*state, result);",
    )


def _execution(queue: str) -> Rule:
    lists = "*p->pnumCommandLists, *p->pphCommandLists"
    return Rule(
        f"tau_ze_before_lists({lists});",
        f"if (!result) tau_ze_lists_submitted(*p->{queue}, {lists});",
    )


def _creation(is_immediate: str) -> Rule:
    arguments = f"**p->pphCommandList, *p->phContext, *p->phDevice, {is_immediate}"
    return Rule(after=f"if (!result) tau_ze_list_created({arguments});")


_REGION = "(*p->psrcRegion)"
_REGION_BYTES = f"(uint64_t){_REGION}->width * {_REGION}->height * ({_REGION}->depth ?: 1)"
_KERNEL = _command("kernel", "*p->phKernel")
_COPY = _command("copy", "*p->pdstptr, *p->psrcptr, *p->psize")
_FILL = _command("copy", "*p->pptr, NULL, *p->psize")
_APPENDED = {
    "LaunchKernel": _KERNEL,
    "LaunchKernelWithArguments": _KERNEL,
    "LaunchKernelWithParameters": _KERNEL,
    "LaunchKernelIndirect": _KERNEL,
    "LaunchCooperativeKernel": _KERNEL,
    "MemoryCopy": _COPY,
    "MemoryCopyWithParameters": _COPY,
    "MemoryCopyFromContext": _COPY,
    "MemoryCopyRegion": _command(
        "copy", f"*p->pdstptr, *p->psrcptr, {_REGION} ? {_REGION_BYTES} : 0"
    ),
    "MemoryFill": _FILL,
    "MemoryFillWithParameters": _FILL,
    "ImageCopy": _command("image_copy", "TAU_WITHIN_DEVICE"),
    "ImageCopyRegion": _command("image_copy", "TAU_WITHIN_DEVICE"),
    "ImageCopyFromMemory": _command("image_copy", "TAU_TO_DEVICE"),
    "ImageCopyToMemory": _command("image_copy", "TAU_TO_HOST"),
}
_WAITS = (
    *("CommandQueueSynchronize", "CommandListHostSynchronize", "DeviceSynchronize"),
    *("FenceHostSynchronize", "FenceQueryStatus"),
)
_ITS_COMMAND = "tau_ze_collect_event(*p->phEvent);"
_RULES = {
    **{f"CommandListAppend{name}": rule for name, rule in _APPENDED.items()},
    **dict.fromkeys(_WAITS, Rule(after="if (!result) tau_ze_collect();")),
    "EventHostSynchronize": Rule(after=f"if (!result) {_ITS_COMMAND}"),
    "EventQueryStatus": Rule(after=f"if (!result) {_ITS_COMMAND}"),
    "EventHostReset": Rule(_ITS_COMMAND),
    "EventDestroy": Rule(_ITS_COMMAND),
    "EventPoolCreate": Rule("*p->pdesc = tau_ze_stamped_pool(*p->pdesc);"),
    "CommandListCreate": _creation("false"),
    "CommandListCreateImmediate": _creation("true"),
    "CommandListReset": Rule("tau_ze_list_emptied(*p->phCommandList, false);"),
    "CommandListDestroy": Rule("tau_ze_list_emptied(*p->phCommandList, true);"),
    "CommandQueueExecuteCommandLists": _execution("phCommandQueue"),
    "CommandListImmediateAppendCommandListsExp": _execution("phCommandListImmediate"),
    "CommandListImmediateAppendCommandListsWithParameters": _execution("phCommandListImmediate"),
    "ContextDestroy": Rule("tau_ze_context_ends(*p->phContext);"),
}


def _call(name: str) -> Call:
    if name not in _RULES:
        return Call(name, "void", Rule())
    words = re.sub(r"([A-Z])", r"_\1", name).lower()
    return Call(name, f"ze{words}_params_t", _RULES[name])


def _part(target: Target) -> Part:
    cc = compilers.require(target.cc, "--cc")
    header = compilers.probe([cc, "-E", "-x", "c", "-"], _HEADER)
    if header.returncode:
        raise TauError(
            f"measuring Level Zero needs its headers, and {cc} finds none. Install them "
            "(libze-dev), or add the folder that has level_zero/ze_api.h to CPATH."
        )
    names = re.findall(r"\bzelTracer(\w+)RegisterCallback\b", header.stdout)

    def generate(folder: Path) -> None:
        from_template("level_zero/calls.c", folder, calls=[_call(name) for name in names])

    about = "source of Level Zero's callbacks"
    folder = cache.obtain("level_zero", [sources_digest(), names], about, generate)
    # Some of the headers name others from their own top folder.
    [top, *_] = re.findall(r'"([^"]*)/layers/zel_tracing_register_cb\.h"', header.stdout)
    return Part(
        ("level_zero/*.c",),
        flags=("-idirafter", top),
        file_flags={"start.c": WITHOUT_THREAD_SANITIZER},
        generated=(folder / "calls.c",),
    )


def _require_driver() -> None:
    if not any(map(os.environ.get, _NAMES_A_DRIVER)):
        require_gpu("Intel", "/dev/dri")


def _prepare(launch: Launch) -> None:
    if launch.measurement.level_zero and launch.runs_here:
        _require_driver()


def _probe(bench: Bench) -> str:
    _part(bench.target)
    _require_driver()
    return "through the loader's tracing layer"


FEATURE = Feature(
    "level_zero",
    Settings,
    Application,
    recorded_by=("level_zero", True),
    is_asked=lambda measurement: measurement.level_zero,
    needs=("device", "offers"),
    needs_dynamic_link=True,
    is_of_device=True,
    part=lambda build: _part(build.target),
    prepare=_prepare,
    probes={"Level Zero": _probe},
    notes={"level zero error": "Level Zero was not recorded: {value}."},
)
