"""Java's methods, through an agent, libTAU.so. TAU.jar has the class for timers in source."""

import re
import shutil
from pathlib import Path
from typing import Annotated

from taucmd.errors import TauError
from taucmd.features.feature import Feature, Launch
from taucmd.settings.declaration import BOOLEAN, Setting
from taucmd.toolchain import cache, compilers
from taucmd.toolchain.compilation import SOURCES, Unit, arch_of, compile_units, link_library

_AGENT = "libTAU.so"
_NOTES = {
    "java error": "Java's methods have no names: `java` was not in the command, so the agent was "
    "not built. Run: tau application edit --java",
}


class Application:
    java: Annotated[
        bool | None,
        Setting(BOOLEAN, "Profile Java's methods. Set it if a script starts `java`."),
    ] = None


def _make_jar(jdk: Path, folder: Path) -> None:
    import zipfile

    source, classes = SOURCES / "java/TAU/Profile.java", folder / "classes"
    compilers.run_tool(
        [jdk / "bin/javac", "-nowarn", "-source", "8", "-target", "8", "-d", classes, source]
    )
    with zipfile.ZipFile(folder / "TAU.jar", "w") as jar:
        jar.write(classes / "TAU/Profile.class", "TAU/Profile.class")
    shutil.rmtree(classes)


def build_agent(launch: Launch) -> Path:
    """The folder that has both. Outside a trial, the agent measures with the launch's settings."""
    target = launch.target
    jdk = Path(target.jdk or "")
    if not target.jdk or not (jdk / "include/jvmti.h").exists():
        raise TauError(
            "profiling Java needs a JDK, and the target has none. "
            "Install or load one, then run: tau target edit --jdk DIR"
        )
    cc, settings = compilers.require(target.cc, "--cc"), launch.compile_settings()

    def fill(folder: Path) -> None:
        flags = ("-isystem", f"{jdk}/include", "-isystem", f"{jdk}/include/linux")
        units = [Unit(cc, path, flags) for path in sorted(SOURCES.glob("java/agent/*.c"))]
        rpath = ("-Xlinker", "-rpath", "-Xlinker", str(launch.library.parent))
        objects = compile_units(units, arch_of(target), folder)
        link_library(
            cc, objects, folder / _AGENT, str(settings), str(launch.library), *rpath, "-ldl"
        )
        _make_jar(jdk, folder)

    key = [str(jdk), str(launch.library.parent), str(settings)]
    return cache.obtain("java", key, f"Java agent for {jdk}", fill)


def _prepare(launch: Launch) -> None:
    starts_java = any(re.search(r"(^|[/ ])java( |$)", word) for word in launch.command)
    if launch.application.java is False:
        launch.variables["TAUCMD_JAVA_AGENT"] = ""
    elif launch.application.java or starts_java:
        folder = build_agent(launch)
        launch.searched.append(str(folder))
        launch.variables["TAUCMD_JAVA_AGENT"] = str(folder / _AGENT)


FEATURE = Feature(
    "java",
    application=Application,
    is_of_use=lambda build: not build.static,  # What a command will run cannot be known.
    order=17,
    prepare=_prepare,
    probes={"Java": lambda bench: f"agent in {build_agent(bench.launch())}"},
    notes=_NOTES,
)
