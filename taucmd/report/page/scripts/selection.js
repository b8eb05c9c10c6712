// What the reader has selected. It is kept in the address and nowhere else, so that a reload, Back
// and a shared link all show the same.

/**
 * @typedef {object} Selection
 * @property {string} panel
 * @property {string} function A name.
 * @property {string[]} ranks The keys of rows; none stands for all.
 * @property {import("./data.js").Window | null} window
 * @property {string} metric
 * @property {string} search
 * @property {string} line A file, a colon and a number.
 * @property {string} zoom The call path that fills the flame graph.
 * @property {string} event
 * @property {string} traffic What the matrix shows: bytes or messages.
 * @property {string} hide What the trace's timeline leaves out.
 */

/** @param {string} hash @returns {Selection} */
export function fromAddress(hash) {
  const values = new URLSearchParams(hash.replace(/^#/, ""));
  const text = (/** @type {string} */ name) => values.get(name) ?? "";
  const [start, end] = text("window").split(",").map(Number);
  return {
    panel: text("panel"),
    function: text("function"),
    ranks: text("ranks").split(",").filter(Boolean),
    window: Number.isFinite(end - start) && start < end ? [start, end] : null,
    metric: text("metric"),
    search: text("search"),
    line: text("line"),
    zoom: text("zoom"),
    event: text("event"),
    traffic: text("traffic"),
    hide: text("hide"),
  };
}

/** @param {Partial<Selection>} selection */
export function toAddress(selection) {
  const values = new URLSearchParams();
  for (const [name, value] of Object.entries(selection)) {
    if (value?.length) values.set(name, String(value));
  }
  return `#${values.toString().replaceAll("%2C", ",")}`;
}

/** @param {import("./data.js").Place} place */
export const lineKey = ({ file, line }) => `${file}:${line}`;
