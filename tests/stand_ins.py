"""Stand-ins for the libraries of GPUs, and programs that use them: see tests/programs/devices."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import PROGRAMS, need
from toolchains import toolchain

SOURCES = PROGRAMS / "devices"


class StandIn(NamedTuple):
    flag: str  # of a measurement
    target: list  # flags of the target
    variables: dict
    folder: Path  # has the programs `cases` and `graph`
    launch: str  # the names of the calls
    copy: str
    launch_graph: str = ""


def _compile(output, *words):
    output.parent.mkdir(exist_ok=True)
    subprocess.run(["gcc", "-g", "-O1", "-w", "-pthread", *words, "-o", output], check=True)


def _library(path, *words):
    _compile(path, "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *words)
    return path


def _programs(folder, library, *names):
    for name in names:
        _compile(folder / name, SOURCES / f"{name}.c", library, f"-Wl,-rpath,{library.parent}")


def cuda(folder):
    [include] = toolchain("cupti").glob("targets/*/include")
    (folder / "include").symlink_to(include)
    library = _library(folder / "lib/libcupti.so", f"-I{include}", SOURCES / "cupti.c")
    _programs(folder, library, "cases", "graph")
    calls = ("cudaLaunchKernel", "cudaMemcpy", "cudaGraphLaunch")
    return StandIn("--cuda", ["--cuda-toolkit", folder], {}, folder, *calls)


def rocm(folder):
    real = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "include")
    (folder / "include").symlink_to(real if (real / "rocprofiler-sdk").is_dir() else SOURCES)
    flags = ("-D__HIP_PLATFORM_AMD__", f"-I{folder}/include")
    library = _library(folder / "lib/librocprofiler-sdk.so", *flags, SOURCES / "rocprofiler.c")
    _programs(folder, library, "cases")
    return StandIn("--rocm", ["--rocm-path", folder], {}, folder, "hipLaunchKernel", "hipMemcpy")


def level_zero(folder):
    need("libze-dev")
    includes = "".join(f"#include <level_zero/{name}_ddi.h>\n" for name in ("ze", "zes", "zet"))
    headers = subprocess.check_output(["gcc", "-E", "-x", "c", "-"], input=includes, text=True)
    tables = re.findall(r"\b(ze[st]?Get\w+ProcAddrTable)\(", headers)
    empty = "".join(f"__attribute__((weak)) int {name}() {{ return 0; }}\n" for name in tables)
    (folder / "tables.c").write_text(empty)
    driver = _library(folder / "libze_pretend.so", SOURCES / "ze_driver.c", folder / "tables.c")
    # Its name makes it a device's runtime, whose frames are left out.
    library = _library(folder / "libze_device.so", SOURCES / "ze_device.c", "-lze_loader")
    _programs(folder, library, "cases", "graph")
    calls = ("zeCommandListAppendLaunchKernel", "zeCommandListAppendMemoryCopy")
    variables = {"ZE_ENABLE_ALT_DRIVERS": str(driver)}
    return StandIn(
        "--level-zero", [], variables, folder, *calls, "zeCommandQueueExecuteCommandLists"
    )
