// Chart.js, in the page's colours.

// The page carries the library as a script of its own, so that the program holds it only once.
/** @type {typeof import("chart.js").Chart} */
export const Chart = Reflect.get(window, "Chart");

export const PALETTE = ["#2f6fce", "#e8862a", "#2a9d6f", "#c94f7c", "#8a63d2", "#d9b12b", "#3bb3c9",
  "#9a6b43", "#86b83c", "#e2574c", "#274a80", "#f0a3bd", "#1d6b5a", "#b9a6ea", "#66707f",
  "#7d2450", "#f5cf9a", "#c5cad3"];

/** Gives charts the page's colours. */
export function useTheme() {
  const theme = getComputedStyle(document.body);
  Chart.defaults.color = theme.getPropertyValue("--muted");
  Chart.defaults.borderColor = theme.getPropertyValue("--line");
}
