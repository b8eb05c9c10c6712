"""The environment that a measured program runs in. The runtime reaches it through this alone, so
no launcher's command line is ever parsed."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from taucmd.builder import note, runtime
from taucmd.errors import TauError
from taucmd.features import all_features
from taucmd.features.feature import Launch
from taucmd.model.configuration import Configuration
from taucmd.model.overrides import OTHER_VARIABLES

_AFFECTS_PERFORMANCE = re.compile(
    r"(TAU|OMP|GOMP|KMP|MKL|OPENBLAS|BLIS|OMPI|PMIX|MPICH|MPIR|HYDRA|I_MPI|MV2|UCX|FI|PSM2|SLURM"
    r"|MALLOC)_|(LOADEDMODULES|LD_PRELOAD|GLIBC_TUNABLES|(CUDA|ROCR|HIP)_VISIBLE_DEVICES)$"
    r"|(ZE_AFFINITY_MASK|ONEAPI_DEVICE_SELECTOR)$"
)
_GATHERED_BY_PMIX = "PMIX_MCA_pmdl_ompi_include_envars"
_SECRET = re.compile(r"JWT|TOKEN|SECRET|PASSW|KEY|CRED|AUTH", re.IGNORECASE)


def worth_recording(environment: Mapping[str, str]) -> dict[str, str]:
    """Never the whole environment: trials get shared."""
    return {
        name: value
        for name, value in sorted(environment.items())
        if _AFFECTS_PERFORMANCE.match(name) and not _SECRET.search(name)
    }


def is_read_at_run_time(name: str) -> bool:
    """Whether a variable is known to steer OpenMP, MPI or another library."""
    return bool(_AFFECTS_PERFORMANCE.match(name))


def _prepend(environment: dict[str, str], name: str, value: str, separator: str = ":") -> None:
    environment[name] = separator.join(filter(None, (value, environment.get(name))))


def check_preloadable(libraries: list[str]) -> None:
    for path in map(Path, libraries):
        if ":" in str(path):
            raise TauError(
                f"the loader cannot preload from {path.parent}, because of the ':'. "
                "Set TAUCMD_CACHE to a folder without one."
            )


def preload(environment: dict[str, str], libraries: list[str]) -> None:
    check_preloadable(libraries)
    for path in map(Path, reversed(libraries)):
        if " " in str(path):  # LD_PRELOAD is split at spaces; the search path is not
            _prepend(environment, "LD_LIBRARY_PATH", str(path.parent))
        _prepend(environment, "LD_PRELOAD", path.name if " " in str(path) else str(path))
    # A program built with -fsanitize=address stops if any library comes before the sanitizer's.
    _prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0")


@dataclass(frozen=True)
class Injection:
    """What a measured program is given."""

    preloaded: list[str]  # the runtime first
    searched: list[str]  # folders for the loader
    variables: dict[str, str]
    command: list[str] | None = None  # under a site's TAU, what runs in place of the user's
    unmeasured: list[str] = field(default_factory=list)  # what the runtime does without


def _try_out(library: Path, variables: Mapping[str, str]) -> dict[str, str]:
    from taucmd.finishing import raw

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "LD_LIBRARY_PATH": f"{library.parent}:{os.environ.get('LD_LIBRARY_PATH', '')}",
            "LD_PRELOAD": library.name,
            "TAUCMD_RAW": folder,
            **variables,
        }
        subprocess.run(["cat", os.devnull], env={**os.environ, **settings}, capture_output=True)
        files = Path(folder).glob(f"*{raw.SUFFIX}")
        return {k: v for file in files for k, v in raw.read(file).process.facts.items()}


def launch_of(
    configuration: Configuration, library: Path, command: list[str], runs_here: bool = True
) -> Launch:
    """What the features get to see."""
    return Launch(
        configuration.target,
        configuration.application,
        configuration.measurement,
        command,
        runs_here,
        library,
        compile_settings=partial(note.compile_note, configuration, has_runtime=True, static=False),
        try_out=partial(_try_out, library),
        preloaded=[str(library)],
        variables=configuration.measurement.variables(),
    )


def injection(configuration: Configuration, command: list[str], runs_here: bool) -> Injection:
    """Builds what the measurement needs, and refuses what this machine cannot provide."""
    built = runtime.build(configuration)
    launch = launch_of(configuration, built.library, command, runs_here)
    unmeasured = [*built.unmeasured]
    # The last are the most particular, and so have the most telling refusals.
    for feature in reversed(all_features()):
        try:
            feature.prepare(launch)
        except TauError as error:
            unmeasured.append(feature.do_without(error))
    check_preloadable(launch.preloaded)
    return Injection(launch.preloaded, launch.searched, launch.variables, unmeasured=unmeasured)


def inject(environment: dict[str, str], given: Injection) -> None:
    environment |= given.variables
    others = (path for path in re.split("[: ]", environment.get("LD_PRELOAD", "")) if path)
    environment["LD_PRELOAD"] = ":".join(p for p in others if Path(p).name != runtime.LIBRARY)
    for folder in given.searched:
        _prepend(environment, "LD_LIBRARY_PATH", folder)
    preload(environment, given.preloaded)


def _have_open_mpi_4_forward(environment: dict[str, str], names: list[str], folder: Path) -> None:
    """Open MPI gives ranks on other hosts only the variables that it is told to. A file of -x
    options tells it without clashing with the user's own -x; a list of theirs is added to."""
    if listed := environment.get("OMPI_MCA_mca_base_env_list"):
        separator = environment.get("OMPI_MCA_mca_base_env_list_delimiter", ";")
        environment["OMPI_MCA_mca_base_env_list"] = separator.join([listed, *names])
    elif not re.search("[,:]", str(folder)):
        options = folder / "open-mpi.conf"
        options.write_text("".join(f"-x {name}\n" for name in names))
        _prepend(environment, "OMPI_MCA_mca_base_envar_file_prefix", str(options), ",")


def _have_open_mpi_5_forward(environment: dict[str, str], names: list[str]) -> None:
    """It reads no such file. It has PMIx gather variables by name, which version 4 does not."""
    listed = environment.get(_GATHERED_BY_PMIX) or "OMPI_*,OPAL_*"
    environment[_GATHERED_BY_PMIX] = ",".join([listed, *names])


def forward(
    environment: dict[str, str], user: Mapping[str, str], also: list[str], folder: Path
) -> None:
    """Has the launchers pass on what we changed."""
    changed = (name for name in environment if environment[name] != user.get(name))
    honoured = (name for name in user if name in (*OTHER_VARIABLES, "TAUCMD_POWERCAP"))
    names = [*dict.fromkeys([*also, *changed, *honoured])]
    _have_open_mpi_4_forward(environment, names, folder)
    _have_open_mpi_5_forward(environment, names)
    # After `sbatch --export=NONE` or a list, srun passes on only what this names.
    if "ALL" not in (listed := environment.get("SLURM_EXPORT_ENV", "ALL").split(",")):
        environment["SLURM_EXPORT_ENV"] = ",".join(n for n in (*listed, *names) if n != "NONE")


def measured(
    user: Mapping[str, str], given: Injection | None, raw_folder: Path, also_forward: list[str]
) -> dict[str, str]:
    # An executable can have the runtime linked in.
    environment = {**user, "TAUCMD_OFF": "0" if given else "1"}
    if given:
        environment["TAUCMD_RAW"] = str(raw_folder)
        inject(environment, given)
    forward(environment, user, [*(given.variables if given else ()), *also_forward], raw_folder)
    return environment
