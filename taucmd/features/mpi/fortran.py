"""Finding the Fortran bindings of an MPI: those of mpif.h, `use mpi` and `use mpi_f08`."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from taucmd.toolchain import borrowed_names, compilers
from taucmd.toolchain.c_header import Function

_SYMBOL = re.compile(r"(mpi_\w+?)(?:_cptr)?(?:_f08(?:ts)?(?:_large)?)?_")
_MAX_WORDS = 16  # as in runtime/mpi/bindings.h


@dataclass(frozen=True)
class Binding:
    symbol: str
    function: Function
    version: str

    @property
    def arguments(self) -> list[str]:
        """C's, an error code, and the length of each string. Passing on too many does no harm."""
        parameters = self.function.parameters
        count = len(parameters) + 1 + sum("char" in parameter for parameter in parameters)
        return [f"a{index}" for index in range(min(count, _MAX_WORDS))]


def bindings(mpi_fc: str, functions: list[Function], folder: Path) -> list[Binding]:
    """None if the MPI's Fortran compiler does not work here: then no program was built with it."""
    (folder / "probe.f90").write_text("end\n")
    opened = compilers.probe([mpi_fc, folder / "probe.f90", "-Wl,-t", "-o", folder / "probe"])
    paths = set(re.findall(r"(?m)(/[^()\n]*/libmpi[^/()\n]*)\)?$", opened.stdout))
    symbols = {s for path in filter(os.path.isfile, paths) for s in compilers.defined_symbols(path)}
    by_name = {function.name.lower(): function for function in functions}
    matches = [m for m in map(_SYMBOL.fullmatch, sorted(symbols)) if m and m[1] in by_name]
    versions = borrowed_names.versions_in(symbols, [match[0] for match in matches])
    return [Binding(match[0], by_name[match[1]], versions[match[0]]) for match in matches]
