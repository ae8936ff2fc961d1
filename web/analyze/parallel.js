// Parallel coordinates, with a brush on each axis.
import { PALETTE } from "../common/chart.js";
import { byId } from "../common/dom.js";
import { cellText } from "../common/table.js";
import { valueText } from "../common/units.js";
import { ALARM, addShape, onDrag } from "./svg.js";

/** @import { Column, Row } from "../common/table.js" */

/**
 * Where a column's values lie between `top` and `bottom`. Wide ranges are logarithmic.
 * @param {Row[]} rows @param {Column} column @param {number} top @param {number} bottom
 */
function axisScale(rows, { key, unit }, top, bottom) {
  const values = rows.map((row) => row[key]).filter((value) => value !== null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const floor = Math.min(...values.filter((value) => value > 0));
  const isWide = key !== "offset_ns" && unit !== "percent" && most > 30 * floor;
  /** @param {number} value */
  const warp = (value) => (isWide ? Math.log(Math.max(value, floor / 2)) : value);
  /** @param {number | null} value */
  const y = (value) => (value === null ? bottom + 34
    : bottom - (bottom - top) * (most > least ? (warp(value) - warp(least)) / (warp(most) - warp(least)) : 0.5));
  return { least, most, isWide, y };
}

/** @param {Row[]} rows @param {Column[]} columns */
export function drawParallel(rows, columns) {
  const [width, top, bottom] = [1100, 46, 300];
  const svg = addShape(byId("parallel"), "svg", { viewBox: `0 0 ${width} 350`, class: "wide", role: "img", "aria-label": "Parallel coordinates" });
  const axes = columns.map((column, i, all) =>
    ({ ...column, x: 90 + (i * (width - 170)) / Math.max(all.length - 1, 1), range: [-Infinity, Infinity], ...axisScale(rows, column, top, bottom) }));
  const lines = [...rows].sort((a, b) => Number(a.is_slow ?? 0) - Number(b.is_slow ?? 0)).map((row) => {
    const points = axes.map((axis) => `${axis.x},${axis.y(row[axis.key]).toFixed(1)}`).join(" ");
    const line = addShape(svg, "polyline", { points, fill: "none", stroke: row.is_slow ? ALARM : PALETTE[0] });
    addShape(line, "title", {}, [row.name_text ?? row.name, ...axes.map((axis) => `${axis.title}: ${cellText(row, axis)}`)].join("\n"));
    return { row, line };
  });
  const filter = () => {
    for (const { row, line } of lines) {
      const isChosen = axes.every(({ key, y, range }) => y(row[key]) >= range[0] && y(row[key]) <= range[1]);
      line.setAttribute("stroke-opacity", isChosen ? String(Math.max(0.3, 1 - rows.length / 100)) : "0.02");
    }
  };
  addShape(svg, "text", { x: 0, y: bottom + 38 }, "none");
  for (const axis of axes) {
    addShape(svg, "line", { x1: axis.x, x2: axis.x, y1: top, y2: bottom, class: "axis" });
    /** @type {[number, string][]} */
    const labels = [[14, axis.title + (axis.isWide ? " (log)" : "")], [top - 8, valueText(axis.most, axis.unit)], [bottom + 16, valueText(axis.least, axis.unit)]];
    for (const [y, text] of labels) addShape(svg, "text", { x: axis.x, y, "text-anchor": "middle" }, text);
    const brush = addShape(svg, "rect", { x: axis.x - 6, width: 12, class: "brush" });
    onDrag(addShape(svg, "rect", { x: axis.x - 14, y: top - 6, width: 28, height: bottom - top + 46, class: "handle" }), "y", (from, to) => {
      axis.range = to - from > 3 ? [from, to] : [-Infinity, Infinity];
      brush.setAttribute("y", String(from));
      brush.setAttribute("height", String(to - from > 3 ? to - from : 0));
      filter();
    });
  }
  filter();
}
