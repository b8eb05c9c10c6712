// A bar for each row of threads. Its label selects the row, and its box adds it to the selection.

import { element } from "./dom.js";

/** @import { View } from "./view.js" */
/** @typedef {{value: number, colour: string, title: string, href?: string, faint?: boolean}} Part */

const FIRST_ROWS = 16;

/** @param {View} view @param {import("./data.js").Row} row @param {string} id */
function box(view, row, id) {
  const others = view.selection.ranks.filter((key) => key !== row.key);
  const checked = others.length < view.selection.ranks.length;
  return element("input", {
    id: `${id}-${row.key}`,
    type: "checkbox",
    checked,
    ariaLabel: `Select ${row.label} too`,
    onchange: () => view.select({ ranks: checked ? others : [...others, row.key] }),
  });
}

/**
 * @param {View} view @param {string} id
 * @param {(row: number) => Part[]} partsOf
 * @param {(row: number) => string} textOf
 * @param {boolean} largestOnly Of many rows, only the longest and the shortest are shown.
 */
export function rowBars(view, id, partsOf, textOf, largestOnly = false) {
  const { rows } = view.trial;
  const parts = rows.map((_, row) => partsOf(row).filter((part) => part.value > 0));
  const lengths = parts.map((each) => each.reduce((sum, part) => sum + part.value, 0));
  const longest = Math.max(...lengths) || 1;
  let shown = [...rows.keys()];
  if (largestOnly && rows.length > FIRST_ROWS) {
    shown.sort((a, b) => lengths[b] - lengths[a]);
    shown = [...shown.slice(0, FIRST_ROWS - 4), ...shown.slice(-4)];
  }
  const lines = shown.map((at) => {
    const row = rows[at];
    const pieces = parts[at].map(({ value, colour, title, href, faint }) =>
      element(href ? "a" : "span", {
        ...(href && { href, tabIndex: -1 }),
        title: `${row.label}: ${title}`,
        className: faint ? "faint" : "",
        style: `width: ${(100 * value) / longest}%; background: ${colour}`,
      }),
    );
    return element(
      "div",
      { className: !view.figures.hasAllRows && view.figures.hasRow[at] ? "chosen" : "" },
      element(
        "span",
        { className: "label" },
        box(view, row, id),
        view.link({ ranks: [row.key] }, row.label),
      ),
      element("span", { className: "bar" }, ...pieces),
      element("span", { className: "number" }, textOf(at)),
    );
  });
  const more =
    shown.length < rows.length &&
    element(
      "p",
      { className: "quiet" },
      `These are the longest and the shortest of ${rows.length} rows.`,
    );
  return element("div", {}, element("div", { id, className: "bars" }, ...lines), more);
}
