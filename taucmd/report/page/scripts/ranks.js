// The ranks side by side, and the groups that they form.

import { rowBars } from "./bars.js";
import { element, quiet, section, swatch } from "./dom.js";
import { ranked } from "./figures.js";
import { counted } from "./format.js";
import { functionTable, selectedFunction } from "./functions.js";

/** @import { View } from "./view.js" */

const STACKED = 10;

/** @param {View} view */
export function groups(view) {
  const { groups, functions } = view.trial;
  const entries = groups.map((group) => {
    const name = group.function === null ? "" : functions[group.function].name;
    const changes = { panel: "ranks", ranks: group.rows, function: name, line: "" };
    return element("li", {}, view.link(changes, counted(group.ranks, "rank")), `: ${group.text}`);
  });
  return (
    entries.length > 0 &&
    section("groups", "Ranks that are alike", view.wholeRunNote(), element("ul", {}, ...entries))
  );
}

/** Only exclusive values are stacked: inclusive ones hold each other. @param {View} view */
function stacked(view) {
  const { figures, trial, format } = view;
  const found = ranked(figures.peaks());
  const top = found.filter((at) => view.matches(trial.functions[at].name)).slice(0, STACKED);
  const values = top.map((at) => figures.byRow("functions", (item) => item === at).exclusive);
  const wholes = figures.byRow("activities", () => true).exclusive;
  const partsOf = (/** @type {number} */ row) => {
    const parts = top.map((at, place) => ({
      value: values[place][row],
      colour: view.colours[at],
      title: `${view.nameOf(at)} takes ${format(values[place][row])}`,
      href: view.address({
        function: trial.functions[at].name,
        ranks: [trial.rows[row].key],
        line: "",
      }),
    }));
    const rest = parts.reduce((left, part) => left - part.value, wholes[row]);
    return [...parts, { value: rest, colour: "var(--line)", title: `others take ${format(rest)}` }];
  };
  const others = element("span", {}, swatch("var(--line)"), "others");
  const isShared = trial.rows.some((row) => row.members > 1);
  return section(
    "ranks",
    `Where each ${view.noun} is`,
    quiet(`The time ${view.when()}.`, isShared && " A shared row shows its mean."),
    element(
      "div",
      { id: "legend", className: "legend" },
      ...top.map((at) => view.functionLink(at)),
      others,
    ),
    rowBars(view, "stacked", partsOf, (row) => format(wholes[row])),
  );
}

/** @param {View} view */
export function ranks(view) {
  const isLong = view.trial.rows.length > 32;
  return [groups(view), selectedFunction(view, !isLong), stacked(view), functionTable(view)];
}
