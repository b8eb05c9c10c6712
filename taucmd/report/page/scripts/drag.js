// Selecting a stretch by dragging across an element.

import { element } from "./dom.js";

const LEAST_PIXELS = 4;

/**
 * @param {Element} target
 * @param {(from: number, to: number) => void} onDrag Gets pixels from its left edge, in order.
 * @param {(at: number, event: PointerEvent) => void} [onClick]
 */
export function draggable(target, onDrag, onClick) {
  const band = element("div", { className: "band", hidden: true });
  const holder = element("div", { className: "draggable" }, target, band);
  /** @type {number | null} */
  let start = null;
  const place = (/** @type {PointerEvent} */ event) =>
    event.clientX - target.getBoundingClientRect().left;

  holder.onpointerdown = (event) => {
    if (event.button !== 0) return;
    start = place(event);
    holder.setPointerCapture(event.pointerId);
  };
  holder.onpointermove = (event) => {
    if (start === null) return;
    band.hidden = false;
    band.style.left = `${Math.min(start, place(event))}px`;
    band.style.width = `${Math.abs(start - place(event))}px`;
  };
  holder.onpointercancel = () => {
    start = null;
    band.hidden = true;
  };
  holder.onpointerup = (event) => {
    if (start === null) return;
    const [from, to] = [start, place(event)].sort((a, b) => a - b);
    start = null;
    band.hidden = true;
    if (to - from >= LEAST_PIXELS) onDrag(from, to);
    else onClick?.(from, event);
  };
  return holder;
}
