"""Generating and compiling wrappers for every function of the target's MPI."""

import json
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taucmd.errors import TauError
from taucmd.features.mpi import fortran, table
from taucmd.settings.target import Target
from taucmd.toolchain import borrowed_names, c_header, cache, compilers
from taucmd.toolchain.compilation import (
    SOURCES,
    Unit,
    arch_of,
    compile_units,
    extra_flags,
    from_template,
    link_library,
    make_archive,
    sources_digest,
)

LIBRARY = "libtaucmd-mpi.so"

# For the generated files: they have hundreds of functions, and little in them to optimise.
_QUICKLY = ("-O1", "-foptimize-sibling-calls", "-g0")
_TYPED = ("world.c", "messages.c", "sizes.c", "ranks.c", "requests.c", "files.c", "variables.c")
_PROGRAM = "#include <mpi.h>\nint main(int c, char **v) { return MPI_Init(&c, &v); }\n"
_COUNT_VARIABLES = """#include <mpi.h>
#include <stdio.h>
int main(void) {
  int n = 0, level;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) == MPI_SUCCESS) MPI_T_pvar_get_num(&n);
  return printf("%d", n) < 0;
}
"""


@dataclass(frozen=True)
class Wrappers:
    """A cache entry: LIBRARY, and objects for the runtime; for a static link, objects alone."""

    folder: Path

    @property
    def names(self) -> list[str]:
        return [name for name in self.symbols if name.startswith("MPI_")]

    @property
    def symbols(self) -> list[str]:
        return list(self.versions)

    @property
    def versions(self) -> dict[str, str]:
        """Of each symbol, its version in MPI's libraries."""
        versions: dict[str, str] = json.loads((self.folder / "symbols.json").read_text())
        return versions


def _offered(mpi_cc: str, library: str, folder: Path) -> list[c_header.Function]:
    """What mpi.h declares and the library also defines."""
    (folder / "header.c").write_text("#include <mpi.h>\n")
    header = compilers.run_tool([mpi_cc, "-E", folder / "header.c"]).stdout
    defined = compilers.defined_symbols(library)
    return [function for function in c_header.parse(header, "MPI_") if function.name in defined]


def _soname(library: str) -> str:
    dynamic = compilers.probe(["readelf", "-d", library]).stdout
    match = re.search(r"\(SONAME\).*\[(.*)\]", dynamic)
    return match[1] if match else Path(library).name


def _build(cc: str, mpi_cc: str, mpi_fc: str | None, arch: str, static: bool, folder: Path) -> None:
    library = compilers.library_of("MPI_Init", mpi_cc, _PROGRAM, folder)
    if library.endswith(".a") and not static:
        raise TauError(
            f"{mpi_cc} links MPI statically, so its calls can only be wrapped at link time. "
            "Run `tau application edit --linkage static`, and rebuild with `tau mpicc`."
        )
    functions = _offered(mpi_cc, library, folder)
    bindings = fortran.bindings(mpi_fc, functions, folder) if mpi_fc else []
    counted = [f"P{f.name}" for f in functions if table.rule(f)] if bindings else []
    symbols = [*(f.name for f in functions), *counted, *(b.symbol for b in bindings)]
    versions = borrowed_names.versions_in(compilers.defined_symbols(library), symbols)
    versions |= {binding.symbol: binding.version for binding in bindings}
    (folder / "symbols.json").write_text(json.dumps(versions))
    generate = partial(
        from_template, folder=folder, functions=functions, symbols=symbols, begin=table.begin
    )
    flags = ("-DTAU_STATIC",) if static else ()
    forwarding = generate("mpi/fortran.c", bindings=bindings, first=len(symbols) - len(bindings))
    typed = [Unit(mpi_cc, generate("mpi/wrappers.c", rule=table.rule), (*flags, *_QUICKLY))]
    typed += (Unit(mpi_cc, SOURCES / "mpi" / name, flags) for name in _TYPED)
    untyped = [
        Unit(cc, forwarding, (*flags, "-O0", "-g0", "-Wno-unused-function")),
        Unit(cc, SOURCES / "mpi/bindings.c", flags),
    ]
    if not static:
        forwarders = "arch/x86_64/forwarders.S" if arch == "x86_64" else "mpi/forwarders.c"
        untyped.append(Unit(cc, generate(forwarders), _QUICKLY))
        untyped.append(Unit(cc, generate("mpi/names.c", soname=_soname(library))))
        untyped.append(Unit(cc, SOURCES / "mpi/dispatch.c"))
    objects = compile_units([*typed, *untyped], arch, folder)
    if static:  # A program without Fortran is not linked to the libraries that this one calls.
        make_archive([objects[len(typed)]], folder / "libtaucmd-fortran.a")
    else:
        link_library(mpi_cc, objects[: len(typed)], folder / LIBRARY)


def build(target: Target, static: bool) -> Wrappers:
    cc, mpi_cc = compilers.require(target.cc, "--cc"), compilers.require(target.mpi_cc, "--mpi-cc")
    mpi_fc = target.mpi_fc and shutil.which(target.mpi_fc)
    recipe = (cc, mpi_cc, mpi_fc, arch_of(target), static)
    key = [sources_digest(), compilers.identity(mpi_cc, is_mpi=True), recipe, extra_flags()]
    about = f"{'static ' if static else ''}MPI wrappers for {mpi_cc}"
    return Wrappers(cache.obtain("mpi", key, about, partial(_build, *recipe)))


def variable_count(target: Target) -> int:
    """How many performance variables the target's MPI offers."""
    mpi_cc = compilers.require(target.mpi_cc, "--mpi-cc")

    def ask(folder: Path) -> None:
        (folder / "count.c").write_text(_COUNT_VARIABLES)
        compilers.run_tool([mpi_cc, folder / "count.c", "-o", folder / "count"])
        (folder / "count.txt").write_text(compilers.run_tool([folder / "count"]).stdout)

    key, about = compilers.identity(mpi_cc, is_mpi=True), f"MPI_T variables of {mpi_cc}"
    return int((cache.obtain("mpit", key, about, ask) / "count.txt").read_text())
