"""The commands that build and run a variant, as the user would type them."""

import shlex
from collections.abc import Mapping

from taucmd.studies import sweeps


def _variables(values: Mapping[str, str], texts: list[str]) -> list[str]:
    """A name in lower case that stands in braces is taken to have no other use."""
    return [
        f"{name}={shlex.quote(value)}"
        for name, value in values.items()
        if not name.islower()
        or not any(f"{{{name}}}" in text for text in texts)
        or any(f"${name}" in text or f"${{{name}" in text for text in texts)
    ]


def to_run(words: list[str], values: Mapping[str, str], build: str) -> str:
    return " ".join(
        [*_variables(values, [*words, build]), shlex.join(sweeps.filled(words, values))]
    )


def to_build(text: str, values: Mapping[str, str]) -> str:
    filled = sweeps.fill(text, values)
    variables = _variables(values, [text])
    return " ".join([*variables, shlex.join(["sh", "-c", filled])]) if variables else filled


def submitting(asked: Mapping[str, str], passed: list[str]) -> list[str]:
    """The words before a command that make a job of it."""
    flags = (f"--{key.replace('_', '-')}={text}" for key, text in asked.items())
    return ["tau", "trial", "create", "--submit", *flags, *passed]
