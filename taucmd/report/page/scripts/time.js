// The time of each step, and the memory over time.

import { chart } from "./chart.js";
import { element, quiet, section, shape } from "./dom.js";
import { draggable } from "./drag.js";
import { formatSeconds } from "./format.js";
import { functionTable } from "./functions.js";

/** @import { Step } from "./data.js" */
/** @import { View } from "./view.js" */

/** @param {Step} step */
const endOf = (step) => step.start + step.count * step.seconds;

/** @param {View} view */
function stepTimes(view) {
  const { steps } = view.trial;
  if (!steps.length) return null;
  const [scale, unit] = steps.some((step) => step.seconds >= 1) ? [1, "s"] : [1e3, "ms"];
  const points = steps.map(({ number, seconds, longest }) => ({
    x: number,
    y: scale * seconds,
    low: longest && scale * seconds,
    high: longest && scale * longest,
    note: `step ${number}: ${formatSeconds(seconds)}`,
  }));
  const up = { title: `${unit} a step`, from_zero: true };
  const { plot, x, y } = chart(
    { title: "step", whole: true },
    up,
    [{ name: "steps", points, style: "both" }],
    view.width,
  );
  const { window } = view.figures;
  const inside = steps.filter((step) => {
    const middle = (step.start + endOf(step)) / 2;
    return window && middle >= window[0] && middle <= window[1];
  });
  if (inside.length) {
    const last = inside[inside.length - 1];
    const [left, right] = [
      x.pixel(inside[0].number - 0.5),
      x.pixel(last.number + last.count - 0.5),
    ];
    const [bottom, top] = y.pixels;
    const width = Math.max(right - left, 2);
    plot.prepend(
      shape("rect", { class: "selected", x: left, width, y: top, height: bottom - top }),
    );
  }
  const stepAt = (/** @type {number} */ pixel) =>
    steps.findLast((step) => step.number <= x.value(pixel) + 0.5) ?? steps[0];
  const select = (/** @type {number} */ from, to = from) =>
    view.select({ window: [stepAt(from).start, endOf(stepAt(to))] });
  return draggable(plot, select, (at) => select(at));
}

/** @param {View} view @param {number[]} edges @param {number[][]} resident */
function memory(view, edges, resident) {
  const chosen = resident.filter((_, row) => view.figures.hasRow[row]);
  const points = edges.slice(1).flatMap((end, bin) => {
    const y = Math.max(...chosen.map((bytes) => bytes[bin])) / 1e6;
    return y ? [edges[bin], end].map((x) => ({ x, y })) : [];
  });
  if (!points.length) return null;
  const up = { title: "MB in the largest selected process", from_zero: true };
  const { figure } = chart(
    { title: "seconds" },
    up,
    [{ name: "memory", points, style: "line" }],
    view.width,
    170,
  );
  return section("resident", "Resident memory", figure);
}

/** @param {View} view */
export function time(view) {
  const { time, aboutSteps, whyNoTime, steps } = view.trial;
  if (!time) return [section("steps", "Time steps", quiet(whyNoTime))];
  const hint = steps.length > 0 && quiet("Drag across some steps to select their time.");
  return [
    section("steps", "Time steps", element("p", {}, aboutSteps), hint, stepTimes(view)),
    functionTable(view),
    memory(view, time.edges, time.resident),
  ];
}
