"""What `--sweep NAME=V1,V2` means, to `tau trial create` and to `tau trial tune`."""

import re
from collections.abc import Iterable, Mapping

from taucmd.errors import UsageError


def parse(sweeps: Iterable[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for sweep in sweeps:
        name, _, listed = sweep.partition("=")
        values = [value.strip() for value in listed.split(",")]
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or not all(values):
            raise UsageError(f"'{sweep}' is not a sweep. Write it like: --sweep np=1,2,4")
        if name in axes:
            raise UsageError(f"two sweeps are named {name}. List all its values in one.")
        axes[name] = values
    return axes


def fill(text: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), text)


def filled(words: Iterable[str], values: Mapping[str, str]) -> list[str]:
    return [fill(word, values) for word in words]


def filled_request(request: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    """For the options of a batch job."""
    return {key: fill(text, values) for key, text in request.items()}


def is_named(name: str, texts: Iterable[str]) -> bool:
    """As {NAME} or $NAME."""
    return any(re.search(rf"\{{{name}\}}|\$\{{?{name}\b", text) for text in texts)
