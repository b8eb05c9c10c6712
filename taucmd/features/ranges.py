"""The names that a program gives its own parts: through Kokkos, NVTX, PETSc and the like."""

from typing import Annotated

from taucmd.features.feature import WITHOUT_THREAD_SANITIZER, Build, Feature, Part
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.toolchain.borrowed_names import UNVERSIONED

_NOTES = {
    "range not ended": "The range '{value}' was begun and never ended. It counts until the same "
    "call begins it again, or until its thread ends.",
    "range not begun": "A range was ended that had not begun in that thread, so others may have "
    "ended too early. Check that each pop or end has its push or begin.",
    "range too deep": "Ranges are nested too deeply. The innermost, such as '{value}', are counted "
    "but not timed. Check that each push or begin has its pop or end.",
    "range cut short": "The range '{value}' outlived the instrumented function or the OpenMP "
    "region that began it, and is timed only to the end of that.",
    "range ended elsewhere": "The range '{value}' was ended by another thread. It counts until "
    "the next sample or range of the thread that began it, so its time is too long.",
    "too many ranges": "The program gave its ranges more than {value} names. The later ones are "
    "counted together as [other names].",
    "other tool": "{subject} already has a tool, which was left in place, so its ranges are not "
    "in this profile.",
    "silent kokkos": "This build of Kokkos cannot load a tool without printing a message, so its "
    "names are not in this profile. Build it with Kokkos_ENABLE_LIBDL=ON.",
    "no petsc log": "PETSc's stages and events are not in this profile: it was built without its "
    "log, or the log has no room for another handler.",
}

_PETSC = (
    *("PetscInitialize", "PetscInitializeNoArguments", "PetscInitializeNoPointers"),
    *("petscinitialize_", "petscinitializef_", "petscinitializenoarguments_", "PetscFinalize"),
    *("PetscLogSet", "PetscLogIsActive", "PetscLogDefaultBegin", "PetscLogAllBegin"),
    *("PetscLogNestedBegin", "PetscLogTraceBegin"),
    *("PetscLogEventDeactivatePush", "PetscLogEventDeactivatePop"),
    *("PetscLogStageRegister", "PetscLogStagePush", "PetscLogStagePop"),
)
_PERFSTUBS = (
    *("ps_initialize_", "ps_timer_create_", "ps_timer_start_", "ps_timer_stop_"),
    *("ps_start_string_", "ps_stop_string_", "ps_stop_current_"),
    *("ps_dynamic_phase_start_", "ps_dynamic_phase_stop_"),
)
_ROCTX = ("roctxRangePushA", "roctxRangePop", "roctxRangeStartA", "roctxRangeStop", "roctxMarkA")


class Settings:
    ranges: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Time the ranges that the program names through Kokkos, NVTX, PETSc and the like.",
            "TAU_RANGES",
        ),
    ] = True


def _is_of_use(build: Build) -> bool:
    return not build.static and ("sampling" in build.asked or build.linked_in)


def _part(build: Build) -> Part:
    borrowed = dict.fromkeys((*_PETSC, *_PERFSTUBS, *_ROCTX), UNVERSIONED)
    borrowed |= {f"tau_versioned_{name}": "ROCTX_4.1" for name in _ROCTX}  # see roctx.c
    return Part(
        ("ranges/*.c", "ranges/tool/*.c"),
        file_flags={"offer.c": WITHOUT_THREAD_SANITIZER},
        apart={"libtaucmd-ranges.so": "tool-*.o"},
        borrowed=borrowed,
    )


FEATURE = Feature("ranges", Settings, is_of_use=_is_of_use, part=_part, notes=_NOTES)
