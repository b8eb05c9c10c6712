"""Options that stand between a verb's arguments and the user's command.

For a verb that takes a command, typer stops reading options at the first argument.
"""

from collections.abc import Collection
from typing import Any

import typer
from typer.core import TyperOption

from taucmd.errors import UsageError, suggestion


def _options(context: typer.Context) -> list[TyperOption]:
    return [each for each in context.command.get_params(context) if isinstance(each, TyperOption)]


def given(context: typer.Context, but: Collection[str] = ()) -> list[str]:
    """The words for the options that have been read, `but` for those with these names."""
    words = []
    for option in _options(context):
        value: Any = context.params.get(option.name or "")
        if value is None or value == option.default or option.name in but:
            continue
        for each in value if option.multiple else [value]:
            words += [option.opts[0]] if option.is_flag else [option.opts[0], str(each)]
    return words


def are_among(words: list[str], arguments: int) -> bool:
    """`words` has the verb's arguments, of which there are so many, and then the command."""
    return any(word.startswith("-") for word in words[: arguments + 1])


def run_again(context: typer.Context, words: list[str], arguments: int) -> None:
    """Runs the verb with all its options in front."""
    known = {flag: option for option in _options(context) for flag in option.opts}
    options, pending = given(context), words[::-1]
    others: list[str] = []
    while pending and len(others) <= arguments:
        word = pending.pop()
        flag, has_value, _ = word.partition("=")
        if word == "--":
            continue
        if not word.startswith("-"):
            others.append(word)
        elif flag not in known:
            fix = f"{suggestion(flag, [*known])} See: {context.command_path} --help"
            raise UsageError(f"no such option: {flag}.{fix}")
        elif known[flag].is_flag or has_value:
            options.append(word)
        elif pending:
            options += [word, pending.pop()]
        else:
            raise UsageError(f"{flag} needs a value. See: {context.command_path} --help")
    in_order = [*options, *others, *pending[::-1]]
    with context.command.make_context(context.info_name, in_order, context.parent) as again:
        context.command.invoke(again)
