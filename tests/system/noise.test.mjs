// Noise, the owner's floor and key rotation, between real processes.
import assert from "node:assert/strict";
import fs from "node:fs";
import test from "node:test";

import { Fleet, MASS, assertFails, newFolder, parsed, run, slotsOf, summary } from "./harness.mjs";
import * as peer from "./peer.mjs";

const USUAL = ["--epsilon", "4", "--admission", "tokens", "--layout", "compact"];

test("a release is noised once, hides a cohort of k - 1, and loses only one sum to junk", () =>
  Fleet.running(["--epsilon", "4", "--layout", "compact"], async (fleet) => {
    const [common, rare, spoiled] = ["common", "rare", "spoiled"].map((name) => fleet.trace(`${name}.json`, [name]));
    for (const [name, trace] of Object.entries({ common, rare, spoiled })) await fleet.json("catalog", "add", name, trace);
    await fleet.json("submit", ...Array(100).fill(common), ...Array(19).fill(rare), ...Array(100).fill(spoiled));
    const junk = peer.encodeReport({ ...(await fleet.json("preview", spoiled)).visible, gpu: 14, ciphertexts: Buffer.alloc(768, 1) });
    assert.equal((await peer.sendThroughRelay(fleet, await peer.binaryRequest(junk))).status, 200);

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
    const noise = slotsOf(results.applications[0]).map((slot, i) => (slot - 100 * clear[i]) / MASS);
    const sigma = Math.hypot(...noise) / Math.sqrt(noise.length);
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
  const [small, large] = await Promise.all([init("--gpus", "1000"), init("--gpus", "1000000")]);
  const shape = ({ task }) => [task.layout.name, task.period_seconds, task.admission];
  assert.deepEqual([shape(small), shape(large)], [["compact", 86400, "tokens"], ["full", 3600, "tokens"]]);
  assert.deepEqual([small.task.epsilon, small.task.delta], [4, 1e-6]);
  assert.deepEqual(small.noise.errors.map(({ reports, error }) => [reports, Math.round(100 * error)]), [[1000, 1], [100, 11]]);
  assert.ok(large.noise.over_time[0].epsilon <= 4);
  for (const { task, dir } of [small, large]) {
    assert.equal(peer.taskId(task), task.id);
    assert.doesNotMatch(fs.readFileSync(`${dir}/agent/agent.toml`, "utf8"), /^max_daily/m);
  }
  const plain = await run(["init", newFolder(), "--single-organisation"]);
  assert.match(plain.stdout, /Plain fleet profile.*Admission is open: anyone/);
});

test("new keys keep the catalog, the results and the enrolments, and a weaker successor is refused", async () => {
  const options = [...USUAL.slice(2), "--min-cohort", "2"];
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
