"""The call path that a thread blocks in, through wrappers of libc's calls that wait."""

from taucmd.features.feature import Build, Feature, Part, when_linked_in


def _part(build: Build) -> Part:
    if "io" in build.asked:  # That feature has its own wrappers of reads and writes.
        return Part(("blocking/blocking.c", "blocking/*waits.c"))
    return Part(("blocking/*.c",))


FEATURE = Feature("blocking", is_of_use=when_linked_in, part=_part, order=3)
