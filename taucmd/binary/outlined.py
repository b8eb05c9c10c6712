"""The symbols that compilers give to the functions they make of OpenMP regions and tasks."""

import re
from typing import NamedTuple

_GCC = re.compile(r"(.+?)\._omp_fn\.(\d+)")
# Later versions of clang start the symbol with that of the function which holds the region.
_CLANG = re.compile(r"(.*?)\.omp_(?:outlined|task_entry)(?:.*\.(\d+)$)?")


class Outlined(NamedTuple):
    host_symbol: str  # empty if the symbol does not say
    number: int  # tells the regions of one function or file apart


def outlined(symbol: str) -> Outlined | None:
    """None for any other function. The symbol must be without a clone's suffix."""
    match = _GCC.match(symbol) or _CLANG.match(symbol)
    return Outlined(match[1], int(match[2] or 0)) if match else None
