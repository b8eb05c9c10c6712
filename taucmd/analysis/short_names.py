"""Function names for a narrow column: shortened where they tell least, and never two alike.

A name is cut into tokens, and each token gets the step at which it is dropped. Steps are then taken
in order until the name fits. Where two names would come out equal, the tokens in which they differ
are kept at every step.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Listings use this file, and should not wait for numpy.
    from taucmd.data.functions import Function

_ANONYMOUS = "(anonymous namespace)::"
_TOKEN = re.compile(
    r"\(anonymous namespace\)::|\[abi:\w+\]|__cxx11::"
    r"|operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?|,)(?: (?=<))?|operator (?:new|delete)"
    r"|::|->|, |\w+|.",
    re.DOTALL,
)
_SUFFIX = re.compile(r"(?: \[[^\[\]]+\])+$")
_OPENMP_SUFFIX = re.compile(r"\[OpenMP (?:line|region) (\d+)\]")
_LAMBDA_CALL = re.compile(r"(?:#\d+\}|\$_\d+)::$")
_CLOSING = {"<": ">", "(": ")", "{": "}"}
_DEFAULT_ARGUMENTS = ("allocator", "char_traits", "less", "hash", "equal_to", "default_delete")
_ARROW = re.compile(r"( =?> )")
_CUT = ".."
_NARROWEST_FRAME = 12
# Beyond this many look-alikes, each is only told from its neighbours in sorted order.
_MOST_COMPARED = 8


class _Part(IntEnum):
    """In the order in which they are dropped."""

    RETURN_TYPE = auto()
    DEFAULT_ARGUMENT = auto()
    INNER_ARGUMENT = auto()
    PARAMETER = auto()
    TEMPLATE_ARGUMENT = auto()
    ANONYMOUS_NAMESPACE = auto()
    LONG_SUFFIX = auto()
    OUTER_SCOPE = auto()
    BRACKET = auto()
    NEAREST_SCOPE = auto()
    OWN_NAME = auto()


# A part, and the order among several of that part.
_Step = tuple[_Part, int]
_NEVER: _Step = (_Part.OWN_NAME, 0)


@dataclass
class _Token:
    text: str
    brackets: tuple[int, ...]  # the positions of the open brackets around it, outermost first
    step: _Step = _NEVER
    closed_at: int | None = None  # for an opening bracket

    def drop_at(self, part: _Part, order: int = 0) -> None:
        self.step = min(self.step, (part, order))


def display_names(functions: Sequence["Function"]) -> list[str]:
    """Each function's name, with its file or library where another function has that name too."""
    homes = defaultdict(set)
    for function in functions:
        homes[function.name].add(function.file or function.library)
    names = []
    for function in functions:
        home = function.file or function.library
        others = homes[function.name] - {home}
        if home and others:
            names.append(f"{function.name} [{_distinct_ending(home, others)}]")
        else:
            names.append(function.name)
    return names


def _distinct_ending(path: str, others: Collection[str]) -> str:
    """A path's base name, with as many folders as it takes to tell it from the others."""
    parts = path.split(os.sep)
    for count in range(1, len(parts)):
        if all(other.split(os.sep)[-count:] != parts[-count:] for other in others):
            return os.sep.join(parts[-count:])
    return path


def short_name(name: str, room: int) -> str:
    """The name in at most `room` characters."""
    return _shortened(name, room, frozenset())


def short_names(names: Sequence[str], room: int) -> list[str]:
    """Each name in at most `room` characters. Names that differ still differ."""
    short = {name: short_name(name, room) for name in names}
    alike = defaultdict(list)
    for name, text in short.items():
        alike[text].append(name)
    for group in alike.values():
        if len(group) > 1:
            short.update(_told_apart(sorted(group), room))
    _number_the_equal(short, room)
    return [short[name] for name in names]


def _told_apart(names: list[str], room: int) -> Iterator[tuple[str, str]]:
    tokens = [_TOKEN.findall(_split_suffix(name)[0]) for name in names]
    reach = len(names) if len(names) <= _MOST_COMPARED else 1
    for index, name in enumerate(names):
        others = tokens[max(0, index - reach) : index] + tokens[index + 1 : index + 1 + reach]
        differences = (_first_difference(tokens[index], other) for other in others)
        yield name, _shortened(name, room, frozenset(differences))


def _first_difference(ours: list[str], theirs: list[str]) -> int:
    """The position of our first token that differs, or of the word that follows a separator."""
    for position, token in enumerate(ours):
        if position == len(theirs) or token != theirs[position]:
            return position + 1 if token in (" ", ", ", "::", "<") else position
    return len(ours)


def _number_the_equal(short: dict[str, str], room: int) -> None:
    """The last resort, where the room does not hold what tells two names apart."""
    taken = {name for name, text in short.items() if text == name}
    numbers: defaultdict[str, int] = defaultdict(lambda: 1)
    for name in sorted(short.keys() - taken):
        text = wanted = short[name]
        while text in taken:
            numbers[wanted] += 1
            mark = f"#{numbers[wanted]}"
            text = short_name(name, room - len(mark)) + mark
        short[name] = text
        taken.add(text)


def _split_suffix(name: str) -> tuple[str, str]:
    """A name, and what follows it in square brackets: an OpenMP line or a file."""
    match = _SUFFIX.search(name)
    return (name[: match.start()], match[0]) if match else (name, "")


def _frames_and_arrows(name: str) -> list[str]:
    """Of a call path, in turn. The `>` of an arrow closes no template's arguments."""
    parts = [""]
    for piece in _ARROW.split(name):
        if _ARROW.fullmatch(piece) and not any(map(_is_left_open, _tokenized(parts[-1]))):
            parts += [piece, ""]
        else:
            parts[-1] += piece
    return parts


def _is_left_open(token: _Token) -> bool:
    return token.text in _CLOSING and token.closed_at is None


def _shortened_path(parts: list[str], room: int) -> str:
    """Its longest frames are shortened first. If that is not enough, the outermost go."""
    for first in range(0, len(parts), 2):
        start = [_CUT, parts[first - 1]] if first else []
        for size in range(room, _NARROWEST_FRAME - 1, -1):
            text = "".join([*start, *(short_name(part, size) for part in parts[first:])])
            if len(text) <= room:
                return text
    return short_name(parts[-1], room)


@lru_cache(maxsize=4096)
def _shortened(name: str, room: int, kept: frozenset[int]) -> str:
    if len(name) <= room:
        return name
    if len(parts := _frames_and_arrows(name)) > 1:
        return _shortened_path(parts, room)
    text, suffix = _split_suffix(name)
    tokens = _classified(text)
    steps = {token.step for token in tokens} | {(_Part.LONG_SUFFIX, 0)}
    for step in sorted(steps - {_NEVER}):
        if step[0] == _Part.LONG_SUFFIX:
            suffix = _OPENMP_SUFFIX.sub(r"[omp \1]", suffix)
        text = _after_step(tokens, step, kept)
        if len(text + suffix) <= room:
            return text + suffix
    if len(suffix) <= room - len("a..z"):
        return _without_middle(text, room - len(suffix)) + suffix
    return _without_middle(text + suffix, room)


def _without_middle(text: str, room: int) -> str:
    if room <= len(_CUT):
        return text[: max(room, 0)]
    tail = (room - len(_CUT)) // 2
    head = room - len(_CUT) - tail
    return text[:head] + _CUT + text[len(text) - tail :]


def _after_step(tokens: list[_Token], step: _Step, kept: frozenset[int]) -> str:
    """The tokens that outlast a step. One that is kept in spite of it is marked as an excerpt."""
    shown = {position for position, token in enumerate(tokens) if token.step > step}
    excerpts = {position for position in kept if position < len(tokens)} - shown
    shown |= excerpts
    for position in excerpts:
        for opening in tokens[position].brackets[:1]:
            shown |= {opening, tokens[opening].closed_at or opening}
    text = ""
    for position in sorted(shown):
        token = tokens[position]
        if position in excerpts and position > 0 and position - 1 not in shown:
            text = text.removesuffix(_CUT) + (" " if token.text == "const" else _CUT)
        text += token.text
        if position in excerpts and position + 1 < len(tokens) and position + 1 not in shown:
            text += _CUT
    return text.replace(" >", ">").rstrip()


def _tokenized(text: str) -> list[_Token]:
    tokens: list[_Token] = []
    brackets: tuple[int, ...] = ()
    for position, word in enumerate(_TOKEN.findall(text)):
        if brackets and word == _CLOSING[tokens[brackets[-1]].text]:
            tokens[brackets[-1]].closed_at = position
            brackets = brackets[:-1]
        tokens.append(_Token(word, brackets))
        if word in _CLOSING:
            brackets = (*brackets, position)
    return tokens


def _classified(text: str) -> list[_Token]:
    tokens = _tokenized(text)
    if any(map(_is_left_open, tokens)):
        return [_Token(text, ())]  # This is no C++ name.
    _mark_brackets(tokens)
    _mark_default_arguments(tokens)
    start = _start_of_name(tokens)
    for token in tokens[:start]:
        token.drop_at(_Part.RETURN_TYPE)
    _mark_scopes(tokens[start:])
    return tokens


def _mark_brackets(tokens: list[_Token]) -> None:
    after_parameters = False
    for token in tokens:
        around = [tokens[position].text for position in token.brackets]
        if token.text == _ANONYMOUS:
            token.drop_at(_Part.ANONYMOUS_NAMESPACE)
        if "<" in around[1:]:
            token.drop_at(_Part.INNER_ARGUMENT, -len(around))
        elif "(" in around:
            token.drop_at(_Part.PARAMETER)
        elif "<" in around:
            token.drop_at(_Part.TEMPLATE_ARGUMENT)
        elif token.text in ("<", ">", "(", ")"):
            token.drop_at(_Part.BRACKET)
        elif after_parameters and token.text in (" ", "const", "volatile", "&"):
            token.drop_at(_Part.PARAMETER)
            continue
        after_parameters = token.text == ")"


def _mark_default_arguments(tokens: list[_Token]) -> None:
    for position, token in enumerate(tokens):
        if token.text.startswith("[abi:") or token.text == "__cxx11::":
            token.drop_at(_Part.DEFAULT_ARGUMENT)
        if token.text != ", " or not token.brackets or tokens[token.brackets[-1]].text != "<":
            continue
        match tokens[position + 1 : position + 5]:
            case [_Token("std"), _Token("::"), _Token(name), _Token("<", closed_at=int(end))]:
                if name in _DEFAULT_ARGUMENTS:
                    for each in tokens[position : end + 1]:
                        each.drop_at(_Part.DEFAULT_ARGUMENT)


def _start_of_name(tokens: list[_Token]) -> int:
    """The position after the return type, which the demangler only gives a template."""
    start = 0
    for position, token in enumerate(tokens):
        if token.brackets:
            continue
        if token.text in (":", "=") and not tokens[position - 1].text.startswith("operator"):
            return 0  # words, as in `Loop: f(int), line 3`
        if token.text == "(" or token.text.startswith("operator"):
            return start
        if token.text == " " and position + 1 < len(tokens):
            if tokens[position + 1].text == "(":
                return start
            start = position + 1
    return 0


def _mark_scopes(tokens: list[_Token]) -> None:
    scopes: list[list[_Token]] = [[]]
    for token in tokens:
        scopes[-1].append(token)
        if token.text == "::" and not token.brackets:
            scopes.append([])
    if len(scopes) > 1 and _LAMBDA_CALL.search("".join(token.text for token in scopes[-2])):
        # Every lambda's own name is `operator()`. It is known by the function that holds it.
        for token in [scopes[-2][-1], *scopes[-1]]:
            token.drop_at(_Part.PARAMETER)
        scopes = scopes[:-2]
    for order, scope in enumerate(scopes[:-1]):
        part = _Part.NEAREST_SCOPE if order == len(scopes) - 2 else _Part.OUTER_SCOPE
        for token in scope:
            token.drop_at(part, order)
