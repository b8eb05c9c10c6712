"""The things that can be measured. Each is a module here that has a FEATURE; see feature.py."""

from functools import cache

from taucmd.discovery import modules_of
from taucmd.features.feature import Build, Feature


@cache
def all_features() -> list[Feature]:
    found = (module.FEATURE for module in modules_of(__name__) if hasattr(module, "FEATURE"))
    return sorted(found, key=lambda feature: feature.order)


def asked_for(measurement: object) -> set[str]:
    """The names of those that a measurement cannot do without."""
    names = {feature.name for feature in all_features() if feature.is_asked(measurement)}
    needs = {feature.name: feature.needs for feature in all_features()}
    pending = list(names)
    while pending:
        further = set(needs[pending.pop()]) - names
        names |= further
        pending += further
    return names


def chosen(build: Build) -> list[Feature]:
    """Those that a runtime is built with."""
    return [
        feature
        for feature in all_features()
        if feature.name in build.asked or feature.is_of_use(build)
    ]


def notes() -> dict[str, str]:
    return {key: text for feature in all_features() for key, text in feature.notes.items()}
