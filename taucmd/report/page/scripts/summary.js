// The first panel: the findings, each with links to its evidence.

import { element, note, quiet, section } from "./dom.js";
import { formatPlace, windowEnds } from "./format.js";
import { functionTable, selectedFunction } from "./functions.js";
import { groups } from "./ranks.js";
import { lineKey, toAddress } from "./selection.js";
import { longestWait } from "./trace.js";

/** @import { Finding } from "./data.js" */
/** @import { Panel } from "./trial.js" */
/** @import { View } from "./view.js" */

const WAIT_KINDS = new Map([
  ["late_sender", "late sender"],
  ["late_receiver", "late receiver"],
  ["collective_wait", "collective"],
]);

/** @param {View} view @param {Finding} finding @param {Panel[]} panels */
function leads({ trial }, finding, panels) {
  const { place, ranks, panel } = finding;
  const selection = {
    function: finding.function === null ? "" : trial.functions[finding.function].name,
    ranks: finding.rows,
    window: finding.window,
    line: place ? lineKey(place) : "",
  };
  /** @param {string} name @param {string} text @param {object} more */
  const lead = (name, text, more = {}) =>
    panels.some((each) => each.name === name) &&
    element("a", { href: toAddress({ panel: name, ...selection, ...more }) }, text);
  const worst = trial.trace?.waits.find((each) => each.kind === WAIT_KINDS.get(finding.kind));
  const wait = trial.trace && worst && longestWait(trial.trace, worst);
  const title = panels.find((each) => each.name === panel)?.title;
  const inTime = finding.window && `The time from ${windowEnds(finding.window).join(" s to ")} s`;
  return element(
    "p",
    { className: "leads" },
    place && lead("source", `The line: ${formatPlace(place)}`),
    ranks && lead("ranks", ranks[0].toUpperCase() + ranks.slice(1)),
    wait && lead("trace", "The longest wait", { window: wait, ranks: [] }),
    (panel !== "calls" || selection.function) && lead(panel, inTime || (title ?? "")),
  );
}

/** @param {View} view */
function efficiency({ trial }) {
  if (!trial.efficiency) return null;
  /** @type {[string, number][]} */
  const factors = [
    ["Parallel efficiency", trial.efficiency.parallel],
    ["Load balance", trial.efficiency.load_balance],
    ["Communication", trial.efficiency.communication],
  ];
  const entries = factors.map(([name, value]) =>
    element(
      "label",
      {},
      name,
      element("meter", { value, low: 0.6, high: 0.85, optimum: 1 }),
      value.toFixed(2),
    ),
  );
  return element("div", { className: "meters", title: "1 is perfect" }, ...entries);
}

/** @param {View} view @param {Panel[]} panels */
export function summary(view, panels) {
  const { findings, notes, crashes } = view.trial;
  const isNarrowed = view.figures.window || !view.figures.hasAllRows;
  const entries = findings.map((finding) =>
    element(
      "li",
      {},
      element("p", {}, finding.text),
      finding.advice && element("p", {}, "Try: ", element("code", {}, finding.advice)),
      leads(view, finding, panels),
    ),
  );
  const found = section(
    "findings",
    "Findings",
    isNarrowed && quiet("These are of the whole run, and not of the selection."),
    entries.length ? element("ol", {}, ...entries) : quiet("Nothing stands out."),
    ...crashes.map((stack) => element("pre", { className: "note" }, stack)),
    efficiency(view),
    ...notes.map(note),
  );
  const figures = [functionTable(view), selectedFunction(view, false)];
  return view.search ? [...figures, found] : [found, groups(view), ...figures];
}
