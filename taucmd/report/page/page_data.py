"""The numbers behind a trial's page. Their amount does not grow with the number of ranks: past
MAX_ROWS threads, neighbours share a row, which keeps their mean, minimum and maximum."""

from dataclasses import asdict
from typing import Any

import numpy as np

from taucmd.analysis import calltree, events, mpi, source, summary
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.numbering import numbered, run_starts
from taucmd.data.profile import Profile

MAX_ROWS = 128
MAX_MATRIX = 128
MAX_FUNCTIONS = 500  # shared among the metrics
MAX_NODES = 3000  # likewise
MAX_LINES = 100
MAX_EVENTS = 200
MAX_NAME = 600


def _rounded(values: Floats) -> Any:
    """Five digits are more than a plot shows, and a third of the size. JSON has no infinity."""
    scale = 10.0 ** (4 - np.floor(np.log10(np.maximum(np.abs(values), 1e-12))))
    digits = np.round(values * scale)
    rounded = np.where(scale >= 1, digits / scale, digits * np.round(1 / scale))
    return np.nan_to_num(rounded).tolist()


class _Bins:
    def __init__(self, profile: Profile) -> None:
        count = len(profile.threads)
        self.of_thread: Ints = np.arange(count) // -(-count // MAX_ROWS)
        self.sizes = np.bincount(self.of_thread)
        firsts = np.cumsum(self.sizes) - self.sizes
        plain = not profile.threads[:, 1:].any()
        names = [
            [str(thread[0]) if plain else ".".join(map(str, thread)) for thread in ends]
            for ends in (profile.threads[firsts], profile.threads[firsts + self.sizes - 1])
        ]
        word = "rank" if plain else "thread"
        self.labels = [
            f"{word} {a}" if a == b else f"{word}s {a}-{b}" for a, b in zip(*names, strict=True)
        ]
        if profile.summarized:
            self.labels, self.sizes = (
                [f"mean of {profile.summarized}"],
                self.sizes * profile.summarized,
            )


class _Grid:
    """Adds up some columns in a cell for each kept item and bin. Rows of other items fall into one
    spare item. Each result is indexed by column, item and bin."""

    def __init__(self, bins: _Bins, kept: Ints, count: int, columns: int) -> None:
        self._bins, self._position = bins, np.full(count, len(kept))
        self._position[kept] = np.arange(len(kept))
        shape = (columns, len(kept) + 1, len(bins.sizes))
        self.total, self.squares, self.most = np.zeros((3, *shape))
        self._least, self._present = np.full(shape, np.inf), np.zeros(shape[1:], np.int64)

    def add(self, threads: Ints, items: Ints, columns: list[Floats]) -> None:
        if not len(threads):
            return
        cells = self._position[items] * len(self._bins.sizes) + self._bins.of_thread[threads]
        starts = run_starts(cells)
        cells = cells[starts]
        np.add.at(self._present.ravel(), cells, np.diff(starts, append=len(threads)))
        for column, values in enumerate(columns):
            for result, operation, operands in (
                (self.total, np.add, values),
                (self.squares, np.add, values**2),
                (self.most, np.maximum, values),
                (self._least, np.minimum, values),
            ):
                operation.at(result[column].ravel(), cells, operation.reduceat(operands, starts))

    def least(self, column: int) -> Floats:
        """Over a bin's threads, where one without a row has 0."""
        return np.where(self._present == self._bins.sizes, self._least[column], 0)


def _measure(grid: _Grid, bins: _Bins, column: int, known: list[Floats]) -> dict[str, Any]:
    """`known` is the minimum, maximum and deviation that a summary profile states."""
    total, least, most = grid.total[column, :-1], grid.least(column)[:-1], grid.most[column, :-1]
    threads = bins.sizes.sum()
    mean = total.sum(axis=1) / threads
    deviation = np.sqrt(np.maximum(grid.squares[column, :-1].sum(axis=1) / threads - mean**2, 0))
    overall = known or [least.min(axis=1), most.max(axis=1), deviation]
    ranges = {"least": least, "most": most} if bins.sizes.max() > 1 and not known else {}
    parts = dict(zip(("min", "max", "std dev"), overall, strict=True))
    return {
        k: _rounded(v)
        for k, v in {"rows": total / bins.sizes, "mean": mean, **parts, **ranges}.items()
    }


def _tree(profile: Profile, metric: int, limit: int, names: dict[int, int]) -> list[list[Any]]:
    """Rows of: parent, name, callers, calls, exclusive, inclusive; for the mean rank."""
    tree = calltree.top_down(profile, metric)
    weights = Forest(tree.nodes.parent).least_from_root(tree.nodes.inclusive)
    threshold = np.sort(tree.nodes.inclusive)[::-1][limit:].max(initial=-np.inf)
    kept, rows = np.flatnonzero(weights > threshold), []
    row_of = {-1: -1} | {place: row for row, place in enumerate(kept.tolist())}
    for node in tree.each(kept):
        name, *callers = (names.setdefault(f, len(names)) for f in (node.function, *node.callers))
        values = _rounded(np.array([node.exclusive, node.inclusive]))
        rows.append([row_of[node.parent], name, callers, round(node.calls, 2), *values])
    return rows


def _kept_functions(profile: Profile) -> Ints:
    """Those that matter most in any metric, by exclusive or inclusive value."""
    flat, count = profile.summaries.flat, len(profile.functions)
    totals = [sum_by(flat.item, column, count) for column in flat.exclusive.T]
    weights = [total / (total.sum() or 1) for total in totals]
    for column, total in zip(flat.inclusive.T, totals, strict=True):
        weights.append(sum_by(flat.item, column, count) / (total.sum() or 1) / 4)
    present = np.flatnonzero(np.bincount(flat.item, minlength=count))
    order = present[np.argsort(-np.max(weights, axis=0)[present], kind="stable")]
    return order[: max(20, MAX_FUNCTIONS // len(profile.metrics))]


def _matrix(profile: Profile) -> dict[str, Any] | None:
    if not (traffic := mpi.matrix(profile)):
        return None
    table = np.column_stack(list(traffic.columns().values()))
    count = int(max(table[:, :2].max(), profile.ranks.max())) + 1
    step = -(-count // MAX_MATRIX)
    size = -(-count // step)
    cells = (table[:, 0] // step * size + table[:, 1] // step).astype(int)
    messages, sizes = (sum_by(cells, table[:, c], size * size).reshape(size, size) for c in (2, 3))
    labels = [
        f"{r}-{min(r + step, count) - 1}" if step > 1 else str(r) for r in range(0, count, step)
    ]
    return {"labels": labels, "messages": messages.astype(int).tolist(), "bytes": _rounded(sizes)}


@np.errstate(over="ignore", invalid="ignore")
def _events(profile: Profile, bins: _Bins) -> list[dict[str, Any]]:
    """Events without a calling context come first."""
    found = sorted(events.listed(profile), key=lambda each: bool(profile.events[each.item].path))
    found = found[:MAX_EVENTS]
    items, peers = np.array([(each.item, each.peer) for each in found], int).reshape(-1, 2).T
    rows = profile.event_rows.of_items(np.isin(np.arange(len(profile.events)), items))
    numbers, firsts = numbered(np.append(items, rows.item), np.append(peers, rows.peer))
    grid = _Grid(bins, numbers[: len(found)], len(firsts), columns=2)
    grid.add(rows.thread, numbers[len(found) :], [rows.count, rows.count * rows.mean])
    counts, totals = grid.total
    means = totals / np.maximum(counts, 1)
    return [
        {
            "name": event.name,
            **event.statistics._asdict(),
            "counts": _rounded(counts[row] / bins.sizes),
            "means": _rounded(np.nan_to_num(means[row])),
        }
        for row, event in enumerate(found)
    ]


def page_data(profile: Profile) -> dict[str, Any]:
    bins, kept, count = _Bins(profile), _kept_functions(profile), len(profile.metrics)
    grid = _Grid(bins, kept, len(profile.functions), columns=1 + 2 * count)
    for _, rows in profile.flat.each_group("Adding up"):
        grid.add(rows.thread, rows.item, [rows.calls, *rows.exclusive.T, *rows.inclusive.T])
    names = {function: number for number, function in enumerate(kept.tolist())}
    metrics = []
    for metric, known_as in enumerate(profile.metrics):
        stated = summary.functions(profile, metric) if profile.summarized else None
        entry: dict[str, Any] = {"name": known_as.name, "isTime": known_as.is_time}
        columns = {"exclusive": 1 + metric, "inclusive": 1 + count + metric}
        for kind, column in columns.items():
            statistics = ("min", "max", "stddev") if stated else ()
            known = [getattr(stated, kind).of(statistic)[kept] for statistic in statistics]
            entry[kind] = _measure(grid, bins, column, known)
        entry["totals"] = _rounded(grid.total[columns["exclusive"]].sum(axis=0) / bins.sizes)
        entry["tree"] = _tree(profile, metric, MAX_NODES // len(profile.metrics), names)
        entry["lines"] = [
            {**asdict(line), "function": names.setdefault(line.function, len(names))}
            for line in source.hot_lines(profile, metric)[:MAX_LINES]
        ]
        metrics.append(entry)
    functions = (profile.functions[function] for function in names)
    return {
        "rows": bins.labels,
        "rowSizes": bins.sizes.tolist(),
        "threadsPerRank": bins.sizes.sum().item() / profile.rank_count,
        "functions": [
            {"name": f.name[:MAX_NAME], "mpi": not f.is_code, "file": f.file, "line": f.line}
            for f in functions
        ],
        "calls": (grid.total[0, :-1] / bins.sizes).round(2).tolist(),
        "metrics": metrics,
        "matrix": _matrix(profile),
        "events": _events(profile, bins),
    }
