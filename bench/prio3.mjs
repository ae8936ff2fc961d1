// @ts-check
// An aggregator and a helper under load, beside an aggregator with Paillier. Arguments pick layouts.
import { Load, STORES } from "./load.mjs";
import { printTable } from "./measuring.mjs";

// The paced rate is half of the target.
const PLAN = { warmUp: 1000, flatOut: 12_000, paced: 3000, pacedRate: 500 };
const APPLICATIONS = 2000;

console.log("\nAn aggregator and a helper, sharing the cores with their load and their databases (synthetic reports)");
const rows = [["Layout", "Scheme", "Store", "Reports/s", "To Paillier", "Aggregator's µs", "Helper's µs", "Median ms", "p99 ms", "Aggregator's MB", "Helper's MB"]];
const picks = process.argv.slice(2).filter((argument) => !argument.startsWith("--"));
for (const layout of picks.length > 0 ? picks : ["standard", "full"]) {
  /** @type {Record<string, number>} */
  const baseline = {};
  for (const scheme of ["paillier", "prio3"]) {
    await Load.running(["--layout", layout, "--scheme", scheme], PLAN, async (load) => {
      for (const store of STORES) {
        const { rate, microseconds, latency, megabytes } = await load.measure(APPLICATIONS, store);
        baseline[store] ??= rate;
        const ofBoth = (/** @type {Record<string, number>} */ figures) => [figures.aggregator.toFixed(0), figures.helper?.toFixed(0) ?? ""];
        rows.push([layout, scheme, store, rate.toFixed(0), (rate / baseline[store]).toFixed(2), ...ofBoth(microseconds),
          (latency.median_ns / 1e6).toFixed(1), (latency.p99_ns / 1e6).toFixed(1), ...ofBoth(megabytes)]);
      }
    });
  }
}
printTable(rows);
