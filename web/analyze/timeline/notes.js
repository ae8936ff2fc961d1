// What stands below the timeline: its legend, and how to see the events that the page lacks.
import { PALETTE } from "../../common/chart.js";
import { add } from "../../common/dom.js";
import { valueText } from "../../common/units.js";
import { addMomentLink } from "../links.js";
import { USES, colourOf } from "./painter.js";

/**
 * @import { Report, Span } from "../types.js"
 * @import { Subject } from "./events.js"
 */

// Below this, it is no more than collectives' ends differ by.
const NOTABLE_DRIFT_NS = 50_000;

/** @param {HTMLElement} parent @param {Report} report @param {Subject[]} subjects @param {boolean} hasPath */
export function addLegend(parent, { timeline, tables }, subjects, hasPath) {
  const legend = add(parent, "p", "", "legend");
  /** @param {string} text @param {Partial<CSSStyleDeclaration>} style */
  const addKey = (text, style) => {
    const key = add(legend, "span");
    Object.assign(add(key, "i").style, style);
    key.append(text);
  };
  USES.slice(0, Math.max(...new Set(timeline.tracks.map(({ uses }) => uses.length)))).forEach((use, i) => addKey(use, { background: PALETTE[i] }));
  for (const kind of ["range", "module", "operator"]) {
    const example = subjects.find((subject) => subject.kind === kind);
    if (example) addKey(`host ${kind}`, { background: colourOf(example) });
  }
  const causes = new Map(subjects.filter(({ kind }) => hasPath && kind === "path").map((subject) => [subject.name, subject]));
  for (const [cause, subject] of causes) addKey(`path: ${cause}`, { background: colourOf(subject) });
  if (tables.anomalies.rows.length > 0) addKey("anomaly", { border: "2px solid var(--alarm)" });
  if (timeline.has_separate_runs) add(parent, "p", "Some of these traces were recorded at other times than the rest. Each such run starts at 0.");
  if (timeline.drift_ns > NOTABLE_DRIFT_NS) {
    add(parent, "p", `The ranks' clocks drift, so on this axis they can be ${valueText(timeline.drift_ns, "nanoseconds")} apart. The figures on collectives allow for that.`, "notice");
  }
}

/** @param {Report} report @param {Span} view */
function commandFor({ convert, is_selection: isSelection, timeline: { tracks, longest_work_ns: longest } }, view) {
  if (isSelection) return convert;
  // Its times count from each file's own first work, and work goes by its start, so these cover the view and what reaches into it.
  const starts = [...new Set(tracks.filter(({ uses }) => uses.length > 0).map((track) => track.file_start_ns))];
  const [from, to] = [Math.floor(view.from - longest - Math.max(...starts)), Math.ceil(view.to - Math.min(...starts)) + 1];
  return `${convert}${from > 0 ? ` --from ${(from / 1e6).toFixed(6)}ms` : ""} --to ${(to / 1e6).toFixed(6)}ms`;
}

/** Returns what keeps the command in step with the view. @param {HTMLElement} parent @param {Report} report @returns {(view: Span) => void} */
export function addConvertNote(parent, report) {
  const { tracks, length_ns: length } = report.timeline;
  if (tracks.every(({ uses, embedded }) => uses.length === 0 || embedded.some(([from, to]) => from <= 0 && to >= length))) return () => {};
  const note = add(parent, "p", "This trace is too large for a page, which has the events of its anomalies, its findings and ");
  if (report.typical) addMomentLink(note, "a typical stretch", report.typical);
  note.append(". For all the events in view, run this and open the file in Perfetto:");
  const command = add(add(parent, "p"), "code");
  return (view) => {
    command.textContent = commandFor(report, view);
  };
}
