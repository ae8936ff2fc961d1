// Events in words: the one that is pointed at, and those that are in view.
import { addDataTable } from "../../common/data_table.js";
import { add } from "../../common/dom.js";
import { counted } from "../../common/format.js";
import { valueText } from "../../common/units.js";
import { timeText } from "./axis.js";

/**
 * @import { Column } from "../../common/table.js"
 * @import { Row } from "../../common/data_table.js"
 * @import { Span } from "../types.js"
 * @import { Lane, Subject, TimelineEvent } from "./events.js"
 */

const MOST_LISTED = 1000;
const COLUMNS = [["name", "Name", "plain"], ["kind", "Kind", "plain"], ["place", "On", "plain"], ["start_ns", "Start", "nanoseconds"], ["duration_ns", "Duration", "nanoseconds"]]
  .map(([key, title, unit]) => ({ key, title, unit, is_in_csv: true }));

/** @param {HTMLElement} parent @param {TimelineEvent} event @param {Subject[]} subjects @param {boolean} isWhole whether to give the whole name */
export function describeEvent(parent, { lane, index }, subjects, isWhole) {
  const { name, label, kind, detail, medianNs } = subjects[lane.data.subjects[index]];
  const [length, delay, operator] = [lane.data.lengths_ns[index], lane.data.launch_delays_ns[index], subjects[lane.data.launched_for[index]]];
  const launch = [operator && `for ${operator.label} ${operator.detail}`.trim(), delay >= 0 && `${valueText(delay, "nanoseconds")} earlier`].filter(Boolean);
  parent.replaceChildren();
  add(parent, "strong", isWhole ? name : label.slice(0, 200));
  const lines = [
    `${valueText(length, "nanoseconds")}${medianNs === null ? "" : ` (median ${valueText(medianNs, "nanoseconds")})`}, from ${timeText(lane.starts[index], length / 100)}`,
    [kind === "path" ? "" : kind, detail, lane.place].filter(Boolean).join(" · "),
    launch.length > 0 ? `Launched ${launch.join(", ")}` : "",
  ];
  for (const line of lines.filter(Boolean)) add(parent, "div", line);
}

/** The longest, in the order of time. @param {Lane[]} lanes @param {Span} view @param {?boolean[]} wanted by subject */
function eventsIn(lanes, view, wanted) {
  /** @param {(lane: Lane, index: number) => void} visit */
  const forEach = (visit) => lanes.forEach((lane) => lane.rows.forEach((row) =>
    lane.forEachIn(row, view, (index) => lane.isAmong(index, wanted) && visit(lane, index))));
  /** @type {number[]} */
  const lengths = [];
  forEach((lane, index) => lengths.push(lane.data.lengths_ns[index]));
  const shortest = Float64Array.from(lengths).sort().at(-MOST_LISTED) ?? 0;
  let ties = MOST_LISTED - lengths.reduce((count, length) => count + Number(length > shortest), 0);
  /** @type {TimelineEvent[]} */
  const events = [];
  forEach((lane, index) => {
    const length = lane.data.lengths_ns[index];
    if (length > shortest || (length === shortest && (ties -= 1) >= 0)) events.push({ lane, index });
  });
  return { count: lengths.length, events: events.sort((a, b) => a.lane.starts[a.index] - b.lane.starts[b.index]) };
}

/**
 * For the keyboard and for screen readers, and to download.
 * @param {HTMLElement} parent @param {Lane[]} lanes @param {Span} view @param {Subject[]} subjects
 * @param {?boolean[]} wanted by subject @param {Column<Row>} link gets each row's `event`
 */
export function listEvents(parent, lanes, view, subjects, wanted, link) {
  const { count, events } = eventsIn(lanes, view, wanted);
  parent.replaceChildren();
  add(parent, "p", `${counted(count, wanted ? "highlighted event" : "event")}${count > events.length ? `; these are the ${events.length} longest` : ""}.`);
  const rows = events.map((event) => {
    const { lane, index } = event;
    const { name, label, kind } = subjects[lane.data.subjects[index]];
    const start = lane.starts[index];
    return {
      event, name, name_text: label, kind, place: lane.place, duration_ns: lane.data.lengths_ns[index],
      start_ns: start, start_ns_text: timeText(start, (view.to - view.from) / 1e4),
    };
  });
  if (rows.length > 0) addDataTable(parent, "events", { title: "Events in view", columns: COLUMNS, shown: COLUMNS.map(({ key }) => key), row_count: rows.length, rows }, [link]);
}
