// The page of a simulation.
import { PALETTE, addChart, keepDrawn, linearScale, logarithmicScale } from "../../common/chart.js";
import { addDataTable } from "../../common/data_table.js";
import { add, byId, pageData } from "../../common/dom.js";
import { counted, rounded, spaced } from "../../common/format.js";
import { addTable } from "../../common/table.js";

/** @typedef {Record<string, any>} Figures */

/** @type {Record<string, string>} */
const OUTCOMES = {
  named: "Traced, and released under its own application's name",
  misnamed: "Released under the name of another application",
  other: "Traced, but too few GPUs ran its application, so it counts only in the fleet's sums",
  untraced: "Reported without kernels: its job was not drawn for tracing, or no window caught any",
  withheld: "Never released, since too few GPUs reported for even the fleet's sum to hide one",
  lost: "In no report that arrived, as when a GPU is replaced or cannot reach the relay",
};

/** @param {number | null} share */
function sharedOut(share) {
  return share === null ? "–" : `${Number((100 * share).toPrecision(4))}%`;
}

/** @param {Figures} report */
function listFigures(report) {
  const { attribution, coverage, histograms, overhead, traffic, servers } = report;
  const error = histograms.fleet.class_error;
  const cores = Object.entries(servers.core_seconds_per_day).map(([role, seconds]) => `${role} ${rounded(Number(seconds))}`);
  const rows = [
    ["Attribution", report.attribution_accuracy === null ? "nothing was traced"
      : `${sharedOut(report.attribution_accuracy)} of traced time, and ${sharedOut(attribution.by_reports.right)} of traced reports, go to the right application`],
    ["Applications", `${attribution.applications_traced} traced, ${attribution.split_applications} split, ${attribution.merged_applications} merged`],
    ["Coverage", report.hours_to_coverage === null
      ? `only ${sharedOut(coverage.share)} of applications after ${rounded(coverage.hours_followed)} hours`
      : `99% of applications after ${rounded(report.hours_to_coverage)} hours`],
    ["Known", `${sharedOut(report.known_share)} of GPU time belongs to an application with a release`],
    ["Named", report.named_share === null ? "no GPU had work" : `${sharedOut(report.named_share)} of ${rounded(report.gpu_hours)} GPU-hours`],
    ["Error", error === null ? "nothing traced was released" : `the fleet's classes are within ${(100 * error).toFixed(1)} points of the truth`],
    ["Application error", report.application_error === null ? "no application was released"
      : `a known application's worst class is ${(100 * report.application_error).toFixed(1)} points off on average`],
    ["Overhead", overhead.share === null ? "no job ran" : `${sharedOut(overhead.share)} at the assumed costs, tracing ${sharedOut(overhead.jobs_traced)} of jobs`],
    ["Traffic", `${rounded(traffic.bytes_per_gpu_day / 1000)} kB a day for each GPU; ${counted(traffic.lost, "report")} lost`],
    ["Servers", `${rounded(servers.reports_per_second)} reports a second; core-seconds a day, calculated: ${cores.join(", ")}`],
  ];
  addTable(byId("figures"), "Results", rows, [
    { title: "Question", fill: (cell, [name]) => cell.append(name) },
    { title: "Answer", fill: (cell, [, text]) => Object.assign(cell, { textContent: text, className: "text" }) },
  ]);
}

/** @param {HTMLElement} parent @param {Record<string, number | null>} shares */
function showOutcomes(parent, shares) {
  const outcomes = Object.keys(OUTCOMES);
  if (shares.named === null) add(parent, "p", "No GPU had work.");
  else {
    addChart(parent, "GPU time by outcome; the table below has the figures", "", {
      type: "bar",
      data: { labels: outcomes, datasets: [{ data: outcomes.map((outcome) => 100 * (shares[outcome] ?? 0)), backgroundColor: PALETTE[0] }] },
      options: { scales: { y: linearScale("% of GPU time", "plain") }, plugins: { legend: { display: false } } },
    });
  }
  addTable(parent, "Outcomes", outcomes, [
    { title: "Outcome", fill: (cell, outcome) => cell.append(outcome) },
    { title: "Share", isNumber: true, fill: (cell, outcome) => cell.append(sharedOut(shares[outcome])) },
    { title: "Meaning", fill: (cell, outcome) => Object.assign(cell, { textContent: OUTCOMES[outcome], className: "sentence" }) },
  ]);
}

/** @param {HTMLElement} parent @param {{hours: number, share: number}[]} curve */
function showCoverage(parent, curve) {
  const data = [{ hours: 0, share: 0 }, ...curve].map(({ hours, share }) => ({ x: hours, y: 100 * share }));
  addChart(parent, "The share of applications that are covered, over time", "", {
    type: "scatter",
    data: { datasets: [{ data, showLine: true, pointRadius: 0, borderColor: PALETTE[0] }] },
    options: { scales: { x: linearScale("Hours", "plain"), y: linearScale("% of applications", "plain") }, plugins: { legend: { display: false } } },
  });
}

/** @param {HTMLElement} parent @param {Figures[]} cohorts */
function showCohorts(parent, cohorts) {
  if (cohorts.length === 0) {
    add(parent, "p", "No application had enough reports to be released under its own name.");
    return;
  }
  const points = cohorts.map(({ name, gpu, reports, class_error: error }) => ({ name, gpu, x: Math.max(reports, 1), y: 100 * error }));
  addChart(parent, "Each cohort's error by its reports; the table below has the figures", "", {
    type: "scatter",
    data: { datasets: [{ data: points, backgroundColor: PALETTE[0], pointRadius: 4, pointHitRadius: 6 }] },
    options: {
      scales: { x: logarithmicScale("Reports", "plain", points.map(({ x }) => x)), y: linearScale("Points", "plain") },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            label({ dataIndex }) {
              const { name, gpu, x, y } = points[dataIndex];
              return `${name} on ${gpu === "any" ? "any GPU" : gpu}: ${rounded(y)} points, from ${counted(x, "report")}`;
            },
          },
        },
      },
    },
  });
  const columns = [["name", "Application", "plain"], ["gpu", "GPU", "plain"], ["reports", "Reports", "plain"], ["class_error", "Error", "share"]]
    .map(([key, title, unit]) => ({ key, title, unit, is_in_csv: true }));
  addDataTable(parent, "cohorts", { title: "Cohorts", columns, shown: columns.map(({ key }) => key), row_count: cohorts.length, rows: cohorts });
}

/** @param {HTMLElement} parent @param {Figures[]} classes */
function showClasses(parent, classes) {
  if (classes.length === 0) {
    add(parent, "p", "Nothing traced was released.");
    return;
  }
  const datasets = [["Truth", "truth"], ["Released", "share"]].map(([label, key], i) =>
    ({ label, data: classes.map((row) => 100 * Math.max(row[key], 0)), backgroundColor: PALETTE[i] }));
  addChart(parent, "The fleet's time by class, true and released", "tall", {
    type: "bar",
    data: { labels: classes.map((row) => spaced(row.class)), datasets },
    options: { scales: { x: { ticks: { autoSkip: false } }, y: linearScale("% of time", "plain") } },
  });
}

/** @param {Figures} scenario */
function scenarioText({ gpus, models, load, apps, zipf, budget, residue, detached_residue: detached, threshold, epsilon, seed }) {
  return `${counted(gpus, "GPU")} (${models.join(", ")}) at ${sharedOut(load)} load run ` +
    `${counted(apps, "application")} of ${zipf === 0 ? "equal popularity" : `Zipf popularity ${zipf}`}. ` +
    `Tracing may cost ${sharedOut(budget)} of their time. The residue, which is how much a job slows down ` +
    `while the tracer is attached but records nothing, is ${sharedOut(residue)}${detached < residue ? ` (${sharedOut(detached)} once detached)` : ""}. ` +
    `${epsilon === null ? "There is no noise" : `The noise has ε = ${epsilon}`}, and a cohort needs about ${counted(threshold, "report")}. Seed ${seed}.`;
}

/** @type {Figures} */
const report = pageData();
byId("scenario").textContent = scenarioText(report.scenario);
byId("note").textContent = report.note;
listFigures(report);
keepDrawn(byId("gpu-time"), (parent) => showOutcomes(parent, report.gpu_time));
keepDrawn(byId("coverage"), (parent) => showCoverage(parent, report.coverage.curve));
keepDrawn(byId("cohorts"), (parent) => showCohorts(parent, report.histograms.cohorts));
keepDrawn(byId("classes"), (parent) => showClasses(parent, report.histograms.fleet.classes));
