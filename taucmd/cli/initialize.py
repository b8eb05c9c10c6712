import time
from pathlib import Path
from typing import Annotated

import typer

from taucmd.cli import projects
from taucmd.cli.parsing import App, with_options, with_settings
from taucmd.errors import TauError, UsageError, say
from taucmd.location import FOLDER, is_project
from taucmd.model.application import Application
from taucmd.model.catalog import Catalog
from taucmd.model.configuration import KINDS
from taucmd.model.measurement import OFF, Measurement
from taucmd.model.store import refuse_tau_commander
from taucmd.settings.target import Target

app = App()

Name = Annotated[str | None, typer.Option(metavar="NAME", help="In place of the default name.")]


def _set_aside(folder: Path) -> Path:
    return folder.rename(f"{FOLDER}.{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 1000:03}")


@app.verb()
@with_options(projects.DOWNLOAD_OPTIONS)
@with_settings(*KINDS)
def initialize(
    bare: Annotated[bool, typer.Option("--bare", help="Make only the empty project.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Start afresh; the old .tau is kept under a new name.")
    ] = False,
    project_name: Name = None,
    target_name: Name = None,
    application_name: Name = None,
    **texts: str | None,
) -> None:
    """Make a project here, with a target, an application and some measurements."""
    from taucmd.toolchain import compilers

    folder = Path(FOLDER)
    refuse_tau_commander(folder)
    exists = is_project(FOLDER)
    if exists and not force:
        raise TauError("this folder has a project already. See `tau dashboard`, or add --force.")
    if bare and any(text is not None for text in (target_name, application_name, *texts.values())):
        raise UsageError("--bare makes nothing that the other flags could apply to. Leave it out.")
    projects.note_download_flags(texts)
    measurement = Measurement.parse_flags(texts)
    projects.check_files(Measurement.checked(measurement))
    # A flag that both have takes the measurement's values, and says whether the program uses that.
    shared = {k: None if v == "auto" else str(v not in OFF) for k, v in measurement.items()}
    application = Application.checked(Application.parse_flags({**texts, **shared}))
    target = compilers.detect(Target.parse_flags(texts))

    def fill(catalog: Catalog) -> None:
        projects.add_project(catalog, project_name)
        if not bare:
            names = {"target": target_name, "application": application_name}
            projects.furnish(catalog, names, target, application, measurement)
        if exists:  # Last, so that a refusal above leaves the old project where it was.
            say(f"The old project is now {_set_aside(folder)}")

    if not projects.create_here(fill):
        raise TauError("another command made a project here meanwhile. See: tau dashboard")
    say("Next: tau target create NAME" if bare else "Next: tau trial create COMMAND")
