from typing import Annotated, Any

from taucmd.cli.listing import AsJson, print_json
from taucmd.cli.parsing import App
from taucmd.cli.projects import DOWNLOAD_OPTIONS, name_argument
from taucmd.cli.records import Noun, add_verbs
from taucmd.model.store import open_store
from taucmd.report.text import tables
from taucmd.settings.target import Target

app = App("The machine and its compilers.")


def _detect(values: dict[str, Any], base: Target | None) -> Target:
    from taucmd.toolchain import compilers

    return compilers.detect(values, base)


add_verbs(app, Noun(Target, resolve=_detect, more_options=DOWNLOAD_OPTIONS))


@app.verb()
def metrics(
    name: Annotated[str | None, name_argument("target", "Default: the selected one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the metrics that a target can record."""
    from taucmd.runner import machine

    with open_store().read() as catalog:
        record = catalog.record(Target, name) if name else catalog.selected().target
    found = machine.metrics(record.settings)
    if as_json:
        print_json([{"name": metric, "description": text} for metric, text in found.items()])
    else:
        print(tables.wrapped_table(["metric", "description"], list(found.items())))


@app.verb()
def calibrate(
    name: Annotated[str | None, name_argument("target", "Default: the selected one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure this machine's bandwidths and peak FLOP/s, for the roofline."""
    from dataclasses import asdict

    from taucmd.analysis.wording import size
    from taucmd.runner import calibration

    with (store := open_store()).read() as catalog:
        record = catalog.record(Target, name) if name else catalog.selected().target
    found = calibration.measure(record.settings)
    calibration.keep(found, store.folder)
    if as_json:
        print_json(asdict(found))
        return
    rows = [
        [
            each.name,
            size(each.size) if each.size else "-",
            f"{each.bandwidth / 1e9:.1f}",
            f"{each.shared_bandwidth / 1e9:.1f}",
        ]
        for each in found.levels
    ]
    print(
        tables.paragraph(
            f"{found.processor}: one core does {found.flops / 1e9:.1f} Gflop/s in double "
            f"precision, with vectors of {found.vector_bits} bits."
        )
    )
    headers = ["level", "size", "GB/s, one CPU", f"GB/s, all {found.cores}"]
    print(f"{tables.table(headers, rows, 'lrrr')}\nNext: tau trial show --view loops")
