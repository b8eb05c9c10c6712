const places = data.commits.map((_, place) => place);
const placeOf = (id) => data.commits.findIndex((each) => each.commit === id);
const layout = {
  height: 320, xaxis: commitAxis(data.commits), yaxis: { title: { text: "seconds" } },
  shapes: data.changes.map((change) => ({
    type: "rect", yref: "paper", y0: 0, y1: 1, x0: placeOf(change.before), x1: placeOf(change.after),
    fillcolor: change.ratio > 1 ? WARM[1] : PALETTE[1], opacity: 0.12, line: { width: 0 },
  })),
};
const line = (y, color, more) => ({ type: "scatter", mode: "lines", x: places, y, line: { color }, ...more });

plot("times", [
  runsTrace(data.commits, (commit) => (commit.stray ? GREY : PALETTE[0])),
  line(data.commits.map((commit) => commit.level), PALETTE[5], { hoverinfo: "skip" }),
], layout);

if (data.functions.length) {
  const colours = [...WARM.slice(0, 3), ...PALETTE];
  plot("functions", data.functions.map((name, index) => line(
    data.commits.map((commit) => commit.functions[name]), colours[index], { name: plotText(name, 40), mode: "lines+markers" },
  )), { ...layout, showlegend: true });
} else {
  say("functions", "These trials have no profile.");
}

commitTable("commits", data.commits, [{ title: "change", style: "", value: (commit) => commit.mark }]);
