// The hot lines, and the source around one of them.

import { rowBars } from "./bars.js";
import { element, note, quiet, section } from "./dom.js";
import { ranked } from "./figures.js";
import { counted, formatPercent, formatPlace } from "./format.js";
import { loopWords } from "./loops.js";
import { lineKey } from "./selection.js";
import { table } from "./table.js";

/** @import { Place } from "./data.js" */
/** @import { View } from "./view.js" */

const NO_LINES = "No source lines were recorded. They need sampling, and a program built with -g.";
const FORTRAN_HEADING = /^\s*(recursive\s+)?(subroutine|program)\s/i;
const IN_HEADING =
  "A Fortran compiler can give a routine's first line for code within it, as gfortran does for " +
  "calls of MPI.";
const NO_TEXT =
  "This page does not have the text there. A trial keeps that of its hot files, if they are " +
  "where they were built and unchanged.";

/** The selected line; or else the hottest of the selected function, of the search, or of all.
 * @param {View} view @param {number[]} hot @returns {Place | undefined} */
function placeToShow({ trial, selection, figures }, hot) {
  const [, file, line] = /^(.*):(\d+)$/s.exec(selection.line) ?? [];
  if (file) return { file, line: Number(line) };
  const lines = hot.map((at) => trial.lines[at]);
  if (figures.function < 0) return lines[0];
  const known = trial.functions[figures.function];
  return (
    lines.find((each) => each.function === figures.function) ?? (known.file ? known : undefined)
  );
}

/** @param {View} view @param {Place} place @param {Float64Array} values Of the trial's lines. */
function listing(view, place, values) {
  const source = view.trial.sources.find((each) => each.file === place.file);
  if (!source?.lines.includes(place.line)) return quiet(NO_TEXT);
  /** @type {Map<number, number>} */
  const byLine = new Map();
  for (const [at, { file, line }] of view.trial.lines.entries()) {
    if (file === place.file) byLine.set(line, (byLine.get(line) ?? 0) + values[at]);
  }
  const most = Math.max(...byLine.values()) || 1;
  const loops = view.trial.loops.filter((loop) => loop.file === place.file);
  const rows = source.lines.flatMap((line, at) => {
    const value = byLine.get(line) ?? 0;
    const loop = loops.find((each) => each.line === line);
    const number = value
      ? view.link({ line: lineKey({ ...place, line }) }, String(line))
      : String(line);
    const style = `--heat: ${(100 * value) / most}%`;
    const row = element(
      "tr",
      { className: line === place.line ? "chosen" : "" },
      element(
        "td",
        { className: "number heat", style },
        value > 0 && formatPercent(view.share(value)),
      ),
      element("td", { className: "number" }, number),
      element(
        "td",
        { className: "code" },
        source.texts[at],
        loop && element("small", {}, loopWords(loop)),
      ),
    );
    const followsGap = at > 0 && source.lines[at - 1] < line - 1;
    return followsGap
      ? [element("tr", { className: "gap" }, element("td", { colSpan: 3 }, "⋯")), row]
      : [row];
  });
  const isHeading = FORTRAN_HEADING.test(source.texts[source.lines.indexOf(place.line)]);
  const drawn = element("div", { id: "listing", tabIndex: 0 }, element("table", {}, ...rows));
  return element("div", {}, isHeading && byLine.has(place.line) && note(IN_HEADING), drawn);
}

/** @param {View} view @param {Place} place */
function onEachRow(view, place) {
  const { lines, rows } = view.trial;
  const { exclusive } = view.figures.byRow("lines", (at) => lineKey(lines[at]) === lineKey(place));
  if (rows.length < 2 || !exclusive.some(Boolean)) return null;
  const textOf = (/** @type {number} */ row) => view.format(exclusive[row]);
  const partsOf = (/** @type {number} */ row) => [
    { value: exclusive[row], colour: "var(--cool0)", title: textOf(row) },
  ];
  return section(
    "line",
    `${formatPlace(place)} on each ${view.noun}`,
    rowBars(view, "line-spread", partsOf, textOf, true),
  );
}

/** @param {View} view */
export function source(view) {
  const { lines, functions, leftOut } = view.trial;
  if (!lines.length && !view.selection.line) return [section("source", "Source", quiet(NO_LINES))];
  const { exclusive } = view.figures.totals("lines");
  const hot = ranked(exclusive).filter((at) =>
    view.matches(functions[lines[at].function].name, lineKey(lines[at])),
  );
  const place = placeToShow(view, hot);
  /** @type {import("./table.js").Column<number>[]} */
  const columns = [
    {
      title: "line",
      value: (at) => formatPlace(lines[at]),
      cell: (at) => [view.link({ line: lineKey(lines[at]) }, formatPlace(lines[at]))],
    },
    {
      title: "function",
      wide: true,
      value: (at) => functions[lines[at].function].name,
      cell: (at) => [lines[at].sampled ? "in " : "calls ", view.functionLink(lines[at].function)],
    },
    { title: "share", value: (at) => view.share(exclusive[at]), format: formatPercent },
    { title: "itself", value: (at) => exclusive[at], format: view.format },
  ];
  const isChosen = (/** @type {number} */ at) => !!place && lineKey(lines[at]) === lineKey(place);
  return [
    place
      ? section("source", lineKey(place), view.scope(), listing(view, place, exclusive))
      : section("source", "Source", quiet("No line of the program is known for this selection.")),
    place && onEachRow(view, place),
    section(
      "hot-lines",
      "Hot lines",
      table("lines", columns, hot, { sortBy: 3, isChosen, first: 15 }),
      leftOut.lines > 0 && quiet(`This leaves out ${counted(leftOut.lines, "light line")}.`),
    ),
  ];
}
