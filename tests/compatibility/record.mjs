// usage: node tests/compatibility/record.mjs
// Records the fixtures of the version that is built. docs/formats.md says when.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import zlib from "node:zlib";

import { execute, newFolder, parsed, root, run, slotsOf, writeTrace } from "../system/harness.mjs";
import * as peer from "../system/peer.mjs";
import { Agent, EAGER, H100, Machine, RESTING, host, loopOf, needsStandins } from "../system/standin.mjs";
import { declaredMarkers, programVersion } from "./markers.mjs";
import { FIRST_DAY, Scene, bodyOf, filesIn, fixtures, keep, messageOf } from "./scene.mjs";

const WORKLOADS = {
  vision: ["sm90_xmma_gemm_f16f16_f16f32", "_Z7softmaxIfEvPT_", "vectorized_elementwise_kernel"],
  chat: ["flash_fwd_kernel_bf16", "rms_norm_kernel", "ncclDevKernel_AllReduce"],
  solver: ["dgemm_kernel", "stencil_step", "reduce_kernel", "halo_pack"],
  rare: ["regular_fft", "apply_window"],
  late: ["radix_sort_kernel", "gather_rows"],
  dropped: ["transpose_kernel"],
};
const DEFAULT_PORTS = { relay: 8441, aggregator: 8442, issuer: 8444, helper: 8445 };
const draft = path.join(newFolder(), "draft");

const keepJson = (name, value) => keep(path.join(draft, name), `${JSON.stringify(value, null, 1)}\n`);
const traceOf = (name) => `traces/${name}.json`;
const submit = (scene, ...names) => scene.json("submit", ...names.map(traceOf));
const tap = (scene, role) => scene.standIn(role, (request) => scene.replay(role, request));

function keepFiles(scene, target, ...parts) {
  for (const name of filesIn(scene.folder).filter((file) => parts.includes(file.split("/")[0]))) {
    keep(path.join(draft, target, name), fs.readFileSync(scene.path(name)));
  }
}

function newScene(...workloads) {
  const scene = new Scene();
  scene.goTo(0.5);
  fs.mkdirSync(scene.path("traces"));
  for (const [i, name] of workloads.entries()) writeTrace(scene.path(traceOf(name)), WORKLOADS[name], 5 * 3 ** i);
  return scene;
}

/** What each command prints. The figures of a model may improve, so of `models` only the shape will be compared. */
async function printed(scene, commands, models = []) {
  const entries = [];
  for (const command of [...commands, ...models]) {
    entries.push({ command, onlyShape: models.includes(command), json: await scene.json(...command.split(" ")) });
  }
  return entries;
}

async function slotsByTrace(scene) {
  const slots = {};
  for (const name of filesIn(scene.path("traces"))) {
    slots[path.basename(name, ".json")] = slotsOf(await scene.json("preview", `traces/${name}`));
  }
  return slots;
}

async function stopServers(scene) {
  await scene.stopAll();
  for (const [role, port] of Object.entries(DEFAULT_PORTS)) scene.connect(role, port);
}

/** Runs `vision` on every GPU until it has been traced. */
async function work(machine, agent) {
  fs.renameSync(machine.replay(loopOf(WORKLOADS.vision)), machine.file("vision"));
  const script = ["-c", 'cd "$0" && exec -a train "$1" vision', machine.folder, host];
  const children = machine.gpus.map((_, gpu) => machine.launch(gpu, script, {}, "bash"));
  for (const child of children) await agent.awaitProcess(child, (process) => process.windows >= 12);
  await machine.endAll();
}

/** Takes the agent's state, less what it noted of the recording machine: folders, ancestors and the user. */
async function adoptState(scene, machine) {
  const script = `import sqlite3, sys
spool = sqlite3.connect(sys.argv[1], isolation_level=None)
spool.executescript("UPDATE reports SET surroundings = '/srv/jobs', uid = 1000 WHERE surroundings != ''; VACUUM")
spool.close()`;
  const scrubbed = await execute("python3", ["-c", script, machine.file("state/spool.db")]);
  assert.equal(scrubbed.status, 0, scrubbed.stderr);
  const status = JSON.parse(machine.read("state/status.json"));
  const processes = status.processes.map((process) => ({ ...process, uid: 1000 }));
  fs.writeFileSync(machine.file("state/status.json"), JSON.stringify({ ...status, socket: "/run/penrose/agent.sock", processes }));
  fs.renameSync(machine.file("state"), scene.file("agent/state"));
}

/** The exchanges of one `submit`, each with what is inside its encapsulation. */
async function overhear(scene, name) {
  const [issuer, relay] = [await tap(scene, "issuer"), await tap(scene, "relay")];
  await submit(scene, name);
  for (const exchange of relay) {
    const { message, openResponse } = await peer.decapsulate(peer.hex(scene.read("aggregator/gateway.key")), bodyOf(exchange.request));
    exchange.inner = { request: message.toString("base64"), response: openResponse(bodyOf(exchange.response)).toString("base64") };
  }
  const [[tokenKey, token], [keyQuestion, report]] = [issuer, relay];
  return { tokenKey, token, keyQuestion, report };
}

/** Another report with the token of `report`, and the refusal that it gets. */
async function spendAgain(scene, report) {
  const message = Buffer.from(report.inner.request, "base64");
  message[message.indexOf(peer.hex(scene.task.id)) + 40] ^= 1;
  const { request, openResponse } = await peer.encapsulate(peer.hex(scene.load("fleet/agent/directory.json").gateway_key_config), message);
  const outer = await scene.replay("relay", { ...report.request, body: request.toString("base64") });
  return { inner: { request: message.toString("base64"), response: openResponse(bodyOf(outer)).toString("base64") } };
}

/**
 * Days 0 to 3 of a fleet with tokens and exact sums. Its agent has two GPUs, and ends paused, with two reports sent,
 * two drafted and two waiting: one sealed, and one whose token the issuer has not signed.
 */
async function live(scene, machine) {
  await scene.init("--epsilon", "off", "--min-cohort", "2");
  await scene.serve("issuer", "aggregator", "relay");
  for (const name of ["acme", "gone"]) await scene.json("enrolment", "add", name, "--gpus", "16", "--out", `fleet/agent/${name}.key`);
  await scene.json("enrolment", "revoke", "gone");
  await scene.json("enrolment", "quota", "first", "--gpus", "2");
  const agent = new Agent(scene, machine, EAGER);
  const ownSettings = scene.read("agent/agent.toml");
  scene.set("agent", { enrolment_key: "acme.key" });
  for (const name of ["vision", "chat", "dropped"]) await scene.json("catalog", "add", name, traceOf(name));
  await scene.json("catalog", "remove", "dropped");
  await scene.json("catalog", "rename", "chat", "chat, «größer»");
  await submit(scene, "vision", "vision", "solver", "solver");

  scene.goTo(1.5);
  await submit(scene, "chat", "chat", "solver", "solver", "solver");
  // With one of day 2's tokens gone, the second GPU's request stays unsigned.
  const headers = { authorization: `Bearer ${scene.read("agent/enrolment.key")}`, "content-type": "application/private-token-request" };
  const key = peer.keyIn((await scene.request("issuer", "GET", `/v1/token-keys/${FIRST_DAY + 2}`)).body);
  const blinded = Buffer.concat([peer.hex("0002"), crypto.createHash("sha256").update(key).digest().subarray(-1), Buffer.alloc(256, 1)]);
  assert.equal((await scene.request("issuer", "POST", `/v1/tokens/${FIRST_DAY + 2}`, headers, blinded)).status, 200);
  await agent.start();
  await work(machine, agent);
  await agent.stop();

  scene.goTo(2.001);
  await agent.start();
  await scene.creep(2.91, agent, 2, ({ state }) => state === "sent");
  await work(machine, agent);
  await submit(scene, "vision", "solver", "solver");
  await scene.json("collector", "--once");
  await agent.stop();

  scene.goTo(3.001);
  await scene.stop("relay");
  const asked = await tap(scene, "issuer");
  fs.writeFileSync(agent.file, fs.readFileSync(agent.file, "utf8").replace(/^issuer_url.*/m, /^issuer_url.*/m.exec(scene.read("agent/agent.toml"))[0]));
  await agent.start();
  await scene.creep(3.91, agent, 2, ({ problem }) => problem);
  await work(machine, agent);
  await agent.run("pause");
  await agent.stop();
  fs.rmSync(agent.file);
  const unsigned = asked.find(({ response }) => response.status === 429).request;

  await scene.serve("relay");
  await submit(scene, "vision", "chat", "solver", "solver", "rare");
  const { report: counted } = await overhear(scene, "chat");
  const spent = await spendAgain(scene, counted);
  const release = messageOf(await scene.fetchRelease(FIRST_DAY));
  assert.equal(release.status, 200);
  fs.mkdirSync(scene.path("backups"));
  for (const role of ["issuer", "aggregator", "collector"]) await scene.json("backup", role, `backups/${role}.backup`);
  fs.writeFileSync(scene.file("agent/agent.toml"), `${ownSettings}\n`);
  await stopServers(scene);
  await adoptState(scene, machine);
  return { unsigned, counted, spent, release: { response: release } };
}

/** Messages that the kept databases have not seen, and what the collector makes of the last release. */
async function goOn(scene, unsigned) {
  await scene.serve("issuer", "aggregator", "relay");
  await scene.json("enrolment", "quota", "first", "--gpus", "3");
  const signed = { request: unsigned, response: await scene.replay("issuer", unsigned) };
  const directory = { response: messageOf(await scene.request("issuer", "GET", "/v1/directory")) };
  await scene.submitAs("acme");
  const fresh = await overhear(scene, "chat");
  const { report: another } = await overhear(scene, "rare");
  await scene.json("collector", "--once");
  const collected = await scene.json("export");
  const uploads = await tap(scene, "aggregator");
  await scene.json("catalog", "add", "late", traceOf("late"));
  const lateId = (await scene.json("catalog", "list")).applications.find(({ name }) => name === "late").id;
  await stopServers(scene);
  return { wire: { ...fresh, another, signed, directory, catalog: uploads.at(-1) }, collected, lateId };
}

async function dumpOf(scene, role = "aggregator") {
  await scene.usePostgres(role);
  await scene.json("restore", role, `backups/${role}.backup`);
  const dump = await execute("pg_dump", ["--no-owner", scene.postgres.url]);
  assert.equal(dump.status, 0, dump.stderr);
  // Other releases of PostgreSQL lack some of these.
  return dump.stdout.replace(/^(--.*|SET .*|\\(un)?restrict .*|)\n/gm, "");
}

async function recordExact() {
  const scene = newScene(...Object.keys(WORKLOADS));
  const machine = new Machine([RESTING, RESTING]);
  try {
    const { unsigned, ...before } = await live(scene, machine);
    keepJson("exact/printed.json", await printed(scene, [
      "export", "export --last 1", "catalog list", "enrolment list", "agent log", "agent status", `preview ${traceOf("vision")}`,
      "identify --dir fleet traces",
    ]));
    keepFiles(scene, "exact", "fleet", "traces", "backups");
    const { wire, collected, lateId } = await goOn(scene, unsigned);
    for (const [name, exchange] of Object.entries({ ...before, ...wire })) keepJson(`exact/wire/${name}.json`, exchange);
    keepJson("exact/collected.json", collected);
    const discovered = collected.applications.find(({ name }) => name.startsWith("app-")).name;
    keepJson("exact/facts.json", {
      day: 3.92, lateId, slots: await slotsByTrace(scene),
      names: { vision: "vision", chat: "chat, «größer»", solver: discovered },
      open: ["vision", "chat", "solver", "solver", "rare", "chat"],
    });
    keep(path.join(draft, "exact/backups/aggregator.sql"), await dumpOf(scene));
  } finally {
    await machine.endAll();
    await scene.stopAll();
  }
}

/** A fleet with noise and without tokens, which has inherited its first period from the task before. */
async function recordNoised() {
  const [former, scene] = [newScene("vision"), newScene("vision")];
  const open = Array(200).fill("vision");
  try {
    const { sigma_reports: sigma } = (await former.init("--admission", "open")).noise;
    await former.serve("aggregator", "relay");
    await former.json("catalog", "add", "vision", traceOf("vision"));
    await submit(former, ...open);
    former.goTo(1.5);
    await former.json("collector", "--once");

    await scene.init("--succeeds", former.dir);
    await scene.json("inherit", former.file("collector"), "--dir", "fleet/collector");
    await scene.serve("aggregator", "relay");
    for (const day of [1.5, 2.5]) {
      scene.goTo(day);
      await scene.json("collector", "--once");
      await submit(scene, ...open);
    }
    await stopServers(scene);
    keepJson("noised/printed.json", await printed(scene, ["export", "catalog list", `preview ${traceOf("vision")}`]));
    keepJson("noised/facts.json", { day: 2.5, slots: await slotsByTrace(scene), open, sigma });
    keepFiles(scene, "noised", "fleet", "traces");
  } finally {
    await Promise.all([former.stopAll(), scene.stopAll()]);
  }
}

/** Reports of these workloads, with their reaches, from GPUs that have room to carry them. */
async function sendCarried(scene, reaches) {
  for (const [name, list] of Object.entries(reaches)) {
    const fields = peer.sealPreview(scene.task, await scene.json("preview", traceOf(name)));
    for (const reach of list) assert.equal((await peer.sendReport(scene, { ...fields, reach })).status, 200);
  }
}

/**
 * A fleet with exact sums of at least 3, just after the end of six periods. Its collector has the carried sum of
 * `vision`. Two reports each wait in its aggregator: of `solver` for the next six periods' end, of `chat` for the
 * end of the 30, and of `rare` to be discovered.
 */
async function recordCarried() {
  const scene = newScene("vision", "chat", "solver", "rare");
  const days = [[5.5, { vision: [1, 2], chat: [2, 2] }], [6.5, { vision: [1, 0], rare: [2, 2] }], [7.5, { solver: [1, 2] }]];
  try {
    await scene.init("--epsilon", "off", "--min-cohort", "3", "--admission", "open");
    await scene.serve("aggregator", "relay");
    for (const name of ["vision", "chat", "solver"]) await scene.json("catalog", "add", name, traceOf(name));
    for (const [day, reaches] of days) {
      scene.goTo(day);
      await sendCarried(scene, reaches);
    }
    scene.goTo(8.5);
    await scene.json("collector", "--once");
    fs.mkdirSync(scene.path("backups"));
    await scene.json("backup", "aggregator", "backups/aggregator.backup");
    await stopServers(scene);
    keepJson("carried/printed.json", await printed(scene, ["export --application vision", "export --last 1"]));
    keepJson("carried/facts.json", { day: 8.5 });
    keepFiles(scene, "carried", "fleet", "traces");
    keep(path.join(draft, "carried/backups/aggregator.sql"), await dumpOf(scene));
  } finally {
    await scene.stopAll();
  }
}

/**
 * A fleet under Prio3, with exact sums of at least 2 and tokens. Its first period waits for the helper's shares, which the
 * helper has made. Its open period has two reports, and a third that has reached only the helper.
 */
async function recordPrio3() {
  const scene = newScene("vision");
  try {
    await scene.init("--scheme", "prio3", "--epsilon", "off", "--min-cohort", "2");
    await scene.serve("issuer", "helper");
    let isCut = false;
    const asked = await scene.standIn("helper", async (request) => {
      request.answer = await scene.replay("helper", request);
      return isCut || request.url === "/v1/shares" ? { status: 503, body: "" } : request.answer;
    });
    await scene.serve("aggregator", "relay");
    await scene.json("catalog", "add", "vision", traceOf("vision"));
    await submit(scene, "vision", "vision");
    scene.goTo(1.5);
    await submit(scene, "vision", "vision");
    await scene.awaitLog("helper", /closed period/);
    isCut = true;
    const relay = await tap(scene, "relay");
    await scene.run("submit", traceOf("vision"));
    for (const [name, url] of [["verification", "/v1/verifications"], ["shares", "/v1/shares"]]) {
      const { answer, ...request } = asked.findLast((exchange) => exchange.request.url === url && exchange.request.answer.status === 200).request;
      keepJson(`prio3/wire/${name}.json`, { request, response: answer });
    }
    keepJson("prio3/wire/report.json", { request: relay.at(-1).request });
    fs.mkdirSync(scene.path("backups"));
    await scene.json("backup", "helper", "backups/helper.backup");
    await stopServers(scene);
    keepJson("prio3/facts.json", { day: 1.5 });
    keepFiles(scene, "prio3", "fleet", "traces", "backups");
    keep(path.join(draft, "prio3/backups/helper.sql"), await dumpOf(scene, "helper"));
  } finally {
    await scene.stopAll();
  }
}

/** What needs no fleet: recordings, a saved analysis and a calibrated preset. */
async function recordLocal() {
  const scene = newScene("vision");
  delete scene.env.PENROSE_DIR;
  fs.mkdirSync(scene.path("saved"));
  const machine = new Machine([H100]);
  const step = machine.replay([
    { type: "R", name: "step", start: 0, duration: 4e6 }, ...loopOf(WORKLOADS.vision, 1000),
    ...[..."HDOS"].map((type, i) => ({ type, name: "copy", start: 3e6 + 2e5 * i, duration: 1e5, amount: 4096 })),
  ]);
  const record = async (name, options, end) =>
    parsed(await machine.penrose(["run", "--json", "--output", scene.path(`saved/${name}.json`), ...options, "--", host, step, end]));
  const sampled = await record("sampled", [], "windows=3");
  await record("full", ["--full"], "loops=20");
  writeTrace(scene.path(traceOf("slower")), WORKLOADS.vision, 8);
  const pair = `${traceOf("vision")} ${traceOf("slower")}`;
  await scene.json("tee", "calibrate", ...pair.split(" "), "--out", "saved/preset.json");
  fs.writeFileSync(scene.path("saved/analysis.json"), (await run(["analyze", traceOf("vision"), "--json"], { cwd: scene.folder })).stdout);
  keepJson("local/printed.json", await printed(scene, [
    "inspect saved/sampled.json", "preview saved/sampled.json", "inspect saved/full.json", "analyze saved/full.json",
    `diff saved/analysis.json ${traceOf("slower")}`, "tee presets saved/preset.json", `tee compare ${pair}`,
  ], [
    `tee predict ${traceOf("vision")} --preset saved/preset.json`, `tee calibrate ${pair}`, "tee ddp --model resnet18 --gpus 2",
    "simulate --gpus 200 --apps 3",
  ]));
  keepJson("local/facts.json", { day: 0.5, slots: { sampled: slotsOf(sampled) } });
  keepFiles(scene, "local", "saved", "traces");
}

async function recordParties() {
  const scene = newScene();
  const files = [];
  for (const role of ["issuer", "relay", "aggregator", "helper", "collector"]) files.push((await scene.json("keygen", role, `parties/${role}`)).public_file);
  const { task } = await scene.json("init", "assembled", "--scheme", "prio3", ...files.flatMap((file) => ["--keys", file]));
  keepJson("parties/facts.json", { day: 0.5, task });
  keepFiles(scene, "parties", "parties", "assembled");
}

/** An owner's folder that has seen a successor often enough to follow it, on the day before the switch. */
async function recordRotation() {
  const scene = newScene("vision");
  try {
    const { task } = await scene.init("--admission", "open");
    const { task: successor } = await scene.json("init", "next", "--succeeds", "fleet", "--switch-in", "2d");
    scene.env.PENROSE_DIR = scene.path("next");
    await scene.serve("aggregator");
    scene.env.PENROSE_DIR = scene.dir;
    await scene.serve("relay");
    for (let i = 0; i < 3; i += 1) await scene.json("agent", "update");
    await stopServers(scene);
    fs.renameSync(scene.file("agent"), scene.path("agent"));
    keepJson("rotation/facts.json", { day: 2.5, tasks: [task.id, successor.id] });
    keepFiles(scene, "rotation", "agent", "traces");
  } finally {
    await scene.stopAll();
  }
}

function refuseWhatNamesThisMachine() {
  const names = [path.resolve(root), `${os.tmpdir()}/`, `${os.homedir()}/`, os.hostname()].filter((name) => name.length > 5);
  for (const file of filesIn(draft)) {
    const stored = fs.readFileSync(path.join(draft, file));
    const content = file.endsWith(".gz") ? zlib.gunzipSync(stored) : stored;
    for (const name of names) assert.ok(!content.includes(name), `${file} would hold "${name}"`);
  }
}

assert.ok(!needsStandins.skip, needsStandins.skip);
const target = path.join(fixtures, await programVersion());
assert.ok(!fs.existsSync(target), `${target} exists, and is never replaced: raise the version in CMakeLists.txt first`);
await recordExact();
await recordNoised();
await recordCarried();
await recordPrio3();
await recordLocal();
await recordParties();
await recordRotation();
keepJson("markers.json", declaredMarkers());
refuseWhatNamesThisMachine();
fs.cpSync(draft, target, { recursive: true });
console.log(`recorded ${filesIn(target).length} files in ${target}`);
