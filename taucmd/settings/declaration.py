"""How a setting is declared: one pydantic field gives its flag, help, check, column and key."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from taucmd.errors import UsageError, suggestion

_TRUE = ("t", "true", "y", "yes", "on", "1")
_FALSE = ("f", "false", "n", "no", "off", "0")
_LARGEST = 10**15

Self = TypeVar("Self", bound="Settings")


@dataclass(frozen=True)
class Values:
    """What a setting accepts as text."""

    metavar: str
    parse: Callable[[str], Any]  # raises ValueError with what was expected
    alone: str | None = None  # what its flag means without a value; None if it needs one
    many: bool = False  # its flag takes all the words that follow it

    def read(self, text: str, source: str) -> Any:
        try:
            return self.parse(text)
        except ValueError as error:
            raise UsageError(f"'{text}' is not a value for {source}: {error}") from None


def _truth(text: str) -> bool | None:
    word = text.strip().lower()
    return True if word in _TRUE else False if word in _FALSE else None


def choice(*words: str, **meaning_of: Any) -> Values:
    """One of `words`. With `true=` and `false=`, a boolean or the flag alone also picks one."""

    def parse(text: str) -> Any:
        for word in words:
            if word.lower() == text.strip().lower():
                return word
        if meaning_of and (truth := _truth(text)) is not None:
            return meaning_of["true" if truth else "false"]
        raise ValueError(f"use one of {', '.join(offered)}.{suggestion(text, list(words))}")

    offered = ["T", "F", *words] if meaning_of else list(words)
    return Values("|".join(offered), parse, "T" if meaning_of else None)


def number(metavar: str, least: int, kind: type = int, alone: str | None = None) -> Values:
    def parse(text: str) -> Any:
        try:
            if least <= (value := kind(text)) <= _LARGEST:
                return int(value) if value == int(value) else value
        except ValueError:
            pass
        whole = "whole " if kind is int else ""
        raise ValueError(f"use a {whole}number from {least} to 10^15.")

    return Values(metavar, parse, alone)


BOOLEAN = choice(true=True, false=False)
PATH = Values("PATH", str)
# Kept whole, because commands run in any folder of a project.
FILE = Values("PATH", lambda text: "" if text.lower() in ("", "none") else os.path.abspath(text))


@dataclass(frozen=True)
class Setting:
    """The part of a field's declaration that pydantic has no place for."""

    values: Values
    help: str
    variable: str | None = None  # the TAU variable that overrides it
    aliases: tuple[str, ...] = ()
    listed: bool = False  # whether it has a column in the default table
    records: bool = False  # whether it has the runtime record something, which a baseline cannot


@dataclass(frozen=True)
class Declared:
    key: str
    setting: Setting
    default: Any

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    @property
    def default_text(self) -> str:
        return "detected" if self.default is None else as_text(self.default) or "none"


def _setting_of(field: FieldInfo) -> Setting:
    return next(item for item in field.metadata if isinstance(item, Setting))


class Settings(BaseModel):
    """A target's, application's or measurement's settings. Only those that were set are stored."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
    noun: ClassVar[str]

    @classmethod
    def declared(cls) -> Iterator[Declared]:
        for key, field in cls.model_fields.items():
            yield Declared(key, _setting_of(field), field.default)

    @classmethod
    def parse_flags(cls, texts: Mapping[str, str | None]) -> dict[str, Any]:
        """The values of those of `texts` that were given, and are settings of this kind."""
        return {
            each.key: each.setting.values.read(text, each.flag)
            for each in cls.declared()
            if (text := texts.get(each.key)) is not None
        }

    @classmethod
    def checked(cls: type[Self], values: Mapping[str, Any]) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            where = "".join(f"{part}: " for part in first["loc"])
            raise UsageError(where + first["msg"].removeprefix("Value error, ")) from None

    def changed(self: Self, values: Mapping[str, Any]) -> Self:
        return self.checked({**self.given(), **values})

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self if key in self.model_fields_set}


def together(parts: Iterable[type | None]) -> type:
    """A class that has the settings of all these, in their order."""
    return type("Declared", tuple(reversed([part for part in parts if part])), {})


def as_text(value: object) -> str:
    """A value as a flag takes it."""
    if isinstance(value, list):
        return ",".join(value)
    return {True: "T", False: "F"}[value] if isinstance(value, bool) else str(value)
