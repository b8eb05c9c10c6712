// Who sends what to whom.

import { element, quiet, section, shape } from "./dom.js";
import { counted, formatBytes, formatNumber } from "./format.js";
import { table } from "./table.js";

/** @import { Pair } from "./data.js" */
/** @import { View } from "./view.js" */

const MARGIN = 52; // pixels, for the labels

/** The pairs and the cells of the selected window. Null if it does not narrow them.
 * @param {View} view */
function inWindow({ trial, figures }) {
  const { overTime, ranksInCell } = trial.messages;
  if (!figures.window || !overTime) return null;
  const pairs = trial.messages.pairs.map((pair) => ({ ...pair, messages: 0, bytes: 0 }));
  /** @type {Map<string, Pair>} */
  const cells = new Map();
  for (const at of figures.cellsInWindow(overTime)) {
    const pair = pairs[overTime.item[at]];
    const [sender, receiver] = [pair.sender, pair.receiver].map((rank) =>
      Math.floor(rank / ranksInCell),
    );
    const cell = cells.get(`${sender} ${receiver}`) ?? { sender, receiver, messages: 0, bytes: 0 };
    cells.set(`${sender} ${receiver}`, cell);
    for (const each of [pair, cell]) {
      each.messages += overTime.count[at];
      each.bytes += overTime.total[at];
    }
  }
  return { pairs: pairs.filter((pair) => pair.messages), cells: [...cells.values()] };
}

/** @param {View} view @param {Pair[]} cells @param {"bytes" | "messages"} unit */
function matrix({ trial, width }, cells, unit) {
  if (!cells.length) return [quiet("None were sent in this time.")];
  const { ranks, ranksInCell } = trial.messages;
  const count = Math.ceil(ranks / ranksInCell);
  const side = Math.min(44, (Math.min(width, 620) - MARGIN) / count);
  const most = Math.max(...cells.map((cell) => cell[unit])) || 1;
  const name = (/** @type {number} */ at) => {
    const [first, last] = [at * ranksInCell, Math.min((at + 1) * ranksInCell, ranks) - 1];
    return first === last ? `rank ${first}` : `ranks ${first}-${last}`;
  };
  const square = (/** @type {Pair} */ cell) =>
    shape(
      "rect",
      {
        class: "cell",
        x: MARGIN + side * cell.receiver,
        y: MARGIN + side * cell.sender,
        width: side,
        height: side,
        "fill-opacity": 0.12 + (0.88 * cell[unit]) / most,
      },
      shape(
        "title",
        {},
        `${name(cell.sender)} to ${name(cell.receiver)}: ${counted(cell.messages, "message")}, ${formatBytes(cell.bytes)}`,
      ),
    );
  const labels = [];
  for (let at = 0; at < count; at += Math.ceil(44 / side)) {
    const [middle, text] = [MARGIN + side * (at + 0.5), String(at * ranksInCell)];
    labels.push(shape("text", { x: middle, y: MARGIN - 6, "text-anchor": "middle" }, text));
    labels.push(shape("text", { x: MARGIN - 6, y: middle + 4, "text-anchor": "end" }, text));
  }
  const size = side * count;
  const plot = shape(
    "svg",
    {
      id: "matrix",
      width: MARGIN + size + 1,
      height: MARGIN + size + 1,
      role: "img",
      "aria-label": "The matrix of messages",
    },
    shape("text", { x: MARGIN, y: 22 }, "to rank"),
    shape("text", { x: 0, y: MARGIN - 6 }, "from"),
    shape("rect", { class: "border", x: MARGIN, y: MARGIN, width: size, height: size }),
    ...labels,
    ...cells.map(square),
  );
  return [
    plot,
    quiet(
      `The strongest colour is ${unit === "bytes" ? formatBytes(most) : counted(most, "message")}.`,
    ),
  ];
}

/** @param {View} view */
export function messages(view) {
  const { note, leftOut } = view.trial.messages;
  if (note) return [section("messages", "Messages", quiet(note))];
  const narrowed = inWindow(view);
  const { pairs, cells } = narrowed ?? view.trial.messages;
  const unit = view.selection.traffic === "messages" ? "messages" : "bytes";
  const options = ["bytes", "messages"].map((each) => new Option(each, each, false, each === unit));
  const choice = element("select", { id: "traffic" }, ...options);
  choice.onchange = () => view.select({ traffic: choice.value });
  const shown = pairs.filter((pair) => pair.rows.some((row) => view.figures.hasRow[row]));
  /** @type {import("./table.js").Column<Pair>[]} */
  const columns = [
    { title: "from rank", value: (pair) => pair.sender },
    { title: "to rank", value: (pair) => pair.receiver, wide: true },
    { title: "messages", value: (pair) => pair.messages, format: formatNumber },
    { title: "in all", value: (pair) => pair.bytes, format: formatBytes },
    { title: "mean", value: (pair) => pair.bytes / (pair.messages || 1), format: formatBytes },
  ];
  return [
    section(
      "messages",
      `Messages between all ranks${narrowed ? `, ${view.when()}` : ""}`,
      !narrowed && view.wholeRunNote(),
      element("p", {}, element("label", {}, "Colour by ", choice)),
      ...matrix(view, cells, unit),
    ),
    section(
      "pairs",
      `To and from ${view.who()}`,
      table("pair-table", columns, shown, { sortBy: 3 }),
      leftOut > 0 && quiet(`This leaves out ${counted(leftOut, "lighter pair")}.`),
    ),
  ];
}
