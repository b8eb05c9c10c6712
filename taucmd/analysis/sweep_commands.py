"""The command that runs a study's program at other sizes."""

import re
import shlex
from collections.abc import Iterator, Sequence

from taucmd.analysis.runs import Run


def size_text(size: float) -> str:
    """As a program's argument: a million is not 1e+06."""
    return f"{size:.15g}"


def _patterns(word: str, value: str, blank: str) -> Iterator[str]:
    """The word as it is, with each place that has the value left blank, and with all of them."""
    yield word
    for found in re.finditer(re.escape(value), word):
        yield word[: found.start()] + blank + word[found.end() :]
    yield re.sub(rf"(?<![\d.]){re.escape(value)}(?![\d.])", blank, word)
    yield word.replace(value, blank)


def template(runs: Sequence[Run], axis: str) -> list[str] | None:
    """The runs' command with {AXIS} for the size. None if they differ in more than that."""
    blank = f"{{{axis}}}"
    values = [run.record.sweep.get(axis, str(run.ranks)) for run in runs]
    commands = [run.record.command for run in runs]
    if len(set(map(len, commands))) > 1:
        return None
    found = []
    for words in zip(*commands, strict=True):
        fitting = [
            pattern
            for word, value in zip(words, values, strict=True)
            for pattern in _patterns(word, value, blank)
            if tuple(pattern.replace(blank, each) for each in values) == words
        ]
        if not fitting:
            return None
        found.append(fitting[0])
    return found


def _quoted(word: str) -> str:
    """A shell leaves {NAME} alone."""
    plain = re.sub(r"\{\w+\}", "x", word)
    return word if shlex.quote(plain) == plain else shlex.quote(word)


def sweep_command(
    runs: Sequence[Run], axis: str, fixed: dict[str, str], sizes: Sequence[float], repeat: int = 1
) -> str:
    """It has the word COMMAND if the runs do not tell how the size gets to the program."""
    words = template(runs, axis) or []
    is_swept = all(axis in run.record.sweep for run in runs)
    has_blank = any(f"{{{axis}}}" in word for word in words)
    # One size alone does not show which of the command's numbers it is.
    varies = len({run.record.sweep.get(axis, run.ranks) for run in runs}) > 1
    if not (words and varies and (is_swept or has_blank) and runs[0].was_run_here):
        words = ["COMMAND"]
    options = ["--repeat", str(repeat)] if repeat > 1 else []
    for name, values in {axis: ",".join(map(size_text, sizes)), **fixed}.items():
        options += ["--sweep", f"{name}={values}"]
    return " ".join(map(_quoted, ["tau", "trial", "create", *options, *words]))
