// Every histogram of the chosen row that no other view shows whole.
import { add } from "../../common/dom.js";
import { addHistogram } from "./charts.js";
import { absenceOf, binsIn, gpusInWords, hasLadder, hasOnlyClasses, subjectOf } from "./figures.js";
import { addAbsence, addGrid, chosenRow, explainAbsence } from "./tables.js";

/** @import { Data, View } from "./types.js" */

// Other views show the first six. The rest serve only to work out other figures and their errors.
const LEFT_OUT = ["time", "precision", "family", "library", "speed", "activity", "time_by_reports", "family_by_reports", "concentration", "job_size", "earlier_job_size"];

/** @param {Data} data @param {?string} name */
export function lacksDetails(data, name) {
  if (data.live) return `The details of ${name} have not come from the collector yet.`;
  return `This page has the details of the largest applications only. For ${name}, export it with --application.`;
}

/** @type {View} */
export function showHistograms(parent, data, choice) {
  const row = chosenRow(parent, data, choice);
  if (!row) return;
  if (hasOnlyClasses(row)) return addAbsence(parent, explainAbsence(row, "kernel_duration", "histograms"));
  if (!row.histograms) return addAbsence(parent, lacksDetails(data, row.name));
  add(parent, "p", `The histograms of ${subjectOf(row.name, row.gpu)}. Each bar is labelled with the start of its range.`, "answer");
  if (hasLadder(data) && row.name === "other") add(parent, "p", "They include the applications of which only the classes were released.");
  const cards = add(parent, "div", "", "cards");
  const histograms = Object.entries(data.layout).filter(([name]) => !LEFT_OUT.includes(name));
  // The wide ones come last, so that they leave no holes.
  for (const [name, histogram] of histograms.sort(([, a], [, b]) => Number("rows" in a) - Number("rows" in b))) {
    const bins = binsIn(row, name);
    if (bins.length === 0) continue;
    const card = add(cards, "div", "", histogram.rows ? "whole" : "");
    add(card, "h3", histogram.title);
    add(card, "p", `Share of ${histogram.share_of}, from ${gpusInWords(row, name)}${row.withheld[name] ? "; others' are withheld" : ""}`);
    if (histogram.rows) addGrid(card, histogram, bins, histogram.rows.title ?? "");
    else addHistogram(card, histogram, [{ label: "Share", bins }]);
  }
  for (const [absence, words] of [["withheld", "Withheld, since too few GPUs measured them"], ["not measured", "Not measured"]]) {
    const titles = histograms.filter(([name]) => !row.measured_by[name] && absenceOf(row, name) === absence).map(([, { title }]) => title);
    if (titles.length > 0) addAbsence(parent, `${words}: ${[...new Set(titles)].join("; ")}.`);
  }
}
