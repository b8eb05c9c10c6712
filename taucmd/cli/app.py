"""The `tau` command: finds the subcommand, and turns every failure into one message."""

import importlib
import os
import signal
import sys
from typing import Annotated, Any

import typer

from taucmd import __version__
from taucmd.cli.parsing import HELP_OPTIONS, PrefixGroup
from taucmd.errors import TauError, UsageError, say

# Each is a module with an `app`, imported only when it is called for.
COMMANDS = (
    *("initialize", "project", "target", "application", "measurement", "experiment", "trial"),
    *("select", "dashboard", "build", "doctor", "cache", "compat", "help"),
)


def _is_targets_compiler(word: str) -> bool:
    from taucmd.model.store import open_store

    try:
        with open_store().read() as catalog:
            target = catalog.selected().target.settings
    except TauError:
        return False
    paths = target.serial_compilers() + target.mpi_compilers()
    return word in map(os.path.basename, paths) or os.path.abspath(word) in paths


class _Root(PrefixGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def load(self, name: str) -> Any:
        command = typer.main.get_command(importlib.import_module(f"taucmd.cli.{name}").app)
        command.name = name
        return command

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if not any(name.startswith(args[0]) for name in COMMANDS) and not ctx.resilient_parsing:
            from taucmd.launchers import is_launcher

            if _is_targets_compiler(args[0]):
                from taucmd.builder import wrapper

                wrapper.run(args)
            elif "/" in args[0] or is_launcher(args[0]):
                args = ["trial", "create", "--", *args]
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Root, rich_markup_mode=None, context_settings=HELP_OPTIONS, invoke_without_command=True
)


@app.callback()
def tau(
    context: typer.Context,
    experiment: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Use this experiment, and leave the selection as it is."),
    ] = None,
    version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False,
) -> None:
    """Tells where a parallel program spends its time, and whether a change helped.

    \b
    tau mpirun -np 4 ./app    measure a run: short for `tau trial create ...`
    tau trial show            see where its time went
    tau build -- make         build for the selected measurement
    """
    if experiment:
        os.environ["TAUCMD_EXPERIMENT"] = experiment
    if version:
        print(f"taucmd {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(words: list[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `tau trial list | head` ends quietly
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return typer.main.get_command(app).main(words, "tau", standalone_mode=False) or 0
    except typer.Abort:
        say("Nothing was changed.")
        return 1
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "tau")
        message = error.format_message().rstrip(".").replace(": Value error, ", ": ", 1)
        raise UsageError(f"{message[:1].lower()}{message[1:]}. See: {path} --help") from None
