// What every panel is drawn from: the trial, the selection and its figures.

import { element, quiet, swatch } from "./dom.js";
import { Figures } from "./figures.js";
import { counted, formatNumber, formatSeconds, windowEnds } from "./format.js";
import { fromAddress, toAddress } from "./selection.js";

/** @import { Selection } from "./selection.js" */
/** @import { Child } from "./dom.js" */

const COOL_COLOURS = 8;
const WARM_COLOURS = 5;
const GREYS = ["idle", "idle1", "idle2"];

/** Waiting is warm and work is cool. A function keeps its colour whatever is selected.
 * @param {import("./data.js").Trial} trial */
export function coloursOf(trial) {
  const { item, exclusive } = trial.cells.functions;
  const totals = trial.functions.map(() => 0);
  for (const [cell, index] of item.entries()) totals[index] += exclusive[trial.metric][cell];
  const used = { code: 0, wait: 0, idle: 0 };
  const colours = totals.map(() => "");
  for (const index of [...totals.keys()].sort((a, b) => totals[b] - totals[a])) {
    const { kind } = trial.functions[index];
    if (kind === "code") colours[index] = `var(--cool${used.code++ % COOL_COLOURS})`;
    if (kind === "idle") colours[index] = `var(--${GREYS[used.idle++ % GREYS.length]})`;
    if (kind === "wait") colours[index] = `var(--warm${used.wait++ % WARM_COLOURS})`;
  }
  return colours;
}

/** The address can be ahead of what is drawn, as when keys come quickly.
 * @param {Partial<Selection>} changes */
const withChanges = (changes) => toAddress({ ...fromAddress(location.hash), ...changes });

export class View {
  /**
   * @param {import("./data.js").Trial} trial @param {Selection} selection
   * @param {string[]} colours Of the functions. @param {number} width In pixels.
   */
  constructor(trial, selection, colours, width) {
    this.trial = trial;
    this.selection = selection;
    this.colours = colours;
    this.width = width;
    this.figures = new Figures(trial, selection);
    this.search = selection.search.trim().toLowerCase();
    /** What the rows are of. */
    this.noun = trial.rows[0].key.includes(".") ? "thread" : "rank";
    /** Writes a value of the selected metric. */
    this.format = trial.metrics[this.figures.metric].isTime ? formatSeconds : formatNumber;
  }

  /** @param {Partial<Selection>} changes */
  address(changes) {
    return toAddress({ ...this.selection, ...changes });
  }

  /** @param {Partial<Selection>} changes */
  select(changes) {
    location.hash = withChanges(changes);
  }

  /** Makes no entry in the history, for what changes many times in a row.
   * @param {Partial<Selection>} changes */
  adjust(changes) {
    location.replace(withChanges(changes));
  }

  /** @param {Partial<Selection>} changes @param {Child[]} children */
  link(changes, ...children) {
    return element("a", { href: this.address(changes) }, ...children);
  }

  /** Whether the search finds any of these. @param {string[]} texts */
  matches(...texts) {
    return texts.some((text) => text.toLowerCase().includes(this.search));
  }

  /** Whether the page has the source there. @param {import("./data.js").Place} place */
  hasText({ file, line }) {
    return this.trial.sources.some((each) => each.file === file && each.lines.includes(line));
  }

  /** @param {number} index */
  nameOf(index) {
    const { name, short } = this.trial.functions[index];
    return short ?? name;
  }

  /** Short, if the page has that function. @param {string} name */
  shortened(name) {
    return this.trial.functions.find((each) => each.name === name)?.short ?? name;
  }

  /** Selects the function. @param {number} index @param {Partial<Selection>} more */
  functionLink(index, more = {}) {
    const { name } = this.trial.functions[index];
    const colour = swatch(this.colours[index]);
    const link = this.link({ function: name, line: "", ...more }, colour, this.nameOf(index));
    return Object.assign(link, { title: name });
  }

  /** @param {number} value */
  share(value) {
    return value / (this.figures.whole || 1);
  }

  /** The selected rows, in words. */
  who() {
    const { rows, hasAllRows, rankCount } = this.figures;
    if (!hasAllRows && rows.length <= 3) return rows.map((row) => row.label).join("; ");
    const few = [`rank ${rows[0].rank}`, "both ranks"][rankCount - 1];
    if (hasAllRows) return few ?? `all ${counted(rankCount, "rank")}`;
    const members = rows.reduce((sum, row) => sum + row.members, 0);
    return counted(members, this.noun);
  }

  when() {
    const { window } = this.figures;
    const { part } = this.trial;
    if (!window) return `over ${part || "the whole run"}`;
    return `from ${windowEnds(window).join(" s to ")} s${part && `, of ${part}`}`;
  }

  /** Says what a panel's figures are of. */
  scope() {
    const { rankCount, rows, window } = this.figures;
    const mean = rankCount > 1 ? "The mean of" : "For";
    const summed = rows.length > new Set(rows.map((row) => row.rank)).size;
    const isEstimate = window && rows.some((row) => row.members > 1);
    return quiet(
      `${mean} ${this.who()}, ${this.when()}.`,
      summed && " A rank's threads are added up.",
      window && " Calls are counted only for the whole run.",
      isEstimate && " In a window, the first member of a shared row stands for the others.",
    );
  }

  /** For a panel that the window does not narrow. */
  wholeRunNote() {
    const { window } = this.figures;
    if (!window) return null;
    return quiet(
      "The selected window does not narrow this. For that, make the page with ",
      element("code", {}, `--window ${windowEnds(window)}`),
    );
  }
}
