"""Commits of the git repository around the current folder."""

import shutil
import subprocess

DIRTY = "-dirty"


def _git(*words: str) -> str | None:
    if not shutil.which("git"):
        return None
    answer = subprocess.run(["git", "--no-optional-locks", *words], capture_output=True, text=True)
    return answer.stdout.strip() or None


def current() -> str | None:
    """It ends in DIRTY if a tracked file has changed."""
    if not (commit := _git("rev-parse", "--verify", "--quiet", "HEAD")):
        return None
    # Unlike `git describe --dirty`, this leaves the user's index as it is.
    return commit + DIRTY if _git("status", "--porcelain", "--untracked-files=no") else commit


def named(revision: str) -> str | None:
    """In the form that `current` gives. None if git knows no such revision."""
    clean = revision.removesuffix(DIRTY)
    if clean.startswith("-"):
        return None
    commit = _git("rev-parse", "--verify", "--quiet", f"{clean}^{{commit}}")
    return commit and commit + revision[len(clean) :]
