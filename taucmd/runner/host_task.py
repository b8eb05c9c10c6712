"""What each host of a large run does for finishing: python -m taucmd.runner.host_task RAW PARTS

It reduces the raw files that it wrote, which are still in its memory. PARTS has a folder for each
host, with a list of those.
"""

import json
import os
import sys
from pathlib import Path

from taucmd.runner import apart

FILES = "files.json"
DONE = b"taucmd: reduced"


def main(raw_folder: str, parts_folder: str) -> None:
    from taucmd.finishing import workers

    apart.keep_freed_memory()
    own = Path(parts_folder, os.uname().nodename)
    if (own / FILES).exists():
        workers.parts_of([Path(raw_folder, n) for n in json.loads((own / FILES).read_text())], own)
        os.write(sys.stdout.fileno(), DONE + b"\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
