// A call tree's shape, and where its frames go in a flame graph.

/**
 * @typedef {object} Node
 * @property {number} index
 * @property {Node | undefined} parent
 * @property {Node[]} children The widest first.
 * @property {number} depth
 * @property {number} width
 */

/** @typedef {{node: Node, left: number, width: number, level: number}} Box Shares of the width. */

/**
 * @param {number[]} parents Each comes before its children; -1 for a root.
 * @param {ArrayLike<number>} values
 */
export function treeOf(parents, values) {
  /** @type {Node[]} */
  const nodes = [];
  for (const [index, above] of parents.entries()) {
    const parent = nodes[above];
    nodes.push({ index, parent, children: [], depth: parent ? parent.depth + 1 : 0, width: 0 });
    parent?.children.push(nodes[index]);
  }
  for (const node of nodes.toReversed()) {
    node.children = node.children.filter((child) => child.width > 0).sort(widestFirst);
    // Rounding must not make children wider than their parent.
    node.width = Math.max(values[node.index], widthOf(node.children));
  }
  const roots = nodes.filter((node) => !node.parent && node.width > 0).sort(widestFirst);
  return { nodes, roots };
}

/** @param {Node} a @param {Node} b */
const widestFirst = (a, b) => b.width - a.width;

/** @param {Node[]} nodes */
const widthOf = (nodes) => nodes.reduce((sum, node) => sum + node.width, 0);

/** Outermost first, and without the node itself. @param {Node} node */
export function callersOf(node) {
  const found = [];
  for (let each = node.parent; each; each = each.parent) found.push(each);
  return found.reverse();
}

/**
 * @param {Node[]} roots
 * @param {Node | undefined} zoomed It gets the whole width, as its callers do.
 * @param {number} narrowest The least share that is drawn.
 */
export function boxesOf(roots, zoomed, narrowest) {
  const above = zoomed ? callersOf(zoomed) : [];
  /** @type {Box[]} */
  const boxes = above.map((node, level) => ({ node, left: 0, width: 1, level }));
  const whole = zoomed ? zoomed.width : widthOf(roots);
  const pending = [{ siblings: zoomed ? [zoomed] : roots, left: 0, level: above.length }];
  for (let { siblings, left, level } of pending) {
    for (const node of siblings.filter((each) => each.width / whole >= narrowest)) {
      boxes.push({ node, left, width: node.width / whole, level });
      pending.push({ siblings: node.children, left, level: level + 1 });
      left += node.width / whole;
    }
  }
  return boxes;
}
