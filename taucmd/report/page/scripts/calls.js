// The flame graph and the call tree.

import { element, quiet, redraw, section } from "./dom.js";
import { flame } from "./flame.js";
import { counted, formatCount, formatPercent } from "./format.js";
import { table } from "./table.js";
import { callersOf, treeOf } from "./tree.js";

/** @import { Node } from "./tree.js" */
/** @import { View } from "./view.js" */

const OPEN_FROM = 0.05; // of the whole
const DEEPEST_INDENT = 24;

/** What the reader has opened or closed, for one search and function. */
const folds = { sought: "", isOpen: /** @type {Map<number, boolean>} */ (new Map()) };

class Calls {
  /** @param {View} view */
  constructor(view) {
    this.view = view;
    this.paths = view.trial.paths;
    this.totals = view.figures.totals("paths");
    const parents = this.paths.map((path) => path.parent);
    const { nodes, roots } = treeOf(parents, this.totals.inclusive);
    this.nodes = nodes;
    this.roots = roots;
    /** What the search finds, or else the selected function's calls. */
    this.sought = new Set(this.nodes.filter((node) => node.width > 0 && this.#isSought(node)));
    this.leadsThere = new Set([...this.sought].flatMap(callersOf));
  }

  /** @param {Node} node */
  #isSought(node) {
    const { search, trial, figures } = this.view;
    const index = this.paths[node.index].function;
    return search ? this.view.matches(trial.functions[index].name) : index === figures.function;
  }

  /** The callers that are known of a path that has lost its root. @param {Node} node */
  prefix(node) {
    const names = this.paths[node.index].callers?.map((each) => this.view.nameOf(each));
    return names ? ["…", ...names, ""].join(" > ") : "";
  }

  /** @param {number} value */
  amount(value) {
    return `${this.view.format(value)} (${formatPercent(this.view.share(value))})`;
  }

  flame() {
    const { view, totals } = this;
    const zoomed = view.selection.zoom ? this.nodes[Number(view.selection.zoom)] : undefined;
    return flame(this.roots, zoomed?.width ? zoomed : undefined, view.width, (node) => {
      const index = this.paths[node.index].function;
      const { name } = view.trial.functions[index];
      const [whole, own] = [totals.inclusive, totals.exclusive].map((each) =>
        this.amount(each[node.index]),
      );
      return {
        text: this.prefix(node) + view.nameOf(index),
        title: `${name}\n${whole} with callees\n${own} itself`,
        colour: view.colours[index],
        href: view.address({
          function: name,
          line: "",
          zoom: node.parent ? String(node.index) : "",
        }),
        marks: this.sought.has(node) ? "sought" : view.search ? "faint" : "",
      };
    });
  }

  /** @param {Node} node */
  #isOpen(node) {
    const isHeavy = this.view.share(node.width) > OPEN_FROM;
    return folds.isOpen.get(node.index) ?? (this.sought.size ? this.leadsThere.has(node) : isHeavy);
  }

  /** A search shows only the way to its matches, and what the reader opens below them.
   * @param {Node[]} siblings */
  #shown(siblings) {
    const found = siblings.filter((node) => this.sought.has(node) || this.leadsThere.has(node));
    return this.view.search && (found.length || siblings === this.roots) ? found : siblings;
  }

  /** @param {Node} node @param {() => void} draw */
  #nameCell(node, draw) {
    const isOpen = this.#isOpen(node);
    const onclick = () => {
      folds.isOpen.set(node.index, !isOpen);
      draw();
    };
    const looks = { id: `fold-${node.index}`, className: "fold", ariaExpanded: isOpen, onclick };
    const fold = node.children.length
      ? element("button", { ...looks, ariaLabel: "Its callees" }, isOpen ? "▾" : "▸")
      : element("span", { className: "fold" });
    const link = this.view.functionLink(this.paths[node.index].function);
    const style = `--depth: ${Math.min(node.depth, DEEPEST_INDENT)}`;
    return [
      element(
        "div",
        { className: "indented", style },
        fold,
        element("span", {}, this.prefix(node), link),
      ),
    ];
  }

  table() {
    const { view, totals } = this;
    const holder = element("div");
    /** @type {(siblings: Node[], order: (a: Node, b: Node) => number) => Node[]} */
    const arrange = (siblings, order) =>
      this.#shown(siblings)
        .toSorted(order)
        .flatMap((node) => [node, ...(this.#isOpen(node) ? arrange(node.children, order) : [])]);
    /** @type {import("./table.js").Column<Node>[]} */
    const columns = [
      {
        title: "function",
        wide: true,
        value: (node) => view.nameOf(this.paths[node.index].function),
        cell: (node) => this.#nameCell(node, draw),
      },
      { title: "with callees", value: (node) => totals.inclusive[node.index], format: view.format },
      { title: "itself", value: (node) => totals.exclusive[node.index], format: view.format },
      { title: "calls", value: (node) => totals.calls[node.index], format: formatCount },
    ];
    const options = { sortBy: 1, arrange, first: 300, isChosen: this.sought.has.bind(this.sought) };
    const draw = () => redraw(holder, table("tree", columns, this.roots, options));
    draw();
    return holder;
  }

  matches() {
    const outermost = [...this.sought].filter(
      (node) => !callersOf(node).some((each) => this.sought.has(each)),
    );
    const total = outermost.reduce((sum, node) => sum + this.totals.inclusive[node.index], 0);
    const text = `${this.amount(total)} on ${counted(this.sought.size, "matching call path")}.`;
    return element("p", { id: "matches" }, this.sought.size ? text : "No call path matches.");
  }
}

/** @param {View} view */
export function calls(view) {
  const { paths, leftOut } = view.trial;
  if (!paths.length) {
    const text = "No call paths were recorded. To record them: tau measurement edit --callpath";
    return [section("calls", "Call tree", quiet(text))];
  }
  const sought = `${view.search}\n${view.figures.function}`;
  if (folds.sought !== sought) Object.assign(folds, { sought, isOpen: new Map() });
  const found = new Calls(view);
  const graph = section(
    "flame-graph",
    "Flame graph",
    view.scope(),
    quiet("Callers are above what they call. Click a frame to zoom, and the top one to zoom out."),
    found.flame(),
  );
  const tree = section(
    "calls",
    "Call tree",
    view.search && found.matches(),
    found.table(),
    leftOut.paths > 0 && quiet(`This leaves out ${counted(leftOut.paths, "light call path")}.`),
  );
  return view.search ? [tree, graph] : [graph, tree];
}
