// Which applications take the fleet's GPU-hours?
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import {
  RESERVED_NAMES, absenceOf, applicationsOn, asAmount, asPercent, findRow, gpusInWords, hasLadder, hoursOf, hoursShareOf,
  inWords, labelOf, modelName, modelsOf, rankedFigures, standsOut, thresholdInWords,
} from "./figures.js";
import {
  CARRIED_SUMS, addApplicationTable, addBar, addFigure, addLink, chosenRow, gpusColumn, nameColumn, scaleOf,
} from "./tables.js";

/** @import { Column, Data, Estimate, Row, View } from "./types.js" */

/** @param {Row[]} rows @returns {Column<Row>[]} */
function hoursColumns(rows) {
  const most = scaleOf(rows.map(hoursShareOf));
  return [
    { title: "Share of the fleet's GPU-hours", fill: (cell, row) => addBar(cell, hoursShareOf(row), most) },
    { title: "GPU-hours", isNumber: true, fill: (cell, row) => addFigure(cell, asAmount(hoursOf(row))) },
    gpusColumn(),
    { title: "Largest class, of its wall time", fill: fillLargestClass },
  ];
}

/** @param {Row} row @returns {Estimate} */
function tracedShareOf(row) {
  return { value: row.traced_share ?? 0, error: row.traced_share_error ?? 0 };
}

/** @param {HTMLElement} cell @param {Row} row */
function fillLargestClass(cell, row) {
  const largest = rankedFigures(row, "time_by_class").find(({ name }) => name !== "idle");
  if (!largest) return add(cell, "span", absenceOf(row, "time"), "faint");
  if (!standsOut(largest)) return add(cell, "span", "within the noise", "faint");
  cell.append(`${labelOf(largest.name)}, `);
  return addFigure(cell, asPercent(largest));
}

/** @param {Data} data */
function describeWithheld(data) {
  const rest = "If “other” is too small as well, those hours are in no figure.";
  return hasLadder(data)
    ? `Withheld: an application that fewer than ${thresholdInWords(data)} ran in a period counts under “other”. ${rest} ${CARRIED_SUMS}`
    : `Withheld: an application that fewer than ${thresholdInWords(data)} of one model ran in a period counts under “other”. ${rest}`;
}

/** @type {View} */
export function showHours(parent, data, choice) {
  const whole = chosenRow(parent, data, { ...choice, app: null });
  if (!whole) return;
  const rows = applicationsOn(data.pooled, choice.gpu).filter(({ name }) => name !== "idle");
  const idle = findRow(data.pooled, "idle", choice.gpu);
  // Without a ladder, the jobs that were not drawn are in this row, and missing from their applications'.
  const untraced = !hasLadder(data) && findRow(data.pooled, "untraced", choice.gpu);
  const top = rows.find(({ name }) => !RESERVED_NAMES.has(name ?? ""));
  const share = top && `${inWords(asPercent(untraced ? tracedShareOf(top) : hoursShareOf(top)))} of the fleet's${untraced ? " traced hours" : ""}`;
  add(parent, "p", `Applications took ${inWords(asAmount(hoursOf(whole)))} GPU-hours${choice.gpu ? ` on ${modelName(choice.gpu)}` : ""}, ` +
    `by the reports of ${gpusInWords(whole)}.${idle ? ` Of those, ${gpusInWords(idle)} ran nothing.` : ""}` +
    (top ? ` The largest application is ${top.name}, with ${share}.` : ""), "answer");
  if (untraced) {
    add(parent, "p", "To keep tracing cheap, only some jobs are drawn for it. An application's hours are those of its drawn jobs, " +
      "and the rest of them are under “untraced”. Its share of the traced hours is the better estimate of its size.");
  } else if (hasLadder(data)) {
    add(parent, "p", "Where only some jobs are drawn for tracing, they stand for the rest, so an application's hours are an estimate. " +
      "Its GPUs are only those that were traced; the others are counted under “untraced”." +
      (choice.gpu === null ? "" : " A model's hours need not be the sum of these rows: “other”, and applications that were " +
        `released on all models together, are listed under ${modelName("any")}.`));
  }
  /** @type {Column<Row>} */
  const traced = {
    title: "Share of traced hours", isNumber: true, fill: (cell, row) => row.traced_share !== null && addFigure(cell, asPercent(tracedShareOf(row))),
  };
  addApplicationTable(parent, "GPU-hours by application", rows, [
    nameColumn("kernels"), ...untraced ? [traced] : [], ...hoursColumns(rows),
  ], choice);
  if (data.rules.threshold > 1) add(parent, "p", describeWithheld(data));
  if (choice.gpu !== null) return;
  const models = modelsOf(data.pooled, null);
  add(parent, "h3", "By GPU model");
  addTable(parent, "GPU-hours by model", models, [
    { title: "GPU model", fill: (cell, { gpu }) => addLink(cell, modelName(gpu), { gpu }) },
    ...hoursColumns(models),
  ]);
  if (whole.confidential_share === null) return;
  const confidential = asPercent({ value: whole.confidential_share, error: whole.confidential_share_error ?? 0 });
  add(parent, "p", `In confidential mode: ${inWords(confidential)} of ${gpusInWords(whole, "confidential_mode")} that measured it.`);
}
