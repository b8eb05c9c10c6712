"""What our command line has beyond typer's: prefixes, and flags whose value may be left out."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from taucmd.errors import UsageError, suggestion
from taucmd.settings.declaration import BOOLEAN, Settings, Values

HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}

# These take no prefix from an older command: `tau trial r` is still `renumber`.
_ADDED_LATER = ("race", "tune", "history", "bisect")

F = TypeVar("F", bound=Callable[..., Any])


class PrefixGroup(TyperGroup):
    def load(self, name: str) -> Any:
        return self.commands[name]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        names = self.list_commands(ctx)
        matches = [cmd_name] if cmd_name in names else [n for n in names if n.startswith(cmd_name)]
        if released := [name for name in matches if name not in _ADDED_LATER]:
            matches = released
        return self.load(matches[0]) if len(matches) == 1 else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if command := self.get_command(ctx, args[0]):
            return command.name, command, args[1:]
        if ctx.resilient_parsing:
            return None, None, args[1:]
        names, path = self.list_commands(ctx), ctx.command_path
        if matches := [name for name in names if name.startswith(args[0])]:
            raise UsageError(f"'{args[0]}' could be {' or '.join(matches)}. Type more of it.")
        raise UsageError(f"no command '{args[0]}'.{suggestion(args[0], names)} See: {path} --help")


class _NounGroup(PrefixGroup):
    default_verb = "--help"

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """TAU Commander's manual also spells two verbs as flags."""
        if args[:1] == ["--delete"]:
            args = ["delete", *args[1:]]
        elif args[:1] == ["--new-name"] and len(args) > 2:
            args = ["edit", args[1], "--new-name", *args[2:]]
        return super().parse_args(
            ctx, args if args or ctx.resilient_parsing else [self.default_verb]
        )


def _accepts(values: Values, word: str) -> bool:
    try:
        values.parse(word)
    except ValueError:
        return False
    return True


class _Command(TyperCommand):
    """Rewrites each flag with an optional value as --flag=value, which typer can take."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if self.context_settings.get("allow_interspersed_args", True):
            args = self._with_explicit_values(args)
        return super().parse_args(ctx, args)

    def _with_explicit_values(self, args: list[str]) -> list[str]:
        optional: Mapping[str, Values] = getattr(self.callback, "optional_values", {})
        options = {f: p for p in self.params if isinstance(p, TyperOption) for f in p.opts}
        slots = [param for param in self.params if isinstance(param, TyperArgument)]
        result: list[str] = []
        names, unsure = 0, []  # unsure: where a word that is no value of its flag followed it
        pending = args[::-1]
        while pending and pending[-1] != "--":
            word = pending.pop()
            follower = pending[-1] if pending and not _is_flag(pending[-1]) else None
            if word in optional and optional[word].many and follower is not None:
                listed = []
                while pending and not _is_flag(pending[-1]):
                    listed.append(pending.pop())
                needs_name = names < sum(slot.required for slot in slots) and all(
                    map(_is_flag, pending)
                )
                if listed[1:] and slots and (needs_name or self._names_a_record(listed[-1])):
                    pending.append(listed.pop())
                word = f"{word}={','.join(listed)}"
            elif word in optional and optional[word].alone:
                taken = follower is not None and _accepts(optional[word], follower)
                unsure += [len(result)] if follower is not None and not taken else []
                word = f"{word}={pending.pop() if taken else optional[word].alone}"
            elif word in options and not options[word].is_flag:
                result.append(word)
                word = pending.pop() if pending else result.pop()
            elif word in options and follower and _accepts(BOOLEAN, follower):
                # After --json or --force, a number is a trial's.
                if not (slots and follower.isdecimal()) and not BOOLEAN.parse(pending.pop()):
                    continue
            elif not _is_flag(word):
                names += 1
            result.append(word)
        # More words than the command has names for: those after a flag are its wrong values.
        for index in reversed(unsure):
            word = result[index + 1]
            needs_name = bool(slots) and slots[0].required
            if names > len(slots) or not (needs_name or self._names_a_record(word)):
                result[index : index + 2] = [f"{result[index].partition('=')[0]}={word}"]
                names -= 1
        return result + pending[::-1]

    def _names_a_record(self, word: str) -> bool:
        from taucmd.cli.projects import existing_names

        noun = getattr(self.callback, "noun", None)
        return noun is None or word in existing_names(noun)


def _is_flag(word: str) -> bool:
    return word.startswith("-") and not word[1:2].isdecimal()


class App(typer.Typer):
    """A noun with its verbs or, with no help text of its own, a single command."""

    def __init__(self, help: str | None = None, default_verb: str = "--help") -> None:
        group = type("NounGroup", (_NounGroup,), {"default_verb": default_verb})
        super().__init__(cls=group, help=help, rich_markup_mode=None, add_completion=False)

    def verb(
        self, name: str | None = None, takes_command: bool = False, **settings: bool
    ) -> Callable[[F], F]:
        """With `takes_command`, our options end at the first other word."""
        settings["allow_interspersed_args"] = not takes_command
        return self.command(name, cls=_Command, context_settings=settings)


def with_options(options: Mapping[str, Any]) -> Callable[[F], F]:
    """Replaces a function's `**texts` with an optional text parameter for each typer option."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        for key, option in options.items():
            annotation = function.__annotations__[key] = Annotated[str | None, option]
            only = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(key, only, default=None, annotation=annotation))
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        return function

    return decorate


def with_optional_value(flag: str, values: Values) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        function.__dict__["optional_values"] = {flag: values}
        return function

    return decorate


def with_settings(*kinds: type[Settings], only: Collection[str] = ()) -> Callable[[F], F]:
    """Gives a command a flag for each setting. Where kinds share a name, the last describes it."""
    declared = {
        each.key: each for kind in kinds for each in kind.declared() if not only or each.key in only
    }
    options = {}
    optional: dict[str, Values] = {}
    for key, each in declared.items():
        values, flags = each.setting.values, (each.flag, *each.setting.aliases)
        default = f"the {kinds[0].noun}'s" if only else each.default_text
        options[key] = typer.Option(
            *flags,
            metavar=f"[{values.metavar}]" if values.alone else values.metavar,
            help=f"{each.setting.help} Default: {default}.",
        )
        optional |= dict.fromkeys(flags if values.alone or values.many else (), values)

    def decorate(function: F) -> F:
        function.__dict__.update(optional_values=optional, noun=kinds[-1].noun)
        return with_options(options)(function)

    return decorate
