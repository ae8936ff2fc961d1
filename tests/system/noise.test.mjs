// Noise, the owner's floor and key rotation, between real processes.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Fleet, MASS, assertFails, newFolder, parsed, run, slotsOf, summary } from "./harness.mjs";
import * as peer from "./peer.mjs";

const spreadOf = (sums, count, slots) => Math.hypot(...sums.map((sum, i) => (sum - count * slots[i]) / MASS)) / Math.sqrt(sums.length);

test("by default, an application's classes get less noise than the fleet's, and people are shown valid shares", () =>
  Fleet.running(["--epsilon", "4"], async (fleet) => {
    const [common, rare] = [fleet.trace("common.json", ["sgemm"]), fleet.trace("rare.json", ["dgemm"])];
    for (const [name, trace] of Object.entries({ common, rare })) await fleet.json("catalog", "add", name, trace);
    await fleet.json("submit", ...Array(150).fill(common), ...Array(19).fill(rare));
    const results = await fleet.closePeriod();
    const [named, ...more] = results.applications.filter(({ name }) => name !== "other");
    assert.deepEqual([named.name, more, results.quarantined], ["common", [], []]);

    // Each bound is passed by chance less than once in a million.
    const { histograms } = await fleet.json("preview", common);
    const due = fleet.forecast.sigma_reports;
    const ofClasses = spreadOf(named.histograms.time.sum, 150, histograms.time.slots);
    assert.ok(ofClasses > 0.3 * due && ofClasses < 1.9 * due, `18 slots have noise of ${ofClasses}, where ${due} is due`);
    const ofDurations = spreadOf(results.fleet.histograms.kernel_duration.sum, 169, histograms.kernel_duration.slots);
    assert.ok(ofDurations > 2 * due, `the fleet's durations have noise of ${ofDurations}`);
    assert.equal(named.histograms.kernel_duration.measured_by, 0, "so few reports have no detail of their own");

    const [unbiased, shown] = [named.time_by_class, named.time_by_class_shown].map(Object.values);
    assert.ok(Math.min(...unbiased, ...results.fleet.histograms.kernel_duration.share) < 0 && Math.min(...shown) >= 0);
    for (const shares of [unbiased, shown]) assert.ok(Math.abs(shares.reduce((a, b) => a + b) - 1) < 1e-9);
    assert.doesNotMatch((await fleet.run("export")).stdout, /[-−][\d.]+%/);
    const [, data] = /<script id="data"[^>]*>(.*?)<\/script>/s.exec((await fleet.run("export", "--format", "html")).stdout);
    for (const row of JSON.parse(data).pooled.rows) {
      const shares = [row.gpu_hours_share, ...[row.time_by_class, row.time_by_precision, row.pressures].flatMap(Object.values),
        ...Object.values(row.histograms).flatMap(({ share }) => share)];
      assert.deepEqual(shares.filter((share) => !(share >= 0 && share <= 1)), [], row.name);
    }
  }));

test("in version 1, a release is noised once, hides a cohort of k - 1, and loses only one sum to junk", () =>
  Fleet.running(["--epsilon", "4", "--layout", "compact"], async (fleet) => {
    const [common, rare, spoiled] = ["common", "rare", "spoiled"].map((name) => fleet.trace(`${name}.json`, [name]));
    for (const [name, trace] of Object.entries({ common, rare, spoiled })) await fleet.json("catalog", "add", name, trace);
    await fleet.json("submit", ...Array(100).fill(common), ...Array(19).fill(rare), ...Array(100).fill(spoiled));
    const junk = { ...(await fleet.json("preview", spoiled)).visible, gpu: peer.H100, ciphertexts: Buffer.alloc(768, 1) };
    assert.equal((await peer.sendReport(fleet, junk)).status, 200);

    fleet.passDays(1);
    const release = (await fleet.fetchRelease()).body;
    await fleet.stop("aggregator", "SIGKILL");
    fleet.passDays(-1);
    await fleet.start("aggregator", fleet.servers.aggregator.port);
    assertFails(await fleet.run("submit", common), /is closed/);
    assert.deepEqual((await fleet.fetchRelease()).body, release);
    assert.equal(peer.decodeRelease(release).length, 2);

    const results = await fleet.closePeriod();
    assert.deepEqual([results.applications, results.quarantined].map((list) => list.map((sum) => sum.name)), [["common"], ["spoiled"]]);
    const clear = slotsOf(await fleet.json("preview", common));
    const sigma = spreadOf(slotsOf(results.applications[0]), 100, clear);
    assert.ok(sigma > 2.5 && sigma < 9, `49 slots have noise of ${sigma}, where about 5.3 is due`);
    assert.ok(Math.min(...results.applications[0].histograms.kernel_duration.error) > 0.05);

    fleet.passDays(31);
    await fleet.awaitLog("aggregator", /erased 1 release/);
    assert.equal((await fleet.fetchRelease()).status, 204);
    fs.appendFileSync(fleet.file("collector/collector.toml"), "\nresult_days = 30\n");
    assert.deepEqual(await fleet.json("collector", "--once"), { periods: [] });
    assert.deepEqual((await fleet.json("export")).periods, []);
  }));

test("init suits the task to the fleet, and says what to expect", async () => {
  const init = async (...args) => parsed(await run(["init", newFolder(), "--json", ...args]));
  const [small, large, hourly] = await Promise.all([init("--gpus", "800"), init("--gpus", "1000000"), init("--gpus", "1000000", "--layout", "full")]);
  const shape = ({ task }) => [task.version, task.layout.name, task.period_seconds, task.admission];
  assert.deepEqual([small, large, hourly].map(shape), [[2, "standard", 86400, "tokens"], [2, "standard", 86400, "tokens"], [1, "full", 3600, "tokens"]]);
  assert.deepEqual([small.task.epsilon, small.task.delta], [4, 1e-6]);
  assert.ok(hourly.noise.over_time[0].epsilon <= 4);
  assert.ok(large.noise.over_time.find(({ days }) => days === 30).epsilon <= 30);
  // Only traced reports count, and a small fleet has too few for a day's cohort.
  const [first, , month] = small.noise.outlook;
  assert.deepEqual([small.noise.errors, first.fleet_error, Math.round(first.applications_with_catalog)], [[], null, 0]);
  assert.ok(month.days === 30 && month.applications_with_catalog > 1 && month.applications_with_catalog > month.applications);
  assert.match(small.noise.advice.join(), /catalog add.*trace every job/);
  assert.ok(large.noise.errors[0].reports < 1000000 / 11 && large.noise.outlook[2].known_share_with_catalog > 0.9);
  assert.deepEqual(large.noise.advice, []);
  for (const { task, dir } of [small, large, hourly]) {
    assert.equal(peer.taskId(task), task.id);
    assert.doesNotMatch(fs.readFileSync(`${dir}/agent/agent.toml`, "utf8"), /^max_daily/m);
  }
  const plain = await run(["init", newFolder(), "--single-organisation"]);
  assert.match(plain.stdout, /Plain fleet profile.*Admission is open: anyone/);
});

test("new keys keep the catalog, the results and the enrolments, and a weaker successor is refused", async () => {
  const options = ["--admission", "tokens", "--min-cohort", "2"];
  let old;
  let traces;
  await Fleet.running(options, async (fleet) => {
    old = fleet;
    traces = ["named", "unknown"].map((name) => fleet.trace(`${name}.json`, [name]));
    await fleet.json("catalog", "add", "named", traces[0]);
    for (let day = 0; day < 2; ++day) {
      await fleet.json("submit", ...traces, ...traces);
      await fleet.closePeriod();
    }
    await fleet.json("catalog", "rename", summary(await fleet.json("export"))[0][0], "solver");
  });
  await Fleet.running(["--succeeds", old.dir, ...options], async (fleet) => {
    assert.notEqual(fleet.task.paillier.n, old.task.paillier.n);
    fleet.passDays(1);
    assert.match((await fleet.json("inherit", old.dir)).outcomes.join(), /1 enrolment.*1 discovered.*3 catalog changes and the results of 2 periods.*its enrolment key/);
    assert.match((await fleet.json("inherit", old.dir)).outcomes.join(), /0 enrolments.*0 discovered.*0 catalog changes and the results of 0 periods.*nothing/);
    await fleet.json("collector", "--once");
    await fleet.json("submit", ...traces, ...traces);
    await fleet.closePeriod();
    assert.deepEqual(summary(await fleet.json("export")), [["named", "H100", 6], ["other", "any", 2], ["solver", "H100", 4]]);
  });

  const weaker = await Fleet.create("--succeeds", old.dir, "--admission", "tokens", "--min-cohort", "1");
  assert.match((await weaker.json("inherit", old.dir)).outcomes.join(), /earlier results stay in the old folder/);
  for (const file of ["agent/task.json", "agent/directory.json"]) fs.copyFileSync(weaker.file(file), old.file(file));
  for (const command of [["submit", traces[0]], ["run", "--", "echo"]]) assertFails(await old.run(...command), /weaker than this owner's floor.*: min_cohort = 1$/m);
  assertFails(await (await Fleet.create()).run("inherit", old.dir), /does not succeed task/);
});
