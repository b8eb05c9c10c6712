"""paraprof: opens our viewer, or packs and unpacks .ppk files."""

import argparse
import os
import webbrowser
from pathlib import Path

from taucmd.errors import TauError, say
from taucmd.formats import ppk_writer, tau_text_writer
from taucmd.formats.to_timers import to_timers
from taucmd.report.page.trial_page import trial_page
from taucmd.report.query import Query
from taucmd.runner import loading


def main(name: str, words: list[str]) -> None:
    parser = argparse.ArgumentParser(name, description="Shows TAU profiles in a page.")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--pack", type=Path, metavar="FILE", help="write a packed profile")
    action.add_argument("--dump", action="store_true", help="write profile.* here")
    parser.add_argument("path", nargs="?", type=Path, default=Path(), help="default: this folder")
    options = parser.parse_args(words)
    if not options.pack and not options.dump:
        result, page = loading.load(options.path), Path("paraprof.html").absolute()
        metric = result.require_profile().time_metric or 0
        page.write_text(trial_page(result, Query(metric), None), "utf-8", "replace")
        has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        opened = (has_screen or os.environ.get("BROWSER")) and webbrowser.open(page.as_uri())
        say(
            f"Wrote {page}."
            + " Copy it to a machine with a browser; it needs no network." * (not opened)
        )
        return
    timers = loading.timers_at(options.path) or to_timers(
        loading.load(options.path).require_profile()
    )
    if timers.summarized:
        raise TauError("a summary has no threads to write. Keep its tauprofile.xml.")
    if options.pack:
        ppk_writer.write(timers, options.pack)
    else:
        tau_text_writer.write(timers, Path())
