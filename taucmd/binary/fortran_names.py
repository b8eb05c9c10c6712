"""A Fortran procedure has its source name, with its module's only where two modules have one."""

import re
from collections import defaultdict
from functools import cache, cached_property

from taucmd.binary.codes import At, Tag
from taucmd.binary.symbol_table import SymbolTable, without_clone_suffix
from taucmd.binary.units import Entry, Unit

MAIN_PROGRAM = "MAIN__"

_GFORTRAN_SYMBOL = re.compile(r"__(.+?)_MOD_(.+)")
_INTEL_SYMBOL = re.compile(r"(.+?)_mp_(.+)_")
# The underscore of an external procedure, and the number of an internal one.
_DECORATION = re.compile(r"\.\d+$|(?<=[a-z0-9])_$")
_IS_PROGRAM = 2  # a calling convention


def _module_and_procedure(symbol: str) -> tuple[str, str] | None:
    match = _GFORTRAN_SYMBOL.fullmatch(symbol) or _INTEL_SYMBOL.fullmatch(symbol)
    return (match[1], match[2]) if match else None


def is_module_symbol(symbol: str) -> bool:
    return bool(_GFORTRAN_SYMBOL.fullmatch(symbol))


class FortranNames:
    """Namesakes are looked for in the whole program, so a name does not depend on what ran."""

    def __init__(self, symbols: SymbolTable) -> None:
        self._symbols = symbols
        self._modules_in = cache(_modules_by_procedure)

    def of_symbol(self, symbol: str) -> str:
        if found := _module_and_procedure(symbol):
            return self._spelled(*found, others=set())
        return _DECORATION.sub("", symbol)

    def of_entry(self, procedure: Entry) -> str:
        declaration = procedure.chain()[-1]
        is_program = declaration.number(At.CALLING_CONVENTION) == _IS_PROGRAM
        if is_program or At.MAIN_SUBPROGRAM in declaration.values:
            return MAIN_PROGRAM
        parent = declaration.parent()
        if parent is None or parent.tag != Tag.MODULE:
            return procedure.name
        # One that is inlined everywhere has no symbol. Where its namesake is in another file,
        # their files tell them apart.
        others = self._modules_in(declaration.unit)[procedure.name]
        return self._spelled(parent.name, procedure.name, others)

    def _spelled(self, module: str, procedure: str, others: set[str]) -> str:
        modules = {module} | others | self._modules_with_symbol[procedure]
        return f"{module}::{procedure}" if len(modules) > 1 else procedure

    @cached_property
    def _modules_with_symbol(self) -> defaultdict[str, set[str]]:
        modules = defaultdict(set)
        for mark in (b"_MOD_", b"_mp_"):
            for symbol in self._symbols.containing(mark):
                if found := _module_and_procedure(without_clone_suffix(symbol.name)):
                    modules[found[1]].add(found[0])
        return modules


def _modules_by_procedure(unit: Unit) -> defaultdict[str, set[str]]:
    modules = defaultdict(set)
    for module in unit.root.children(Tag.MODULE):
        for procedure in module.children(Tag.SUBPROGRAM):
            if At.DECLARATION not in procedure.values:
                modules[procedure.name].add(module.name)
    return modules
