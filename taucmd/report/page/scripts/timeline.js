// A trace's timeline, on a canvas. Each pixel looks up its span, so the trace's size does not matter.

import { element } from "./dom.js";
import { formatBytes, formatSeconds } from "./format.js";
import { Scale } from "./scale.js";
import { spanAt, startsOf } from "./spans.js";

/** @import { Trace, TraceRow } from "./data.js" */
/** @import { View } from "./view.js" */

const AXIS = 22; // pixels
const CHARACTER = 6.6;
const OTHER_COLOURS = ["cool0", "cool2", "cool3", "cool4", "cool5"];
const FIXED_COLOURS = new Map([
  ["MPI", "warm0"],
  ["OpenMP", "cool1"],
  ["OpenMP wait", "warm2"],
  ["TAU_UTILITY", "idle"],
]);

export class Timeline {
  /** @param {View} view @param {Trace} trace @param {[number, number]} window In nanoseconds. */
  constructor(view, trace, window) {
    this.view = view;
    this.trace = trace;
    this.left = CHARACTER * Math.max(...trace.rows.map((row) => row.label.length)) + 6;
    this.x = new Scale(window, [this.left, view.width], { margin: 0 });
    this.rowHeight = Math.max(5, Math.min(30, Math.floor(600 / trace.rows.length)));
    this.canvas = element("canvas", { id: "timeline", role: "img", ariaLabel: "The timeline" });

    const groups = [...new Set(trace.functions.map((each) => each.group))];
    const others = groups.filter((group) => !FIXED_COLOURS.has(group));
    const colourOf = (/** @type {string} */ group) =>
      FIXED_COLOURS.get(group) ?? OTHER_COLOURS[others.indexOf(group) % OTHER_COLOURS.length];
    /** The name of each group's colour. */
    this.colours = new Map(groups.map((group) => [group, colourOf(group)]));

    const { start, end } = trace.messages;
    this.inView = [...start.keys()].filter((at) => end[at] >= window[0] && start[at] <= window[1]);
    this.hasTooManyMessages = this.inView.length > view.width / 4;
    this.messages = this.hasTooManyMessages || view.selection.hide ? [] : this.inView;
  }

  /** Not kept inside the plot, so that a message keeps its slope. @param {number} time */
  #across(time) {
    const { low, high } = this.x;
    return this.left + ((time - low) / (high - low)) * (this.view.width - this.left);
  }

  /** @param {number} row */
  #middle(row) {
    return AXIS + (row + 0.5) * this.rowHeight;
  }

  /** @param {TraceRow} row */
  #isSelected({ rank }) {
    const { hasAllRows, rows } = this.view.figures;
    return hasAllRows || rows.some((each) => each.rank === rank);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} at @param {(name: string) => string} ink */
  #drawRow(pen, at, ink) {
    const { view, trace, rowHeight } = this;
    const [row, top] = [trace.rows[at], AXIS + at * rowHeight];
    const isSelected = this.#isSelected(row);
    for (let x = this.left; x < view.width; ) {
      const span = spanAt(row, this.x.value(x + 0.5));
      const next = this.x.pixel(startsOf(row)[span + 1] ?? Number.POSITIVE_INFINITY);
      const end = Math.max(x + 1, Math.round(next));
      const shown = trace.functions[row.functions[span]];
      if (shown) {
        // Neighbours of one group differ a little in shade.
        const shade = 1 - 0.12 * (row.functions[span] % 3);
        pen.globalAlpha = isSelected && view.matches(shown.name) ? shade : 0.25;
        pen.fillStyle = ink(this.colours.get(shown.group) ?? "idle");
        pen.fillRect(x, top + 1, end - x, rowHeight - 2);
        pen.globalAlpha = 1;
        pen.fillStyle = ink("ink");
        if (shown.name === view.selection.function)
          pen.fillRect(x, top + rowHeight - 4, end - x, 3);
        if (rowHeight > 14 && end - x > 30) {
          pen.fillText(shown.short.slice(0, (end - x - 8) / CHARACTER), x + 4, this.#middle(at));
        }
      }
      x = end;
    }
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawMessages(pen) {
    const { sender, start, receiver, end } = this.trace.messages;
    pen.beginPath();
    for (const at of this.messages) {
      const [x, y] = [this.#across(end[at]), this.#middle(receiver[at])];
      pen.moveTo(this.#across(start[at]), this.#middle(sender[at]));
      pen.lineTo(x, y);
      pen.rect(x - 1, y - 1, 2, 2);
    }
    pen.stroke();
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawLabels(pen) {
    const ticks = this.x.ticks(110);
    const step = ticks.length > 1 ? ticks[1] - ticks[0] : this.x.high - this.x.low;
    const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(step)), 0), 9);
    for (const time of ticks) {
      pen.fillRect(this.x.pixel(time), 4, 1, AXIS - 5);
      pen.fillText(`${(time / 1e9).toFixed(decimals)} s`, this.x.pixel(time) + 4, 11);
    }
    for (let row = 0; row < this.trace.rows.length; row += Math.ceil(14 / this.rowHeight)) {
      pen.fillText(this.trace.rows[row].label, 0, this.#middle(row));
    }
  }

  draw() {
    const [width, height] = [this.view.width, AXIS + this.rowHeight * this.trace.rows.length];
    this.canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    Object.assign(this.canvas, {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
    });
    const pen = this.canvas.getContext("2d");
    if (!pen) return;
    const style = getComputedStyle(document.body);
    const names = ["ink", "quiet", "idle", ...this.colours.values()];
    const inks = new Map(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    const ink = (/** @type {string} */ name) => inks.get(name) ?? "";
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, {
      font: "12px system-ui, sans-serif",
      textBaseline: "middle",
      strokeStyle: ink("ink"),
    });
    for (const row of this.trace.rows.keys()) this.#drawRow(pen, row, ink);
    this.#drawMessages(pen);
    pen.clearRect(0, 0, this.left, height);
    pen.fillStyle = ink("quiet");
    this.#drawLabels(pen);
  }

  /** @param {number} x @param {number} y */
  #messageAt(x, y) {
    const { sender, start, receiver, end, bytes, tag } = this.trace.messages;
    const near = this.messages.find((at) => {
      const from = this.#middle(sender[at]);
      const along = (y - from) / (this.#middle(receiver[at]) - from);
      const time = start[at] + along * (end[at] - start[at]);
      return along > 0.1 && along < 0.9 && Math.abs(this.#across(time) - x) < 3;
    });
    if (near === undefined) return "";
    const [from, to] = [sender, receiver].map((rows) => this.trace.rows[rows[near]].label);
    const length = formatSeconds((end[near] - start[near]) / 1e9);
    return `${formatBytes(bytes[near])}, tag ${tag[near]}: ${from} to ${to} in ${length}`;
  }

  /** The function there, and a line about it or about a message.
   * @param {number} x @param {number} y */
  at(x, y) {
    const row = this.trace.rows[Math.floor((y - AXIS) / this.rowHeight)];
    const span = row && x >= this.left ? spanAt(row, this.x.value(x)) : -1;
    const shown = row && this.trace.functions[row.functions[span]];
    if (!shown) return { name: "", text: "" };
    const [start, end] = [span, span + 1].map((each) => startsOf(row)[each] / 1e9);
    const text = `${shown.short}: ${formatSeconds(end - start)} from ${start.toFixed(6)} s, on ${row.label}`;
    return {
      name: shown.name,
      text: this.#messageAt(x, y) || (row.exact ? text : `mostly ${text}`),
    };
  }
}
