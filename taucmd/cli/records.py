"""The verbs that targets, applications and measurements have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from taucmd.cli import projects
from taucmd.cli.listing import Listing, add_list_verb
from taucmd.cli.parsing import App, with_options, with_settings
from taucmd.cli.projects import Force, NewName, name_argument
from taucmd.errors import UsageError, say
from taucmd.model import selection
from taucmd.model.catalog import Catalog, check_name
from taucmd.model.store import open_store
from taucmd.settings.declaration import Settings

Texts = Mapping[str, str | None]
Fresh = Annotated[str, typer.Argument(help="The new one's name.")]
Select = Annotated[bool, typer.Option("--select/--no-select", help="Select the new one.")]


def listing(catalog: Catalog, kind: type[Settings]) -> Listing:
    experiment = catalog.selected_or_none()
    selected = experiment and experiment.part(kind.noun).id
    entries = [
        {"name": record.name, **dict(record.settings), "selected": record.id == selected}
        for record in catalog.records(kind)
    ]
    return Listing(entries, [each.key for each in kind.declared() if each.setting.listed])


@dataclass(frozen=True)
class Noun:
    kind: type[Settings]
    # Makes settings from the values given, on top of existing ones if there are any.
    resolve: Callable[[dict[str, Any], Any], Settings] | None = None
    selects_new: bool = False
    more_options: Mapping[str, Any] | None = None

    def settings(self, texts: Texts, base: Settings | None) -> Settings:
        projects.note_download_flags(texts)
        values = self.kind.parse_flags(texts)
        if self.resolve:
            return self.resolve(values, base)
        return base.changed(values) if base else self.kind.checked(values)

    def flags(self, function: Callable[..., None]) -> Callable[..., None]:
        return with_options(self.more_options or {})(with_settings(self.kind)(function))

    def add(self, catalog: Catalog, name: str, settings: Settings, select: bool) -> None:
        catalog.add_record(name, settings)
        can_select = all(catalog.names(noun) for noun in selection.NOUNS)
        lone = all(len(catalog.names(n)) == 1 for n in selection.NOUNS if n != self.kind.noun)
        if select and can_select and (lone or catalog.selected_or_none()):
            with projects.watching_selection(catalog):
                selection.choose(catalog, {self.kind.noun: name})
        else:
            say(f"Created {self.kind.noun} '{name}'. To use it: tau select {name}")


def _add_making_verbs(app: App, spec: Noun) -> None:
    noun = spec.kind.noun

    def create(name: Fresh, select: Select = spec.selects_new, **texts: str | None) -> None:
        check_name(name)
        settings = spec.settings(texts, None)
        projects.change_project(lambda c: spec.add(c, name, settings, select), (noun, name))

    def copy(
        old: Annotated[str, name_argument(noun, f"The {noun} to copy.", "OLD")],
        new: Fresh,
        select: Select = spec.selects_new,
        **texts: str | None,
    ) -> None:
        def add_copy(catalog: Catalog) -> None:
            settings = spec.settings(texts, catalog.record(spec.kind, old).settings)
            spec.add(catalog, new, settings, select)

        projects.change_project(add_copy)

    create.__doc__ = f"Make a new {noun}."
    copy.__doc__ = f"Make a new {noun} from another, with any settings changed."
    app.verb()(spec.flags(create))
    app.verb()(spec.flags(copy))


def add_delete_verb(app: App, noun: str) -> None:
    def delete(
        names: Annotated[list[str], name_argument(noun, f"The {noun}s to delete.", "NAME...")],
        force: Force = False,
    ) -> None:
        projects.delete_records(open_store(), noun, names, force)

    delete.__doc__ = f"Delete {noun}s, with the trials that they hold."
    app.verb()(delete)


def add_verbs(app: App, spec: Noun) -> None:
    noun = spec.kind.noun

    def edit(
        name: Annotated[str | None, name_argument(noun, "Default: the selected one.")] = None,
        new_name: NewName = None,
        **texts: str | None,
    ) -> None:
        if new_name is None and all(text is None for text in texts.values()):
            raise UsageError(f"nothing to change. See: tau {noun} edit --help")
        spec.kind.parse_flags(texts)
        with open_store().write() as catalog, projects.watching_selection(catalog):
            record = catalog.record(spec.kind, name) if name else catalog.selected().part(noun)
            catalog.change(noun, record.id, settings=spec.settings(texts, record.settings).given())
            catalog.rename(noun, record.name, new_name)

    edit.__doc__ = f"Change the {noun}. Trials keep the settings that they ran with."
    _add_making_verbs(app, spec)
    app.verb()(spec.flags(edit))
    add_delete_verb(app, noun)
    add_list_verb(app, noun, lambda catalog: listing(catalog, spec.kind))
