// Which applications got slower, or changed their mix? The collector has done the search.
import { add } from "../../common/dom.js";
import { counted } from "../../common/format.js";
import { addTable } from "../../common/table.js";
import { amount, asDifference, asPercent, differenceAsShown, inWords, labelOf, modelName, spanInWords, subjectOf } from "./figures.js";
import { addAbsence, addFigure, addLink } from "./tables.js";

/** @import { Change, Column, Data, View } from "./types.js" */

export const COMPARISONS = new Map([["time", "Two spans of time"], ["gpu", "GPU models"], ["driver", "Drivers"]]);
const SHORT_TABLE_ROWS = 50;

/** @param {Change} change */
function figureInWords({ kind, member }) {
  return kind === "speed" ? "Launches a second" : `${labelOf(member, kind === "library" ? "time_by_library" : undefined)} (${kind})`;
}

/** @param {Change} change */
function changeInWords({ kind, first_value: first, second_value: second, change, error }) {
  const [size, range] = asDifference({ value: kind === "speed" ? change : differenceAsShown(first, second), error });
  return [kind === "speed" ? `${size}%` : `${size} points`, range];
}

/** @param {Change[]} changes @param {string} by */
function describeLargest(changes, by) {
  const [top] = changes;
  if (!top) return "Nothing differs by more than its errors explain.";
  const sides = by === "time" ? "" : `, from ${top.first} to ${top.second}`;
  const subject = subjectOf(top.name, top.gpu);
  if (top.kind !== "speed") return `No speed differs. The largest change of mix is in ${subject}: ${figureInWords(top)}, ${inWords(changeInWords(top))}${sides}.`;
  const what = by === "gpu" ? "A difference in speed" : top.change < 0 ? "The largest slowdown" : "Nothing got slower. A gain in speed";
  return `${what} is in ${subject}: ${inWords(changeInWords(top))} launches a second${sides}.` +
    (top.driver ? ` It has moved to a driver of ${top.driver}.` : "");
}

/** @param {string} by @returns {Column<Change>[]} */
function changeColumns(by) {
  /** @param {Change} change @param {number} value */
  const valueOf = ({ kind }, value) => kind === "speed" ? amount(value) : asPercent({ value, error: 0 })[0];
  /** @param {Change} change */
  const whereToLook = ({ name, gpu, first, second }) => by === "gpu"
    ? { view: "models", app: name, first, second } : { view: by === "time" ? "times" : "kernels", app: name, gpu, first: null, second: null };
  return [
    { title: "Application", fill: (cell, change) => addLink(cell, change.name, whereToLook(change)) },
    { title: "On", fill: (cell, { gpu, first, second }) => cell.append([gpu && modelName(gpu), by !== "time" && `${first} → ${second}`].filter(Boolean).join(", ")) },
    { title: "Figure", fill: (cell, change) => cell.append(figureInWords(change)) },
    { title: "Was", isNumber: true, fill: (cell, change) => cell.append(valueOf(change, change.first_value)) },
    { title: "Is", isNumber: true, fill: (cell, change) => cell.append(valueOf(change, change.second_value)) },
    { title: "Change", isNumber: true, fill: (cell, change) => addFigure(cell, changeInWords(change)) },
    ...by === "time" ? [/** @type {Column<Change>} */ ({ title: "Moved to", fill: (cell, { driver }) => cell.append(driver ?? "") })] : [],
  ];
}

/** Why the two spans cannot be compared; empty if they can. @param {Data} data */
function obstacleToSpans({ before: { span: before }, after: { span: after }, stored }) {
  if (!before || !after) return stored?.periods === 1 ? "There is only one period so far, and this needs two." : "One of the two spans has no released period.";
  return before.end > after.start ? "“Before” must end before “after” starts." : "";
}

/** @type {View} */
export function showChanges(parent, data, choice) {
  const by = choice.by ?? "time";
  const search = COMPARISONS.has(by) && data.changes[by];
  if (!search) return addAbsence(parent, `Changes are by time, gpu or driver, and not by “${by}”.`);
  if (by === "time" && obstacleToSpans(data)) return addAbsence(parent, obstacleToSpans(data));
  const { changes, comparisons, false_alarm_chance: chance } = search;
  if (comparisons === 0) return addAbsence(parent, "No application has results on both sides.");
  add(parent, "p", describeLargest(changes, by), "answer");
  const spans = (by === "time" ? [data.before, data.after] : [data.pooled]).map(({ span }) => span && spanInWords(span, data.task.period_seconds));
  add(parent, "p", `${changes.length} of ${counted(comparisons, "comparison")} found a change, for ${spans.join(" against ")}. ` +
    `Where nothing has changed, one search in ${Math.round(1 / chance)} finds any. ` +
    "A change is a lead and not a proof: owners choose their drivers and GPUs, and fused kernels or a larger batch also mean fewer launches.");
  const listed = choice.all ? changes : changes.slice(0, SHORT_TABLE_ROWS);
  if (listed.length > 0) addTable(parent, "Changes", listed, changeColumns(by));
  if (listed.length < changes.length) addLink(add(parent, "p"), `Show all ${changes.length.toLocaleString("en")}`, { all: "1" });
}
