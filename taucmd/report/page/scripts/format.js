// Numbers as text, and text in order.

const THREE_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const NATURAL = new Intl.Collator("en", { numeric: true });

/** @type {Record<string, number>} */
const UNITS = { us: 1e-6, µs: 1e-6, ms: 1e-3, kB: 1e3, MB: 1e6, GB: 1e9 };

/** @param {number} value */
export function formatNumber(value) {
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-3)) return value.toExponential(2);
  return (size >= 1000 ? WHOLE : THREE_DIGITS).format(value);
}

/** @param {number} value */
export function formatSeconds(value) {
  const size = Math.abs(value);
  if (size >= 0.9995 || size === 0) return `${formatNumber(value)} s`;
  return size >= 0.0009995 ? `${formatNumber(value * 1e3)} ms` : `${formatNumber(value * 1e6)} µs`;
}

/** @param {number} value */
export function formatBytes(value) {
  const unit = ["GB", "MB", "kB"].find((each) => value >= UNITS[each]);
  return unit ? `${formatNumber(value / UNITS[unit])} ${unit}` : `${formatNumber(value)} bytes`;
}

/** @param {number} share */
export const formatPercent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} value */
export const formatCount = (value) => (value ? formatNumber(value) : "–");

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {import("./data.js").Place} place */
export function formatPlace({ file, line }) {
  return `${file.split("/").pop()}${line ? `:${line}` : ""}`;
}

/** With the decimals that tell its ends apart. @param {import("./data.js").Window} window */
export function windowEnds([start, end]) {
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(end - start)), 0), 9);
  return [start.toFixed(decimals), end.toFixed(decimals)];
}

/** What a cell such as "1,200", "-3.5%" or "12 MB" stands for. A dash comes before all numbers.
 * @param {string} text */
export function numberIn(text) {
  const match = /^[~<>]?([-+]?[\d,]*\.?\d+(?:e[-+]?\d+)?) ?(\S*)/.exec(text);
  if (!match) return -Number.MAX_VALUE;
  return (
    Number(match[1].replaceAll(",", "")) * (Object.hasOwn(UNITS, match[2]) ? UNITS[match[2]] : 1)
  );
}

/** Numbers within a text go by their value, so line 9 comes before line 10.
 * @param {number | string} a @param {number | string} b */
export function compare(a, b) {
  if (typeof a === "number" && typeof b === "number") return Math.sign(a - b);
  return NATURAL.compare(String(a), String(b));
}
