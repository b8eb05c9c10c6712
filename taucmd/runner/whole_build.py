"""Running a build system with its compilers wrapped. See runtime/build/intercept.c."""

import glob
import os
import tempfile
from pathlib import Path

from taucmd.builder import compiler_names, intercepted
from taucmd.builder.compile_line import CompileLine
from taucmd.builder.plan import current_configuration
from taucmd.errors import say
from taucmd.invocation import WRAPS_COMPILERS, python_command, user_environment
from taucmd.location import project_to_build_for
from taucmd.model.store import open_store
from taucmd.runner import environment, launch
from taucmd.settings.target import Target
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import (
    SOURCES,
    Unit,
    arch_of,
    compile_units,
    link_library,
    sources_digest,
)

_LIBRARY = "libtaucmd-build.so"


def is_one_compile(command: list[str]) -> bool:
    """A compiler that we do not know by name is known by what it is asked to do."""
    if compiler_names.starts_compile_line(command):
        return True
    if compiler_names.is_build_tool(command[0]) or any(map(compiler_names.is_compiler, command)):
        return False
    line = CompileLine(command[1:])
    inputs = (words[0] for kind, words in line.parts if kind == "source" or words[0].endswith(".o"))
    return not line.options.isdisjoint(("-c", "-o")) and any(map(os.path.isfile, inputs))


def _interceptor(target: Target) -> Path:
    cc = compilers.require(target.cc, "--cc")

    def fill(folder: Path) -> None:
        unit = Unit(cc, SOURCES / "build/intercept.c")
        link_library(cc, compile_units([unit], arch_of(target), folder), folder / _LIBRARY)

    key = [sources_digest(), compilers.identity(cc)]
    return cache.obtain("build", key, f"the wrapping of builds, for {cc}", fill) / _LIBRARY


def _pinned_experiment() -> dict[str, str]:
    """The whole build is for one experiment, wherever it runs and whatever is selected later."""
    if not (project := project_to_build_for()):
        return {}
    with open_store(os.path.dirname(project)).read() as catalog:
        name = catalog.selected().name
    return {"TAUCMD_PROJECT": os.path.dirname(project), "TAUCMD_EXPERIMENT": name}


def run(command: list[str]) -> launch.Outcome:
    launch.find_executable(command[0])
    target = current_configuration().target
    own = (os.path.basename(path) for path in target.serial_compilers() + target.mpi_compilers())
    python, *_, code = python_command(intercepted.__name__)
    variables = {
        **user_environment(),
        **_pinned_experiment(),
        WRAPS_COMPILERS: "/".join([*compiler_names.patterns(), *map(glob.escape, own)]),
        "TAUCMD_BUILD_PYTHON": python,
        "TAUCMD_BUILD_WRAPPER": code,
        "TAUCMD_OFF": "1",  # The checks and tools that a build runs write no profiles.
    }
    environment.preload(variables, [str(_interceptor(target))])
    with tempfile.NamedTemporaryFile() as tally:
        outcome = launch.run(command, {**variables, intercepted.TALLY: tally.name}, None)
        if not outcome.return_code and not tally.read(1):
            say(
                "No compiler ran. If all was up to date, clean the build first, and then repeat it."
            )
    return outcome
