// A flame graph, with callers above what they call.

import { element } from "./dom.js";
import { boxesOf } from "./tree.js";

/** @import { Node } from "./tree.js" */
/** @typedef {{text: string, title: string, colour: string, href: string, marks?: string}} Look */

const LEVEL = 21; // pixels
const NARROWEST = 2;
const READABLE = 40;

/**
 * @param {Node[]} roots @param {Node | undefined} zoomed @param {number} pixels Its width.
 * @param {(node: Node) => Look} lookOf
 */
export function flame(roots, zoomed, pixels, lookOf) {
  const boxes = boxesOf(roots, zoomed, NARROWEST / pixels);
  const frames = boxes.map(({ node, left, width, level }) => {
    const { text, title, colour, href, marks = "" } = lookOf(node);
    const place = `left: ${100 * left}%; width: ${100 * width}%; top: ${LEVEL * level}px`;
    const tabIndex = width * pixels >= READABLE ? 0 : -1;
    const style = `${place}; --colour: ${colour}`;
    return element("a", { href, title, tabIndex, style, className: marks }, text);
  });
  const levels = 1 + Math.max(0, ...boxes.map((box) => box.level));
  return element("div", { id: "flame", style: `height: ${LEVEL * levels}px` }, ...frames);
}
