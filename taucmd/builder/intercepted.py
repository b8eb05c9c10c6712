"""What a compiler becomes under `tau build`: python -m taucmd.builder.intercepted COMPILER ..."""

import os
import sys

from taucmd import entry
from taucmd.builder import compiler_names, wrapper

TALLY = "TAUCMD_BUILD_TALLY"  # names a file that gets a byte for each compiler that ran


def _asks_about_compiler(words: list[str]) -> bool:
    """CMake reads these programs' link lines, and would remember our files as the compiler's."""
    names = map(os.path.basename, words)
    return any(name.startswith("CMake") and "Compiler" in name for name in names)


def _is_ours_to_wrap(words: list[str]) -> bool:
    if compiler_names.is_cache(words[0]):
        return len(words) > 1 and not os.path.basename(words[1]).startswith(("-", "tau"))
    return True


def main(words: list[str]) -> int:
    if _asks_about_compiler(words) or not _is_ours_to_wrap(words):
        wrapper.become(words)
    if os.path.exists(tally := os.environ.get(TALLY, "")):
        with open(tally, "ab") as file:
            file.write(b".")
    wrapper.run(words)


if __name__ == "__main__":
    entry.run(lambda: main(sys.argv[1:]))
