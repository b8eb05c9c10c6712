"""What a submitted job runs: python -m taucmd.runner.job TRIAL_FOLDER...

Compute nodes often cannot lock the database, so all that it needs and leaves is in those folders.
"""

import json
import math
import sys
from dataclasses import replace
from pathlib import Path

from taucmd.data import record
from taucmd.errors import TauError, report
from taucmd.invocation import user_environment
from taucmd.runner import environment, schedulers, tau_files
from taucmd.runner.execution import execute
from taucmd.runner.finish import finish_folder

NAME = "job.json"  # the injection
LIMIT = "job.limit"  # the seconds that the program may take, if it runs unattended
_CLAIM = "job.claim"  # the job that runs the trial


def _claim(folder: Path, job: str) -> None:
    """A site's defaults can make an array of a job without our knowing. One task gets the trial."""
    try:
        with (folder / _CLAIM).open("x") as file:
            file.write(job)
    except FileExistsError:
        if (folder / _CLAIM).read_text() != job:  # A job that was requeued may go on.
            raise TauError(
                f"another task of this job array runs the trial in {folder}. Submit with --repeat "
                "or --sweep in place of an array."
            ) from None


def _run(folder: Path) -> int:
    about, given = record.read(folder), json.loads((folder / NAME).read_text())
    user = {**user_environment(), **about.sweep}
    # The trial's record needs no @PLACE: the project's database is what follows the job.
    job = (schedulers.enclosing_job(user) or "").partition("@")[0]
    _claim(folder, job)
    about = replace(about, job=job or None, environment=environment.worth_recording(user))
    injection = given and environment.Injection(**given)
    unattended = (folder / LIMIT).exists()
    limit = float((folder / LIMIT).read_text()) if unattended else math.inf
    try:
        ended, outcome = execute(folder, about, injection, user, unattended, limit)
    except TauError as error:
        record.write(replace(about, status="failed", problem=str(error)), folder)
        raise
    ended = replace(ended, status="interrupted") if outcome.asked_to_stop else ended
    tau_files.copy_trial(folder, finish_folder(folder, ended, user), user)
    return outcome.return_code or outcome.asked_to_stop


def main(folders: list[str]) -> int:
    try:
        return next(filter(None, map(_run, map(Path, folders))), 0)
    except (TauError, OSError) as error:
        return report(error)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
