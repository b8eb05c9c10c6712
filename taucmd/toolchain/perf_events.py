"""Whether this machine lets a program open perf events on itself."""

import os
import platform
import struct

_SYSCALL = {"x86_64": 298, "aarch64": 241, "ppc64le": 319}
_SOFTWARE, _TASK_CLOCK, _USER_MODE_ONLY = 1, 1, 0b1100000


def allowed() -> bool:
    """Also spares a program started within a second the kernel's 10 ms of setting them up."""
    import ctypes

    if platform.machine() not in _SYSCALL:
        return False
    attributes = struct.pack("=IIQ24xQ16x", _SOFTWARE, 64, _TASK_CLOCK, _USER_MODE_ONLY)
    numbers = map(ctypes.c_long, (0, -1, -1, 0))
    descriptor = ctypes.CDLL(None).syscall(_SYSCALL[platform.machine()], attributes, *numbers)
    if descriptor >= 0:
        os.close(descriptor)
    return bool(descriptor >= 0)
