// The small charts: a kernel's durations, memory over time, and collectives' rates.
import { fieldOf, saveFields } from "../common/address.js";
import { PALETTE, addChart, emptyOut, linearScale, logarithmicScale } from "../common/chart.js";
import { cellText, fieldsOf } from "../common/data_table.js";
import { add, addSection } from "../common/dom.js";
import { counted } from "../common/format.js";
import { valueText } from "../common/units.js";

/** @import { Row, TableData } from "../common/data_table.js" */

/** @param {Row} shape */
export function shapeText({ name_text: name, grid, block, gpu }) {
  return [name, grid && `grid ${valueText(grid)}`, block && `block ${valueText(block)}`, gpu].filter(Boolean).join(", ");
}

/** @param {HTMLElement} parent @param {TableData} shapes @param {Row} shape */
function addHistogram(parent, shapes, shape) {
  const figures = fieldsOf(shapes, ["min_ns", "p50_ns", "p99_ns", "max_ns", "cv"]).map((field) => `${field.title} ${cellText(shape, field)}`);
  add(parent, "p", `Launches ${valueText(shape.kernels)}. ${figures.join(". ")}.`);
  /** @type {{from_ns: number[], counts: number[]}} */
  const { from_ns: starts, counts } = shape.histogram;
  addChart(parent, `The durations of ${shapeText(shape)}`, "", {
    type: "bar",
    data: {
      labels: starts.map((ns) => valueText(ns, "nanoseconds")),
      datasets: [{ label: "Launches", data: counts.map((n) => n || null), backgroundColor: PALETTE[0], minBarLength: 3, maxBarThickness: 60 }],
    },
    options: {
      plugins: { legend: { display: false } },
      scales: {
        x: { title: { display: true, text: "Duration, from" }, ticks: { maxRotation: 0, autoSkipPadding: 12 } },
        y: { title: { display: true, text: "Launches" }, ticks: { precision: 0 } },
      },
    },
  });
}

/** Of the launch shape that the reader chooses. @param {HTMLElement} parent @param {TableData} shapes */
export function addDistribution(parent, shapes) {
  const timed = shapes.rows.filter(({ histogram }) => histogram);
  if (timed.length === 0) return;
  const section = addSection(parent, "Durations");
  const choice = add(add(section, "div", "", "tools"), "select");
  choice.setAttribute("aria-label", "Kernel and launch shape");
  for (const shape of timed) add(choice, "option", shapeText(shape));
  choice.selectedIndex = timed[Number(fieldOf("shape"))] ? Number(fieldOf("shape")) : 0;
  const place = add(section, "div");
  addHistogram(place, shapes, timed[choice.selectedIndex]);
  choice.addEventListener("change", () => {
    saveFields({ shape: String(choice.selectedIndex) });
    emptyOut(place);
    addHistogram(place, shapes, timed[choice.selectedIndex]);
  });
}

/** @param {HTMLElement} parent @param {TableData} levels */
export function addMemoryChart(parent, levels) {
  const datasets = fieldsOf(levels, ["allocated_bytes", "reserved_bytes"]).map(({ key, title }, i) => ({
    label: title, data: levels.rows.map((row) => ({ x: row.offset_ns, y: row[key] })),
    stepped: true, pointRadius: levels.rows.length > 1 ? 0 : 4, borderWidth: 2, borderColor: PALETTE[i], backgroundColor: PALETTE[i],
  }));
  addChart(parent, "Memory over time; the table below has the figures", "tall", {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x: { ...linearScale("", "nanoseconds"), bounds: "data" }, y: linearScale("", "bytes") },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          callbacks: {
            title: ([item]) => valueText(item.parsed.x, "nanoseconds"),
            label: (item) => `${item.dataset.label}: ${valueText(item.parsed.y, "bytes")}`,
          },
        },
      },
    },
  });
}

/** The bus rate by size, which shows what is too small to fill the links. @param {HTMLElement} parent @param {TableData} sizes */
export function addRateChart(parent, sizes) {
  const rows = sizes.rows.filter((row) => row.bytes > 0 && row.bus_bytes_per_s > 0);
  if (rows.length < 2) return;
  const datasets = [...new Set(rows.map((row) => row.operation))].map((operation, i) => ({
    label: operation, backgroundColor: PALETTE[i], pointRadius: 5,
    data: rows.filter((row) => row.operation === operation).map((row) => ({ x: row.bytes, y: row.bus_bytes_per_s, count: row.count })),
  }));
  addChart(parent, "The bus rate of collectives by their size; the table below has the figures", "tall", {
    type: "scatter",
    data: { datasets },
    options: {
      scales: { x: logarithmicScale("Size", "bytes", rows.map((row) => row.bytes)), y: linearScale("Bus rate", "bytes_per_second") },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          callbacks: {
            label({ datasetIndex, dataIndex }) {
              const { x, y, count } = datasets[datasetIndex].data[dataIndex];
              return `${counted(count, datasets[datasetIndex].label)} of ${valueText(x, "bytes")}: ${valueText(y, "bytes_per_second")}`;
            },
          },
        },
      },
    },
  });
}
