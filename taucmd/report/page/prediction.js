data.forEach((series, index) => {
  const found = series.prediction;
  const sizes = found.sizes.map((each) => each.size);
  const along = (key) => found.curve.map((point) => point[key]);
  const layout = {
    height: 360, showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" },
    xaxis: { title: { text: plotText(series.over) }, type: "log", tickvals: [...sizes, found.size] },
    yaxis: { title: { text: "seconds" }, rangemode: "tozero" },
  };
  const line = (y, style) => ({ type: "scatter", mode: "lines", x: along("size"), y, ...style });
  const dots = (x, y, style) => ({ type: "scatter", mode: "markers", x, y, ...style });
  const withInterval = ({ seconds, low, high }, color, style) => dots([found.size], [seconds], {
    marker: { color, size: 9, symbol: "diamond" },
    error_y: { array: [high - seconds], arrayminus: [seconds - low], color }, ...style,
  });

  const trials = dots(series.trials.map((each) => each.size), series.trials.map((each) => each.seconds),
    { name: "trials", text: series.trials.map((each) => plotText(each.label)), marker: { color: "#1c2530" } });
  if (found.problem) {
    if (!series.trials.length) return say(`fit-${index}`, "No trial could be used.");
    return plot(`fit-${index}`, [trials], layout);
  }
  plot(`fit-${index}`, [
    line(along("low"), { line: { width: 0 }, showlegend: false, hoverinfo: "skip" }),
    line(along("high"), { line: { width: 0 }, fill: "tonexty", fillcolor: "#3b74c530", name: series.interval, hoverinfo: "skip" }),
    line(along("seconds"), { line: { color: PALETTE[0] }, name: "model" }),
    trials,
    withInterval(found, WARM[1], { name: "predicted" }),
  ], layout);

  plot(`models-${index}`, series.plotted.flatMap((curve, n) => {
    const each = found.functions[n], color = PALETTE[n];
    const style = { name: plotText(each.name, 32), legendgroup: String(n), showlegend: false };
    return [
      line(curve, { ...style, line: { color }, showlegend: true }),
      dots(sizes, each.measured, { ...style, marker: { color } }),
      withInterval(each, color, style),
    ];
  }), layout);

  const column = (title, key, format) => ({ title, value: (row) => row[key], format });
  table(`functions-${index}`, [
    column("function", "name"), column("time", "seconds", formatSeconds),
    column("interval from", "low", formatSeconds), column("to", "high", formatSeconds),
    { title: "share", value: (row) => (100 * row.seconds) / found.seconds, format: formatPercent },
    { title: "model, in seconds", value: (row) => row.model + (row.is_shared ? "*" : ""), style: "" },
  ], found.functions, { sortBy: 1 });
});
