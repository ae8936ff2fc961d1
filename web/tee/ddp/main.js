// The page of `tee ddp`.
import { PALETTE, addChart, keepDrawn } from "../../common/chart.js";
import { addDataTable } from "../../common/data_table.js";
import { add, byId, pageData } from "../../common/dom.js";
import { counted, rounded } from "../../common/format.js";

/** @typedef {Record<string, any>} Setting */

/** @param {number | null} cap */
function capText(cap) {
  return cap === null ? "as recorded" : String(cap);
}

/** @param {number} nanoseconds */
function inMilliseconds(nanoseconds) {
  return `${rounded(nanoseconds / 1e6)} ms`;
}

/** @param {HTMLElement} parent @param {Setting[]} sweep */
function plotSlowdown(parent, sweep) {
  const labels = [...new Set(sweep.map((setting) => capText(setting.bucket_cap_mb)))];
  const datasets = [...new Set(sweep.map((setting) => setting.gpus))].map((gpus, i) => ({
    label: counted(gpus, "GPU"),
    data: sweep.filter((setting) => setting.gpus === gpus).map((setting) => setting.slowdown),
    borderColor: PALETTE[i % PALETTE.length],
    backgroundColor: PALETTE[i % PALETTE.length],
  }));
  const values = sweep.map((setting) => setting.slowdown);
  const isWide = Math.max(...values) > 8 * Math.min(...values);
  /** @type {any} */
  const scales = {
    x: { title: { display: true, text: "bucket_cap_mb" } },
    y: { type: isWide ? "logarithmic" : "linear", suggestedMin: 1, title: { display: true, text: "times as long" } },
  };
  addChart(parent, "Slowdown by bucket size; the table below has the figures", "tall", { type: "line", data: { labels, datasets }, options: { scales } });
}

/** @param {Setting} report */
function showSweep({ model, note, preset, recommendations, settings, sweep }) {
  byId("model").textContent = `${model.name}: ${rounded(model.gradient_bytes / 1e6)} MB of gradients in ` +
    `${counted(model.bucket_bytes.length, "bucket")}, over a link of ${rounded(model.link_gb_per_s)} GB/s. ` +
    `Compute takes ${inMilliseconds(model.compute_ns)} (${model.compute_source}).`;
  byId("note").textContent = note;
  byId("preset").textContent = `Preset ${preset.name}. ${preset.ring.source}`;
  for (const advice of recommendations) {
    add(byId("recommendations"), "li", `On ${counted(advice.gpus, "GPU")}, ` + (advice.is_current
      ? `keep the current buckets: ${rounded(advice.slowdown)}×.`
      : `set bucket_cap_mb=${advice.bucket_cap_mb}: ${rounded(advice.slowdown)}× in place of ${rounded(advice.current_slowdown)}×.`));
  }
  keepDrawn(byId("slowdown"), (parent) => plotSlowdown(parent, sweep));
  addDataTable(byId("settings"), "settings", settings);
}

showSweep(pageData());
