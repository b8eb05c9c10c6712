"""An executable or a library: which functions, files and lines an address in it belongs to."""

import contextlib
import gc
import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from taucmd.binary import cpp_names, outlined
from taucmd.binary.calls import LinkageTable, call_target
from taucmd.binary.codes import CPP_LANGUAGES, FORTRAN_LANGUAGES, At, Tag
from taucmd.binary.cursor import DAMAGE
from taucmd.binary.debug_files import DebugFiles
from taucmd.binary.demangle import demangled
from taucmd.binary.elf import Elf
from taucmd.binary.fortran_directives import directive_at
from taucmd.binary.fortran_names import MAIN_PROGRAM, FortranNames, is_module_symbol
from taucmd.binary.lines import Location
from taucmd.binary.ranges import ranges_of
from taucmd.binary.scopes import CodeUnit, DebugInfo, Scope, definition_of
from taucmd.binary.symbol_table import Symbol, SymbolTable, without_clone_suffix
from taucmd.binary.units import Entry, SharedFileMissing

_SHORT = 4096  # bytes: a function that only passes its arguments on has fewer


class Routine(NamedTuple):
    """A function of the source. All its inlined calls, clones and pieces have the same one."""

    name: str
    symbol: str  # empty if it has none
    declared: Location = Location()
    # For the body of an OpenMP region or task: a number for it. `name` is then that of
    # the function that holds the directive, if it is known, and `declared` is the directive's line.
    region: int | None = None


class Level(NamedTuple):
    """A function at an address, and where in it the address or the next inlined call is."""

    routine: Routine
    location: Location = Location()


class Producer(NamedTuple):
    source: str
    text: str  # the compiler's name and version, and perhaps its flags


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For naming many addresses. All that a Program reads stays in use, and Python's garbage
    collector would take as long to look it over, again and again, as it took to read."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class Program:
    def __init__(self, path: str, home: str = "") -> None:
        """`home` is the file's own path, if `path` is a copy. Raises OSError, or one of DAMAGE."""
        self._elf = Elf(path)
        self.files = DebugFiles(self._elf, home or path)
        self.symbols = SymbolTable(*dict.fromkeys([self._elf, self.files.main]))
        self._debug = DebugInfo(self.files, self._elf.is_code)
        self._stubs = LinkageTable(self._elf, self.symbols)
        self._fortran = FortranNames(self.symbols)
        self._body_numbers = outlined.BodyNumbers(self.symbols)
        self._routine = cache(self._read_routine)
        self._called = cache(self._read_called)
        self._start_of = cache(self.symbols.start_of)
        self._damaged_units: set[CodeUnit | None] = set()

    @property
    def is_damaged(self) -> bool:
        """Whether some debug information that was needed so far could not be read."""
        return bool(self._damaged_units) or self._debug.has_damaged_units

    def levels_at(self, address: int) -> list[Level]:
        """Outermost first: a function, and one more for each inlined call. Empty if unknown."""
        if not self._elf.is_code(address):
            return []
        if not self._stubs.holds(address) and (levels := self._from_debug_info(address)):
            return levels
        with contextlib.suppress(*DAMAGE):
            return self._from_symbols(address)
        return []

    def calls_own_piece(self, address: int, levels: list[Level]) -> bool:
        """Whether the call that ends at an address only leads on to the rest of its function."""
        with contextlib.suppress(*DAMAGE):
            target = call_target(self._elf, address)
            if target is None or target not in self._pieces_around(target):
                return False
            if len(levels) == 1 and self._pieces_around(address):
                return False  # The piece calls itself, and that is recursion.
            caller, callee = levels[-1].routine, self.levels_at(target)[0].routine
            return (caller.name, caller.declared) == (callee.name, callee.declared)
        return False

    @property
    def elf(self) -> Elf:
        return self._elf

    def producer_at(self, address: int) -> Producer | None:
        with contextlib.suppress(SharedFileMissing, *DAMAGE):
            if unit := self._debug.unit_at(address):
                root = unit.unit.root
                folder = (unit.unit.skeleton or unit.unit).root.string(At.COMP_DIR)
                source = os.path.normpath(os.path.join(folder, root.name))
                return Producer(source, root.string(At.PRODUCER))
        return None

    def _pieces_around(self, address: int) -> list[int]:
        """Their starts. gcc splits `f.part.0` off a function so as to inline the test before it."""
        symbols = self.symbols.around(address) if self._elf.is_code(address) else []
        return [s.start for s in symbols if ".part." in s.name or outlined.is_twin(s.name)]

    def _from_symbols(self, address: int) -> list[Level]:
        if self._stubs.holds(address):
            symbol = self._stubs.symbol_at(address)
            return [Level(Routine(f"{demangled(symbol)}@plt", f"{symbol}@plt"))] if symbol else []
        return [Level(self._symbol_routine(each)) for each in self.symbols.around(address)[:1]]

    def _from_debug_info(self, address: int) -> list[Level]:
        unit = None
        try:
            unit = self._debug.unit_at(address)
            if unit is None or unit in self._damaged_units:
                return []
            with contextlib.suppress(SharedFileMissing):
                if levels := self._from_scopes(unit, unit.scopes_at(address)):
                    return levels
            return self._from_lines(unit, address)
        except SharedFileMissing:
            return []
        except DAMAGE:
            self._damaged_units.add(unit)
            return []

    def _from_lines(self, unit: CodeUnit, address: int) -> list[Level]:
        """Where the debug information has lines, but nothing on functions."""
        for symbol in self.symbols.around(address):
            start = self._start_of_whole(symbol)
            routine = self._symbol_routine(symbol, _is_fortran(unit.unit.root))
            declared = Location() if start is None else unit.lines.at_entry(start)
            return [Level(routine._replace(declared=declared), unit.lines.at(address))]
        return []

    def _start_of_whole(self, symbol: Symbol) -> int | None:
        """A cold piece starts somewhere within its function."""
        if ".cold" not in symbol.name:
            return symbol.start
        return self._start_of(symbol.name.partition(".cold")[0])

    def _from_scopes(self, unit: CodeUnit, scopes: list[Scope]) -> list[Level]:
        levels: list[Level] = []
        caller = None
        for entry, location in scopes:
            routine = self._called(unit, caller, entry) if caller else self._routine(unit, entry)
            caller = entry
            if routine is None:
                levels[-1] = levels[-1]._replace(location=location)
                continue
            if not routine.name and routine.region is None:
                return []
            levels.append(Level(routine, location))
        return levels

    def _read_called(self, unit: CodeUnit, caller: Entry, call: Entry) -> Routine | None:
        """None if the inlined call is only more of its caller."""
        return None if _continues(caller, call) else self._routine(unit, definition_of(call))

    def _spelled(self, symbol: str, is_fortran: bool = False) -> str:
        if symbol.startswith("_Z"):
            return demangled(symbol)
        if is_fortran or is_module_symbol(symbol):
            return self._fortran.of_symbol(symbol)
        return symbol.removeprefix("__GI_")

    def _symbol_routine(self, symbol: Symbol, is_fortran: bool = False) -> Routine:
        name = without_clone_suffix(symbol.name)
        if outlined.is_body(name):
            host = self._spelled(outlined.host_symbol(name), is_fortran)
            return Routine(host, name, region=self._body_numbers.of(symbol))
        return Routine(self._spelled(name, is_fortran), name)

    def _own_symbols(self, unit: CodeUnit, function: Entry) -> list[Symbol]:
        """Those of a function's code. For a definition, those of a copy that is not inlined."""
        copy = function if ranges_of(function) else unit.copy_of(function)
        start = unit.entry_point(copy) if copy else None
        return [] if start is None else self.symbols.around(start)

    def _read_routine(self, unit: CodeUnit, function: Entry) -> Routine:
        recorded = without_clone_suffix(_recorded_name(function))
        if outlined.is_body(recorded):
            return self._body(unit, function, recorded)
        declared = self._debug.declared_at(function)
        if not declared.file and (start := unit.entry_point(function)) is not None:
            declared = unit.lines.at_entry(start)
        if recorded.startswith("_Z"):
            return Routine(demangled(recorded), recorded, declared)
        language = _language(unit, function)
        symbols = self._own_symbols(unit, function)
        own = [without_clone_suffix(symbol.name) for symbol in symbols]
        if not recorded:
            name, symbol = (self._spelled(own[0]), own[0]) if own else ("", "")
        elif language in FORTRAN_LANGUAGES:
            name = self._fortran.of_entry(function)
            symbol = function.linkage_name or (own[0] if own and name != MAIN_PROGRAM else "")
        elif language in CPP_LANGUAGES and not function.linkage_name:
            name, symbol = _cpp_name(function, own)
        else:
            symbol = recorded.removeprefix("__GI_")
            name = _public_alias(symbol, symbols)
        return Routine(name, symbol, declared)

    def _body(self, unit: CodeUnit, function: Entry, recorded: str) -> Routine:
        start = unit.entry_point(function) or 0
        if outlined.is_twin(recorded) and (caller := self._caller_of_twin(unit, start)):
            return self._routine(unit, caller)
        own = [each for each in self._own_symbols(unit, function) if outlined.is_body(each.name)]
        symbol = without_clone_suffix(own[0].name) if own else recorded
        # clang declares a body at its directive. gcc does not, but gives that line to its entry.
        directive = self._debug.declared_at(function)
        if not directive.line:
            directive = unit.lines.at_entry(start)
        is_fortran = _language(unit, function) in FORTRAN_LANGUAGES
        around = _enclosing_functions(function)
        if is_fortran and "._omp_fn." in symbol:
            depth = len([each for each in around if _is_body(each)])
            directive = directive_at(directive, depth, self._elf.modified_at)
        host_symbol = outlined.host_symbol(symbol)
        hosts = [each for each in around if not _is_body(each)]
        if hosts and not host_symbol.startswith("_Z"):
            name = self._routine(unit, hosts[0]).name
        elif host_symbol:
            name = self._spelled(host_symbol, is_fortran)
        else:
            name = self._host_by_line(unit, directive, start)
        return Routine(name, symbol, directive, self._body_numbers.of(own[0]) if own else 0)

    def _caller_of_twin(self, unit: CodeUnit, twin: int) -> Entry | None:
        for function in unit.outer_functions:
            if _is_body(function) and not outlined.is_twin(_recorded_name(function)):
                addresses = (at for extent in ranges_of(function) for at in range(*extent)[:_SHORT])
                if any(call_target(self._elf, address) == twin for address in addresses):
                    return function
        return None

    def _host_by_line(self, unit: CodeUnit, directive: Location, body: int) -> str:
        """The function with other code from a directive's line, as that code starts the region.
        Each instance of a template has some, and clang puts a body after its own instance."""
        addresses = list(unit.lines.addresses_of(directive))
        addresses.sort(key=lambda address: (address > body, abs(address - body)))
        for scopes in filter(None, map(unit.scopes_at, addresses)):
            if outlined.is_helper(_recorded_name(scopes[-1].entry)):
                continue
            if not _is_body(scopes[-1].entry):
                return self._routine(unit, definition_of(scopes[-1].entry)).name
            outer = next(scope.entry for scope in scopes if _is_body(scope.entry))
            if outlined.is_twin(outer.name):
                outer = self._caller_of_twin(unit, unit.entry_point(outer) or 0) or outer
            if 0 < self._debug.declared_at(outer).line < directive.line:
                return self._routine(unit, outer).name  # This region is within that one.
        return self._last_defined_before(unit, directive)

    def _last_defined_before(self, unit: CodeUnit, directive: Location) -> str:
        """Where one call opens several regions, it has the line of none."""
        earlier = {}
        for function in unit.outer_functions:
            file, line = self._debug.declared_at(function)
            is_made_up = _is_body(function) or outlined.is_helper(_recorded_name(function))
            if file == directive.file and 0 < line <= directive.line and not is_made_up:
                earlier[line] = function
        return self._routine(unit, earlier[max(earlier)]).name if earlier else ""


def _recorded_name(function: Entry) -> str:
    return function.linkage_name or function.name


def _is_body(function: Entry) -> bool:
    return outlined.is_body(_recorded_name(function))


def _is_fortran(root: Entry) -> bool:
    return root.number(At.LANGUAGE) in FORTRAN_LANGUAGES


def _language(unit: CodeUnit, function: Entry) -> int | None:
    """With LTO a unit has code from several languages. The units that dwz makes state none."""
    roots = [entry.unit.root for entry in reversed(function.chain())] + [unit.unit.root]
    return next((root.number(At.LANGUAGE) for root in roots if At.LANGUAGE in root.values), None)


def _enclosing_functions(body: Entry) -> list[Entry]:
    """Innermost first. gcc puts the entry of a body within that of what holds its directive."""
    found = []
    entry: Entry | None = definition_of(body)
    while entry and (entry := entry.parent()):
        if entry.tag == Tag.SUBPROGRAM:
            found.append(entry)
    return found


def _continues(caller: Entry, call: Entry) -> bool:
    """Whether an inlined call is no call in the source, but more of the function that it is in."""
    if _is_body(call):
        return _is_body(caller)  # clang wraps each body in a second function.
    if definition_of(call) is not definition_of(caller):
        return False
    # Where gcc splits a function and inlines the piece again, it is "called" from the heading.
    heading = [call.having(name).number(name) for name in (At.DECL_LINE, At.DECL_COLUMN)]
    site = [call.number(name) for name in (At.CALL_LINE, At.CALL_COLUMN)]
    return site == heading or not site[0]


def _cpp_name(function: Entry, symbols: list[str]) -> tuple[str, str]:
    """The name and the symbol of a function for which the compiler recorded no linkage name."""
    own_name = cpp_names.without_template_arguments(function.name)
    for symbol in symbols:  # Several, where the linker found functions to be identical.
        if symbol.startswith("_Z") and own_name in demangled(symbol):
            return demangled(symbol), symbol
    if function.name in symbols or cpp_names.has_c_linkage(function):
        return function.name, function.name
    with contextlib.suppress(*DAMAGE):  # One odd type must not cost the whole unit its lines.
        if cpp_names.describes_types(function):
            return cpp_names.function_name(function), ""
    return function.name, ""


def _public_alias(name: str, symbols: list[Symbol]) -> str:
    """libc defines `__libc_read`, and exports it as `read`."""
    if not name.startswith("_"):
        return name
    aliases = [each.name for each in symbols if each.is_public and not each.name.startswith("_")]
    related = [alias for alias in aliases if name.endswith(f"_{alias}")]
    return next(iter(related + aliases), name)
