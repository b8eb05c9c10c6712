"""Each process's resident memory."""

from typing import Annotated

from taucmd.features.feature import Feature, when_linked_in
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    track_memory_footprint: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Follow each process's resident memory.",
            "TAU_TRACK_MEMORY_FOOTPRINT",
            records=True,
        ),
    ] = False


FEATURE = Feature(
    "footprint",
    Settings,
    is_asked=lambda measurement: measurement.track_memory_footprint,
    is_of_use=when_linked_in,
    needs=("sampling",),
    order=8,
)
