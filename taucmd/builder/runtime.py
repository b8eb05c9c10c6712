"""Building the runtime for a configuration, with only the features that it uses."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from taucmd import features
from taucmd.errors import TauError, warn
from taucmd.features.feature import Build, Part
from taucmd.features.mpi import wrappers as mpi_wrappers
from taucmd.model.configuration import Configuration
from taucmd.settings.target import Target
from taucmd.toolchain import borrowed_names, cache, compilers
from taucmd.toolchain.compilation import (
    SOURCES,
    Unit,
    arch_of,
    compile_units,
    extra_flags,
    link_library,
    make_archive,
    sources_digest,
)

LIBRARY = "libtaucmd.so"


@dataclass(frozen=True)
class Runtime:
    folder: Path
    unmeasured: tuple[str, ...] = ()  # what it does without, as sentences for the user

    @property
    def library(self) -> Path:
        return self.folder / LIBRARY

    @property
    def link_folder(self) -> Path:
        """What goes on the link line of the user's program."""
        return self.folder / "link"


def _mpi_wrappers(
    configuration: Configuration, static: bool, unmeasured: list[str]
) -> mpi_wrappers.Wrappers | None:
    wanted = configuration.measurement.mpi
    if wanted is False or not configuration.target.mpi_cc:
        return None
    try:
        return mpi_wrappers.build(configuration.target, static)
    except TauError as error:
        if wanted is True:
            raise
        warn(f"MPI calls will not be measured: {error}")
        unmeasured.append(
            f"MPI calls, if any, were not measured: their wrappers do not build with "
            f"{configuration.target.mpi_cc}. See: tau doctor"
        )
        return None


def _objects(name: str, part: Part, cc: str, arch: str, static: bool) -> list[Path]:
    """A part is compiled once, for all the runtimes that have it."""
    of_arch = (f"arch/{arch}/{file}" for file in part.arch_sources.get(arch, ()))
    flags = (*part.flags, "-DTAU_STATIC") if static else part.flags
    units = [
        Unit(cc, path, (*flags, *part.file_flags.get(path.name, ())))
        for pattern in (*part.sources, *of_arch)
        for path in SOURCES.glob(pattern)
    ]
    units += (Unit(part.compiler or cc, path, (*flags, "-O1", "-g0")) for path in part.generated)
    key = [sources_digest(), compilers.identity(cc), arch, repr(part), flags, extra_flags()]
    about = f"{'static ' if static else ''}{name} objects for {cc}"
    folder = cache.obtain("feature", key, about, partial(compile_units, units, arch))
    return sorted(folder.glob("*.o"))


def _those_that_build(
    build: Build, parts: dict[str, Part], cc: str, unmeasured: list[str]
) -> tuple[dict[str, Part], list[Path]]:
    built, objects = {}, []
    of_devices = {feature.name for feature in features.all_features() if feature.is_of_device}
    for name, part in parts.items():
        try:
            objects += _objects(name, part, cc, arch_of(build.target), build.static)
            built[name] = part
        except compilers.BuildError as error:
            if name in build.asked - of_devices:
                raise
            warn(f"the runtime does without its {name} part. {cc} said: {error.reason}")
            unmeasured.append(f"The runtime did without its {name} part, which {cc} cannot build.")
    return built, objects


@dataclass(frozen=True)
class _Recipe:
    cc: str
    arch: str
    parts: dict[str, Part]  # by feature
    objects: list[Path]
    wrappers: mpi_wrappers.Wrappers | None

    def gather_objects(self, folder: Path) -> list[Path]:
        named = " ".join(f"X({name})" for name in self.parts if name != "core")
        listing = Unit(self.cc, SOURCES / "link/features.c", (f"-DTAU_FEATURES(X)={named}",))
        copies = (Path(shutil.copy(path, folder)) for path in self.objects)
        return [*compile_units([listing], self.arch, folder), *copies]

    def prepare_link_folder(self, folder: Path) -> Path:
        link = Runtime(folder).link_folder
        link.mkdir()
        if "compiler" in self.parts and self.arch == "x86_64":
            compile_units([Unit(self.cc, SOURCES / "arch/x86_64/fentry_link.S")], self.arch, link)
        return link

    def build_shared(self, folder: Path) -> None:
        forwarders: list[str] = []
        if self.wrappers:
            shutil.copy(self.wrappers.folder / mpi_wrappers.LIBRARY, folder)
            forwarders += map(str, sorted(self.wrappers.folder.glob("*.o")))
        for name in (name for part in self.parts.values() for name in part.files):
            shutil.copy(SOURCES / name, folder)
        borrowed = self.wrappers.versions if self.wrappers else {}
        for part in self.parts.values():
            borrowed |= part.borrowed
        script = folder / "versions.map"
        script.write_text(borrowed_names.version_script(borrowed))
        options = ("-Xlinker", f"--version-script={script}", "-ldl")
        objects = self.gather_objects(folder)
        for name, pattern in (each for part in self.parts.values() for each in part.apart.items()):
            own = [path for path in objects if path.match(pattern)]
            objects = [path for path in objects if path not in own]
            link_library(self.cc, own, folder / name, "-Wl,-z,nodelete")
        link_library(self.cc, objects, folder / LIBRARY, *forwarders, *options)
        borrowed_names.hide_versions(folder / LIBRARY)
        link = self.prepare_link_folder(folder)
        if "compiler" in self.parts:
            stand_in = compile_units([Unit(self.cc, SOURCES / "link/stand_in.c")], self.arch, link)
            link_library(self.cc, stand_in, link / LIBRARY)

    def build_static(self, folder: Path) -> None:
        link = self.prepare_link_folder(folder)
        defined = compilers.run_tool(["nm", "--defined-only", *self.gather_objects(link)]).stdout
        wrapped = re.findall(r"(?m) T __wrap_(\w+)$", defined)
        for name in (name for part in self.parts.values() for name in part.archived):
            make_archive([link / name], (link / name).with_suffix(".a"))
        if self.wrappers:
            wrapped += self.wrappers.symbols
            for path in self.wrappers.folder.glob("*.[oa]"):
                shutil.copy(path, link)
        (link / "wraps.txt").write_text("".join(f"-Wl,--wrap={name}\n" for name in wrapped))


def _wanted(
    configuration: Configuration, static: bool, unmeasured: list[str]
) -> tuple[Build, dict[str, Part]]:
    measurement = configuration.measurement
    asked = features.asked_for(measurement)
    wanted = Build(configuration.target, asked, static, static or measurement.instruments)
    parts = {}
    for feature in features.chosen(wanted):
        if static and feature.needs_dynamic_link:
            raise TauError(
                f"measuring with {feature.name.upper().replace('_', ' ')} needs a dynamic "
                "executable. Link without -static, and run: tau application edit --linkage dynamic"
            )
        try:
            if feature.has_part:
                parts[feature.name] = feature.part_for(wanted)
        except TauError as error:
            unmeasured.append(feature.do_without(error))
    return wanted, parts


def static_features(configuration: Configuration) -> list[str]:
    return list(_wanted(configuration, static=True, unmeasured=[])[1])


def build(configuration: Configuration, static: bool = False) -> Runtime:
    """The runtime from the cache: a library to preload, or objects to link into an executable."""
    cc, arch = compilers.require(configuration.target.cc, "--cc"), arch_of(configuration.target)
    unmeasured: list[str] = []
    wanted, parts = _wanted(configuration, static, unmeasured)
    with ThreadPoolExecutor(1) as pool:  # MPI starts with probes that leave the processors idle.
        pending = pool.submit(_mpi_wrappers, configuration, static, unmeasured)
        parts, objects = _those_that_build(wanted, parts, cc, unmeasured)
        recipe = _Recipe(cc, arch, parts, objects, pending.result())
    wrappers = recipe.wrappers and recipe.wrappers.folder.name
    key = [[path.parent.name for path in objects], wrappers, static]
    names = [*parts, "mpi"] if wrappers else list(parts)
    about = f"{'static ' if static else ''}{arch} runtime for {cc}: {', '.join(names)}"
    fill = recipe.build_static if static else recipe.build_shared
    return Runtime(cache.obtain("runtime", key, about, fill), tuple(unmeasured))


def stand_in_archive(target: Target) -> Path:
    """Lets a program that calls TAU's API link under a measurement that does not instrument."""
    cc = compilers.require(target.cc, "--cc")

    def fill(folder: Path) -> None:
        unit = Unit(cc, SOURCES / "link/stand_in.c", ("-DTAU_ARCHIVE", "-g0", "-fno-sanitize=all"))
        make_archive(compile_units([unit], arch_of(target), folder), folder / "libtaucmd-api.a")

    key = [sources_digest(), compilers.identity(cc)]
    return cache.obtain("api", key, f"idle API for {cc}", fill) / "libtaucmd-api.a"
