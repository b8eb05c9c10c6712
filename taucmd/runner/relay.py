"""Passes a program's output on to a terminal, pipe or socket, and copies it to a log.

This is a process of its own, which lasts as long as anything writes: the program's output survives
both the death of `tau` and its own background children.
"""

import contextlib
import os
import select
import signal
import socket
from dataclasses import dataclass
from typing import BinaryIO, NoReturn

from taucmd.runner.terminal import Terminal

LOG_LIMIT = 16 << 20
_CHUNK = 1 << 16
_MOST_IN_A_PIPE = 1 << 20
_LOOK_AT_MODES_MS, _QUIET_MS = 100, 20


@dataclass(frozen=True)
class Route:
    reader: int
    writer: int  # what the program gets
    destination: int
    terminal: Terminal | None = None


def keep(data: bytes, log: BinaryIO) -> None:
    with contextlib.suppress(OSError):  # A full disk costs only the copy.
        log.write(data[: max(0, LOG_LIMIT - log.tell())])


def _pass_on(route: Route, log: BinaryIO) -> int:
    """Returns how much it read: 0 once either side has gone."""
    try:
        data = os.read(route.reader, _CHUNK)
    except OSError:
        data = b""
    count = len(data)
    if route.terminal:
        more_is_ready = bool(count and select.select([route.reader], [], [], 0)[0])
        data = route.terminal.as_written(data, more_is_ready)
    keep(data, log)
    try:
        while data:
            select.select([], [route.destination], [])
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(route.destination, data) :]
    except OSError:
        return 0
    return count


class _Relay:
    def __init__(self, routes: list[Route], log: BinaryIO) -> None:
        self.routes, self.log = routes, log
        self.events = select.poll()
        for route in routes:
            self.events.register(route.reader, select.POLLIN)
            self.events.register(route.destination, 0)  # Errors are reported unasked.

    def terminals(self) -> list[Terminal]:
        return [route.terminal for route in self.routes if route.terminal]

    def take_sizes(self, *_: object) -> None:
        for terminal in self.terminals():
            terminal.take_size()

    def wait(self, milliseconds: int | None = None) -> set[int]:
        if milliseconds is None and self.terminals():
            milliseconds = _LOOK_AT_MODES_MS
        return {descriptor for descriptor, _ in self.events.poll(milliseconds)}

    def serve(self, ready: set[int]) -> int:
        """Returns how much it moved."""
        moved = 0
        for route in list(self.routes):
            has_gone = route.destination in ready
            if route.reader in ready and not has_gone:
                moved += (count := _pass_on(route, self.log))
                has_gone = not count
            if route.terminal:
                route.terminal.pass_on_modes()
            if has_gone:
                self.events.unregister(route.reader)
                self.events.unregister(route.destination)
                os.close(route.reader)  # If the destination has gone, the program gets SIGPIPE.
                self.routes.remove(route)
        return moved


def run(routes: list[Route], log: BinaryIO, control: socket.socket) -> NoReturn:
    """`control` becomes readable when the program has exited. It is closed once all that the
    program wrote has gone out, so that `tau` prints nothing before."""
    try:
        relay = _Relay(routes, log)
        signal.signal(signal.SIGWINCH, relay.take_sizes)
        signal.pthread_sigmask(signal.SIG_SETMASK, signal.valid_signals() - {signal.SIGWINCH})
        for descriptor in (0, *(route.writer for route in routes)):
            os.close(descriptor)
        relay.events.register(control, select.POLLIN)
        while relay.routes and control.fileno() not in (ready := relay.wait()):
            relay.serve(ready)
        relay.events.unregister(control)
        drained = 0
        while relay.routes and drained < 2 * _MOST_IN_A_PIPE and (ready := relay.wait(_QUIET_MS)):
            drained += relay.serve(ready)
        control.close()
        while relay.routes:
            relay.serve(relay.wait())
    finally:
        os._exit(0)
