// Makes elements. A child that is a string becomes a text node, so a name is never markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {Child[]} children
 */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), /** @type {object} */ (properties));
  node.append(...present(children));
  return node;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...present(children));
  return node;
}

/** @param {Child[]} children */
export function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/** @param {Child[]} children */
export const quiet = (...children) => element("p", { className: "quiet" }, ...children);

/** @param {string} text */
export const note = (text) => element("p", { className: "note" }, text);

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
export function section(id, title, ...children) {
  return element("section", { id }, title && element("h2", {}, title), ...children);
}

/** @param {string} colour */
export function swatch(colour) {
  return element("span", { className: "swatch", style: `background: ${colour}` });
}

/** @param {[string, string][]} entries Names and colours. */
export function legend(entries) {
  const keys = entries.map(([name, colour]) => element("span", {}, swatch(colour), name));
  return element("div", { className: "legend" }, ...keys);
}

/**
 * Replaces what is in `target`, and gives the keyboard's focus to the like of what had it.
 * @param {Element} target
 * @param {Child[]} children
 */
export function redraw(target, ...children) {
  const had = document.activeElement;
  const hadFocus = had && target.contains(had);
  target.replaceChildren(...present(children));
  if (!hadFocus) return;
  const alike = [...target.querySelectorAll(had.tagName)].find((each) =>
    had.id ? each.id === had.id : each.textContent === had.textContent,
  );
  const next = alike ?? target;
  if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  if (next instanceof HTMLInputElement && next.type === "number") next.select();
}

/** Puts what `draw` gives into the page, now and whenever the page's width changes.
 * @param {() => void} draw */
export function onEveryWidth(draw) {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) draw();
    width = innerWidth;
  });
  draw();
}

export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}

/** @param {Child[]} children */
export function fillPage(...children) {
  document.getElementById("page")?.replaceChildren(...present(children));
}

/** The room in a section. @param {Element} main */
export function innerWidthOf(main) {
  const padding = Number.parseFloat(getComputedStyle(main).paddingLeft);
  return Math.max(main.clientWidth - 2 * padding - 26, 240);
}
