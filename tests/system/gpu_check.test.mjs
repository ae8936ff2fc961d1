// The driver of `./dev gpu-check`, against the stand-ins. This says nothing about a GPU.
import assert from "node:assert/strict";
import path from "node:path";
import { describe, test } from "node:test";
import { program, root } from "./harness.mjs";
import { Machine, needsStandins } from "./standin.mjs";

const WORKLOADS = path.join(root, "tests/system/standin_workloads.mjs");

async function check(names, env = {}, workloads = WORKLOADS) {
  const machine = new Machine();
  const result = await machine.execute("python3", [
    "-B", "-m", "gpu_check", "--penrose", program, "--workloads", workloads, "--out", machine.folder,
    "--rounds", "3", ...names.flatMap((name) => ["--only", name]),
  ], { PYTHONPATH: path.join(root, "scripts"), PENROSE: program, TMPDIR: machine.folder, ...env });
  return { ...result, results: JSON.parse(machine.read("results.json") || "null") };
}

describe("gpu-check", needsStandins, () => {
  test("passes where all is well", async () => {
    const { status, stdout, stderr, results } = await check(["known_launches", "torch_profiler", "counters", "models"]);
    assert.equal(status, 0, stdout + stderr);
    assert.equal(results.torch_profiler.kernels, 30);
    assert.equal(results.counters.gpu.values.power, 65);
    assert.equal(results.models.traces["timm-efficientnet_b0.json.gz"].kernels, 3);
    assert.match(results.models.traces["torchvision-resnet50.json.gz"].skipped, /no torchvision/);
  });

  test("finds a planted slowdown, and puts it down to the residue", async () => {
    const { status, stdout, stderr, results } = await check(["slowdown"], { STANDIN_SLOWDOWN: 0.25 });
    assert.equal(status, 0, stdout + stderr);
    const { residue, window_cost: windowCost } = results.slowdown.costs;
    assert.ok(Math.abs(residue - 0.25) < 1e-9 && windowCost < 1e-9, stdout);
  });

  test("fails on one missing kernel, a dormant probe, or no PyTorch", async () => {
    const short = await check(["known_launches"], { STANDIN_SHORTFALL: 1 });
    assert.deepEqual([short.status, short.results.known_launches.failures[0]], [1, "kernels: 99, not 100"]);
    assert.match((await check(["known_launches"], { STANDIN_VERSION: 130000 })).stdout, /FAIL trouble: .*13\.0 before Update 1/);
    assert.match((await check([], {}, "/bin/false")).stderr, /needs a GPU and PyTorch/);
  });
});
