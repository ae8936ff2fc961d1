// Tests the fault test: three aggregators are broken from outside, each meets the fault that shows it, and the check must fail.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { test } from "node:test";

import { outputOf } from "../system/harness.mjs";
import { decapsulate, hex } from "../system/peer.mjs";
import { AGGREGATORS, Rig } from "./rig.mjs";
import { ENOUGH_REPORTS, Trial, seeded } from "./trial.mjs";

// Binary HTTP's 200, padded as the aggregator pads it.
const ACKNOWLEDGEMENT = Buffer.concat([hex("0140c8")], 512);

const runSql = ({ fleet }, script) => outputOf("python3",
  ["-c", "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=600).executescript(sys.argv[2])", fleet.file("aggregator/aggregator.db"), script]);

/** Each server acknowledges a report at once, and keeps it in memory until the next comes. Returns a function that commits the last. */
function acknowledgeBeforeCommitting({ fleet }) {
  const request = fleet.request.bind(fleet);
  const uncommitted = new Map();
  const commit = (held) => held && !held.child.killed && request(...held.args).catch(() => {});
  fleet.request = async (...args) => {
    const [name, method, , , body] = args;
    const { child } = fleet.servers[name];
    if (!AGGREGATORS.includes(name) || method !== "POST" || body.length <= 200 || child.killed) return request(...args);
    const earlier = uncommitted.get(name);
    uncommitted.set(name, { child, args });
    await commit(earlier);
    const { sealResponse } = await decapsulate(hex(fleet.read("aggregator/gateway.key")), body);
    return { status: 200, headers: { "content-type": "message/ohttp-res" }, body: sealResponse(ACKNOWLEDGEMENT) };
  };
  return () => Promise.all([...uncommitted.values()].map(commit));
}

/** The aggregators remember neither a report's id nor its token. */
const countRetries = (rig) => runSql(rig, ["report_ids", "spent_tokens"].map((table) =>
  `CREATE TRIGGER forget_${table} AFTER INSERT ON ${table} BEGIN DELETE FROM ${table}; END;`).join(""));

/** The aggregators keep the sums, and their release only until both have died. They then draw another. */
async function noiseAgainAfterACrash(rig) {
  await runSql(rig, "CREATE TRIGGER keep_sums BEFORE DELETE ON partial_sums BEGIN SELECT RAISE(IGNORE); END");
  const start = rig.start.bind(rig);
  const forget = async () => {
    await Promise.all(AGGREGATORS.map((name) => rig.fleet.servers[name].closed));
    await runSql(rig, "UPDATE periods SET release = NULL");
    fs.rmSync(rig.fleet.file("aggregator/aggregator.released"));
  };
  let forgotten;
  rig.start = (name) => (forgotten ??= forget()).then(() => start(name));
}

async function withTrial(body) {
  const rig = await Rig.create("paillier", false, seeded(2));
  try {
    await rig.open();
    await body(new Trial(rig, seeded(1)), rig);
  } finally {
    await rig.close();
  }
}

const allSent = (rig) => Promise.all(rig.senders.map(({ finished }) => finished));

/** Ends the period, and returns the counts of the reports that the check objects to. */
async function wrongCounts(trial, period) {
  trial.rig.passDays(1);
  await trial.awaitAllReleases("aggregator");
  const error = await trial.verifyFleetParts(period).then(() => assert.fail("the check passed"), (failure) => failure);
  assert.match(error.message, /^\[report, count\] in period/);
  return error.actual.map(([, count]) => count);
}

test("an aggregator that acknowledges before it commits is caught losing a report", () => withTrial(async (trial, rig) => {
  const commitTheRest = acknowledgeBeforeCommitting(rig);
  const { period } = trial.send(ENOUGH_REPORTS);
  // From the first report on, one is always uncommitted.
  await once(rig.links.aggregator, "request");
  await trial.strike("SIGKILL of both aggregators");
  await allSent(rig);
  await commitTheRest();
  assert.deepEqual([...new Set(await wrongCounts(trial, period))], [0]);
}));

test("an aggregator that counts a retry is caught counting a report twice", () => withTrial(async (trial, rig) => {
  await countRetries(rig);
  rig.links.aggregator.next = ["drop a response"];
  const { period } = trial.send(ENOUGH_REPORTS);
  await allSent(rig);
  assert.ok(Math.min(...await wrongCounts(trial, period)) >= 2);
}));

test("an aggregator that noises twice is caught releasing a period twice", () => withTrial(async (trial, rig) => {
  await noiseAgainAfterACrash(rig);
  const { period } = trial.send(ENOUGH_REPORTS);
  await allSent(rig);
  rig.passDays(1);
  await trial.awaitRelease("aggregator", period);
  assert.equal(trial.releases.get(period).size, 1);
  await trial.strike("SIGKILL of both aggregators");
  await trial.awaitRelease("aggregator", period);
  await assert.rejects(trial.verifyFleetParts(period), /was released twice/);
}));
