// Tables of figures, with bars and shading.
import { fragmentWith } from "../../common/address.js";
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import {
  RESERVED_NAMES, absenceOf, asAmount, asPercent, clipped, figureOf, findRow, gpusOf, hasLadder, hasOnlyClasses,
  isAboveNoise, presenceOf, rangesOf, subjectOf, thresholdInWords,
} from "./figures.js";

/** @import { Choice, Column, Data, Estimate, Group, Histogram, Row } from "./types.js" */

const SHORT_TABLE_ROWS = 25;
export const CARRIED_SUMS = "Reports that are too few in one period wait for the end of a run of 6 or 30 periods. " +
  "They count under their application only in a span that holds that whole run.";

/** @param {HTMLElement} parent @param {string[]} parts a value and its error */
export function addFigure(parent, [value, error]) {
  const figure = add(parent, "span", value);
  if (error) add(figure, "span", ` ${error}`, "error");
  return figure;
}

/** @param {HTMLElement} parent @param {string} text */
export function addAbsence(parent, text) {
  add(parent, "p", text, "absent");
}

/** @param {HTMLElement} parent @param {string} text @param {Partial<Choice>} changes */
export function addLink(parent, text, changes) {
  add(parent, "a", text).href = fragmentWith(changes);
}

/** A share, with its bar and error bar. @param {HTMLElement} cell @param {Estimate} share @param {number} most */
export function addBar(cell, share, most) {
  cell.classList.add("wide");
  const measure = add(cell, "div", "", "measure");
  addFigure(measure, asPercent(share)).classList.toggle("faint", !isAboveNoise(share));
  const bar = add(measure, "div", "", "bar");
  /** @param {number} value */
  const place = (value) => 100 * clipped(value / most);
  add(bar, "div", "", "fill").style.width = `${place(share.value)}%`;
  if (share.error === 0) return;
  const [low, high] = [place(share.value - share.error), place(share.value + share.error)];
  Object.assign(add(bar, "div", "", "whisker").style, { left: `${low}%`, width: `${high - low}%` });
}

/** Where the bars of these shares end. @param {(?Estimate)[]} shares */
export function scaleOf(shares) {
  return Math.min(shares.reduce((most, share) => Math.max(most, share ? share.value + share.error : 0), 0.001), 1);
}

/** @param {HTMLElement} cell @param {Estimate} share */
export function addHeat(cell, share) {
  addFigure(cell, asPercent(share)).classList.toggle("faint", !isAboveNoise(share));
  if (!isAboveNoise(share)) return;
  cell.classList.add("heat");
  cell.style.setProperty("--level", String(0.6 * Math.sqrt(Math.min(share.value, 1))));
}

/**
 * Of applications, cut short unless the URL asks for all.
 * @param {HTMLElement} parent @param {string} title @param {Row[]} rows @param {Column<Row>[]} columns @param {Choice} choice
 */
export function addApplicationTable(parent, title, rows, columns, choice) {
  const shown = choice.all ? rows : rows.slice(0, SHORT_TABLE_ROWS);
  addTable(parent, title, shown, columns);
  if (shown.length < rows.length) addLink(add(parent, "p"), `Show all ${rows.length.toLocaleString("en")}`, { all: "1" });
}

/** @param {string} view where an application's name leads @returns {Column<Row>} */
export function nameColumn(view) {
  return {
    title: "Application",
    fill(cell, { name }) {
      addLink(cell, name ?? "", { view, app: name, first: null, second: null });
      const meaning = RESERVED_NAMES.get(name ?? "");
      if (meaning) add(cell, "small", meaning);
    },
  };
}

/** @param {string} [histogram] @returns {Column<Row>} */
export function gpusColumn(histogram, title = "GPUs") {
  return {
    title,
    isNumber: true,
    fill(cell, row) {
      const gpus = gpusOf(row, histogram);
      if (histogram && gpus.value === 0 && hasOnlyClasses(row)) {
        add(cell, "span", absenceOf(row, histogram), "faint");
        return;
      }
      if (histogram && row.reports_error > 0 && gpus.value > 0) cell.append("≈");
      addFigure(cell, asAmount(gpus));
      const presence = presenceOf(row, histogram);
      if (presence) add(cell, "small", presence);
    },
  };
}

/** @param {string} title @param {Group} group @param {string} name @param {string} histogram @returns {Column<Row>} */
export function heatColumn(title, group, name, histogram) {
  return {
    title,
    isNumber: true,
    fill(cell, row) {
      const figure = figureOf(row, group, name);
      return figure ? addHeat(cell, figure) : add(cell, "span", absenceOf(row, histogram), "faint");
    },
  };
}

/** A histogram of two dimensions, with its last row on top. @param {HTMLElement} parent @param {Histogram} histogram @param {Estimate[]} bins @param {string} corner */
export function addGrid(parent, histogram, bins, corner) {
  const columns = rangesOf(histogram);
  const rows = rangesOf(histogram.rows ?? histogram).map(({ range }, i) => ({ range, first: i * columns.length }));
  const table = addTable(parent, histogram.title, histogram.rows?.labels ? rows : rows.reverse(), [
    { title: corner, fill: (cell, row) => cell.append(row.range) },
    ...columns.map(({ range }, i) => /** @type {Column<{first: number}>} */ (
      { title: range, isNumber: true, fill: (cell, row) => addHeat(cell, bins[row.first + i]) })),
  ]);
  // As cards, it would lose its shape.
  table.className = "grid";
  table.createCaption().textContent = `Columns: ${histogram.title.split(" by ")[0].toLowerCase()}`;
}

/** The row that the filters choose. If there is none, says why. @param {HTMLElement} parent @param {Data} data @param {Choice} choice */
export function chosenRow(parent, data, choice) {
  const row = findRow(data.pooled, choice.app, choice.gpu);
  if (!row) addAbsence(parent, nothingReleased(data, subjectOf(choice.app, choice.gpu)));
  return row;
}

/** @param {Data} data @param {string} subject */
export function nothingReleased(data, subject) {
  if (!data.pooled.span) return "No period in this span was released.";
  const nothing = `Nothing was released for ${subject} in these periods.`;
  if (data.rules.threshold <= 1) return nothing;
  return `${nothing} Either no GPU reported it, or it was withheld because fewer than ${thresholdInWords(data)} ` +
    (hasLadder(data) ? `ran it. ${CARRIED_SUMS}` : "of one model ran it.");
}

/** @param {Row} row @param {string} histogram @param {string} what */
export function explainAbsence(row, histogram, what) {
  const subject = subjectOf(row.name, row.gpu);
  if (hasOnlyClasses(row)) return `Withheld: ${subject} had enough reports for its classes, but too few in any one period for the rest.`;
  if (row.measured_by[histogram]) return `Too noisy to read: the ${what} of ${subject} have errors of 10 points or more. Pool more periods.`;
  return row.withheld[histogram]
    ? `Withheld: too few GPUs measured ${what} for ${subject}.`
    : `Not measured: no GPU, or too few to tell from noise, measured ${what} for ${subject}.`;
}
