// The panels that are tables: events, placement, the optional views and the metadata.

import { rowBars } from "./bars.js";
import { element, quiet, section } from "./dom.js";
import { counted, formatNumber, formatPercent, formatSeconds } from "./format.js";
import { lineKey } from "./selection.js";
import { table, tableOfTexts } from "./table.js";

/** @import { OptionalView, Placement, UserEvent } from "./data.js" */
/** @import { View } from "./view.js" */

/** @param {View} view @param {UserEvent} event */
function eventOnRows(view, { name, counts, totals }) {
  const mean = (/** @type {number} */ row) => totals[row] / (counts[row] || 1);
  const textOf = (/** @type {number} */ row) => (counts[row] ? formatNumber(mean(row)) : "–");
  const partsOf = (/** @type {number} */ row) => [
    { value: Math.abs(mean(row)), colour: "var(--cool0)", title: counted(counts[row], "value") },
  ];
  return section(
    "event",
    name,
    quiet(`Its mean on each ${view.noun}.`),
    rowBars(view, "event-spread", partsOf, textOf),
  );
}

/** With the counts and totals of the selected window. @param {View} view */
function eventsInWindow({ trial, figures }) {
  const { entries, leftOut, overTime } = trial.events;
  if (!figures.window || !overTime?.row) return { entries, leftOut };
  const none = () => trial.rows.map(() => 0);
  const found = entries.map((event) => ({ ...event, counts: none(), totals: none() }));
  for (const cell of figures.cellsInWindow(overTime)) {
    const { counts, totals } = found[overTime.item[cell]];
    counts[overTime.row[cell]] += overTime.count[cell];
    totals[overTime.row[cell]] += overTime.total[cell];
  }
  return { entries: found, leftOut: leftOut + overTime.leftOut };
}

/** @param {View} view */
export function events(view) {
  const { entries, leftOut } = eventsInWindow(view);
  const sum = (/** @type {number[]} */ values) =>
    values.reduce((total, value, row) => (view.figures.hasRow[row] ? total + value : total), 0);
  const shown = entries.filter((event) => view.matches(event.name) && sum(event.counts));
  const chosen = entries.find((event) => event.name === view.selection.event);
  /** @type {import("./table.js").Column<UserEvent>[]} */
  const columns = [
    {
      title: "event",
      wide: true,
      value: ({ name }) => name,
      cell: ({ name }) => [view.link({ event: name }, name)],
    },
    { title: "count", value: (event) => sum(event.counts), format: formatNumber },
    {
      title: "mean",
      value: (event) => sum(event.totals) / sum(event.counts),
      format: formatNumber,
    },
  ];
  if (view.figures.hasAllRows && !view.figures.window) {
    columns.push({ title: "least", value: (event) => event.least, format: formatNumber });
    columns.push({ title: "most", value: (event) => event.most, format: formatNumber });
  }
  return [
    section(
      "events",
      `Events on ${view.who()}, ${view.when()}`,
      table("event-table", columns, shown, { isChosen: (event) => event === chosen, first: 15 }),
      leftOut > 0 && quiet(`This leaves out ${counted(leftOut, "event")}. See --view events.`),
    ),
    chosen && eventOnRows(view, chosen),
  ];
}

/** @param {View} view */
export function placement(view) {
  const { entries, leftOut } = view.trial.placement;
  const shown = entries.filter((each) => view.figures.hasRow[each.row] && view.matches(each.host));
  /** @param {string} title @param {(each: Placement) => number} value @param {(value: number) => string} format */
  const ifKnown = (title, value, format) => ({
    title,
    value,
    format: (/** @type {number} */ found, /** @type {Placement} */ each) =>
      each.running === null ? "–" : format(found),
  });
  const ready = (/** @type {Placement} */ each) => (each.running ?? 0) + (each.waiting ?? 0);
  /** @type {import("./table.js").Column<Placement>[]} */
  const columns = [
    { title: "rank", value: (each) => each.rank },
    { title: "thread", value: (each) => each.thread },
    { title: "host", value: (each) => each.host, wide: true },
    { title: "CPUs allowed", value: (each) => each.allowed },
    { title: "CPUs used", value: (each) => each.used },
    ifKnown("running", (each) => each.running ?? 0, formatSeconds),
    ifKnown("waiting", (each) => each.waiting ?? 0, formatSeconds),
    ifKnown("share", (each) => (each.waiting ?? 0) / (ready(each) || 1), formatPercent),
  ];
  return [
    section(
      "placement",
      "Where the threads ran",
      view.wholeRunNote(),
      quiet("A thread is waiting while it could run but has no core."),
      table("placement-table", columns, shown),
      leftOut > 0 && quiet(`This leaves out ${counted(leftOut, "thread")} that waited less.`),
    ),
  ];
}

/** @param {View} view @param {OptionalView} optional */
export function optionalView(view, { name, title, notes, tables }) {
  const drawn = tables.flatMap(({ headers, rows, hidden, places }, at) => {
    const nameFirst = (/** @type {string[]} */ cells) => [
      cells[cells.length - 1],
      ...cells.slice(0, -1),
    ];
    const all = rows.map(nameFirst);
    const links = new Map();
    for (const [row, [file, line]] of places.entries()) {
      const changes = { panel: "source", line: lineKey({ file, line }) };
      if (view.hasText({ file, line })) links.set(all[row], view.link(changes, all[row][0]));
    }
    const shown = all.filter((row) => view.matches(row[0]));
    const numbers = [...headers.keys()].slice(1);
    return [
      tableOfTexts(`${name}-${at}`, nameFirst(headers), shown, numbers, undefined, links),
      hidden > 0 && quiet(`This leaves out ${counted(hidden, "row")}. See --view ${name}.`),
    ];
  });
  const ofAll =
    !view.figures.hasAllRows && quiet("This is of all ranks. For one, add --rank to the command.");
  const said = notes.map((text) => element("p", {}, text));
  return [section(name, title, view.wholeRunNote(), ofAll, ...said, ...drawn)];
}

/** @param {View} view */
export function metadata(view) {
  const rows = view.trial.metadata
    .map(({ name, value }) => [name, value])
    .filter((row) => view.matches(...row));
  return [
    section(
      "metadata",
      "About this run",
      tableOfTexts("metadata-table", ["name", "value"], rows, []),
    ),
  ];
}
