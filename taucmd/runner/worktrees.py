"""Checkouts of other commits beside the user's own, with their submodules.

Git notes a worktree in a folder of its own, and we remove only those notes. `git submodule update`
would change the user's configuration and use the network, so each submodule is a worktree too, of
the repository that the user already has.
"""

import os
import shutil
from pathlib import Path

from taucmd.errors import TauError
from taucmd.runner.repository import git, git_if_able, submodules_in


def _repository_of_submodule(repository: Path, checkout: Path, path: str) -> Path | None:
    """None if the user has never fetched it. Git keeps one that later commits have dropped."""
    if (repository / path / ".git").exists():
        return repository / path
    pattern = r"^submodule\..*\.path$"
    entries = git_if_able(checkout, "config", "-z", "--file=.gitmodules", "--get-regexp", pattern)
    for key, _, value in (entry.partition("\n") for entry in (entries or "").split("\0")):
        if value == path:
            name = key.removeprefix("submodule.").removesuffix(".path")
            kept = repository / git(repository, "rev-parse", "--git-path", f"modules/{name}")
            return kept if kept.is_dir() else None
    return None


def _where_git_runs(repository: Path) -> list[str]:
    """A dropped submodule's repository still names the folder that it was checked out in."""
    return [] if (repository / ".git").exists() else ["--git-dir=.", "--work-tree=."]


def add(repository: Path, commit: str, checkout: Path) -> list[str]:
    """Returns the submodules that stay empty, as the user has never fetched them."""
    where = _where_git_runs(repository)
    git(repository, *where, "worktree", "add", "--force", "--detach", str(checkout), commit)
    empty = []
    for path, at in submodules_in(checkout, commit).items():
        if not (source := _repository_of_submodule(repository, checkout, path)):
            empty.append(path)
        elif git_if_able(source, *_where_git_runs(source), "cat-file", "-e", at) is None:
            raise TauError(f"the submodule {path} lacks commit {at}. Run: git -C {path} fetch")
        else:
            empty += (f"{path}/{inner}" for inner in add(source, at, checkout / path))
    return empty


def _notes_on(link: Path) -> Path | None:
    """The folder in which git notes the worktree that has this `.git` file. None if it is not one,
    or if the notes are on another worktree, as in a copy of a project."""
    if not link.is_file():
        return None
    notes = link.parent / os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    if notes.parent.name != "worktrees" or not (notes / "gitdir").is_file():
        return None
    noted = notes / os.fsdecode((notes / "gitdir").read_bytes()).rstrip("\n")
    return notes if noted.resolve() == link.resolve() else None


def remove_all_in(folder: Path) -> None:
    """And the folder itself. `git worktree prune` would also forget worktrees of the user's, such
    as one on a disk that is not mounted."""
    for parent, folders, files in os.walk(folder):
        for inner in (Path(parent, name) for name in folders):
            if not inner.is_symlink() and not os.access(inner, os.R_OK | os.W_OK | os.X_OK):
                inner.chmod(0o700)
        if ".git" in files and (notes := _notes_on(Path(parent, ".git"))):
            shutil.rmtree(notes, ignore_errors=True)
            if not any(notes.parent.iterdir()):
                notes.parent.rmdir()
    shutil.rmtree(folder, ignore_errors=True)
