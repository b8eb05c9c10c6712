"""MPI's calls and messages. Its wrappers are a library of their own; see wrappers.py."""

from typing import Annotated, Any, Literal

from taucmd.errors import TauError
from taucmd.features.feature import (
    Bench,
    Feature,
    Launch,
)
from taucmd.settings.declaration import BOOLEAN, Setting, choice
from taucmd.settings.target import Target


class Settings:
    mpi: Annotated[
        bool | Literal["auto"],
        Setting(
            choice("auto", true=True, false=False),
            "Time MPI calls and count messages. 'auto' does if the target has MPI.",
            listed=True,
        ),
    ] = "auto"
    track_message: Annotated[
        bool, Setting(BOOLEAN, "Keep the sizes of sent and received messages.", "TAU_TRACK_MESSAGE")
    ] = True
    comm_matrix: Annotated[
        bool,
        Setting(
            BOOLEAN, "Count messages by peer, in world ranks.", "TAU_COMM_MATRIX", records=True
        ),
    ] = False
    mpit: Annotated[
        bool,
        Setting(
            BOOLEAN, "Read MPI's performance variables.", "TAU_TRACK_MPI_T_PVARS", records=True
        ),
    ] = False


class Application:
    mpi: Annotated[
        bool, Setting(BOOLEAN, "The program uses MPI. Unless set, that is detected.", listed=True)
    ] = False


_NOTES = {
    "other mpi": "MPI calls were not timed: the program uses {value}, which is not the target's "
    "MPI. Run `tau target edit --mpi-cc COMPILER` with the mpicc that built the program.",
    "mpi error": "MPI calls were not timed: {value}",
    "own mpi": "Some MPI calls were not timed or counted: {value} defines {subject} itself, as "
    "another profiler does. Build and run without that one.",
    "mpi isendrecv": "What MPI_Isendrecv and MPI_Isendrecv_replace received was not counted, as "
    "MPI may give no status for it. What they sent was, so the matrix is whole.",
    "control error": "The MPI_T variable {subject} was not set: {value}.",
}


def _conflict(measurement: Any) -> str | None:
    if measurement.mpit and measurement.mpi is False:
        return (
            "--mpit reads MPI's variables, so it conflicts with --mpi F. "
            "Add --mpi auto, or --mpit F."
        )
    if measurement.comm_matrix and measurement.mpi is False and not measurement.shmem:
        return (
            "--comm-matrix counts MPI messages, so it conflicts with --mpi F. "
            "Add --mpi auto, or --comm-matrix F."
        )
    return None


def _variables(target: Target) -> str:
    from taucmd.features.mpi import wrappers

    if not (count := wrappers.variable_count(target)):
        raise TauError(
            f"--mpit needs performance variables, and the MPI of {target.mpi_cc} has none. "
            "MPICH has them if it is configured with --enable-mpit-pvars=all."
        )
    return f"{count} performance variables"


def _prepare(launch: Launch) -> None:
    if launch.measurement.mpit:
        _variables(launch.target)


def _probe(bench: Bench) -> str:
    from taucmd.features.mpi import wrappers

    if not bench.target.mpi_cc:
        raise TauError(
            "no mpicc. Load an MPI module, or `pip install mpich`; "
            "then run `tau target edit --mpi-cc mpicc`."
        )
    names = wrappers.build(bench.target, static=False).names
    return f"{len(names)} functions of {bench.target.mpi_cc}"


FEATURE = Feature(
    "mpi",
    Settings,
    Application,
    conflict=_conflict,
    has_part=False,
    order=0,
    prepare=_prepare,
    probes={"MPI": _probe, "MPI_T": lambda bench: _variables(bench.target)},
    notes=_NOTES,
)
