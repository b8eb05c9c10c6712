"""Building the runtime for a configuration, with only the features that it uses."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from taucmd.builder import borrowed_names, cache, mpi, opencl, papi, shmem, toolchain
from taucmd.builder.compilation import (
    SOURCES,
    Unit,
    arch_of,
    compile_units,
    extra_flags,
    link_library,
    make_archive,
    sources_digest,
)
from taucmd.builder.features import COMPILER, Feature, asked_for, chosen
from taucmd.errors import TauError, warn
from taucmd.model.configuration import Configuration
from taucmd.model.target import Target

LIBRARY = "libtaucmd.so"


@dataclass(frozen=True)
class Runtime:
    folder: Path
    unmeasured: tuple[str, ...] = ()  # sentences on what could not be built into it

    @property
    def library(self) -> Path:
        return self.folder / LIBRARY

    @property
    def link_folder(self) -> Path:
        """What goes on the link line of the user's program."""
        return self.folder / "link"


def _mpi_wrappers(
    configuration: Configuration, static: bool, unmeasured: list[str]
) -> mpi.Wrappers | None:
    wanted = configuration.measurement.mpi
    if wanted is False or not configuration.target.mpi_cc:
        return None
    try:
        return mpi.wrappers(configuration.target, static)
    except TauError as error:
        if wanted is True:
            raise
        warn(f"MPI calls will not be measured: {error}")
        unmeasured.append(f"MPI calls, if any, were not measured: {error}")
        return None


def _objects(feature: Feature, cc: str, arch: str, static: bool) -> list[Path]:
    """A feature is compiled once, for all the runtimes that have it."""
    patterns = (*feature.sources, *(f"arch/{arch}/{n}" for n in feature.arch_sources.get(arch, ())))
    flags = (*feature.flags, *["-DTAU_STATIC"] * static)
    units = [Unit(cc, path, flags) for pattern in patterns for path in SOURCES.glob(pattern)]
    units += (
        Unit(feature.compiler or cc, path, (*flags, "-O1", "-g0")) for path in feature.generated
    )
    recipe = repr(replace(feature, optional=False))
    key = [sources_digest(), toolchain.identity(cc), arch, recipe, flags, extra_flags()]
    about = f"{'static ' * static}{feature.name} objects for {cc}"
    folder = cache.obtain("feature", key, about, partial(compile_units, units, arch))
    return sorted(folder.glob("*.o"))


def _those_that_build(
    features: list[Feature], cc: str, arch: str, static: bool
) -> tuple[list[Feature], list[Path]]:
    built, objects = [], []
    for feature in features:
        try:
            objects += _objects(feature, cc, arch, static)
            built.append(feature)
        except toolchain.BuildError as error:
            if not feature.optional:
                raise
            warn(f"the runtime does without its {feature.name} part. {cc} said: {error.reason}")
    return built, objects


@dataclass(frozen=True)
class _Recipe:
    cc: str
    arch: str
    features: list[Feature]
    objects: list[Path]
    wrappers: mpi.Wrappers | None

    def gather_objects(self, folder: Path) -> list[Path]:
        named = " ".join(f"X({feature.name})" for feature in self.features[1:])
        listing = Unit(self.cc, SOURCES / "link/features.c", (f"-DTAU_FEATURES(X)={named}",))
        copies = (Path(shutil.copy(path, folder)) for path in self.objects)
        return [*compile_units([listing], self.arch, folder), *copies]

    def prepare_link_folder(self, folder: Path) -> Path:
        link = Runtime(folder).link_folder
        link.mkdir()
        if COMPILER in self.features and self.arch == "x86_64":
            compile_units([Unit(self.cc, SOURCES / "arch/x86_64/fentry_link.S")], self.arch, link)
        return link

    def build_shared(self, folder: Path) -> None:
        forwarders: list[str] = []
        if self.wrappers:
            shutil.copy(self.wrappers.folder / mpi.LIBRARY, folder)
            forwarders += map(str, sorted(self.wrappers.folder.glob("*.o")))
        for name in (name for feature in self.features for name in feature.files):
            shutil.copy(SOURCES / name, folder)
        borrowed = self.wrappers.versions if self.wrappers else {}
        for feature in self.features:
            borrowed |= feature.borrowed
        script = folder / "versions.map"
        script.write_text(borrowed_names.version_script(borrowed))
        options = ("-Xlinker", f"--version-script={script}", "-ldl")
        link_library(self.cc, self.gather_objects(folder), folder / LIBRARY, *forwarders, *options)
        borrowed_names.hide_versions(folder / LIBRARY)
        link = self.prepare_link_folder(folder)
        if COMPILER in self.features:
            stand_in = compile_units([Unit(self.cc, SOURCES / "link/stand_in.c")], self.arch, link)
            link_library(self.cc, stand_in, link / LIBRARY)

    def build_static(self, folder: Path) -> None:
        link = self.prepare_link_folder(folder)
        defined = toolchain.run_tool(["nm", "--defined-only", *self.gather_objects(link)]).stdout
        wrapped = re.findall(r"(?m) T __wrap_(\w+)$", defined)
        for name in (name for feature in self.features for name in feature.archived):
            make_archive([link / name], (link / name).with_suffix(".a"))
        if self.wrappers:
            wrapped += self.wrappers.symbols
            for path in self.wrappers.folder.glob("*.[oa]"):
                shutil.copy(path, link)
        (link / "wraps.txt").write_text("".join(f"-Wl,--wrap={name}\n" for name in wrapped))


def _of_libraries(configuration: Configuration, static: bool) -> list[Feature]:
    """The features that are built against a library of the target's."""
    target, asked = configuration.target, asked_for(configuration.measurement)
    for name in ("papi", "opencl", "shmem", "cuda") if static else ():
        if asked[name]:
            raise TauError(
                f"measuring with {name.upper()} needs a dynamic executable. Link without -static, "
                "and run: tau application edit --linkage dynamic"
            )
    makers = {"papi": papi.feature, "opencl": opencl.feature, "shmem": shmem.feature}
    features = [make(target) for name, make in makers.items() if asked[name]]
    # TAU_METRICS can ask an instrumented program for PAPI's counters later.
    may_be_asked = configuration.measurement.instruments and not static and not asked["papi"]
    if may_be_asked and papi.is_usable(target):
        features.append(replace(papi.feature(target), optional=True))
    return features


def build(configuration: Configuration, static: bool = False) -> Runtime:
    """The runtime from the cache: a library to preload, or objects to link into an executable."""
    cc = toolchain.require(configuration.target.cc, "--cc")
    arch, features = arch_of(configuration.target), chosen(configuration.measurement, static)
    features += _of_libraries(configuration, static)
    unmeasured: list[str] = []
    with ThreadPoolExecutor(1) as pool:  # MPI starts with probes that leave the processors idle.
        pending = pool.submit(_mpi_wrappers, configuration, static, unmeasured)
        features, objects = _those_that_build(features, cc, arch, static)
        recipe = _Recipe(cc, arch, features, objects, pending.result())
    names = [feature.name for feature in recipe.features]
    wrappers = recipe.wrappers and recipe.wrappers.folder.name
    key = [[path.parent.name for path in objects], wrappers, static]
    about = f"{'static ' if static else ''}{recipe.arch} runtime for {cc}: "
    about += ", ".join(names + ["mpi"] * bool(wrappers))
    fill = recipe.build_static if static else recipe.build_shared
    return Runtime(cache.obtain("runtime", key, about, fill), tuple(unmeasured))


def stand_in_archive(target: Target) -> Path:
    """Lets a program that calls TAU's API link under a measurement that does not instrument."""
    cc = toolchain.require(target.cc, "--cc")

    def fill(folder: Path) -> None:
        unit = Unit(cc, SOURCES / "link/stand_in.c", ("-DTAU_ARCHIVE", "-g0", "-fno-sanitize=all"))
        make_archive(compile_units([unit], arch_of(target), folder), folder / "libtaucmd-api.a")

    key = [sources_digest(), toolchain.identity(cc)]
    return cache.obtain("api", key, f"idle API for {cc}", fill) / "libtaucmd-api.a"
