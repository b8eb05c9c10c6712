"""What the installed names run: python -m taucmd.compat NAME ARGUMENT..."""

import importlib
import signal
import sys

from taucmd import entry
from taucmd.compat import TOOLS


def main(name: str, *words: str) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    importlib.import_module(f"taucmd.compat.{TOOLS[name]}").main(name, list(words))
    return 0


if __name__ == "__main__":
    entry.run(lambda: main(*sys.argv[1:]))
