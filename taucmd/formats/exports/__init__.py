"""The formats of `tau trial export`. Each is a module here that has a FORMAT, and the module's name
is the format's. Only the one that is asked for is imported."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from taucmd import discovery

if TYPE_CHECKING:
    from taucmd.data.profile import Profile
    from taucmd.data.result import Result
    from taucmd.data.trace.trace import Trace


@dataclass(frozen=True)
class Format:
    """Each writer gets a folder that exists, and gives the files that it wrote there."""

    profile: Callable[["Profile", Path], list[Path]] | None = None
    trace: Callable[["Trace", Path], list[Path]] | None = None
    whole: Callable[["Result", Path], list[Path]] | None = None  # in place of the other two


def names() -> list[str]:
    return discovery.names_in(__name__)


def named(name: str) -> Format:
    found: Format = discovery.module_named(__name__, name).FORMAT
    return found
