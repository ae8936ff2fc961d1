// The charts. Each has a table beside it, for those who cannot see or point at it.
import { PALETTE, addChart, themeColour } from "../../common/chart.js";
import { add } from "../../common/dom.js";
import { addTable } from "../../common/table.js";
import { BOUND_WORDS, asPercent, clipped, gpusInWords, inWords, rangesOf } from "./figures.js";
import { addFigure, addHeat, scaleOf } from "./tables.js";

/** @import { Column, Estimate, Histogram, Row } from "./types.js" */

/** @type {Record<string, string>} */
const BOUND_COLOURS = { memory: PALETTE[0], tensor: PALETTE[1], launch: PALETTE[3], host: PALETTE[4], transfer: PALETTE[2] };
const LABELLED_POINTS = 15;
// A narrower map has no room for names, so its circles are numbered, with a key below.
const CROWDED_WIDTH = 600;

/** @param {string | number} share */
export function percentTick(share) {
  return `${Number((100 * Number(share)).toFixed(1))}%`;
}

/** @param {CanvasRenderingContext2D} ctx @param {number[][]} lines each as x, y, x, y */
function strokeLines(ctx, lines, dashes = /** @type {number[]} */ ([])) {
  ctx.save();
  Object.assign(ctx, { strokeStyle: themeColour("muted"), lineWidth: 1 });
  ctx.setLineDash(dashes);
  ctx.beginPath();
  for (const [x0, y0, x1, y1] of lines) {
    ctx.moveTo(x0, y0);
    ctx.lineTo(x1, y1);
  }
  ctx.stroke();
  ctx.restore();
}

/** @param {HTMLElement} parent @param {Histogram} histogram @param {{label: string, bins: Estimate[]}[]} series */
export function addHistogram(parent, histogram, series) {
  const ranges = rangesOf(histogram);
  // A long tail of exact zeros would squeeze the rest.
  const lastUsed = Math.max(...series.flatMap(({ bins }) => bins.map(({ value, error }, i) => value > 0 || error > 0 ? i : 0)));
  const drawn = histogram.unit === "percent" ? ranges.length : lastUsed + 2;
  const whiskers = {
    id: "whiskers",
    /** @param {import("chart.js").Chart} chart */
    afterDatasetsDraw(chart) {
      /** @param {number} share */
      const y = (share) => chart.scales.y.getPixelForValue(Math.max(share, 0));
      strokeLines(chart.ctx, series.flatMap(({ bins }, s) => bins.slice(0, drawn).map(({ value, error }, i) => {
        const { x } = chart.getDatasetMeta(s).data[i];
        return [x, y(value - error), x, y(value + error)];
      })));
    },
  };
  addChart(parent, `${histogram.title}, as a share of ${histogram.share_of}`, "", {
    type: "bar",
    data: {
      labels: ranges.slice(0, drawn).map(({ tick }) => tick),
      datasets: series.map(({ label, bins }, s) => ({
        label, data: bins.slice(0, drawn).map(({ value }) => value), backgroundColor: themeColour(s === 0 ? "bar" : "second"),
      })),
    },
    plugins: [whiskers],
    options: {
      scales: {
        x: { grid: { display: false } },
        y: { min: 0, suggestedMax: scaleOf(series.flatMap(({ bins }) => bins)), ticks: { callback: percentTick, maxTicksLimit: 6 } },
      },
      plugins: {
        legend: { display: series.length > 1, position: "bottom", labels: { boxWidth: 12 }, onClick() {} },
        tooltip: {
          callbacks: {
            title: (items) => ranges[items[0].dataIndex].range,
            label: (item) => inWords(asPercent(series[item.datasetIndex].bins[item.dataIndex])),
          },
        },
      },
    },
  });
  const details = add(parent, "details");
  add(details, "summary", "As a table");
  addTable(details, histogram.title, [...ranges.keys()], [
    { title: "Range", fill: (cell, i) => cell.append(ranges[i].range) },
    ...series.map(({ label, bins }) => /** @type {Column<number>} */ (
      { title: label, isNumber: true, fill: (cell, i) => addFigure(cell, asPercent(bins[i])) })),
  ]);
}

/** @param {HTMLElement} parent @param {string} title @param {string[]} starts @param {{label: string, points: (?Estimate)[]}[]} lines */
export function addTrend(parent, title, starts, lines) {
  addChart(parent, `${title} over time; the table below has the figures`, "trend", {
    type: "line",
    data: {
      labels: starts,
      datasets: lines.map(({ label, points }, i) => ({
        label, data: points.map((point) => point?.value ?? null), borderColor: PALETTE[i], backgroundColor: PALETTE[i],
      })),
    },
    options: {
      scales: { y: { min: 0, ticks: { callback: percentTick, maxTicksLimit: 6 } } },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 } },
        tooltip: {
          callbacks: {
            label: ({ datasetIndex, dataIndex }) =>
              `${lines[datasetIndex].label}: ${inWords(asPercent(/** @type {Estimate} */ (lines[datasetIndex].points[dataIndex])))}`,
          },
        },
      },
    },
  });
  const details = add(parent, "details");
  add(details, "summary", "As a table, with errors");
  addTable(details, `${title} over time`, [...starts.keys()], [
    { title: "From", fill: (cell, step) => cell.append(starts[step]) },
    ...lines.map(({ label, points }) => /** @type {Column<number>} */ ({
      title: label,
      isNumber: true,
      fill(cell, step) {
        const point = points[step];
        return point ? addHeat(cell, point) : add(cell, "span", "not measured", "faint");
      },
    })),
  ]);
}

/** Writes each label beside its point, unless it would cover another. @param {import("chart.js").Chart} chart @param {{text: string, x: number, y: number, r: number}[]} labels */
function writeLabels({ ctx, chartArea }, labels) {
  /** @type {{left: number, right: number, y: number}[]} */
  const taken = [];
  ctx.save();
  Object.assign(ctx, { fillStyle: themeColour("ink"), strokeStyle: themeColour("card"), lineWidth: 3, textBaseline: "middle", textAlign: "left" });
  for (const { text, x, y, r } of labels) {
    const { width } = ctx.measureText(text);
    const places = [[x + r + 4, y - 8], [x - r - 4 - width, y - 8], [x - width / 2, y + r + 10], [x - width / 2, y - r - 10]];
    const open = places.map(([left, top]) => ({ left, right: left + width, y: top })).filter((box) =>
      box.left >= chartArea.left && box.right <= chartArea.right &&
      taken.every((other) => box.right < other.left || other.right < box.left || Math.abs(other.y - box.y) > 13));
    const free = open.find((box) => labels.every((point) =>
      point.r === 0 || box.right < point.x - point.r || point.x + point.r < box.left || Math.abs(point.y - box.y) > point.r + 6)) ?? open.at(0);
    if (!free) continue;
    taken.push(free);
    ctx.strokeText(text, free.left, free.y);
    ctx.fillText(text, free.left, free.y);
  }
  ctx.restore();
}

/** The DRAM × tensor map. @param {HTMLElement} parent @param {Row[]} rows with both counters @param {number} busy */
export function addMap(parent, rows, busy) {
  const mostHours = Math.max(rows[0].gpu_hours, Number.MIN_VALUE);
  const points = rows.map((row) => ({
    row, x: row.pressures.tensor, y: row.pressures.dram, r: 4 + 12 * Math.sqrt(row.gpu_hours / mostHours),
  }));
  const place = add(parent, "div");
  const key = add(parent, "ol", "", "key");
  for (const { name } of rows.slice(0, LABELLED_POINTS)) add(key, "li", name ?? "");
  const marks = {
    id: "marks",
    /** @param {import("chart.js").Chart} chart */
    afterDatasetsDraw(chart) {
      /** @param {number} tensor @param {number} dram */
      const at = (tensor, dram) => [tensor, dram].map((share, i) =>
        chart.scales[i === 0 ? "x" : "y"].getPixelForValue(clipped(share)));
      strokeLines(chart.ctx, [at(0, busy), at(busy, 0), at(1, 1)].map((end) => [...at(busy, busy), ...end]), [5, 5]);
      strokeLines(chart.ctx, points.flatMap(({ row: { pressures_error: error }, x, y }) => [
        [...at(x - error.tensor, y), ...at(x + error.tensor, y)], [...at(x, y - error.dram), ...at(x, y + error.dram)]]));
      /** @type {[string, number, number, number][]} */
      const labels = [["MEMORY-BOUND", 0.01, 0.94, 0], ["TENSOR-BOUND", 0.99, 0.02, 0], ["NEITHER", 0.01, 0.02, 0]];
      key.hidden = chart.width > CROWDED_WIDTH;
      for (const [i, { row: { name }, x, y, r }] of points.slice(0, LABELLED_POINTS).entries()) {
        const letters = [...key.hidden ? name ?? "" : String(i + 1)];
        labels.push([letters.length > 28 ? `${letters.slice(0, 27).join("")}…` : letters.join(""), x, y, r]);
      }
      writeLabels(chart, labels.map(([text, tensor, dram, r]) => ({ text, x: at(tensor, dram)[0], y: at(tensor, dram)[1], r })));
    },
  };
  const groups = [...BOUND_WORDS].map(([bound, label]) => ({
    label, data: points.filter(({ row }) => row.bound === bound), backgroundColor: `${BOUND_COLOURS[bound] ?? PALETTE[14]}b0`,
  })).filter(({ data }) => data.length > 0);
  /** @param {string} text */
  const scale = (text) => ({ min: 0, max: 1, title: { display: true, text }, ticks: { callback: percentTick, stepSize: 0.2 } });
  addChart(place, "Applications by mean tensor core activity and DRAM throughput; the table below has the figures", "map", {
    type: "bubble",
    data: { datasets: groups },
    plugins: [marks],
    options: {
      scales: { x: scale("Mean tensor core activity"), y: scale("Mean DRAM throughput, of its peak") },
      plugins: {
        legend: { position: "bottom", labels: { boxWidth: 12 }, onClick() {} },
        tooltip: {
          callbacks: {
            label(item) {
              const { row } = groups[item.datasetIndex].data[item.dataIndex];
              return [row.name ?? "", ...["dram", "tensor"].map((name) =>
                `${name} ${inWords(asPercent({ value: row.pressures[name], error: row.pressures_error[name] }))}, from ${gpusInWords(row, name)}`)];
            },
          },
        },
      },
    },
  });
}
