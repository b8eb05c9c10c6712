// The hot loops, and their roofline.

import { chart } from "./chart.js";
import { quiet, section } from "./dom.js";
import { formatNumber, formatPlace } from "./format.js";
import { lineKey } from "./selection.js";
import { table } from "./table.js";

/** @import { Loop, Series } from "./data.js" */
/** @import { View } from "./view.js" */

const INTENSITIES = [1 / 64, 64]; // flop a byte

/** @param {Loop} loop */
const placeOf = (loop) => (loop.line ? formatPlace(loop) : `+0x${loop.offset.toString(16)}`);

/** @param {Loop} loop */
function vectors(loop) {
  if (loop.vector_bits) return `${loop.vector_bits}-bit vectors`;
  return loop.element_bits ? "scalar" : "";
}

/** @param {Loop} loop */
const diagnosis = (loop) => loop.diagnosis?.replaceAll("_", " ") ?? "";

/** @param {Loop} loop */
export function loopWords(loop) {
  const remark = loop.remark && `the compiler says "${loop.remark}"`;
  return ["hot loop", diagnosis(loop) || vectors(loop), remark].filter(Boolean).join("; ");
}

/** @param {View} view @param {Loop[]} loops @param {(loop: Loop) => boolean} isChosen */
function roofline({ trial, width }, loops, isChosen) {
  if (!trial.calibration) {
    return quiet("It needs this processor's limits. Run: tau target calibrate");
  }
  const peak = trial.calibration.flops;
  /** @type {Series[]} */
  const roofs = trial.calibration.levels.map(({ name, bandwidth }) => ({
    name,
    style: "line",
    points: [...INTENSITIES, peak / bandwidth]
      .sort((a, b) => a - b)
      .map((x) => ({ x, y: Math.min(peak, x * bandwidth) / 1e9 })),
  }));
  const pointsOf = (/** @type {Loop[]} */ some) =>
    some.flatMap((loop) => {
      if (!loop.roofline?.flops) return [];
      const [x, y] = [loop.roofline.intensity, loop.roofline.flops / 1e9];
      const how = loop.roofline.is_counted ? "counted" : "estimated";
      return [{ x, y, note: `${placeOf(loop)}: ${formatNumber(y)} Gflop/s, ${how}` }];
    });
  /** @type {Series[]} */
  const dots = [
    { name: "loops", style: "dots", colour: "ink", points: pointsOf(loops) },
    { name: "selected", style: "dots", colour: "warm1", points: pointsOf(loops.filter(isChosen)) },
  ];
  const across = { title: "flop a byte, estimated", log: true };
  const up = { title: "Gflop/s of one thread", log: true };
  return chart(across, up, [...roofs, ...dots.filter((each) => each.points.length)], width, 340)
    .figure;
}

/** @param {View} view */
export function loops(view) {
  const { exclusive } = view.figures.totals("loops");
  const timeOf = new Map(view.trial.loops.map((loop, at) => [loop, exclusive[at]]));
  const shown = view.trial.loops.filter(
    (loop) => timeOf.get(loop) && view.matches(loop.function, lineKey(loop)),
  );
  const { line, function: name } = view.selection;
  const isChosen = (/** @type {Loop} */ loop) =>
    line ? lineKey(loop) === line : loop.function === name;
  /** @type {import("./table.js").Column<Loop>[]} */
  const columns = [
    {
      title: "loop",
      value: placeOf,
      cell: (loop) => [
        loop.line
          ? view.link({ panel: "source", line: lineKey(loop) }, placeOf(loop))
          : placeOf(loop),
      ],
    },
    { title: "function", wide: true, value: (loop) => view.shortened(loop.function) },
    { title: "itself", value: (loop) => timeOf.get(loop) ?? 0, format: view.format },
    { title: "instructions", value: vectors },
    { title: "diagnosis", value: diagnosis },
  ];
  return [
    section(
      "loops",
      "Hot loops",
      view.scope(),
      quiet("A loop has what it calls, but not other loops. Its diagnosis is of the whole run."),
      table("loop-table", columns, shown, { sortBy: 2, isChosen, first: 15 }),
    ),
    section(
      "roofline",
      "Roofline",
      roofline(view, shown, isChosen),
      view.trial.calibration && quiet("A loop whose rate is not known has no point."),
    ),
  ];
}
