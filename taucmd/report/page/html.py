"""Makes a page one file, with its data, its style and its modules inside."""

import base64
import re
from pathlib import Path

import jinja2

_FOLDER = Path(__file__).parent
_IMPORT = re.compile(r'from "\./([\w.]+)";')


def _modules(entry: str) -> dict[str, str]:
    """That one and all that it imports, as an import map has them. A module that comes from a
    `data:` address has no folder, so its imports go by name."""
    found, wanted = {}, [entry]
    for name in wanted:
        text = (_FOLDER / "scripts" / name).read_text(encoding="utf-8")
        wanted += (each for each in dict.fromkeys(_IMPORT.findall(text)) if each not in wanted)
        encoded = base64.b64encode(_IMPORT.sub(r'from "tau/\1";', text).encode()).decode()
        found[f"tau/{name}"] = f"data:text/javascript;base64,{encoded}"
    return found


def render(entry: str, title: str, facts: str, data: object) -> str:
    """`entry` is the module that draws the page from the data."""
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html").render(
        title=title,
        facts=facts,
        data=data,
        entry=f"tau/{entry}",
        modules={"imports": _modules(entry)},
        style=(_FOLDER / "page.css").read_text(encoding="utf-8"),
    )
