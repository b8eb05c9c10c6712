"""Finding compilers, and asking them what they are."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from taucmd.errors import TauError, UsageError
from taucmd.settings.target import FAMILIES, Target

_SERIAL = ("cc", "cxx", "fc")
_MPI = ("mpi_cc", "mpi_cxx", "mpi_fc")
_MPI_FAMILIES = (
    ("mpicc", "mpicxx", "mpif90"),
    ("mpiicx", "mpiicpx", "mpiifx"),
    ("mpiicc", "mpiicpc", "mpiifort"),
)


def probe(command: Sequence[str | Path], source: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a tool for its answer, which may be no."""
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(
        command, input=source, capture_output=True, text=True, errors="replace", env=environment
    )


class BuildError(TauError):
    """A compiler or another tool refused a step of ours."""

    def __init__(self, command: Sequence[str | Path], said: str) -> None:
        lines = said.splitlines()
        self.reason = next((line for line in lines if "error" in line), "nothing")
        last_lines = "\n".join(lines[-15:])
        super().__init__(
            f"cannot build the runtime with {command[0]}. Check it with `tau doctor`, or choose "
            f"another with `tau target edit`.\n$ {shlex.join(map(str, command))}\n{last_lines}"
        )


def run_tool(command: Sequence[str | Path], source: str = "") -> subprocess.CompletedProcess[str]:
    """Runs a tool that has to succeed."""
    result = probe(command, source)
    if result.returncode:
        raise BuildError(command, result.stderr)
    return result


@cache
def version(compiler: str) -> str:
    lines = probe([compiler, "--version"]).stdout.strip().splitlines()
    return lines[0] if lines else "unknown version"


def defined_symbols(library: str) -> set[str]:
    """A versioned one is there both as NAME and as NAME@VERSION."""
    table = [] if library.endswith(".a") else ["-D"]
    lines = probe(["nm", "--no-sort", "--defined-only", *table, library]).stdout.splitlines()
    names = {line.split()[-1].replace("@@", "@") for line in lines if line}
    return names | {name.partition("@")[0] for name in names}


def library_of(symbol: str, compiler: str, program: str, folder: Path) -> str:
    """Asks the linker where a symbol that `program` uses comes from."""
    (folder / "probe.c").write_text(program)
    answer = run_tool([compiler, folder / "probe.c", f"-Wl,-y,{symbol}", "-o", folder / "probe"])
    (folder / "probe").unlink()
    pattern = rf"(?m)(?:^|: )(/[^:(\n]+)(?:\(.*\))?: (?:shared )?definition of {symbol}"
    if not (match := re.search(pattern, answer.stdout + answer.stderr)):
        raise TauError(f"cannot tell which library {compiler} takes {symbol} from. See: tau doctor")
    return match[1]


def require(compiler: str | None, flag: str) -> str:
    if not compiler or not shutil.which(compiler):
        cause = f"the compiler {compiler} is gone" if compiler else "the target has no compiler"
        raise TauError(f"{cause}. Install or load one, then run: tau target edit {flag} COMPILER")
    return compiler


def identity(compiler: str, is_mpi: bool = False) -> list[object]:
    """Changes when the compiler does: by an upgrade, or by a module that redirects a wrapper."""
    file = os.stat(compiler)
    shown = probe([compiler, "-show"]).stdout if is_mpi else ""
    modules = os.environ.get("LOADEDMODULES", "") if is_mpi and not shown else ""
    return [os.path.realpath(compiler), file.st_mtime_ns, version(compiler), shown, modules]


def _locate(name: str) -> str | None:
    # Symbolic links stay: Open MPI's wrappers and clang go by the name they are called by.
    found = shutil.which(name)
    return os.path.abspath(found) if found else None


def _siblings(compiler: str, families: Sequence[tuple[str, ...]]) -> list[str | None]:
    """The C++ and Fortran compilers beside a C compiler: mpicc.mpich has mpicxx.mpich."""
    folder, name = os.path.split(compiler)
    for c_name, *others in families:
        if c_name in name:
            return [_locate(os.path.join(folder, name.replace(c_name, o, 1))) for o in others]
    return [None, None]


def _family_of(compiler: str) -> str:
    text = probe([compiler, "--version"]).stdout
    marks = {"Intel": "Intel", "NVIDIA": "NVHPC", "Cray": "Cray", "clang": "LLVM", "Free": "GNU"}
    return next((family for mark, family in marks.items() if mark in text), "System")


def _given_compilers(values: Mapping[str, Any]) -> dict[str, str]:
    given = {}
    for key in (*_SERIAL, *_MPI, "shmem_cc", "python_interpreter"):
        if key in values:
            if not (path := _locate(values[key])):
                flag = "--" + key.replace("_", "-")
                raise TauError(
                    f"no program '{values[key]}' for {flag}. Load its module, or give its path."
                )
            given[key] = path
    return given


class _Package(NamedTuple):
    """Software that a target names by its folder."""

    title: str
    header: str  # which it is known by
    variables: tuple[str, ...]  # that modules set to the folder
    program: str  # in its bin/
    usual: tuple[str, ...] = ()

    def is_in(self, folder: str) -> bool:
        return bool(folder) and os.path.isfile(os.path.join(folder, "include", self.header))

    def installed(self) -> str | None:
        home = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which(self.program) or "/")))
        named = (os.environ.get(variable, "") for variable in self.variables)
        return next(filter(self.is_in, (*named, home, *self.usual)), None)


_PACKAGES = {
    "jdk": _Package("a JDK", "jvmti.h", ("JAVA_HOME",), "javac"),
    "papi": _Package(
        "PAPI", "papi.h", ("PAPI_DIR", "PAPI_ROOT"), "papi_avail", ("/usr", "/usr/local")
    ),
    "cuda_toolkit": _Package(
        "a CUDA toolkit", "cuda.h", ("CUDA_HOME", "CUDA_PATH"), "nvcc", ("/usr/local/cuda", "/usr")
    ),
    "rocm_path": _Package(
        "ROCm with rocprofiler-sdk",
        "rocprofiler-sdk/rocprofiler.h",
        ("ROCM_PATH", "ROCM_HOME"),
        "hipcc",
        ("/opt/rocm", "/usr"),
    ),
}


def _given_packages(values: Mapping[str, Any]) -> dict[str, str]:
    for key, package in _PACKAGES.items():
        if key in values and not package.is_in(values[key]):
            raise TauError(
                f"{values[key]} is not {package.title}: it has no include/{package.header}. "
                f"Give the folder that {package.variables[0]} would name."
            )
    return {key: os.path.abspath(values[key]) for key in _PACKAGES if key in values}


def tau_home(target: Target) -> Path:
    """The folder with bin/ and lib/ of a site's TAU. TAU installs one for each architecture."""
    root = Path(target.tau)
    for folder in (root, root / os.uname().machine, *sorted(root.glob("*"))):
        if (folder / "bin/tau_exec").exists():
            return folder
    raise TauError(
        f"{root} is not a TAU installation: it has no bin/tau_exec, nor ARCH/bin/tau_exec. Give "
        "TAU's folder."
    )


def detect(values: Mapping[str, Any], base: Target | None = None) -> Target:
    """A target with the given settings, and for the rest those of `base` or of this machine."""
    machine = platform.machine()
    if values.get("arch", machine) not in (machine, "generic"):
        raise UsageError(
            f"cannot build for '{values['arch']}' on this machine. Use --arch {machine} or generic."
        )
    given = _given_compilers(values) | _given_packages(values)
    found: dict[str, Any] = base.given() if base else {"arch": machine, "follow_path": True}
    if any("/" in values.get(key, "") for key in (*_SERIAL, *_MPI)):
        found["follow_path"] = False
    # On a Cray, cc, CC and ftn stand for the loaded compilers, and link MPI by themselves.
    on_cray = not base and "CRAYPE_VERSION" in os.environ and bool(_locate("ftn"))
    family = values.get("compilers") or ("Cray" if on_cray and "cc" not in given else None)
    cc = given.get("cc")
    if not cc and (family or not base):
        names = [FAMILIES[family][0]] if family else [names[0] for names in FAMILIES.values()]
        cc = next(filter(None, map(_locate, names)), None)
        if family and not cc:
            raise TauError(
                f"no {family} compiler '{names[0]}'. Load its module, or give --cc PATH."
            )
    if cc:
        family = family or _family_of(cc)
        cxx, fc = _siblings(cc, [FAMILIES[family], FAMILIES["System"]])
        found |= {"compilers": family, "cc": cc, "cxx": cxx, "fc": fc or _locate("gfortran")}
    mpi_cc = given.get("mpi_cc") or (cc if family == "Cray" else None)
    if not mpi_cc and not base:
        mpi_cc = next(filter(None, (_locate(names[0]) for names in _MPI_FAMILIES)), None)
    if mpi_cc:
        siblings = _siblings(mpi_cc, [*_MPI_FAMILIES, FAMILIES["Cray"]])
        found |= dict(zip(_MPI, [mpi_cc, *siblings], strict=True))
    if not base:
        found |= {"python_interpreter": _locate("python3"), "shmem_cc": _locate("oshcc")}
        found |= {key: package.installed() for key, package in _PACKAGES.items()}
    target = Target.checked({**found, **values, **given})
    if values.get("tau"):
        tau_home(target)
    return target


def as_loaded(target: Target) -> Target:
    """The target with the compilers that PATH gives now, if it follows that."""
    swapped = {}
    for key in ("cc", "mpi_cc") if target.follow_path else ():
        was = getattr(target, key)
        now = was and _locate(os.path.basename(was))
        if now and not (os.path.exists(was) and os.path.samefile(was, now)):
            swapped[key] = now
    return detect(swapped, target) if swapped else target


def describe(target: Target) -> dict[str, str]:
    """The toolchain, for a trial's record."""
    paths = {key: getattr(target, key) for key in (*_SERIAL, "mpi_cc")}
    return {
        key: f"{path}: {version(path)}"
        for key, path in paths.items()
        if path and shutil.which(path)
    }
