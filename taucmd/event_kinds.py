"""What an event counts. The runtime is built with each of these as the macro TAU_EVENT_NAME."""

from enum import Enum


class EventKind(Enum):
    """The values are in raw files and in stored trials, so none may change."""

    NAMED = ""  # known only by its name, in a unit of its own
    # Bytes of a message.
    SENT = "sent"
    RECEIVED = "received"
    FETCHED = "fetched"
    # Of one call on a file: bytes, megabytes a second, and seconds.
    BYTES_READ = "bytes read"
    BYTES_WRITTEN = "bytes written"
    READ_RATE = "read rate"
    WRITE_RATE = "write rate"
    READ_TIME = "read time"
    WRITE_TIME = "write time"
    # Bytes of a block.
    ALLOCATED = "allocation"
    LEAKED = "leak"
    # Of a process, in units of 1,024 bytes.
    HEAP_SIZE = "heap size"
    RESIDENT = "resident"
    PEAK_RESIDENT = "peak resident"
    # Of a zone of the machine: watts, and joules.
    POWER = "power"
    ENERGY = "energy"
    # Of a device, from its first work to its last: the seconds of a stretch with work, of one
    # without, and of the host's stay at one place meanwhile.
    DEVICE_BUSY = "device busy"
    DEVICE_IDLE = "device idle"
    DEVICE_KEPT_WAITING = "device kept waiting"
    DEVICE_UNTIMED = "device untimed"  # 1 for each kernel or copy that it gave no times of


def as_compiler_flags() -> list[str]:
    return [f'-DTAU_EVENT_{kind.name}="{kind.value}"' for kind in EventKind]
