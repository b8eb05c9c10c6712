"""A measurement: what to record. Its settings are those of all the features together."""

from typing import TYPE_CHECKING

from pydantic import model_validator

from taucmd.features import (
    all_features,
    compiler,
    counters,
    cuda,
    io,
    level_zero,
    memory,
    mpi,
    opencl,
    openmp,
    rocm,
    shmem,
    trace,
)
from taucmd.settings.declaration import Settings, as_text, together
from taucmd.settings.recording import Output, Timers

OFF = (False, "never", "ignore", "none")

# A type checker is told of those that other modules read.
if TYPE_CHECKING:

    class _Declared(
        Output,
        Timers,
        trace.Settings,
        counters.Settings,
        compiler.Settings,
        mpi.Settings,
        shmem.Settings,
        openmp.Settings,
        io.Settings,
        memory.Settings,
        opencl.Settings,
        cuda.Settings,
        rocm.Settings,
        level_zero.Settings,
    ): ...

else:
    _Declared = together([Output, *(feature.settings for feature in all_features()), Timers])


class Measurement(Settings, _Declared):
    noun = "measurement"

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> "Measurement":
        if self.baseline:
            self._refuse_recording()
        elif self.profile == self.trace == "none":
            raise ValueError(
                "--profile none leaves nothing to record. Add --trace; or for the elapsed time "
                "alone, use --baseline."
            )
        for feature in all_features():
            if conflict := feature.conflict(self):
                raise ValueError(conflict)
        return self

    def _refuse_recording(self) -> None:
        given = self.given()
        for each in self.declared():
            if each.setting.records and given.get(each.key) not in (None, ["TIME"], *OFF):
                off = "TIME" if each.key == "metrics" else "F"
                raise ValueError(
                    f"--baseline runs without measuring, so it conflicts with {each.flag}. "
                    f"Add {each.flag} {off}, or --baseline F."
                )

    def variables(self) -> dict[str, str]:
        """These settings as the runtime reads them."""
        named = {e.setting.variable: getattr(self, e.key) for e in self.declared()}
        named["TAUCMD_MPI"] = self.mpi is not False
        named["TAUCMD_EXACT"] = self.times_every_call
        is_chosen = "sampling_period" in self.given()
        named["TAUCMD_DEFAULT_PERIOD"] = 0 if is_chosen else self.sampling_period
        named["TAU_TRACE"] = self.trace != "none"
        return {
            name: as_text(int(value) if isinstance(value, bool) else value)
            for name, value in named.items()
            if name
        }


# What `tau initialize` makes.
STANDARD: dict[str, dict[str, object]] = {
    "baseline": {"baseline": True, "profile": "none", "sample": False},
    "sample": {},
    "profile": {"sample": False},
    "source-inst": {"source_inst": "automatic", "compiler_inst": "fallback"},
    "compiler-inst": {"compiler_inst": "always", "source_inst": "never"},
    "trace": {"trace": "otf2"},
}
