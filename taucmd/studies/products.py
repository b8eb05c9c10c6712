"""Keeps the programs and libraries of each build, so that going back to it takes no new build.

Only those are ever put back: any other file may be the user's own work. If the builds differ in
another file that a run could read, or if we cannot see what they write, they are repeated.
"""

import contextlib
import hashlib
import os
import re
import shutil
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from pathlib import Path

from taucmd.launchers import is_launcher
from taucmd.toolchain import executables

_NOT_SEARCHED = {".tau", ".git", ".hg", ".svn"}
_SYSTEM_FOLDERS = ("/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/opt/")
_MOST_FILES = 50_000
SOURCE = re.compile(
    r".*(\.(c|cc|cpp|cxx|cu|hip|h|hh|hpp|cuh|inc|f|f90|f95|f03|f08|mk|cmake)"
    r"|/(gnu)?makefile|/CMakeLists\.txt)",
    re.IGNORECASE,
)
# What only compilers and build systems read.
_BY_PRODUCT = re.compile(
    r".*(\.(o|a|lo|la|lai|d|Po|Plo|mod|smod|s|gch|pch|log|ninja)"
    r"|/(CMakeFiles/.*|CMakeCache\.txt|compile_commands\.json|config\.status|\.ninja_\w+|\.depend))"
)

_Signature = tuple[int, int, int]  # when a file was written, its size and its inode
_Listing = dict[str, _Signature]


def files_here() -> list[str] | None:
    """Those in and below this folder, or None if they are too many to watch."""
    found: list[str] = []
    for folder, folders, names in os.walk(os.getcwd()):
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
        found += (os.path.join(folder, name) for name in names)
        if len(found) > _MOST_FILES:
            return None
    return found


def words_of(command: list[str]) -> list[str]:
    """With those inside the text of an `sh -c`."""
    return [*command, *(part for word in command for part in re.findall(r"[\w./+@=-]+", word))]


def is_program(path: str) -> bool:
    """An executable or a shared library."""
    with contextlib.suppress(OSError):
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as file:
                head = file.read(18)
            return head[:4] == b"\x7fELF" and head[16:] in (b"\2\0", b"\3\0")
    return False


def _with_libraries(programs: list[str]) -> set[str]:
    libraries = (path for each in programs for path in executables.libraries_of(each).values())
    return set(map(os.path.realpath, (*programs, *libraries)))


def _listing(paths: set[str]) -> _Listing:
    found = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            found[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return found


def _beginning(path: str, size: int) -> str | None:
    """A digest of a file's first bytes, or where a link leads."""
    if os.path.islink(path):
        return os.readlink(path)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(min(size, 1 << 20)):
            digest.update(block)
            size -= len(block)
    return digest.hexdigest()


def _is_the_systems(path: str) -> bool:
    """An upgrade may write it while we build, and must never be undone."""
    return path.startswith(_SYSTEM_FOLDERS) and not Path(path).is_relative_to(os.getcwd())


def _is_by_product(path: str) -> bool:
    return bool(_BY_PRODUCT.fullmatch(path) or SOURCE.fullmatch(path))


@dataclass(frozen=True)
class _Kept:
    """The files as a build left them."""

    listing: _Listing
    digests: dict[str, str | None]  # of those that some build had written by then
    programs: set[str]  # of which we have a copy, named by its digest


class Products:
    def __init__(self, folder: Path) -> None:
        self._folder = folder  # for the copies
        self._kept: dict[Hashable, _Kept] = {}
        self._named: set[str] = set()  # what the commands name or load, wherever that is
        self._loaded: set[str] = set()  # the programs and libraries among those
        self._written: set[str] = set()  # by any build
        self._sees_all = True
        self.last_changed_nothing = False

    def _watched(self) -> set[str]:
        here = files_here() if self._sees_all else None
        self._sees_all = here is not None
        return {*(here or ()), *self._named}

    def _find_named(self, command: list[str]) -> None:
        words = [word for word in words_of(command) if "\0" not in word]
        names = (word for word in executables.named_in(words) if not is_launcher(word))
        self._loaded |= _with_libraries(list(map(executables.path_of, names)))
        self._named |= {*self._loaded, *map(os.path.abspath, words), *map(os.path.realpath, words)}

    @contextlib.contextmanager
    def watching(self, command: list[str]) -> Iterator[None]:
        """For a build, after which this command is to run."""
        self._find_named(command)
        named, before = set(self._named), _listing(self._watched())
        yield
        self._find_named(command)
        after = _listing(self._watched())
        # A library that we learn of only now, such as libc, need not have been written.
        paths = {*before, *after.keys() - (self._named - named)}
        changed = {p for p in paths if before.get(p) != after.get(p) and not os.path.isdir(p)}
        self._written |= changed
        self.last_changed_nothing = self._sees_all and not changed

    def keep(self, build: Hashable) -> None:
        listing = _listing(self._watched())
        paths = {path for path in self._written & listing.keys() if not _is_by_product(path)}
        with contextlib.suppress(OSError):  # Without room for copies, builds are repeated.
            digests = {path: _beginning(path, listing[path][1]) for path in paths}
            programs = {path for path in paths if is_program(path) and not _is_the_systems(path)}
            for path in programs:
                shutil.copy(path, self._folder / str(digests[path]))
            self._kept[build] = _Kept(listing, digests, programs)

    def obstacle(self, build: Hashable) -> str:
        """Why a build that was made cannot be put back, if it cannot."""
        if not self._sees_all:
            return "this folder has too many files to see what it writes"
        if self._written.isdisjoint(self._loaded):
            return "the command names no program that it writes"
        if not (kept := self._kept.get(build)):
            return "its programs could not be copied"
        for path in sorted(self._written - kept.programs):
            if path in kept.listing and not _is_by_product(path):
                # A file that has only grown is a log.
                now = _beginning(path, kept.listing[path][1])
                if now is None or now != kept.digests.get(path):
                    return f"the builds also differ in {os.path.relpath(path)}"
        return ""

    def put_back(self, build: Hashable) -> None:
        """Each file gets its old time too, so that `make` sees which objects are newer."""
        kept = self._kept[build]
        now = _listing(kept.programs)
        for path in kept.programs:
            if now.get(path) != kept.listing[path]:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                draft = shutil.copy(self._folder / str(kept.digests[path]), f"{path}.{os.getpid()}")
                os.utime(draft, ns=(kept.listing[path][0],) * 2)
                os.replace(draft, path)

    @property
    def has_by_products(self) -> bool:
        """Such as objects, which are those of the last build, whatever was put back."""
        return any(map(_is_by_product, self._written))

    @property
    def are_all_alike(self) -> bool:
        """Whether several builds gave the very same programs, and nothing else that differs."""
        programs = [{kept.digests[path] for path in kept.programs} for kept in self._kept.values()]
        are_equal = len(programs) > 1 and programs.count(programs[0]) == len(programs)
        return are_equal and not any(map(self.obstacle, self._kept))
