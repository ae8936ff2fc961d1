// A table's first rows as bars.
import { PALETTE, addChart, linearScale } from "./chart.js";
import { cellText, fieldsOf } from "./data_table.js";
import { valueText } from "./units.js";

/** @import { Row, TableData } from "./data_table.js" */

const MOST_BARS = 10;

/**
 * @param {HTMLElement} parent @param {TableData} data @param {string[]} keys of columns of one unit
 * @param {{isStacked?: boolean, nameOf?: (row: Row) => string}} options The name is by default the row's leading text.
 */
export function addBars(parent, data, keys, { isStacked = false, nameOf } = {}) {
  const [fields, rows] = [fieldsOf(data, keys), data.rows.slice(0, MOST_BARS)];
  if (fields.length === 0) return;
  const naming = fieldsOf(data).filter(({ key }, i) => i === 0 || key === "input_dims");
  const names = rows.map(nameOf ?? ((row) => naming.map((field) => cellText(row, field)).join(" ")));
  const { unit } = fields[0];
  const chart = addChart(parent, `${data.title}; the table below has the figures`, "", {
    type: "bar",
    data: {
      labels: names,
      datasets: fields.map(({ key, title }, i) => ({ label: title, data: rows.map((row) => row[key]), backgroundColor: PALETTE[i], maxBarThickness: 22 })),
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: { ...linearScale("", unit), stacked: isStacked },
        y: {
          stacked: isStacked,
          grid: { display: false },
          ticks: {
            autoSkip: false,
            // Names that begin alike often differ at their ends.
            callback(_, i) {
              const [name, half] = [names[i], Math.floor(this.chart.width / 40)];
              return name.length > 2 * half ? `${name.slice(0, half)}…${name.slice(-half)}` : name;
            },
          },
        },
      },
      plugins: {
        legend: { display: fields.length > 1, position: "bottom", labels: { boxWidth: 12 } },
        tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${valueText(item.raw, unit)}` } },
      },
    },
  });
  /** @type {HTMLElement} */ (chart.canvas.parentElement).style.height = `${5.5 + 1.8 * rows.length}rem`;
  chart.resize();
}
