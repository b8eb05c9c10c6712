"""The symbols that compilers give to the functions they make of OpenMP regions and tasks."""

import re
from collections import defaultdict
from functools import cached_property

from taucmd.binary.symbol_table import Symbol, SymbolTable

_GCC = re.compile(r"(.+?)\._omp_fn\.(\d+)")
# Later versions of clang start the symbol with that of the function which holds the region.
_CLANG = re.compile(r"(.*?)\.omp_(?:outlined|task_entry)")
_TWIN = re.compile(r"\.omp_outlined\.?_debug__(?:\.\d+)?$")


def is_body(symbol: str) -> bool:
    return "omp_" in symbol and bool(_GCC.match(symbol) or _CLANG.match(symbol))


def is_helper(symbol: str) -> bool:
    """clang also makes functions that combine reductions and copy variables."""
    return symbol.startswith(".omp") and not is_body(symbol)


def is_twin(symbol: str) -> bool:
    """With -g, clang puts a body's code in a second function, which the first only calls."""
    return bool(_TWIN.search(symbol))


def host_symbol(body: str) -> str:
    """That of the function which holds the directive. Empty if the body's symbol does not say."""
    match = _GCC.match(body) or _CLANG.match(body)
    return match[1] if match else ""


class BodyNumbers:
    """What tells bodies apart where they have no lines."""

    def __init__(self, symbols: SymbolTable) -> None:
        self._symbols = symbols

    def of(self, body: Symbol) -> int:
        """clang's own numbers start again in each file, so its bodies are counted by address."""
        if match := _GCC.match(body.name):
            return int(match[2])
        return len([start for start in self._starts[host_symbol(body.name)] if start < body.start])

    @cached_property
    def _starts(self) -> defaultdict[str, set[int]]:
        starts = defaultdict(set)
        for symbol in self._symbols.containing(b".omp_"):
            if is_body(symbol.name):
                starts[host_symbol(symbol.name)].add(symbol.start)
        return starts
