"""An OTF2 archive, for Vampir and Scalasca. The library that writes it may be missing."""

import importlib.util
from pathlib import Path

from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.formats.exports import Format


def _write(trace: Trace, folder: Path) -> list[Path]:
    if importlib.util.find_spec("_otf2") is None:
        raise TauError(
            "writing OTF2 needs Python's otf2 package, which has no wheel for this Python or "
            "processor. `pip install otf2` builds it from source. Or use --format perfetto."
        )
    from taucmd.formats import otf2_trace_writer

    return otf2_trace_writer.write(trace, folder)


FORMAT = Format(trace=_write)
