"""What `tau` was started with, so that programs it starts get the same."""

import os
import signal
import sys

# Python ignores these for itself, and an ignored signal stays ignored across exec.
SIGNALS_TO_RESTORE = (signal.SIGPIPE, signal.SIGXFSZ)
# While this is set, `tau build` wraps compilers. It must not wrap those that we start ourselves.
WRAPS_COMPILERS = "TAUCMD_BUILD_COMPILERS"


def user_environment() -> dict[str, str]:
    """The environment before Python's locale coercion, or we, added to it."""
    with open("/proc/self/environ", "rb") as file:
        entries = (os.fsdecode(entry).partition("=") for entry in file.read().split(b"\0"))
    return {name: value for name, _, value in entries if name and name != WRAPS_COMPILERS}


def python_command(module: str) -> list[str]:
    """Runs one of our modules later, whatever the folder and the PYTHON variables then are.

    It gets today's search path, which `pip install --user` or a site's module may have added to.
    """
    own = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    path = [folder for folder in sys.path if os.path.isabs(folder) and folder != os.getcwd()]
    start = f"import runpy, sys; sys.path[:] = {[*dict.fromkeys([*path, own])]!a}"
    return [
        sys.executable,
        "-I",
        "-c",
        f"{start}; runpy.run_module({module!r}, None, '__main__', True)",
    ]
