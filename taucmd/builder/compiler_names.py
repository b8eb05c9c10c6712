"""Which programs are compilers, by their names. The wrapper uses this, so it imports little."""

import os

_COMPILERS = frozenset(
    """cc c++ CC gcc g++ gfortran f77 f95 clang clang++ flang flang-new ftn icc icpc ifort icx icpx
    ifx nvc nvc++ nvfortran pgcc pgc++ pgfortran mpicc mpicxx mpic++ mpiCC mpif77 mpif90 mpifort
    mpiicc mpiicpc mpiifort mpiicx mpiicpx mpiifx mpigcc mpigxx oshcc oshcxx oshc++ oshfort
    amdclang amdclang++ amdflang armclang armclang++ armflang""".split()  # noqa: SIM905
)
_BUILD_TOOLS = ("make", "gmake", "cmake", "ninja", "meson", "configure", "sh", "bash", "env")
CACHES = ("ccache", "sccache")  # They go before a compiler.


def is_compiler(word: str) -> bool:
    """Knows gcc-12, mpicc.mpich and x86_64-linux-gnu-gcc, but not a program called ./cc-test."""
    name = os.path.basename(word).removesuffix(".openmpi").removesuffix(".mpich")
    stem, _, version = name.rpartition("-")
    name = stem if version.replace(".", "").isdigit() else name
    return name.rpartition("-linux-gnu-")[2].rpartition("-linux-")[2] in _COMPILERS


def is_cache(word: str) -> bool:
    return os.path.basename(word) in CACHES


def is_build_tool(word: str) -> bool:
    return os.path.basename(word) in _BUILD_TOOLS


def starts_compile_line(words: list[str]) -> bool:
    return is_compiler(words[0]) or (is_cache(words[0]) and len(words) > 1)


def patterns() -> list[str]:
    """The names of this machine's compilers for fnmatch; a cross compiler is none of them."""
    machine = os.uname().machine
    prefixes = (f"{machine}-*linux-gnu-", f"{machine}-*-linux-")
    endings = ("", "-[0-9]*", ".openmpi", ".mpich")
    names = [f"{name}{ending}" for name in sorted(_COMPILERS) for ending in endings]
    gnu = [name for name in names if name.startswith(("cc", "c++", "g")) and "." not in name]
    return [*CACHES, *names, *(prefix + name for prefix in prefixes for name in gnu)]
