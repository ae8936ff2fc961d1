import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import zlib from "node:zlib";

import { assertFails, MASS, needsRealTraces, newFolder, parsed, program, realTraces, run, slotsOf, summary, times, writeTrace } from "./harness.mjs";

const exactDemo = async (...args) => parsed(await run(["demo", ...args, "--epsilon", "off", "--json", "--out", newFolder()]));

const EIGHT = [
  "kineto/dlrm-rank0.json", "kineto/hta-alexnet.json.gz", "kineto/qwen1.5-0.5b-h100.json.gz",
  "kineto/resnet50-tbplugin-run5-w0.json.gz", "kineto/sglang-qwen3-8b-decode.json.gz", "ncu-csv/op-dropout.csv",
  "nsys-csv/polybench-gramschmidt-ccoff.csv", "nsys-sqlite/nsysai-mfu-2gpu-before.sqlite",
].map((file) => path.join(realTraces, file));

async function clearSums(files, reports) {
  const sums = [];
  for (const file of files) sums.push(times(reports, slotsOf(parsed(await run(["preview", file, "--json"])).standard)));
  return sums;
}

test("without traces, it runs workloads that every output calls synthetic", async () => {
  const out = path.join(newFolder(), "new/folder");
  const result = await run(["demo", "--gpus", "12", "--min-cohort", "2", "--epsilon", "off", "--out", out]);
  assert.equal(result.status, 0, result.stderr);
  assert.match(result.stdout, /synthetic-llm-training +H100 +2 [^]*figures are made up/);
  assert.match(result.stderr, /\[#+\] 12\/12/);
  assert.equal(JSON.parse(fs.readFileSync(path.join(out, "report.json"))).synthetic, true);
  assert.match(fs.readFileSync(path.join(out, "report.html"), "utf8"), /<title>[^<]*synthetic/);
  assert.match(fs.readFileSync(path.join(out, "report.csv"), "utf8"), /^"synthetic-/m);
});

test("a folder's traces are grouped, named by file, and held to the minimum cohort", async () => {
  const folder = newFolder();
  writeTrace(path.join(folder, "a.pt.trace.json"), ["x", "y"]);
  writeTrace(path.join(folder, "b.json"), ["x", "y"], 9);
  writeTrace(path.join(folder, "c.json"), []);
  writeTrace(path.join(folder, "other.json"), ["z"]);
  fs.writeFileSync(path.join(folder, "notes.txt"), "not a trace");
  assert.deepEqual(summary(await exactDemo(folder, "--gpus", "8", "--min-cohort", "2")),
    [["a", "H100", 4], ["idle", "H100", 2], ["other (2)", "H100", 2]]);
  const strict = await exactDemo(folder, "--gpus", "7", "--min-cohort", "4");
  assert.deepEqual(summary(strict), [["a", "H100", 4]]);
  assert.match(strict.note, /withheld 3 reports/);
});

test("named and weighed traces give one application's speed by driver, and its libraries", async () => {
  const folder = newFolder();
  const before = writeTrace(path.join(folder, "before.json"), ["nvjet_tst_256x128_TNT", "own"], 50, { cuda_driver_version: 12090 });
  const after = writeTrace(path.join(folder, "after.json"), ["own_v2"], 100, { cuda_driver_version: 13000 });
  const { applications: [both, ...rest], fleet } = await exactDemo(
    "--name", `a=${before}`, "--name", `a=${after}`, "--weight", `${after}=3`, "--gpus", "8", "--min-cohort", "2");
  assert.deepEqual([both.name, both.reports, rest], ["a", 8, []]);
  assert.deepEqual(both.speed_by_driver.map(({ driver, share, launches_per_s: rate }) => [driver, share, Math.round(rate / 100)]),
    [["CUDA 12.8 or 12.9", 0.25, 101], ["CUDA 13.0", 0.75, 51]]);
  assert.deepEqual([both.time_by_library.cuBLAS, fleet.time_by_family["cuBLAS/gemm 256x128"], fleet.launches_per_s], [0.125, 0.125, null]);
  const { stdout } = await run(["demo", "--name", `a=${before}`, "--name", `a=${after}`, "--gpus", "2", "--single-organisation", "--out", newFolder()]);
  assert.match(stdout, /of a \(H100\), by driver: 10084 under CUDA 12.8 or 12.9; 5085 under CUDA 13.0/);
  for (const [args, cause] of [[["--name", before], /NAME=TRACE/], [["--name", `other=${before}`], /reserved/], [[before, "--weight", "before=-1"], /above 0/]]) {
    assertFails(await run(["demo", ...args]), cause, 2);
  }
});

test("families and libraries are those of analyze, and what a trace lacks is not zero", needsRealTraces, async () => {
  const alone = (file) => exactDemo(path.join(realTraces, file), "--gpus", "1", "--min-cohort", "1");
  for (const file of ["kineto/vllm-decode-graph.json.gz", "kineto/dlrm-rank0.json"]) {
    const [{ fleet }, analysis] = [await alone(file), parsed(await run(["analyze", path.join(realTraces, file), "--json"]))];
    for (const [key, rows] of [["family", analysis.families], ["library", analysis.libraries]]) {
      const total = rows.reduce((sum, row) => sum + row.kernel_ns, 0);
      for (const row of rows) assert.ok(Math.abs(fleet[`time_by_${key}`][row[key]] - row.kernel_ns / total) < 1 / MASS, row[key]);
    }
    assert.equal(fleet.time_by_precision.fp4 > 0.5, file.includes("vllm"));
  }
  const { fleet, applications: [untimed] } = await alone("ncu-csv/attention-bert-flashattn.csv");
  for (const pool of [fleet, untimed]) {
    assert.deepEqual([pool.time_by_class, pool.time_by_class_error, pool.time_by_family, pool.histograms.time.share, pool.launches_per_s], [{}, {}, {}, [], null]);
  }
});

test("an interrupted demo leaves no keys behind", async () => {
  const TMPDIR = newFolder();
  const child = spawn(program, ["demo", "--gpus", "100000", "--out", newFolder()], { env: { ...process.env, TMPDIR } });
  const closed = once(child, "close");
  while (fs.readdirSync(TMPDIR).length === 0 && child.exitCode === null) await sleep(10);
  child.kill("SIGINT");
  assert.deepEqual([(await closed)[0], fs.readdirSync(TMPDIR)], [1, []]);
});

test("eight real applications come out with 50 reports each, slot for slot", needsRealTraces, async () => {
  const { applications } = await exactDemo(...EIGHT, "--gpus", "400");
  assert.deepEqual(applications.map((application) => application.reports), Array(8).fill(50));
  const byFile = EIGHT.map((file) => applications.find((application) => path.basename(file).startsWith(application.name)));
  assert.deepEqual(byFile.map(slotsOf), await clearSums(EIGHT, 50));

  // One histogram again, straight from the file.
  const { edges_ns: edges, share } = byFile[2].histograms.kernel_duration;
  const durations = JSON.parse(zlib.gunzipSync(fs.readFileSync(EIGHT[2]))).traceEvents
    .filter((event) => event.cat === "kernel").map((event) => Math.round(1000 * event.dur));
  share.forEach((found, i) => {
    const launches = durations.filter((ns) => edges[i] <= ns && ns < edges[i + 1]).length;
    assert.ok(Math.abs(found - launches / durations.length) < 1 / MASS, `bin ${i}`);
  });
});

test("with an empty catalog, the second period has the same eight under random ids", needsRealTraces, async () => {
  const { applications } = await exactDemo(...EIGHT, "--gpus", "32", "--min-cohort", "4", "--discover");
  for (const application of applications) assert.match(application.name, /^app-[0-9a-f]{12}$/);
  assert.equal(new Set(applications.map((application) => application.name)).size, 8);
  assert.deepEqual(applications.map(slotsOf).sort(), (await clearSums(EIGHT, 4)).sort());
});
