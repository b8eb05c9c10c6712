"""Columns that are derived from two metrics, such as instructions per cycle."""

import numpy as np

from taucmd.analysis import summary
from taucmd.data.columns import Floats
from taucmd.data.profile import Profile

_CYCLES = ("cycles", "PAPI_TOT_CYC", "PERF_COUNT_HW_CPU_CYCLES")
_INSTRUCTIONS = ("instructions", "PAPI_TOT_INS", "PERF_COUNT_HW_INSTRUCTIONS")
_RATIOS = {
    "IPC": (_INSTRUCTIONS, _CYCLES),
    "CPU use": (("CPU_TIME",), ("TIME",)),
    "cache miss rate": (("cache-misses", "PAPI_L3_TCM"), ("cache-references", "PAPI_L3_TCA")),
    "L1 miss rate": (("PAPI_L1_DCM",), ("PAPI_L1_DCA",)),
    "branch miss rate": (("branch-misses", "PAPI_BR_MSP"), ("branches", "PAPI_BR_INS")),
    "FLOP/s": (("PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"), ("TIME",)),
    "faults/s": (("page-faults", "minor-faults"), ("TIME",)),
}


@np.errstate(over="ignore")
def derived(profile: Profile) -> dict[str, Floats]:
    """By function, from exclusive totals; 0 where the divisor is."""
    found, known = {}, [metric.name for metric in profile.metrics]
    for name, pair in _RATIOS.items():
        present = [next((m for m in names if m in known), None) for names in pair]
        if all(present):
            above, below = (
                summary.functions(profile, known.index(str(m))).exclusive.total for m in present
            )
            found[name] = np.divide(above, below, out=np.zeros(len(above)), where=below > 0)
    return found
