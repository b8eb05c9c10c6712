"""Keeps a copy of a program's output, where that can be done without its noticing.

A terminal, pipe or socket gets a stand-in of the same kind, behind which relay.py copies. Anything
else, the program gets as it is: what it wrote to a file is read back when it has ended.
"""

import contextlib
import fcntl
import os
import select
import socket
import stat
from pathlib import Path

from taucmd.runner import relay
from taucmd.runner.relay import Route
from taucmd.runner.terminal import Terminal

_STREAMS = (1, 2)


def _is_open_for_writing(stream: int) -> bool:
    """One that `tau` found closed is held by a descriptor that no program inherits."""
    mode = fcntl.fcntl(stream, fcntl.F_GETFL) & os.O_ACCMODE
    return os.get_inheritable(stream) and mode != os.O_RDONLY


def _has_reader(stream: int) -> bool:
    errors = select.poll()
    errors.register(stream, 0)
    return not errors.poll(0)


def _route_to(stream: int) -> Route | None:
    if not os.get_blocking(stream) or not _has_reader(stream):
        return None  # Only the stream itself can fail as it would.
    mode = os.fstat(stream).st_mode
    if os.isatty(stream):
        terminal = Terminal(stream)
        return Route(terminal.reader, terminal.writer, stream, terminal)
    if stat.S_ISFIFO(mode):
        return Route(*os.pipe(), stream)
    # A socket that is the input too is a connection, which the program may do more with.
    if stat.S_ISSOCK(mode) and not os.path.sameopenfile(0, stream):
        reader, writer = socket.socketpair()
        return Route(reader.detach(), writer.detach(), stream)
    return None


def _place_in_file(stream: int) -> int:
    """Where the next write goes."""
    if fcntl.fcntl(stream, fcntl.F_GETFL) & os.O_APPEND:
        return os.fstat(stream).st_size
    return os.lseek(stream, 0, os.SEEK_CUR)


class Copy:
    """Signals must be blocked while this is made."""

    def __init__(self, log_path: Path) -> None:
        self._log_path = log_path
        self._routes: list[Route] = []
        self._starts: dict[int, int] = {}  # of the streams that are files
        self.stand_ins: dict[int, int] = {}  # what the program must get in a stream's place
        streams = list(filter(_is_open_for_writing, _STREAMS))
        # After 2>&1 both share one stand-in, which keeps their order.
        are_one = len(streams) == 2 and os.path.sameopenfile(*streams)
        for stream in streams[:1] if are_one else streams:
            if route := _route_to(stream):
                self._routes.append(route)
                self.stand_ins |= dict.fromkeys(streams if are_one else [stream], route.writer)
            elif stat.S_ISREG(os.fstat(stream).st_mode):
                self._starts[stream] = _place_in_file(stream)
        self._control, theirs = socket.socketpair()
        log_path.write_bytes(b"")
        with theirs, log_path.open("ab", buffering=0) as log:
            self._relay = os.fork() if self._routes else None
            if self._relay == 0:
                self._control.close()
                relay.run(self._routes, log, theirs)
        for route in self._routes:
            os.close(route.reader)

    def program_has_ended(self) -> None:
        while self._routes:
            os.close(self._routes.pop().writer)
        self._control.shutdown(socket.SHUT_WR)

    def has_gone_out(self, seconds: float) -> bool:
        """Whether what the program wrote has reached its destination; waits so long for it."""
        return bool(select.select([self._control], [], [], seconds)[0])

    def close(self) -> None:
        self.program_has_ended()
        self._control.close()
        if self._relay:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(self._relay, os.WNOHANG)
        for stream, start in self._starts.items():
            with (
                contextlib.suppress(OSError),  # It may not be readable.
                open(f"/proc/self/fd/{stream}", "rb") as file,
                self._log_path.open("ab", buffering=0) as log,
            ):
                file.seek(start)
                length = max(0, _place_in_file(stream) - start)
                relay.keep(file.read(min(length, relay.LOG_LIMIT)), log)
