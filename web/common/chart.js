// The chart of every page: Chart.js, in the page's colours.
import { add } from "./dom.js";
import { valueText } from "./units.js";

/** @import { ChartConfiguration, ChartType, Scale } from "chart.js" */

// The page carries the library as a script of its own, so that the program holds it only once.
/** @type {typeof import("chart.js").Chart} */
const Chart = Reflect.get(window, "Chart");

export const PALETTE = ["#2f6fce", "#e8862a", "#2a9d6f", "#c94f7c", "#8a63d2", "#d9b12b", "#3bb3c9",
  "#9a6b43", "#86b83c", "#e2574c", "#274a80", "#f0a3bd", "#1d6b5a", "#b9a6ea", "#66707f",
  "#7d2450", "#f5cf9a", "#c5cad3"];

/** @param {string} name of a variable of page.css */
export function themeColour(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

/** A canvas keeps the colours that it was drawn in. @param {() => void} draw */
export function onThemeChange(draw) {
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

/** Removes its children, and frees their charts. @param {HTMLElement} element */
export function emptyOut(element) {
  for (const canvas of element.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  element.replaceChildren();
}

/** Fills the element now, and again in the colours of another theme. @param {HTMLElement} element @param {(element: HTMLElement) => void} fill */
export function keepDrawn(element, fill) {
  onThemeChange(() => {
    emptyOut(element);
    fill(element);
  });
  fill(element);
}

/**
 * @template {ChartType} Type
 * @param {HTMLElement} parent @param {string} description for those who cannot see it
 * @param {string} size a class that sets its height, or "" @param {ChartConfiguration<Type, any[], any>} config
 */
export function addChart(parent, description, size, config) {
  Object.assign(Chart.defaults, { color: themeColour("muted"), borderColor: themeColour("line"), animation: false, maintainAspectRatio: false });
  const canvas = add(add(parent, "div", "", `chart ${size}`), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  return new Chart(canvas, config);
}

/** A scale that starts at 0. @param {string} title @param {string} unit */
export function linearScale(title, unit) {
  return {
    type: /** @type {const} */ ("linear"),
    beginAtZero: true,
    title: { display: title !== "", text: title },
    ticks: { maxRotation: 0, maxTicksLimit: 8, callback: (/** @type {string | number} */ value) => valueText(value, unit) },
  };
}

/** A scale of whole powers of ten around the values, with ticks at 2 and 5 too if those are few. @param {string} title @param {string} unit @param {number[]} values */
export function logarithmicScale(title, unit, values) {
  const [low, high] = [Math.floor(Math.log10(Math.min(...values) / 1.2)), Math.ceil(Math.log10(Math.max(...values) * 1.2))];
  const powers = Array.from({ length: high - low + 1 }, (_, i) => low + i);
  const ticks = powers.flatMap((power) => (high - low <= 2 && power < high ? [1, 2, 5] : [1]).map((digit) => Number(`${digit}e${power}`)));
  return {
    type: /** @type {const} */ ("logarithmic"),
    min: ticks[0],
    max: ticks.at(-1),
    title: { display: true, text: title },
    afterBuildTicks: (/** @type {Scale} */ scale) => Object.assign(scale, { ticks: ticks.map((value) => ({ value })) }),
    ticks: { maxRotation: 0, autoSkipPadding: 8, callback: (/** @type {string | number} */ value) => valueText(value, unit) },
  };
}
