// @ts-check
// One aggregator under load, with Paillier and the full layout.
import { Load, STORES } from "./load.mjs";
import { cpuSeconds, printTable, sum } from "./measuring.mjs";

// The paced rate is half of the target.
const PLAN = { warmUp: 2000, flatOut: 24_000, paced: 10_000, pacedRate: 1000 };

console.log("\nOne aggregator, sharing the cores with its load and its database (synthetic reports)");
await Load.running(["--layout", "full"], PLAN, async (load) => {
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
    ["Store", "Applications", "Reports/s", "To the fewest", "µs of CPU", "To cryptography", "Not cryptography", "Median ms", "p99 ms", "MB"],
    ...runs.map(({ store, applications, rate, microseconds: { aggregator: microseconds }, latency, megabytes }, _, all) => [
      store, applications, rate.toFixed(0), (rate / (all.find((run) => run.store === store)?.rate ?? rate)).toFixed(2),
      microseconds.toFixed(0), (microseconds / cryptography).toFixed(2), `${(100 - 100 * cryptography / microseconds).toFixed(0)}%`,
      (latency.median_ns / 1e6).toFixed(1), (latency.p99_ns / 1e6).toFixed(1), megabytes.aggregator.toFixed(0)]),
  ]);
});
