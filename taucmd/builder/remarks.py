"""Flags that have a compiler write down why it left a loop scalar.

The compiler records its flags in the debug information, and so also the path of that file. The
wrapper runs this for every source file: keep it light.
"""

import os
import zlib

from taucmd.builder.compile_line import CompileLine

_USERS_OWN = ("-fopt-info", "-fsave-optimization-record", "-foptimization-record", "-gno-record")


def flags_for(line: CompileLine, family: str, folder: str) -> list[str]:
    """`family` is gcc or clang."""
    sources = [words[0] for kind, words in line.parts if kind == "source"]
    if not sources or any(option.startswith(_USERS_OWN) for option in line.options):
        return []
    recording = ["-grecord-command-line"] if family == "clang" else []
    is_optimized = any(option.startswith("-O") and option != "-O0" for option in line.options)
    # Spaces would make the recorded flags ambiguous. clang takes one file for all its sources.
    if not is_optimized or len(folder.split()) > 1 or (family == "clang" and sources[1:]):
        return recording
    key = zlib.crc32(ascii([os.getcwd(), line.parts]).encode())
    path = os.path.join(folder, f"{key:08x}")
    try:
        os.makedirs(folder, exist_ok=True)
        open(path, "wb").close()  # gcc appends.
    except OSError:
        return recording
    if family == "gcc":
        return [f"-fopt-info-vec-missed-optimized={path}"]
    passes = "-foptimization-record-passes=loop-vectorize"
    return [*recording, "-fsave-optimization-record", f"-foptimization-record-file={path}", passes]
