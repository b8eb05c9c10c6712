"""What we tell the user on stderr. A message names the cause, then the fix."""

import io
import sys


class TauError(Exception):
    """Something that the user can put right. The command exits 1."""

    exit_code = 1


class UsageError(TauError):
    """The command line itself is wrong. The command exits 2."""

    exit_code = 2


def suggestion(wrong: str, choices: list[str]) -> str:
    """A sentence that offers the nearest choice, with a space before it; or nothing."""
    import difflib

    matches = difflib.get_close_matches(wrong, choices, n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""


def say(message: str) -> None:
    """A full or broken stderr must not change how a command ends."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        sys.stderr = io.StringIO()


def warn(message: str) -> None:
    say(f"warning: {message}")


def report(error: TauError | OSError) -> int:
    """Prints an error, and returns the exit status for it."""
    if isinstance(error, TauError):
        say(f"error: {error}")
        return error.exit_code
    subject = f"{error.filename}: " if error.filename else ""
    say(f"error: {subject}{error.strerror or error}")
    return 1
