// @ts-check
// One aggregator under load, with Paillier. $PENROSE_BASELINE names an earlier release's program, to compare with.
import { program } from "../tests/system/harness.mjs";
import { Load, STORES } from "./load.mjs";
import { cpuSeconds, printTable, sum } from "./measuring.mjs";

// The paced rate is half of the target.
const PLAN = { warmUp: 2000, flatOut: 24_000, paced: 10_000, pacedRate: 1000 };
const CATALOGS = [2000, 100_000];
const TURNS = 3;

console.log("\nOne aggregator, sharing the cores with its load and its database (synthetic reports); the medians of three runs in turn");
await Load.running(["--layout", "standard"], PLAN, async (load) => {
  /** @type {Awaited<ReturnType<Load["measure"]>>[]} */
  const runs = [];
  for (let turn = 0; turn < TURNS; turn += 1) {
    for (const applications of CATALOGS) {
      for (const store of STORES) runs.push(await load.measure(applications, store));
    }
  }
  const rows = CATALOGS.flatMap((applications) => STORES.map((store) => {
    const own = runs.filter((run) => run.applications === applications && run.store === store);
    const sorted = (/** @type {(run: typeof runs[0]) => number} */ figure) => own.map(figure).sort((a, b) => a - b);
    const median = (/** @type {(run: typeof runs[0]) => number} */ figure) => sorted(figure)[(TURNS - 1) / 2];
    return {
      store, applications,
      rate: median((run) => run.rate),
      microseconds: median((run) => run.microseconds.aggregator),
      latency: median((run) => run.latency.median_ns / 1e6),
      tails: sorted((run) => run.latency.p99_ns / 1e6),
      megabytes: median((run) => run.megabytes.aggregator),
    };
  }));
  const parts = await load.order("cryptography");
  const cryptography = sum(Object.values(parts)) / 1000;
  console.log(`Cryptography alone: ${Object.entries(parts).map(([name, ns]) => `${name} ${(ns / 1000).toFixed(0)} µs`).join(", ")}`);
  const issuing = 1000 * cpuSeconds(load.fleet.servers.issuer.child.pid) / load.reports;
  console.log(`A token takes the issuer ${issuing.toFixed(2)} ms; a cohort's noise takes ${((await load.order("release")).elapsed_ns / 1e6).toFixed(0)} ms`);
  printTable([
    ["Store", "Applications", "Reports/s", "To the fewest", "To SQLite", "µs of CPU", "To cryptography", "Not cryptography", "Median ms", "p99 ms of each", "MB"],
    ...rows.map(({ store, applications, rate, microseconds, latency, tails, megabytes }) => [
      store, applications, rate.toFixed(0), (rate / (rows.find((row) => row.store === store)?.rate ?? rate)).toFixed(2),
      (rate / (rows.find((row) => row.applications === applications)?.rate ?? rate)).toFixed(2),
      microseconds.toFixed(0), (microseconds / cryptography).toFixed(2), `${(100 - 100 * cryptography / microseconds).toFixed(0)}%`,
      latency.toFixed(1), tails.map(Math.round).join(", "), megabytes.toFixed(0)]),
  ]);
});

console.log("\nA task of release 0.1.0, with the full layout, on SQLite with 2,000 applications; the fastest of three runs in turn");
await Load.running(["--layout", "full"], { ...PLAN, paced: 1000 }, async (load) => {
  const servers = process.env.PENROSE_BASELINE ? [process.env.PENROSE_BASELINE, program] : [program];
  const rates = servers.map(() => 0);
  for (let turn = 0; turn < TURNS; turn += 1) {
    for (const [i, server] of servers.entries()) rates[i] = Math.max(rates[i], (await load.measure(2000, "SQLite", server)).rate);
  }
  printTable([
    ["Program", "Reports/s", "To the first"],
    ...servers.map((server, i) => [server === program ? "This build" : "The baseline", rates[i].toFixed(0), (rates[i] / rates[0]).toFixed(2)]),
  ]);
});
