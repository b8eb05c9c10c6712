// The table of functions, and the facts of the selected one.

import { rowBars } from "./bars.js";
import { element, quiet, section } from "./dom.js";
import { counted, formatCount, formatPercent, formatPlace } from "./format.js";
import { table } from "./table.js";

/** @import { View } from "./view.js" */

/** @param {View} view */
export function functionTable(view) {
  const { calls, exclusive, inclusive } = view.figures.totals("functions");
  const { functions, leftOut } = view.trial;
  const shown = [...functions.keys()].filter(
    (at) => (inclusive[at] || exclusive[at] || calls[at]) && view.matches(functions[at].name),
  );
  /** @type {import("./table.js").Column<number>[]} */
  const columns = [
    {
      title: "function",
      wide: true,
      value: (at) => functions[at].name,
      cell: (at) => [view.functionLink(at)],
    },
    { title: "share", value: (at) => view.share(exclusive[at]), format: formatPercent },
    { title: "itself", value: (at) => exclusive[at], format: view.format },
    { title: "with callees", value: (at) => inclusive[at], format: view.format },
    { title: "calls", value: (at) => calls[at], format: formatCount },
  ];
  const isChosen = (/** @type {number} */ at) => at === view.figures.function;
  return section(
    "functions",
    "Functions",
    view.scope(),
    table("function-table", columns, shown, { sortBy: 2, isChosen, first: 15 }),
    leftOut.functions > 0 &&
      quiet(
        `This leaves out ${counted(leftOut.functions, "light function")}. See --view flat --limit 0.`,
      ),
  );
}

/** Which rank has the most of it, even where ranks share a row. @param {View} view */
function extremes({ trial, figures, format }) {
  const { least, most, leastAt, mostAt } = trial.extremes[figures.metric];
  const at = figures.function;
  if (figures.window || most[at] === least[at]) return null;
  const on = (/** @type {number[] | undefined} */ ranks) => (ranks ? ` on rank ${ranks[at]}` : "");
  return element(
    "p",
    { id: "extremes" },
    `Itself, it takes the most${on(mostAt)}, ${format(most[at])}, and the least${on(leastAt)}, ${format(least[at])}.`,
  );
}

/** Null if none is selected. @param {View} view @param {boolean} hasEveryRow */
export function selectedFunction(view, hasEveryRow) {
  const chosen = view.figures.function;
  if (chosen < 0) return null;
  const { exclusive, inclusive } = view.figures.byRow("functions", (item) => item === chosen);
  const known = view.trial.functions[chosen];
  const colour = view.colours[chosen];
  const hasCallees = inclusive.some((value, row) => value > 1.005 * exclusive[row]);
  const partsOf = (/** @type {number} */ row) => {
    const below = inclusive[row] - exclusive[row];
    return [
      { value: exclusive[row], colour, title: `${view.format(exclusive[row])} itself` },
      { value: below, colour, faint: true, title: `${view.format(below)} in its callees` },
    ];
  };
  const textOf = (/** @type {number} */ row) =>
    view.format(exclusive[row]) + (hasCallees ? ` of ${view.format(inclusive[row])}` : "");
  return section(
    "function",
    known.name,
    element(
      "p",
      { className: "leads" },
      view.link(
        { panel: "source" },
        known.file ? `Its source, ${formatPlace(known)}` : "The lines that call it",
      ),
      view.link({ panel: "calls" }, "Its callers"),
    ),
    extremes(view),
    quiet(
      `On each ${view.noun}, ${view.when()}.`,
      hasCallees && " The faint part is in what it calls.",
    ),
    rowBars(view, "spread", partsOf, textOf, !hasEveryRow),
  );
}
