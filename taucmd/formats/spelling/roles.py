"""The role of a timer that is known by its name and its group."""

from taucmd.data import functions
from taucmd.data.functions import Function, Role

MPI_GROUP = "MPI"
KOKKOS_KERNEL_GROUP = "Kokkos kernel"
TARGET_GROUP, TARGET_KERNEL_GROUP = "OpenMP target", "OpenMP kernel"  # see openmp/offload.c

_LOOP = "Loop: "
_MARKERS = (functions.ROOT, functions.OFF_CPU, functions.CORE_WAIT, functions.OUTER_FRAMES)
_BY_NAME = {marker.name: marker.role for marker in _MARKERS}
# See runtime/ranges/ranges.h.
_RANGE_GROUPS = (
    *(KOKKOS_KERNEL_GROUP, "Kokkos region", "PETSc stage", "PETSc event"),
    *("NVTX", "ROCTx", "ITT", "PerfStubs"),
)
_BY_GROUP = {
    **dict.fromkeys(_RANGE_GROUPS, Role.RANGE),
    functions.OPENMP_BODY_GROUP: Role.OPENMP_BODY,
    functions.OPENMP_RUNTIME.group: Role.OPENMP_RUNTIME,
    "GPU kernel": Role.KERNEL,
    "GPU copy": Role.COPY,
    "GPU memory": Role.IN_DEVICE_MEMORY,
    **dict.fromkeys(("OpenCL", "CUDA", "HIP", "Level Zero", TARGET_GROUP), Role.DEVICE_CALL),
    TARGET_KERNEL_GROUP: Role.KERNEL,
}
_MPI_START_AND_END = (
    *("MPI_Init", "MPI_Init_thread", "MPI_Finalize"),
    *("MPI_Session_init", "MPI_Session_finalize"),
)
_POINT_TO_POINT = ("send", "recv", "wait", "test", "probe", "start")


def _in_mpi(name: str) -> Role:
    if name in _MPI_START_AND_END:
        return Role.MPI_START_OR_END
    if name.startswith("MPI_File_"):
        return Role.MPI_FILE
    if name.startswith(("MPI_Bcast", "MPI_Scatter")):
        return Role.MPI_FROM_ROOT
    if any(word in name.lower() for word in _POINT_TO_POINT):
        return Role.MPI_POINT_TO_POINT
    return Role.MPI


def _construct(name: str) -> Role:
    kind = name.split()[1:2]
    if kind == ["parallel"]:
        return Role.OPENMP_PARALLEL
    return Role.OPENMP_TASK if kind == ["task"] else Role.OPENMP_CONSTRUCT


def _openmp_wait(name: str) -> Role:
    if name == functions.OPENMP_IDLE.name:
        return Role.OPENMP_IDLE
    return Role.OPENMP_LOCK_WAIT if name.endswith(" wait") else Role.OPENMP_TEAM_WAIT


def role_of(name: str, group: str) -> Role:
    if name in _BY_NAME:
        return _BY_NAME[name]
    if group in _BY_GROUP:
        return _BY_GROUP[group]
    if group == MPI_GROUP:
        return _in_mpi(name)
    if group == "OpenMP":
        return _construct(name)
    if group == functions.OPENMP_WAIT_GROUP:
        return _openmp_wait(name)
    if group == "SHMEM":
        starts_or_ends = name.startswith(("shmem_init", "shmem_fin", "start_"))
        return Role.SHMEM_START_OR_END if starts_or_ends else Role.SHMEM
    if "TAU_IO" in group.split("|"):
        return Role.IO
    return Role.LOOP if name.startswith(_LOOP) else Role.CODE


def routine_around(timer: Function) -> str:
    """The name of the routine that a loop's timer is in; of any other timer, its own."""
    if timer.role == Role.LOOP:
        return timer.name.removeprefix(_LOOP).partition(", line ")[0]
    return timer.name
