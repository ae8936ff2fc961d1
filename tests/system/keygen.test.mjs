// Parties that make their own keys. guides.test.mjs runs such a fleet's servers.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertFails, newFolder, parsed, run } from "./harness.mjs";

const ROLES = ["issuer", "relay", "aggregator", "helper", "collector"];
const PRIO3 = ["--scheme", "prio3"];
const json = async (...args) => parsed(await run([...args, "--json"]));
const contentOf = (file) => JSON.parse(fs.readFileSync(file, "utf8"));
const keysOf = (files) => files.flatMap((file) => ["--keys", file]);
const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name)).filter((file) => fs.statSync(file).isFile());
const secretsIn = (folder) => filesIn(folder).filter((file) => (fs.statSync(file).mode & 0o077) === 0);

/** By role: the party's folder and its public file. */
async function newParties() {
  const parties = {};
  for (const role of ROLES) {
    const dir = path.join(newFolder(), role);
    parties[role] = { dir, file: (await json("keygen", role, dir, "--address", `${role}.example.org:443`)).public_file };
  }
  return parties;
}

async function assemble(parties, ...options) {
  const dir = newFolder();
  const { task } = await json("init", dir, ...keysOf(Object.values(parties).map(({ file }) => file)), ...parties.helper ? PRIO3 : [], ...options);
  return { dir, task, servers: path.join(dir, "servers") };
}

const [ours, others] = [await newParties(), await newParties()];

test("a party refuses a task that has another key in place of its own", async () => {
  for (const role of ROLES) {
    const { servers } = await assemble({ ...ours, [role]: others[role] });
    const join = () => run(["join", servers, "--dir", ours[role].dir]);
    assertFails(await join(), new RegExp(`the task was not made from your ${role}.public.json`));
    // The relay's only key is its certificate's, which its peers check.
    if (role === "relay") continue;
    fs.copyFileSync(ours[role].file, path.join(servers, `${role}.public.json`));
    assertFails(await join(), new RegExp(`the task does not hold the key of ${role}.public.json`));
    assert.ok(!fs.existsSync(path.join(ours[role].dir, "task.json")));
  }
});

test("no secret leaves the folder in which it was made", async () => {
  const parties = await newParties();
  const { dir, task, servers } = await assemble(parties);
  fs.writeFileSync(path.join(servers, "gateway.key"), "planted");
  const digests = new Set();
  for (const role of ROLES) {
    const { servers_sha256: digest, ...joined } = await json("join", servers, "--dir", parties[role].dir);
    assert.deepEqual(joined, { role, task });
    digests.add(digest);
  }
  assert.equal(digests.size, 1);
  fs.rmSync(path.join(servers, "gateway.key"));
  assert.deepEqual(secretsIn(dir), [path.join(dir, "operator/signing.key")]);
  const folders = [dir, ...ROLES.map((role) => parties[role].dir)];
  const everything = folders.flatMap(filesIn).map((file) => [file, fs.readFileSync(file, "utf8")]);
  const secrets = folders.flatMap(secretsIn);
  assert.equal(secrets.length, 19);
  for (const secret of secrets) {
    const text = fs.readFileSync(secret, "utf8").trim();
    assert.deepEqual(everything.filter(([, content]) => content.includes(text) || content.includes(JSON.stringify(text).slice(1, -1))).map(([file]) => file), [secret]);
  }
  assert.notEqual(fs.readFileSync(path.join(parties.aggregator.dir, "gateway.key"), "utf8"), "planted");
  assert.match(fs.readFileSync(path.join(dir, "agent/agent.toml"), "utf8"), /^relay_url = "https:\/\/relay.example.org:443"/m);
  assertFails(await run(["join", servers, "--dir", parties.relay.dir]), /has joined a task already/);
});

test("parties that were given different files see that, but not if a file was only saved again", async () => {
  const parties = await newParties();
  const { servers } = await assemble(parties);
  const file = path.join(servers, "collector.public.json");
  const content = contentOf(file);
  const digestOf = async (role) => (await json("join", servers, "--dir", parties[role].dir)).servers_sha256;
  const first = await digestOf("relay");
  fs.writeFileSync(file, JSON.stringify(Object.fromEntries(Object.entries(content).sort())));
  assert.equal(await digestOf("collector"), first);
  fs.writeFileSync(file, JSON.stringify({ ...content, token_sha256: "ab".repeat(32) }));
  assert.notEqual(await digestOf("aggregator"), first);
});

test("a server whose secret is not the task's does not start", async () => {
  for (const keys of [{ issuer: "issuer.key", aggregator: "gateway.key", collector: "paillier.key" }, { helper: "helper.key", collector: "prio3.key" }]) {
    const parties = await newParties();
    if (!keys.helper) delete parties.helper;
    const { servers } = await assemble(parties);
    for (const [role, key] of Object.entries(keys)) {
      await json("join", servers, "--dir", parties[role].dir);
      fs.copyFileSync(path.join(others[role].dir, key), path.join(parties[role].dir, key));
      assertFails(await run([role, "--dir", parties[role].dir, "--listen", "127.0.0.1:0"]), new RegExp(`${key}: `));
    }
  }
});

test("init says what it has seen", async () => {
  assert.match((await run(["init", newFolder()])).stdout, /has seen every party's secrets/);
  assert.match((await run(["init", newFolder(), ...PRIO3, ...keysOf(ROLES.map((role) => ours[role].file))])).stdout, /saw no secret but your own/);
});

test("public files that do not make a fleet are refused, and nothing is written", async () => {
  const [issuer, ...rest] = ROLES.filter((role) => role !== "helper").map((role) => ours[role].file);
  const edited = (changes, original = issuer) => {
    const file = path.join(newFolder(), "edited.json");
    fs.writeFileSync(file, JSON.stringify({ ...contentOf(original), ...changes }));
    return file;
  };
  const helperWith = (key) => edited({ helper_key: key }, ours.helper.file);
  const old = (await assemble(ours)).dir;
  for (const [args, cause, status] of [
    [keysOf(rest), /issuer.public.json is missing/],
    [keysOf([issuer, ...rest, others.relay.file]), /second public file of the relay/],
    [[...keysOf([issuer, ...rest]), "--admission", "open"], /open admission has no issuer/],
    [keysOf([edited({ address: 'a"\nbudget = 1 #:1' }), ...rest]), /edited.json: .* is not an address/],
    [keysOf([issuer, ...rest, ours.helper.file]), /under paillier has no helper/],
    [[...keysOf([issuer, ...rest]), ...PRIO3], /helper.public.json is missing/],
    [keysOf([edited({ role: "../operator" }), ...rest]), /is no server's role/],
    [keysOf([edited({ certificate: "junk" }), ...rest]), /not in PEM/],
    [keysOf([edited({ address: "0.0.0.0:1" }), ...rest]), /peers cannot connect/],
    [[...keysOf([issuer, ...rest, others.helper.file]), "--succeeds", old], /has the old task's key/],
    [[...keysOf([issuer, ...rest]), "--succeeds", old, "--scheme", "paillier"], /collector.public.json has the old task's key/],
    [[...keysOf([issuer, ...rest.slice(0, 2), others.collector.file, ours.helper.file]), "--succeeds", old], /helper.public.json has the old task's key/],
    [[...keysOf([issuer, ...rest, helperWith("00".repeat(32))]), ...PRIO3], /all zeros/],
    [[...keysOf([issuer, ...rest, helperWith(contentOf(ours.collector.file).prio3.collector_key)]), ...PRIO3], /has the collector's key/],
    [keysOf([edited({ issuer_key: "00" }), ...rest]), /issuer_key/],
    [keysOf([path.join(ours.issuer.dir, "issuer.key"), ...rest]), /issuer.key: /],
    [[...keysOf([issuer, ...rest]), "--relay", "relay.example.org:1"], /the one in its public file/, 2],
  ]) {
    const dir = path.join(newFolder(), "new");
    assertFails(await run(["init", dir, ...args]), cause, status);
    assert.ok(!fs.existsSync(dir));
  }
  assertFails(await run(["keygen", "relay", ours.relay.dir]), /keys are never overwritten/);
  assertFails(await run(["keygen", "agent", newFolder()]), /is not issuer, relay, aggregator, helper or collector/, 2);
  assertFails(await run(["join", (await assemble(ours)).servers, "--dir", newFolder()]), /is not a folder from `penrose keygen`/);
});
