// Which kernel classes, precisions, libraries and families take the time?
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import {
  absenceOf, applicationsOn, asPercent, binsIn, figureOf, gpusInWords, inWords, isAboveNoise, labelOf, modelName, modelsOf, rankedFigures, standsOut, subjectOf,
} from "./figures.js";
import { addSpeedTable } from "./speed.js";
import {
  addAbsence, addApplicationTable, addBar, addHeat, chosenRow, explainAbsence, gpusColumn, heatColumn, nameColumn, scaleOf,
} from "./tables.js";

/** @import { Column, Data, Estimate, Group, Row, View } from "./types.js" */

const CLASS_COLUMNS = 7;
const FAMILIES_BY_MODEL = 15;

/** @param {HTMLElement} parent @param {string} noun @param {Row} row @param {Group} group */
function addRankedShares(parent, noun, row, group, whole = "wall time") {
  const figures = rankedFigures(row, group);
  const shown = figures.filter(isAboveNoise);
  const rest = figures.filter((figure) => !shown.includes(figure));
  const most = scaleOf(shown);
  /** @type {Column<Estimate & {name: string}>[]} */
  const columns = [
    { title: noun, fill: (cell, { name }) => cell.append(labelOf(name, group)) },
    { title: `Share of ${whole}`, fill: (cell, figure) => addBar(cell, figure, most) },
  ];
  if (shown.length > 0) addTable(parent, noun, shown, columns).classList.add("bars");
  if (rest.length === 0) return;
  const details = add(parent, "details");
  add(details, "summary", `${rest.length} ${rest[0].error > 0 ? "within the noise" : "near zero"}`);
  addTable(details, `${noun}, the rest`, rest, columns).classList.add("bars");
}

/** @param {HTMLElement} parent @param {Data} data @param {Row} row */
function addClassByPrecision(parent, data, row) {
  const bins = binsIn(row, "time");
  const labels = data.layout.time.labels ?? [];
  /** @param {Group} group */
  const notable = (group) => rankedFigures(row, group).filter(isAboveNoise).map(({ name }) => name);
  const precisions = notable("time_by_precision");
  const classes = notable("time_by_class").filter((name) => !labels.includes(name));
  if (bins.length === 0 || precisions.length === 0 || classes.length === 0) return;
  add(parent, "h3", "Class by precision");
  addTable(parent, "Class by precision", classes, [
    { title: "Class", fill: (cell, name) => cell.append(labelOf(name)) },
    ...precisions.map((precision) => /** @type {Column<string>} */ ({
      title: labelOf(precision), isNumber: true, fill: (cell, name) => addHeat(cell, bins[labels.indexOf(`${name}/${precision}`)]),
    })),
  ]);
}

/** @param {HTMLElement} parent @param {Data} data @param {Row} row */
function addMixedProducts(parent, data, row) {
  const parts = binsIn(row, "precision").flatMap((bin, i) => {
    const [precision, isMixed] = (data.layout.precision.labels ?? [])[i].split("/");
    return isMixed && isAboveNoise(bin) ? [`${labelOf(precision)} ${inWords(asPercent(bin))}`] : [];
  });
  if (parts.length > 0) add(parent, "p", `Of those, in products whose other operand is wider: ${parts.join(", ")} of wall time.`);
}

/** @param {HTMLElement} parent @param {Row} row */
function addLibrariesAndFamilies(parent, row) {
  add(parent, "p", "Libraries and families are shares of each job's kernel time. Jobs count by their GPU-hours, however much of those they idle.");
  const pair = add(parent, "div", "", "pair");
  /** @type {[string, string, Group, string][]} */
  const lists = [["Libraries", "Library", "time_by_library", "library"], ["Kernel families", "Family", "time_by_family", "family"]];
  for (const [title, noun, group, histogram] of lists) {
    const side = add(pair, "div");
    add(side, "h3", title);
    if (Object.keys(row[group]).length > 0) addRankedShares(side, noun, row, group, "kernel time");
    else addAbsence(side, explainAbsence(row, histogram, title.toLowerCase()));
  }
}

/** @param {HTMLElement} parent @param {Data} data @param {Row} row on all models */
function addFamiliesByModel(parent, data, row) {
  const models = modelsOf(data.pooled, row.name).filter((one) => one.measured_by.family);
  const families = rankedFigures(row, "time_by_family").filter(isAboveNoise).slice(0, FAMILIES_BY_MODEL).map(({ name }) => name);
  if (models.length < 2 || families.length === 0) return;
  add(parent, "h3", "The largest families on each GPU model");
  addTable(parent, "Families by GPU model", families, [
    { title: "Family", fill: (cell, name) => cell.append(name) },
    ...models.map((model) => /** @type {Column<string>} */ ({
      title: modelName(model.gpu),
      isNumber: true,
      fill(cell, name) {
        const figure = figureOf(model, "time_by_family", name);
        const absence = Object.keys(model.time_by_family).length > 0 ? "none seen" : absenceOf(model, "family");
        return figure ? addHeat(cell, figure) : add(cell, "span", absence, "faint");
      },
    })),
  ]);
}

/** @type {View} */
export function showClasses(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  const classes = rankedFigures(row, "time_by_class");
  if (classes.length === 0) return addAbsence(parent, explainAbsence(row, "time", "kernel times"));
  const precisions = rankedFigures(row, "time_by_precision");
  const leaders = [classes.find(({ name }) => name !== "idle"), precisions.find(({ name }) => name !== "unknown")]
    .flatMap((figure, i) => figure && standsOut(figure)
      ? [`the largest ${i === 0 ? "class" : "precision"} is ${labelOf(figure.name)}, with ${inWords(asPercent(figure))} of wall time`] : []);
  add(parent, "p", `In ${subjectOf(row.name, row.gpu)}, ${leaders.join("; ") || "no class stands out from the noise"}. ` +
    `From ${gpusInWords(row, "time")} whose work was traced.`, "answer");

  const pair = add(parent, "div", "", "pair");
  const [left, right] = [add(pair, "div"), add(pair, "div")];
  add(left, "h3", "Classes");
  add(left, "p", "Communication and copies count as exposed only while no kernel computes. Idle is time within a running application.");
  addRankedShares(left, "Class", row, "time_by_class");
  add(right, "h3", "Precisions");
  if (precisions.length === 0 && data.layout.precision) {
    addAbsence(right, explainAbsence(row, "precision", "precisions"));
  } else if (precisions.length === 0) {
    addAbsence(right, `Not measured: this task has the ${data.task.layout} layout, which leaves precision out to keep the noise small.`);
  } else {
    add(right, "p", "The narrowest format in each kernel's name. With idle and exposed time, these add up to 100%.");
    addRankedShares(right, "Precision", row, "time_by_precision");
    addMixedProducts(right, data, row);
    addClassByPrecision(parent, data, row);
  }
  if (data.layout.family) addLibrariesAndFamilies(parent, row);
  if (choice.gpu === null) addFamiliesByModel(parent, data, row);
  addSpeedTable(parent, [{ label: "", row }]);
  if (choice.app !== null) return;
  add(parent, "h3", "The largest classes in each application");
  addApplicationTable(parent, "Classes by application", applicationsOn(data.pooled, choice.gpu).filter((one) => one.measured_by.time), [
    nameColumn("kernels"),
    ...classes.slice(0, CLASS_COLUMNS).map(({ name }) => heatColumn(labelOf(name), "time_by_class", name, "time")),
    gpusColumn("time"),
  ], choice);
}
