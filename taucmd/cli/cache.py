from taucmd.cli.listing import AsJson, print_json
from taucmd.cli.parsing import App
from taucmd.errors import say
from taucmd.report.text import tables
from taucmd.toolchain import cache

app = App("The runtimes that were compiled. TAUCMD_CACHE moves them.", default_verb="list")


@app.verb("list")
def list_entries(as_json: AsJson = False) -> None:
    """List what is in the cache."""
    entries = cache.entries()
    if as_json:
        print_json(
            [{"path": str(e.path), "bytes": e.size, "description": e.about} for e in entries]
        )
        return
    rows = [(entry.path.name, f"{entry.size / 1000:.0f} kB", entry.about) for entry in entries]
    print(f"{cache.folder()}\n{tables.wrapped_table(['entry', 'size', 'what'], rows, 'lr')}")


@app.verb()
def path() -> None:
    """Print the cache's folder."""
    print(cache.folder())


@app.verb()
def java() -> None:
    """Build the Java agent, and print the folder that has libTAU.so and TAU.jar."""
    from taucmd.builder import plan, runtime
    from taucmd.features.java import build_agent
    from taucmd.runner.environment import launch_of

    configuration = plan.current_configuration()
    print(build_agent(launch_of(configuration, runtime.build(configuration).library, [])))


@app.verb()
def clear() -> None:
    """Delete everything in the cache. The next trial or compile builds what it needs again."""
    say(
        f"Deleted {cache.clear()} entries. A program built with instrumentation starts "
        "outside a trial only once its runtime is built again."
    )
