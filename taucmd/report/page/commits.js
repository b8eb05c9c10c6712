// An axis with a place for each commit. Plotly would take a hash such as 123e45678 for a number.
function commitAxis(commits) {
  const every = Math.ceil(commits.length / 20);
  const tickvals = commits.map((_, place) => place).filter((place) => place % every === 0);
  return { tickvals, ticktext: tickvals.map((place) => commits[place].short), showgrid: false };
}

function runsTrace(commits, colourOf) {
  const runs = commits.flatMap((commit, place) => commit.trials.map((run) => ({ ...run, commit, place })));
  return {
    type: "scatter", mode: "markers", x: runs.map((run) => run.place), y: runs.map((run) => run.elapsed),
    marker: { color: runs.map((run) => colourOf(run.commit)), size: 7, opacity: 0.7 }, hoverinfo: "text",
    hovertext: runs.map((run) => `${run.commit.short} ${plotText(run.commit.subject)}<br>trial ${plotText(run.trial)}: ${formatSeconds(run.elapsed)}`),
  };
}

function commitTable(id, commits, moreColumns = []) {
  table(id, [
    { title: "order", value: (commit) => commits.indexOf(commit) + 1, format: String },
    { title: "commit", style: "", value: (commit) => commit.short },
    { title: "date", style: "", value: (commit) => commit.date },
    { title: "runs", value: (commit) => commit.trials.length, format: String },
    { title: "median", value: (commit) => commit.median, format: formatSeconds },
    ...moreColumns,
    { title: "subject", style: "wrap", value: (commit) => commit.subject },
  ], commits);
}
