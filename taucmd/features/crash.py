"""The call stack at a fatal signal."""

from typing import Annotated

from taucmd.features.feature import Feature, when_linked_in
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    track_signals: Annotated[
        bool, Setting(BOOLEAN, "Record the call stack at a fatal signal.", "TAU_TRACK_SIGNALS")
    ] = True


FEATURE = Feature(
    "crash",
    Settings,
    is_asked=lambda measurement: measurement.track_signals,
    is_of_use=when_linked_in,
    order=7,
)
