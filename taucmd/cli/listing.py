"""The `list` verb of every noun."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from taucmd.cli.parsing import App
from taucmd.cli.projects import name_argument
from taucmd.errors import UsageError
from taucmd.model.catalog import Catalog
from taucmd.model.store import open_store
from taucmd.report.text import tables
from taucmd.settings.declaration import as_text

Short = Annotated[bool, typer.Option("--short", "-s", "--s", help="Print only the names.")]
Long = Annotated[bool, typer.Option("--long", "-l", "--l", help="Print everything about each.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

Entry = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]  # each with `name` and `selected`
    columns: Sequence[str]  # the keys that the default table shows after the name


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))


def _cell(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}={_cell(each)}" for key, each in value.items()) or "-"
    if isinstance(value, list):
        return ", ".join(map(_cell, value)) or "-"
    return "-" if value in (None, "") else as_text(value)


def one_style(**styles: bool) -> None:
    if sum(styles.values()) > 1:
        chosen = " and ".join(f"--{style.replace('_', '-')}" for style in styles if styles[style])
        raise UsageError(f"{chosen} are different ways to print. Choose one.")


def as_details(entries: list[Entry]) -> str:
    blocks = ([(key.replace("_", "-"), _cell(each[key])) for key in each] for each in entries)
    return "\n\n".join(tables.wrapped_table(["setting", "value"], rows) for rows in blocks)


def as_table(listing: Listing) -> str:
    headers = ["  name", *(key.replace("_", "-") for key in listing.columns)]
    rows = [
        [f"{'*' if e['selected'] else ' '} {e['name']}", *(_cell(e[k]) for k in listing.columns)]
        for e in listing.entries
    ]
    text = tables.split_table(headers, rows)
    if max(map(len, text.splitlines())) <= tables.width():
        return text
    keys = ("name", *listing.columns, "selected")  # Two long names do not fit side by side.
    return as_details([{key: entry[key] for key in keys} for entry in listing.entries])


def add_list_verb(app: App, noun: str, make: Callable[[Catalog], Listing]) -> None:
    def list_records(
        names: Annotated[list[str] | None, name_argument(noun, "Only these.", "[NAME]...")] = None,
        short: Short = False,
        long: Long = False,
        as_json: AsJson = False,
    ) -> None:
        one_style(short=short, long=long, json=as_json)
        with open_store().read() as catalog:
            wanted = [catalog.row(noun, name).name for name in names or ()]
            everything = make(catalog)
        entries = [entry for entry in everything.entries if not wanted or entry["name"] in wanted]
        if as_json:
            print_json(entries)
        elif short:
            print("".join(f"{entry['name']}\n" for entry in entries), end="")
        else:
            print(as_details(entries) if long else as_table(Listing(entries, everything.columns)))

    list_records.__doc__ = f"List {noun}s; * marks the selected one."
    app.verb("list")(list_records)
