#!/usr/bin/env node
// Answers for scripts/gpu_check/workloads.py, with the stand-in host in place of PyTorch.
// $STANDIN_SHORTFALL launches that many kernels fewer than it claims. $STANDIN_SLOWDOWN is what
// the probe is said to add to a step's time.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Machine, host, loopOf } from "./standin.mjs";

const [answerFile, name, argument] = process.argv.slice(2);
const answer = (content) => fs.writeFileSync(answerFile, JSON.stringify(content));
const inTurn = (work) => work.map((item, i) => ({ start: 10000 * i, duration: 5000, ...item }));
const play = (work) => execFileSync(host, [new Machine().replay(inTurn(work)), "loops=1"]);
const repeated = (count, item) => Array(count).fill(item);
const STEP = ["gemm", "softmax", "add"].map((kernel) => ({ name: kernel }));
const MARKER = { name: "spin_kernel" };

const workloads = {
  describe: () => answer({ gpu: "stand-in", packages: { timm: "stand-in" } }),
  known() {
    play([
      ...repeated(100 - Number(process.env.STANDIN_SHORTFALL ?? 0), { name: "sin_kernel" }),
      ...repeated(20, { name: "cos_kernel", graph: 1 }), ...repeated(3, { type: "H", name: "copy", amount: 999 }),
      ...repeated(2, { type: "R", name: "known" }), MARKER,
    ]);
    answer({ kernels: 100, graph_kernels: 20, ranges: 2, copies: [["Memcpy HtoD", 999, 3]], spin_us: 5, result: 1 });
  },
  marked() {
    const work = [MARKER, ...repeated(10, STEP).flat(), MARKER];
    play(work);
    const args = { grid: [6, 1, 1], block: [128, 1, 1], "registers per thread": 32, "shared memory": 1001 };
    const traceEvents = work.map((kernel, i) => ({ ph: "X", cat: "kernel", ...kernel, pid: 0, tid: 7, ts: 10 * i, dur: 5, args }));
    if (argument) fs.writeFileSync(argument, JSON.stringify({ traceEvents }));
    answer({});
  },
  async load() {
    answer({});
    await sleep(600_000);
  },
  async steps() {
    const replay = new Machine().replay(loopOf(["gemm"], 1000));
    const connection = net.connect(argument);
    const step = 1e6 * (1 + (process.env.CUDA_INJECTION64_PATH ? Number(process.env.STANDIN_SLOWDOWN ?? 0) : 0));
    let child;
    for await (const order of readline.createInterface(connection)) {
      child ??= spawn(host, [replay, "loops=1", "synchronize", "linger"]);
      const start = Date.now();
      await sleep(20);
      const turn = { start_ns: 1e6 * start, end_ns: 1e6 * Date.now(), steps_ns: { sleeping: [step] } };
      connection.write(`${JSON.stringify(order === "turn" ? turn : 1)}\n`);
    }
    child?.stdin.end();
    if (child) await once(child, "close");
  },
  model() {
    play(STEP);
    answer({});
  },
};
await workloads[name]();
