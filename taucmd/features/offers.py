"""The answers to libraries that ask a variable for their tool, for the features that are one."""

from taucmd.features import ranges
from taucmd.features.feature import WITHOUT_THREAD_SANITIZER, Feature, Part

FEATURE = Feature(
    "offers",
    is_of_use=ranges.FEATURE.is_of_use,
    part=lambda _: Part(("offers/*.c",), flags=WITHOUT_THREAD_SANITIZER),
)
