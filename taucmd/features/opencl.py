"""OpenCL's calls, kernels and transfers.

Every function of CL/cl.h gets a wrapper, whose arguments are a0, a1, ... in the standard's order.
"""

import hashlib
from pathlib import Path
from typing import Annotated, NamedTuple

from taucmd.errors import TauError
from taucmd.features.feature import Bench, Feature, Part
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.settings.target import Target
from taucmd.toolchain import borrowed_names, c_header, cache, compilers
from taucmd.toolchain.compilation import from_template, sources_digest


class Settings:
    opencl: Annotated[
        bool, Setting(BOOLEAN, "Time OpenCL's calls, kernels and transfers.", records=True)
    ] = False


class Application:
    opencl: Annotated[
        bool, Setting(BOOLEAN, "The program uses OpenCL, so measurements record it.")
    ] = False


_HEADER = "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl.h>\n"
_REGION = "((size_t *)a5)[0] * ((size_t *)a5)[1] * ((size_t *)a5)[2]"

# The last arguments of tau_opencl_enqueued: the kernel, or the kind of copy and its bytes.
_COMMANDS = {
    "NDRangeKernel": "(void *)a1, 0, 0",
    "Task": "(void *)a1, 0, 0",
    "WriteBuffer": "NULL, TAU_TO_DEVICE, a4",
    "ReadBuffer": "NULL, TAU_TO_HOST, a4",
    "CopyBuffer": "NULL, TAU_WITHIN_DEVICE, a5",
    "WriteBufferRect": f"NULL, TAU_TO_DEVICE, {_REGION}",
    "ReadBufferRect": f"NULL, TAU_TO_HOST, {_REGION}",
    "CopyBufferRect": f"NULL, TAU_WITHIN_DEVICE, {_REGION}",
    "SVMMemcpy": "NULL, TAU_OTHER_COPY, a4",
    "FillBuffer": "NULL, TAU_FILL, a5",
    "SVMMemFill": "NULL, TAU_FILL, a4",
    "WriteImage": "NULL, TAU_TO_DEVICE, 0",
    "ReadImage": "NULL, TAU_TO_HOST, 0",
    "CopyImage": "NULL, TAU_WITHIN_DEVICE, 0",
    "FillImage": "NULL, TAU_FILL, 0",
    "MapBuffer": "NULL, TAU_MAPPING, a5",
    "UnmapMemObject": "NULL, TAU_MAPPING, 0",
}


class Rule(NamedTuple):
    before: str = ""
    after: str = ""


_COLLECT = "tau_opencl_collect(true);"
_QUEUE_CREATED = "tau_opencl_queue_created((void *)result, asked);"
_RULES = {
    "clCreateCommandQueue": Rule(
        "uint64_t asked = a2; a2 = tau_opencl_profiling_bits(a2);", _QUEUE_CREATED
    ),
    "clCreateCommandQueueWithProperties": Rule(
        "uint64_t asked = tau_opencl_bits_in((void *)a2), copy[TAU_MAX_PROPERTIES]; "
        "a2 = (uintptr_t)tau_opencl_profiling_list((void *)a2, copy);",
        _QUEUE_CREATED,
    ),
    "clGetCommandQueueInfo": Rule(
        after="if (!(int)result) tau_opencl_queue_described((void *)a0, a1, (void *)a3);"
    ),
    "clGetEventProfilingInfo": Rule(after="result = tau_opencl_times_read((void *)a0, result);"),
    **dict.fromkeys(("clFinish", "clWaitForEvents"), Rule(after=_COLLECT)),
    "clGetPlatformIDs": Rule(after='if ((int)result == NO_PLATFORM) tau_fact("no opencl", "");'),
    "clGetExtensionFunctionAddressForPlatform": Rule(
        after="result = (uintptr_t)tau_opencl_extension((char *)a1, (void *)result);"
    ),
    **dict.fromkeys(("clReleaseCommandQueue", "clReleaseContext"), Rule(_COLLECT)),
}


def _rule(function: c_header.Function) -> Rule:
    if not (work := _COMMANDS.get(function.name.removeprefix("clEnqueue"))):
        return _RULES.get(function.name, Rule())
    event, worked = function.arguments[-1], "!(int)result"
    if function.name == "clEnqueueMapBuffer":  # It gives an address, and its status comes last.
        event, worked = function.arguments[-2], "result"
    return Rule(
        f"void *own = NULL; bool given = {event}; if (!given) {event} = (uintptr_t)&own;",
        f"if ({worked}) tau_opencl_enqueued((void *)a0, *(void **){event}, given, {work});",
    )


def _versions(cc: str, names: list[str]) -> dict[str, str]:
    """Without a library to tell their versions, the wrappers stay in plain sight."""
    library = compilers.probe([cc, "-print-file-name=libOpenCL.so"]).stdout.strip()
    defined = compilers.defined_symbols(library)
    return borrowed_names.versions_in(defined, [name for name in names if name in defined])


def _part(target: Target) -> Part:
    cc = compilers.require(target.cc, "--cc")
    flags = ("-idirafter", f"{target.cuda_toolkit}/include") if target.cuda_toolkit else ()
    header = compilers.probe([cc, *flags, "-E", "-x", "c", "-"], _HEADER)
    if header.returncode:
        raise TauError(
            f"measuring OpenCL needs CL/cl.h, and {cc} finds none. Install it "
            "(ocl-icd-opencl-dev), "
            "or add its folder to CPATH."
        )

    functions = c_header.parse(header.stdout, "cl")

    def generate(folder: Path) -> None:
        from_template("opencl/wrappers.c", folder, functions=functions, rule=_rule)

    key = [sources_digest(), hashlib.sha256(header.stdout.encode()).hexdigest()]
    folder = cache.obtain("opencl", key, "source of OpenCL's wrappers", generate)
    borrowed = _versions(cc, [function.name for function in functions])
    generated = (folder / "wrappers.c",)
    return Part(("opencl/*.c",), flags=flags, generated=generated, borrowed=borrowed)


def _probe(bench: Bench) -> str:
    _part(bench.target)
    return "calls, kernels and transfers"


FEATURE = Feature(
    "opencl",
    Settings,
    Application,
    recorded_by=("opencl", True),
    is_asked=lambda measurement: measurement.opencl,
    needs=("device",),
    needs_dynamic_link=True,
    is_of_device=True,
    part=lambda build: _part(build.target),
    probes={"OpenCL": _probe},
    notes={
        "no opencl": "OpenCL found no platform, so no device did any work. Install a driver for "
        "it, or name the folder of its .icd file in OCL_ICD_VENDORS."
    },
)
