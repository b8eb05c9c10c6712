"""Where the program's own code is on a call path."""

from taucmd.data import libraries
from taucmd.data.profile import Profile


def call_and_caller(profile: Profile, path: int) -> tuple[int | None, int | None]:
    """Above a path: the library's function that the program called, and the program's caller of
    it."""
    paths, call = profile.paths, None
    while (path := int(paths.parent[path])) >= 0:
        function = int(paths.function[path])
        if libraries.is_programs_own(profile.functions[function]):
            return call, function
        call = function if profile.functions[function].is_code else call
    return call, None
