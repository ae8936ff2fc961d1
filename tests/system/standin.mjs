// Runs the real probe and agent against stand-ins for NVIDIA's driver, CUPTI and NVML.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execute, newFolder, program, run } from "./harness.mjs";

const build = path.resolve(program, "../..");
export const standins = path.join(build, "standin");
export const helpers = path.join(build, "lib/penrose");
export const host = path.join(standins, "standin_host");
export const probe = path.join(helpers, "libpenrose_probe.so");
export const needsStandins = {
  skip: !fs.existsSync(host) && "the stand-ins need NVIDIA's headers, from a CUDA toolkit or micromamba",
};

export const H100 = { name: "H100", major: 9, util: 95, memory: 45, power: 65, nvlink: 100000, gpm: 15, cc: 0, pids: "" };
// Shows no utilisation while NVML lists no process, which an agent would take for untraced work.
export const RESTING = { ...H100, rests: true };
// Ten windows a second, for every process.
export const EAGER = { budget: 1, residue: 0, reading_seconds: 0.2 };

/** A synthetic loop: `names` one after another, each for half of `microseconds`. */
export const loopOf = (names, microseconds = 100, more = {}) =>
  names.map((name, i) => ({ name, start: 1000 * i * microseconds, duration: 500 * microseconds, ...more }));

export async function until(what, condition, seconds = 120) {
  for (const end = Date.now() + 1000 * seconds; Date.now() < end; await sleep(30)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail(`gave up waiting until ${what}`);
}

export class Machine {
  folder = newFolder();
  #files = 0;
  #children = [];

  constructor(gpus = [H100], libraries = standins) {
    this.gpus = gpus.map((gpu) => ({ ...gpu }));
    this.update();
    this.env = {
      PATH: process.env.PATH, LD_LIBRARY_PATH: `${libraries}:${standins}`, CUDA_MPS_PIPE_DIRECTORY: this.folder,
      STANDIN_NVML: this.file("nvml"), STANDIN_LOG: this.file("cupti.log"),
      PENROSE_SOCKET: this.file("socket"), PENROSE_PROBE_LOG: this.file("probe.log"),
    };
  }

  file(name) { return path.join(this.folder, name); }
  read(name) { return fs.existsSync(this.file(name)) ? fs.readFileSync(this.file(name), "utf8") : ""; }

  /** Tells NVML of changes to `gpus`. */
  update() {
    const shown = this.gpus.map(({ rests, ...gpu }) => (rests && !gpu.pids ? { ...gpu, util: 0 } : gpu));
    const lines = shown.map((gpu) => `${Object.entries(gpu).map((entry) => entry.join("=")).join(" ")}\n`);
    fs.writeFileSync(this.file("nvml.new"), lines.join(""));
    fs.renameSync(this.file("nvml.new"), this.file("nvml"));
  }

  #writeReplay(text) {
    const file = this.file(`replay${++this.#files}`);
    fs.writeFileSync(file, text);
    return file;
  }

  replay(work) {
    return this.#writeReplay(work.map(({ type = "K", start, duration, device = 0, stream = 7, amount = 6, graph = 0, name }) =>
      `${type} ${start} ${duration} ${device} ${stream} ${amount} 128 32 1001 ${graph} ${name}\n`).join(""));
  }

  replayOf(trace) {
    return this.#writeReplay(execFileSync(path.join(standins, "make_replay"), [trace], { maxBuffer: 1 << 28 }));
  }

  penrose(args, env = {}) { return run(args, { env: { ...this.env, ...env } }); }
  execute(file, args, env = {}) { return execute(file, args, { env: { ...this.env, ...env } }); }

  /** Starts a program that has the probe. NVML lists it on `gpu` until it ends. */
  launch(gpu, args, env = {}, file = host) {
    const child = spawn(file, args, {
      env: { ...this.env, CUDA_INJECTION64_PATH: probe, PENROSE_WAIT_MS: "30000", STANDIN_FIRST_GPU: gpu, ...env },
    });
    this.#children.push(child);
    const list = (pids) => {
      this.gpus[gpu].pids = pids.join(",");
      this.update();
    };
    const listed = () => this.gpus[gpu].pids.split(",").filter(Boolean);
    list([...listed(), child.pid]);
    const texts = [child.stdout, child.stderr].map(async (stream) => (await stream.toArray()).join(""));
    const ended = once(child, "close").then(async ([code, signal]) => {
      list(listed().filter((pid) => Number(pid) !== child.pid));
      return { status: code ?? signal, stdout: await texts[0], stderr: await texts[1] };
    });
    return Object.assign(child, { ended });
  }

  endAll() {
    for (const child of this.#children) child.kill("SIGKILL");
    return Promise.all(this.#children.map((child) => child.ended));
  }
}

/** `penrose agent` on a Machine, as part of a Fleet. */
export class Agent {
  log = "";

  constructor(fleet, machine, settings = {}) {
    Object.assign(this, { fleet, machine, file: fleet.file(`agent/${path.basename(machine.folder)}.toml`) });
    const all = { state: machine.file("state"), ...settings };
    const lines = Object.entries(all).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    fs.writeFileSync(this.file, `${fleet.read("agent/agent.toml")}\n${lines.join("")}`);
    this.env = { ...fleet.env, ...machine.env, PENROSE_DIR: this.file };
  }

  async start() {
    const from = this.log.length;
    this.child = spawn(program, ["agent"], { env: this.env });
    this.closed = once(this.child, "close");
    this.child.stderr.on("data", (data) => (this.log += data));
    await until("the agent listens", () => {
      assert.equal(this.child.exitCode, null, this.log);
      return this.log.includes("listening on", from);
    });
    return this;
  }

  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return (await this.closed)[0];
  }

  run(...args) { return run(["agent", ...args], { env: this.env }); }
  async reports() { return JSON.parse((await this.run("log", "--json")).stdout).reports; }
  status() { return JSON.parse(this.machine.read("state/status.json")); }

  /** Waits until the agent's account of `child` meets `condition`, and returns it. */
  awaitProcess(child, condition) {
    return until(`a process has ${condition}`, () => this.status().processes.find((p) => p.pid === child.pid && condition(p)));
  }

  awaitReports(state, count) {
    return until(`${count} reports are ${state}`, async () => {
      const found = (await this.reports()).filter((report) => report.state === state);
      return found.length >= count && found;
    });
  }

  /** From noon to the next day's last hour, when the reports of the first day have all gone. */
  async finishDay(count = this.machine.gpus.length) {
    const before = (await this.reports()).filter((report) => report.state === "sent").length;
    this.fleet.passDays(0.501);
    await this.awaitReports("waiting", count);
    this.fleet.passDays(0.97);
    return this.awaitReports("sent", before + count);
  }
}
