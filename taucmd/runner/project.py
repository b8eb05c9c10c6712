"""A project's trials as results, for the commands and the Python API that read them."""

import os
import statistics
from dataclasses import dataclass, replace

from taucmd.data import record
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.model import trials
from taucmd.model.catalog import Experiment
from taucmd.model.store import Store
from taucmd.model.trials import Trial
from taucmd.runner.finish import close_trial, finish_again_if_due
from taucmd.runner.recovery import open_recovered


@dataclass(frozen=True)
class Project:
    store: Store

    @staticmethod
    def open(start: str = ".") -> "Project":
        return Project(open_recovered(start))

    def record(self, trial: Trial) -> TrialRecord:
        """The description is the one part of a trial that can be edited."""
        return replace(record.read(self.store.trial_folder(trial)), description=trial.description)

    def result(self, experiment: Experiment, trial: Trial) -> Result:
        """With all that its raw files have by now."""
        folder = self.store.trial_folder(trial)
        if not trial.is_open:
            finish_again_if_due(folder)
        reads_raw = trial.is_open or not os.access(folder, os.W_OK)
        return self.stored_result(experiment, trial, reads_raw)

    def stored_result(
        self, experiment: Experiment, trial: Trial, reads_raw: bool = False
    ) -> Result:
        from taucmd.finishing import raw_folder
        from taucmd.runner import calibration
        from taucmd.store import trial_folder

        with self.store.read() as catalog:
            selected = catalog.selected_or_none()
        is_selected = selected is not None and selected.id == experiment.id
        label = str(trial.number) if is_selected else f"{experiment.name}:{trial.number}"
        folder = self.store.trial_folder(trial)
        load = raw_folder.load if reads_raw else trial_folder.load
        return calibration.calibrated(load(label, folder, self.record(trial)), self.store.folder)

    def adopt(
        self, result: Result, description: str | None, experiment: Experiment | None = None
    ) -> Trial:
        """Adds a result from elsewhere; by default to the selected experiment."""
        from taucmd.runner.trial import register, withdraw
        from taucmd.store import trial_folder

        about = result.record_or_stand_in()
        status = about.status if about.status in ("completed", "failed") else "interrupted"
        about = replace(
            about, status=status, job=None, description=description or about.description
        )
        with self.store.read() as catalog:
            experiment = experiment or catalog.selected()
        trial = register(self.store, experiment, about)
        try:
            trial_folder.save(result, self.store.trial_folder(trial))
        except BaseException:
            withdraw(self.store, trial)
            raise
        return close_trial(self.store, trial, about)

    def baseline(self, about: TrialRecord) -> tuple[float, int] | None:
        """The median seconds and the number of the baseline trials that ran the same thing."""
        if about.status != "completed" or about.setting("baseline", True):
            return None
        with self.store.read() as catalog:
            same_command = [
                t for t in trials.with_command(catalog, about.command) if t.sweep == about.sweep
            ]
        # An instrumented program is another file. Otherwise a new hash means a changed program.
        rebuilt = any(
            about.setting(f"{kind}_inst", "never") != "never" for kind in ("compiler", "source")
        )
        times = [
            other.elapsed
            for other in map(self.record, same_command)
            if other.setting("baseline")
            and other.elapsed
            and _unmeasured(other) == _unmeasured(about)
            and (
                rebuilt
                or all(about.executables.get(p, h) == h for p, h in other.executables.items())
            )
        ]
        return (statistics.median(times), len(times)) if times else None


def _unmeasured(about: TrialRecord) -> dict[str, str]:
    """The variables that change how the program itself runs."""
    return {k: v for k, v in about.environment.items() if not k.startswith(("TAU_", "SLURM_"))}
