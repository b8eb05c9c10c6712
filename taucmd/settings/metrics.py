"""The names of what can be counted. Any other name is PAPI's."""

import re

MAX_COUNTERS = 7  # beside TIME; see runtime/core/format.h

# runtime/core/perf.c has the same names.
PERF_EVENTS = {
    "page-faults": "Page faults",
    "minor-faults": "Page faults that needed no I/O",
    "major-faults": "Page faults that needed I/O",
    "context-switches": "Context switches",
    "cpu-migrations": "Moves to another processor",
    "task-clock": "Nanoseconds on a processor",
    "cycles": "Processor cycles",
    "instructions": "Instructions completed",
    "cache-references": "Accesses to the last cache",
    "cache-misses": "Misses in the last cache",
    "branches": "Branches",
    "branch-misses": "Mispredicted branches",
    "stalled-cycles-frontend": "Cycles spent waiting for instructions",
    "stalled-cycles-backend": "Cycles spent waiting for data or units",
}
_TIME_NAMES = ("TIME", "GET_TIME_OF_DAY", "LINUX_TIMERS", "CLOCK_GET_TIME", "ITIMER")


def canonical(name: str) -> str:
    name = name.strip()
    if not re.fullmatch(r"[\w:=.@/+-]{1,120}", name, re.ASCII):
        raise ValueError("name a metric. See: tau target metrics")
    if name.upper() in _TIME_NAMES:
        return "TIME"
    if re.fullmatch(r"(?i)CPU_TIME|PAPI_(?!NATIVE_)\w+|PERF_COUNT_\w+", name):
        return name.upper()
    return name.lower() if name.lower() in PERF_EVENTS else name


def parse_list(text: str) -> list[str]:
    """TIME comes first. Native events have colons, so those separate only if nothing else does."""
    separator = r"[,\s]+" if re.search(r"[,\s]", text) else r"(?<!:):(?!:)"
    names = [*dict.fromkeys(map(canonical, ["TIME", *filter(None, re.split(separator, text))]))]
    if len(names) > MAX_COUNTERS + 1:
        raise ValueError(f"up to {MAX_COUNTERS} can be counted beside TIME. Use two measurements.")
    return names


def needs_papi(name: str) -> bool:
    return name not in ("TIME", "CPU_TIME", *PERF_EVENTS) and not name.startswith("PERF_COUNT_")
