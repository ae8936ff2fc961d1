// Times on the timeline's axis, with the digits that the zoom calls for.
import { add } from "../../common/dom.js";

/** @import { Span } from "../types.js" */

/** @type {[number, string][]} */
const UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

/** @param {number} ns @param {number} resolution in nanoseconds @param {number} size of the time that chooses the unit */
export function timeText(ns, resolution, size = Math.abs(ns)) {
  const [unit, name] = UNITS.find(([own]) => size >= own) ?? UNITS[3];
  return `${(ns / unit).toFixed(Math.max(Math.ceil(Math.log10(unit / Math.max(resolution, 1)) - 1e-9), 0))} ${name}`;
}

/** Ticks at round times. @param {HTMLElement} axis @param {Span} view @param {number} width in pixels */
export function drawAxis(axis, { from, to }, width) {
  const labelPx = 7 * timeText(to, (to - from) / 20).length + 12;
  const least = Math.max(((to - from) * labelPx) / Math.max(width, labelPx), 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
  axis.replaceChildren();
  for (let tick = Math.ceil(from / step); tick * step <= to; tick += 1) {
    const left = ((tick * step - from) / (to - from)) * width;
    // A label that is cut would read as another time.
    const isCut = left + labelPx - 16 > width && axis.children.length > 0;
    add(axis, "span", isCut ? "" : timeText(tick * step, step, to)).style.left = `${left}px`;
  }
}
