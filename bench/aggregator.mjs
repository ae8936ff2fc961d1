// @ts-check
// One aggregator under load, with Paillier. $PENROSE_BASELINE names an earlier release's program, to compare with.
import { program } from "../tests/system/harness.mjs";
import { Load, STORES } from "./load.mjs";
import { cpuSeconds, printTable, sum } from "./measuring.mjs";

// The paced rate is half of the target.
const PLAN = { warmUp: 2000, flatOut: 24_000, paced: 10_000, pacedRate: 1000 };

console.log("\nOne aggregator, sharing the cores with its load and its database (synthetic reports)");
await Load.running(["--layout", "standard"], PLAN, async (load) => {
  const runs = [];
  for (const applications of [2000, 100_000]) {
    for (const store of STORES) runs.push(await load.measure(applications, store));
  }
  const parts = await load.order("cryptography");
  const cryptography = sum(Object.values(parts)) / 1000;
  console.log(`Cryptography alone: ${Object.entries(parts).map(([name, ns]) => `${name} ${(ns / 1000).toFixed(0)} µs`).join(", ")}`);
  const issuing = 1000 * cpuSeconds(load.fleet.servers.issuer.child.pid) / load.reports;
  console.log(`A token takes the issuer ${issuing.toFixed(2)} ms; a cohort's noise takes ${((await load.order("release")).elapsed_ns / 1e6).toFixed(0)} ms`);
  printTable([
    ["Store", "Applications", "Reports/s", "To the fewest", "To SQLite", "µs of CPU", "To cryptography", "Not cryptography", "Median ms", "p99 ms", "MB"],
    ...runs.map(({ store, applications, rate, microseconds: { aggregator: microseconds }, latency, megabytes }, _, all) => [
      store, applications, rate.toFixed(0), (rate / (all.find((run) => run.store === store)?.rate ?? rate)).toFixed(2),
      (rate / (all.find((run) => run.applications === applications)?.rate ?? rate)).toFixed(2),
      microseconds.toFixed(0), (microseconds / cryptography).toFixed(2), `${(100 - 100 * cryptography / microseconds).toFixed(0)}%`,
      (latency.median_ns / 1e6).toFixed(1), (latency.p99_ns / 1e6).toFixed(1), megabytes.aggregator.toFixed(0)]),
  ]);
});

console.log("\nA task of release 0.1.0, with the full layout, on SQLite with 2,000 applications; the fastest of three runs in turn");
await Load.running(["--layout", "full"], { ...PLAN, paced: 1000 }, async (load) => {
  const servers = process.env.PENROSE_BASELINE ? [process.env.PENROSE_BASELINE, program] : [program];
  const rates = servers.map(() => 0);
  for (let run = 0; run < 3; run += 1) {
    for (const [i, server] of servers.entries()) rates[i] = Math.max(rates[i], (await load.measure(2000, "SQLite", server)).rate);
  }
  printTable([
    ["Program", "Reports/s", "To the first"],
    ...servers.map((server, i) => [server === program ? "This build" : "The baseline", rates[i].toFixed(0), (rates[i] / rates[0]).toFixed(2)]),
  ]);
});
