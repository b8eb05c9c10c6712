// The page of a comparison, a study or a project: blocks that Python has described.

import { chart } from "./chart.js";
import {
  element,
  fillPage,
  innerWidthOf,
  legend,
  onEveryWidth,
  pageData,
  redraw,
  section,
} from "./dom.js";
import { flame } from "./flame.js";
import { formatNumber, formatSeconds } from "./format.js";
import { fromAddress, toAddress } from "./selection.js";
import { tableOfTexts } from "./table.js";
import { treeOf } from "./tree.js";

/** @import { Block, Frame } from "./data.js" */

/** A frame is as wide as the larger of its two values, so that what B has lost is still there.
 * @param {Frame[]} frames @param {string} unit @param {number} width */
function differences(frames, unit, width) {
  const format = unit === "s" ? formatSeconds : formatNumber;
  const { nodes, roots } = treeOf(
    frames.map((frame) => frame.parent),
    frames.map((frame) => Math.max(frame.before, frame.after)),
  );
  const largest = Math.max(...frames.map((frame) => Math.abs(frame.change))) || 1;
  const { zoom } = fromAddress(location.hash);
  const graph = flame(roots, zoom ? nodes[Number(zoom)] : undefined, width, (node) => {
    const { name, before, after, change } = frames[node.index];
    const strength = Math.round(100 * Math.sqrt(Math.abs(change) / largest));
    const own = `${change > 0 ? "+" : ""}${format(change)}`;
    return {
      text: strength >= 30 ? `${own} ${name}` : name,
      title: `${name}\nwith callees: ${format(before)} in A, ${format(after)} in B\nitself: ${own}`,
      colour: `color-mix(in srgb, var(--${change > 0 ? "slower" : "faster"}) ${strength}%, var(--line))`,
      href: toAddress({ zoom: String(node.index) }),
    };
  });
  const keys = legend([
    ["takes more itself in B", "var(--slower)"],
    ["takes less", "var(--faster)"],
  ]);
  return element("div", {}, keys, graph);
}

/** @param {Block} block @param {number} at @param {number} width */
function drawn(block, at, width) {
  switch (block.kind) {
    case "table":
      return tableOfTexts(`table-${at}`, block.headers, block.rows, block.numbers, block.first);
    case "chart":
      return chart(block.x, block.y, block.series, Math.min(width, 900)).figure;
    case "flame":
      return differences(block.frames, block.unit, width);
    default:
      return element(block.kind === "code" ? "pre" : "p", {}, block.text);
  }
}

/** @type {Block[]} */
const blocks = pageData();
const main = element("main", { tabIndex: -1 });

function draw() {
  const width = innerWidthOf(main);
  /** @type {HTMLElement[]} */
  const sections = [];
  for (const [at, block] of blocks.entries()) {
    const title = block.kind === "heading" ? block.text : "";
    if (title || !sections.length) sections.push(section(`section-${sections.length}`, title));
    if (!title) sections[sections.length - 1].append(drawn(block, at, width));
  }
  redraw(main, ...sections);
}

addEventListener("hashchange", draw);
fillPage(main);
onEveryWidth(draw);
