"""Which files a bisect's commands use: those of each commit, and inputs from the user's checkout.

Inputs are copied, as a program could write through a link. They arrive after the build, so that
nothing which the user built can pass for a commit's own.
"""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from taucmd import launchers
from taucmd.analysis.wording import size
from taucmd.errors import TauError, UsageError, warn
from taucmd.location import FOLDER
from taucmd.runner.repository import Repository

_SCRIPTS = (".py", ".sh", ".jar")
_LARGE = 100_000_000  # bytes, to copy for each commit
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n")
_INTERPRETER = re.compile(
    r"(python|pypy|perl|ruby|java|julia|node|Rscript|[bdkzc]?a?sh|make)[\d.]*"
)
# A generated one names the user's own folders, and would build there.
_BUILD_RULES = ("Makefile", "build.ninja", "CMakeCache.txt")
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONPATH")


def is_interpreter(program: str) -> bool:
    """It may run a commit's code though no word of the command names it."""
    return bool(_INTERPRETER.fullmatch(os.path.basename(program)))


def is_tool(program: str) -> bool:
    """One that may come from an environment inside the user's checkout."""
    name = os.path.basename(program)
    return is_interpreter(name) or launchers.is_launcher(name) or name in launchers.passers()


def paths_in(words: list[str]) -> list[str]:
    """Whatever could be a path: each word, and the parts of --in=FILE, -IDIR or a shell's text."""
    parts = (part for word in words for part in re.split(r"""[\s=:,;&|<>()'"]+""", word))
    texts = (re.sub(r"^-[A-Za-z](?=/)", "", text) for text in (*words, *parts))
    return [text for text in dict.fromkeys(texts) if text]


def _is_compiled(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(8).startswith(_COMPILED)


def _files_in(path: Path) -> Iterator[Path]:
    """Links count as files, and are not followed. Git's folders and ours are left out."""
    if path.is_symlink() or path.is_file():
        yield path
    elif path.is_dir() and path.name not in (".git", FOLDER):
        for entry in sorted(path.iterdir()):
            if entry.name != ".git":
                yield from _files_in(entry)


class Files:
    def __init__(
        self, repository: Repository, command: list[str], build: str | None, asked: list[str]
    ) -> None:
        """`asked` has the paths of --copy. Refuses commands that name the user's own checkout."""
        self._repository, self._tracked = repository, repository.tracked()
        self._in_command = paths_in(command)
        self._assigned = dict(re.findall(r"(\w+)=(\S+)", " ".join(command)))
        in_build = paths_in([build]) if build else []
        self._refuse_checkout(self._in_command, is_build=False)
        self._refuse_checkout(in_build, is_build=True)

        self.asked = [file for text in asked for file in self._asked_for(text)]
        # A folder that the build names is where its products are.
        self._for_build = self._named([text for text in in_build if os.path.isfile(text)])
        self._for_runs = self._named(self._in_command)
        others = [file for file in repository.untracked() if self._is_data(file)]
        self._has_too_many = self._size(others) > _LARGE
        self._unasked = [] if self._has_too_many else others

    def _size(self, files: list[Path]) -> int:
        return sum(self._source(file).lstat().st_size for file in files)

    def _source(self, file: Path) -> Path:
        return self._repository.top / file

    def _is_data(self, file: Path) -> bool:
        """Git lists a repository inside this one as a folder."""
        source = self._source(file)
        is_readable = source.is_file() and os.access(source, os.R_OK)
        return (source.is_symlink() or is_readable) and not _is_compiled(source)

    def is_in_checkout(self, path: str) -> bool:
        """Whether that absolute path is of a file that git tracks, in the user's own checkout."""
        return os.path.isabs(path) and self._repository.relative(path) in self._tracked

    def _refuse_checkout(self, texts: list[str], is_build: bool) -> None:
        """Data that git does not track may be named by its absolute path."""
        expanded = (os.path.expanduser(re.sub(r"^\$\{?HOME\}?/", "~/", text)) for text in texts)
        for text in filter(os.path.isabs, expanded):
            inside = self._repository.relative(text)
            if inside is None or is_tool(text):
                continue
            is_program = os.path.isfile(text) and (
                os.access(text, os.X_OK) or text.endswith(_SCRIPTS)
            )
            if is_build or is_program or inside in self._tracked or _is_compiled(Path(text)):
                own = os.path.relpath(self._source(inside))
                raise UsageError(
                    f"{text} is in your own checkout, so all commits would share it. Each has a "
                    f"worktree of its own. Write it as {own if own[0] == '.' else f'./{own}'}"
                )

    def _asked_for(self, text: str) -> list[Path]:
        if not os.path.lexists(text):
            raise UsageError(f"--copy: there is no {text}. Check the path.")
        if (inside := self._repository.relative(text)) is None:
            raise UsageError(f"--copy: {text} is outside the repository. Use its absolute path.")
        return [file.relative_to(self._repository.top) for file in _files_in(self._source(inside))]

    def _named(self, texts: list[str]) -> list[Path]:
        """The untracked files among these, or in folders among these, even if git ignores them."""
        found: list[Path] = []
        for text in texts:
            inside = None if os.path.isabs(text) else self._repository.relative(text)
            is_input = inside not in self._tracked and inside != self._repository.here
            if inside and is_input and os.path.lexists(text):
                found += (f for f in _files_in(self._source(inside)) if not _is_compiled(f))
        return [file.relative_to(self._repository.top) for file in found]

    def state(self) -> list[tuple[str, int, int]]:
        """Of the files that were named. A bisect is not continued if one of them has changed."""
        named = sorted({*self.asked, *self._for_build, *self._for_runs})
        states = ((str(file), self._source(file).lstat()) for file in named)
        return [(name, state.st_size, state.st_mtime_ns) for name, state in states]

    def warn_of_traps(self, environment: dict[str, str]) -> None:
        if edited := [file for file in self._repository.edited() if file not in self.asked]:
            first = os.path.relpath(self._source(edited[0]))
            more = f" and {len(edited) - 1} more" if edited[1:] else ""
            warn(
                f"your uncommitted changes to {first}{more} are left out. To give every commit "
                f"your version of a file, add: --copy {shlex.quote(first)}"
            )
        if self._has_too_many:
            warn(
                f"your untracked files are over {size(_LARGE)}, so commits get only those that a "
                "command names. If the program reads others, add: --copy PATH"
            )
        if (named := self._size(self._for_runs)) > _LARGE:
            warn(
                f"the command names {size(named)} of untracked files, which are copied for each "
                "commit. To use one where it is, write its absolute path."
            )
        for name in _SEARCH_PATHS:
            entries = filter(os.path.isabs, (environment | self._assigned).get(name, "").split(":"))
            if entry := next(filter(self._repository.relative, entries), None):
                warn(
                    f"{name} has {entry}, in your own checkout, so every commit would load the "
                    "same code from there. If that code is under test, make the path relative."
                )

    def _copy(self, file: Path, checkout: Path) -> None:
        source, target = self._source(file), checkout / file
        if not target.parent.resolve().is_relative_to(checkout.resolve()):
            return  # The commit has a link there, and what it leads to is not ours.
        if not os.path.lexists(source):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if not source.is_symlink():
            shutil.copy2(source, target)
        elif inside := self._repository.relative(source.resolve()):
            target.symlink_to(checkout / inside)
        else:
            target.symlink_to(source.resolve())

    def _copy_missing(self, files: list[Path], checkout: Path) -> None:
        for file in files:
            if not os.path.lexists(checkout / file):
                self._copy(file, checkout)

    def copy_for_build(self, checkout: Path) -> None:
        for file in self.asked:
            self._copy(file, checkout)
        self._copy_missing(self._for_build, checkout)

    def copy_for_runs(self, checkout: Path) -> None:
        files = (*self._for_runs, *self._unasked)
        self._copy_missing([file for file in files if file.name not in _BUILD_RULES], checkout)

    def names_something_of(self, checkout: Path) -> bool:
        """Whether the command names a file that the commit has or has built, or a folder of it."""
        copied = {str(checkout / file) for file in (*self._for_runs, *self.asked)}
        relative = (text for text in self._in_command if not os.path.isabs(text))
        paths = (os.path.normpath(checkout / self._repository.here / text) for text in relative)
        return any(os.path.exists(path) and path not in copied for path in paths)

    def refuse_what_is_out_of_reach(self, checkout: Path) -> None:
        """A worktree does not have the checkout's neighbours."""
        for text in self._in_command:
            is_neighbour = text.startswith("../") and self._repository.relative(text) is None
            there = os.path.normpath(checkout / self._repository.here / text)
            if is_neighbour and os.path.exists(text) and not os.path.exists(there):
                raise TauError(
                    f"{text} is outside the repository, so a worktree does not have it. Write it "
                    f"as {os.path.abspath(text)}"
                )
