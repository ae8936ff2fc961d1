import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assertFails, needsRealTraces, newFolder, parsed, realTraces, run, shownIn, writeTrace } from "./harness.mjs";

const SMALL = ["--gpus", "600", "--apps", "8", "--load", "0.8", "--budget", "0.0001", "--residue", "0", "--models", "H100"];

test("a simulation says what it is, in text, in JSON and on its page", async () => {
  const page = path.join(newFolder(), "page.html");
  const report = parsed(await run(["simulate", ...SMALL, "--json", "--html", page]));
  assert.deepEqual([report.simulated, report.encrypted], [true, false]);
  assert.ok(report.attribution_accuracy > 0.99 && report.hours_to_coverage < 24 && report.named_share > 0.3);
  assert.ok(Math.abs(Object.values(report.gpu_time).reduce((a, b) => a + b) - 1) < 1e-9);
  const shown = await shownIn(page);
  assert.equal(shown.match(/<canvas/g).length, 4);
  for (const text of [shown, (await run(["simulate", ...SMALL])).stdout]) {
    assert.match(text, /6 made-up applications and 2 synthetic variations.*Encryption was skipped/);
  }
});

test("a fleet that shows nothing has nulls, not made-up figures", async () => {
  const options = ["simulate", "--gpus", "1", "--apps", "3", "--load", "0.000001"];
  const page = path.join(newFolder(), "page.html");
  const report = parsed(await run([...options, "--json", "--html", page]));
  assert.deepEqual([report.attribution_accuracy, report.hours_to_coverage, report.named_share], [null, null, null]);
  assert.doesNotMatch(await shownIn(page), /NaN|undefined/);
  assert.match((await run(options)).stdout, /no GPU had work/);
});

test("wrong options and traces are named", async () => {
  for (const [option, value] of [["--load", "10%"], ["--load", "0"], ["--budget", "-1"], ["--apps", "0"], ["--models", "H100,abacus"], ["--period", "1s"]]) {
    assertFails(await run(["simulate", option, value]), new RegExp(option), 2);
  }
  const folder = newFolder();
  const empty = writeTrace(path.join(folder, "empty.json"), []);
  assertFails(await run(["simulate", empty]), /empty\.json/);
  writeTrace(path.join(folder, "good.json"), ["gemm", "relu"]);
  const result = await run(["simulate", folder, ...SMALL, "--json"]);
  assert.deepEqual(parsed(result).workloads, { originals: 1, unused_originals: 0, synthetic_variations: 7, traces: 1 });
  assert.match(result.stderr, /empty\.json/);
  fs.rmSync(folder, { recursive: true });
});

test("real traces and their variations are told apart", needsRealTraces, async () => {
  const report = parsed(await run(["simulate", realTraces, "--gpus", "5000", "--apps", "150", "--residue", "0", "--json"]));
  assert.ok(report.workloads.originals > 40);
  assert.ok(report.attribution_accuracy > 0.97, String(report.attribution_accuracy));
  assert.equal(report.attribution.merged_applications, 0);
});
