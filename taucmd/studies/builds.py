"""Has the right build in place for each variant, and builds as seldom as it can."""

import os
import re
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from taucmd.analysis.tuning import label
from taucmd.errors import TauError, say, warn
from taucmd.runner.environment import is_read_at_run_time
from taucmd.studies import products, scripts, sweeps
from taucmd.studies.products import Products
from taucmd.studies.scripts import Ran

_READ_BY_BUILDS = re.compile(r"(\w+_)?(CC|CXX|FC|F77|F90)|\w*FLAGS")

Build = tuple[tuple[str, str], ...]  # the names and values that it depends on


def names_for(text: str, names: list[str], elsewhere: list[str]) -> list[str]:
    """The sweeps that a build depends on. If it names none, it may read any as a variable, but for
    those that have a use `elsewhere`."""
    if any(sweeps.is_named(name, [text]) for name in names):
        return [n for n in names if sweeps.is_named(n, [text]) or _READ_BY_BUILDS.fullmatch(n)]
    return [
        name
        for name in names
        if _READ_BY_BUILDS.fullmatch(name)
        or not (sweeps.is_named(name, elsewhere) or is_read_at_run_time(name))
    ]


def inputs(text: str, command: list[str]) -> list[str]:
    """The files that must stay the same for a study with builds to go on."""
    named = (w for w in products.words_of([text, *command]) if not products.is_program(w))
    sources = filter(products.SOURCE.fullmatch, products.files_here() or ())
    return [*map(os.path.relpath, sources), *named]


class Builds:
    def __init__(self, text: str, names: list[str], folder: Path, save: Callable[[], None]) -> None:
        """`save` is called after each build, so that its files do not count as the user's edits."""
        self._text, self._names, self._save = text, names, save
        self._products = Products(folder)
        self._commands: dict[Build, list[str]] = {}  # that first ran each build that worked
        self._last_made: Build | None = None
        self._seconds: list[float] = []
        self._in_place: Build | None = None
        self.is_begun = False

    def _build_of(self, values: Mapping[str, str]) -> Build:
        return tuple((name, values[name]) for name in self._names)

    def values_of(self, values: Mapping[str, str]) -> dict[str, str]:
        """Those of a variant's that its build depends on."""
        return dict(self._build_of(values))

    @property
    def values_in_place(self) -> dict[str, str] | None:
        return None if self._in_place is None else dict(self._in_place)

    @property
    def usual_seconds(self) -> float:
        return statistics.fmean(self._seconds or [0])

    def at_hand(self) -> list[Build]:
        """Those that can run without a new build."""
        return [b for b in self._commands if b == self._in_place or not self._products.obstacle(b)]

    def provide(self, values: Mapping[str, str], command: list[str]) -> Ran | None:
        """Returns the build if it failed."""
        build = self._build_of(values)
        if build == self._in_place:
            return None
        if build not in self._commands:
            return self._make(build, command)
        if obstacle := self._products.obstacle(build):
            return self._make(build, command, f" again, as {obstacle}")
        self._in_place = None
        self._products.put_back(build)
        self._in_place = build
        return None

    def leave(self, values: Mapping[str, str], command: list[str]) -> None:
        """At the end. The objects are to be that build's too."""
        self._warn_if_all_alike()
        build = self._build_of(values)
        if self._products.has_by_products and build != self._last_made:
            self._make(build, command, ", to leave it in place")
        else:
            self.provide(values, command)

    def _make(self, build: Build, command: list[str], why: str = "") -> Ran | None:
        say(f"Building{f' for {label(dict(build))}' if build else ''}{why}.")
        self._in_place = self._last_made = None
        started = time.monotonic()
        self.is_begun = True
        try:
            with self._products.watching(command):
                ran = scripts.run(self._text, dict(build))
        finally:
            self._save()
        self._seconds.append(time.monotonic() - started)
        if ran.return_code:
            return ran
        if build not in self._commands:
            self._require_an_effect(build, command)
        self._products.keep(build)
        self._commands.setdefault(build, command)
        self._in_place = self._last_made = build
        return None

    def _require_an_effect(self, build: Build, command: list[str]) -> None:
        """`make` does not see that flags have changed, and would have us compare equal programs."""
        if len(self._commands) != 1 or not self._products.last_changed_nothing:
            return
        [first] = self._commands.values()
        fix = "Have it start from clean, as in: --build 'make clean && make ...'"
        if (programs := _own_programs(command)) and programs == _own_programs(first):
            raise TauError(
                f"the build for {label(dict(build))} left {programs[0]} as it was. {fix}"
            )
        warn(f"the build for {label(dict(build))} changed no file in this folder. {fix}")

    def _warn_if_all_alike(self) -> None:
        if self._products.are_all_alike:
            warn(
                f"every build gave the same program. Does it use {' and '.join(self._names)}? A "
                f"Makefile's own values hide variables: pass one as in "
                f'make {self._names[0]}="{{{self._names[0]}}}"'
            )


def _own_programs(command: list[str]) -> list[str]:
    """Those that are named by a relative path."""
    words = products.words_of(command)
    return [word for word in words if not os.path.isabs(word) and products.is_program(word)]
