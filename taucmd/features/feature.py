"""What a feature is: its settings, its C, how it is started, and how it is probed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from taucmd.errors import TauError, warn
from taucmd.settings.target import Target


@dataclass(frozen=True)
class Part:
    """What is compiled into the runtime. Paths are relative to taucmd/runtime."""

    sources: tuple[str, ...]  # globs
    arch_sources: dict[str, tuple[str, ...]] = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    file_flags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by a source's name
    files: tuple[str, ...] = ()  # copied beside the library
    generated: tuple[Path, ...] = ()  # more sources, in the cache
    archived: tuple[str, ...] = ()  # objects that a static link takes only if they are called
    # Libraries beside the runtime, each with a glob of its objects. Only a program that asks for
    # one loads it, so the names that it exports are in nobody else's way.
    apart: dict[str, str] = field(default_factory=dict)
    compiler: str | None = None  # for the generated sources, in place of the target's
    # The functions of other libraries than libc that it wraps, each with its version there.
    borrowed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Build:
    """A runtime that is about to be built."""

    target: Target
    asked: set[str]  # the features that it must have
    static: bool
    # One that is linked into the program can be told by a variable to do more, without a rebuild.
    linked_in: bool


@dataclass(frozen=True)
class Launch:
    """A program that is about to be measured. A feature may add to the last three fields."""

    target: Target
    application: Any
    measurement: Any
    command: list[str]
    runs_here: bool  # If not, this machine's hardware says nothing about the program's.
    library: Path  # the runtime
    # An object file that has the measurement's settings, for a library that works outside a trial.
    compile_settings: Callable[[], Path]
    # Runs an idle program under the runtime with these variables, and gives the facts it noted.
    try_out: Callable[[Mapping[str, str]], Mapping[str, str]]
    preloaded: list[str] = field(default_factory=list)
    searched: list[str] = field(default_factory=list)  # folders for the loader
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    """What a probe has to work with."""

    target: Target
    launch: Callable[..., Launch]  # builds the runtime for the settings that are its keywords


def _never(_: object) -> bool:
    return False


def _nothing(_: object) -> None:
    return None


@dataclass(frozen=True)
class Feature:
    """Its C defines `tau_feature_NAME`; see runtime/core/feature.h. A function that takes a
    measurement gets an instance of the feature's own `settings`."""

    name: str
    # Classes of annotated attributes, which become settings of every measurement and application.
    settings: type | None = None
    application: type | None = None
    # The measurement's setting and value that record it, if an application says that it uses it.
    recorded_by: tuple[str, object] | None = None
    conflict: Callable[[Any], str | None] = _nothing  # why a measurement cannot work

    is_asked: Callable[[Any], object] = _never  # by a measurement
    is_of_use: Callable[[Build], object] = _never  # Then it is built, unless that fails.
    needs: tuple[str, ...] = ()  # other features
    needs_dynamic_link: bool = False
    # What a device lacks is a warning and a note, as the host's side can still be measured.
    is_of_device: bool = False
    has_part: bool = True  # in the runtime's library
    part: Callable[[Build], Part] | None = None  # by default, all C in the folder of its name
    order: int = 100  # The runtime calls the features in this order.

    prepare: Callable[[Launch], None] = _nothing  # before every run; it may raise TauError
    # For `tau doctor`, by title: each says how it works, or raises TauError with what it needs.
    probes: Mapping[str, Callable[[Bench], str]] = field(default_factory=dict)
    # For the user, by the key of a fact that its C notes. A key can have a subject after a colon.
    notes: Mapping[str, str] = field(default_factory=dict)

    def part_for(self, build: Build) -> Part:
        return self.part(build) if self.part else Part((f"{self.name}/*.c",))

    def do_without(self, error: TauError) -> str:
        """A note for the trial, if it can go on after this error."""
        if not self.is_of_device:
            raise error
        note = f"Only the host's side is measured, as {error}"
        warn(note[0].lower() + note[1:])
        return note


def when_linked_in(build: Build) -> bool:
    return build.linked_in


# ThreadSanitizer calls sigaction before it is ready, and faults on a write to code.
WITHOUT_THREAD_SANITIZER = ("-fno-sanitize=thread",)
