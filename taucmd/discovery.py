"""Finds the modules of a package, so that adding one needs no list to be changed."""

import importlib
import pkgutil
from types import ModuleType


def names_in(package: str) -> list[str]:
    """In order, and with hyphens as on a command line. None of the modules is imported."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [each.name.replace("_", "-") for each in found]


def module_named(package: str, name: str) -> ModuleType:
    return importlib.import_module(f"{package}.{name.replace('-', '_')}")


def modules_of(package: str) -> list[ModuleType]:
    return [module_named(package, name) for name in names_in(package)]
