// A trace: its timeline, who waited for whom, and the critical path.

import { element, legend, note, quiet, section } from "./dom.js";
import { draggable } from "./drag.js";
import { counted, formatCount, formatPercent, formatSeconds } from "./format.js";
import { fitted, longestSpan } from "./spans.js";
import { table } from "./table.js";
import { Timeline } from "./timeline.js";

/** @import { Share, Trace, Window } from "./data.js" */
/** @import { View } from "./view.js" */
/** @typedef {import("./table.js").Column<Share>} Column */

const GROUP_NAMES = new Map([
  ["TAU_DEFAULT", "program"],
  ["TAU_USER", "timers"],
  ["TAU_UTILITY", "outside any function"],
]);

/** @param {[number, number]} nanoseconds @returns {Window} */
const inSeconds = ([start, end]) => [start / 1e9, end / 1e9];

/** The time around the longest call of a wait's function on its rank.
 * @param {Trace} trace @param {Share} wait */
export function longestWait(trace, wait) {
  const index = trace.functions.findIndex((each) => each.name === wait.function);
  const rows = trace.rows.filter((row) => row.rank === wait.rank);
  const span = index < 0 ? null : longestSpan(rows, index);
  return span && inSeconds(fitted(2 * span[0] - span[1], 3 * (span[1] - span[0]), trace.window));
}

/** @param {View} view @param {Trace} trace @param {[number, number]} shown */
function controls(view, trace, [start, end]) {
  const length = end - start;
  /** @param {string} id @param {string} text @param {number} from @param {number} size */
  const button = (id, text, from, size) => {
    const onclick = () => view.select({ window: inSeconds(fitted(from, size, trace.window)) });
    return element("button", { id, onclick }, text);
  };
  const checked = !view.selection.hide;
  const onchange = () => view.select({ hide: checked ? "messages" : "" });
  return element(
    "p",
    { className: "controls" },
    button("zoom-in", "Zoom in", start + (3 * length) / 8, length / 4),
    button("zoom-out", "Zoom out", start - (3 * length) / 2, 4 * length),
    button("earlier", "Earlier", start - length / 2, length),
    button("later", "Later", start + length / 2, length),
    element(
      "button",
      { id: "zoom-all", onclick: () => view.select({ window: null }) },
      "Whole run",
    ),
    trace.messages.count > 0 &&
      element(
        "label",
        {},
        element("input", { id: "show-messages", type: "checkbox", checked, onchange }),
        "Messages",
      ),
  );
}

/** @param {View} view @param {Timeline} drawn @param {[number, number]} shown */
function facts(view, { trace, hasTooManyMessages, messages }, shown) {
  const isCoarse =
    trace.rows.some((row) => !row.exact) || trace.messages.count > trace.messages.start.length;
  const seconds = inSeconds(shown).map((time) => time.toFixed(6));
  const sentences = [
    `Showing ${formatSeconds((shown[1] - shown[0]) / 1e9)}.`,
    messages.length > 0 && `The lines are ${counted(messages.length, "message")}.`,
    hasTooManyMessages && !view.selection.hide && "Zoom in to see the messages.",
    trace.threads > trace.rows.length &&
      `These are ${trace.rows.length} of ${trace.threads} threads; --rank picks one.`,
    isCoarse &&
      `It is summarised in slices of ${formatSeconds(trace.slice / 1e9)}, with some of the messages. For all of this view, add --window ${seconds}`,
  ];
  return element(
    "p",
    { id: "timeline-facts", className: "quiet" },
    sentences.filter(Boolean).join(" "),
  );
}

/** @param {View} view @param {Trace} trace */
function timeline(view, trace) {
  const [from, to] = view.selection.window?.map((time) => time * 1e9) ?? trace.window;
  const shown = fitted(from, to - from, trace.window);
  const drawn = new Timeline(view, trace, shown);
  const { canvas, x } = drawn;
  drawn.draw();
  const tip = element("p", { id: "timeline-tip" });
  canvas.onmousemove = (event) => {
    tip.textContent = drawn.at(event.offsetX, event.offsetY).text;
  };
  const between = (/** @type {number} */ start, /** @type {number} */ end) =>
    inSeconds(fitted(start, end - start, trace.window));
  // A plain wheel scrolls the page.
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const [fixed, factor] = [x.value(event.offsetX), event.deltaY > 0 ? 1.4 : 1 / 1.4];
    const [start, end] = shown.map((time) => fixed + (time - fixed) * factor);
    view.adjust({ window: between(start, end) });
  };
  const holder = draggable(
    canvas,
    (left, right) => view.select({ window: between(x.value(left), x.value(right)) }),
    (at, event) => {
      const { name } = drawn.at(at, event.clientY - canvas.getBoundingClientRect().top);
      if (name) view.select({ function: name, line: "" });
    },
  );
  return section(
    "trace",
    "Timeline",
    quiet(
      "Drag across it to zoom in, or turn the wheel with Ctrl. The selected function is underlined.",
    ),
    controls(view, trace, shown),
    legend(
      [...drawn.colours].map(([group, colour]) => [
        GROUP_NAMES.get(group) ?? group,
        `var(--${colour})`,
      ]),
    ),
    holder,
    tip,
    facts(view, drawn, shown),
  );
}

/** @param {View} view @param {string} id @param {Share[]} shares @param {string} title @param {Column[]} more */
function shareTable(view, id, shares, title, more) {
  const { hasAllRows, rows } = view.figures;
  const shown = shares.filter(
    (share) =>
      view.matches(...share.path) && (hasAllRows || rows.some((row) => row.rank === share.rank)),
  );
  /** @type {Column[]} */
  const columns = [
    {
      title,
      wide: true,
      value: (share) => share.path.join(" > "),
      cell: ({ path, function: name }) => [
        [...path.slice(0, -1), ""].join(" > "),
        view.link({ function: name, line: "" }, path[path.length - 1]),
      ],
    },
    { title: "rank", value: (share) => share.rank },
    { title: "time", value: (share) => share.seconds, format: formatSeconds },
    ...more,
  ];
  const isChosen = (/** @type {Share} */ share) => share.function === view.selection.function;
  return table(id, columns, shown, { sortBy: 2, isChosen, first: 8 });
}

/** @param {View} view */
export function trace(view) {
  const { trace } = view.trial;
  if (!trace) return [];
  /** @type {Column} */
  const kind = { title: "kind", value: (share) => share.kind ?? "" };
  /** @type {Column[]} */
  const ofWaits = [
    { title: "times", value: (share) => share.count ?? 0, format: formatCount },
    kind,
    {
      title: "on the timeline",
      value: () => "",
      cell: (share) => {
        const window = longestWait(trace, share);
        return [window && view.link({ window, function: share.function }, "longest")];
      },
    },
  ];
  const ofPath = [
    {
      title: "of the run",
      value: (/** @type {Share} */ share) => share.seconds / trace.criticalSeconds,
      format: formatPercent,
    },
  ];
  if (!trace.waits.length) {
    return [
      timeline(view, trace),
      section(
        "waiting",
        "Waits",
        quiet("No rank waited for another in this trace."),
        trace.caveat && note(trace.caveat),
      ),
    ];
  }
  return [
    timeline(view, trace),
    section(
      "waiting",
      "Waits, and the work that they waited for",
      view.wholeRunNote(),
      trace.caveat && note(trace.caveat),
      shareTable(view, "waits", trace.waits, "waited in", ofWaits),
      shareTable(view, "causes", trace.causes, "caused by", [kind]),
    ),
    section(
      "critical",
      "What the run's length hangs on",
      element("p", {}, trace.aboutCriticalPath),
      shareTable(view, "critical-path", trace.criticalPath, "on the critical path", ofPath),
    ),
  ];
}
