// Lays out the analysis that the page carries as JSON.
/* global add, byId, counted, pageData, useTheme */
/* global drawDistribution, drawParallel, drawRoofline, drawTimeline, valueText */
"use strict";

const OPEN_ROWS = 10;
/** @type {Column[]} */
const USE_COLUMNS = [["kernels", "Kernels"], ["kernel_ns", "Kernel time"], ["span_ns", "Span"], ["compute_ns", "Compute"],
  ["exposed_communication_ns", "Exposed communication"], ["exposed_copy_ns", "Exposed copies"], ["idle_ns", "Idle"]];
/** @type {Column[]} */
const SPREAD_COLUMNS = [["min_ns", "Least"], ["p50_ns", "Median"], ["p99_ns", "p99"], ["max_ns", "Most"], ["cv", "CV"]];
/** @type {Column[]} */
const COUNTER_COLUMNS = [["dram_percent", "DRAM"], ["sm_percent", "SM"], ["tensor_percent", "Tensor"], ["occupancy_percent", "Occupancy"],
  ["l2_hit_rate_percent", "L2 hits"], ["flops", "FLOP"], ["flops_per_byte", "FLOP per byte"], ["flops_per_s", "FLOP/s"], ["dram_bytes_per_s", "DRAM traffic"]];
/** @type {[table: string, title: string, columns: Column[]][]} */
const TABLES = [
  ["devices", "Devices", [["rank", "Rank"], ["device", "GPU"], ["name", "Model"], ...USE_COLUMNS]],
  ["stragglers", "Stragglers", [["name", "GPU"], ["delay_ns", "Delay"], ["evidence", "Evidence"]]],
  ["idle", "Idle time by host range", [["range", "Range"], ["idle_ns", "Idle"], ["share", "Share"]]],
  ["launch_times", "Launch and queuing time", [["what", "What"], ["count", "Count"], ["total_ns", "Total"], ...SPREAD_COLUMNS]],
  ["steps", "Steps", [["rank", "Rank"], ["step", "Step"], ["duration_ns", "Duration"], ["idle_ns", "Idle"], ["main_range", "Most of it in"]]],
  ["classes", "Kernel classes", [["class", "Class"], ["kernels", "Kernels"], ["kernel_ns", "Time"], ["share", "Share"]]],
  ["by_kernel", "Kernels", [["short_name", "Kernel"], ["class", "Class"], ["kernels", "Launches"], ["shapes", "Shapes"], ["kernel_ns", "Time"], ["share", "Share"]]],
  ["shapes", "Spread within one launch shape", [["short_name", "Kernel"], ["grid", "Grid"], ["block", "Block"], ["kernels", "Launches"], ...SPREAD_COLUMNS, ["outliers", "Outliers"]]],
  ["transfers", "Memory transfers, and the kernels that wait for them", [["direction", "Direction"], ["count", "Count"], ["bytes", "Size"], ["copy_ns", "Time"],
    ["bytes_per_s", "Rate"], ["overlap_share", "Overlap"], ["waiting_kernels", "Kernels"], ["r_size_wait", "r, size and wait"],
    ["r_latency_wait", "r, latency and wait"], ["slowdown", "Slowdown"], ["cohens_d", "Cohen's d"]]],
  ["counters", "Counters", [["short_name", "Kernel"], ["grid", "Grid"], ["bound", "Bound"], ...COUNTER_COLUMNS]],
  ["series", "Sampled counters", [["name", "Series"], ["samples", "Samples"], ["min", "Least"], ["mean", "Mean"], ["max", "Most"]]],
  ["streams", "Streams", [["rank", "Rank"], ["device", "GPU"], ["stream", "Stream"], ["kernels", "Kernels"], ["kernel_ns", "Kernel time"], ["copy_ns", "Copy time"]]],
];

/**
 * Leaves out columns with nothing in them. Returns the rows' elements.
 * @param {HTMLElement} parent @param {Row[]} rows @param {Column[]} columns
 */
function addTable(parent, rows, columns) {
  const shown = columns.filter(([key]) => rows.some((row) => row[key] !== null));
  /** @param {string} key */
  const classOf = (key) => {
    if (key === "cause" || key === "evidence") return "sentence";
    return rows.some((row) => typeof row[key] === "string") ? "" : "number";
  };
  const table = add(add(parent, "div", "", "scroll"), "table");
  const head = add(add(table, "thead"), "tr");
  for (const [key, heading] of shown) add(head, "th", heading, classOf(key));
  const body = add(table, "tbody");
  const lines = rows.map((row, i) => {
    const line = add(body, "tr");
    line.hidden = i >= OPEN_ROWS;
    for (const [key] of shown) {
      const cell = add(line, "td", valueText(key, row[key]), classOf(key));
      if (key === "short_name") cell.title = row.name;
    }
    return line;
  });
  if (rows.length > OPEN_ROWS) {
    const more = add(add(parent, "p"), "button", `Show ${rows.length - OPEN_ROWS} more`);
    more.addEventListener("click", () => {
      for (const line of lines) line.hidden = false;
      more.remove();
    });
  }
  return lines;
}

/** @param {Row} report */
function showTables(report) {
  const times = [["calls", "Launch call"], ["queuing", "Queued"], ["launch_and_queuing", "From call to start"]];
  /** @type {Row} */
  const tables = { ...report, launch_times: times.filter(([key]) => report.launches?.[key]).map(([key, what]) => ({ what, ...report.launches[key] })) };
  for (const [name, title, columns] of TABLES) {
    const rows = tables[name];
    if (rows.length === 0) continue;
    const section = add(byId("tables"), "section");
    add(section, "h2", title);
    if (report.row_counts[name] > rows.length) {
      add(section, "p", `The first ${rows.length} of ${report.row_counts[name].toLocaleString("en")}; --json and --csv have all.`);
    }
    addTable(section, rows, columns);
  }
}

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
