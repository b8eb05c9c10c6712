// What the controls choose, and how values and functions look under it.
const state = { metric: data.metric, kind: "exclusive", scale: "value", row: 0, function: 0, event: 0 };
const views = [];
const redraw = () => views.forEach((draw) => draw());
const metric = () => data.metrics[state.metric];
const measure = () => metric()[state.kind];
const nameOf = (index) => data.functions[index].name;
const threadCount = data.rowSizes.reduce((a, b) => a + b);
const meanTotal = () => metric().totals.reduce((sum, total, row) => sum + total * data.rowSizes[row], 0) / threadCount;

const inPercent = () => state.scale === "percent";
const scaled = (value, whole) => (inPercent() ? (100 * value) / (whole || 1) : value);
const formatRaw = (value) => (metric().isTime ? formatSeconds(value) : formatNumber(value));
const formatScaled = (value) => (inPercent() ? formatPercent(value) : formatRaw(value));
const axisTitle = () => `${state.kind} ${inPercent() ? "percent" : metric().isTime ? "seconds" : plotText(metric().name)}`;

// The functions that have values, the largest first.
const ranked = (means) => means.map((_, index) => index).sort((a, b) => means[b] - means[a]);

// Waiting is warm and the program is cool. A function keeps its colour whatever is chosen.
const colours = new Map();
const coloursUsed = new Map([[PALETTE, 0], [WARM, 0]]);
function colourOf(index) {
  if (/^(\.TAU application|\[off CPU\]|\[waiting for a core\])$/.test(nameOf(index))) return "#8d96a3";
  if (!colours.has(index)) {
    const palette = data.functions[index].mpi ? WARM : PALETTE;
    colours.set(index, palette[coloursUsed.get(palette) % palette.length]);
    coloursUsed.set(palette, coloursUsed.get(palette) + 1);
  }
  return colours.get(index);
}
const swatch = (colour) => element("span", { className: "swatch", style: `background: ${colour}` });

ranked(measure().mean).forEach(colourOf);
state.function = ranked(measure().mean)[0];
byId("metric").append(...data.metrics.map((each, index) => new Option(each.name, index)));
for (const key of ["metric", "kind", "scale"]) {
  byId(key).value = state[key];
  byId(key).onchange = () => {
    state[key] = byId(key).value;
    redraw();
  };
}
