"""The line of a Fortran OpenMP directive, from the source.

gfortran gives a region the last line of a directive that is continued, and sometimes the line of a
statement far within the region.
"""

import os
import re

from taucmd.binary.lines import Location

_DIRECTIVE = re.compile(
    r"\s*[!c*]\$omp\s+(?P<end>end\s*)?"
    r"(?P<kind>parallel|taskloop|task\b|teams|target(?!\s*(?:data|update|enter|exit)))"
    r"(?P<loop>.*\b(?:do|loop|distribute|taskloop)\b)?",
    re.IGNORECASE,
)


def directive_at(recorded: Location, depth: int, built_at: float) -> Location:
    """The start of the region that holds a line, and that is within `depth` other regions.
    Without the source as it was built, the recorded line has to do."""
    try:
        if not os.path.isfile(recorded.file) or os.path.getmtime(recorded.file) > built_at:
            return recorded
        with open(recorded.file, errors="replace") as file:
            lines = file.readlines()[: recorded.line]
    except OSError:
        return recorded
    blocks: list[int] = []  # the regions that are open
    loop: list[int] = []  # the latest loop's, if any: it needs no `end` directive
    for number, line in enumerate(lines, 1):
        if not (match := _DIRECTIVE.match(line)):
            continue
        is_loop = match["loop"] or match["kind"].lower() == "taskloop"
        if not match["end"]:
            loop = [number] if is_loop else []
            blocks += [] if is_loop else [number]
        elif number < recorded.line:
            loop = []
            blocks = blocks if is_loop else blocks[:-1]
    starts = blocks + loop
    return recorded._replace(line=starts[min(depth, len(starts) - 1)]) if starts else recorded
