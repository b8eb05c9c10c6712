"""Tells where a parallel program spends its time, and whether a change helped.

The names in __all__ are the Python API; every module below this one is private.
"""

__version__ = "0.2.0"
__all__ = ["Profile", "Project", "TauError", "Trial", "load_profile", "open_project", "region"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taucmd.api import Profile, Project, Trial, load_profile, open_project
    from taucmd.errors import TauError
    from taucmd.taucmd_regions import region


def __getattr__(name: str) -> object:
    """The API loads on first use, because the compile wrapper imports this package too."""
    if name not in __all__:
        raise AttributeError(f"module 'taucmd' has no attribute '{name}'")
    import importlib

    module = "taucmd.taucmd_regions" if name == "region" else "taucmd.api"
    return getattr(importlib.import_module(module), name)
