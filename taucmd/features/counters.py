"""Metrics beside time: a thread's CPU time, and the kernel's perf events."""

from typing import Annotated

from taucmd.errors import TauError
from taucmd.features import sampling
from taucmd.features.feature import Bench, Feature, Launch, when_linked_in
from taucmd.settings.declaration import Setting, Values
from taucmd.settings.metrics import PERF_EVENTS, parse_list


class Settings(sampling.Settings):
    metrics: Annotated[
        list[str],
        Setting(
            Values("METRIC...", parse_list, many=True),
            "What to count; see `tau target metrics`.",
            "TAU_METRICS",
            records=True,
        ),
    ] = ["TIME"]  # noqa: RUF012

    @property
    def counters(self) -> list[str]:
        """The metrics beside TIME. What sets off the samples is counted too."""
        names = [*self.metrics, self.sampling_source] if self.sample else self.metrics
        return [name for name in dict.fromkeys(names) if name != "TIME"]


_NOTES = {
    "metric error": "Only TIME was recorded, because {subject} could not be counted: {value}. "
    "See `tau target metrics` on the machine that ran the program.",
}


def _problem(launch: Launch, metrics: list[str], source: str = "TIME") -> tuple[str, str] | None:
    """The first metric that the runtime cannot count beside the others, and why."""
    facts = launch.try_out({"TAU_METRICS": ",".join(["TIME", *metrics]), "TAU_EBS_SOURCE": source})
    for key, why in facts.items():
        kind, _, metric = key.partition(":")
        if kind == "metric error":
            return metric, why
    return None


def _prepare(launch: Launch) -> None:
    measurement: Settings = launch.measurement
    # A program defines these events itself, so no other process has them.
    known = [name for name in measurement.counters if not name.startswith("sde:::")]
    if not known or not launch.runs_here:
        return
    if not (problem := _problem(launch, known, measurement.sampling_source)):
        return
    name, why = problem
    if len(known) > 1 and not _problem(launch, [name], measurement.sampling_source):
        others = ", ".join(each for each in known if each != name)
        raise TauError(
            f"{name} cannot be counted together with {others}: {why}. Use two measurements."
        )
    raise TauError(f"cannot count {name}: {why}. For what this machine has: tau target metrics")


def perf_events(bench: Bench) -> list[str]:
    """Those that count on this machine."""
    launch = bench.launch(metrics=["TIME", "CPU_TIME"])
    return [name for name in PERF_EVENTS if not _problem(launch, [name])]


def _probe(bench: Bench) -> str:
    if not (found := perf_events(bench)):
        raise TauError("no perf events. An administrator can set kernel.perf_event_paranoid to 2.")
    return (
        f"{len(found)} perf events, {'with' if 'cycles' in found else 'but no'} hardware counters"
    )


FEATURE = Feature(
    "counters",
    Settings,
    is_asked=lambda measurement: measurement.counters,
    is_of_use=when_linked_in,
    order=6,
    prepare=_prepare,
    probes={"counters": _probe},
    notes=_NOTES,
)
