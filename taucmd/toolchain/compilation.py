"""Compiling the runtime's own C sources."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from taucmd import event_kinds
from taucmd.settings.target import Target
from taucmd.toolchain.compilers import run_tool, version

SOURCES = Path(__file__).parent.parent / "runtime"

_FLAGS = (
    *("-std=gnu11", "-O2", "-g", "-fPIC", "-fvisibility=hidden", "-pthread", "-D_GNU_SOURCE"),
    # Hooks run before TLS exists, on stacks of any alignment, and must never resolve lazily.
    *("-fno-stack-protector", "-U_FORTIFY_SOURCE", "-fno-plt", "-fasynchronous-unwind-tables"),
    # finishing/symbols.py knows our own frames by this prefix.
    f"-fdebug-prefix-map={SOURCES}=/taucmd-runtime",
    *event_kinds.as_compiler_flags(),
)


@dataclass(frozen=True)
class Unit:
    compiler: str
    source: Path
    flags: tuple[str, ...] = ()


def arch_of(target: Target) -> str:
    return "x86_64" if target.arch == "x86_64" else "generic"


def extra_flags() -> list[str]:
    """The user's own flags for the runtime; CI makes warnings errors with them."""
    return shlex.split(os.environ.get("TAUCMD_CFLAGS", ""))


@cache
def sources_digest() -> str:
    """Covers the C sources and the Python that says how to build them."""
    digest = hashlib.sha256()
    package = SOURCES.parent
    scripts = [package / name for name in ("taucmd_regions.py", "launchers.py", "event_kinds.py")]
    for folder in ("runtime", "builder", "features", "toolchain"):
        scripts += (package / folder).rglob("*.py")
    sources = (path for path in SOURCES.rglob("*.[chSj]*") if path.suffix != ".pyc")
    for path in sorted([*sources, *scripts]):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def from_template(name: str, folder: Path, **values: object) -> Path:
    import jinja2

    text = (SOURCES / f"{name}.j2").read_text()
    template = jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True)
    output = folder / Path(name).name
    output.write_text(template.render(**values))
    return output


def _command(compiler: str) -> list[str]:
    if version(compiler).startswith(("nvc", "pgc")):
        return [compiler, "-noswitcherror"]  # Else it stops at an option of gcc's that it lacks.
    if "oneAPI" in version(compiler):
        # Else it calls Intel's own memcpy, and takes liberties with floating point.
        return [compiler, "-no-intel-lib", "-fp-model=precise"]
    return [compiler]


def compile_units(units: Sequence[Unit], arch: str, folder: Path) -> list[Path]:
    def compile_one(unit: Unit) -> Path:
        output = folder / f"{unit.source.parent.name.split('-')[0]}-{unit.source.stem}.o"
        flags = (*_FLAGS, *extra_flags(), *unit.flags)
        includes = (f"-I{SOURCES}", f"-I{SOURCES / 'arch' / arch}")
        run_tool([*_command(unit.compiler), *flags, *includes, "-c", unit.source, "-o", output])
        return output

    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        return list(pool.map(compile_one, units))


def link_library(compiler: str, objects: Sequence[Path], output: Path, *more: str) -> None:
    """A compiler's own libraries stay out: the program may run where they cannot be found."""
    options = ["-shared", "-pthread", f"-Wl,-soname,{output.name}", "-Wl,-z,now"]
    options += ["-Wl,--as-needed", "-static-libgcc", *extra_flags()]
    run_tool([*_command(compiler), *options, *objects, "-o", output, *more])
    for path in objects:
        path.unlink()


def make_archive(objects: Sequence[Path], output: Path) -> None:
    run_tool(["ar", "rcs", output, *objects])
    for path in objects:
        path.unlink()
