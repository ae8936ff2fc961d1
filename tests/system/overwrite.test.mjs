// No command replaces a trace, a key or a database with its output.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertFails, Fleet, newFolder, outputOf, program, run, writeTrace } from "./harness.mjs";

const fleet = await Fleet.create();
// This makes the collector's database.
await fleet.json("export");
const trace = fleet.trace("trace.json", ["sgemm", "softmax"]);
const newFile = (name) => path.join(newFolder(), name);

/** Each takes the name of the file to write as its next argument. */
const REPORTS = [
  ["analyze", trace, "--html"],
  ["analyze", trace, "--csv"],
  ["analyze", trace, "--table", "stragglers", "--csv"],
  ...["sqlite", "csv", "perfetto"].map((format) => ["convert", trace, "--to", format, "--out"]),
  ["tee", "ddp", "--model", "gpt2", "--html"],
  ["diff", trace, trace, "--html"],
  ["tee", "predict", trace, "--html"],
  ["tee", "compare", trace, trace, "--html"],
  ["tee", "calibrate", trace, fleet.trace("slower.json", ["sgemm", "softmax"], 8), "--out"],
  ["simulate", "--gpus", "20", "--apps", "2", "--periods", "1", "--html"],
  ["export", "--format", "json", "--out"],
  ["export", "--format", "csv", "--out"],
  ["export", "--format", "csv", "--table", "applications", "--out"],
  ["export", "--format", "html", "--out"],
];
const record = (file) => run(["run", "--output", file, "--", "true"]);

async function assertRefuses(write, file) {
  const before = fs.readFileSync(file);
  const result = await write();
  assertFails(result, /would overwrite/, 2);
  assert.ok(result.stderr.includes(file), result.stderr);
  assert.deepEqual(fs.readFileSync(file), before);
}

test("a trace, a key or a database is refused by name, and through any link", async () => {
  const [symbolic, hard, table] = [newFile("symbolic.html"), newFile("hard.csv"), newFile("trace.csv")];
  fs.symlinkSync(trace, symbolic);
  fs.linkSync(trace, hard);
  fs.writeFileSync(table, "index,kernelname,beginns,endns\r\n0,sgemm,1,2\r\n");
  for (const file of [trace, symbolic, hard, table, fleet.file("collector/tls.key"), fleet.file("collector/collector.db")]) {
    for (const command of REPORTS) await assertRefuses(() => fleet.run(...command, file), file);
    await assertRefuses(() => record(file), file);
  }
});

test("a forgotten name costs no trace, and is refused before the traces are read", async () => {
  for (const command of [["analyze", "--html"], ["analyze", "--csv"], ["tee", "ddp", "--html"], ["simulate", "--html"]]) {
    await assertRefuses(() => run([...command, trace, "/no/such/trace.json"]), trace);
  }
});

test("nor is a database that the command has just made, its other output, or what standard output holds", async () => {
  const fresh = await Fleet.create();
  assertFails(await fresh.run("export", "--format", "json", "--out", fresh.file("collector/collector.db")), /would overwrite/, 2);
  const file = newFile("same");
  assertFails(await run(["analyze", trace, "--html", file, "--csv", `${path.dirname(file)}/./same`]), /the same file/, 2);
  fs.writeFileSync(file, "kept\n");
  await outputOf("sh", ["-c", '"$0" analyze "$1" --html /dev/stdout >> "$2"', program, trace, file]);
  assert.match(fs.readFileSync(file, "utf8"), /^kept\n<!doctype/i);
});

test("an empty file, an earlier report of the kind and standard output may be written", async () => {
  for (const command of REPORTS) {
    const file = newFile("report");
    fs.writeFileSync(file, "");
    await fleet.json(...command, file);
    fs.appendFileSync(file, "earlier");
    await fleet.json(...command, file);
    assert.doesNotMatch(fs.readFileSync(file, "utf8"), /^$|earlier$/);
  }
  const page = await outputOf("sh", ["-c", '"$0" analyze "$1" --html /dev/stdout | cat', program, trace]);
  assert.match(page, /^<!DOCTYPE html>/);
});

test("an earlier recording is a trace, and so is one that was cut short", async () => {
  const file = newFile("run.json");
  assert.equal((await record(file)).status, 0);
  await assertRefuses(() => record(file), file);
  fs.renameSync(file, `${file}.partial`);
  await assertRefuses(() => record(file), `${file}.partial`);
});

test("the demo leaves a trace in its folder alone", async () => {
  const file = writeTrace(newFile("report.json"), ["sgemm"]);
  await assertRefuses(() => run(["demo", "--out", path.dirname(file)]), file);
});

test("a backup replaces nothing", async () => {
  const before = fs.readFileSync(trace);
  assertFails(await fleet.run("backup", "collector", trace), /trace\.json.*never overwrites/);
  assert.deepEqual(fs.readFileSync(trace), before);
});
