"""The time axis of a sampled run: what windows, the timeline and the steps are made from."""

from typing import Annotated

from taucmd.features.feature import Feature, when_linked_in
from taucmd.settings.declaration import BOOLEAN, Setting


class Settings:
    time_axis: Annotated[
        bool,
        Setting(BOOLEAN, "With sampling, keep when things happened.", "TAU_TIME_AXIS"),
    ] = True


FEATURE = Feature(
    "axis",
    Settings,
    is_asked=lambda measurement: measurement.sample and measurement.time_axis,
    is_of_use=when_linked_in,
    notes={
        "parts are regions": (
            "MPI_Pcontrol was called with a negative level, as for IPM's regions, so the whole "
            "run is measured."
        ),
        "too many parts": (
            "MPI_Pcontrol turned measuring on or off more than {value} times, so the whole run is "
            "measured. To see a part of it, use --window or --steps."
        ),
    },
)
