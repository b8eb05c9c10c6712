"""Which code is not the program's own, but comes with the compiler or the system."""

import re
from functools import cache

from taucmd.data.functions import OPENMP_RUNTIME, OPENMP_WAIT_GROUP, Function, Role

_SYSTEM = re.compile(
    r"\[vdso\]|.*/(ld|lib(c|m|mvec|dl|rt|pthread|gcc_s|gfortran|quadmath|(std)?c\+\+(abi)?))[.-][^/]*"
)
_MATH = re.compile(r".*/libm[.-][^/]*")
DEVICE_STUB = "__device_stub_"  # is in the names of what nvcc and hipcc make to launch a kernel
_DEVICE_HEADERS = re.compile(
    r".*/(include/(sycl/|hip/(amd_detail/|hip_)|cuda_runtime\.h)|CL/(cl2?|opencl)\.hpp)"
)
_SYSTEM_HEADERS = re.compile(r"/usr/include/|.*/include/c\+\+/|.*/lib(64)?/(gcc|clang)/")
_OPENMP = re.compile(r".*/lib(i?omp5?|gomp)[.-][^/]*")
_OPENMP_LINKED_IN = ("GOMP_", "gomp_", "__kmp")
_FILE_ACCESS = re.compile(
    r"_*(GI_+)?(libc_)?(p?(read|write)v?|open(at)?|creat|close|f?sync|fdatasync|f?stat|unlink|rename"
    r"|f(open|close|read|write|flush|gets|puts|seek|truncate)|puts|getline|v?f?printf|(isoc\d+_)?f?scanf)"
    r"(64)?(_chk)?$|_IO_(new_)?(f|do_write|puts)|_gfortran_(st|transfer)_|std::(basic_filebuf|__basic_file)"
)
_DEVICE_RUNTIME = re.compile(
    r".*/lib(cupti|cuda|cudart|amdhip64|hsa-runtime64|rocprofiler-\w+|OpenCL|omptarget|sycl"
    r"|ze_\w+|ur_\w+|pi_\w+)[.-][^/]*"
)
_POLLS = ("MPI_Test", "MPI_Iprobe", "MPI_Improbe", "MPI_Request_get_status", "MPI_Parrived")
_WAITS_FOR_DEVICE = re.compile(
    r"Synchronize|Finish|Wait|Query|Memcpy|Free|Enqueue(Read|Write|(SVM)?Map)|^OpenMP target"
)

# By a part of the name of the function through which the program entered the OpenMP runtime.
_OPENMP_WAITS = {
    "barrier": ("OpenMP barrier", Role.OPENMP_TEAM_WAIT),
    "_critical": ("OpenMP critical wait", Role.OPENMP_LOCK_WAIT),
    "set_lock": ("OpenMP lock wait", Role.OPENMP_LOCK_WAIT),
    "set_nest_lock": ("OpenMP lock wait", Role.OPENMP_LOCK_WAIT),
    "_ordered": ("OpenMP ordered wait", Role.OPENMP_LOCK_WAIT),
    "atomic": ("OpenMP atomic wait", Role.OPENMP_LOCK_WAIT),
    "taskwait": ("OpenMP taskwait", Role.OPENMP_TEAM_WAIT),
    "taskgroup": ("OpenMP taskwait", Role.OPENMP_TEAM_WAIT),
}


@cache
def is_system_library(path: str) -> bool:
    """The runtime libraries of C, C++ and Fortran."""
    return bool(_SYSTEM.fullmatch(path))


def accesses_files(function: Function) -> bool:
    if function.role in (Role.IO, Role.MPI_FILE):
        return True
    return is_system_library(function.library) and bool(_FILE_ACCESS.match(function.name))


def is_math_library(path: str) -> bool:
    return bool(_MATH.fullmatch(path))


def is_installed(path: str) -> bool:
    """Whether a file comes with the system, so that the user does not build it."""
    return path.startswith(("/usr/lib", "/usr/bin/", "/lib/", "/lib64/"))


@cache
def is_system_header(path: str) -> bool:
    return bool(_SYSTEM_HEADERS.match(path) or _DEVICE_HEADERS.match(path))


def is_programs_own(function: Function) -> bool:
    return (
        function.is_code
        and not is_system_library(function.library)
        and not is_system_header(function.file)
    )


@cache
def is_openmp_runtime(function: Function) -> bool:
    return bool(_OPENMP.fullmatch(function.library)) or function.name.startswith(_OPENMP_LINKED_IN)


@cache
def openmp_activity(entry: Function) -> Function:
    """What the OpenMP runtime is doing for a program that has called `entry`."""
    gives_way = "unset" in entry.name or "_end_critical" in entry.name
    for part, (name, role) in _OPENMP_WAITS.items():
        if part in entry.name and not gives_way:
            return Function(name, group=OPENMP_WAIT_GROUP, role=role)
    if entry.name.startswith("omp_get_"):
        return entry
    return OPENMP_RUNTIME


def is_poll(function: Function) -> bool:
    return function.name.startswith(_POLLS)


def waits_for_device(function: Function) -> bool:
    """Such a call may spin meanwhile. The others keep the processor busy with the driver's work."""
    return function.role == Role.DEVICE_CALL and bool(_WAITS_FOR_DEVICE.search(function.name))


def is_made_by_driver(function: Function) -> bool:
    """PoCL compiles each kernel to a library of its own, while the program runs."""
    return function.name.startswith("_pocl_kernel_")


def is_device_library(path: str) -> bool:
    return bool(_DEVICE_RUNTIME.fullmatch(path))


def is_device_runtime(function: Function) -> bool:
    """CUDA's may be linked into the program, and those for C++ are much in headers."""
    if DEVICE_STUB in function.name or function.name.startswith(("__cuda", ".omp_task_")):
        return True
    linked_in = not function.file and re.match(r"_*(lib)?cuda", function.name)
    in_header = _DEVICE_HEADERS.match(function.file)
    return bool(linked_in or in_header or is_device_library(function.library))
