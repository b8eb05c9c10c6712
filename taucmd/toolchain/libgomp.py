"""The functions of gcc's OpenMP runtime that ours wraps, each with its symbol version."""

import re


def _versions(**names_by_version: str) -> dict[str, str]:
    return {
        name: re.sub(r"_(\d)$", r".\1", version)
        for version, names in names_by_version.items()
        for name in names.split()
    }


OPENS_REGION = _versions(
    GOMP_4_0="""GOMP_parallel GOMP_parallel_sections GOMP_parallel_loop_dynamic
        GOMP_parallel_loop_guided GOMP_parallel_loop_runtime""",
    GOMP_4_5="GOMP_parallel_loop_nonmonotonic_dynamic GOMP_parallel_loop_nonmonotonic_guided",
    GOMP_5_0="""GOMP_parallel_reductions GOMP_parallel_loop_nonmonotonic_runtime
        GOMP_parallel_loop_maybe_nonmonotonic_runtime""",
)
WAITS_IN_REGION = _versions(
    GOMP_1_0="""GOMP_barrier GOMP_loop_end GOMP_sections_end GOMP_critical_start
        GOMP_critical_name_start GOMP_ordered_start""",
    GOMP_2_0="GOMP_taskwait",
    GOMP_4_0="""GOMP_barrier_cancel GOMP_loop_end_cancel GOMP_sections_end_cancel
        GOMP_taskgroup_end""",
    OMP_3_0="omp_set_lock omp_set_lock_",
)
