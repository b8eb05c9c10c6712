"""OpenMP under sampling: a team's threads join the call path that opened their region."""

from taucmd.features.feature import Build, Feature, Part
from taucmd.toolchain import libgomp


def _is_of_use(build: Build) -> bool:
    return ("sampling" in build.asked or build.linked_in) and "openmp" not in build.asked


def _part(build: Build) -> Part:
    borrowed = libgomp.OPENS_REGION | libgomp.WAITS_IN_REGION
    return Part(("teams/*.c",), archived=("teams-gomp.o",), borrowed=borrowed)


FEATURE = Feature("teams", is_of_use=_is_of_use, part=_part, order=4)
