// A plot of lines and points, with axes.

import { element, legend, shape } from "./dom.js";
import { formatNumber } from "./format.js";
import { Scale } from "./scale.js";

/** @import { Axis, Series } from "./data.js" */

const LEFT = 58;
const RIGHT = 14;
const TOP = 22;
const BOTTOM = 38;
const TICK_GAP = 80;
const MOST_DOTS = 300;

/** @param {Axis} axis @param {Scale} scale @param {number} gap @returns {[number, string][]} */
function ticksOf({ labels, whole }, scale, gap) {
  if (!labels) {
    const values = scale.ticks(gap).filter((value) => !whole || Number.isInteger(value));
    return values.map((value) => [value, formatNumber(value)]);
  }
  const every = Math.ceil((labels.length * gap) / Math.abs(scale.pixels[1] - scale.pixels[0]));
  return [...labels.entries()].filter(([at]) => at % every === 0);
}

/** @param {Axis} xAxis @param {Scale} x @param {Axis} yAxis @param {Scale} y */
function axes(xAxis, x, yAxis, y) {
  const [[left, right], [bottom]] = [x.pixels, y.pixels];
  const drawn = [
    shape("text", { x: 0, y: 12 }, yAxis.title),
    shape("text", { x: (left + right) / 2, y: bottom + 33, "text-anchor": "middle" }, xAxis.title),
    shape("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
  ];
  for (const [value, text] of ticksOf(xAxis, x, TICK_GAP)) {
    const at = x.pixel(value);
    drawn.push(shape("line", { class: "axis", x1: at, x2: at, y1: bottom, y2: bottom + 4 }));
    drawn.push(shape("text", { x: at, y: bottom + 17, "text-anchor": "middle" }, text));
  }
  for (const [value, text] of ticksOf(yAxis, y, TICK_GAP / 2.5)) {
    const at = y.pixel(value);
    drawn.push(shape("line", { class: "grid", x1: left, x2: right, y1: at, y2: at }));
    drawn.push(shape("text", { x: left - 6, y: at + 4, "text-anchor": "end" }, text));
  }
  return drawn;
}

/** @param {Series} series @param {string} colour @param {Scale} x @param {Scale} y */
function marks({ name, points, style }, colour, x, y) {
  const group = shape("g", { class: "series", style: `color: ${colour}` });
  if (style !== "dots") {
    const corners = points.map((each) => `${x.pixel(each.x)},${y.pixel(each.y)}`);
    group.append(shape("polyline", { class: style, points: corners.join(" ") }));
  }
  const hasDots = style === "dots" || (style === "both" && points.length <= MOST_DOTS);
  for (const point of points) {
    const cx = x.pixel(point.x);
    if (typeof point.low === "number" && typeof point.high === "number") {
      group.append(
        shape("line", { x1: cx, x2: cx, y1: y.pixel(point.low), y2: y.pixel(point.high) }),
      );
    }
    if (!hasDots) continue;
    const title = shape("title", {}, point.note || `${name}: ${formatNumber(point.y)}`);
    group.append(
      shape("circle", { cx, cy: y.pixel(point.y), r: points.length > 60 ? 2 : 3.5 }, title),
    );
  }
  return group;
}

/**
 * @param {Axis} xAxis @param {Axis} yAxis @param {Series[]} series
 * @param {number} width @param {number} height
 */
export function chart(xAxis, yAxis, series, width, height = 250) {
  const points = series.flatMap((each) => each.points);
  const ends = xAxis.labels ? [-0.3, xAxis.labels.length - 0.7] : [];
  const across = [...points.map((point) => point.x), ...ends];
  const up = points.flatMap(({ y, low, high }) => [y, low ?? y, high ?? y]);
  const x = new Scale(across, [LEFT, width - RIGHT], { ...xAxis, margin: 0.02 });
  const y = new Scale(up, [height - BOTTOM, TOP], yAxis);
  const colours = series.map((each, at) => `var(--${each.colour ?? `cool${at % 8}`})`);
  const plot = shape(
    "svg",
    {
      class: "chart",
      width,
      height,
      role: "img",
      "aria-label": `${yAxis.title} by ${xAxis.title}`,
    },
    ...axes(xAxis, x, yAxis, y),
    ...series.map((each, at) => marks(each, colours[at], x, y)),
  );
  const keys = series.length > 1 && legend(series.map((each, at) => [each.name, colours[at]]));
  return { figure: element("figure", {}, keys, plot), plot, x, y };
}
