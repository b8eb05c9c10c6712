from taucmd.cli import experiment, project, records
from taucmd.cli.listing import AsJson, as_table, print_json
from taucmd.cli.parsing import App
from taucmd.model.configuration import KINDS
from taucmd.model.store import open_store
from taucmd.report.text.tables import bold

app = App()


@app.verb()
def dashboard(as_json: AsJson = False) -> None:
    """Show everything in the project; * marks what is selected."""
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
