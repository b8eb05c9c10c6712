"""What each of our commands does first and last: its streams, its errors and Ctrl-C."""

from __future__ import annotations

import gc
import os
import sys

from taucmd import interrupts, invocation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


def _hold_closed_streams() -> None:
    """Else our own files would get their numbers. For what we start, they are closed again."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


def _status_of(command: Callable[[], int]) -> int:
    from taucmd.errors import TauError, report

    try:
        status = command()
        sys.stdout.flush()
    except (TauError, OSError) as error:
        interrupts.die_if_pressed()
        status = report(error)
        try:
            sys.stdout.flush()
        except OSError:
            sys.stdout = None  # Python would try again, and exit with 120.
    except MemoryError:
        status = report(
            TauError("out of memory. Try on a machine with more, or raise `ulimit -v`.")
        )
    return status


def run(command: Callable[[], int]) -> NoReturn:
    interrupts.watch()
    try:
        os.environ.pop(invocation.WRAPS_COMPILERS, None)
        _hold_closed_streams()
        status = _status_of(command)
    finally:
        interrupts.die_if_pressed()
    gc.freeze()
    sys.exit(status)
