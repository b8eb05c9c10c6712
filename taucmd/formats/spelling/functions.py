"""What the name of one of TAU's rows says."""

import re
from functools import lru_cache

from taucmd.data.functions import Function, Role
from taucmd.formats.spelling import ARROW
from taucmd.formats.spelling.roles import MPI_GROUP, role_of
from taucmd.formats.timers import THROTTLED

_LOCATED = re.compile(r"(.*?) ?\[\{(.*)\} ?\{(\d{1,9})[^{}]*\}(?:-\{[^{}]*\})?\]")
_MPI_CALL = re.compile(r"(MPI_\w+)\(\)(?: C)?")
_NOT_A_KIND = {"", "TAU_CALLPATH", "TAU_DISABLE"}
_LONGEST_LOCATED = 100_000


def frames_of(name: str) -> list[str]:
    return [frame.strip() for frame in " ".join(name.split()).split(ARROW)]


@lru_cache(maxsize=100_000)
def parse_timer(frame: str, groups: str = "") -> Function:
    name, file, line = frame.removesuffix(THROTTLED), "", 0
    if name.endswith("}]") and len(name) < _LONGEST_LOCATED and (match := _LOCATED.fullmatch(name)):
        name, file, line = match[1], match[2], int(match[3])
    kinds = [group.strip() for group in groups.split("|") if group.strip() not in _NOT_A_KIND]
    if call := _MPI_CALL.fullmatch(name):
        name, kinds = call[1], [MPI_GROUP]
    group = MPI_GROUP if MPI_GROUP in kinds else "|".join(kinds) or "TAU_DEFAULT"
    is_throttled = frame.endswith(THROTTLED)
    return Function(name, file, line, group, throttled=is_throttled, role=role_of(name, group))


def parse_sampled(frame: str) -> Function:
    """A [SAMPLE] or [UNWIND] frame. Its line is the sample's, not the function's first."""
    text = frame.partition("] ")[2].rpartition("[@] ")[2]
    if text.startswith("UNRESOLVED"):
        library = text.removeprefix("UNRESOLVED").partition(" ADDR ")[0].strip()
        name = library.rpartition("/")[2].strip("[]") or "unknown code"
        return Function(f"[{name}]", role=Role.UNNAMED)
    found = parse_timer(text)
    return found._replace(group="TAU_DEFAULT", role=role_of(found.name, "TAU_DEFAULT"))
