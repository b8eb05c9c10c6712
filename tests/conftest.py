import contextlib
import os
import signal

import pytest
from harness import MPIS, Workspace, need
from hypothesis import settings
from warm_tau import WarmTau

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("TAU_", "TAUCMD_", "COLUMNS"))
        ]:
            patch.delenv(name)
        base = tmp_path_factory.getbasetemp()
        shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
        patch.setenv("TAUCMD_CACHE", os.environ.get("TEST_CACHE") or str(shared / "cache"))
        patch.setenv("TAUCMD_CFLAGS", "-Wall -Wextra -Werror")
        for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM"):
            patch.setenv(f"OMPI_{name}", "1")
        patch.setenv("OMPI_MCA_rmaps_base_oversubscribe", "1")
        # A shell ignores it in a background job, and programs would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with contextlib.closing(WarmTau()) as warm_tau:
            patch.setattr(Workspace, "warm_tau", warm_tau)
            yield


@pytest.fixture
def empty(tmp_path):
    """A folder without a project."""
    (tmp_path / "job").mkdir()
    return Workspace(tmp_path / "job")


@pytest.fixture
def work(empty):
    """A folder after `tau initialize`."""
    empty.ask("initialize", "--target-name", "here", "--application-name", "app")
    return empty


@pytest.fixture(params=MPIS)
def mpi(request, work):
    """Makes each MPI the target's in turn, and gives its compiler and its launcher."""
    compiler, launcher = MPIS[request.param]
    need(compiler, launcher[0])
    work.ask("target", "edit", "--mpi-cc", compiler)
    return compiler, launcher
