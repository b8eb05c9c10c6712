"""A selection file that leaves out the functions whose timers cost more than they tell."""

from taucmd.analysis import summary
from taucmd.analysis.wording import counted, seconds
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.formats.timers import one_line

_FREQUENT = 10_000  # calls on some rank


def suggested_selection(result: Result) -> str:
    """It adds to the selection that the trial ran with."""
    profile, record = result.require_profile(), result.record or TrialRecord()
    if profile.time_metric is None:
        raise TauError("this profile has no times, so nothing in it can be called cheap.")
    values = summary.functions(profile, profile.time_metric)
    cheap = record.setting("throttle_per_call", 10) / 1e6
    lines = []
    for index in (-values.calls.total).argsort().tolist():
        function, calls = profile.functions[index], float(values.calls.total[index])
        each = values.inclusive.total[index] / max(calls, 1)
        if function.is_code and (
            function.throttled or (values.calls.max[index] >= _FREQUENT and each < cheap)
        ):
            lines += [
                f"# {counted(calls, 'call')} of {seconds(each)}",
                f'"{one_line(function.name)}"',
            ]
    lines = lines or ["# No function is both cheap and frequent."]
    earlier = [record.selection.rstrip(), ""] if record.selection else []
    return "\n".join([*earlier, "BEGIN_EXCLUDE_LIST", *lines, "END_EXCLUDE_LIST", ""])
