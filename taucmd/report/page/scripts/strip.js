// The run over time, above every panel. Dragging across it selects a window.

import { element, legend, shape } from "./dom.js";
import { draggable } from "./drag.js";
import { binsOf } from "./figures.js";
import { formatNumber, windowEnds } from "./format.js";
import { Scale } from "./scale.js";

/** @import { View } from "./view.js" */

/** In the order of Python's `Activity`. @type {[string, string][]} */
const ACTIVITIES = [
  ["computing", "var(--cool0)"],
  ["MPI", "var(--warm0)"],
  ["I/O", "var(--cool2)"],
  ["waiting", "var(--idle)"],
];
const HEIGHT = 44;
const AXIS = 16;

/** @param {View} view @param {number[]} edges @param {Scale} x */
function bars({ figures }, edges, x) {
  const parts = ACTIVITIES.map(
    (_, at) => figures.byBin("activities", (item) => item === at).exclusive,
  );
  const wholes = figures.byBin("activities", () => true).exclusive;
  const own = figures.byBin("functions", (item) => item === figures.function).inclusive;
  const drawn = [];
  const outline = [];
  for (const [bin, whole] of wholes.entries()) {
    const [left, right] = [x.pixel(edges[bin]), x.pixel(edges[bin + 1])];
    const isOutside = figures.bins && (bin < figures.bins[0] || bin >= figures.bins[1]);
    let y = HEIGHT;
    for (const [at, [, fill]] of ACTIVITIES.entries()) {
      const height = (HEIGHT * parts[at][bin]) / (whole || 1);
      y -= height;
      const style = `fill: ${fill}; opacity: ${isOutside ? 0.25 : 1}`;
      if (height) drawn.push(shape("rect", { x: left, width: right - left, y, height, style }));
    }
    const top = HEIGHT - (HEIGHT - 1) * Math.min(own[bin] / (whole || 1), 1);
    outline.push(`${left},${top} ${right},${top}`);
  }
  if (figures.function >= 0) drawn.push(shape("polyline", { points: outline.join(" ") }));
  return drawn;
}

/** For the keyboard. @param {View} view @param {number[]} edges */
function fields(view, edges) {
  const ends = windowEnds(view.selection.window ?? [edges[0], edges[edges.length - 1]]);
  const inputs = ["from", "to"].map((name, at) =>
    element("input", {
      id: `window-${name}`,
      type: "number",
      step: "any",
      min: 0,
      value: ends[at],
    }),
  );
  for (const input of inputs) {
    input.onchange = () =>
      view.select({ window: [inputs[0].valueAsNumber, inputs[1].valueAsNumber] });
  }
  return element(
    "span",
    { className: "fields" },
    element("label", {}, "Drag, or select from ", inputs[0]),
    element("label", {}, " to ", inputs[1], " s"),
  );
}

/** @param {View} view @param {number} width */
export function strip(view, width) {
  const edges = view.trial.time?.edges;
  if (!edges) return null;
  const x = new Scale(edges, [0, width], { margin: 0 });
  const ticks = x.ticks(90).filter((time) => x.pixel(time) < width - 40);
  const plot = shape(
    "svg",
    { id: "strip", width, height: HEIGHT + AXIS, role: "img", "aria-label": "The run over time" },
    ...bars(view, edges, x),
    ...ticks.map((time) =>
      shape("text", { x: x.pixel(time), y: HEIGHT + 13 }, `▏${formatNumber(time)} s`),
    ),
  );
  const select = (/** @type {number} */ from, /** @type {number} */ to) => {
    const bins = binsOf(edges, [x.value(from), x.value(to)]);
    view.select({ window: bins && [edges[bins[0]], edges[bins[1]]] });
  };
  const { function: chosen } = view.figures;
  /** @type {[string, string][]} */
  const line = chosen < 0 ? [] : [[`the share in ${view.nameOf(chosen)}`, "var(--ink)"]];
  const keys = legend([...ACTIVITIES, ...line]);
  return element(
    "div",
    {},
    draggable(plot, select),
    element("div", { className: "beside" }, keys, fields(view, edges)),
  );
}
