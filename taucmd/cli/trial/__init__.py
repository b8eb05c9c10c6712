"""`tau trial`. Its verbs import what reads profiles only when they run: `list` needs none of it."""

from taucmd.cli.parsing import App
from taucmd.cli.trial import bisect, create, history, race, records, show, studies, transfer, tune

app = App("Runs of a program, and their results.")
app.verb(takes_command=True, ignore_unknown_options=True)(create.create)
app.verb(takes_command=True, ignore_unknown_options=True)(tune.tune)
app.verb()(show.show)
app.verb("list")(records.list_trials)
for verb in (
    records.edit,
    records.cancel,
    records.delete,
    transfer.export,
    studies.compare,
    race.race,
    studies.scaling,
    history.history,
):
    app.verb()(verb)
app.verb(takes_command=True, ignore_unknown_options=True)(bisect.bisect)
app.verb("import")(transfer.import_trial)
# Its --to takes as many values as there are trials before it, which typer cannot express.
app.command(context_settings={"ignore_unknown_options": True})(records.renumber)
