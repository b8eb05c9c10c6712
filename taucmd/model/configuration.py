"""A target, an application and a measurement together: what an experiment runs with."""

from dataclasses import dataclass
from typing import Any

from taucmd.errors import TauError
from taucmd.features import all_features
from taucmd.model.application import Application
from taucmd.model.measurement import Measurement
from taucmd.settings.target import Target

KINDS = (Target, Application, Measurement)


@dataclass(frozen=True)
class Configuration:
    target: Target
    application: Application
    measurement: Measurement

    def as_json(self) -> dict[str, dict[str, Any]]:
        return {kind.noun: dict(getattr(self, kind.noun)) for kind in KINDS}


def _with_what_is_used(application: Application, measurement: Measurement) -> Measurement:
    for key, on in filter(None, (feature.recorded_by for feature in all_features())):
        used = application.given().get(key)
        if used is False and getattr(measurement, key) == on:
            raise TauError(
                f"the measurement has --{key}, but the application says it does not use that. "
                f"Run: tau application edit --{key}"
            )
        if used and key not in measurement.given():
            measurement = measurement.changed({key: on})
    return measurement


def combine(target: Target, application: Application, measurement: Measurement) -> Configuration:
    """Lets the application fill in what the measurement left open. Refuses what cannot work."""
    uses_mpi = application.given().get("mpi")
    if not measurement.baseline:
        measurement = _with_what_is_used(application, measurement)
        by_peer = measurement.comm_matrix and not measurement.shmem
        needs_mpi = measurement.mpi is True or by_peer or measurement.mpit
        if needs_mpi and uses_mpi is False:
            raise TauError(
                "the measurement records MPI, but the application says it uses none. "
                "Run: tau application edit --mpi"
            )
        if measurement.mpi == "auto" and (needs_mpi or uses_mpi is not None):
            measurement = measurement.changed({"mpi": needs_mpi or uses_mpi})
        if measurement.mpi is True and not target.mpi_cc:
            raise TauError(
                "measuring MPI needs an MPI compiler, and the target has none. "
                "Load an MPI, then run: tau target edit --mpi-cc mpicc"
            )
    if application.java and not target.jdk:
        raise TauError(
            "the application uses Java, and the target has no JDK. Run: tau target edit --jdk DIR"
        )
    return Configuration(target, application, measurement)
