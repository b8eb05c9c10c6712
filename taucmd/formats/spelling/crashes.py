"""A crash as TAU keeps it in a thread's metadata."""

import re

from taucmd.data.metadata import Metadata
from taucmd.data.profile import Crash, CrashFrame

_SIGNAL, _BACKTRACE = "SIGNAL", "BACKTRACE(1) "
_FRAME = re.compile(r"\[(.*)\] \[(.*):(\d{1,9})\] \[(.*)\]")
UNKNOWN_FILE = "(unknown)"


def entries_of(crash: Crash) -> dict[str, str]:
    found = {_SIGNAL: crash.signal}
    for number, (function, file, line, library) in enumerate(crash.stack, 1):
        found[f"{_BACKTRACE}{number:3}"] = f"[{function}] [{file}:{line}] [{library}]"
    return found


def crashes_in(metadata: Metadata) -> list[Crash]:
    if _SIGNAL not in metadata:
        return []
    found: dict[tuple[str, tuple[CrashFrame, ...]], list[int]] = {}
    for thread, own in enumerate(metadata.by_thread):
        if _SIGNAL in (entries := metadata.shared | own):
            keys = sorted(key for key in entries if key.startswith(_BACKTRACE))
            matches = filter(None, (_FRAME.fullmatch(entries[key]) for key in keys))
            stack = tuple(CrashFrame(m[1], m[2], int(m[3]), m[4]) for m in matches)
            found.setdefault((entries[_SIGNAL], stack), []).append(thread)
    return [Crash(signal, threads, stack) for (signal, stack), threads in found.items()]
