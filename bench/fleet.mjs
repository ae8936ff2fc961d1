// @ts-check
// The simulated fleets of docs/benchmarks.md. Arguments pick parts, of those in PARTS; by default all but the last.
import fs from "node:fs";
import { execute, newFolder, parsed, program, realTraces, run, writeTrace } from "../tests/system/harness.mjs";
import { printTable, sum } from "./measuring.mjs";

/** @typedef {Record<string, string | number | true>} Options */

const recorded = fs.existsSync(realTraces) ? [realTraces] : [];
/** @type {Record<string, Options>} */
const FLEETS = {
  "100,000, Zipf, 1%": { zipf: 1 },
  "100,000, uniform, 1%": {},
  "100,000, Zipf, 0": { zipf: 1, residue: 0 },
  "100,000, uniform, 0": { residue: 0 },
  "500, 20 applications, 0": { gpus: 500, apps: 20, residue: 0 },
};
const SEEDS = 10;

// Python's standard library can tell a child's peak memory, which Node's cannot.
const MEASURE = "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); " +
  "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)";

/** @param {string[]} traces @param {Options} options */
async function simulate(traces, options) {
  const flags = Object.entries(options).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, String(value)]));
  const start = performance.now();
  const result = await execute("python3", ["-c", MEASURE, program, "simulate", ...traces, ...flags, "--json"]);
  const kilobytes = Number(result.stderr.trim().split("\n").at(-1));
  return { ...parsed(result), seconds: (performance.now() - start) / 1000, megabytes: kilobytes * 1024 / 1e6 };
}

/** @param {number | null} share */
const percent = (share) => (share === null ? "none" : (100 * share).toFixed(1));

/** @param {string[]} traces @param {Options} variant */
async function runMonth(traces, variant) {
  const rows = [["Fleet, residue", "Known on day 1", "7", "30", "Application error", "Fleet error", "Family error", "Attribution", "Coverage h", "s", "MB"]];
  for (const [name, options] of Object.entries(FLEETS)) {
    const report = await simulate(traces, { ...options, ...variant, periods: 30 });
    rows.push([name, ...[1, 7, 30].map((day) => percent(report.known_by_period[day - 1])), percent(report.application_error),
      percent(report.histograms.fleet.class_error), percent(report.histograms.fleet.family_error), percent(report.attribution_accuracy), report.hours_to_coverage?.toFixed(0) ?? "never",
      report.seconds.toFixed(0), report.megabytes.toFixed(0)]);
  }
  printTable(rows);
}

/** The fleet's worst class, and how often its bars hold the truth, over many seeds. @param {Options} variant */
async function runSeeds(variant) {
  const rows = [["Options", "Mean error", "Worst", "Bars that hold", "Of classes over 5%", "Mean family error", "Worst"]];
  /** @type {Options[]} */
  const scenarios = [{}, { zipf: 1 }, { "job-spread": 4 }, { gpus: 10_000, apps: 200, periods: 30 }, { gpus: 500, apps: 20, residue: 0, periods: 30 }];
  for (const options of scenarios) {
    /** @type {any[]} */
    const fleets = [];
    for (let seed = 1; seed <= SEEDS; seed += 1) fleets.push((await simulate([], { ...options, ...variant, seed })).histograms.fleet);
    const [errors, ofFamilies] = ["class_error", "family_error"].map((key) => fleets.map((fleet) => fleet[key]));
    /** @type {{truth: number, share: number, error: number}[]} */
    const classes = fleets.flatMap((fleet) => fleet.classes);
    const holding = (/** @type {number} */ least) => {
      const bars = classes.filter(({ truth }) => truth >= least);
      return percent(bars.filter(({ truth, share, error }) => Math.abs(share - truth) <= error).length / bars.length);
    };
    rows.push([JSON.stringify(options), percent(sum(errors) / SEEDS), percent(Math.max(...errors)), holding(0), holding(0.05),
      percent(sum(ofFamilies) / SEEDS), percent(Math.max(...ofFamilies))]);
  }
  printTable(rows);
}

async function runEncrypted() {
  const report = await simulate([], { gpus: 200, apps: 20, zipf: 1, residue: 0, period: "6h", periods: 30, epsilon: "off", encrypt: true });
  console.log(`${report.traffic.counted} encrypted reports in ${report.seconds.toFixed(0)} s; all ${report.slots_verified} slots equal ` +
    `those made in the clear. Known after each period: ${report.known_by_period.map(percent).join(" ")}`);
}

/** Two periods of two made-up programs on 500 GPUs each, through the real servers. One of them takes a fifth more time in the second. */
async function runSpeed() {
  const periods = [];
  for (const microseconds of [100, 120]) {
    const folder = newFolder();
    writeTrace(`${folder}/slower.json`, ["advect", "project"], microseconds);
    writeTrace(`${folder}/unchanged.json`, ["stream", "collide"], 70);
    periods.push(parsed(await run(["demo", folder, "--gpus", "1000", "--json", "--out", newFolder()])).applications);
  }
  const rows = [["Application", "Launches a second before", "After", "Difference"]];
  for (const name of ["slower", "unchanged"]) {
    const [before, after] = periods.map((pools) => pools.find((/** @type {{name: string}} */ pool) => pool.name === name));
    const difference = [after.launches_per_s - before.launches_per_s, Math.hypot(before.launches_per_s_error, after.launches_per_s_error)];
    rows.push([name, ...[...[before, after].map((pool) => [pool.launches_per_s, pool.launches_per_s_error]), difference]
      .map(([value, error]) => `${value.toFixed(0)} ± ${error.toFixed(0)}`)]);
  }
  printTable(rows);
}

/** @type {Record<string, () => Promise<void>>} */
const PARTS = {
  "recorded": () => runMonth(recorded, {}),
  "built-in": () => runMonth([], {}),
  "affinity": () => runMonth([], { affinity: 0.8 }),
  "epsilon": () => runMonth([], { epsilon: 1 }),
  "discover": () => runMonth([], { discover: true }),
  "prio3": async () => {
    for (const traces of [recorded, []]) await runMonth(traces, { scheme: "prio3" });
    await runSeeds({ scheme: "prio3" });
  },
  "seeds": () => runSeeds({}),
  "speed": runSpeed,
  "encrypted": runEncrypted,
};

const picks = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS).slice(0, -1);
for (const name of picks) {
  if (!(name in PARTS)) throw new Error(`there is no part "${name}", only ${Object.keys(PARTS).join(", ")}`);
  console.log(`\nSimulated fleets: ${name}${name === "recorded" && recorded.length === 0 ? ", which are missing, so built-in" : ""}`);
  await PARTS[name]();
}
