// Rooflines: how fast work ran, against how much it computes for each byte that it moves.
import { PALETTE, addChart, logarithmicScale } from "../common/chart.js";
import { add, addSection } from "../common/dom.js";
import { valueText } from "../common/units.js";
import { shapeText } from "./charts.js";

/**
 * @import { Row, TableData } from "../common/data_table.js"
 * @import { Report, Roof } from "./types.js"
 * @typedef {{x: number, y: number, name: string, ns: number}} Point
 * @typedef {{label: string, flops: number, bytes: number}} Limit Its `flops` may be infinite.
 */

const TOOLTIP_COLUMNS = 48;

/** @param {number} flops */
function flopsText(flops) {
  return `${valueText(flops, "operations")}${flops < 999.5 ? " " : ""}FLOP/s`;
}

/** @param {Row[]} rows @param {(row: Row) => string} nameOf @returns {Point[]} */
function pointsOf(rows, nameOf) {
  return rows.filter((row) => row.flops_per_byte > 0 && row.flops_per_s > 0)
    .map((row) => ({ x: row.flops_per_byte, y: row.flops_per_s, name: nameOf(row), ns: row.kernel_ns }));
}

/** Precisions with one peak share a line. @param {Roof[]} roofs @returns {Limit[]} */
function publishedLimits(roofs) {
  /** @param {Roof} a @param {Roof} b */
  const areOne = (a, b) => a.gpu === b.gpu && a.flops_per_s === b.flops_per_s;
  return roofs.filter((roof, i) => roofs.findIndex((other) => areOne(roof, other)) === i).map((roof) => {
    const kinds = roofs.filter((other) => areOne(roof, other)).map(({ precision, is_matrix: isMatrix }) => precision.toUpperCase() + (isMatrix ? " matrix" : ""));
    return { label: `${roof.gpu}, ${kinds.join(" and ")}: ${flopsText(roof.flops_per_s)}`, flops: roof.flops_per_s, bytes: roof.bytes_per_s };
  });
}

/** DRAM's peak follows from a rate and the percentage of the peak that it is. @param {Row[]} counters @returns {Limit[]} */
function measuredLimits(counters) {
  const busiest = counters.filter((row) => row.dram_percent > 0 && row.dram_bytes_per_s > 0).sort((a, b) => b.dram_percent - a.dram_percent).at(0);
  return busiest ? [{ label: "DRAM's peak, by the counters", flops: Infinity, bytes: (100 * busiest.dram_bytes_per_s) / busiest.dram_percent }] : [];
}

/** For work whose precision is not known. @param {Roof[]} roofs @returns {Limit[]} */
function bandwidthLimits(roofs) {
  return [...new Map(roofs.map((roof) => [roof.gpu, roof.bytes_per_s]))].map(([gpu, bytes]) => ({ label: `${gpu}, DRAM's peak`, flops: Infinity, bytes }));
}

/** @param {TableData} table */
function cutNote({ rows, row_count: all }) {
  return rows.length < all ? ` The page has ${rows.length} of the ${all}, above all those with the most time.` : "";
}

/** @param {Point} point */
function tooltipLines({ x, y, name, ns }) {
  const lines = name.match(new RegExp(`.{1,${TOOLTIP_COLUMNS}}`, "gu")) ?? [];
  return [...lines, `${valueText(x, "operations")} FLOP/B, ${flopsText(y)}, ${valueText(ns, "nanoseconds")} in all`];
}

/** @param {HTMLElement} section @param {string} what @param {Point[]} points @param {Limit[]} limits */
function addRoofline(section, what, points, limits) {
  const rates = [...new Set(limits.map(({ bytes }) => valueText(bytes, "bytes_per_second")))];
  add(section, "p", limits.length === 0 ? "There is no roof, as the trace does not name a GPU whose peaks are known."
    : `Larger points take more time. A point under a slope is limited by DRAM (${rates.join(", ")}), and one under a flat roof by arithmetic.`);
  const bounded = limits.filter(({ flops }) => flops < Infinity);
  const x = logarithmicScale("Arithmetic intensity (FLOP per byte)", "operations", [...points.map((point) => point.x), ...bounded.map(({ flops, bytes }) => flops / bytes)]);
  const [left, right] = [x.min, x.max ?? x.min];
  const roofs = limits.map(({ label, flops, bytes }, i) => ({
    label, showLine: true, pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0, borderWidth: 2, borderColor: PALETTE[i + 1], backgroundColor: PALETTE[i + 1],
    data: [left, Math.min(flops / bytes, right), right].map((at) => ({ x: at, y: Math.min(at * bytes, flops) })),
  }));
  const heights = [...points.map((point) => point.y), ...limits.map(({ flops, bytes }) => flops < Infinity ? flops : bytes * Math.max(...points.map((point) => point.x)))];
  const longest = Math.max(...points.map(({ ns }) => ns));
  const radii = points.map(({ ns }) => 4 + 5 * Math.sqrt(ns / longest));
  addChart(section, `Roofline of ${what}; the table below has the figures`, "roofline", {
    type: "scatter",
    data: { datasets: [{ label: what, data: points, backgroundColor: `${PALETTE[0]}b0`, pointRadius: radii, pointHoverRadius: radii, pointHitRadius: 6 }, ...roofs] },
    options: {
      // Of the points that are under the pointer, only the nearest is named.
      interaction: { mode: "nearest", intersect: true },
      scales: { x, y: logarithmicScale("Speed (FLOP per second)", "operations", heights) },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12, filter: (item) => item.datasetIndex !== 0 } },
        tooltip: {
          displayColors: false,
          filter: (item) => item.datasetIndex === 0,
          callbacks: { label: (item) => tooltipLines(points[item.dataIndex]) },
        },
      },
    },
  });
}

/** @param {HTMLElement} parent @param {Report} report */
export function addRooflines(parent, { tables: { counters, operator_shapes: operators }, roofs }) {
  const measured = pointsOf(counters.rows, shapeText);
  const worked = pointsOf(operators.rows, (row) => `${row.operator} ${row.input_dims_text}`);
  if (measured.length > 0) {
    const usual = roofs.filter(({ precision, is_matrix: isMatrix }) => isMatrix ? precision === "fp16" : ["fp32", "fp64"].includes(precision));
    addRoofline(addSection(parent, "Roofline of kernels", `A point for each kernel and launch shape, from its counters.${cutNote(counters)}`),
      "kernels", measured, usual.length > 0 ? publishedLimits(usual) : measuredLimits(counters.rows));
  }
  if (worked.length > 0) {
    const used = roofs.filter((roof) => operators.rows.some((row) => row.flops_per_s > 0 && row.precision === roof.precision && row.peak_flops_per_s === roof.flops_per_s));
    addRoofline(addSection(parent, "Roofline of operators",
      `A point for each operator and input shape. Its operations and bytes are worked out from the shapes, not measured.${cutNote(operators)}`),
      "operators", worked, used.length > 0 ? publishedLimits(used) : bandwidthLimits(roofs));
  }
  if (measured.length + worked.length === 0) addSection(parent, "Roofline", "A point needs a kernel's operations, DRAM bytes and duration, and these counters lack one of them.");
}
