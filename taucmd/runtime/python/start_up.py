"""Runs in the measured interpreter before its program, as the module `_taucmd`."""

import sys
from _frozen_importlib_external import spec_from_file_location

_runtime = sys.modules["_taucmd"]


class _Finder:
    """Comes last, so it gives `import taucmd` its regions only where taucmd is not installed."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> object:
        regions = _runtime.script.rpartition("/")[0] + "/taucmd_regions.py"
        return spec_from_file_location(name, regions) if name == "taucmd" else None


def setprofile(func: object) -> None:
    """Stands in for that of `threading`. A profiler that is done sets None: ours comes back."""
    vars(threading)["_profile_hook"] = _runtime.time_this_thread if func is None else func


def getprofile() -> object:
    """Stands in for that of `threading`, and does not show our hook."""
    hook = vars(threading)["_profile_hook"]
    return None if hook is _runtime.time_this_thread else hook


sys.meta_path.append(_Finder)  # type: ignore[arg-type]
if _runtime.exact:
    import threading
    from _thread import start_new_thread  # noqa: F401  # calls.c watches for it

    setprofile(None)
    vars(threading)["setprofile"] = setprofile
    if hasattr(threading, "getprofile"):
        vars(threading)["getprofile"] = getprofile
