// Parallel coordinates, with a brush on each axis and a table of what the brushes choose.
import { fieldOf, saveFields } from "../common/address.js";
import { cellText, fieldsOf } from "../common/data_table.js";
import { add, addButton, addSection } from "../common/dom.js";
import { clamped } from "../common/format.js";
import { valueText } from "../common/units.js";
import { onDrag } from "./drag.js";
import { addLinkedTable } from "./links.js";

/**
 * @import { Field, Row, TableData } from "../common/data_table.js"
 * @import { Report } from "./types.js"
 * @typedef {[low: number, high: number]} Brush In heights: 0 is an axis's least value, and 1 its greatest.
 */

const [TOP, BOTTOM, HEIGHT, MARGIN, LEAST_SPACING] = [50, 300, 350, 70, 104];
// The height of a missing value, below the axis.
const NONE = -0.14;
const KEY_STEP = 0.05;

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return /** @type {SVGGraphicsElement} */ (shape);
}

/** @param {number} height */
function yOf(height) {
  return BOTTOM - (BOTTOM - TOP) * height;
}

/** @param {?Brush} brush @param {string} key @returns {Brush | null | undefined} nothing for another key */
function afterKey(brush, key) {
  const [low, high] = brush ?? (key === "ArrowUp" ? [-KEY_STEP, 0.2] : [0.8, 1 + KEY_STEP]);
  const shift = { ArrowUp: Math.min(KEY_STEP, 1 - high), ArrowDown: Math.max(-KEY_STEP, NONE - low) }[key];
  if (shift !== undefined) return [low + shift, high + shift];
  if (brush && (key === "+" || key === "=")) return [Math.max(low - KEY_STEP, NONE), Math.min(high + KEY_STEP, 1)];
  if (brush && key === "-") return high - low > 2.5 * KEY_STEP ? [low + KEY_STEP, high - KEY_STEP] : brush;
  return key === "Escape" ? null : undefined;
}

class Axis {
  /** @type {?Brush} */
  brush = null;
  #band;
  #handle;
  #least;
  #most;
  #floor;
  #isLogarithmic;

  /** @param {Element} svg @param {Field} field @param {Row[]} rows @param {number} x @param {() => void} onChange */
  constructor(svg, field, rows, x, onChange) {
    this.field = field;
    this.x = x;
    const values = rows.map((row) => row[field.key]).filter((value) => value !== null);
    this.#least = Math.min(...values);
    this.#most = Math.max(...values);
    this.#floor = Math.min(...values.filter((value) => value > 0));
    this.#isLogarithmic = field.key !== "at_ns" && field.unit !== "percent" && this.#most > 30 * this.#floor;
    addShape(svg, "line", { x1: x, x2: x, y1: TOP, y2: BOTTOM, class: "axis" });
    /** @type {[number, string][]} */
    const labels = [[12, field.title], [26, this.#isLogarithmic ? "(log)" : ""], [TOP - 8, valueText(this.#most, field.unit)], [BOTTOM + 16, valueText(this.#least, field.unit)]];
    for (const [y, text] of labels) addShape(svg, "text", { x, y, "text-anchor": "middle" }, text);
    this.#band = addShape(svg, "rect", { x: x - 7, width: 14, class: "brush" });
    this.#handle = addShape(svg, "rect", {
      x: x - 18, y: TOP - 6, width: 36, height: yOf(NONE) - TOP + 12, class: "handle", tabindex: 0, role: "slider", "aria-orientation": "vertical", "aria-label": field.title,
    });
    const saved = (fieldOf(`brush.${field.key}`) ?? "").split("_").map(Number);
    this.setBrush(saved.length === 2 && saved[0] <= saved[1] ? [saved[0], saved[1]] : null);
    this.#listen(onChange);
  }

  /** @param {Row} row */
  heightOf(row) {
    const value = row[this.field.key];
    /** @param {number} number */
    const warp = (number) => (this.#isLogarithmic ? Math.log(Math.max(number, this.#floor / 2)) : number);
    if (value === null) return NONE;
    return this.#most > this.#least ? (warp(value) - warp(this.#least)) / (warp(this.#most) - warp(this.#least)) : 0.5;
  }

  /** @param {Row} row */
  admits(row) {
    return !this.brush || (this.heightOf(row) >= this.brush[0] && this.heightOf(row) <= this.brush[1]);
  }

  /** @param {?Brush} brush */
  setBrush(brush) {
    this.brush = brush && /** @type {Brush} */ (brush.map((height) => Number(clamped(height, NONE, 1).toFixed(3))));
    this.#drawBand(this.brush);
    const [low, high] = (this.brush ?? [0, 1]).map((height) => Math.round(100 * Math.max(height, 0)));
    this.#handle.setAttribute("aria-valuenow", String(high));
    this.#handle.setAttribute("aria-valuetext", this.brush ? `from ${low}% to ${high}% of the axis` : "all");
  }

  /** @param {?Brush} brush */
  #drawBand(brush) {
    this.#band.setAttribute("y", String(brush ? yOf(brush[1]) : 0));
    this.#band.setAttribute("height", String(brush ? yOf(brush[0]) - yOf(brush[1]) : 0));
  }

  /** @param {() => void} onChange */
  #listen(onChange) {
    /** @param {number} top @param {number} bottom in the window */
    const brushOf = (top, bottom) => /** @type {Brush} */ ([bottom, top].map((y) =>
      clamped((BOTTOM - new DOMPoint(0, y).matrixTransform(this.#handle.getScreenCTM()?.inverse()).y) / (BOTTOM - TOP), NONE, 1)));
    /** @param {?Brush} brush */
    const choose = (brush) => {
      this.setBrush(brush);
      onChange();
    };
    onDrag(this.#handle, "clientY", {
      move: (top, bottom) => this.#drawBand(brushOf(top, bottom)),
      end: (top, bottom) => choose(brushOf(top, bottom)),
      tap: () => choose(null),
      cancel: () => this.#drawBand(this.brush),
    });
    // Chromium ignores `touch-action` inside an SVG, and would scroll the page.
    this.#handle.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
    this.#handle.addEventListener("keydown", (event) => {
      const brush = afterKey(this.brush, event.key);
      if (brush === undefined) return;
      event.preventDefault();
      choose(brush);
    });
  }
}

/** @param {HTMLElement} section @param {TableData} data */
function addPlot(section, data) {
  const fields = fieldsOf(data).filter(({ key }) => data.rows.some((row) => typeof row[key] === "number"));
  const tools = add(section, "div", "", "tools");
  const leastWidth = 2 * MARGIN + LEAST_SPACING * (fields.length - 1);
  const width = Math.max(section.clientWidth - 40, leastWidth);
  const svg = addShape(add(section, "div", "", "scroll"), "svg", { viewBox: `0 0 ${width} ${HEIGHT}`, role: "group", "aria-label": "Parallel coordinates" });
  svg.style.minWidth = `${leastWidth}px`;
  const [plot, pointedAt, list] = [addShape(svg, "g", {}), add(section, "p", "", "pointed-at"), add(section, "div")];
  addShape(svg, "text", { x: 0, y: yOf(NONE) + 4 }, "none");
  const axes = fields.map((field, i) => new Axis(svg, field, data.rows, MARGIN + (i * (width - 2 * MARGIN)) / Math.max(fields.length - 1, 1), change));
  // The slowest are drawn last, and so on top.
  const lines = [...data.rows].sort((a, b) => Number(a.is_slow ?? 0) - Number(b.is_slow ?? 0)).map((row) => {
    const line = addShape(plot, "polyline", { points: axes.map((axis) => `${axis.x},${yOf(axis.heightOf(row)).toFixed(1)}`).join(" "), class: row.is_slow ? "slow" : "" });
    line.addEventListener("pointerenter", () => {
      pointedAt.textContent = `${row.name_text}: ${fields.map((field) => `${field.title} ${cellText(row, field)}`).join(", ")}`;
    });
    return { row, line };
  });
  function draw() {
    const rows = data.rows.filter((row) => axes.every((axis) => axis.admits(row)));
    const chosen = new Set(rows);
    for (const { row, line } of lines) line.classList.toggle("faded", !chosen.has(row));
    plot.setAttribute("stroke-opacity", String(Math.max(0.3, 1 - rows.length / 100)));
    list.replaceChildren();
    add(list, "h3", `${rows.length} of ${data.rows.length} chosen`).setAttribute("aria-live", "polite");
    if (rows.length > 0) addLinkedTable(list, "chosen", { ...data, title: "Chosen lines", rows, row_count: rows.length });
  }
  function change() {
    saveFields(Object.fromEntries(axes.map(({ field, brush }) => [`brush.${field.key}`, brush?.join("_")])));
    draw();
  }
  addButton(tools, "Clear the brushes", () => {
    for (const axis of axes) axis.setBrush(null);
    change();
  });
  draw();
}

/** @param {HTMLElement} parent @param {Report} report */
export function addParallelCoordinates(parent, { tables: { launches, counters } }) {
  const hasLaunches = launches.rows.length > 0;
  const lines = hasLaunches
    ? "A line for each of a random sample of launches, and in red for those that lost the most against their like, which are therefore over-represented. " +
      `The transfer is the one that the kernel came next after. ${counters.rows.length > 0 ? "Counters are the means of its launch shape. " : ""}`
    : "A line for each kernel and launch shape. ";
  const section = addSection(parent, "Parallel coordinates",
    `${lines}Drag along an axis to choose lines, and tap it to let go. On an axis, the keys ↑ ↓ + − and Escape do the same.`);
  addPlot(section, hasLaunches ? launches : { ...counters, shown: [...counters.shown, "kernel_ns"] });
}
