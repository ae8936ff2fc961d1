import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertFails, Fleet, newFolder, parsed, run, writeTrace } from "./harness.mjs";

const folder = newFolder();
const file = (name) => path.join(folder, name);
const good = writeTrace(file("good.json"), ["sgemm", "\u001b[2J"], 5);

test("inspect prints its keys, and a cut file is a partial success", async () => {
  const { format, kernels, distinct_names, kernel_ns, copies, skipped, partial } = parsed(await run(["inspect", good, "--json"]));
  assert.deepEqual([format, kernels, distinct_names, kernel_ns, copies, skipped, partial], ["kineto", 60, 2, 300000, 0, 0, false]);
  fs.writeFileSync(file("cut"), fs.readFileSync(good).subarray(0, -30));
  const result = await run(["inspect", file("cut"), "--json"]);
  assert.deepEqual([parsed(result).kernels, parsed(result).partial], [59, true]);
  assert.match(result.stderr, /partial: the JSON breaks off at byte \d+/);
});

test("every command that reads traces names a bad one and its cause", async () => {
  const fleet = await Fleet.create();
  fs.writeFileSync(file("empty"), "");
  fs.writeFileSync(file("foreign"), "name,price\ntea,3\n");
  // Unlike a file of mode 000, a loop of links is unreadable for root too.
  fs.symlinkSync(file("loop"), file("loop"));
  const causes = { missing: "cannot open it: No such file", empty: "the file is empty",
    foreign: "it is not a GPU trace", loop: "cannot open it: Too many levels" };
  const needKernels = [["identify"], ["preview"], ["submit"], ["catalog", "add", "a"], ["demo", "--out", file("out")]];
  for (const command of [["inspect"], ...needKernels]) {
    for (const [name, cause] of Object.entries(causes)) {
      assertFails(await fleet.run(...command, file(name), "--json"), new RegExp(`/${name}: ${cause}`));
    }
  }
  for (const command of needKernels) assertFails(await fleet.run(...command, writeTrace(file("cpu"), [])), /cpu: the trace holds no GPU kernels/);
  assert.deepEqual(await fleet.json("catalog", "list"), { applications: [] });
  assert.equal(fs.existsSync(file("out")), false);
});

test("wrong usage exits with 2 and says what is wrong", async () => {
  const mistakes = [
    [[], /Subcommands/],
    [["frobnicate"], /did not expect "frobnicate"/],
    [["inspect"], /TRACE is required/],
    [["inspect", good, "--jsno"], /did not expect "--jsno"; see `penrose inspect --help`/],
    [["demo", "--epsilon", "0"], /--epsilon takes off or a number from 0.05 to 100/],
    [["demo", "--epsilon", "off", "--delta", "1e-9"], /no meaning without noise/],
    [["enrolment", "add", "acme"], /--gpus/],
    [["demo", "--gpus", "0"], /--gpus takes a whole number from 1/],
    [["init", file("new"), "--period", "soon"], /--period takes a time/],
    [["init", file("new"), "--relay", "nowhere"], /--relay: "nowhere" is not an address/],
    [["init", file("new"), "--relay", "0.0.0.0:8441"], /peers cannot connect/],
    [["init", file("new"), "--renew", "--period", "3s"], /excludes/],
    [["init", file("new"), "--layout", "huge"], /no layout "huge"/],
    [["init", file("new"), "--upgrade"], /--upgrade needs --succeeds/],
    [["catalog", "add", "other", good], /reserved/],
    [["export", "--format", "pdf"], /json, csv or html/],
  ];
  for (const [args, cause] of mistakes) assertFails(await run(args), cause, 2);
  assert.equal(fs.existsSync(file("new")), false);
  assert.match((await run(["demo", "--help"])).stdout, /--min-cohort/);
});

test("identify groups by kernels, not by file name", async () => {
  const slower = writeTrace(file("slower.json"), ["sgemm", "\u001b[2J"], 50);
  const namesake = writeTrace(path.join(newFolder(), "good.json"), ["stencil"]);
  const { applications } = parsed(await run(["identify", good, namesake, slower, "--json"]));
  assert.deepEqual(applications.map((a) => [a.name, a.files]), [["good", [good, slower]], ["good (2)", [namesake]]]);
});

test("preview shows both what is visible and what is encrypted, and no kernel name", async () => {
  const { stdout } = await run(["preview", good]);
  assert.match(stdout, /gpu +H100[^]*fingerprint +[0-9a-f]{1024}[^]*100.0% +4000 to 8000 ns/);
  assert.doesNotMatch(stdout, /sgemm/);
  assert.match(parsed(await run(["preview", good, "--private", "--json"])).visible.fingerprint, /^0+$/);
});

test("without a task, preview's JSON has the full layout at the top, and the default under a key", async () => {
  const { standard, ...top } = parsed(await run(["preview", good, "--json"]));
  for (const [layout, found] of Object.entries({ full: top, standard })) {
    const fleet = await Fleet.create("--layout", layout, "--admission", "tokens");
    const { visible, ...expected } = await fleet.json("preview", good);
    assert.deepEqual([found.layout, { ...found, visible }], [layout, { ...expected, visible }]);
  }
  assert.notEqual(standard.visible.fingerprint, top.visible.fingerprint);
  assert.match((await run(["preview", good])).stdout, new RegExp(`${standard.report_bytes} bytes`));
});

test("a successor keeps its task's version unless it is told to upgrade", async () => {
  const old = await Fleet.create("--layout", "compact", "--min-cohort", "7");
  const successorOf = async (dir, ...more) => parsed(await run(["init", newFolder(), "--succeeds", dir, "--json", ...more]));
  const [kept, upgraded] = await Promise.all([successorOf(old.dir), successorOf(old.dir, "--upgrade")]);
  assert.deepEqual([kept, upgraded, await successorOf(upgraded.dir)].map(({ task }) => [task.version, task.layout.name, task.min_cohort, task.fingerprint]),
    [[1, "compact"], [2, "standard"], [2, "standard"]].map((kind) => [...kind, 7, { ...old.task.fingerprint, version: kind[0] }]));

  await old.json("catalog", "add", "kept", good);
  for (const [{ dir }, fingerprints] of [[kept, 1], [upgraded, 0]]) {
    const { outcomes } = parsed(await run(["inherit", old.dir, "--dir", dir, "--json"]));
    assert.equal(/run `penrose catalog add` again/.test(outcomes.join()), fingerprints === 0);
    assert.deepEqual(parsed(await run(["catalog", "list", "--dir", dir, "--json"])).applications.map((a) => [a.name, a.fingerprints]), [["kept", fingerprints]]);
  }
});

test("the catalog can be edited while the aggregator is down", async () => {
  const fleet = await Fleet.create();
  fleet.connect("aggregator", await fleet.start("aggregator"));
  await fleet.stopAll();
  assert.equal((await fleet.json("catalog", "add", "a'; --", good)).published, false);
  await fleet.json("catalog", "rename", "a'; --", "b");
  assert.deepEqual((await fleet.json("catalog", "list")).applications.map((a) => [a.name, a.fingerprints]), [["b", 1]]);
  assert.equal((await fleet.json("catalog", "remove", "b")).fingerprints, 1);
  assertFails(await fleet.run("catalog", "remove", "b"), /no application "b"/);
  assert.deepEqual((await fleet.json("export", "--out", file("x.csv"))).applications, []);
  assert.match(fs.readFileSync(file("x.csv"), "utf8"), /^application,gpu,/);
  assert.match((await fleet.run("export")).stderr, /no results yet/);
});
