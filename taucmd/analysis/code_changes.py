"""How the hot code of two runs differs: in its flags, and in its text."""

import difflib
import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from taucmd.data.code import Build

T = TypeVar("T")


class SourceChange(NamedTuple):
    file: str
    diff: list[str]  # unified, without its heading


def _pairs(before: Mapping[str, T], after: Mapping[str, T]) -> Iterator[tuple[str, T, T]]:
    """A file is known by its path, or else by a name that no other has."""
    for path, value in after.items():
        name = os.path.basename(path)
        was, now = ([p for p in side if os.path.basename(p) == name] for side in (before, after))
        if path in before:
            yield name, before[path], value
        elif len(was) == len(now) == 1:
            yield name, before[was[0]], value


def of_builds(before: list[Build], after: list[Build]) -> list[tuple[str, str, str]]:
    """What differed, before and after. Files with the same change share a row."""
    files: dict[tuple[str, str, str], list[str]] = {}
    for name, was, now in _pairs(
        *({each.source: each for each in side} for side in (before, after))
    ):
        if was.compiler != now.compiler:
            files.setdefault(("compiler", was.compiler, now.compiler), []).append(name)
        if was.flags is not None and now.flags is not None and was.flags != now.flags:
            change = ("flags", " ".join(was.flags) or "-", " ".join(now.flags) or "-")
            files.setdefault(change, []).append(name)
    return [(f"{what} of {', '.join(names)}", a, b) for (what, a, b), names in files.items()]


def of_sources(before: Mapping[str, str], after: Mapping[str, str]) -> list[SourceChange]:
    return [
        SourceChange(
            name, [*difflib.unified_diff(was.split("\n"), now.split("\n"), n=2, lineterm="")][2:]
        )
        for name, was, now in _pairs(before, after)
        if was != now
    ]
