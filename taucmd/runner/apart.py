"""Work in a process of its own, so that it cannot take `tau` down by running out of memory."""

import os
import signal
from collections.abc import Callable

from taucmd.errors import TauError


def _why_not(work: Callable[[], object]) -> str:
    try:
        work()
    except MemoryError:
        return "it ran out of memory"
    except TauError as error:
        return str(error).rstrip(".")
    except OSError as error:
        return f"{error.filename or 'a file'}: {error.strerror}"
    except Exception as error:
        return f"it met a fault of taucmd's own, {error!r}"
    return ""


def keep_freed_memory() -> None:
    """For a process that only works on arrays. glibc would give each one's pages back to the kernel
    and fault them in anew, which takes a fifth of the time; and keep a heap for each thread. The
    largest arrays are still given back, as they would leave holes in the heap."""
    import ctypes

    trim_threshold, mmap_threshold, most_arenas = -1, -3, -8  # from malloc.h
    for option, value in ((trim_threshold, 64 << 20), (mmap_threshold, 12 << 20), (most_arenas, 1)):
        ctypes.CDLL(None).mallopt(option, value)


def run(work: Callable[[], object]) -> str | None:
    """Returns why it failed, if it did."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, os.fsencode(_why_not(work)) + b"\0")
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as answers:
        answer = answers.read()
    try:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except ChildProcessError:  # We were started with SIGCHLD ignored.
        code = 0
    if answer:
        return os.fsdecode(answer[:-1]) or None
    if code == -signal.SIGKILL:
        return "it was killed, as happens when memory runs out"
    return f"it died of {signal.Signals(-code).name}" if code < 0 else "it ended early"
