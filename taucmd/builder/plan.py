"""Works out what the compile wrapper adds to one kind of compile line, building what that needs.

The wrapper runs this as: python -m taucmd.builder.plan COMPILER PRODUCT TRAIT...

The traits are sources, static, debug, and for TAU's scripts a measurement as JSON.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field, replace

from taucmd.builder import note, runtime, site_tau
from taucmd.builder.compile_line import language_of
from taucmd.builder.source.each_source import EachSource
from taucmd.errors import TauError, report
from taucmd.features.compiler import FENTRY, hook_flags
from taucmd.location import project_to_build_for
from taucmd.model.application import Application
from taucmd.model.configuration import Configuration, combine
from taucmd.model.measurement import Measurement
from taucmd.model.overrides import overridden
from taucmd.model.store import open_store
from taucmd.toolchain import compilers
from taucmd.toolchain.compilation import SOURCES
from taucmd.toolchain.executables import MIN_INSTRUCTIONS


def _for_linker(word: str) -> list[str]:
    """Every compiler has -Wl, but it splits a word at commas. flang lacks -Xlinker."""
    return ["-Xlinker", word] if "," in word else [f"-Wl,{word}"]


@dataclass
class Plan:
    needs: list[str] = field(default_factory=list)  # files; the plan is stale if one is gone
    first: list[str] = field(default_factory=list)
    last: list[str] = field(default_factory=list)
    each_source: list[str] = field(default_factory=list)  # empty, or an EachSource as JSON
    instead: list[str] = field(default_factory=list)  # a command to run in the compiler's place
    remarks: list[str] = field(default_factory=list)  # empty, or the compiler's family and a folder

    def link(self, *paths: os.PathLike[str]) -> None:
        """Objects go first: after the user's `-x c` they would be taken for source."""
        self.needs += map(str, paths)
        self.first += map(str, paths)

    def search(self, *archives: os.PathLike[str]) -> None:
        self.needs += map(str, archives)
        for archive in archives:
            self.last += _for_linker(str(archive))


def _hooks(configuration: Configuration, compiler: str) -> tuple[str, ...]:
    measurement = configuration.measurement
    if measurement.compiler_inst == "never":
        return ()
    try:
        return hook_flags(compiler, configuration.target, language_of(compiler) == "f90")
    except TauError:
        if measurement.source_inst == "automatic":  # They were only a fallback.
            return ()
        raise


def _gcc_takes_any_path(compiler: str) -> bool:
    """gcc 8 fails on a path with a dash."""
    language = "f95" if language_of(compiler) == "f90" else "c"
    with tempfile.TemporaryDirectory() as folder:
        flag = f"-fopt-info-vec-missed-optimized={folder}/a-b"
        command = [compiler, flag, "-fsyntax-only", "-x", language, os.devnull]
        return subprocess.run(command, capture_output=True, cwd=folder).returncode == 0


def _remarks(compiler: str) -> list[str]:
    project, version = project_to_build_for(), compilers.version(compiler)
    clang = re.search(r"\bclang version (\d+)", version)
    if clang and int(clang[1]) >= 10 and "flang" not in version:
        family = "clang"
    elif re.match(r"(\S*-)?(g?cc|[gc]\+\+)(-[\d.]+)? \(|GNU Fortran", version):
        family = "gcc"
    else:
        return []
    if not project or (family == "gcc" and not _gcc_takes_any_path(compiler)):
        return []
    return [family, os.path.join(project, "remarks")]


def _for_static_link(configuration: Configuration, compiler: str) -> Configuration:
    """Wrappers that are linked in need the target's own MPI on the same link line."""
    target, measurement = configuration.target, configuration.measurement
    if measurement.mpi is False:
        return configuration
    ours = [os.path.realpath(path) for path in target.mpi_compilers()]
    is_ours = os.path.realpath(compiler) in ours
    if not is_ours and os.path.basename(compiler).startswith("mpi"):
        raise TauError(
            f"{compiler} is not one of the target's MPI compilers. "
            "Run `tau target edit --mpi-cc COMPILER` with the C compiler of the same MPI."
        )
    if is_ours or configuration.application.mpi:
        return configuration
    without = measurement.changed({"mpi": False, "comm_matrix": False, "mpit": False})
    return replace(configuration, measurement=without)


def _link_static(plan: Plan, configuration: Configuration, compiler: str) -> None:
    folder = runtime.build(_for_static_link(configuration, compiler), static=True).link_folder
    plan.link(*sorted(folder.glob("*.o")))
    plan.search(*folder.glob("*.a"))
    plan.first += ["-pthread", "-Wl,--eh-frame-hdr", f"@{folder / 'wraps.txt'}"]


def _link_shared(plan: Plan, configuration: Configuration) -> None:
    built = runtime.build(configuration)
    plan.link(*built.link_folder.glob("*.o"))
    plan.first += ["-Wl,--push-state,--no-as-needed"]
    plan.link(built.link_folder / runtime.LIBRARY)
    plan.first += ["-Wl,--pop-state"]
    plan.last += _for_linker(f"-rpath={built.folder}")


def _add_compile_flags(
    plan: Plan, configuration: Configuration, compiler: str, product: str, traits: set[str]
) -> None:
    measurement, has_sources = configuration.measurement, "sources" in traits
    if configuration.application.pthreads and (has_sources or product != "objects"):
        plan.first.append("-pthread")
    if has_sources:
        plan.last.append(f"-I{SOURCES / 'include'}")
        if measurement.instruments:
            plan.last.append("-DPROFILING_ON")
    if product == "text":
        return
    if has_sources and "debug" not in traits and not measurement.baseline:
        plan.first.append("-g")
    if has_sources and measurement.sample and measurement.loop_analysis:
        plan.remarks = _remarks(compiler)
    hooks = _hooks(configuration, compiler)
    select_file = os.environ.get("TAU_COMPILER_SELECT_FILE") or measurement.select_file
    automatic = measurement.source_inst == "automatic"
    if has_sources and (automatic or (hooks and select_file)):
        version = compilers.version(compiler)
        each = EachSource(
            flags=[*plan.first, *plan.last],
            hooks=list(hooks),
            is_clang="clang" in version,
            is_flang="flang" in version,
            automatic=automatic,
            select_file=select_file,
            keep=measurement.keep_inst_files or measurement.reuse_inst_files,
            reuse=measurement.reuse_inst_files,
        )
        plan.each_source.append(json.dumps(asdict(each)))
    elif not automatic and (has_sources or hooks == FENTRY):  # clang warns of unused flags
        plan.last += hooks


def make(configuration: Configuration, compiler: str, product: str, traits: set[str]) -> Plan:
    plan, measurement = Plan(), configuration.measurement
    if configuration.target.tau:
        return Plan(
            instead=site_tau.compile_command(configuration, compiler)
            if measurement.instruments
            else []
        )
    _add_compile_flags(plan, configuration, compiler, product, traits)
    if product in ("text", "objects"):
        return plan
    wants_static = "static" in traits or configuration.application.linkage == "static"
    static = product == "executable" and wants_static and not measurement.baseline
    if static:
        _link_static(plan, configuration, compiler)
    elif measurement.instruments:
        _link_shared(plan, configuration)
    if not measurement.instruments:
        plan.search(runtime.stand_in_archive(configuration.target))
    if product == "executable":
        plan.link(note.compile_note(configuration, static or measurement.instruments, static))
    return plan


def current_configuration(measurement: Measurement | None = None) -> Configuration:
    """The selected one. Without a project, or for `measurement`, that of this machine."""
    project = project_to_build_for()
    if measurement or project is None:
        target, application = compilers.detect({}), Application()
        measurement = measurement or Measurement()
    else:
        with open_store(os.path.dirname(project)).read() as catalog:
            experiment = catalog.selected()
        target = compilers.as_loaded(experiment.target.settings)
        application, measurement = experiment.application.settings, experiment.measurement.settings
    smallest = {name: value for name, value in os.environ.items() if name == MIN_INSTRUCTIONS}
    return combine(target, application, overridden(measurement, smallest)[0])


def main(compiler: str, product: str, *traits: str) -> int:
    try:
        given = next((Measurement.checked(json.loads(t)) for t in traits if t[0] == "{"), None)
        plan = make(current_configuration(given), compiler, product, set(traits))
    except (TauError, OSError) as error:
        return report(error)
    except KeyboardInterrupt:
        return 130
    lists = asdict(plan).values()
    sys.stdout.buffer.write(os.fsencode("\1".join("\0".join(words) for words in lists)))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
