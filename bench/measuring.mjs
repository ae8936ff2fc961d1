// @ts-check
// What the benchmarks of live profiling share. They all run against the stand-in libraries.
import fs from "node:fs";
import path from "node:path";
import { realTraces } from "../tests/system/harness.mjs";
import { loopOf, needsStandins } from "../tests/system/standin.mjs";

/** @typedef {import("../tests/system/standin.mjs").Machine} Machine */
/** @typedef {{ name: string, replay: string }} Workload */

const REAL_WORKLOADS = ["qwen1.5-0.5b-h100", "hta-ns-resolution", "vit-falconsai-h100"];

/**
 * Prints the benchmark's title, or exits if it cannot run here.
 * @param {string} title
 * @param {string | false} obstacle
 */
export function begin(title, obstacle = false) {
  console.log(`\n${title} (stand-in CUPTI and NVML; no GPU)`);
  const reason = needsStandins.skip || obstacle;
  if (!reason) return;
  console.log(`skipped: ${reason}`);
  process.exit(0);
}

/**
 * A synthetic loop as dense as a launch-bound program's, and real traces where there are any.
 * @param {Machine} machine
 * @returns {Workload[]}
 */
export function workloadsOn(machine) {
  const names = Array.from({ length: 2000 }, (_, i) =>
    `void at::native::kernel_${(i * i) % 211}<${"at::native::SomeFunctor<float>, ".repeat(8)}4>(int)`);
  const real = REAL_WORKLOADS.map((name) => ({ name, file: path.join(realTraces, `kineto/${name}.json.gz`) }));
  return [
    { name: "synthetic, 200,000 kernels/s", replay: machine.replay(loopOf(names, 5)) },
    ...real.filter(({ file }) => fs.existsSync(file)).map(({ name, file }) => ({ name, replay: machine.replayOf(file) })),
  ];
}

/** @param {number | undefined} pid */
export function peakMegabytes(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024 / 1e6;
}

/**
 * Of all the threads that the process has now.
 * @param {number | undefined} pid
 */
export function cpuSeconds(pid) {
  return sum(fs.readdirSync(`/proc/${pid}/task`).map((thread) =>
    parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8")))) / 1e9;
}

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {(string | number)[][]} rows The first holds the headings. */
export function printTable(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  for (const row of rows) {
    console.log(row.map((cell, i) => (i === 0 ? String(cell).padEnd(widths[i]) : String(cell).padStart(widths[i]))).join("  "));
  }
}
