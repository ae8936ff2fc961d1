// @ts-check
// How often half a second of windows gives a looped real trace the name that its file has.
import fs from "node:fs";
import path from "node:path";
import { Fleet, needsRealTraces, realTraces } from "../tests/system/harness.mjs";
import { Agent, EAGER, Machine, RESTING } from "../tests/system/standin.mjs";
import { begin, printTable } from "./measuring.mjs";

const WINDOWS = 10;
const SEEDS = [1, 2, 3, 4, 5];
// Results are by GPU model, so each program of a batch gets its own.
const MODELS = ["H100", "H200", "B200", "A100", "V100", "L4", "L40S", "T4"];
const FOLDERS = ["kineto", "nsys-csv", "nsys-sqlite"];
const STEADY = 0.1;

/** @typedef {{ name: string, files: string[] }} Application */
/** @typedef {{ file: string, name: string, busy: number, replay: string, found: string[] }} Trace */

/**
 * Names every application, and returns their traces.
 * @param {Fleet} fleet
 * @returns {Promise<Trace[]>}
 */
async function fillCatalog(fleet) {
  /** @type {Application[]} */
  const applications = (await fleet.json("identify", ...FOLDERS.map((name) => path.join(realTraces, name)))).applications;
  for (const { name, files } of applications) await fleet.json("catalog", "add", name, ...files);
  const traces = [];
  const scratch = new Machine();
  for (const { name, files } of applications) {
    for (const file of files) {
      const replay = scratch.replayOf(file);
      traces.push({ file, name, replay, busy: busyShareOf(replay), found: [] });
    }
  }
  return traces;
}

/**
 * The share of a loop in which a kernel runs.
 * @param {string} replay
 */
function busyShareOf(replay) {
  let [busy, busyUntil, end] = [0, 0, 0];
  for (const line of fs.readFileSync(replay, "utf8").trim().split("\n")) {
    const [start, duration] = line.split(" ", 3).slice(1).map(Number);
    end = Math.max(end, start + duration);
    if (!line.startsWith("K")) continue;
    busy += Math.max(0, start + duration - Math.max(start, busyUntil));
    busyUntil = Math.max(busyUntil, start + duration);
  }
  return busy / end;
}

/**
 * Takes one period, and notes the name under which each trace reaches the collector's results.
 * @param {Fleet} fleet
 * @param {Trace[]} batch
 * @param {number} seed
 */
async function replayBatch(fleet, batch, seed) {
  const machine = new Machine(batch.map((_, gpu) => ({ ...RESTING, name: MODELS[gpu] })));
  const agent = await new Agent(fleet, machine, EAGER).start();
  try {
    await Promise.all(batch.map(({ replay }, gpu) =>
      machine.launch(gpu, [replay, `windows=${WINDOWS}`, `scatter=${seed + gpu}`]).ended));
    await agent.finishDay();
  } finally {
    await agent.stop();
  }
  fleet.passDays(0.529);
  await fleet.json("collector", "--once");
  /** @type {{ name: string, gpu: string }[]} */
  const results = (await fleet.json("export", "--last", "1")).applications;
  for (const [gpu, trace] of batch.entries()) {
    // `other` is released without a model. An id was discovered among earlier runs that matched nothing.
    const name = results.find((result) => result.gpu === MODELS[gpu])?.name ?? "other";
    trace.found.push(/^app-[0-9a-f]{12}$/.test(name) ? "other" : name);
  }
}

/**
 * @param {string} title
 * @param {Trace[]} traces
 */
function rowOf(title, traces) {
  const outcomes = traces.flatMap(({ name, found }) =>
    found.map((given) => (given === name ? "right" : ["other", "untraced"].includes(given) ? given : "wrong")));
  const shares = ["right", "other", "untraced", "wrong"].map((kind) => outcomes.filter((outcome) => outcome === kind).length);
  return [title, traces.length, outcomes.length, ...shares.map((count) => `${count} (${(100 * count / outcomes.length).toFixed(0)}%)`)];
}

begin(`Recognition from ${WINDOWS} windows of 50 ms`, needsRealTraces.skip);
await Fleet.running(["--min-cohort", "1"], async (/** @type {Fleet} */ fleet) => {
  const traces = await fillCatalog(fleet);
  for (const seed of SEEDS) {
    for (let first = 0; first < traces.length; first += MODELS.length) {
      await replayBatch(fleet, traces.slice(first, first + MODELS.length), 1000 * seed + first);
    }
  }
  printTable([
    ["Missed", "Busy", "Found as"],
    ...traces.filter(({ name, found }) => found.some((given) => given !== name)).map(({ file, name, busy, found }) =>
      [path.basename(file), `${(100 * busy).toFixed(2)}%`, found.map((given) => (given === name ? "right" : given)).join(" ")]),
  ]);
  console.log();
  printTable([
    ["Traces", "Number", "Runs", "Right", "Not matched", "No kernel seen", "Wrong name"],
    rowOf(`kernels run ${100 * STEADY}% of the time or more`, traces.filter((trace) => trace.busy >= STEADY)),
    rowOf("the rest", traces.filter((trace) => trace.busy < STEADY)),
    rowOf("all", traces),
  ]);
});
