// @ts-check
// The probe's own time per record and its memory, beside a profiler that only counts records.
import { setTimeout as sleep } from "node:timers/promises";
import { Fleet } from "../tests/system/harness.mjs";
import { Agent, EAGER, Machine } from "../tests/system/standin.mjs";
import { begin, peakMegabytes, printTable, sum, workloadsOn } from "./measuring.mjs";

const SECONDS = 8;
const machine = new Machine();
let runs = 0;

/**
 * The stand-in CUPTI times each call that hands over a buffer.
 * @param {string[]} args
 * @param {Record<string, string>} env
 */
async function measure(args, env = {}) {
  const log = `timing${++runs}`;
  const host = machine.launch(0, args, { STANDIN_HAZARD: "timed", STANDIN_LOG: machine.file(log), ...env });
  await sleep(1000 * SECONDS);
  const megabytes = peakMegabytes(host.pid);
  await machine.endAll();
  const buffers = [...machine.read(log).matchAll(/^took (\d+) (\d+)$/gm)];
  const records = sum(buffers.map((match) => Number(match[2])));
  return { megabytes, records, nanoseconds: sum(buffers.map((match) => Number(match[1]))) / records };
}

begin("The probe");
const agent = await new Agent(await Fleet.create(), machine, EAGER).start();
const rows = [["Workload", "Records", "ns/record", "Counting only", "Ratio", "Peak MB", "No probe", "Added"]];
try {
  const off = { CUDA_INJECTION64_PATH: "" };
  for (const { name, replay } of workloadsOn(machine)) {
    const bare = await measure([replay], off);
    const counting = await measure([replay, "profile_from_start"], off);
    const probed = await measure([replay]);
    rows.push([name, String(probed.records), ...[
      probed.nanoseconds, counting.nanoseconds, probed.nanoseconds / counting.nanoseconds,
      probed.megabytes, bare.megabytes, probed.megabytes - bare.megabytes,
    ].map((figure) => figure.toFixed(1))]);
  }
} finally {
  await agent.stop();
}
printTable(rows);
console.log("Targets: under 100 ns a record, and under 16 MB added.");
