"""Writes speedscope's JSON: for each thread, its call paths weighted by their exclusive values."""

import json
from pathlib import Path

from taucmd import __version__
from taucmd.data import paths
from taucmd.data.profile import Profile
from taucmd.formats.exports import Format

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def write(profile: Profile, folder: Path) -> list[Path]:
    cut = paths.cut(profile.paths, profile.depth)
    rows, stacks = cut.rows_of(profile.tree.whole()), cut.paths.last_frames()
    if not len(rows):
        rows, stacks = profile.flat.whole(), [(each,) for each in range(len(profile.functions))]
    metric = profile.time_metric or 0
    rows = rows.where(rows.exclusive[:, metric] > 0)
    profiles = [
        {
            "type": "sampled",
            "name": f"rank {node}, context {context}, thread {thread}",
            "unit": "none" if profile.time_metric is None else "seconds",
            "startValue": 0,
            "endValue": own.exclusive[:, metric].sum(),
            "samples": [stacks[item] for item in own.item.tolist()],
            "weights": own.exclusive[:, metric].tolist(),
        }
        for (node, context, thread), own in zip(
            profile.threads, rows.by_thread(len(profile.threads)), strict=True
        )
    ]
    frames = [
        {"name": f.name, **({"file": f.file, "line": f.line} if f.file else {})}
        for f in profile.functions
    ]
    document = {"$schema": _SCHEMA, "exporter": f"taucmd {__version__}", "profiles": profiles}
    path = folder / "profile.speedscope.json"
    path.write_text(json.dumps({**document, "shared": {"frames": frames}}))
    return [path]


FORMAT = Format(profile=write)
