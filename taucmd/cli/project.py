from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer

from taucmd.cli import projects
from taucmd.cli.listing import Listing, add_list_verb
from taucmd.cli.parsing import App
from taucmd.cli.projects import name_argument
from taucmd.cli.records import Fresh, Select, add_delete_verb
from taucmd.errors import TauError, say, suggestion
from taucmd.location import find_project
from taucmd.model import selection, trials
from taucmd.model.catalog import Catalog, Experiment
from taucmd.model.store import open_store
from taucmd.report.text import tables

app = App("Sets of targets, applications, measurements and experiments.")


def _copy(catalog: Catalog, old_id: int, new: str, only: Collection[str] | None) -> None:
    """Selects a new project that has the records of another, or only those named."""
    catalog.select("project", old_id)
    rows = {noun: catalog.rows(noun) for noun in (*selection.NOUNS, "experiment")}
    known = [row.name for noun in selection.NOUNS for row in rows[noun]]
    for name in only or ():
        if name not in known:
            raise TauError(
                f"nothing is named '{name}'.{suggestion(name, known)} See: tau dashboard"
            )
    projects.add_project(catalog, new)
    ids = {
        (noun, row.id): catalog.add(noun, row.name, settings=row.settings)
        for noun in selection.NOUNS
        for row in rows[noun]
        if only is None or row.name in only
    }
    for row in rows["experiment"]:
        parts = {f"{n}_id": ids.get((n, getattr(row, f"{n}_id"))) for n in selection.NOUNS}
        if all(parts.values()):
            catalog.add("experiment", row.name, selected=row.selected, **parts)


@app.verb()
def create(
    name: Fresh,
    records: Annotated[
        list[str] | None,
        typer.Argument(help="Copy these from the selected project, in place of the defaults."),
    ] = None,
) -> None:
    """Make a project, and select it."""

    def fill(catalog: Catalog) -> None:
        if records:
            _copy(catalog, catalog.project_id, name, records)
        else:
            projects.add_project(catalog, name)
            projects.furnish_with_defaults(catalog)

    if find_project() is not None or not projects.create_here(fill):
        with open_store().write() as catalog:
            fill(catalog)
    say(f"Selected project '{name}'.")


@app.verb()
def copy(
    old: Annotated[str, name_argument("project", "The project to copy.", "OLD")],
    new: Fresh,
    select: Select = False,
) -> None:
    """Copy a project's records and experiments, without their trials."""
    with open_store().write() as catalog:
        selected = catalog.project_id
        _copy(catalog, catalog.row("project", old).id, new, None)
        if not select:
            catalog.select("project", selected)


@app.verb()
def edit(
    new_name: Annotated[str, typer.Option(metavar="NAME", help="Rename it.")],
    name: Annotated[str | None, name_argument("project", "Default: the selected one.")] = None,
) -> None:
    """Rename a project."""
    with open_store().write() as catalog:
        selected = (row.name for row in catalog.rows("project") if row.id == catalog.project_id)
        catalog.rename("project", catalog.row("project", name or next(selected, "")).name, new_name)


@app.verb("select")
def select_project(name: Annotated[str, name_argument("project", "The project.")]) -> None:
    """Work in another project."""
    with open_store().write() as catalog, projects.watching_selection(catalog):
        catalog.select("project", catalog.row("project", name).id)


@app.verb("import")
def import_project(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds its .tau.")],
) -> None:
    """Copy a TAU Commander project with its trials, and select it. The original is not changed."""
    from taucmd.analysis.wording import counted
    from taucmd.compat.commander import Importer
    from taucmd.runner.project import Project

    importer, experiments = Importer.of(folder), list[tuple[Experiment, str]]()

    def fill(catalog: Catalog) -> None:
        importer.left_out.clear()
        experiments[:] = importer.add_records(catalog)

    if find_project() is not None or not projects.create_here(fill):
        with open_store().write() as catalog:
            fill(catalog)
    project = Project.open()
    count = sum(importer.add_trials(project, *experiment) for experiment in experiments)
    say(f"Imported {counted(len(experiments), 'experiment')} with {counted(count, 'trial')}.")
    for sentence in importer.left_out:
        say(tables.paragraph(sentence, "Not carried over: "))
    say("Next: tau dashboard")


def listing(catalog: Catalog) -> Listing:
    entries = []
    for row in catalog.rows("project"):
        view = Catalog(catalog.connection, row.id)
        names = {f"{noun}s": view.names(noun) for noun in (*selection.NOUNS, "experiment")}
        count = len(trials.held_by(catalog, "project", row.id))
        entries.append({"name": row.name, **names, "trials": count, "selected": row.selected})
    return Listing(entries, ["targets", "applications", "trials"])


add_delete_verb(app, "project")
add_list_verb(app, "project", listing)
