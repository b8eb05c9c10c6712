"""What commands share in opening a project, making one, and changing what is selected."""

import io
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Annotated, Any

import typer

from taucmd.errors import TauError, say
from taucmd.location import FOLDER, find_project
from taucmd.model import selection, trials
from taucmd.model.application import Application
from taucmd.model.catalog import MAX_NAME, Catalog, Experiment
from taucmd.model.measurement import STANDARD, Measurement
from taucmd.model.store import Store, create_store, open_store
from taucmd.settings.target import Target

Force = Annotated[bool, typer.Option("--force", "-f", help="Do not ask before deleting trials.")]
NewName = Annotated[str | None, typer.Option(metavar="NAME", help="Rename it.")]

# TAU Commander downloaded and built these.
_DOWNLOADS = ("pdt", "binutils", "libunwind", "libdwarf", "libelf", "libotf2", "ompt", "scorep")
DOWNLOAD_OPTIONS = {name: typer.Option(f"--{name}", hidden=True) for name in _DOWNLOADS}


def note_download_flags(texts: Mapping[str, str | None]) -> None:
    for name in _DOWNLOADS:
        if texts.get(name) is not None:
            say(f"--{name} is not needed: taucmd brings its own runtime and downloads nothing.")


def check_files(measurement: Measurement) -> Measurement:
    """A wrong line is better named now than in the middle of a build."""
    if measurement.select_file:
        from taucmd import select_file

        select_file.read(measurement.select_file)
    return measurement


def existing_names(noun: str) -> list[str]:
    try:
        with open_store().read() as catalog:
            return catalog.names(noun)
    except TauError:
        return []


def name_argument(noun: str, help: str, metavar: str = "NAME") -> Any:
    def complete(incomplete: str) -> list[str]:
        return [name for name in existing_names(noun) if name.startswith(incomplete)]

    return typer.Argument(metavar=metavar, help=help, autocompletion=complete, show_default=False)


def usable_name(text: str, otherwise: str) -> str:
    return "".join(filter(str.isprintable, text)).strip(" -")[: MAX_NAME // 4] or otherwise


def furnish(
    catalog: Catalog,
    names: Mapping[str, str | None],
    target: Target,
    application: Application,
    measurement: Mapping[str, Any],
) -> None:
    """Gives the selected project a target, an application and the standard measurements."""
    folder = usable_name(Path.cwd().name, "app")
    host = usable_name(socket.gethostname().partition(".")[0], "local")
    application_name = names.get("application") or (folder if folder not in STANDARD else "app")
    target_name = names.get("target") or (host if host != application_name else f"{host}-host")
    catalog.add_record(target_name, target)
    catalog.add_record(application_name, application)
    for name, own in STANDARD.items():
        catalog.add_record(
            name, Measurement.checked(own if "baseline" in own else {**measurement, **own})
        )
    columns = selection.parts(catalog, {"measurement": "sample"}, None)
    catalog.select("experiment", selection.add_experiment(catalog, None, columns).id)


def add_project(catalog: Catalog, name: str | None) -> None:
    name = usable_name(Path.cwd().name, "project") if name is None else name
    catalog.select("project", catalog.add("project", name, selected=False))


def furnish_with_defaults(catalog: Catalog) -> None:
    from taucmd.toolchain import compilers

    furnish(catalog, {}, compilers.detect({}), Application(), {})


def create_here(fill: Callable[[Catalog], None]) -> bool:
    """What `fill` says is held back until the project exists."""
    with redirect_stderr(io.StringIO()) as said:
        created = create_store(Path(FOLDER), fill)
    if created:
        say(f"Initialized a project in {Path(FOLDER).absolute()}\n{said.getvalue()}".rstrip())
    return created


def change_project(
    change: Callable[[Catalog], None], making: tuple[str, str] | None = None
) -> None:
    """Makes a change in the project, initializing one if there is none and the change succeeds.

    `making` is the noun and name that the change adds: it takes the place of a default's.
    """

    def fill(catalog: Catalog) -> None:
        add_project(catalog, None)
        furnish_with_defaults(catalog)
        if making and making[1] in catalog.names(making[0]):
            catalog.remove(*making)
        change(catalog)

    if find_project() is not None or not create_here(fill):
        with open_store().write() as catalog:
            change(catalog)


def _build_of(experiment: Experiment | None) -> object:
    """What goes into a binary that `tau` builds for an experiment; None if only a note does."""
    if experiment is None:
        return None
    measurement, application = experiment.measurement.settings, experiment.application.settings
    if not measurement.instruments and application.linkage == "dynamic":
        return None
    compiled_in = measurement.build, measurement.build == "source-inst" and measurement.select_file
    return compiled_in, application.linkage, experiment.target.settings.given()


@contextmanager
def watching_selection(catalog: Catalog) -> Iterator[None]:
    """Refuses a change that breaks the selected experiment, and says what a change did to it."""
    before = catalog.selected_or_none() if catalog.names("project") else None
    yield
    after = catalog.selected_or_none() if catalog.names("project") else None
    if after is None:
        return
    after.configuration()
    if before is None or after.id != before.id:
        say(f"Selected experiment '{after.name}'.")
    if _build_of(before) != _build_of(after):
        say("Rebuild the program from clean for it, such as with: tau build -- make")


def confirm_deleting(count: int, holder: str, force: bool) -> None:
    if not count or force:
        return
    what = f"{count} trial{'s' * (count != 1)}"
    if not sys.stdin.isatty():
        raise TauError(f"this would delete {what}{holder}. Add --force to go ahead.")
    typer.confirm(f"Delete {what}{holder}?", abort=True, err=True)


def delete_records(store: Store, noun: str, names: list[str], force: bool) -> None:
    def held(catalog: Catalog) -> list[trials.Trial]:
        return [
            t for name in names for t in trials.held_by(catalog, noun, catalog.row(noun, name).id)
        ]

    names = list(dict.fromkeys(names))
    with store.read() as catalog:  # No lock is held while the user thinks.
        doomed = held(catalog)
    confirm_deleting(len(doomed), f" with {noun} {', '.join(names)}", force)
    with store.write() as catalog, watching_selection(catalog):
        if len(held(catalog)) > len(doomed):
            raise TauError("another trial was added meanwhile, so nothing was deleted. Try again.")
        for name in names:
            catalog.remove(noun, name)
    store.discard_folders(doomed)
