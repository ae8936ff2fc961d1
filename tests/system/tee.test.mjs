import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assertFails, needsRealTraces, newFolder, parsed, realTraces, run, shownIn, writeTrace } from "./harness.mjs";

const tee = (...args) => run(["tee", ...args]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** Made apart from the product's readers. Only the last column of these tables is ever quoted. */
function totalsOf(file) {
  const [header, ...rows] = fs.readFileSync(file, "utf8").trim().split("\n");
  const at = header.split(",").findIndex((name) => /^(Kernel )?Start/.test(name));
  const work = rows.map((row) => ({ start: Number(row.split(",")[at]), duration: Number(row.split(",")[at + 1]), row }));
  const timeOf = (wanted) => sum(work.filter(({ row }) => wanted(row)).map(({ duration }) => duration));
  return {
    span: Math.max(...work.map(({ start, duration }) => start + duration)) - Math.min(...work.map(({ start }) => start)),
    kernels: timeOf((row) => !row.includes("[CUDA")),
    copies: timeOf((row) => row.includes("[CUDA memcpy")),
  };
}

test("compare is exact on every real pair, and predict says where it cannot predict", needsRealTraces, async () => {
  const folder = path.join(realTraces, "nsys-csv");
  const names = fs.readdirSync(folder).filter((name) => name.includes("-ccoff"));
  assert.ok(names.length >= 14);
  for (const name of names) {
    const files = [name, name.replace("-ccoff", "-ccon")].map((file) => path.join(folder, file));
    const [off, on] = files.map(totalsOf);
    const result = parsed(await tee("compare", ...files, "--json"));
    assert.deepEqual(result.slowdown,
      { span: on.span / off.span, kernels: on.kernels / off.kernels, copies: off.copies ? on.copies / off.copies : null }, name);
    assert.deepEqual(["off_ns", "on_ns", "added_ns"].map((key) => sum(Object.values(result.parts).map((part) => part[key]))),
      [off.span, on.span, on.span - off.span]);
    assert.deepEqual(result.warnings, [], name);
    const isUnified = name.endsWith("-uvm.csv");
    assert.equal(result.parts.unified_memory.added_ns > 0, isUnified);
    assert.equal(/cannot be predicted: it uses unified memory/.test((await tee("predict", files[0])).stdout), isUnified);
  }
});

test("a calibrated preset is saved and then used", async () => {
  const folder = newFolder();
  const kernels = ["gemm"];
  const [off, on] = [100, 150].map((time) => writeTrace(path.join(folder, `${time}.json`), kernels, time));
  const preset = path.join(folder, "mine.json");
  assert.match((await tee("calibrate", off, on, off, on, "--out", preset)).stdout, /kernel_factor +1\.5\n[^]*Mean error/);
  assert.equal(parsed(await tee("predict", off, "--preset", preset, "--json")).predicted.kernel_ns, 30 * 150_000);
  assert.match((await tee("compare", off, on)).stdout, /kernels 1\.50x/);
  assert.match((await tee("predict", off)).stdout, /in a range of .*preset h100/);
  assert.match((await tee("presets")).stdout, /^b300: /m);
  assertFails(await tee("calibrate", off, on, "--out", on), /would overwrite/, 2);
  for (const command of [["tee", "ddp"], ["tee", "ddp", "--parameters"], ["simulate"]]) {
    assertFails(await run([...command, on, "--html", on]), /would overwrite/, 2);
  }
  assertFails(await tee("calibrate", on, off), /no slower[^]*no pair is left/);
});

test("ddp plots its sweep, and a file's name stays text", async () => {
  const folder = newFolder();
  const list = path.join(folder, "<img src=x>.txt");
  fs.writeFileSync(list, "4096x4096\n".repeat(20));
  const page = path.join(folder, "page.html");
  const options = ["ddp", "--parameters", list, "--compute-ms", "300", "--preset", "paper", "--gpus", "4,2"];
  const report = parsed(await tee(...options, "--json", "--html", page));
  assert.deepEqual([report.model.parameters, report.model.compute_ns], [20 * 4096 * 4096, 3e8]);
  assert.deepEqual(report.recommendations.map((advice) => advice.gpus), [2, 4]);
  const shown = await shownIn(page);
  assert.match(shown, /<canvas/);
  assert.match(shown, />Sealing</);
  assert.doesNotMatch(shown, /<img|NaN|undefined/);
  for (const text of [shown, (await tee(...options)).stdout]) {
    assert.match(text, new RegExp(`On 4 GPUs, set bucket_cap_mb=${report.recommendations[1].bucket_cap_mb}:`));
  }
});

test("wrong usage is named", async () => {
  for (const [args, cause] of [
    [["ddp"], /only one of them/], [["ddp", "a.json", "--model", "gpt2"], /only one of them/],
    [["ddp", "--model", "gpt5"], /there are resnet18/], [["ddp", "--model", "gpt2", "--gpus", "2.5"], /whole numbers/],
    [["ddp", "--model", "gpt2", "--bucket-cap-mb", ""], /--bucket-cap-mb/], [["calibrate", "a.csv"], /pairs/],
    [["calibrate", "--aes", "--gpus", "4"], /go with --slowdowns/], [["compare", "-", "-"], /only once/],
    [["calibrate", "--model", "gpt2", "--gpus", "4", "--slowdowns", "25=3"], /two different caps/],
  ]) assertFails(await tee(...args), cause, 2);
  assertFails(await tee("predict", "missing.csv"), /missing\.csv/);
});
