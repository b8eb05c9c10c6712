from typing import TYPE_CHECKING

from taucmd.cli import experiment, project, records
from taucmd.cli.listing import AsJson, as_table, one_style, print_json
from taucmd.cli.parsing import App
from taucmd.cli.trial.records import command_of
from taucmd.cli.trial.show import Html, write_page
from taucmd.errors import TauError
from taucmd.model import trials
from taucmd.model.configuration import KINDS
from taucmd.model.selection import NOUNS
from taucmd.model.store import open_store
from taucmd.model.trials import Trial
from taucmd.report.text.tables import bold

if TYPE_CHECKING:
    from taucmd.analysis.history import History
    from taucmd.runner.project import Project

app = App()


def _history(opened: "Project", name: str, found: list[Trial]) -> "History | None":
    """That of the command that was run at the most commits. None unless they are several."""
    from taucmd.runner.repository import Repository
    from taucmd.runner.revisions import DIRTY
    from taucmd.studies.history import gather

    by_command: dict[str, dict[str, Trial]] = {}
    for trial in sorted((t for t in found if t.status == "completed"), key=lambda t: t.id):
        if (commit := opened.record(trial).git_commit) and not commit.endswith(DIRTY):
            by_command.setdefault(command_of(trial), {})[commit] = trial
    if not by_command:
        return None
    last = max(max(by_command.values(), key=len).values(), key=lambda trial: trial.id)
    try:
        history = gather(opened, Repository.around_here(), f"{name}:{last.number}", None, limit=1)
    except TauError:  # There is no repository here, or that commit is no ancestor of HEAD.
        return None
    return history if len(history.points) > 1 else None


def _page() -> str:
    from taucmd.report.page.project_page import ExperimentReport, project_page
    from taucmd.report.page.project_page import Trial as Row
    from taucmd.runner.project import Project

    opened, reports = Project.open(), []
    with opened.store.read() as catalog:
        selected = catalog.selected_or_none()
        found = [(each, trials.of_experiment(catalog, each)) for each in catalog.experiments()]
    for each, own in found:
        parts = {noun: each.part(noun).name for noun in NOUNS}
        history = _history(opened, each.name, own)
        rows = [
            Row(t.number, t.status, t.elapsed, t.started, command_of(t), t.description) for t in own
        ]
        reports.append(ExperimentReport(each.name, parts, each == selected, rows, history))
    return project_page(opened.store.folder.absolute().parent.name, reports)


@app.verb()
def dashboard(as_json: AsJson = False, html: Html = None) -> None:
    """Show everything in the project; * marks what is selected."""
    one_style(json=as_json, html=html is not None)
    if html:
        write_page(html, _page())
        return
    with open_store().read() as catalog:
        listings = {
            "projects": project.listing(catalog),
            **{f"{kind.noun}s": records.listing(catalog, kind) for kind in KINDS},
            "experiments": experiment.listing(catalog),
        }
    if as_json:
        print_json({title: listing.entries for title, listing in listings.items()})
        return
    for title, listing in listings.items():
        print(f"{bold(title.capitalize())}\n{as_table(listing)}\n")
    has_trials = any(e["selected"] and e["trials"] for e in listings["experiments"].entries)
    print("Next: tau trial show" if has_trials else "Next: tau trial create COMMAND")
