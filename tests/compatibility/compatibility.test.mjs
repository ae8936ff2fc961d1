// Today's program on what each version stored and sent. docs/formats.md describes the fixtures.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { Aes128Gcm, CipherSuite, DhkemX25519HkdfSha256, HkdfSha256 } from "@hpke/core";
import { BHttpDecoder } from "bhttp-js";

import { MASS, assertFails, slotsOf, summary, times } from "../system/harness.mjs";
import * as peer from "../system/peer.mjs";
import { Agent, Machine, RESTING, needsStandins, until } from "../system/standin.mjs";
import { declaredMarkers, programVersion, schemaOf } from "./markers.mjs";
import { FIRST_DAY, Scene, bodyOf, filesIn, fixtures } from "./scene.mjs";
import { assertSubset } from "./subset.mjs";

const versions = fs.readdirSync(fixtures).filter((name) => /^\d/.test(name));
const corrections = JSON.parse(fs.readFileSync(new URL("corrections.json", import.meta.url), "utf8"));
const REMEDY = "see docs/formats.md for how to record a version";
const ROLES_WITH_BACKUPS = ["issuer", "aggregator", "collector"];

const wire = (scene, name) => scene.load(`wire/${name}.json`);
const inner = (exchange, side) => Buffer.from(exchange.inner[side], "base64");
const alone = (bytes) => Uint8Array.from(bytes).buffer;
const gatewayKey = (scene) => peer.hex(scene.read("aggregator/gateway.key"));
const printedBy = (scene, wanted) => scene.load("printed.json").find(({ command }) => command === wanted).json;
const reportsOf = (scene, traces) => traces.map((trace) => [scene.facts.names[trace] ?? "other", scene.facts.slots[trace]]);

const taskOf = (scene) => scene.load("fleet/agent/task.json");

/** What a report in the agent's log adds to its application's sums, by histogram. */
function addedBy(scene, report) {
  if (taskOf(scene).version > 1) return { ...peer.weighed(report), time: report.histograms.time.slots };
  return Object.fromEntries(Object.entries(report.histograms).map(([name, { slots }]) => [name, slots]));
}

async function withScene(version, name, body) {
  const scene = Scene.open(path.join(fixtures, version, name));
  if (!fs.existsSync(scene.dir)) delete scene.env.PENROSE_DIR;
  try {
    return await body(scene);
  } finally {
    await scene.stopAll();
  }
}

/** Puts right what a version printed wrongly. Each value is under its keys and positions, joined by dots. */
function applyCorrections(json, values) {
  for (const [where, value] of Object.entries(values)) {
    const keys = where.split(".");
    const last = keys.pop();
    const holder = keys.reduce((part, key) => part[key], json);
    assert.ok(last in holder && holder[last] !== value, `${where} needs no correction`);
    holder[last] = value;
  }
}

async function assertPrintsAsBefore(scene, corrected) {
  for (const { command, json, onlyShape } of scene.load("printed.json")) {
    for (const { values } of corrected.filter((correction) => correction.command === command)) applyCorrections(json, values);
    assertSubset(json, await scene.json(...command.split(" ")), `(${command})`, onlyShape);
  }
}

/** Ends the period that is open on `day`, and returns its results. */
async function closeDay(scene, day) {
  scene.goTo(day + 1.01);
  await scene.json("collector", "--once");
  return scene.json("export", "--period", `${FIRST_DAY + day - 1}`);
}

/** `reports` are pairs of a name and slots. The minimum cohort is 2, so a lone one joins `other`, or is withheld there. */
function assertSums(results, reports) {
  const expected = {};
  for (const [own, slots] of reports) {
    const name = reports.filter(([each]) => each === own).length > 1 ? own : "other";
    const { count, sums } = expected[name] ?? { count: 0, sums: [] };
    expected[name] = { count: count + 1, sums: slots.map((slot, i) => slot + (sums[i] ?? 0)) };
  }
  assert.deepEqual(Object.fromEntries(results.applications.map((a) => [a.name, { count: a.reports, sums: slotsOf(a) }])),
    Object.fromEntries(Object.entries(expected).filter(([, { count }]) => count > 1)));
}

/** The stored release is served as it was, and the open period takes one more report and closes. */
async function assertGoesOn(scene) {
  await scene.serve("issuer", "aggregator", "relay");
  assert.deepEqual((await scene.fetchRelease(FIRST_DAY)).body, bodyOf(wire(scene, "release").response));
  await scene.json("collector", "--once");
  assertSubset(scene.load("collected.json"), await scene.json("export"), "(export)");

  assert.equal((await peer.sendThroughRelay(scene, inner(wire(scene, "counted"), "request"))).status, 200);
  assert.equal((await peer.sendThroughRelay(scene, inner(wire(scene, "spent"), "request"))).status, 409);
  for (const [key, cause] of [["gone", /revoked/], ["enrolment", /quota of 2 GPUs is used up/]]) {
    await scene.submitAs(key);
    assertFails(await scene.run("submit", "traces/rare.json"), cause);
  }
  await scene.submitAs("acme");
  await scene.json("submit", "traces/rare.json");
  assertSums(await closeDay(scene, 3), reportsOf(scene, [...scene.facts.open, "rare"]));

  // The stored fingerprint of `rare` has joined the new one, and the other names still match.
  await scene.json("submit", ...["rare", "solver", "vision"].flatMap((name) => Array(2).fill(`traces/${name}.json`)));
  const next = await closeDay(scene, 4);
  const { name } = next.applications.find((a) => !Object.values(scene.facts.names).includes(a.name));
  assert.match(name, /^app-/);
  scene.facts.names.rare = name;
  assertSums(next, reportsOf(scene, ["rare", "rare", "solver", "solver", "vision", "vision"]));
}

/** With one more report each, what was waiting fills its cohort when its bucket ends. */
async function assertCarriesOn(scene) {
  await scene.serve("aggregator", "relay");
  const previews = {};
  for (const name of ["vision", "chat", "solver", "rare"]) previews[name] = await scene.json("preview", `traces/${name}.json`);
  for (const name of ["chat", "solver", "rare"]) {
    assert.equal((await peer.sendReport(scene, { ...peer.sealPreview(taskOf(scene), previews[name]), reach: 2 })).status, 200);
  }
  scene.goTo(31.5);
  assert.deepEqual((await scene.json("collector", "--once")).periods, [7, 11, 29].map((day) => FIRST_DAY + day));
  await scene.awaitLog("aggregator", new RegExp(`sealed period ${FIRST_DAY + 29}: discovered 1 `));
  const applications = (await scene.json("export")).applications.filter(({ name }) => name !== "other");
  // One of the four reports of `vision` could not be carried.
  assert.deepEqual(summary({ applications }), [["chat", "any", 3], ["solver", "any", 3], ["vision", "any", 4]]);
  for (const { name, histograms } of applications) assert.deepEqual(histograms.time.sum, times(3, previews[name].histograms.time.slots), name);
}

async function loadDump(scene, role = "aggregator") {
  await scene.usePostgres(role);
  const loaded = await scene.psql("--file", scene.path(`backups/${role}.sql`));
  assert.equal(loaded.status, 0, loaded.stderr);
  fs.rmSync(scene.file(`${role}/${role}.db`));
}

/** The helper answers as it did, the waiting release is completed, and the open period takes a report's retry and closes. */
async function assertHelps(scene) {
  await scene.serve("issuer", "helper", "aggregator", "relay");
  for (const { request, response } of [wire(scene, "verification"), wire(scene, "shares")]) assertSubset(response, await scene.replay("helper", request), request.url);
  assert.equal((await scene.replay("relay", wire(scene, "report").request)).status, 200);
  for (const [day, reports] of [[0, 2], [1, 3]]) {
    const results = await closeDay(scene, day);
    assert.deepEqual([summary(results), results.fleet.histograms.activity.sum[0]], [[["vision", "H100", reports]], reports * MASS]);
  }
}

/** A recorded answer of the gateway, encapsulated for a new request (RFC 9458, section 4.4). */
async function sealedAnswer(scene, request, answer) {
  const suite = new CipherSuite({ kem: new DhkemX25519HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes128Gcm() });
  const [enc, nonce] = [request.subarray(7, 39), crypto.randomBytes(16)];
  const context = await suite.createRecipientContext({
    recipientKey: await suite.kem.importKey("raw", alone(gatewayKey(scene)), false), enc: alone(enc),
    info: alone(Buffer.concat([Buffer.from("message/bhttp request\0"), request.subarray(0, 7)])),
  });
  const secret = Buffer.from(await context.export(alone(Buffer.from("message/bhttp response")), 16));
  const derive = (label, size) => Buffer.from(crypto.hkdfSync("sha256", secret, Buffer.concat([enc, nonce]), label, size));
  const cipher = crypto.createCipheriv("aes-128-gcm", derive("key", 16), derive("nonce", 12));
  return Buffer.concat([nonce, cipher.update(answer), cipher.final(), cipher.getAuthTag()]).toString("base64");
}

/** An issuer that knows only the recorded exchanges. */
const replayIssuer = (scene) => scene.standIn("issuer", ({ url, body }) =>
  ["tokenKey", "signed"].map((name) => wire(scene, name)).find(({ request }) => request.url === url.split("?")[0] && request.body === body)?.response);

function testVersion(version) {
  // The first version has no ladder, `keygen`, Prio3 or rotation, and so lacks their scenes.
  const on = (name, title, body, options = {}) =>
    (["carried", "parties", "prio3", "rotation"].includes(name) && version === "0.1.0") || test(title, options, () => withScene(version, name, body));

  on("parties", "each party joins the task that was made from its public file", async (scene) => {
    for (const role of fs.readdirSync(scene.path("parties"))) {
      assert.deepEqual((await scene.json("join", "assembled/servers", "--dir", `parties/${role}`)).task, scene.facts.task);
    }
  });

  on("rotation", "an agent goes on to the successor that it has decided to follow", async (scene) => {
    const tasks = [];
    for (const day of [2.5, 3.5]) {
      scene.goTo(day);
      tasks.push((await scene.json("preview", "traces/vision.json", "--dir", "agent")).visible.task);
    }
    assert.deepEqual(tasks, scene.facts.tasks);
  });

  on("exact", "an aggregator goes on from a dump of PostgreSQL", async (scene) => {
    await loadDump(scene);
    await assertGoesOn(scene);
    const schema = (await scene.psql("--command", "SELECT version FROM penrose_schema")).stdout.trim();
    assert.ok((await recordedSchemas()).includes(`PostgreSQL ${schema}`), `no fixture has PostgreSQL's schema ${schema}; ${REMEDY}`);
  });

  for (const name of ["exact", "noised", "carried", "local"]) {
    const corrected = (corrections[version] ?? []).filter(({ scene }) => scene === name);
    on(name, `commands print what they printed: ${name}`, (scene) => assertPrintsAsBefore(scene, corrected));
  }

  on("exact", "the servers go on from their folders", assertGoesOn);

  on("exact", "the servers go on from their backups", async (scene) => {
    for (const role of ROLES_WITH_BACKUPS) {
      fs.rmSync(scene.file(`${role}/${role}.db`));
      await scene.json("restore", role, `backups/${role}.backup`);
    }
    assertSubset(printedBy(scene, "enrolment list"), await scene.json("enrolment", "list"), "(enrolment list)");
    await assertGoesOn(scene);
  });

  on("exact", "the release mark still shows that a database was set back", async (scene) => {
    fs.rmSync(scene.file("aggregator/aggregator.db"));
    await scene.serve("issuer", "aggregator");
    await scene.awaitLog("aggregator", /set back behind/);
  });

  on("exact", "the agent delivers what was waiting and drafted, with its wallet and the issuer's recorded answers", async (scene) => {
    await scene.serve("issuer", "aggregator", "relay");
    await replayIssuer(scene);
    const inState = (wanted) => printedBy(scene, "agent log").reports.filter(({ state }) => state === wanted);
    const agent = await new Agent(scene, new Machine([RESTING, RESTING]), { state: "state", reading_seconds: 0.2 }).start();
    const isSent = ({ state }) => state === "sent";
    try {
      await until("the agent finds itself paused", () => agent.log.includes("paused"), 60);
      await agent.run("resume");
      await scene.creep(3.999, agent, 4, isSent);
      // Version 2 weighs by time. Beside a recording that has no counters, these seconds of them are too few to be shown.
      const { histograms: recorded } = await scene.json("preview", "traces/vision.json");
      const isShown = (name) => taskOf(scene).version === 1 || name === "confidential_mode" || recorded[name].slots.some(Boolean);
      const waiting = inState("waiting").map((report) =>
        ["vision", Object.entries(addedBy(scene, report)).flatMap(([name, slots]) => times(Number(isShown(name)), slots))]);
      const results = await closeDay(scene, 3);
      assertSums(results, [...reportsOf(scene, scene.facts.open), ...waiting]);

      // This issuer signs nothing new, so the drafts can only go with stored tokens.
      await scene.creep(4.999, agent, 6, isSent);
      const [drafted] = (await closeDay(scene, 4)).applications;
      const [first, second] = inState("draft").map((report) => addedBy(scene, report).kernel_duration);
      assert.deepEqual([drafted.name, drafted.histograms.kernel_duration.sum], ["vision", first.map((slot, i) => slot + second[i])]);
    } finally {
      await agent.stop();
    }
  }, needsStandins);

  on("exact", "servers accept the recorded requests", async (scene) => {
    await scene.serve("issuer");
    await replayIssuer(scene);
    await scene.serve("aggregator", "relay");
    for (const { request, response } of [wire(scene, "tokenKey"), wire(scene, "token")]) {
      assertSubset(response, await scene.replay("issuer", request), request.url);
    }
    const directory = await scene.request("issuer", "GET", "/v1/directory");
    assertSubset(JSON.parse(bodyOf(wire(scene, "directory").response)), JSON.parse(directory.body), "the directory");
    for (const exchange of [wire(scene, "keyQuestion"), wire(scene, "report")]) {
      const { openResponse } = await peer.decapsulate(gatewayKey(scene), bodyOf(exchange.request));
      const answers = [openResponse(bodyOf(await scene.replay("relay", exchange.request))), inner(exchange, "response")];
      const [now, then] = answers.map((answer) => new BHttpDecoder().decodeResponse(alone(answer)));
      assert.deepEqual([now.status, await now.arrayBuffer()], [200, await then.arrayBuffer()]);
    }
    assert.equal((await peer.sendThroughRelay(scene, inner(wire(scene, "another"), "request"))).status, 200);
    const catalog = wire(scene, "catalog");
    assert.equal((await scene.replay("aggregator", catalog.request)).status, catalog.response.status);

    // Before the collector replaces that catalog with its own.
    await scene.stop("aggregator");
    scene.connect("issuer", scene.servers.issuer.port);
    scene.goTo(4.01);
    await scene.start("aggregator", scene.servers.aggregator.port);
    await scene.submitAs("acme");
    await scene.json("submit", "traces/late.json", "traces/late.json");
    assertSums(await closeDay(scene, 4), Array(2).fill([`app-${scene.facts.lateId.slice(0, 12)}`, scene.facts.slots.late]));
    assertSums(await scene.json("export", "--period", `${FIRST_DAY + 2}`), reportsOf(scene, [...scene.facts.open, "chat", "rare"]));
  });

  on("exact", "clients accept the recorded responses", async (scene) => {
    const release = wire(scene, "release").response;
    await scene.standIn("aggregator", ({ method, url }) =>
      (method === "PUT" ? wire(scene, "catalog").response : url.endsWith(`/${FIRST_DAY}`) ? release : { status: 204, body: "" }));
    await scene.json("collector", "--once");
    assertSubset(scene.load("collected.json"), await scene.json("export"), "(export)");

    const script = ["keyQuestion", "report", "keyQuestion", "spent"].map((name) => inner(wire(scene, name), "response"));
    await scene.standIn("relay", async (request) =>
      ({ ...wire(scene, "report").response, body: await sealedAnswer(scene, bodyOf(request), script.shift()) }));
    await scene.serve("issuer");
    await scene.submitAs("acme");
    await scene.json("submit", "traces/chat.json");
    assertFails(await scene.run("submit", "traces/chat.json"), /refused the report.*token/);
  });

  on("exact", "the password, the metrics' token and the operator's key still work", async (scene) => {
    await scene.serve("issuer", "aggregator", "collector");
    const get = (target, authorization) => scene.request("collector", "GET", target, { authorization });
    await scene.awaitLog("collector", /stored period/);
    const results = await get("/v1/results", `Basic ${btoa(`any:${scene.read("collector/password")}`)}`);
    assertSubset(scene.load("collected.json"), JSON.parse(results.body), "/v1/results");
    assert.equal((await get("/metrics", `Bearer ${scene.read("collector/metrics.token")}`)).status, 200);
    const { expires } = await scene.json("init", "fleet/operator", "--renew");
    assert.match(`${expires}`, /^2011-01-04/);
  });

  on("exact", "a new task inherits from the old one", async (scene) => {
    await scene.json("init", "next", "--succeeds", "fleet");
    for (const role of ROLES_WITH_BACKUPS) await scene.json("inherit", `fleet/${role}`, "--dir", `next/${role}`);
    assertSubset(printedBy(scene, "export").applications, (await scene.json("export", "--dir", "next")).applications, "(export)");
    const quotas = ({ enrolments }) => enrolments.map(({ name, gpus, revoked }) => [name, gpus, revoked]);
    assert.deepEqual(quotas(await scene.json("enrolment", "list", "--dir", "next")), quotas(printedBy(scene, "enrolment list")));
  });

  on("exact", "servers that have rotated to a new task still take the recorded requests", async (scene) => {
    await scene.serve("issuer", "aggregator", "relay");
    await scene.json("init", "next", "--succeeds", "fleet", "--switch-in", "2d");
    scene.env.PENROSE_DIR = scene.path("next");
    for (const role of ["issuer", "aggregator"]) {
      await scene.stop(role);
      await scene.start(role, scene.servers[role].port);
    }
    assertSubset(wire(scene, "tokenKey").response, await scene.replay("issuer", wire(scene, "tokenKey").request), "the token key");
    assert.equal((await scene.replay("relay", wire(scene, "report").request)).status, 200);
    assertSums(await closeDay(scene, 3), reportsOf(scene, [...scene.facts.open, "chat"]));
  });

  on("noised", "an open period closes to its sums, under as much noise as before", async (scene) => {
    await scene.serve("aggregator");
    const [{ name, reports, histograms }] = (await closeDay(scene, 2)).applications;
    const count = scene.facts.open.length;
    // The deviations are in reports. Version 2 has another for each histogram, so only its classes are compared.
    // Chance passes each bound less than once in a million.
    const [countSigma, sigma, sums, from, [least, most]] = taskOf(scene).version === 1
      ? [6, 5.39, slotsOf({ histograms }), 0, [0.4, 1.65]]
      : [16, scene.facts.sigma, histograms.time.sum, histograms.activity.sum.length, [0.25, 1.95]];
    const noise = sums.map((sum, i) => (sum - count * scene.facts.slots.vision[from + i]) / MASS);
    const spread = Math.hypot(...noise) / Math.sqrt(noise.length);
    assert.ok(name === "vision" && Math.abs(reports - count) < 6.5 * countSigma, `${reports} reports of ${name}`);
    assert.ok(spread > least * sigma && spread < most * sigma, `the sums are off by ${spread} reports`);
  });

  on("carried", "sums that were waiting are released at the ends of their buckets", assertCarriesOn);

  on("carried", "and so are those in a dump of PostgreSQL", (scene) => loadDump(scene).then(() => assertCarriesOn(scene)));

  on("prio3", "the aggregator and the helper go on from their folders", assertHelps);

  on("prio3", "the helper goes on from its backup", async (scene) => {
    fs.rmSync(scene.file("helper/helper.db"));
    await scene.json("restore", "helper", "backups/helper.backup");
    await assertHelps(scene);
    assert.equal(schemaOf(fs.readFileSync(scene.file("helper/helper.db"))), (await helperSchemas()).at(-1), REMEDY);
  });

  on("prio3", "and from a dump of PostgreSQL", (scene) => loadDump(scene, "helper").then(() => assertHelps(scene)));

  on("local", "a recording gives the profile that its run did", async (scene) => {
    assert.deepEqual(slotsOf(await scene.json("preview", "saved/sampled.json")), scene.facts.slots.sampled);
  });
}

const databasesOf = (scene) => filesIn(scene.folder).filter((name) => /\.(db|backup)$/.test(name))
  .map((name) => schemaOf(fs.readFileSync(scene.path(name))));

const helperSchemas = () => Promise.all(versions.slice(1).map((version) =>
  withScene(version, "prio3", (scene) => schemaOf(fs.readFileSync(scene.file("helper/helper.db"))))));

async function recordedSchemas() {
  const ofVersion = (version) => withScene(version, "exact", (scene) => {
    const [, postgres] = /^COPY public.penrose_schema.*\n\d+\t(\d+)/m.exec(fs.readFileSync(scene.path("backups/aggregator.sql"), "utf8"));
    return [...databasesOf(scene), `PostgreSQL ${postgres}`];
  });
  return (await Promise.all(versions.map(ofVersion))).flat();
}

for (const version of versions) describe(version, { concurrency: 2 }, () => testVersion(version));

describe("nothing is released without a fixture", () => {
  test("the program's version", async () => {
    const version = await programVersion();
    assert.ok(versions.includes(version), `there are no fixtures of ${version}; ${REMEDY}`);
  });

  test("a format's version, or a kind of database", () => {
    const recorded = versions.flatMap((version) => JSON.parse(fs.readFileSync(path.join(fixtures, version, "markers.json"), "utf8")));
    const declared = declaredMarkers();
    const nameOf = (marker) => marker.replace(/ \d+$/, "");
    assert.deepEqual(declared.filter((marker) => !recorded.includes(marker)), [], `these have no fixture; ${REMEDY}`);
    assert.deepEqual(recorded.filter((marker) => !declared.some((now) => nameOf(now) === nameOf(marker))), [], "markers.mjs no longer finds these");
  });

  test("a schema's version", () => withScene(versions[0], "exact", async (scene) => {
    // Each of these migrates a database, or writes a new one.
    await scene.serve("issuer", "aggregator");
    await scene.json("collector", "--once");
    await scene.json("agent", "status");
    await scene.json("backup", "aggregator", "new.backup");
    if (!needsStandins.skip) await (await new Agent(scene, new Machine([RESTING]), { state: "state" }).start()).stop();
    await scene.stopAll();
    const recorded = await recordedSchemas();
    assert.deepEqual(databasesOf(scene).filter((schema) => !recorded.includes(schema)), [], `these have no fixture; ${REMEDY}`);
  }));
});
