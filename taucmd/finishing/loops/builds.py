"""How a file was compiled, and why its compiler left a loop scalar."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from taucmd.binary.program import Producer
from taucmd.data.code import Build

# builder/remarks.py adds these.
_REMARKS_FLAG = re.compile(r"(?:-fopt-info-vec\S*|-foptimization-record-file)=(\S+)")
_SHAPES_CODE = re.compile(r"-(O|f|m|x[A-Z]|ax|q)")
_SAYS_NOTHING = re.compile(
    r"-f(opt-info|(save-)?optimization-record|asynchronous-unwind|intrinsic-modules|pre-include"
    r"|\w+-prefix-map|diagnostics)|-mno-"
)
_GCC_REMARK = re.compile(r"(.+?):(\d+):\d+: (?:missed|optimized): +(.*)")
# The first is about a copy of the loop. The second is only why the last and narrowest of the
# vectors that gcc tried did not do.
_NO_REASON = re.compile("already vectorized|no vectype for stmt")
_CLANG_PLACE = re.compile(r"DebugLoc: *\{ File: '?(.+?)'?,\s+Line: (\d+)")
_CLANG_PART = re.compile(r"(?m)^  - \w+: +'?(.*?)'?$")
_CLOCK_SLACK_SECONDS = 1


class _Remark(NamedTuple):
    file_name: str
    line: int
    text: str


def build_of(producer: Producer) -> Build:
    """gcc records its flags unless it is told not to, and clang only when it is told to."""
    compiler, dash, rest = producer.text.partition(" -")
    compiler = compiler.partition(" /")[0]  # clang records its whole command.
    words = f"-{rest}".split()
    flags = [word for word in words if _SHAPES_CODE.match(word) and not _SAYS_NOTHING.match(word)]
    arch = next((word for word in flags if word.startswith("-march=")), "")
    if arch and any(word.startswith("-mno-") for word in words):  # -march=native, spelled out
        flags = [word for word in flags if not re.match(r"-m(?!arch=|tune=|prefer)", word)]
    return Build(producer.source, compiler, flags if dash else None)


def _from_gcc(text: str) -> Iterator[_Remark]:
    """The reason follows the remark that names the loop, and can have another line."""
    loop = None
    for file, line, said in _GCC_REMARK.findall(text):
        if said.startswith("couldn't vectorize loop"):
            loop = os.path.basename(file), int(line)
        elif "possible aliasing" in said:
            yield _Remark(os.path.basename(file), int(line), said)
        elif _NO_REASON.search(said):
            loop = None
        elif loop:
            # What follows a colon is a statement in gcc's own language.
            reason = said.removeprefix("not vectorized: ").partition(": ")[0]
            yield _Remark(*loop, re.split(r" [*\w]*_\d| MEM\b", reason)[0].rstrip("."))
            loop = None


def _from_clang(text: str) -> Iterator[_Remark]:
    for record in text.split("--- !"):
        if record.startswith("Analysis") and (place := _CLANG_PLACE.search(record)):
            said = "".join(_CLANG_PART.findall(record)).removeprefix("loop not vectorized: ")
            yield _Remark(os.path.basename(place[1]), int(place[2]), said.replace("''", "'"))


@cache
def _remarks_in(path: str, linked_at: float) -> list[_Remark]:
    """A file that is newer than the program is from a later build."""
    try:
        if not os.path.isfile(path) or os.path.getmtime(path) > linked_at + _CLOCK_SLACK_SECONDS:
            return []
        text = Path(path).read_text("utf-8", "replace")
    except OSError:
        return []
    return list(_from_clang(text) if text.startswith("---") else _from_gcc(text))


def remark_on(producer: Producer, linked_at: float, file: str, lines: range) -> str:
    """The first about these lines."""
    flag = _REMARKS_FLAG.search(producer.text)
    remarks = _remarks_in(flag[1], linked_at) if flag else []
    name = os.path.basename(file)
    found = [each for each in remarks if each.file_name == name and each.line in lines]
    return min(found, key=lambda each: each.line).text if found else ""
