// How fast does an application work, and under which driver?
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import { asAmount, asPercent, inWords, standsOut } from "./figures.js";
import { addFigure } from "./tables.js";

/** @import { Column, DriverSpeed, Estimate, Row, Speed } from "./types.js" */

/** @param {Speed} speed @returns {?Estimate} */
function rateOf({ launches_per_s: value, launches_per_s_error: error }) {
  return value === null ? null : { value, error: error ?? 0 };
}

/** As in "works 17% ±6 slower"; null unless both have a speed. @param {Speed} first @param {Speed} second */
export function describeSpeedChange(first, second) {
  const [before, after] = [rateOf(first), rateOf(second)];
  if (!before || !after) return null;
  const ratio = after.value / before.value;
  const change = { value: ratio - 1, error: ratio * Math.hypot(before.error / before.value, after.error / after.value) };
  const size = inWords(asPercent({ value: Math.min(Math.abs(change.value), 1), error: change.error }));
  if (!standsOut(change)) return `works as fast${change.error > 0 ? `, to within ${(100 * change.error).toFixed(0)}%` : ""}`;
  if (ratio >= 2) return `works ${ratio.toFixed(1)} times as fast`;
  return `works ${size} ${change.value < 0 ? "slower" : "faster"}`;
}

/** Adds nothing unless a side has a speed. @param {HTMLElement} parent @param {{label: string, row: Row}[]} sides */
export function addSpeedTable(parent, sides) {
  const speeds = sides.flatMap(({ label, row }) => row.speed_by_driver.map((speed) => ({ label, ...speed })));
  if (speeds.length === 0) return;
  add(parent, "h3", "Speed by driver");
  /** @type {Column<DriverSpeed & {label: string}>[]} */
  const columns = [
    { title: "Of", fill: (cell, { label }) => cell.append(label) },
    { title: "Driver", fill: (cell, { driver }) => cell.append(driver) },
    { title: "Reports", isNumber: true, fill: (cell, { share, share_error: error }) => addFigure(cell, asPercent({ value: share, error })) },
    { title: "Launches a second", isNumber: true, fill: (cell, speed) => addFigure(cell, asAmount(rateOf(speed) ?? { value: 0, error: 0 })) },
  ];
  addTable(parent, "Speed by driver", speeds, columns.slice(sides.length > 1 ? 0 : 1));
}
