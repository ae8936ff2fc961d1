// The page's views, and what each has in it.
import { addBars } from "../common/bars.js";
import { add, addSection } from "../common/dom.js";
import { addDistribution, addMemoryChart, addRateChart } from "./charts.js";
import { addLink, addMomentLink, addTableSection } from "./links.js";
import { addParallelCoordinates } from "./parallel.js";
import { addRooflines } from "./roofline.js";
import { Timeline } from "./timeline/timeline.js";

/**
 * @import { Row, TableData } from "../common/data_table.js"
 * @import { Report } from "./types.js"
 * @typedef {(parent: HTMLElement, report: Report) => void} Show
 */

/** @param {string[]} keys @param {Parameters<typeof addBars>[3]} [options] */
function bars(keys, options) {
  return (/** @type {HTMLElement} */ section, /** @type {TableData} */ data) => addBars(section, data, keys, options);
}

/** @param {HTMLElement} parent @param {Report} report @param {string[]} ids */
function addTableSections(parent, report, ...ids) {
  for (const id of ids) addTableSection(parent, report, id);
}

/** @param {Row} row */
function gpuOf({ rank, device }) {
  return `Rank ${rank}, GPU ${device}`;
}

/** @type {Show} */
function showOverview(parent, report) {
  const list = add(addSection(parent, "Findings"), "ol");
  for (const { sentence, view, moment, highlight } of report.findings) {
    const links = add(add(list, "li", `${sentence} `), "span", "", "links");
    if (moment) addMomentLink(links, "Show", moment, highlight);
    if (!viewsOf(report).some(({ id }) => id === view)) continue;
    if (moment) links.append(" · ");
    addLink(links, "Evidence", { view });
  }
  if (report.timeline.length_ns > 0) new Timeline(addSection(parent, "Timeline"), report, false);
  addTableSections(parent, report, "anomalies");
}

/** @type {Show} */
function showTime(parent, report) {
  const parts = ["compute_ns", "exposed_communication_ns", "exposed_copy_ns", "any_graph_ns", "idle_ns"];
  addTableSection(parent, report, "devices", {
    note: "Each instant of a GPU's span counts once. “Exposed” is what no computation hides.",
    chart: bars(parts, { isStacked: true, nameOf: gpuOf }),
  });
  addTableSections(parent, report, "idle", "steps", "timings", "transfers", "waiting_kernels", "streams", "series");
}

/** @type {Show} */
function showKernels(parent, report) {
  addTableSection(parent, report, "by_kernel", { chart: bars(["kernel_ns"]) });
  addTableSection(parent, report, "shapes", {
    note: "CV is the standard deviation over the mean. Outliers take far longer than most launches of their shape.",
  });
  addDistribution(parent, report.tables.shapes);
  addTableSections(parent, report, "classes", "libraries", "families");
}

/** @type {Show} */
function showOperators(parent, report) {
  addTableSection(parent, report, "operators", {
    note: "“Time” is that of the kernels that each launched, and “GPU idle” passed while the host was in it.",
    chart: bars(["kernel_ns", "idle_ns"], { isStacked: true }),
  });
  addTableSections(parent, report, "operator_shapes", "operator_kernels", "modules", "ranges", "operator_classes");
}

/** @type {Show} */
function showCollectives(parent, report) {
  addTableSections(parent, report, "stragglers");
  addTableSection(parent, report, "arrivals", { chart: bars(["caused_ns", "waited_ns"], { nameOf: gpuOf }) });
  addTableSection(parent, report, "collective_sizes", { chart: addRateChart });
  addTableSection(parent, report, "collectives", { note: "The skew is the time from the first GPU's arrival to the last one's." });
}

/** @type {Show} */
function showMemory(parent, report) {
  addTableSection(parent, report, "memory_levels", {
    note: "Of the fullest GPU, as its framework's allocator saw it: the most in each stretch of time, from its file's first work.",
    chart: addMemoryChart,
  });
  addTableSections(parent, report, "memory_peaks");
  addTableSection(parent, report, "memory_holders", { chart: bars(["bytes"]) });
}

/** @type {Show} */
function showPath(parent, report) {
  addTableSection(parent, report, "path_causes", {
    note: "The chain of work and waiting that set its length. Only making these faster would have shortened it.",
    chart: bars(["time_ns"]),
  });
  new Timeline(addSection(parent, "The path on the timeline"), report, true);
  addTableSections(parent, report, "path_operators", "path_ranks");
}

/** @type {Show} */
function showRoofline(parent, report) {
  addRooflines(parent, report);
  addTableSections(parent, report, "counters", "operator_shapes");
}

/** Those that the trace has something for. @param {Report} report */
export function viewsOf({ tables }) {
  /** @param {string[]} ids */
  const hasAny = (...ids) => ids.some((id) => tables[id].rows.length > 0);
  const hasRoofline = hasAny("counters") || tables.operator_shapes.rows.some((row) => row.flops_per_byte > 0 && row.flops_per_s > 0);
  /** @type {[string, string, boolean, Show][]} */
  const views = [
    ["overview", "Overview", true, showOverview],
    ["time", "Time", hasAny("devices", "series"), showTime],
    ["kernels", "Kernels", hasAny("by_kernel"), showKernels],
    ["operators", "Operators", hasAny("operators", "modules", "ranges"), showOperators],
    ["collectives", "Collectives", hasAny("collectives", "stragglers"), showCollectives],
    ["memory", "Memory", hasAny("memory_peaks"), showMemory],
    ["path", "Critical path", hasAny("path_causes"), showPath],
    ["roofline", "Roofline", hasRoofline, showRoofline],
    ["launches", "Launches", hasAny("launches", "counters"), addParallelCoordinates],
  ];
  return views.filter(([, , hasContent]) => hasContent).map(([id, title, , show]) => ({ id, title, show }));
}
