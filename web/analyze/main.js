// Lays out the analysis that the page carries as JSON.
import { useTheme } from "../common/chart.js";
import { add, byId, pageData } from "../common/dom.js";
import { counted } from "../common/format.js";
import { drawDistribution, drawRoofline } from "./charts.js";
import { drawParallel } from "./parallel.js";
import { COUNTER_COLUMNS, SPREAD_COLUMNS, addTable, showTables } from "./tables.js";
import { drawTimeline } from "./timeline.js";
import { valueText } from "./values.js";

/** @import { Row } from "./types.js" */

/** @param {Row} report */
function showTimeline(report) {
  if (report.tracks.length === 0) return;
  byId("timeline-section").hidden = false;
  const zoom = drawTimeline(report.tracks, report.anomalies);
  byId("whole").addEventListener("click", () => zoom());
  if (report.anomalies.length === 0) return;
  const lines = addTable(byId("anomalies"), report.anomalies, [["offset_ns", "Anomaly at"], ["length_ns", "For"], ["lost_ns", "Lost"], ["cause", "Likely cause"]]);
  lines.forEach((line, i) => {
    const { offset_ns: start, length_ns: length } = report.anomalies[i];
    const cell = line.cells[0];
    const text = cell.textContent ?? "";
    cell.replaceChildren();
    add(cell, "button", text).addEventListener("click", () => zoom(start - length, start + 2 * length));
  });
}

/** @param {Row[]} shapes */
function showDistributions(shapes) {
  if (shapes.length === 0) return;
  byId("distribution-section").hidden = false;
  const choice = /** @type {HTMLSelectElement} */ (byId("shape"));
  for (const shape of shapes) add(choice, "option", shape.short_name + (shape.grid ? `, grid ${valueText("grid", shape.grid)}` : ""));
  const draw = () => {
    const shape = shapes[choice.selectedIndex];
    const figures = SPREAD_COLUMNS.map(([key, heading]) => `${heading} ${valueText(key, shape[key])}`);
    byId("spread").textContent = `Launches: ${shape.kernels.toLocaleString("en")}. ${figures.join(". ")}. Each bar is labelled with the start of its range.`;
    drawDistribution(shape);
  };
  choice.addEventListener("change", draw);
  draw();
}

/** @param {Row} report */
function showParallel(report) {
  const hasLaunches = report.samples.length > 0;
  if (!hasLaunches && report.counters.length === 0) return;
  byId("parallel-section").hidden = false;
  byId("parallel-note").textContent = (hasLaunches
    ? "A line for each of a random sample of launches, and in red for the slowest, which are therefore over-represented. " +
      "The transfer is the one that the kernel came next after. "
    : "A line for each kernel and launch shape. ") + "Drag along an axis to choose lines, and click it to let go.";
  drawParallel(hasLaunches ? report.samples : report.counters, hasLaunches
    ? [["offset_ns", "Start"], ["queue_ns", "Queued"], ["transfer_bytes", "Transfer size"], ["transfer_ns", "Transfer time"],
      ["wait_ns", "Wait on its stream"], ["duration_ns", "Duration"], ["slowdown", "Times its median"]]
    : [["kernel_ns", "Time"], ...COUNTER_COLUMNS]);
}

/** @param {Row} report */
function showAnalysis(report) {
  useTheme();
  const files = report.row_counts.files === 1 ? report.files[0].file : counted(report.row_counts.files, "file");
  byId("overview").textContent = `${files}: ${counted(report.kernels, "kernel")}` +
    (report.time ? ` on ${counted(report.row_counts.devices, "GPU")}, over ${valueText("_ns", report.time.elapsed_ns)}.` : ".");
  for (const warning of report.warnings) add(byId("notices"), "p", warning, "notice");
  for (const finding of report.findings) add(byId("findings"), "li", finding);
  showTimeline(report);
  showDistributions(report.shapes.filter((/** @type {Row} */ shape) => shape.kernel_ns !== null));
  showParallel(report);
  const placed = report.counters.filter((/** @type {Row} */ row) => row.flops_per_byte > 0 && row.flops_per_s > 0);
  byId("roofline-section").hidden = placed.length === 0;
  if (placed.length > 0) drawRoofline(placed);
  showTables(report);
}

showAnalysis(pageData());
