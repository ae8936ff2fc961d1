// The charts of an analysis.
/* global add, byId, PALETTE */
/* exported drawTimeline, drawDistribution, drawParallel, drawRoofline */
"use strict";

/**
 * @typedef {Record<string, any>} Row
 * @typedef {{name: string, file: string, column_ns: number, uses: number[][]}} Track
 * @typedef {[key: string, heading: string]} Column
 */

const USES = ["computing", "only communicating", "only copying"];
const ALARM = "#e2574c";

/** @param {number} value @param {string[]} units Each a thousand times the one before. */
function scaled(value, units) {
  let size = 0;
  while (Math.abs(value) >= 999.5 * 1000 ** size && size + 1 < units.length) size += 1;
  const number = value / 1000 ** size;
  return `${Math.abs(number) >= 1000 ? Math.round(number) : Number(number.toPrecision(3))}${units[size]}`;
}

/** A key's ending tells its unit. @param {string} key @param {any} value @returns {string} */
function valueText(key, value) {
  if (value === null) return "–";
  if (Array.isArray(value)) return value.join("×");
  if (typeof value !== "number") return String(value);
  if (key.endsWith("_ns")) return scaled(value, [" ns", " µs", " ms", " s"]);
  if (key.endsWith("share")) return `${(100 * value).toFixed(1)}%`;
  if (key.endsWith("percent")) return `${value.toFixed(0)}%`;
  if (key.includes("bytes")) return scaled(value, [" B", " kB", " MB", " GB", " TB"]) + (key.endsWith("_s") ? "/s" : "");
  if (key.startsWith("flops")) return scaled(value, ["", " k", " M", " G", " T", " P"]);
  if (["rank", "device", "stream"].includes(key)) return String(value);
  return Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(3)));
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes */
function addShape(parent, tag, attributes, text = "") {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return shape;
}

/**
 * Calls `done` with the ends of each drag across `target`, in its own units; equal for a click.
 * @param {Element} target @param {"x" | "y"} axis @param {(from: number, to: number) => void} done
 */
function onDrag(target, axis, done) {
  /** @param {Event} event */
  const place = (event) => {
    const inverse = /** @type {SVGGraphicsElement} */ (target).getScreenCTM()?.inverse();
    const { clientX, clientY } = /** @type {PointerEvent} */ (event);
    return new DOMPoint(clientX, clientY).matrixTransform(inverse)[axis];
  };
  target.addEventListener("pointerdown", (down) => {
    down.preventDefault();
    window.addEventListener("pointerup", (up) => {
      done(Math.min(place(down), place(up)), Math.max(place(down), place(up)));
    }, { once: true });
  });
}

/**
 * The outline of a track's first `uses` stacked, with a step for each column or pixel.
 * @param {Track} track @param {number} uses @param {(ns: number) => number} x @param {number[]} view
 * @param {number} bottom @param {number} height
 */
function outline(track, uses, x, view, bottom, height) {
  const first = Math.max(Math.floor(view[0] / track.column_ns), 0);
  const end = Math.min(Math.ceil(view[1] / track.column_ns), track.uses[0].length);
  const step = Math.ceil(1 / (x(track.column_ns) - x(0)));
  let path = `M${x(view[0])},${bottom}`;
  for (let column = first; column < end; column += step) {
    const stop = Math.min(column + step, end);
    const busy = track.uses.slice(0, uses).flatMap((use) => use.slice(column, stop)).reduce((a, b) => a + b, 0);
    const top = bottom - (height * Math.min(busy / (stop - column), 100)) / 100;
    path += `V${top.toFixed(1)}H${x(Math.min(stop * track.column_ns, view[1])).toFixed(1)}`;
  }
  return `${path}V${bottom}Z`;
}

/**
 * Returns a function that shows a stretch of time, or all of it.
 * @param {Track[]} tracks @param {Row[]} anomalies
 */
function drawTimeline(tracks, anomalies) {
  const length = Math.max(...tracks.map((track) => track.column_ns * track.uses[0].length));
  const narrowest = 20 * Math.min(...tracks.map((track) => track.column_ns));
  const [left, height] = [120, tracks.length > 8 ? 16 : 40];
  USES.forEach((use, i) => {
    add(byId("legend"), "span", "■ ").style.color = PALETTE[i];
    add(byId("legend"), "span", `${use} `);
  });

  const show = (from = 0, to = length) => {
    const margin = Math.max(narrowest - (to - from), 0) / 2;
    const view = [Math.max(from - margin, 0), Math.min(to + margin, length)];
    const width = Math.max(byId("timeline").clientWidth, 320);
    const bottom = tracks.length * (height + 6);
    /** @param {number} ns */
    const x = (ns) => left + ((ns - view[0]) / (view[1] - view[0])) * (width - left - 2);
    byId("timeline").replaceChildren();
    const svg = addShape(byId("timeline"), "svg", { viewBox: `0 0 ${width} ${bottom + 18}`, role: "img", "aria-label": "Timeline" });
    tracks.forEach((track, row) => {
      const top = row * (height + 6) + 2;
      addShape(addShape(svg, "text", { x: 0, y: top + height / 2 + 4 }, track.name), "title", {}, track.file);
      addShape(svg, "rect", { x: left, y: top, width: width - left - 2, height, class: "track" });
      for (let uses = USES.length; uses > 0; uses -= 1) {
        addShape(svg, "path", { d: outline(track, uses, x, view, top + height, height), fill: PALETTE[uses - 1] });
      }
      for (const anomaly of anomalies.filter(({ file }) => file === track.file)) {
        const [start, end] = [Math.max(anomaly.offset_ns, view[0]), Math.min(anomaly.offset_ns + anomaly.length_ns, view[1])];
        if (end < start) continue;
        const frame = { x: x(start), y: top - 1, width: Math.max(x(end) - x(start), 2), height: height + 2 };
        addShape(addShape(svg, "rect", { ...frame, fill: "transparent", stroke: ALARM, "stroke-width": 2 }), "title", {}, anomaly.cause);
      }
    });
    const ticks = width > 600 ? 5 : 2;
    const decimals = Math.min(Math.max(Math.ceil(8 - Math.log10(view[1] - view[0])), 0), 6);
    for (let tick = 0; tick <= ticks; tick += 1) {
      const ns = view[0] + (tick * (view[1] - view[0])) / ticks;
      const anchor = { 0: "start", [ticks]: "end" }[tick] ?? "middle";
      addShape(svg, "text", { x: x(ns), y: bottom + 12, "text-anchor": anchor }, `${(ns / 1e6).toFixed(decimals)} ms`);
    }
    /** @param {number} place */
    const timeAt = (place) => view[0] + ((place - left) / (width - left - 2)) * (view[1] - view[0]);
    onDrag(svg, "x", (start, end) => end - start > 4 && show(timeAt(start), timeAt(end)));
  };
  show();
  return show;
}

/** @param {Row} shape */
function drawDistribution(shape) {
  const canvas = byId("distribution").querySelector("canvas") ?? add(byId("distribution"), "canvas");
  Chart.getChart(canvas)?.destroy();
  new Chart(canvas, {
    type: "bar",
    data: {
      labels: shape.histogram.from_ns.map((/** @type {number} */ ns) => valueText("_ns", ns)),
      datasets: [{ label: "Launches", data: shape.histogram.counts.map((/** @type {number} */ n) => n || null),
        backgroundColor: PALETTE[0], minBarLength: 3, maxBarThickness: 60 }],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      plugins: { legend: { display: false } },
      scales: { y: { title: { display: true, text: "Launches" }, ticks: { precision: 0 } } },
    },
  });
}

/**
 * Where a column's values lie between `top` and `bottom`. Wide ranges are logarithmic.
 * @param {Row[]} rows @param {string} key @param {number} top @param {number} bottom
 */
function axisScale(rows, key, top, bottom) {
  const values = rows.map((row) => row[key]).filter((value) => value !== null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const floor = Math.min(...values.filter((value) => value > 0));
  const isWide = key !== "offset_ns" && !key.endsWith("percent") && most > 30 * floor;
  /** @param {number} value */
  const warp = (value) => (isWide ? Math.log(Math.max(value, floor / 2)) : value);
  /** @param {number | null} value */
  const y = (value) => (value === null ? bottom + 34
    : bottom - (bottom - top) * (most > least ? (warp(value) - warp(least)) / (warp(most) - warp(least)) : 0.5));
  return { least, most, isWide, y };
}

/** @param {Row[]} rows @param {Column[]} columns */
function drawParallel(rows, columns) {
  const [width, top, bottom] = [1100, 46, 300];
  const svg = addShape(byId("parallel"), "svg", { viewBox: `0 0 ${width} 350`, class: "wide", role: "img", "aria-label": "Parallel coordinates" });
  const axes = columns.filter(([key]) => rows.some((row) => row[key] !== null)).map(([key, heading], i, all) =>
    ({ key, heading, x: 90 + (i * (width - 170)) / Math.max(all.length - 1, 1), range: [-Infinity, Infinity], ...axisScale(rows, key, top, bottom) }));
  const lines = [...rows].sort((a, b) => Number(a.is_slow ?? 0) - Number(b.is_slow ?? 0)).map((row) => {
    const points = axes.map((axis) => `${axis.x},${axis.y(row[axis.key]).toFixed(1)}`).join(" ");
    const line = addShape(svg, "polyline", { points, fill: "none", stroke: row.is_slow ? ALARM : PALETTE[0] });
    addShape(line, "title", {}, [row.short_name, ...axes.map((axis) => `${axis.heading}: ${valueText(axis.key, row[axis.key])}`)].join("\n"));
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
    const labels = [[14, axis.heading + (axis.isWide ? " (log)" : "")], [top - 8, valueText(axis.key, axis.most)], [bottom + 16, valueText(axis.key, axis.least)]];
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

/** @param {Row[]} rows */
function drawRoofline(rows) {
  /** @param {string} text */
  const axis = (text) => ({
    type: /** @type {const} */ ("logarithmic"),
    title: { display: true, text },
    ticks: { autoSkip: false, callback: (/** @type {any} */ value) => (/^1e/.test(value.toExponential()) ? valueText("flops", value) : null) },
  });
  // The memory roof follows from a rate and the percentage of the peak that it is.
  const peak = Math.max(...rows.filter((row) => row.dram_percent > 0).map((row) => (100 * row.dram_bytes_per_s) / row.dram_percent));
  const top = 2 * Math.max(...rows.map((row) => row.flops_per_s));
  const roof = peak > 0 ? [Math.min(...rows.map((row) => row.flops_per_byte)) / 2, top / peak].map((x) => ({ x, y: x * peak })) : [];
  new Chart(add(byId("roofline"), "canvas"), {
    type: "scatter",
    data: {
      datasets: [
        { data: rows.map((row) => ({ x: row.flops_per_byte, y: row.flops_per_s })), backgroundColor: PALETTE[0], pointRadius: 5 },
        { data: roof, showLine: true, borderColor: PALETTE[1], pointRadius: 0, pointHitRadius: 0 },
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      plugins: { legend: { display: false }, tooltip: { callbacks: { title: (items) => rows[items[0].dataIndex]?.short_name } } },
      scales: { x: axis("FLOP per byte of DRAM traffic"), y: axis("FLOP per second") },
    },
  });
}
