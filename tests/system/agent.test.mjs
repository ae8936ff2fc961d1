// The agent, from probes and NVML to the collector's results.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { Fleet, MASS, assertFails, needsRealTraces, realTraces, slotsOf, summary } from "./harness.mjs";
import * as peer from "./peer.mjs";
import { Agent, EAGER, Machine, RESTING, host, loopOf, needsStandins, until } from "./standin.mjs";

const ALONE = ["--min-cohort", "1"];
const KERNELS = ["gemm", "softmax", "add"];
const peakOf = (histogram) => histogram.sum.indexOf(Math.max(...histogram.sum));

/** Runs `body` with a fleet, a machine and its running agent. */
const withAgent = (gpus, settings, body, options = ALONE) => Fleet.running(options, async (fleet) => {
  const machine = new Machine(gpus);
  const agent = await new Agent(fleet, machine, settings).start();
  try {
    await body({ fleet, machine, agent });
  } finally {
    await machine.endAll();
    await agent.stop();
  }
});

async function resultsOf(fleet) {
  fleet.passDays(0.529);
  await fleet.json("collector", "--once");
  return fleet.json("export");
}

describe("penrose agent", { ...needsStandins, concurrency: 3 }, () => {
  test("real traces reach the results under the names that identify gives", needsRealTraces, () =>
    withAgent([RESTING, RESTING], EAGER, async ({ fleet, machine, agent }) => {
      const traces = ["qwen1.5-0.5b-h100", "vit-falconsai-h100"].map((name) => path.join(realTraces, `kineto/${name}.json.gz`));
      for (const [i, trace] of traces.entries()) await fleet.json("catalog", "add", `model ${i}`, trace);
      const names = (await fleet.json("identify", "--dir", fleet.dir, ...traces)).applications.map((a) => a.name);
      await Promise.all(traces.map((trace, gpu) => machine.launch(gpu, [machine.replayOf(trace), "windows=10"]).ended));
      await agent.finishDay();
      assert.deepEqual(summary(await resultsOf(fleet)), names.sort().map((name) => [name, "H100", 1]));
    }));

  test("every GPU reports once: traced, private, untraced, denied or idle", () => {
    const consumer = { name: "RTX_4090", major: 8, util: 0, memory: 0, power: 5, pids: "" };
    const gpus = [RESTING, { ...RESTING, name: "H200" }, { ...RESTING, name: "B200" }, { ...RESTING, name: "A100", util: 0 }, consumer];
    return withAgent(gpus, { ...EAGER, deny: ["top-secret"], private: ["hush*hush"] }, async ({ fleet, machine, agent }) => {
      await fleet.json("catalog", "add", "mine", fleet.trace("t.json", KERNELS));
      const replay = machine.replay(loopOf(KERNELS));
      const [open, hidden, , denied] = [
        machine.launch(0, [replay]), machine.launch(1, [replay, "hush-hush"]),
        machine.launch(2, [replay], { PENROSE_PROBE: "off" }),
        machine.launch(3, [replay, "top-secret"], { STANDIN_LOG: machine.file("denied.log") }),
      ];
      for (const child of [open, hidden]) await agent.awaitProcess(child, (p) => p.windows >= 12);
      assert.match((await agent.awaitProcess(denied, (p) => p.dormant)).dormant, /deny list/);
      assert.equal(machine.read("denied.log"), "");
      assert.match((await agent.run("status")).stdout, /is running[^]*no power|RTX_4090[^]*no nvlink: NVML: Not Supported[^]*, private/);

      const sent = await agent.finishDay();
      assert.deepEqual(sent.map((report) => report.kind), ["traced", "private", "untraced", "idle", "idle"]);
      assert.equal(new Set(sent.map((report) => report.period)).size, 1);
      const results = await resultsOf(fleet);
      assert.deepEqual(summary(results).map(([name]) => name), ["idle", "idle", "mine", "other", "untraced"]);
      const histogramsOf = (name, gpu) => results.applications.find((a) => a.name === name && a.gpu === gpu).histograms;
      for (const histograms of [histogramsOf("mine", "H100"), histogramsOf("untraced", "B200")]) {
        const counters = ["utilization", "memory_in_use", "power", "sm", "occupancy", "tensor", "dram", "nvlink", "confidential_mode"];
        assert.deepEqual(counters.map((name) => peakOf(histograms[name])), [9, 4, 6, 1, 2, 3, 4, 1, 0]);
        assert.equal(histograms.l2_hit_rate.measured_by, 0);
      }
      assert.equal(histogramsOf("untraced", "B200").time.measured_by, 0);
      const { speed } = sent[0].histograms;
      assert.equal(speed.rows.labels[Math.floor(speed.slots.findIndex(Boolean) / speed.labels.length)], "CUDA 13.0", "as NVML says");
      const idle = histogramsOf("idle", "RTX 4090");
      assert.deepEqual([idle.activity.sum, idle.power.measured_by, idle.dram.measured_by], [[0, 0, 0, 0, MASS], 1, 0]);
      assert.deepEqual(sent[0].histograms.time.slots, histogramsOf("mine", "H100").time.sum, "the log has what was sent");
      assert.deepEqual(slotsOf(results.applications.find((a) => a.name === "other")), peer.partsOf(sent[1]).fleet, "weighed by its time");
      assert.deepEqual(sent.map((report) => report.visible.reach_periods), [30, 1, 1, 1, 1]);
    });
  });

  test("a process that is not drawn never loads CUPTI, and keeps no thread", () =>
    withAgent([RESTING], { budget: 0, reading_seconds: 0.2 }, async ({ machine, agent }) => {
      const child = machine.launch(0, [machine.replay(loopOf(KERNELS))]);
      assert.equal((await agent.awaitProcess(child, (p) => p.dormant)).dormant, "it was not drawn");
      await until("the thread ends", () => fs.readdirSync(`/proc/${child.pid}/task`).length === 1);
      assert.doesNotMatch(fs.readFileSync(`/proc/${child.pid}/maps`, "utf8"), /cupti|penrose-ring/);
      assert.equal((await agent.finishDay())[0].kind, "untraced");
    }));

  test("the deny list also knows a process by its parent and its folder", () =>
    withAgent([RESTING], { ...EAGER, deny: ["my-launcher", "*/sealed-project/"] }, async ({ machine, agent }) => {
      fs.mkdirSync(machine.file("sealed-project"));
      const replay = machine.replay(loopOf(KERNELS));
      const start = (script, name) => machine.launch(0, ["-c", script, name, host, replay, "loops=1"], { FOLDER: machine.file("sealed-project") }, "sh").ended;
      await start('"$@"; true', "my-launcher");
      await start('cd "$FOLDER"; exec "$@"', "sh");
      await start('"$@"; true', "sh");
      const processes = await until("all have ended", () => agent.status().processes.length === 3 && agent.status().processes);
      assert.deepEqual(processes.map((p) => /deny list/.test(p.dormant)), [true, true, false]);
    }));

  test("the ranks of a job are drawn together", () =>
    withAgent([RESTING], { budget: 0.0055, reading_seconds: 0.2 }, async ({ machine, agent }) => {
      const replay = machine.replay(loopOf(KERNELS));
      const verdicts = new Set();
      for (let job = 0; verdicts.size < 2; ++job) {
        const ranks = [0, 1, 2].map(() => machine.launch(0, [replay, "loops=1"], job % 2 ? { SLURM_JOB_ID: job } : { WORLD_SIZE: 3, LOCAL_WORLD_SIZE: 1, MASTER_ADDR: `node${job}` }));
        const found = await Promise.all(ranks.map((rank) => agent.awaitProcess(rank, (p) => !p.connected)));
        assert.equal(new Set(found.map((p) => p.dormant)).size, 1);
        verdicts.add(found[0].dormant);
      }
    }));

  test("reports survive a restart and an outage, go at their own times, and count once", () =>
    withAgent(Array(6).fill(RESTING), EAGER, async ({ fleet, machine, agent }) => {
      const child = machine.launch(0, [machine.replay(loopOf(KERNELS))], { PENROSE_PRIVATE: "1" });
      await agent.awaitProcess(child, (p) => p.windows >= 5);
      assertFails(await agent.run(), /another agent is running/);
      assert.equal(await agent.stop(), 0);
      await machine.endAll();
      const [draft] = await agent.reports();
      assert.deepEqual([draft.state, draft.kind], ["draft", "private"]);

      await fleet.stop("relay");
      fleet.passDays(0.501);
      await agent.start();
      const times = (await agent.awaitReports("waiting", 6)).map((report) => Date.parse(report.time) / 1000);
      assert.ok(Math.max(...times) - Math.min(...times) > 600);
      for (const time of times) assert.equal(Math.floor(time / 86400), draft.period + 1);
      fleet.passDays(0.9);
      await until("all have been tried", async () => (await agent.reports()).filter((report) => report.problem).length === 6);
      await agent.stop("SIGKILL");

      await fleet.start("relay", fleet.servers.relay.port);
      await agent.start();
      await until("all are sent", async () => {
        fleet.passDays(0.002);
        return (await agent.reports()).filter((report) => report.state === "sent").length === 6;
      });
      assert.deepEqual(summary(await resultsOf(fleet)), [["idle", "H100", 5], ["other", "any", 1]]);
      for (const name of ["state", "state/spool.db"]) assert.equal(fs.statSync(machine.file(name)).mode & 0o077, 0);
    }));

  test("a pause stops tracing and sending, and what then expires is counted", () =>
    withAgent([RESTING], EAGER, async ({ fleet, machine, agent }) => {
      const replay = machine.replay(loopOf(KERNELS));
      await agent.awaitProcess(machine.launch(0, [replay]), (p) => p.windows >= 2);
      await agent.run("pause");
      assertFails(await fleet.run("submit", "--dir", agent.file, fleet.trace("t.json", KERNELS)), /reporting is paused/);
      await until("it has paused", () => agent.log.includes("paused"));
      const late = machine.launch(0, [replay], { STANDIN_LOG: machine.file("late.log") });
      await agent.awaitProcess(late, (p) => p.connected);
      fleet.passDays(1.48);
      await agent.awaitReports("waiting", 1);
      const { period } = agent.status();
      fleet.passDays(2);
      await until("the agent has seen the time", () => agent.status().period >= period + 2);
      assert.deepEqual((await agent.reports()).map((report) => [report.state, report.attempts]), [["waiting", 0]]);
      assert.equal(machine.read("late.log"), "");
      await agent.run("resume");
      await agent.awaitProcess(late, (p) => p.kernels > 0);
      await agent.awaitReports("expired", 1);
      assert.match(agent.log, /lost the report of GPU-00ab.*its period has closed/);
      assert.equal(JSON.parse((await agent.run("status", "--json")).stdout).reports.expired, 1);
    }));

  test("PM sampling replaces GPM, and GPM returns where it is refused", async () => {
    for (const [failure, dram, hasL2] of [["", 1, true], ["cuptiPmSamplingEnable:35", 4, false]]) {
      await withAgent([RESTING], { ...EAGER, pm_sampling: true }, async ({ machine, agent }) => {
        await agent.stop();
        agent.env.STANDIN_FAIL = failure;
        machine.launch(0, [machine.replay(loopOf(KERNELS))], { PENROSE_PROBE: "off" });
        await agent.start();
        await until("it has sampled", () => {
          const [{ counters, missing }] = agent.status().gpus;
          return counters.includes("dram") && (hasL2 ? counters.includes("l2_hit_rate") : /needs root/.test(missing.l2_hit_rate));
        });
        await agent.stop();
        const [{ histograms }] = await agent.reports();
        assert.equal(histograms.dram.slots[dram], MASS);
        assert.equal(histograms.l2_hit_rate.slots[5], hasL2 ? MASS : 0);
      });
    }
  });

  test("wrong settings and a missing driver are named", async () => {
    const fleet = await Fleet.create("--layout", "compact");
    for (const [settings, cause] of [
      [{ budget: 2 }, /"budget" is 2; it must be from 0 to 1/], [{ budget: "0.1%" }, /"budget" must be a number/],
      [{ deny: "x" }, /"deny" must be a list of strings/], [{ allow: ["user:no such"] }, /there is no user/],
      [{ pm_sampling: 1 }, /must be true or false/], [{ socket: "s".repeat(200) }, /over 107 bytes/],
    ]) assertFails(await new Agent(fleet, new Machine(), settings).run(), cause);
    assertFails(await new Agent(fleet, new Machine([])).run(), /NVML does not start: Driver Not Loaded/);
    assertFails(await new Agent(fleet, new Machine()).run("stop"), /actions are status, log, pause, resume, update, report and trace/, 2);
  });
});
