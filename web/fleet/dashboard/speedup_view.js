// What would the fleet gain from faster kernels or hardware? The data has the share of wall time that
// each takes or limits, so what is left to do here is Amdahl's law.
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import { percentTick } from "./charts.js";
import {
  applicationsOn, asAmount, asPercent, boundInWords, clipped, findRow, gpusInWords, inWords, isAboveNoise, labelOf,
  rankedFigures, subjectOf,
} from "./figures.js";
import {
  addAbsence, addApplicationTable, addBar, addFigure, addLink, chosenRow, explainAbsence, gpusColumn, nameColumn, scaleOf,
} from "./tables.js";

/** @import { Choice, Column, Data, Estimate, Range, Row, View } from "./types.js" */
/**
 * @typedef {"bandwidth" | "tensor" | "launch" | "link"} Hardware
 * @typedef {{share: Range, saved: Range, row: Row}} Gain
 */

/** @type {Map<Hardware, string>} */
export const HARDWARE = new Map([["bandwidth", "memory"], ["tensor", "tensor cores"], ["launch", "launches"], ["link", "links"]]);
const MOST_FACTOR = 1000;
const NO_TIME = { likely: 0, low: 0, high: 0 };
const SHOWN_FAMILIES = 15;

/** As the URL has it. By default a class, or the memory, is twice as fast. @param {Choice} choice @param {Hardware | "factor"} field */
export function factorText(choice, field) {
  return choice[field] ?? (field === "factor" || field === "bandwidth" ? "2" : "1");
}

/** Null if it is none, and then says so. @param {HTMLElement} parent @param {Choice} choice @param {Hardware | "factor"} field */
function readFactor(parent, choice, field) {
  const factor = Number(factorText(choice, field));
  if (factor >= 1 && factor <= MOST_FACTOR) return factor;
  addAbsence(parent, `“${factorText(choice, field)}” is not a factor from 1 to ${MOST_FACTOR.toLocaleString("en")}.`);
  return null;
}

/** @param {string[]} names @param {string} wanted in any case */
function findName(names, wanted) {
  return names.find((name) => name.toLowerCase() === wanted.toLowerCase());
}

/** The one that the URL names, known or not, or else the largest. @param {Data} data @param {Choice} choice */
export function chosenClass(data, choice) {
  const row = findRow(data.pooled, choice.app, choice.gpu);
  const names = (row ? rankedFigures(row, "time_by_class") : []).map(({ name }) => name);
  if (choice.class !== null) return findName(names, choice.class) ?? choice.class;
  return names.find((name) => name !== "idle") ?? "gemm";
}

/** @param {Row} row @param {string} name @returns {Range} */
function timeOfClass(row, name) {
  const [share, error] = [row.time_by_class[name], row.time_by_class_error[name]];
  return { likely: share, low: clipped(share - error), high: clipped(share + error) };
}

/** @param {Row} row @param {[Range | undefined, number][]} parts each a share of time and its factor @returns {Gain} */
function gainOf(row, parts) {
  /** @param {(factor: number) => number} weight */
  const total = (weight) => {
    const [likely, low, high] = /** @type {const} */ (["likely", "low", "high"]).map((end) =>
      parts.reduce((sum, [share = NO_TIME, factor]) => sum + share[end] * weight(factor), 0));
    // The parts' high ends may be of the same time.
    return { likely, low, high: Math.min(high, Math.max(...parts.map(([, factor]) => weight(factor)))) };
  };
  return { row, share: total(() => 1), saved: total((factor) => 1 - 1 / factor) };
}

/** With the larger half of the range as its error. @param {Range} range @returns {Estimate} */
function asEstimate({ likely, low, high }) {
  return { value: likely, error: Math.max(likely - low, high - likely) };
}

/** @param {Range} range */
function rangeInWords({ low, high }) {
  return [low, high].map((end) => asPercent({ value: end, error: 0 })[0]).join(" to ");
}

/** @param {Gain} gain */
function hoursSaved({ row, saved }) {
  const { value, error } = asEstimate(saved);
  return { value: row.gpu_hours * value, error: Math.hypot(row.gpu_hours * error, row.gpu_hours_error * value) };
}

/** @param {Estimate} saved */
function asSpeedup({ value, error }) {
  const speedup = 1 / (1 - value);
  return [`${speedup.toFixed(2)}×`, error > 0 ? `±${Number((error * speedup ** 2).toPrecision(1))}` : ""];
}

/**
 * @template Item
 * @param {Item[]} items @param {(item: Item) => Gain} gain
 * @returns {Column<Item>[]}
 */
function kernelColumns(items, gain) {
  const most = scaleOf(items.map((item) => asEstimate(gain(item).saved)));
  return [
    { title: "Time saved", fill: (cell, item) => addBar(cell, asEstimate(gain(item).saved), most) },
    { title: "Speed-up", isNumber: true, fill: (cell, item) => addFigure(cell, asSpeedup(asEstimate(gain(item).saved))) },
    { title: "GPU-hours saved", isNumber: true, fill: (cell, item) => addFigure(cell, asAmount(hoursSaved(gain(item)))) },
    { title: "Share now", isNumber: true, fill: (cell, item) => addFigure(cell, asPercent(asEstimate(gain(item).share))) },
  ];
}

/**
 * The model's range is lopsided, so it is written out.
 * @template Item
 * @param {Item[]} _items @param {(item: Item) => Gain} gain
 * @returns {Column<Item>[]}
 */
function hardwareColumns(_items, gain) {
  return [
    { title: "Time saved", isNumber: true, fill: (cell, item) => cell.append(asPercent(asEstimate(gain(item).saved))[0]) },
    { title: "Range", isNumber: true, fill: (cell, item) => cell.append(rangeInWords(gain(item).saved)) },
    { title: "GPU-hours saved", isNumber: true, fill: (cell, item) => cell.append(asAmount(hoursSaved(gain(item)))[0]) },
  ];
}

/**
 * @param {HTMLElement} parent @param {Data} data @param {Choice} choice @param {(row: Row) => ?Gain} gainIn null if it was not measured
 * @param {(rows: Row[], gain: (row: Row) => Gain) => Column<Row>[]} columns
 */
function addWhoGains(parent, data, choice, gainIn, columns) {
  if (choice.app !== null) return;
  const gains = applicationsOn(data.pooled, choice.gpu).flatMap((row) => (row.measured_by.time && gainIn(row)) || [])
    .sort((a, b) => hoursSaved(b).value - hoursSaved(a).value);
  const byRow = new Map(gains.map((gain) => [gain.row, gain]));
  const rows = [...byRow.keys()];
  add(parent, "h3", "Who gains");
  addApplicationTable(parent, "Gains by application", rows, [
    nameColumn(choice.view), ...columns(rows, (row) => /** @type {Gain} */ (byRow.get(row))), gpusColumn("time"),
    { title: "Bottleneck now", fill: (cell, row) => add(cell, "span", boundInWords(row), "verdict") },
  ], choice);
}

/** @param {number} factor */
function timesAsFast(factor) {
  return `${factor === 2 ? "twice" : `${factor} times`} as fast`;
}

/** @param {HTMLElement} parent @param {Row} row @param {number} factor */
function addGainsOfEach(parent, row, factor) {
  const classes = rankedFigures(row, "time_by_class").filter((figure) => figure.name !== "idle" && isAboveNoise(figure));
  if (classes.length === 0) return;
  add(parent, "h3", "The same for each class");
  addTable(parent, "Gains by class", classes, [
    { title: "Class", fill: (cell, { name }) => addLink(cell, labelOf(name), { class: name, family: null }) },
    ...kernelColumns(classes, ({ name }) => gainOf(row, [[timeOfClass(row, name), factor]])),
  ]);
  const families = Object.entries(row.wall_time.family).map(([name, time]) => ({ name, gain: gainOf(row, [[time, factor]]) }))
    .sort((a, b) => b.gain.saved.likely - a.gain.saved.likely).slice(0, SHOWN_FAMILIES);
  if (families.length === 0) return;
  add(parent, "h3", "The same for the largest families");
  addTable(parent, "Gains by family", families, [
    { title: "Family", fill: (cell, { name }) => addLink(cell, name, { family: name }) }, ...kernelColumns(families, ({ gain }) => gain),
  ]);
}

/** @type {View} */
export function showSpeedup(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  if (!row.measured_by.time) return addAbsence(parent, explainAbsence(row, "time", "kernel times"));
  const factor = readFactor(parent, choice, "factor");
  if (factor === null) return;
  const isFamily = choice.family !== null;
  const wanted = choice.family ?? chosenClass(data, choice);
  const name = findName(isFamily ? data.layout.family?.labels ?? [] : Object.keys(row.time_by_class), wanted);
  if (!name) return addAbsence(parent, `There is no ${isFamily ? "family" : "class"} called “${wanted}”.`);
  /** @param {Row} one */
  const gainIn = (one) => isFamily && Object.keys(one.wall_time.family).length === 0
    ? null : gainOf(one, [[isFamily ? one.wall_time.family[name] : timeOfClass(one, name), factor]]);
  const gain = gainIn(row);
  if (!gain) return addAbsence(parent, explainAbsence(row, "family", "kernel families"));
  const [share, saved] = [gain.share, gain.saved].map(asEstimate);
  const outcome = share.error > 0 && !isAboveNoise(share)
    ? `would gain nothing that stands out from the noise: ${inWords(asPercent(saved))} of its time`
    : `would save ${inWords(asPercent(saved))} of its time, or ${inWords(asAmount(hoursSaved(gain)))} GPU-hours in these periods, and run ${inWords(asSpeedup(saved))} as fast`;
  add(parent, "p", `If ${isFamily ? name : labelOf(name)} were ${timesAsFast(factor)}, ${subjectOf(row.name, row.gpu)} ${outcome}. ` +
    `From ${gpusInWords(row, "time")} whose work was traced.`, "answer");
  add(parent, "p", "This is a model, so expect less: it assumes that nothing else takes the freed time, such as launches or communication that these kernels now hide. " +
    "Work without kernel times is assumed to be like the rest.");
  addWhoGains(parent, data, choice, gainIn, kernelColumns);
  addGainsOfEach(parent, row, factor);
}

/** @type {View} */
export function showHardware(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  if (!row.measured_by.time) return addAbsence(parent, explainAbsence(row, "time", "kernel times"));
  const parts = [...HARDWARE].map(([field, words]) => ({ field, words, factor: readFactor(parent, choice, field) ?? 0 }));
  if (parts.some(({ factor }) => factor === 0)) return;
  /** @param {Row} one */
  const gainIn = (one) => gainOf(one, parts.map(({ field, factor }) => [one.wall_time.hardware[field], factor]));
  const gain = gainIn(row);
  const changes = parts.filter(({ factor }) => factor > 1).map(({ words, factor }) => `${words} ${timesAsFast(factor)}`);
  add(parent, "p", `With ${changes.join(" and ") || "today's hardware"}, ${subjectOf(row.name, row.gpu)} would save ` +
    `${asPercent(asEstimate(gain.saved))[0]} of its time (${rangeInWords(gain.saved)}), or ${asAmount(hoursSaved(gain))[0]} GPU-hours in these periods. ` +
    `From ${gpusInWords(row, "time")} whose work was traced.`, "answer");
  add(parent, "p", `This is a model. Counters show what limits ${percentTick(row.counted_share)} of the work; for the rest, each family's usual limit is assumed. ` +
    "The range runs from the time that a part surely limits to all that it may.");
  add(parent, "h3", "What limits the time now");
  addTable(parent, "Time by its limit", parts.map(({ field, words }) => ({ words, time: row.wall_time.hardware[field] ?? NO_TIME })), [
    { title: "Limit", fill: (cell, { words }) => cell.append(words) },
    { title: "Share of wall time", isNumber: true, fill: (cell, { time }) => cell.append(asPercent(asEstimate(time))[0]) },
    { title: "Range", isNumber: true, fill: (cell, { time }) => cell.append(rangeInWords(time)) },
  ]);
  addWhoGains(parent, data, choice, gainIn, hardwareColumns);
}
