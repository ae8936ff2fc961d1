// @ts-check
// One aggregator under load: reports of the full layout with tokens, each durable before its answer.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { Fleet, root } from "../tests/system/harness.mjs";
import { Postgres } from "../tests/system/postgres.mjs";
import { cpuSeconds, peakMegabytes, printTable, sum } from "./measuring.mjs";

const WARM_UP = 2000;
const FLAT_OUT = 24_000;
const PACED = 10_000;
// Half of the target.
const PACED_RATE = 1000;
const REPORTS = WARM_UP + FLAT_OUT + PACED;

const fleet = await Fleet.create("--layout", "full", "--epsilon", "4", "--admission", "tokens", "--gpus", String(REPORTS), "--period", "31d");
fleet.useRealClock();
fleet.connect("issuer", await fleet.start("issuer"));
const load = spawn(path.join(root, "build/bin/aggregator_load"), [fleet.dir, String(REPORTS)], { stdio: ["pipe", "pipe", "inherit"] });
const answers = readline.createInterface(load.stdout)[Symbol.asyncIterator]();

/** @param {string} line @returns {Promise<Record<string, number>>} */
async function order(line) {
  load.stdin.write(`${line}\n`);
  const answer = await answers.next();
  assert.ok(!answer.done, "the load has failed");
  return JSON.parse(answer.value);
}

/** @param {number} applications @param {Postgres | null} postgres */
async function measure(applications, postgres) {
  await postgres?.start();
  const file = `${applications}.db`;
  fleet.set("aggregator", { database: postgres?.url ?? file });
  fleet.connect("aggregator", await fleet.start("aggregator"));
  const { pid } = fleet.servers.aggregator.child;
  await order(`catalog ${applications}`);
  await order(`send 0 ${WARM_UP} 0`);
  const before = cpuSeconds(pid);
  const flatOut = await order(`send ${WARM_UP} ${FLAT_OUT} 0`);
  const microseconds = 1e6 * (cpuSeconds(pid) - before) / FLAT_OUT;
  const paced = await order(`send ${WARM_UP + FLAT_OUT} ${PACED} ${PACED_RATE}`);
  const megabytes = peakMegabytes(pid);
  await fleet.stop("aggregator");
  await postgres?.stop();
  fs.rmSync(fleet.file(`aggregator/${file}`), { force: true });
  return { store: postgres ? "PostgreSQL" : "SQLite", applications, rate: 1e9 * FLAT_OUT / flatOut.elapsed_ns, microseconds, paced, megabytes };
}

console.log("\nOne aggregator, sharing the cores with its load and its database (synthetic reports)");
try {
  const runs = [];
  for (const applications of [2000, 100_000]) {
    for (const postgres of process.argv.includes("--sqlite") ? [null] : [null, new Postgres()]) runs.push(await measure(applications, postgres));
  }
  const parts = await order("cryptography");
  const cryptography = sum(Object.values(parts)) / 1000;
  console.log(`Cryptography alone: ${Object.entries(parts).map(([name, ns]) => `${name} ${(ns / 1000).toFixed(0)} µs`).join(", ")}`);
  const issuing = 1000 * cpuSeconds(fleet.servers.issuer.child.pid) / REPORTS;
  console.log(`A token takes the issuer ${issuing.toFixed(2)} ms; a cohort's noise takes ${((await order("release")).elapsed_ns / 1e6).toFixed(0)} ms`);
  printTable([
    ["Store", "Applications", "Reports/s", "To the fewest", "µs of CPU", "To cryptography", "Not cryptography", "Median ms", "p99 ms", "MB"],
    ...runs.map((run, _, all) => [
      run.store, run.applications, run.rate.toFixed(0), (run.rate / (all.find(({ store }) => store === run.store) ?? run).rate).toFixed(2),
      run.microseconds.toFixed(0), (run.microseconds / cryptography).toFixed(2), `${(100 - 100 * cryptography / run.microseconds).toFixed(0)}%`,
      (run.paced.median_ns / 1e6).toFixed(1), (run.paced.p99_ns / 1e6).toFixed(1), run.megabytes.toFixed(0)]),
  ]);
} finally {
  load.stdin.end();
  await fleet.stopAll();
}
