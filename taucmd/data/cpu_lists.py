"""Sets of CPUs, each an integer with a bit for each CPU, and Linux's way to write them: 0-3,8."""

import re

_MOST_CPUS = 1 << 16


def text_of(cpus: int) -> str:
    runs = re.finditer("1+", f"{cpus:b}"[::-1])
    return ",".join(
        str(run.start()) if len(run[0]) == 1 else f"{run.start()}-{run.end() - 1}" for run in runs
    )


def parse(text: str) -> int:
    """No CPUs, if it is not such a list."""
    cpus = 0
    for part in text.split(","):
        if not (match := re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", part.strip())):
            return 0
        first, last = int(match[1]), int(match[2] or match[1])
        if not first <= last < _MOST_CPUS:
            return 0
        cpus |= (1 << last + 1) - (1 << first)
    return cpus


def members(cpus: int) -> list[int]:
    return [match.start() for match in re.finditer("1", f"{cpus:b}"[::-1])]
