"""What all threads share while a run is finished, so that equal paths get equal numbers."""

from dataclasses import dataclass, field
from functools import cache

from taucmd.data.functions import (
    LIBRARY_CALLS,
    OPENMP_CONSTRUCTS,
    Function,
    FunctionTable,
    Role,
)
from taucmd.data.lines import Line, SharedWork
from taucmd.data.numbering import Numbering
from taucmd.data.paths import PathTable
from taucmd.finishing import openmp_loops
from taucmd.select_file import SelectFile

_NOT_SELECTED_BY_INCLUDING = LIBRARY_CALLS | OPENMP_CONSTRUCTS | {Role.KERNEL, Role.RANGE}


@dataclass
class Tables:
    resolution: str
    selection: SelectFile
    functions: FunctionTable = field(default_factory=FunctionTable)
    paths: PathTable = field(default_factory=PathTable)
    lines: Numbering[Line] = field(default_factory=Numbering)
    shared_work: Numbering[SharedWork] = field(default_factory=Numbering)

    def __post_init__(self) -> None:
        self.keeps = cache(self._keeps)
        self.loop_at = cache(self._loop_at)
        self._loops_in = cache(openmp_loops.loops_built_into)
        self._path_keys: list[tuple[int, int]] = []

    def _keeps(self, function: Function) -> bool:
        if function.role == Role.LOOP:
            return True
        if function.role in _NOT_SELECTED_BY_INCLUDING:
            return not self.selection.excludes(function.name)
        return self.selection.keeps(function.name, function.file, function.symbol)

    def _loop_at(self, binary: str, file: str, line: int) -> openmp_loops.Loop | None:
        """The innermost of OpenMP's loops that holds a line."""
        loops = reversed(self._loops_in(file, binary))
        return next((loop for loop in loops if loop.line <= line <= loop.last_line), None)

    def names_on(self, path: int) -> list[str]:
        """Outermost first."""
        if path >= len(self._path_keys):
            self._path_keys = list(self.paths)
        names = []
        while path >= 0:
            path, function = self._path_keys[path]
            names.append(self.functions.functions[function].name)
        return names[::-1]
