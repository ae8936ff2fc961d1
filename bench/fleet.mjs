// @ts-check
// The simulated fleets of docs/operator/simulation.md; or, with --encrypt, one whose every report is real.
// Further arguments pick the scenarios whose names hold one of them.
import fs from "node:fs";
import { execute, parsed, program, realTraces } from "../tests/system/harness.mjs";
import { printTable, sum } from "./measuring.mjs";

const traces = fs.existsSync(realTraces) ? [realTraces] : [];
const BASE = { gpus: 100_000, apps: 2000, load: 0.1, budget: 0.0001, residue: 0 };
const CENTRE_SEEDS = 10;
/** @typedef {Record<string, string | number | true>} Options */
/** @type {Record<string, Options>} */
const SCENARIOS = {
  "base": {},
  "residue 1%": { residue: 0.01 },
  "residue 10%": { residue: 0.1 },
  "Zipf": { zipf: 1 },
  "Zipf, residue 1%": { zipf: 1, residue: 0.01 },
  "Zipf, residue 10%": { zipf: 1, residue: 0.1 },
  "discovery": { "discover": true, "single-organisation": true },
  "million": { gpus: 1_000_000 },
};
const picks = process.argv.slice(2);
/** @param {string} name */
const isPicked = (name) => picks.length === 0 || picks.some((pick) => name.includes(pick));

// Python's standard library can tell a child's peak memory, which Node's cannot.
const MEASURE = "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); " +
  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)";

/** @param {Options} options */
async function simulate(options) {
  /** @type {Options} */
  const all = { ...BASE, ...options };
  const flags = Object.entries(all).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, String(value)]));
  const start = performance.now();
  const result = await execute("python3", ["-c", MEASURE, program, "simulate", ...traces, ...flags, "--json"]);
  const kilobytes = Number(result.stderr.trim().split("\n").at(-1));
  return { ...parsed(result), seconds: (performance.now() - start) / 1000, megabytes: kilobytes * 1024 / 1e6 };
}

/** @param {number | null} share */
const percent = (share, digits = 1) => (share === null ? "none" : (100 * share).toFixed(digits));

/** @param {{name: string, right: number}[]} originals */
function describeWorst(originals) {
  const [worst, ...rest] = [...originals].sort((a, b) => a.right - b.right);
  console.log(`Least recognised: ${worst.name}, ${percent(worst.right)}%. The mean of the other ${rest.length} originals: ` +
    `${percent(sum(rest.map(({ right }) => right)) / rest.length, 2)}%`);
}

async function runFleets() {
  const rows = [["Scenario", "s", "MB", "Right %", "Of reports", "Wrong %", "Split", "Merged", "Coverage h", "In a day %", "At the end %",
    "Named %", "Cohorts", "Fleet error", "Cohort error", "Overhead %", "Aggregator core-s"]];
  for (const [name, options] of Object.entries(SCENARIOS).filter(([each]) => isPicked(each))) {
    const report = await simulate(options);
    const { attribution, coverage, histograms } = report;
    rows.push([name, report.seconds.toFixed(0), report.megabytes.toFixed(0), percent(report.attribution_accuracy, 2),
      percent(attribution.by_reports.right), percent(attribution.by_time.wrong, 3), attribution.split_applications, attribution.merged_applications,
      report.hours_to_coverage?.toFixed(1) ?? `>${coverage.hours_followed}`, percent(coverage.share_in_24_hours), percent(coverage.share),
      percent(report.named_share), histograms.cohorts.length, percent(histograms.fleet.class_error), percent(histograms.median_class_error),
      percent(report.overhead.share, 4), report.servers.core_seconds_per_day.aggregator.toFixed(0)]);
    if (name === "base") describeWorst(attribution.by_original);
  }
  printTable(rows);
}

async function runCentres() {
  for (const [load, epsilon] of [[0.7, "4"], [0.1, "4"], [0.1, "off"]]) {
    const errors = [];
    for (let seed = 1; seed <= CENTRE_SEEDS; seed += 1) errors.push((await simulate({ gpus: 500, apps: 200, layout: "compact", load, epsilon, seed })).histograms.fleet.class_error);
    console.log(`500 GPUs at load ${load} and epsilon ${epsilon}, the largest error of a class by seed: ${errors.map((error) => percent(error)).join(" ")}`);
  }
}

async function runEncrypted() {
  const report = await simulate({ churn: 0, loss: 0, epsilon: "off", layout: "compact", encrypt: true });
  console.log(`${report.traffic.counted} encrypted reports in ${report.seconds.toFixed(0)} s; all ${report.slots_verified} slots of ` +
    `${report.servers.released_cohorts} decrypted sums equal the truth, with ${percent(report.gpu_time.withheld)}% withheld`);
}

console.log(`\nSimulated fleets, on ${traces.length > 0 ? "real traces" : "made-up programs"} and synthetic variations of them`);
if (picks.includes("--encrypt")) {
  await runEncrypted();
} else {
  await runFleets();
  if (isPicked("centre")) await runCentres();
}
