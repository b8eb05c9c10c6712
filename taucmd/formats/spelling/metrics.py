"""What the name of a metric says."""

from taucmd.data.profile import Metric, Unit


def metric_named(name: str) -> Metric:
    if "TIME" not in name.upper() or not name.replace("_", "").isalnum():
        return Metric(name, Unit.COUNT)
    return Metric(name, Unit.CPU_SECONDS if "CPU" in name else Unit.SECONDS)
