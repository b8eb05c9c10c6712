"""The executables that a command names, and what their files tell of how they were built."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

MIN_INSTRUCTIONS = "TAU_COMPILER_MIN_INSTRUCTION_COUNT"


@dataclass(frozen=True)
class Executable:
    built_for: str | None  # None unless `tau` linked it
    takes_runtime: bool  # it is dynamic, or has the runtime linked in
    libraries: list[str]  # those that it names itself
    static_features: list[str] | None = None  # those of the runtime inside it, if it has one
    min_instructions: int = 0


def inspect(path: Path) -> Executable | None:
    """None if `path` is not an ELF executable that we can read."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile
    from elftools.elf.segments import NoteSegment

    try:
        with path.open("rb") as file:
            segments = list(ELFFile(file).iter_segments())
            notes = [n for s in segments if isinstance(s, NoteSegment) for n in s.iter_notes()]
            dynamic = [s for s in segments if isinstance(s, DynamicSegment)]
            libraries = [tag.needed for s in dynamic for tag in s.iter_tags("DT_NEEDED")]  # type: ignore[attr-defined]
    except (OSError, ELFError):
        return None
    text = b"".join(note["n_descdata"] for note in notes if note["n_name"] == "taucmd")
    entries = dict(e.partition("=")[::2] for e in text.decode(errors="replace").split("\0"))
    takes_runtime = "TAUCMD_STATIC" in entries or any(s["p_type"] == "PT_INTERP" for s in segments)
    features = entries["TAUCMD_STATIC"].split(",") if "TAUCMD_STATIC" in entries else None
    return Executable(
        entries.get("TAUCMD_BUILT"),
        takes_runtime,
        libraries,
        features,
        int(entries.get(MIN_INSTRUCTIONS, 0)),
    )


def libraries_of(program: str) -> dict[str, str]:
    """The path that the loader would take for each name."""
    if not shutil.which("ldd"):
        return {}
    listed = os.fsdecode(subprocess.run(["ldd", program], capture_output=True).stdout)
    return dict(re.findall(r"(\S+) => (.+) \(0x", listed))


def path_of(word: str) -> str:
    return word if os.path.isfile(word) else shutil.which(word) or ""


def named_in(command: list[str]) -> dict[str, Executable]:
    """A guess, and only used for messages: any word may name the program."""
    paths = {word: path_of(word) for word in command[:200]}
    runnable = {w: Path(p) for w, p in paths.items() if p and os.access(p, os.X_OK)}
    return {word: found for word in runnable if (found := inspect(runnable[word]))}
