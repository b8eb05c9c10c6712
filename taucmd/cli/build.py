from typing import Annotated

import typer

from taucmd import interrupts
from taucmd.builder import wrapper
from taucmd.cli.parsing import App

app = App()


@app.verb(takes_command=True)
def build(command: Annotated[list[str], typer.Argument(metavar="COMMAND...")]) -> None:
    """Build for the selected measurement: run a compiler, or a whole build with its compilers
    wrapped.

    \b
    tau build -- make -j8
    tau build -- cmake --build build
    tau build gcc -c app.c        or, for short: tau gcc -c app.c
    """
    from taucmd.runner import whole_build

    if whole_build.is_one_compile(command):
        wrapper.run(command)
    outcome = whole_build.run(command)
    if outcome.ended_by_ctrl_c:
        interrupts.die()
    raise typer.Exit(outcome.return_code)
