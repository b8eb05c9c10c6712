// The page's modules that need no browser. test_scripts.py runs this.

import assert from "node:assert/strict";
import test from "node:test";
import { binsOf, Figures } from "../../taucmd/report/page/scripts/figures.js";
import { compare, formatSeconds, numberIn } from "../../taucmd/report/page/scripts/format.js";
import { Scale } from "../../taucmd/report/page/scripts/scale.js";
import { fromAddress, toAddress } from "../../taucmd/report/page/scripts/selection.js";
import { fitted, longestSpan, spanAt } from "../../taucmd/report/page/scripts/spans.js";
import { boxesOf, treeOf } from "../../taucmd/report/page/scripts/tree.js";

test("any selection survives the address", () => {
  let seed = 1;
  const draw = (count) => {
    seed = (seed * 48271) % 2147483647;
    return seed % count;
  };
  const letters = [..."a1 ,&=#%+<>é:/?'\"", "%2C"];
  const text = () => Array.from({ length: draw(9) }, () => letters[draw(letters.length)]).join("");
  for (let round = 0; round < 200; round++) {
    const selection = { ...fromAddress(""), function: text(), search: text(), line: text() };
    Object.assign(selection, { ranks: ["3", "7.1"].slice(draw(3)), window: [draw(9) / 7, 2] });
    assert.deepEqual(fromAddress(new URL(toAddress(selection), "file:///a").hash), selection);
  }
});

test("a window that is none is dropped", () => {
  for (const window of ["2,1", "x,3", "1", "0,Infinity"]) {
    assert.equal(fromAddress(`#window=${window}`).window, null);
  }
});

test("lines and sizes sort by their value", () => {
  assert.deepEqual(["a.c:10", "a.c:9", "a.c:100"].sort(compare), ["a.c:9", "a.c:10", "a.c:100"]);
  const cells = ["-", "-3.5%", "900 bytes", "1,200", "12 kB", "3 MB"];
  assert.deepEqual(
    cells.toReversed().sort((a, b) => numberIn(a) - numberIn(b)),
    cells,
  );
});

test("a time has the unit that its digits need", () => {
  assert.deepEqual([0, 0.9999, 0.0123, 4e-6].map(formatSeconds), ["0 s", "1 s", "12.3 ms", "4 µs"]);
});

function cells(rows) {
  const column = (name) => rows.map((row) => row[name] ?? 0);
  const values = [column("value")];
  return {
    row: column("row"),
    item: column("item"),
    bin: column("bin"),
    exclusive: values,
    inclusive: values,
  };
}

// Rank 0 has two threads, and ranks 1 to 4 share a row.
const whole = cells([
  { row: 0, value: 4 },
  { row: 1, value: 2 },
  { row: 2, value: 24 },
]);
const binned = cells([
  { row: 0, bin: 0, value: 3 },
  { row: 0, bin: 1, value: 1 },
  { row: 2, bin: 1, value: 24 },
]);
const trial = {
  metric: 0,
  metrics: [{ name: "TIME" }],
  functions: [{ name: "f" }],
  rows: [
    { key: "0.0", rank: 0, ranks: 1, members: 1 },
    { key: "0.1", rank: 0, ranks: 1, members: 1 },
    { key: "1", rank: 1, ranks: 4, members: 4 },
  ],
  cells: { functions: whole, activities: whole },
  time: { edges: [0, 3, 6], cells: { functions: binned, activities: binned } },
};
const figures = (hash) => new Figures(trial, fromAddress(hash));

test("figures are for the mean of the selected ranks, in the selected time", () => {
  const value = (hash) => figures(hash).totals("functions").exclusive[0];
  assert.equal(value(""), 30 / 5);
  assert.equal(value("ranks=0.0,0.1"), 6);
  assert.equal(value("ranks=0.1"), 2);
  assert.equal(value("ranks=1"), 6);
  assert.equal(value("ranks=99"), value(""));
  assert.equal(value("ranks=0.0&window=3,6"), 1);
  assert.deepEqual([...figures("window=4,5").byRow("functions", () => true).exclusive], [1, 0, 6]);
  assert.deepEqual([...figures("ranks=0.0").byBin("functions", () => true).exclusive], [3, 1]);
});

test("a window takes the bins that it touches, but not for a rounded end", () => {
  const edges = [0, 1, 2, 3];
  assert.deepEqual(binsOf(edges, [1.5, 2.5]), [1, 3]);
  assert.deepEqual(binsOf(edges, [0.999, 2.001]), [1, 2]);
  assert.deepEqual(binsOf(edges, [7, 8]), [2, 3]);
  assert.equal(binsOf(edges, [0, 9]), null);
});

test("a flame graph puts the widest first, and a zoom keeps the callers", () => {
  const { nodes, roots } = treeOf([-1, 0, 0, 1, 0], [8, 2, 4, 1, 0]);
  const places = (zoomed) =>
    boxesOf(roots, zoomed, 0.01).map((box) => [box.node.index, box.left, box.width, box.level]);
  assert.deepEqual(places(), [
    [0, 0, 1, 0],
    [2, 0, 0.5, 1],
    [1, 0.5, 0.25, 1],
    [3, 0.5, 0.125, 2],
  ]);
  assert.deepEqual(places(nodes[1]), [
    [0, 0, 1, 0],
    [1, 0, 1, 1],
    [3, 0, 0.5, 2],
  ]);
});

test("an axis has round values, whatever it must hold", () => {
  assert.deepEqual(new Scale([3, 9], [0, 400], { from_zero: true }).ticks(80), [0, 2, 4, 6, 8]);
  assert.deepEqual(new Scale([1, 8], [0, 400], { log: true }).ticks(80), [1, 2, 4, 8]);
  for (const values of [[], [0], [5, 5], [0, 1e-9]]) {
    for (const log of [false, true]) {
      const scale = new Scale(values, [0, 400], { log });
      assert.ok([...values, ...scale.ticks(80)].every((value) => scale.pixel(value) >= 0));
    }
  }
});

test("spans are found by their time", () => {
  const row = { steps: [10, 5, 1, 9], functions: [0, 1, 0, -1] };
  assert.deepEqual(
    [9, 10, 15, 24, 25].map((time) => spanAt(row, time)),
    [-1, 0, 1, 2, 3],
  );
  assert.deepEqual(longestSpan([row], 0), [16, 25]);
  assert.deepEqual(fitted(900, 400, [0, 1000]), [600, 1000]);
});
