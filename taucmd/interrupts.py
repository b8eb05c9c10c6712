"""Ctrl-C. A shell ends its loop only if the command died of SIGINT, and not if it exited."""

import os
import signal
import sys

_was_pressed = False


def _on_interrupt(number: int, frame: object) -> None:
    global _was_pressed
    _was_pressed = True
    raise KeyboardInterrupt


def watch() -> None:
    """Libraries turn KeyboardInterrupt into other errors, or swallow it, so we keep a note."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        return
    signal.signal(signal.SIGINT, _on_interrupt)
    report = sys.unraisablehook
    sys.unraisablehook = lambda error: die() if _was_pressed else report(error)


def die() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    os.kill(os.getpid(), signal.SIGINT)


def die_if_pressed() -> None:
    """For the way out. A later Ctrl-C has nothing left to clean up."""
    if signal.getsignal(signal.SIGINT) is _on_interrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if _was_pressed:
        die()
