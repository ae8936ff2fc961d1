// Which precisions, libraries and families are gaining?
import { add } from "../../common/dom.js";
import { addTrend } from "./charts.js";
import { asDifference, differenceAsShown, endsOf, inWords, isAboveNoise, labelOf, standsOut, subjectOf } from "./figures.js";
import { addAbsence } from "./tables.js";

/** @import { Data, Group, View } from "./types.js" */

/** @type {[Exclude<Group, "pressures">, string, string][]} each with its title and what it is a share of */
const TRENDS = [["time_by_precision", "Precisions", "wall time"], ["time_by_library", "Libraries", "kernel time"], ["time_by_family", "Kernel families", "kernel time"]];
const MOST_LINES = 8;
const ZERO = { value: 0, error: 0 };

/** The largest, each with its share at every step, or null where that was not measured. @param {Data} data @param {?string} gpu @param {Exclude<Group, "pressures">} group */
function linesOf(data, gpu, group) {
  const steps = data.trends.map(({ rows }) => rows.find((row) => row.gpu === gpu)?.[group] ?? null);
  return [...new Set(steps.flatMap((shares) => Object.keys(shares ?? {})))]
    .map((name) => ({ label: labelOf(name, group), points: steps.map((shares) => shares && (shares[name] ?? ZERO)) }))
    .map((line) => ({ ...line, peak: Math.max(0, ...line.points.map((point) => point && isAboveNoise(point) ? point.value : 0)) }))
    .filter(({ peak }) => peak > 0).sort((a, b) => b.peak - a.peak).slice(0, MOST_LINES);
}

/** From the first step to the last; empty if none stands out. @param {ReturnType<typeof linesOf>} lines */
function describeLargestGain(lines) {
  const [gain] = lines.flatMap(({ label, points }) => {
    const [first, last] = [points[0], points.at(-1)];
    return first && last ? [{ label, value: differenceAsShown(first.value, last.value), error: Math.hypot(first.error, last.error) }] : [];
  }).filter((change) => change.value > 0 && standsOut(change)).sort((a, b) => b.value - a.value);
  return gain ? `${gain.label}, ${inWords(asDifference(gain))} points` : "";
}

/** @type {View} */
export function showTrends(parent, data, choice) {
  if (data.trends.length < 2) return addAbsence(parent, "A trend needs at least two periods.");
  const subject = subjectOf(null, choice.gpu);
  const trends = TRENDS.map(([group, title, whole]) => ({ title, whole, lines: linesOf(data, choice.gpu, group) }));
  const gains = trends.flatMap(({ title, lines }) => describeLargestGain(lines) ? [`among ${title.toLowerCase()}, ${describeLargestGain(lines)}`] : []);
  add(parent, "p", gains.length > 0 ? `The largest gains in ${subject}: ${gains.join("; ")}.` : `In ${subject}, nothing has gained by more than the noise.`, "answer");
  const starts = data.trends.map(({ span }) => endsOf(span, data.task.period_seconds)[0].replace("T", " "));
  for (const { title, whole, lines } of trends) {
    add(parent, "h3", `${title}, as shares of ${whole}`);
    if (lines.length > 0) addTrend(parent, title, starts, lines);
    else addAbsence(parent, `Not measured, withheld, or within the noise for ${subject}.`);
  }
}
