"""A command that the user gave as one word, in quotes."""

import os
import re
import shlex
from dataclasses import dataclass

from taucmd.errors import UsageError

_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")
_NEEDS_A_SHELL = re.compile(r"[|&;<>()$`*?~\n]")


@dataclass(frozen=True)
class Command:
    words: list[str]
    variables: dict[str, str]  # that were set before its first word


def parse(text: str) -> Command:
    try:
        words = shlex.split(text)
    except ValueError:
        raise UsageError(f"this command has an unclosed quote: {text}") from None
    if _NEEDS_A_SHELL.search(text):
        return Command(["sh", "-c", text], {})
    variables = {}
    while words and _ASSIGNMENT.match(words[0]):
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    if not words:
        raise UsageError(f"'{text}' names no program. Write a command like: 'mpirun -np 4 ./app'")
    return Command(words, variables)


def of_words(words: list[str]) -> Command:
    """One word with spaces in it is a command in quotes."""
    if len(words) == 1 and " " in words[0] and not os.path.exists(words[0]):
        return parse(words[0])
    return Command(words, {})
