// The report's tables.
import { add, byId } from "../common/dom.js";
import { valueText } from "./values.js";

/** @import { Column, Row } from "./types.js" */

const OPEN_ROWS = 10;

/** @type {Column[]} */
const USE_COLUMNS = [["kernels", "Kernels"], ["kernel_ns", "Kernel time"], ["span_ns", "Span"], ["compute_ns", "Compute"],
  ["exposed_communication_ns", "Exposed communication"], ["exposed_copy_ns", "Exposed copies"], ["idle_ns", "Idle"]];

/** @type {Column[]} */
export const SPREAD_COLUMNS = [["min_ns", "Least"], ["p50_ns", "Median"], ["p99_ns", "p99"], ["max_ns", "Most"], ["cv", "CV"]];

/** @type {Column[]} */
export const COUNTER_COLUMNS = [["dram_percent", "DRAM"], ["sm_percent", "SM"], ["tensor_percent", "Tensor"], ["occupancy_percent", "Occupancy"],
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
export function addTable(parent, rows, columns) {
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
export function showTables(report) {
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
