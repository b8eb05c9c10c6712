plot("times", [runsTrace(data.tested, (each) => (data.suspects.includes(each.commit) ? WARM[1] : PALETTE[0]))],
  { height: 320, xaxis: commitAxis(data.tested), yaxis: { title: { text: "seconds" } } });
commitTable("commits", data.tested);

if (data.functions.length) {
  const amount = (title, key) => ({ title, value: (each) => each[key], format: (value) => (value === null ? "–" : formatSeconds(value)) });
  table("functions", [
    { title: "function", value: (each) => each.name }, amount("before", "before"), amount("after", "after"),
    amount("change", "change"), amount("±", "margin"), { title: "verdict", style: "", value: (each) => each.verdict },
  ], data.functions, { sortBy: 3 });
}
