// The hot loops, and their roofline.
function drawLoops() {
  if (!data.loops.length) return;
  const place = (loop) => (loop.line ? `${loop.file.split("/").pop()}:${loop.line}` : `+0x${loop.offset.toString(16)}`);
  table("loop-table", [
    { title: "loop", style: "", value: place },
    { title: "function", value: (loop) => loop.function },
    { title: "seconds", format: formatNumber, value: (loop) => loop.exclusive },
    { title: "vector bits", format: formatCount, value: (loop) => loop.vector_bits },
    { title: "diagnosis", style: "", value: (loop) => loop.diagnosis ?? "" },
  ], data.loops, { sortBy: 2 });

  if (!data.calibration) return say("roofline", "The roofline needs this processor's limits. Run: tau target calibrate");
  const placed = data.loops.filter((loop) => loop.roofline?.flops);
  const peak = data.calibration.flops;
  const roofs = data.calibration.levels.map((level) => {
    const x = [1 / 64, peak / level.bandwidth, 64].sort((a, b) => a - b);
    return { name: plotText(level.name), mode: "lines", x, y: x.map((at) => Math.min(peak, at * level.bandwidth) / 1e9), hoverinfo: "name" };
  });
  const points = {
    name: "loops", mode: "markers", marker: { size: 10, color: "#1c2530" },
    x: placed.map((loop) => loop.roofline.intensity), y: placed.map((loop) => loop.roofline.flops / 1e9),
    text: placed.map((loop) => `${plotText(place(loop))}, ${loop.roofline.is_counted ? "counted" : "estimated"}`),
    hovertemplate: "%{text}: %{y:.2f} Gflop/s<extra></extra>",
  };
  plot("roofline", [...roofs, points], {
    height: 320, showlegend: true,
    xaxis: { type: "log", dtick: 1, title: { text: "flop a byte, estimated" } },
    yaxis: { type: "log", dtick: 1, title: { text: "Gflop/s of one thread" } },
  });
}

views.push(drawLoops);
