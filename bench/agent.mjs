// @ts-check
// The agent's processor time and memory for eight GPUs, beside the same agent with nothing to trace.
import { setTimeout as sleep } from "node:timers/promises";
import { Fleet } from "../tests/system/harness.mjs";
import { Agent, Machine, RESTING } from "../tests/system/standin.mjs";
import { begin, cpuSeconds, peakMegabytes, printTable, sum, workloadsOn } from "./measuring.mjs";

const GPUS = 8;
const DAY = 86400;
// A whole number of the default's first slots, which are its shortest.
const SECONDS = 100;
// Windows as often as by default, but for every job instead of one in eleven.
const ALL_DRAWN = { budget: 0.011 };

/**
 * @param {Fleet} fleet
 * @param {string} title
 * @param {(replays: string[], gpu: number) => string | undefined} chooseReplay
 */
async function measure(fleet, title, chooseReplay) {
  const machine = new Machine(Array(GPUS).fill(RESTING));
  const replays = workloadsOn(machine).map((workload) => workload.replay);
  const agent = new Agent(fleet, machine, ALL_DRAWN);
  // Otherwise libfaketime opens a file each time that the agent reads the clock.
  delete agent.env.FAKETIME_NO_CACHE;
  agent.env.FAKETIME_CACHE_DURATION = "2";
  await agent.start();
  try {
    for (let gpu = 0; gpu < GPUS; ++gpu) {
      const replay = chooseReplay(replays, gpu);
      if (replay) machine.launch(gpu, [replay]);
    }
    const pid = agent.child?.pid;
    const atStart = cpuSeconds(pid);
    await sleep(1000 * SECONDS);
    const beforeSending = cpuSeconds(pid);
    await agent.finishDay();
    const sending = cpuSeconds(pid) - beforeSending;
    /** @type {{ windows: number, kernels: number }[]} */
    const processes = agent.status().processes;
    return {
      title, sending, megabytes: peakMegabytes(pid), share: (beforeSending - atStart) / SECONDS + sending / DAY,
      windows: sum(processes.map((p) => p.windows)), kernels: sum(processes.map((p) => p.kernels)),
    };
  } finally {
    await machine.endAll();
    await agent.stop();
    fleet.passDays(0.529);
  }
}

begin(`The agent, for ${GPUS} GPUs`);
await Fleet.running([], async (/** @type {Fleet} */ fleet) => {
  const results = [
    await measure(fleet, "nothing traced", () => undefined),
    await measure(fleet, "all traced, mixed workloads", (replays, gpu) => replays[gpu % replays.length]),
    await measure(fleet, "all traced, 200,000 kernels/s", (replays) => replays[0]),
  ];
  printTable([
    ["Load", "Windows", "Kernels", "A day's sending", "% of a core", "Ratio", "% at 1 job in 11", "Peak MB"],
    ...results.map(({ title, windows, kernels, sending, share, megabytes }) => [
      title, windows, kernels, `${sending.toFixed(2)} s`, (100 * share).toFixed(3),
      (share / results[0].share).toFixed(1), (100 * (share + 10 * results[0].share) / 11).toFixed(3), megabytes.toFixed(1)]),
  ]);
});
console.log("Targets: under 0.1% of a core, and under 64 MB.");
