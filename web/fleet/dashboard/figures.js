// Finds figures in the page's data, and puts them in words.
import { counted, rounded, spaced } from "../../common/format.js";

/** @import { Axis, Data, Estimate, Group, Pooling, Row, Span } from "./types.js" */

/** @type {Record<string, [number, string[]]>} */
const UNIT_STEPS = {
  ns: [1000, [" ns", " µs", " ms", " s"]],
  bytes: [1024, [" B", " KiB", " MiB", " GiB"]],
  bytes_per_s: [1000, [" B/s", " kB/s", " MB/s", " GB/s", " TB/s"]],
  blocks: [1024, ["", " Ki", " Mi"]],
  percent: [Infinity, ["%"]],
};
export const RESERVED_NAMES = new Map([
  ["other", "Unrecognised, private, or run by too few GPUs"],
  ["untraced", "Busy, with no trace to stand for it"],
  ["idle", "No application held these GPUs"],
]);
const LABELS = new Map([
  ["gemm", "GEMM"], ["fft", "FFT"], ["sort_scan", "sort and scan"], ["other", "other kernels"],
  ["unknown", "not in the name"],
]);
export const BOUND_WORDS = new Map([
  ["memory", "memory-bound"], ["tensor", "tensor-bound"], ["launch", "launch-bound"],
  ["host", "waits for the host"], ["transfer", "waits for transfers"],
  ["neither", "neither memory nor tensor"], ["unmeasured", "lacking a counter"],
]);

/** Whether small applications wait for more reports, and traced jobs stand for those that were not drawn. @param {Data} data */
export function hasLadder(data) {
  return data.task.version > 1;
}

/** Whether an application had enough reports for its classes, but never for its other histograms. @param {Row} row */
export function hasOnlyClasses(row) {
  return Boolean(row.measured_by.time) && !row.measured_by.activity;
}

/** @param {Pooling} pooling @param {?string} name @param {?string} gpu */
export function findRow(pooling, name, gpu) {
  return pooling.rows.find((row) => row.name === name && row.gpu === gpu);
}

/** With the most GPU-hours first. @param {Pooling} pooling @param {?string} gpu */
export function applicationsOn(pooling, gpu) {
  return pooling.rows.filter((row) => row.name !== null && row.gpu === gpu);
}

/** Likewise. @param {Pooling} pooling @param {?string} name */
export function modelsOf(pooling, name) {
  return pooling.rows.filter((row) => row.name === name && row.gpu !== null);
}

/** @param {Row} row @param {Group} group @param {string} name @returns {?Estimate} */
export function figureOf(row, group, name) {
  if (!(name in row[group])) return null;
  return { value: row[group][name], error: row[`${group}_error`][name] };
}

/** The measured ones, largest first. @param {Row} row @param {Group} group */
export function rankedFigures(row, group) {
  return Object.keys(row[group]).flatMap((name) => {
    const figure = figureOf(row, group, name);
    return figure ? [{ name, ...figure }] : [];
  }).sort((a, b) => b.value - a.value);
}

/** @param {Row} row @param {string} histogram @returns {Estimate[]} */
export function binsIn(row, histogram) {
  const bins = row.histograms?.[histogram];
  return bins?.share.map((value, i) => ({ value, error: bins.error[i] })) ?? [];
}

/** @param {Row} row @returns {Estimate} */
export function hoursOf(row) {
  return { value: row.gpu_hours, error: row.gpu_hours_error };
}

/** @param {Row} row @returns {Estimate} */
export function hoursShareOf(row) {
  return { value: row.gpu_hours_share, error: row.gpu_hours_share_error };
}

/** Those of an average period: all, or those that measured a histogram. @param {Row} row @param {string} [histogram] */
export function gpusOf(row, histogram) {
  const reports = histogram ? row.measured_by[histogram] ?? 0 : row.reports;
  return { value: reports / row.released_periods, error: histogram ? 0 : row.reports_error / row.released_periods };
}

/** One of many figures often passes its own error by chance, hence the margin. @param {Estimate} estimate */
export function standsOut(estimate) {
  return Math.abs(estimate.value) > Math.max(1.5 * estimate.error, 0.0005);
}

/** For a share, which noise can make negative. @param {Estimate} share */
export function isAboveNoise(share) {
  return share.value > 0 && standsOut(share);
}

/** @param {number} share */
export function clipped(share) {
  return Math.min(Math.max(share, 0), 1);
}

/** @param {number} value */
export function amount(value) {
  return value >= 100 ? Math.round(value).toLocaleString("en") : rounded(value);
}

/** @param {number} error */
function pointsError(error) {
  return error > 0 ? `±${(100 * error).toFixed(error < 0.0005 ? 2 : 1)}` : "";
}

/** Each of these gives a value and its error, in words. @param {Estimate} estimate */
export function asPercent({ value, error }) {
  return [`${(100 * clipped(value)).toFixed(1)}%`, pointsError(error)];
}

/** Of two shares as they are written, so that the three numbers add up. @param {number} first @param {number} second */
export function differenceAsShown(first, second) {
  const [a, b] = [first, second].map((share) => Number((100 * clipped(share)).toFixed(1)));
  return (b - a) / 100;
}

/** @param {Estimate} estimate */
export function asDifference({ value, error }) {
  const points = Math.abs(100 * value).toFixed(1);
  return [points === "0.0" ? points : `${value < 0 ? "−" : "+"}${points}`, pointsError(error)];
}

/** @param {Estimate} estimate */
export function asAmount({ value, error }) {
  return [amount(Math.max(error >= 10 ? Math.round(value) : value, 0)), error > 0 ? `±${amount(Number(error.toPrecision(2)))}` : ""];
}

/** @param {string[]} parts */
export function inWords(parts) {
  return parts.join("\u00a0").trim();
}

/** @param {Row} row @param {string} [histogram] */
export function gpusInWords(row, histogram) {
  const { value } = gpusOf(row, histogram);
  const presence = presenceOf(row, histogram);
  return `${row.reports_error > 0 ? "about " : ""}${amount(value)} GPU${value === 1 ? "" : "s"}${presence && ` (${presence})`}`;
}

/** What an average over periods would hide; empty if nothing. @param {Row} row @param {string} [histogram] */
export function presenceOf(row, histogram) {
  const reports = histogram ? row.measured_by[histogram] : row.reports;
  if (reports && hasOnlyClasses(row) && row.released_periods > 1) return `${counted(reports, "report")} in ${row.released_periods} periods`;
  return row.released_periods < row.pooled_periods ? `in ${row.released_periods} of ${row.pooled_periods} periods` : "";
}

/** The size from which a cohort is released. @param {Data} data */
export function thresholdInWords({ task, rules }) {
  return `${task.epsilon === null ? "" : "about "}${counted(rules.threshold, "GPU")}`;
}

/** Why a row lacks a histogram. @param {Row} row @param {string} histogram */
export function absenceOf(row, histogram) {
  if (row.measured_by[histogram]) return "too noisy";
  return row.withheld[histogram] || hasOnlyClasses(row) ? "withheld" : "not measured";
}

/** Of a class, a precision or a category. @param {string} name @param {Group} [group] */
export function labelOf(name, group) {
  if (group === "time_by_family" || group === "time_by_library") return name;
  return LABELS.get(name) ?? (/^[a-z]+\d+$/.test(name) ? name.toUpperCase() : spaced(name));
}

/** @param {?string} gpu */
export function modelName(gpu) {
  if (gpu === "any") return "mixed models";
  return gpu === "unknown" ? "unidentified models" : gpu ?? "all models";
}

/** @param {?string} name @param {?string} gpu */
export function subjectOf(name, gpu) {
  return `${name ?? "the whole fleet"}${gpu === null ? "" : ` on ${modelName(gpu)}`}`;
}

/** @param {Row} row */
export function boundInWords(row) {
  if (row.bound === "unmeasured") {
    if (row.measured_by.dram) return `tensor activity ${absenceOf(row, "tensor")}`;
    return `${row.measured_by.tensor ? "DRAM" : "counters"} ${absenceOf(row, "dram")}`;
  }
  return `${BOUND_WORDS.get(row.bound)}${row.bound_is_certain ? "" : " (uncertain)"}`;
}

/** Whole days are named by the first and the last. @param {Span} span @param {number} periodSeconds */
export function endsOf(span, periodSeconds) {
  if (periodSeconds % 86400 !== 0) return [span.start, span.end].map((time) => time.slice(0, periodSeconds % 60 ? 19 : 16));
  return [span.start, new Date(Date.parse(span.end) - 1000).toISOString()].map((time) => time.slice(0, 10));
}

/** @param {Span} span @param {number} periodSeconds */
export function spanInWords(span, periodSeconds) {
  const [from, to] = endsOf(span, periodSeconds).map((time) => time.replace("T", " "));
  return `${from === to ? from : `${from} to ${to}`} UTC`;
}

/** @param {number} value @param {string} unit */
export function quantity(value, unit) {
  const [step, suffixes] = UNIT_STEPS[unit] ?? [Infinity, [""]];
  let size = 0;
  while (value >= step ** (size + 1) && size + 1 < suffixes.length) size += 1;
  return `${size === 0 ? value : Number((value / step ** size).toPrecision(3))}${suffixes[size].replace(" ", "\u00a0")}`;
}

/** Each bin's lower edge, and its whole range. @param {Axis} axis */
export function rangesOf(axis) {
  if (axis.labels) return axis.labels.map((label) => ({ tick: spaced(label), range: spaced(label) }));
  const unit = axis.unit ?? "";
  const edges = axis[`edges_${unit}`].map((edge) => quantity(edge, unit));
  return edges.slice(0, -1).map((tick, i) => ({
    tick,
    range: i + 2 < edges.length || unit === "percent" ? `${tick} to ${edges[i + 1]}` : `${tick} or more`,
  }));
}
