"""Functions, and the role that each has in a run."""

from enum import IntEnum
from typing import NamedTuple

from taucmd.data.numbering import Numbering


class Role(IntEnum):
    """Trials store these numbers, so a new role takes a new one."""

    CODE = 0
    UNNAMED = 1  # code that is known only by its library
    LOOP = 2
    OUTER_FRAMES = 3  # stands for callers that were not unwound
    KERNEL = 4  # on a device
    OPENMP_BODY = 5  # a function that the compiler made of a region or a task
    OPENMP_PARALLEL = 6
    OPENMP_TASK = 7
    OPENMP_CONSTRUCT = 8  # any other

    ROOT = 9
    OFF_CPU = 10
    CORE_WAIT = 11

    MPI = 12  # any call but these four kinds
    MPI_START_OR_END = 13
    MPI_POINT_TO_POINT = 14
    MPI_FROM_ROOT = 15  # a collective in which all wait for its root
    MPI_FILE = 16
    OPENMP_IDLE = 17
    OPENMP_TEAM_WAIT = 18  # at a barrier, or for tasks
    OPENMP_LOCK_WAIT = 19
    OPENMP_RUNTIME = 20
    IO = 21
    COPY = 22  # to or from a device
    DEVICE_CALL = 23
    SHMEM = 24
    SHMEM_START_OR_END = 25
    IN_DEVICE_MEMORY = 26  # a copy or a fill that stays within one device
    RANGE = 27  # named by the program, through Kokkos, NVTX, PETSc or the like


MPI_CALLS = frozenset(
    (Role.MPI, Role.MPI_START_OR_END, Role.MPI_POINT_TO_POINT, Role.MPI_FROM_ROOT, Role.MPI_FILE)
)
OPENMP_CONSTRUCTS = frozenset((Role.OPENMP_PARALLEL, Role.OPENMP_TASK, Role.OPENMP_CONSTRUCT))
OPENMP_WAITS = frozenset((Role.OPENMP_IDLE, Role.OPENMP_TEAM_WAIT, Role.OPENMP_LOCK_WAIT))
IN_OPENMP_RUNTIME = OPENMP_WAITS | {Role.OPENMP_RUNTIME}
DEVICE_WORK = frozenset((Role.KERNEL, Role.COPY, Role.IN_DEVICE_MEMORY))
LIBRARY_CALLS = (
    MPI_CALLS
    | IN_OPENMP_RUNTIME
    | {Role.COPY, Role.IN_DEVICE_MEMORY, Role.DEVICE_CALL}
    | {Role.IO, Role.SHMEM, Role.SHMEM_START_OR_END}
)
# Time in these is work that the program does, and not waiting.
WORK = frozenset(Role) - LIBRARY_CALLS - {Role.ROOT, Role.OFF_CPU, Role.CORE_WAIT}


class Function(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    group: str = "TAU_DEFAULT"  # for the user and for TAU's files; analyses go by the role
    library: str = ""  # the executable or library that holds it
    throttled: bool = False
    symbol: str = ""  # the linker's name for it, where that is not `name`
    role: Role = Role.CODE

    @property
    def is_mpi(self) -> bool:
        return self.role in MPI_CALLS

    @property
    def is_code(self) -> bool:
        return self.role in WORK


ROOT = Function(".TAU application", group="TAU_UTILITY", role=Role.ROOT)
OFF_CPU = Function("[off CPU]", role=Role.OFF_CPU)
CORE_WAIT = Function("[waiting for a core]", role=Role.CORE_WAIT)
OUTER_FRAMES = Function("[outer frames]", role=Role.OUTER_FRAMES)
OPENMP_WAIT_GROUP, OPENMP_BODY_GROUP = "OpenMP wait", "OpenMP body"
OPENMP_IDLE = Function("OpenMP idle", group=OPENMP_WAIT_GROUP, role=Role.OPENMP_IDLE)
OPENMP_RUNTIME = Function("OpenMP runtime", group="OpenMP runtime", role=Role.OPENMP_RUNTIME)


class FunctionTable:
    """Collects functions. Two with one name are the same, unless their files differ."""

    def __init__(self) -> None:
        self.functions: list[Function] = []
        self._numbers: Numbering[tuple[str, str]] = Numbering()

    def add(self, function: Function) -> int:
        number = self._numbers[function.name, function.file or function.library]
        if number == len(self.functions):
            self.functions.append(function)
        elif (known := self.functions[number]) != function:
            self.functions[number] = known._replace(
                line=min(filter(None, (known.line, function.line)), default=0),
                throttled=known.throttled or function.throttled,
                symbol=known.symbol or function.symbol,
            )
        return number
