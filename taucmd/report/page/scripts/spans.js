// A trace's rows: which span is where.

/** @import { TraceRow } from "./data.js" */

/** @type {WeakMap<TraceRow, Float64Array>} */
const known = new WeakMap();

/** When each of its spans starts. The last one only ends the row. @param {TraceRow} row */
export function startsOf(row) {
  let starts = known.get(row);
  if (!starts) {
    starts = Float64Array.from(row.steps);
    for (let span = 1; span < starts.length; span++) starts[span] += starts[span - 1];
    known.set(row, starts);
  }
  return starts;
}

/** -1 before the first. @param {TraceRow} row @param {number} time */
export function spanAt(row, time) {
  const starts = startsOf(row);
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (starts[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Its start and its end, or null. @param {TraceRow[]} rows @param {number} index A function. */
export function longestSpan(rows, index) {
  /** @type {[number, number] | null} */
  let found = null;
  for (const row of rows) {
    const starts = startsOf(row);
    for (let span = 0; span + 1 < starts.length; span++) {
      const isLonger = !found || starts[span + 1] - starts[span] > found[1] - found[0];
      if (row.functions[span] === index && isLonger) found = [starts[span], starts[span + 1]];
    }
  }
  return found;
}

/** A stretch of that length from `start`, moved and cut to lie in the whole.
 * @param {number} start @param {number} length @param {[number, number]} whole
 * @returns {[number, number]} */
export function fitted(start, length, [first, last]) {
  const kept = Math.min(Math.max(length, 100), last - first);
  const from = Math.min(Math.max(start, first), last - kept);
  return [Math.round(from), Math.round(from + kept)];
}
