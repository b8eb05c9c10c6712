"""OpenSHMEM's calls, and their bytes by peer, which is always a call's last argument."""

import json
import re
from pathlib import Path
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.feature import Feature, Part
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.settings.target import Target
from taucmd.toolchain import borrowed_names, c_header, cache, compilers
from taucmd.toolchain.compilation import from_template, sources_digest


class Settings:
    shmem: Annotated[
        bool,
        Setting(BOOLEAN, "Time OpenSHMEM's calls, and count their bytes by peer.", records=True),
    ] = False


class Application:
    shmem: Annotated[
        bool, Setting(BOOLEAN, "The program uses OpenSHMEM, so measurements record it.")
    ] = False


_PROGRAM = "#include <shmem.h>\nint main(void) { shmem_init(); }\n"
_BLOCK = re.compile(r"shmem_(?:\w+_)?(i?)(put|get)(mem|\d*)(?:_signal)?(?:_nbi)?")
_ELEMENT = re.compile(r"shmem_\w+?_(p|g|atomic_\w+|c?swap|f?add|f?inc|fetch|set)")


def _rule(function: c_header.Function) -> str:
    if function.name in ("shmem_init", "shmem_init_thread", "start_pes"):
        return "started();"
    arguments = function.arguments[function.name.startswith("shmem_ctx_") :]
    if match := _BLOCK.fullmatch(function.name):
        strided, verb, unit = match.groups()
        size = {"": f"sizeof *{arguments[0]}", "mem": "1"}.get(unit) or f"{unit} / 8"
        count = arguments[4 if strided else 2]
        return f"moved(t, {int(verb == 'put')}, {arguments[-1]}, (double){count} * {size});"
    if match := _ELEMENT.fullmatch(function.name):
        is_put = match[1] not in ("g", "fetch", "atomic_fetch")
        return f"moved(t, {int(is_put)}, {arguments[-1]}, sizeof *{arguments[0]});"
    return ""


def _part(target: Target) -> Part:
    if not target.shmem_cc:
        raise TauError(
            "measuring OpenSHMEM needs its compiler, and the target has none. Install it "
            "(openmpi-bin) or load its module, then run: tau target edit --shmem-cc oshcc"
        )
    compiler = compilers.require(target.shmem_cc, "--shmem-cc")

    def generate(folder: Path) -> None:
        library = compilers.library_of("shmem_init", compiler, _PROGRAM, folder)
        defined = compilers.defined_symbols(library)
        header = compilers.run_tool([compiler, "-E", folder / "probe.c"]).stdout
        declared = c_header.parse(header, ("shmem_", "start_pes"))
        functions = [function for function in declared if function.name in defined]
        versions = borrowed_names.versions_in(defined, [function.name for function in functions])
        (folder / "symbols.json").write_text(json.dumps(versions))
        from_template(
            "shmem/shmem.c",
            folder,
            functions=functions,
            rule=_rule,
            real=lambda function: (
                f"p{function.name}" if f"p{function.name}" in defined else function.name
            ),
        )

    key = [sources_digest(), compilers.identity(compiler, is_mpi=True)]
    folder = cache.obtain("shmem", key, f"source of the wrappers for {compiler}", generate)
    borrowed = json.loads((folder / "symbols.json").read_text())
    return Part((), generated=(folder / "shmem.c",), compiler=compiler, borrowed=borrowed)


FEATURE = Feature(
    "shmem",
    Settings,
    Application,
    recorded_by=("shmem", True),
    is_asked=lambda measurement: measurement.shmem,
    needs_dynamic_link=True,
    part=lambda build: _part(build.target),
    probes={"OpenSHMEM": lambda bench: f"through {_part(bench.target).compiler}"},
)
