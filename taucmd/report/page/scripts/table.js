// A table that sorts by any column, and shows its first rows until the reader asks for all.

import { element, quiet, redraw } from "./dom.js";
import { compare, formatNumber, numberIn } from "./format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value
 * @property {(value: number, row: Row) => string} [format] A column of numbers has this.
 * @property {(row: Row) => import("./dom.js").Child[]} [cell] What is shown in place of the value.
 * @property {boolean} [wide] It has the room that the others leave.
 */

/**
 * @template Row
 * @typedef {object} Options
 * @property {number} [sortBy] Without it, the rows keep their order.
 * @property {(row: Row) => boolean} [isChosen]
 * @property {(rows: Row[], order: (a: Row, b: Row) => number) => Row[]} [arrange]
 * @property {number} [first] How many rows are shown at first.
 */

/** By table. @type {Map<string, {column: number, sign: number, showsAll: boolean}>} */
const states = new Map();

/** @template Row @param {Column<Row>} column @param {Row} row */
function cellOf(column, row) {
  const value = column.value(row);
  if (column.format) {
    return element("td", { className: "number" }, column.format(Number(value), row));
  }
  const content = column.cell?.(row) ?? [String(value)];
  return element("td", { className: column.wide ? "wide" : "text" }, ...content);
}

/**
 * @template Row
 * @param {string} id @param {Column<Row>[]} columns @param {Row[]} rows
 * @param {Options<Row>} options
 */
export function table(id, columns, rows, { sortBy = -1, isChosen, arrange, first = 30 } = {}) {
  const signOf = (/** @type {number} */ column) => (columns[column]?.format ? -1 : 1);
  const state = states.get(id) ?? { column: sortBy, sign: signOf(sortBy), showsAll: false };
  states.set(id, state);
  const holder = element("div", { id, className: "table", tabIndex: -1 });

  /** @param {Column<Row>} column @param {number} index */
  function header(column, index) {
    const onclick = () => {
      state.sign = index === state.column ? -state.sign : signOf(index);
      state.column = index;
      draw();
    };
    const direction = state.sign < 0 ? "descending" : "ascending";
    return element(
      "th",
      {
        className: column.format ? "number" : "",
        ariaSort: index === state.column ? direction : null,
      },
      element("button", { onclick }, column.title),
    );
  }

  function draw() {
    const key = columns[state.column]?.value ?? (() => 0);
    /** @type {(a: Row, b: Row) => number} */
    const order = (a, b) => state.sign * compare(key(a), key(b));
    const all = arrange ? arrange(rows, order) : rows.toSorted(order);
    const shown = all.filter((row, at) => state.showsAll || at < first || isChosen?.(row));
    const body = shown.map((row) =>
      element(
        "tr",
        { className: isChosen?.(row) ? "chosen" : "" },
        ...columns.map((column) => cellOf(column, row)),
      ),
    );
    const showAll = () => {
      state.showsAll = true;
      draw();
    };
    const head = element("thead", {}, element("tr", {}, ...columns.map(header)));
    redraw(
      holder,
      element("table", {}, head, element("tbody", {}, ...body)),
      !all.length && quiet("Nothing here matches the selection."),
      shown.length < all.length &&
        element(
          "button",
          { className: "more", onclick: showAll },
          `Show all ${formatNumber(all.length)} rows`,
        ),
    );
  }

  draw();
  return holder;
}

/**
 * For cells that Python has written.
 * @param {string} id @param {string[]} headers @param {string[][]} rows
 * @param {number[]} numbers The columns that hold numbers.
 * @param {Map<string[], Node>} links What some rows show in their first cell.
 */
export function tableOfTexts(id, headers, rows, numbers, first = 30, links = new Map()) {
  const lengths = headers.map((_, at) =>
    numbers.includes(at) ? 0 : Math.max(1, ...rows.map((row) => row[at].length)),
  );
  const widest = lengths.indexOf(Math.max(1, ...lengths));
  /** @type {Column<string[]>[]} */
  const columns = headers.map((title, at) =>
    numbers.includes(at)
      ? { title, value: (row) => numberIn(row[at]), format: (_, row) => row[at] }
      : { title, value: (row) => row[at], wide: at === widest },
  );
  if (links.size) columns[0].cell = (row) => [links.get(row) ?? row[0]];
  return table(id, columns, rows, { first: first || rows.length });
}
