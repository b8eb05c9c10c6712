// Adds up a trial's cells for a selection. It knows nothing of the page.

/** @import { Cells, Counts, TableName, Trial, Window } from "./data.js" */
/** @import { Selection } from "./selection.js" */
/** @typedef {Record<"calls" | "exclusive" | "inclusive", Float64Array>} Totals */
/** @typedef {(item: number) => boolean} Wanted */

const ACTIVITY_COUNT = 4;

/**
 * The bins that a window touches, from the first to past the last. Null if that is all of them.
 * @param {number[]} edges @param {Window} window
 */
export function binsOf(edges, [start, end]) {
  const slack = (end - start) / 100; // An address has rounded times.
  const count = edges.length - 1;
  const before = edges.findLastIndex((edge) => edge <= start + slack);
  const first = Math.min(Math.max(before, 0), count - 1);
  const after = edges.findIndex((edge) => edge >= end - slack);
  const stop = Math.max(after < 0 ? count : after, first + 1);
  return first === 0 && stop === count ? null : [first, stop];
}

export class Figures {
  /** @param {Trial} trial @param {Selection} selection */
  constructor(trial, selection) {
    this.trial = trial;
    const metric = trial.metrics.findIndex((each) => each.name === selection.metric);
    this.metric = metric < 0 ? trial.metric : metric;
    /** The selected one, or -1. */
    this.function = trial.functions.findIndex((each) => each.name === selection.function);

    const isNamed = trial.rows.map((row) => selection.ranks.includes(row.key));
    this.hasAllRows = !isNamed.includes(true);
    this.hasRow = isNamed.map((each) => each || this.hasAllRows);
    this.rows = trial.rows.filter((_, row) => this.hasRow[row]);
    const ranks = new Map(this.rows.map((row) => [row.rank, row.ranks]));
    this.rankCount = [...ranks.values()].reduce((sum, count) => sum + count, 0);

    const edges = trial.time?.edges;
    this.bins = edges && selection.window && binsOf(edges, selection.window);
    /** The time that the figures cover, if not all. @type {Window | null} */
    this.window = edges && this.bins ? [edges[this.bins[0]], edges[this.bins[1]]] : null;
    /** For the mean rank. */
    this.whole = this.totals("activities").exclusive.reduce((sum, value) => sum + value, 0);
  }

  /**
   * @param {Cells} cells
   * @param {number} size
   * @param {(cell: number) => number} placeOf Where a cell is added, or -1.
   * @returns {Totals}
   */
  #addUp(cells, size, placeOf) {
    const [calls, exclusive, inclusive] = [0, 1, 2].map(() => new Float64Array(size));
    for (let cell = 0; cell < cells.item.length; cell++) {
      const place = placeOf(cell);
      if (place < 0) continue;
      calls[place] += cells.calls?.[cell] ?? 0;
      exclusive[place] += cells.exclusive[this.metric][cell];
      inclusive[place] += cells.inclusive[this.metric][cell];
    }
    return { calls, exclusive, inclusive };
  }

  /**
   * Of the selected time.
   * @param {TableName} table @param {number} size
   * @param {(row: number, item: number) => number} placeOf
   */
  #inWindow(table, size, placeOf) {
    const { bins } = this;
    const cells = bins && this.trial.time ? this.trial.time.cells[table] : this.trial.cells[table];
    const binOf = cells.bin ?? [];
    return this.#addUp(cells, size, (cell) =>
      bins && (binOf[cell] < bins[0] || binOf[cell] >= bins[1])
        ? -1
        : placeOf(cells.row[cell], cells.item[cell]),
    );
  }

  /** For each item, on the mean of the selected ranks. @param {TableName} table */
  totals(table) {
    const size = table === "activities" ? ACTIVITY_COUNT : this.trial[table].length;
    const found = this.#inWindow(table, size, (row, item) => (this.hasRow[row] ? item : -1));
    return divided(found, () => this.rankCount);
  }

  /**
   * For each row, selected or not, what its mean member has of some items.
   * @param {TableName} table @param {Wanted} isWanted
   */
  byRow(table, isWanted) {
    const { rows } = this.trial;
    const found = this.#inWindow(table, rows.length, (row, item) => (isWanted(item) ? row : -1));
    return divided(found, (row) => rows[row].members);
  }

  /** The cells that are in the selected window. @param {Counts} counts */
  cellsInWindow({ bin }) {
    const [first, stop] = this.bins || [0, Infinity];
    return [...bin.keys()].filter((cell) => bin[cell] >= first && bin[cell] < stop);
  }

  /** For each function, the most that it has itself on any row, selected or not. */
  peaks() {
    const { rows, functions } = this.trial;
    const size = functions.length;
    const all = this.#inWindow("functions", rows.length * size, (row, item) => row * size + item);
    const peaks = new Float64Array(size);
    for (let at = 0; at < all.exclusive.length; at++) {
      const mean = all.exclusive[at] / rows[Math.floor(at / size)].members;
      peaks[at % size] = Math.max(peaks[at % size], mean);
    }
    return peaks;
  }

  /**
   * For each bin of the whole run, what the selected rows have of some items.
   * @param {TableName} table @param {Wanted} isWanted
   */
  byBin(table, isWanted) {
    const { time } = this.trial;
    if (!time) throw new Error("This trial has no time axis.");
    const cells = time.cells[table];
    const binOf = cells.bin ?? [];
    return this.#addUp(cells, time.edges.length - 1, (cell) =>
      this.hasRow[cells.row[cell]] && isWanted(cells.item[cell]) ? binOf[cell] : -1,
    );
  }
}

/** @param {Totals} totals @param {(place: number) => number} divisorOf @returns {Totals} */
function divided({ calls, exclusive, inclusive }, divisorOf) {
  const each = (/** @type {Float64Array} */ values) =>
    values.map((value, place) => value / divisorOf(place));
  return { calls: each(calls), exclusive: each(exclusive), inclusive: each(inclusive) };
}

/** The places of the values that are above 0, the largest first. @param {Float64Array} values */
export function ranked(values) {
  return [...values.keys()].filter((at) => values[at] > 0).sort((a, b) => values[b] - values[a]);
}
