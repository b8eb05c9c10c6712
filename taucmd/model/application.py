"""An application: what the measured program uses. Its features declare most of that."""

from typing import TYPE_CHECKING, Annotated, Literal

from taucmd.features import all_features, java, mpi
from taucmd.settings.declaration import BOOLEAN, Setting, Settings, choice, together


class _Linking:
    pthreads: Annotated[bool, Setting(BOOLEAN, "Compile and link with -pthread.", listed=True)] = (
        False
    )
    linkage: Annotated[
        Literal["static", "dynamic"],
        Setting(
            choice("static", "dynamic"),
            "'static' links the runtime into the executable, as a static MPI needs.",
            listed=True,
        ),
    ] = "dynamic"


if TYPE_CHECKING:

    class _Declared(mpi.Application, java.Application, _Linking): ...

else:
    _Declared = together([*(feature.application for feature in all_features()), _Linking])


class Application(Settings, _Declared):
    noun = "application"
