// How does one application differ between GPU models, and between two spans of time?
import { add } from "../../common/dom.js";
import { counted } from "../../common/format.js";
import { addTable } from "../../common/table.js";
import { pressuresOf } from "./bounds_view.js";
import { addHistogram } from "./charts.js";
import {
  absenceOf, amount, applicationsOn, asAmount, asDifference, binsIn, differenceAsShown, figureOf, findRow, gpusInWords, gpusOf,
  hoursShareOf, inWords, isAboveNoise, labelOf, modelName, modelsOf, spanInWords, standsOut, subjectOf,
} from "./figures.js";
import { lacksDetails } from "./histograms_view.js";
import { addSpeedTable, describeSpeedChange } from "./speed.js";
import { addAbsence, addBar, addFigure, addLink, chosenRow, nothingReleased, scaleOf } from "./tables.js";

/** @import { Choice, Column, Data, Estimate, Group, Row, View } from "./types.js" */

/**
 * @typedef {{label: string, row: Row}} Side
 * @typedef {{title: string, histogram: string, values: (?Estimate)[]}} Compared
 */

/** Sums of other cohorts or periods have noise of their own. @param {Compared} compared @returns {?Estimate} */
function differenceOf({ values: [first, second] }) {
  return first && second && { value: differenceAsShown(first.value, second.value), error: Math.hypot(first.error, second.error) };
}

/** The largest first, without those that neither side has. @param {Side[]} sides @param {Group} group @returns {Compared[]} */
function comparedShares(sides, group, histogram = "time") {
  return Object.keys({ ...sides[0].row[group], ...sides[1].row[group] })
    .map((name) => ({ title: labelOf(name, group), histogram, values: sides.map(({ row }) => figureOf(row, group, name)) }))
    .filter(({ values }) => values.some((value) => value && isAboveNoise(value)))
    .sort((a, b) => scaleOf(b.values) - scaleOf(a.values));
}

/** @param {HTMLElement} parent @param {string} title @param {string} noun @param {Side[]} sides @param {Compared[]} figures */
function addComparedTable(parent, title, noun, sides, figures) {
  if (figures.length === 0) return;
  const most = scaleOf(figures.flatMap(({ values }) => values));
  add(parent, "h3", title);
  addTable(parent, title, figures, [
    { title: noun, fill: (cell, figure) => cell.append(figure.title) },
    ...sides.map(({ label, row }, i) => /** @type {Column<Compared>} */ ({
      title: label,
      fill(cell, { values, histogram }) {
        const value = values[i];
        cell.classList.toggle("second", i === 1);
        if (!value) return add(cell, "span", absenceOf(row, histogram), "faint");
        addBar(cell, value, most);
        const [behind, traced] = [histogram, "time"].map((name) => gpusOf(row, name).value);
        return histogram && Math.abs(behind - traced) > 0.1 * traced && add(cell, "small", `from ${gpusInWords(row, histogram)}`);
      },
    })),
    {
      title: "Difference, in points",
      isNumber: true,
      fill(cell, figure) {
        const difference = differenceOf(figure);
        if (!difference) return;
        addFigure(cell, asDifference(difference));
        if (difference.error > 0 && !standsOut(difference)) add(cell, "small", "within the noise");
      },
    },
  ]);
}

/** @param {Compared[]} classes @param {Side[]} sides */
function describeLargestChange(classes, [first, second]) {
  const changes = classes.flatMap((figure) => {
    const difference = differenceOf(figure);
    return difference ? [{ title: figure.title, ...difference }] : [];
  });
  if (!first.row.measured_by.time || !second.row.measured_by.time) return "one side has no kernel times, so classes cannot be compared";
  const [largest] = changes.filter(standsOut).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  if (!largest) return `no class's share differs${changes.some(({ error }) => error > 0) ? " by more than the noise" : ""}`;
  return `the largest difference is in ${largest.title}: ${inWords(asDifference(largest))} points of wall time, ${second.label} against ${first.label}`;
}

/** @param {HTMLElement} parent @param {Data} data @param {string} subject @param {Side[]} sides @param {string[]} descriptions */
function addComparison(parent, data, subject, sides, descriptions) {
  const classes = comparedShares(sides, "time_by_class");
  const speed = describeSpeedChange(sides[0].row, sides[1].row);
  const ofSpeed = speed ? `${sides[1].label} against ${sides[0].label}, ${subject} ${speed}. ` : "";
  add(parent, "p", `${ofSpeed}In ${subject}, ${describeLargestChange(classes, sides)}.`, "answer");
  const list = add(parent, "ul");
  sides.forEach(({ label, row }, i) => {
    const hours = { value: row.gpu_hours / row.pooled_periods, error: row.gpu_hours_error / row.pooled_periods };
    add(list, "li", `${label}${descriptions[i]}: ${inWords(asAmount(hours))} GPU-hours a period, from ${gpusInWords(row)}; ` +
      `${amount(gpusOf(row, "time").value)} were traced.`);
  });
  addSpeedTable(parent, sides);
  add(parent, "p", "The rest are shares of each side's own time. They show where the time goes, and not which side is faster.");
  addComparedTable(parent, "Wall time by class", "Class", sides, classes);
  addComparedTable(parent, "Wall time by precision", "Precision", sides,
    comparedShares(sides, "time_by_precision", data.layout.precision ? "precision" : "time"));
  addComparedTable(parent, "Kernel time by library", "Library", sides, comparedShares(sides, "time_by_library", "library"));
  addComparedTable(parent, "Load", "Figure", sides, [
    { title: "Share of the fleet's GPU-hours", histogram: "", values: sides.map(({ row }) => hoursShareOf(row)) },
    ...pressuresOf(data).map(({ name, title, histogram }) =>
      ({ title, histogram, values: sides.map(({ row }) => figureOf(row, "pressures", name)) })),
  ]);
  const series = sides.map(({ label, row }) => ({ label, bins: binsIn(row, "kernel_duration") }));
  if (series.some(({ bins }) => bins.length === 0)) return;
  add(parent, "h3", "Kernel duration, as a share of launches");
  addHistogram(parent, data.layout.kernel_duration, series);
}

/** Those that the URL names, or else the two with the most GPU-hours. @param {Data} data @param {Choice} choice */
export function comparedModels(data, choice) {
  const models = modelsOf(data.pooled, choice.app).map(({ gpu }) => gpu).filter((gpu) => gpu !== "any");
  /** @param {?string} wanted @param {?string} taken */
  const pick = (wanted, taken) => wanted ?? models.find((gpu) => gpu !== taken) ?? null;
  const first = pick(choice.first, choice.second);
  return [first, pick(choice.second, first)];
}

/** @type {View} */
export function showModels(parent, data, choice) {
  const subject = subjectOf(choice.app, null);
  if (!chosenRow(parent, data, { ...choice, gpu: null })) return;
  const models = comparedModels(data, choice);
  const sides = models.flatMap((gpu) => {
    const row = gpu === null ? undefined : findRow(data.pooled, choice.app, gpu);
    if (gpu !== null && !row) addAbsence(parent, nothingReleased(data, subjectOf(choice.app, gpu)));
    return row ? [{ label: modelName(gpu), row }] : [];
  });
  if (models.includes(null)) addAbsence(parent, `Fewer than two GPU models were released for ${subject}.`);
  else if (models[0] === models[1]) addAbsence(parent, "Choose two different models.");
  if (choice.app === null || sides.length < 2) {
    const candidates = applicationsOn(data.pooled, null).filter(({ histograms }) => histograms)
      .filter(({ name }) => name !== "idle" && modelsOf(data.pooled, name).filter(({ gpu }) => gpu !== "any").length > 1);
    const hint = add(parent, "p", choice.app === null ? "Across the fleet, models also differ in what is run on them. " : "");
    hint.append(candidates.length > 0 ? "Applications on several models: " : "No large application was released on several models.");
    candidates.slice(0, 8).forEach(({ name }, i) => {
      if (i > 0) hint.append(", ");
      addLink(hint, name ?? "", { app: name, first: null, second: null });
    });
  }
  if (sides.length === 2 && models[0] !== models[1]) addComparison(parent, data, subject, sides, ["", ""]);
}

/** @type {View} */
export function showTimes(parent, data, choice) {
  const subject = subjectOf(choice.app, choice.gpu);
  const [before, after] = [data.before.span, data.after.span];
  const { app } = choice;
  const lacksRows = app !== null && [data.before, data.after].some((pooling) => pooling.names.includes(app) && !findRow(pooling, app, null));
  if (!before || !after) {
    addAbsence(parent, data.stored?.periods === 1 ? "There is only one period so far, and this needs two." : "One of the two spans has no released period.");
  } else if (lacksRows) {
    addAbsence(parent, lacksDetails(data, app));
  } else {
    const spans = [before, after].map((span) => `${spanInWords(span, data.task.period_seconds)}, ${counted(span.periods, "period")}`);
    const sides = [data.before, data.after].flatMap((pooling, i) => {
      const row = findRow(pooling, choice.app, choice.gpu);
      if (!row) addAbsence(parent, `${spans[i]}: ${nothingReleased(data, subject)}`);
      return row ? [{ label: i === 0 ? "Before" : "After", row }] : [];
    });
    if (before.start < after.end && after.start < before.end) add(parent, "p", "The spans overlap, which hides differences.", "notice");
    if (sides.length === 2) addComparison(parent, data, subject, sides, spans.map((span) => ` (${span})`));
  }
  if (!data.live && before && after) add(parent, "p", "A saved file has two spans. To choose others, export it with --before FROM..TO and --after FROM..TO.");
}
