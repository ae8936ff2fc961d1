// Chart.js is embedded in the page before the report's script.
declare const Chart: typeof import("chart.js").Chart;
