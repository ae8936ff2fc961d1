// What would the fleet gain if one kernel class were faster? Classes split wall time without
// overlap, so this is Amdahl's law.
import { add } from "../../common/dom.js";
import {
  applicationsOn, asAmount, asPercent, boundInWords, clipped, findRow, gpusInWords, inWords, isAboveNoise, labelOf,
  rankedFigures, subjectOf,
} from "./figures.js";
import {
  addAbsence, addApplicationTable, addBar, addFigure, addLink, addTable, chosenRow, explainAbsence, gpusColumn,
  nameColumn, scaleOf,
} from "./tables.js";

/** @import { Choice, Column, Data, Estimate, Row, View } from "./types.js" */

/** @param {Choice} choice */
export function chosenFactor(choice) {
  const factor = Number(choice.factor);
  return factor >= 1 && factor <= 1000 ? factor : 2;
}

/** The one that the URL names, or else the largest. @param {Data} data @param {Choice} choice */
export function chosenClass(data, choice) {
  const row = findRow(data.pooled, choice.app, choice.gpu);
  const names = (row ? rankedFigures(row, "time_by_class") : []).map(({ name }) => name).filter((name) => name !== "idle");
  return names.find((name) => name === choice.class) ?? names.at(0) ?? "gemm";
}

/** @param {Row} row with kernel times @param {string} name @param {number} factor */
function gainOf(row, name, factor) {
  const share = { value: row.time_by_class[name], error: row.time_by_class_error[name] };
  const part = 1 - 1 / factor;
  const saved = { value: clipped(share.value) * part, error: share.error * part };
  const hours = { value: row.gpu_hours * saved.value, error: Math.hypot(row.gpu_hours * saved.error, row.gpu_hours_error * saved.value) };
  return { share, saved, hours };
}

/** @param {Estimate} saved */
function asSpeedup({ value, error }) {
  const speedup = 1 / (1 - value);
  return [`${speedup.toFixed(2)}×`, error > 0 ? `±${Number((error * speedup ** 2).toPrecision(1))}` : ""];
}

/**
 * @template Item
 * @param {Item[]} items @param {(item: Item) => ReturnType<typeof gainOf>} gain
 * @returns {Column<Item>[]}
 */
function gainColumns(items, gain) {
  const most = scaleOf(items.map((item) => gain(item).saved));
  return [
    { title: "Time saved", fill: (cell, item) => addBar(cell, gain(item).saved, most) },
    { title: "Speed-up", isNumber: true, fill: (cell, item) => addFigure(cell, asSpeedup(gain(item).saved)) },
    { title: "GPU-hours saved", isNumber: true, fill: (cell, item) => addFigure(cell, asAmount(gain(item).hours)) },
    { title: "Share now", isNumber: true, fill: (cell, item) => addFigure(cell, asPercent(gain(item).share)) },
  ];
}

/** @type {View} */
export function showSpeedup(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  if (!row.measured_by.time) return addAbsence(parent, explainAbsence(row, "time", "kernel times"));
  const [name, factor] = [chosenClass(data, choice), chosenFactor(choice)];
  const { share, saved, hours } = gainOf(row, name, factor);
  const outcome = share.error > 0 && !isAboveNoise(share)
    ? `would gain nothing that stands out from the noise: ${inWords(asPercent(saved))} of its time`
    : `would save ${inWords(asPercent(saved))} of its time, or ${inWords(asAmount(hours))} GPU-hours in these periods, and run ${inWords(asSpeedup(saved))} as fast`;
  add(parent, "p", `If ${labelOf(name)} were ${factor === 2 ? "twice" : `${factor} times`} as fast, ${subjectOf(row.name, row.gpu)} ${outcome}. ` +
    `From ${gpusInWords(row, "time")} whose work was traced.`, "answer");
  add(parent, "p", "Expect less: this assumes that nothing else takes the freed time, such as launches or communication that the class now hides. " +
    "Work without kernel times is assumed to be like the rest.");

  if (choice.app === null) {
    /** @param {Row} one */
    const gain = (one) => gainOf(one, name, factor);
    const rows = applicationsOn(data.pooled, choice.gpu).filter((one) => one.measured_by.time).sort((a, b) => gain(b).hours.value - gain(a).hours.value);
    add(parent, "h3", `Who gains from faster ${labelOf(name)}`);
    addApplicationTable(parent, "Gains by application", rows, [
      nameColumn("speedup"), ...gainColumns(rows, gain), gpusColumn("time"),
      { title: "Bottleneck now", fill: (cell, one) => add(cell, "span", boundInWords(one), "verdict") },
    ], choice);
  }
  const classes = rankedFigures(row, "time_by_class").filter((figure) => figure.name !== "idle" && isAboveNoise(figure));
  if (classes.length === 0) return;
  add(parent, "h3", "The same for each class");
  addTable(parent, "Gains by class", classes, [
    { title: "Class", fill: (cell, figure) => addLink(cell, labelOf(figure.name), { class: figure.name }) },
    ...gainColumns(classes, (figure) => gainOf(row, figure.name, factor)),
  ]);
}
