// A trial's page. Whenever the address changes, everything is drawn anew from it.

import { calls } from "./calls.js";
import { events, metadata, optionalView, placement } from "./details.js";
import { element, fillPage, innerWidthOf, onEveryWidth, pageData, redraw } from "./dom.js";
import { formatPlace, windowEnds } from "./format.js";
import { loops } from "./loops.js";
import { messages } from "./messages.js";
import { ranks } from "./ranks.js";
import { fromAddress } from "./selection.js";
import { source } from "./source.js";
import { strip } from "./strip.js";
import { summary } from "./summary.js";
import { time } from "./time.js";
import { trace } from "./trace.js";
import { coloursOf, View } from "./view.js";

/**
 * @typedef {object} Panel
 * @property {string} name
 * @property {string} title
 * @property {(view: View, panels: Panel[]) => import("./dom.js").Child[]} draw
 * @property {unknown} [isAbsent]
 */

/** @type {import("./data.js").Trial} */
const trial = pageData();
const colours = coloursOf(trial);

/** @type {Panel[]} */
const panels = [
  { name: "summary", title: "Summary", draw: summary },
  { name: "ranks", title: "Ranks", draw: ranks },
  { name: "calls", title: "Call tree", draw: calls },
  { name: "source", title: "Source", draw: source },
  { name: "loops", title: "Loops", draw: loops, isAbsent: !trial.loops.length },
  { name: "time", title: "Steps", draw: time },
  { name: "trace", title: "Trace", draw: trace, isAbsent: !trial.trace },
  { name: "messages", title: "Messages", draw: messages },
  ...trial.views.map((each) => ({
    ...each,
    draw: (/** @type {View} */ view) => optionalView(view, each),
  })),
  { name: "events", title: "Events", draw: events, isAbsent: !trial.events.entries.length },
  {
    name: "placement",
    title: "Placement",
    draw: placement,
    isAbsent: !trial.placement.entries.length,
  },
  { name: "about", title: "About", draw: metadata },
].filter((/** @type {Panel} */ panel) => !panel.isAbsent);

const tabs = element("nav", { ariaLabel: "Panels" });
const chips = element("div", { id: "selection", tabIndex: -1 });
const search = element("input", {
  id: "search",
  type: "search",
  placeholder: "Search ( / )",
  ariaLabel: "Search",
});
const metric = element(
  "select",
  { id: "metric", ariaLabel: "Metric", hidden: trial.metrics.length < 2 },
  ...trial.metrics.map(({ name }) => new Option(name)),
);
const overTime = element("div", { id: "over-time" });
const main = element("main", { tabIndex: -1 });
let shownPanel = "";

/** What is selected, each with a link that drops it. @param {View} view */
function selected(view) {
  const { function: name, window, line } = view.selection;
  const { function: index, hasAllRows } = view.figures;
  /** @param {string} text @param {Partial<import("./selection.js").Selection>} without */
  const chip = (text, without) =>
    Object.assign(view.link(without, element("span", {}, text), " ×"), {
      title: "Drop this from the selection",
    });
  return [
    name && chip(index < 0 ? name : view.nameOf(index), { function: "", zoom: "" }),
    line && chip(formatPlace({ file: line, line: 0 }), { line: "" }),
    !hasAllRows && chip(view.who(), { ranks: [] }),
    window && chip(`${windowEnds(window).join(" to ")} s`, { window: null }),
  ];
}

/** Scrolls the listing, and not the page, to the selected line. */
function centreLine() {
  const [listing, row] = ["#listing", "#listing .chosen"].map((each) => main.querySelector(each));
  if (listing && row instanceof HTMLElement)
    listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
}

/** @param {View} view */
function connectControls(view) {
  if (search.value !== view.selection.search) search.value = view.selection.search;
  // One search is one entry in the history, however many keys it takes.
  search.oninput = () => {
    if (fromAddress(location.hash).search) view.adjust({ search: search.value });
    else view.select({ search: search.value });
  };
  metric.selectedIndex = view.figures.metric;
  metric.onchange = () => view.select({ metric: metric.value });
}

let lastSelection = fromAddress(location.hash);

function draw() {
  const selection = fromAddress(location.hash);
  const width = innerWidthOf(main);
  const view = new View(trial, selection, colours, width);
  const panel = panels.find(({ name }) => name === selection.panel) ?? panels[0];
  const tab = (/** @type {Panel} */ { name, title }) =>
    Object.assign(view.link({ panel: name }, title), {
      ariaCurrent: name === panel.name ? "page" : null,
    });
  connectControls(view);
  redraw(tabs, ...panels.map(tab));
  redraw(chips, ...selected(view));
  redraw(overTime, strip(view, width + 26));
  redraw(main, ...panel.draw(view, panels));
  centreLine();
  const isNew = (/** @type {"search" | "line"} */ key) =>
    selection[key] && selection[key] !== lastSelection[key];
  const hasZoomed =
    panel.name === "trace" && String(selection.window) !== String(lastSelection.window);
  if (panel.name !== shownPanel || isNew("search") || isNew("line") || hasZoomed) {
    scrollTo({ top: Math.min(scrollY, overTime.offsetTop - tabs.offsetHeight - 60) });
  }
  [shownPanel, lastSelection] = [panel.name, selection];
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  search.focus();
});
addEventListener("hashchange", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
fillPage(
  element(
    "div",
    { id: "top" },
    tabs,
    element("div", { className: "beside" }, chips, element("span", {}, metric, search)),
  ),
  overTime,
  main,
);
onEveryWidth(draw);
