// The run over time, and the time of each step.
function drawOverTime() {
  const bins = data.overTime;
  const x = bins.map((bin) => bin.start + bin.seconds / 2);
  const activities = [["computing", "computing", PALETTE[0]], ["mpi", "MPI", WARM[0]], ["io", "I/O", PALETTE[2]], ["waiting", "waiting", GREY]];
  const bars = activities.map(([key, name, color]) => ({
    type: "bar", name, x, y: bins.map((bin) => 100 * bin[key]), marker: { color },
    customdata: bins.map((bin) => plotText(bin.function ?? "")),
    hovertemplate: `%{x:.3f} s: %{y:.0f}% ${name}<br>%{customdata}<extra></extra>`,
  }));
  const memory = {
    name: "memory", mode: "lines", yaxis: "y2", line: { color: "#1c2530" },
    x, y: bins.map((bin) => bin.resident && bin.resident / 1e6), hovertemplate: "%{y:.0f} MB<extra></extra>",
  };
  plot("activities", [...bars, memory], {
    barmode: "stack", bargap: 0, showlegend: true, legend: { orientation: "h", y: 1.15 },
    xaxis: { title: { text: "seconds" } },
    yaxis: { title: { text: "% of the threads' time" }, range: [0, 100] },
    yaxis2: { title: { text: "MB" }, overlaying: "y", side: "right", rangemode: "tozero", showgrid: false, automargin: true },
  });
}

function drawSteps() {
  if (!data.steps.length) return say("step-times", data.aboutSteps);
  const times = {
    mode: "lines+markers", marker: { size: 4, color: PALETTE[0] },
    x: data.steps.map((step) => step.number), y: data.steps.map((step) => step.seconds),
    hovertemplate: "step %{x}: %{y:.3g} s<extra></extra>",
  };
  plot("step-times", [times], {
    xaxis: { title: { text: plotText(data.aboutSteps, 110), font: { size: 11 } } },
    yaxis: { title: { text: "seconds a step" }, rangemode: "tozero" },
  });
}

drawOverTime();
drawSteps();
