"""The time and the bytes of reading and writing, by file."""

from typing import Annotated

from taucmd.features.feature import Feature
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    io: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Time POSIX, stdio and MPI-IO calls, and count bytes by file.",
            "TAU_TRACK_IO_PARAMS",
            records=True,
        ),
    ] = False


FEATURE = Feature("io", Settings, is_asked=lambda measurement: measurement.io, order=15)
