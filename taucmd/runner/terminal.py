"""A pseudo-terminal that stands in for the user's, and is kept like it."""

import contextlib
import fcntl
import os
import termios

_OUTPUT_MODES = 1  # their index in what tcgetattr gives
_ADDS_RETURNS = termios.OPOST | termios.ONLCR


class Terminal:
    def __init__(self, real: int) -> None:
        self._real = real
        self.reader, self.writer = os.openpty()
        termios.tcsetattr(self.writer, termios.TCSANOW, termios.tcgetattr(real))
        self._modes = termios.tcgetattr(self.reader)
        self._owes_return = False
        self.take_size()

    def take_size(self) -> None:
        with contextlib.suppress(OSError):
            size = fcntl.ioctl(self._real, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self.reader, termios.TIOCSWINSZ, size)

    def pass_on_modes(self) -> None:
        """curses sets the keyboard's modes through its output."""
        with contextlib.suppress(termios.error):
            if (modes := termios.tcgetattr(self.reader)) != self._modes:
                self._modes = modes
                termios.tcsetattr(self._real, termios.TCSADRAIN, modes)

    def as_written(self, data: bytes, more_is_ready: bool) -> bytes:
        """Without the carriage returns that this terminal added: the real one adds its own."""
        if self._owes_return:
            data = b"\r" + data
        self._owes_return = more_is_ready and data.endswith(b"\r")
        if self._owes_return:
            data = data[:-1]
        adds_returns = self._modes[_OUTPUT_MODES] & _ADDS_RETURNS == _ADDS_RETURNS
        return data.replace(b"\r\n", b"\n") if adds_returns else data
