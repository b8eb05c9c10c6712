"""tau_merge, and tau_treemerge.pl, which merges all the traces here into tau.trc and tau.edf."""

import argparse
import sys
from pathlib import Path

from taucmd.errors import TauError, UsageError
from taucmd.formats import tau_trace_merge
from taucmd.formats.tau_trace_common import FILE_NAME


def _tree_merge(name: str, words: list[str]) -> None:
    argparse.ArgumentParser(name, description=__doc__).parse_args(words)
    traces = [path for path in Path().iterdir() if FILE_NAME.fullmatch(path.name)]
    if not traces:
        raise TauError("no tautrace.N.C.T.trc here. Run the program with TAU_TRACE=1 first.")
    traces.sort(key=lambda path: [int(number) for number in path.name.split(".")[1:4]])
    tau_trace_merge.merge(traces, Path("tau.trc"), Path("tau.edf"))


def main(name: str, words: list[str]) -> None:
    if name != "tau_merge":
        _tree_merge(name, words)
        return
    parser = argparse.ArgumentParser(
        name,
        description="Merges TAU traces by time. The last file is the result; - is standard output.",
    )
    parser.add_argument("-a", action="store_true", help="make the first time zero")
    parser.add_argument(
        "-n", action="store_true", help="do not wait for more events; it never does"
    )
    parser.add_argument(
        "-e", action="store_true", help="the .edf files that follow name each trace's events"
    )
    parser.add_argument(
        "-m", type=Path, default=Path("tau.edf"), metavar="EDF", help="the merged .edf"
    )
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_intermixed_args(words)
    *inputs, output = options.files
    edfs, traces = (
        [path for path in inputs if (path.suffix.lower() == ".edf") == is_edf]
        for is_edf in (True, False)
    )
    if not traces or (edfs and len(edfs) != len(traces)) or FILE_NAME.fullmatch(output.name):
        raise UsageError(
            "give the traces, an .edf for each or for none, and a new name last, as in: "
            "tau_merge tautrace.*.trc app.trc"
        )
    if output == Path("-"):
        options.m.write_text(
            tau_trace_merge.merge_into(sys.stdout.buffer, traces, edfs, options.a), "utf-8"
        )
    else:
        tau_trace_merge.merge(traces, output, options.m, edfs, options.a)
