"""Reading the user's git repository: its commits, how they descend, and its files."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from taucmd.data.commits import Commit
from taucmd.errors import TauError

# A hook has these set. They would lead what we do in a worktree back to the user's own index.
_NAMES_A_CHECKOUT = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SUBMODULE_MODE = "160000"


def apart_from_checkout(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if name not in _NAMES_A_CHECKOUT}


def _run(folder: Path, words: Iterable[str], given: str = "") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", "--no-optional-locks", "-c", f"core.hooksPath={os.devnull}", *words],
        cwd=folder,
        env=apart_from_checkout(os.environ),
        input=given.encode(),
        capture_output=True,
    )


def git(folder: Path, *words: str, given: str = "") -> str:
    """No hook runs. `given` is its input."""
    answer = _run(folder, words, given)
    if answer.returncode:
        raise TauError(f"git {words[0]} failed: {os.fsdecode(answer.stderr).strip()}")
    return os.fsdecode(answer.stdout).removesuffix("\n")


def git_if_able(folder: Path, *words: str) -> str | None:
    answer = _run(folder, words)
    return None if answer.returncode else os.fsdecode(answer.stdout).removesuffix("\n")


def submodules_in(folder: Path, commit: str) -> dict[str, str]:
    """By its path, the commit that each is at."""
    entries = git(folder, "ls-tree", "-r", "-z", "--full-tree", commit).split("\0")
    links = (entry.partition("\t") for entry in entries if entry.startswith(_SUBMODULE_MODE))
    return {path: heading.split()[2] for heading, _, path in links}


@dataclass(frozen=True)
class Repository:
    top: Path
    here: Path  # the current folder, relative to the top

    @staticmethod
    def around_here() -> "Repository":
        if not shutil.which("git"):
            raise TauError("this needs git, which is not on PATH. Install it, or load its module.")
        answer = _run(Path.cwd(), ["rev-parse", "--show-toplevel"])
        if answer.returncode:
            said = os.fsdecode(answer.stderr).strip().removeprefix("fatal: ")
            if "not a git repository" in said:
                said = "this folder is in no git repository. Run this in your program's checkout."
            raise TauError(said)
        top = Path(os.fsdecode(answer.stdout).removesuffix("\n"))
        return Repository(top, Path.cwd().relative_to(top))

    @property
    def is_shallow(self) -> bool:
        return git(self.top, "rev-parse", "--is-shallow-repository") == "true"

    def commit(self, revision: str) -> Commit:
        asked = ("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        if revision.startswith("-") or not (found := git_if_able(self.top, *asked)):
            fix = "See: git log --oneline"
            if self.is_shallow:
                fix = "This clone is shallow. Run: git fetch --unshallow"
            raise TauError(f"git knows no commit '{revision}' here. {fix}")
        return self.commits([found])[0]

    def commits(self, ids: list[str]) -> list[Commit]:
        """In the same order."""
        if not ids:
            return []
        form = ("--format=%H%x00%s%x00%an%x00%ad%x00", "--date=short", "--encoding=UTF-8")
        listed = git(
            self.top, "rev-list", "--no-walk=unsorted", *form, "--stdin", given="\n".join(ids)
        )
        fields = os.fsencode(listed).decode(errors="replace").split("\0")[:-1]
        # Each id comes after a heading line, which rev-list adds.
        return [
            Commit(fields[at].split()[-1], *fields[at + 1 : at + 4])
            for at in range(0, len(fields), 4)
        ]

    def parents(self, *selection: str) -> dict[str, list[str]]:
        """Of the commits that `git rev-list` selects. Each comes after its parents."""
        listed = git(self.top, "rev-list", "--parents", "--topo-order", *selection, "--")
        rows = (line.split() for line in reversed(listed.splitlines()))
        return {commit: parents for commit, *parents in rows}

    def fork(self, one: str, other: str) -> str | None:
        """The last commit that both descend from."""
        return git_if_able(self.top, "merge-base", one, other)

    def between(self, earlier: Commit, later: Commit) -> list[Commit]:
        """A line from one to its descendant, with both. It follows first parents where it can."""
        parents, ids = self.parents("--ancestry-path", f"{earlier.id}..{later.id}"), [later.id]
        while ids[-1] != earlier.id:
            ids.append(next(p for p in parents[ids[-1]] if p in parents or p == earlier.id))
        return self.commits(ids[::-1])

    def merged_by(self, merge: Commit, parent: Commit) -> list[list[Commit]]:
        """For each of its other parents, the line that leads there from where they parted. One that
        shares no history with `parent` is a line by itself."""
        lines = []
        for other in self.parents("--max-count=1", merge.id)[merge.id]:
            if (fork := self.fork(parent.id, other)) is None:
                lines.append(self.commits([other]))
            elif fork != other:
                lines.append(self.between(*self.commits([fork, other])))
        return lines

    def relative(self, path: str | Path) -> Path | None:
        """To the top. None if it lies outside. A link counts where it is, not where it leads."""
        path = Path(os.path.abspath(path))
        for spelling in (path, Path(os.path.realpath(path.parent), path.name)):
            if spelling.is_relative_to(self.top):
                return spelling.relative_to(self.top)
        return Path() if os.path.realpath(path) == str(self.top) else None

    def _files(self, *words: str) -> list[Path]:
        return [Path(name) for name in git(self.top, *words).split("\0") if name]

    def tracked(self) -> set[Path]:
        """The files, those of submodules too, and the folders that hold them."""
        files = self._files("ls-files", "-z", "--recurse-submodules")
        return {*files, *(folder for file in files for folder in file.parents)}

    def untracked(self) -> list[Path]:
        """But for those that git ignores, and our own."""
        return self._files("ls-files", "-z", "--others", "--exclude-standard", "--exclude=.tau/")

    def edited(self) -> list[Path]:
        """The tracked files with changes that are not committed."""
        words = ("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames")
        return [Path(entry[3:]) for entry in git(self.top, *words).split("\0") if entry]
