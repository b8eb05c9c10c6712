"""Sends a compile straight to the wrapper, and all else to the command line in cli/."""

import gc
import os
import sys

from taucmd import entry


def _without_experiment_option(words: list[str]) -> list[str]:
    """`--experiment NAME` and its variable mean the same; everything else reads the variable."""
    if words and words[0].startswith("--experiment="):
        words = [*words[0].split("=", 1), *words[1:]]
    if len(words) > 1 and words[0] == "--experiment":
        os.environ["TAUCMD_EXPERIMENT"] = words[1]
        return words[2:]
    return words


def _run() -> int:
    from taucmd.builder import compiler_names, wrapper

    words = _without_experiment_option(sys.argv[1:])
    if words and compiler_names.starts_compile_line(words):
        wrapper.run(words)
    names_program = len(words) > 1 and words[0] == "build" and not words[1].startswith("-")
    if names_program and not compiler_names.is_build_tool(words[1]):
        wrapper.run(words[1:])
    # Most of a short command is imports, and collecting after each of them finds nothing.
    gc.set_threshold(1_000_000)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # numpy's idle threads would take our signals
    from taucmd.cli import app

    return app.run(words)


def main() -> None:
    entry.run(_run)


if __name__ == "__main__":
    main()
