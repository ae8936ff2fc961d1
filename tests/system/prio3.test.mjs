// Prio3 as its users meet it. src/fleet/simulation/collusion_test.cc and tests/faults have the parties' misbehaviour.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Fleet, MASS, assertFails, needsRealTraces, newFolder, parsed, realTraces, run, slotsOf, summary } from "./harness.mjs";
import { STEP, decodeRelease, openShares, taskId } from "./peer.mjs";

const PRIO3 = ["--scheme", "prio3"];
const demo = async (...args) => parsed(await run(["demo", ...args, "--epsilon", "off", "--json", "--out", newFolder()]));
const REAL = ["kineto/dlrm-rank0.json", "kineto/qwen1.5-0.5b-h100.json.gz", "ncu-csv/op-dropout.csv", "nsys-sqlite/nsysai-mfu-2gpu-before.sqlite"]
  .map((file) => path.join(realTraces, file));
const submit = (fleet, trace, count) => fleet.json("submit", ...Array(count).fill(trace));

/** Each slot is within five of rounding's largest standard deviations, and each class within five of those that its bar states. */
function assertAgree(rounded, exact) {
  assert.deepEqual(summary(rounded), summary(exact));
  for (const pool of rounded.applications) {
    const twin = exact.applications.find(({ name }) => name === pool.name);
    const expected = slotsOf(twin);
    const worst = Math.max(...slotsOf(pool).map((slot, i) => Math.abs(slot - expected[i])));
    assert.ok(worst <= 5 * Math.sqrt(pool.reports / 4) * MASS / 15, `${pool.name} is off by ${worst / MASS} reports`);
    assert.deepEqual(Object.keys(pool.time_by_class), Object.keys(twin.time_by_class));
    for (const [name, share] of Object.entries(twin.time_by_class))
      assert.ok(Math.abs(pool.time_by_class[name] - share) <= 2.5 * pool.time_by_class_error[name], `${name} of ${pool.name}`);
  }
}

for (const [kind, traces, options] of [["synthetic workloads", [], {}], ["real traces", REAL, needsRealTraces]]) {
  test(`on ${kind}, false reports are rejected and counted, and the rest agree with Paillier`, options, async () => {
    // Each workload has 30 GPUs, of which 27 are honest.
    const gpus = 30 * (traces.length || 6);
    const rounded = await demo(...traces, ...PRIO3, "--gpus", String(gpus), "--dishonest", "0.1");
    assert.deepEqual([rounded.task.scheme, rounded.rejected, rounded.quarantined], ["prio3", gpus / 10, []]);
    const exact = await demo(...traces, "--gpus", String(0.9 * gpus));
    assert.equal(exact.rejected, 0);
    assertAgree(rounded, exact);
  });
}

test("under Paillier, false reports are counted, and spoil their sums", async () => {
  const results = await demo("--layout", "compact", "--gpus", "120", "--dishonest", "0.1");
  assert.deepEqual([results.rejected, results.applications.length, results.quarantined.length], [0, 0, 6]);
  assert.match(results.note, /rejected 0 of 12 false reports/);
});

test("a fleet of processes gives sums that another implementation opens", () => Fleet.running([...PRIO3, "--admission", "tokens", "--min-cohort", "2"], async (fleet) => {
  assert.equal(taskId(fleet.task), fleet.task.id);
  const trace = fleet.trace("a.json", ["sgemm"]);
  await fleet.json("catalog", "add", "solver", trace);
  await submit(fleet, trace, 3);
  assert.deepEqual(summary(await fleet.closePeriod()), [["solver", "H100", 3]]);
  const [{ applicationPart }] = decodeRelease((await fleet.fetchRelease()).body, "prio3");
  assert.equal((await openShares(fleet.read("collector/prio3.key"), applicationPart)).at(-1), 3 * 15 * STEP);

  const metrics = await fleet.metricsOf("helper");
  assert.match(metrics, /^penrose_reports_total{outcome="counted"} 3$/m);
  assert.match(metrics, /^penrose_batches_total{outcome="released"} 2$/m);
  for (const target of ["/v1/verifications", "/v1/shares"]) {
    const headers = { "content-type": "application/x-penrose-helper", authorization: `Bearer ${fleet.read("collector/aggregator.token")}` };
    assert.equal((await fleet.request("helper", "POST", target, headers, "x")).status, 401);
  }
}));

test("without the helper, reports and releases wait, and the aggregator says why", () => Fleet.running([...PRIO3, "--min-cohort", "2"], async (fleet) => {
  const trace = fleet.trace("a.json", ["sgemm"]);
  await submit(fleet, trace, 2);
  await fleet.stop("helper");
  assertFails(await fleet.run("submit", trace), /cannot use the helper/);
  assert.match(`${(await fleet.request("aggregator", "GET", "/readyz")).body}`, /cannot use the helper/);
  fleet.passDays(1);
  assertFails(await fleet.run("collector", "--once"), /waits for the helper's shares/);
  await fleet.start("helper", fleet.servers.helper.port);
  await fleet.json("collector", "--once");
  assert.equal((await fleet.json("export")).fleet.reports, 2);
}));

test("an aggregator with the wrong token is not ready, and says why", () => Fleet.running(PRIO3, async (fleet) => {
  await fleet.stop("aggregator");
  fs.writeFileSync(fleet.file("aggregator/helper.token"), "ab".repeat(32));
  await fleet.start("aggregator", fleet.servers.aggregator.port);
  await fleet.awaitLog("aggregator", /the helper at \S+ refused/);
  assert.equal((await fleet.request("aggregator", "GET", "/readyz")).status, 503);
}));

test("a restored helper costs just the sums that have a later report", () => Fleet.running([...PRIO3, "--min-cohort", "2"], async (fleet) => {
  const [early, late] = [fleet.trace("early.json", ["sgemm"]), fleet.trace("late.json", ["softmax_kernel", "reduce_kernel"])];
  for (const [name, trace] of Object.entries({ early, late })) await fleet.json("catalog", "add", name, trace);
  const backup = path.join(fleet.folder, "backup");
  await submit(fleet, early, 2);
  await fleet.json("backup", "helper", backup);
  await submit(fleet, late, 2);
  await fleet.stop("helper");
  assertFails(await fleet.run("restore", "helper", backup), /is in use/);
  assertFails(await fleet.run("restore", "aggregator", backup), /aggregator/);
  fs.rmSync(fleet.file("helper/helper.db"));
  await fleet.json("restore", "helper", backup);
  await fleet.start("helper", fleet.servers.helper.port);
  assert.deepEqual(summary(await fleet.closePeriod()), [["early", "H100", 2]]);
  await fleet.awaitLog("aggregator", /lost 1 sum of period \d+, for want of the helper's shares/);
}));

test("init says when to choose which scheme, and forecasts both parties' noise", async () => {
  assert.match((await run(["init", newFolder()])).stdout, /choose --scheme prio3/);
  assert.match((await run(["init", newFolder(), ...PRIO3])).stdout, /choose --scheme paillier[^]*penrose helper &/);
  const sigmaOf = async (...options) => parsed(await run(["init", newFolder(), "--json", ...options])).noise.sigma_reports;
  assert.ok(Math.abs(await sigmaOf(...PRIO3) / await sigmaOf() - Math.SQRT2) < 1e-3);
  assertFails(await run(["init", newFolder(), "--scheme", "prio"]), /--scheme: "prio" is not paillier or prio3/, 2);
  assertFails(await run(["init", newFolder(), "--helper", "example.org:1"]), /--helper goes with --scheme prio3/, 2);
});

test("the simulator's carried sums are those of real servers", async () => {
  const options = ["--gpus", "30", "--apps", "4", "--load", "0.5", "--residue", "0", "--periods", "6", "--min-cohort", "8", "--epsilon", "off"];
  const report = parsed(await run(["simulate", ...PRIO3, ...options, "--encrypt", "--json"]));
  assert.ok(report.slots_verified > 1000 && report.servers.core_seconds_per_day.helper > 0);
});
