"""Which functions a user means by a name."""

import re

import numpy as np

from taucmd.analysis.short_names import display_names
from taucmd.data.columns import Flags
from taucmd.data.functions import Role
from taucmd.data.profile import Profile
from taucmd.errors import TauError, suggestion
from taucmd.select_file import split_name


def _as_shortened(name: str) -> re.Pattern[str]:
    """A table may leave out the return type, outer scopes, and what is in brackets."""
    pattern = re.escape(name).replace(r"\(\)", r"\(.*\)").replace("<>", "<.*>")
    return re.compile(rf"(.*(::| ))?{pattern}( const)?")


def functions_named(profile: Profile, name: str, flag: str) -> Flags:
    """Those with that whole name; else without their parameters, their scope or their case. If a
    range is among them, only ranges."""
    functions = profile.functions
    bare = [split_name(function.name)[0] for function in functions]
    shown = display_names(functions)
    shortened = _as_shortened(name)
    spellings = (
        [name in (each.name, each.symbol) for each in functions],
        [name in pair for pair in zip(bare, shown, strict=True)],
        [each.endswith(f"::{name}") for each in bare],
        [each.casefold() == name.casefold() for each in bare],
        [bool(shortened.fullmatch(each.name)) for each in functions],
    )
    for matches in spellings:
        if name and any(matches):
            ranges = np.array(matches) & profile.has_role([Role.RANGE])
            return ranges if ranges.any() else np.array(matches)
    raise TauError(
        f"{flag}: no function or range '{name}'.{suggestion(name, bare)} "
        "See: tau trial show --view flat --limit 0"
    )
