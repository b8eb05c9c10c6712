from dataclasses import asdict

import typer

from taucmd.cli.listing import AsJson, print_json
from taucmd.cli.parsing import App
from taucmd.location import find_project
from taucmd.model.store import open_store
from taucmd.report.text import tables

app = App()


@app.verb()
def doctor(as_json: AsJson = False) -> None:
    """Say what this machine can measure, and what to install for the rest."""
    from taucmd.runner import machine
    from taucmd.toolchain import compilers

    experiment = None
    if find_project():
        with open_store().read() as catalog:
            experiment = catalog.selected_or_none()
    checks = list(
        machine.checks(experiment.target.settings if experiment else compilers.detect({}))
    )
    if as_json:
        print_json([asdict(check) for check in checks])
    else:
        rows = [(check.name, "yes" if check.works else "no", check.detail) for check in checks]
        print(tables.wrapped_table(["what", "works", "how, or what it needs"], rows))
    if not checks[0].works:
        raise typer.Exit(1)
