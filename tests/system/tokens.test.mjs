// Admission, against Cloudflare's implementation of Privacy Pass.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import test from "node:test";

import { Token, TokenChallenge, publicVerif, util } from "@cloudflare/privacypass-ts";

import { Fleet, assertFails, summary } from "./harness.mjs";
import * as peer from "./peer.mjs";
import { Agent, EAGER, Machine, RESTING, loopOf, needsStandins, until } from "./standin.mjs";

const { BLIND_RSA, BlindRSAMode, Client, Issuer, Origin, TokenRequest, TokenResponse, getPublicKeyBytes } = publicVerif;
const TOKENS = ["--admission", "tokens", "--min-cohort", "1"];
const copyOf = (bytes) => Uint8Array.from(bytes);
const challengeFor = (task, period) => new TokenChallenge(2, "penrose-issuer", copyOf(peer.redemptionContext(task, period)));

/** Cloudflare's client at our issuer. */
async function askForToken(fleet, period) {
  const key = peer.keyIn((await fleet.request("issuer", "GET", `/v1/token-keys/${period}`)).body);
  const client = new Client(BlindRSAMode.PSS);
  const request = await client.createTokenRequest(challengeFor(fleet.task, period), copyOf(key));
  const headers = { authorization: `Bearer ${fleet.read("agent/enrolment.key")}`, "content-type": "application/private-token-request" };
  const { status, body } = await fleet.request("issuer", "POST", `/v1/tokens/${period}`, headers, request.serialize());
  return { status, key, token: status === 200 && await client.finalize(TokenResponse.deserialize(copyOf(body))) };
}

/** Cloudflare's issuer in place of ours, with one key for all periods. */
async function theirIssuer(fleet) {
  const { privateKey, publicKey } = await Issuer.generateKey(BlindRSAMode.PSS, { modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1) });
  const issuer = new Issuer(BlindRSAMode.PSS, "penrose-issuer", privateKey, publicKey);
  const key = Buffer.from(await getPublicKeyBytes(publicKey));
  const state = { issued: 0 };
  const server = https.createServer({ cert: fleet.read("issuer/tls.crt"), key: fleet.read("issuer/tls.key") }, async (request, response) => {
    if (request.method === "GET") return response.end(peer.stateKey(fleet.task, path.basename(request.url.split("?")[0]), key, fleet.read("issuer/issuer.key")));
    const asked = TokenRequest.deserialize(BLIND_RSA, copyOf(Buffer.concat(await request.toArray())));
    ++state.issued;
    response.end((await issuer.issue(asked)).serialize());
  }).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return Object.assign(state, { port: server.address().port, key });
}

async function theirOriginAccepts(token, key) {
  const publicKey = await crypto.subtle.importKey("spki", util.convertRSASSAPSSToEnc(copyOf(key)), BLIND_RSA.rsaParams, true, ["verify"]);
  return new Origin(BlindRSAMode.PSS).verify(token, publicKey);
}

test("one enrolled GPU that sends 1,000 reports counts once, with a token that privacypass-ts fetched", () =>
  Fleet.running([...TOKENS, "--gpus", "1", "--layout", "compact"], async (fleet) => {
    const fields = peer.sealPreview(fleet.task, await fleet.json("preview", fleet.trace("a.json", ["sgemm"])));
    const { token, key } = await askForToken(fleet, fields.period);
    assert.ok(await theirOriginAccepts(token, key));
    assert.equal((await askForToken(fleet, fields.period)).status, 429);
    const tomorrows = (await askForToken(fleet, fields.period + 1)).token.serialize();
    const real = Buffer.from(token.serialize());
    const forged = () => Buffer.concat([real.subarray(0, 2), crypto.randomBytes(32), real.subarray(34)]);

    const statuses = {};
    const sizes = new Set();
    for (let i = 0; i < 1000; i += 20) {
      const tokens = [...Array(17).fill(real), forged(), tomorrows, Buffer.alloc(0)];
      for (const { status, outer } of await Promise.all(tokens.map((shown) => peer.sendReport(fleet, { ...fields, token: shown })))) {
        statuses[status] = (statuses[status] ?? 0) + 1;
        sizes.add(outer.body.length);
      }
      if (i === 500) {
        await fleet.stop("aggregator", "SIGKILL");
        await fleet.start("aggregator", fleet.servers.aggregator.port);
      }
    }
    assert.deepEqual([statuses, sizes.size], [{ 200: 1, 401: 150, 409: 849 }, 1]);
    assertFails(await fleet.run("submit", fleet.trace("a.json", ["sgemm"])), /quota of 1 GPU is used up/);
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 1]]);
  }));

test("our agent and aggregator take tokens from privacypass-ts's issuer, and its origin takes ours; a marked key locks a period out", () =>
  Fleet.running(TOKENS, async (fleet) => {
    const theirs = await theirIssuer(fleet);
    fleet.connect("issuer", theirs.port);
    const trace = fleet.trace("a.json", ["sgemm"]);
    // The aggregator still has the key of the real issuer.
    assertFails(await fleet.run("submit", trace), /another token key.*could mark its reports/);
    assert.equal(theirs.issued, 0);

    await fleet.stop("aggregator");
    await fleet.start("aggregator", fleet.servers.aggregator.port);
    // Asking again would give the two servers another guess at who asks, so the period stays refused.
    const tapped = await fleet.tap("relay");
    assertFails(await fleet.run("submit", trace), /another token key.*could mark its reports/);
    assert.deepEqual([tapped.requests(), theirs.issued], [[], 0]);

    fleet.passDays(1);
    const [{ period }] = (await fleet.json("submit", trace)).reports;
    const { message } = await peer.decapsulate(peer.hex(fleet.read("aggregator/gateway.key")), tapped.requests().at(-1).body);
    const report = Buffer.from(await peer.decodeBinaryRequest(message).arrayBuffer());
    const token = Token.deserialize(BLIND_RSA, copyOf(peer.decodeReport(report).token));
    assert.ok(await theirOriginAccepts(token, theirs.key));
    assert.deepEqual(Buffer.from(token.authInput.challengeDigest), crypto.createHash("sha256").update(challengeFor(fleet.task, period).serialize()).digest());
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 1]]);
  }));

test("owners are enrolled and revoked while the issuer runs", () =>
  Fleet.running(TOKENS, async (fleet) => {
    const trace = fleet.trace("a.json", ["sgemm"]);
    const key = fleet.file("agent/enrolment.key");
    assertFails(await fleet.run("enrolment", "add", "acme", "--gpus", "1", "--out", key), /enrolment\.key/);
    fs.rmSync(key);
    assertFails(await fleet.run("submit", trace), /the enrolment key, which the fleet's operator gives out/);
    await fleet.json("enrolment", "add", "acme", "--gpus", "1", "--out", key);
    assert.equal(fs.statSync(key).mode & 0o777, 0o600);

    await fleet.stop("relay");
    assertFails(await fleet.run("submit", trace), /cannot reach/);
    await fleet.start("relay", fleet.servers.relay.port);
    assertFails(await fleet.run("submit", trace, trace, "--json"), /after 1 report went through.*quota of 1 GPU/);
    await fleet.json("enrolment", "quota", "acme", "--gpus", "3");
    await fleet.json("submit", trace);
    await fleet.json("enrolment", "revoke", "acme");
    assertFails(await fleet.run("submit", trace), /enrolment is revoked/);
    assert.deepEqual((await fleet.json("enrolment", "list")).enrolments,
      [{ name: "acme", gpus: 3, issued: 2, revoked: true }, { name: "first", gpus: 100, issued: 0, revoked: false }]);
    assert.equal((await fleet.request("issuer", "GET", "/v1/directory")).body.toString().trim(), fleet.read("agent/directory.json"));
    const [, ...later] = fleet.logs.issuer.trim().split("\n");
    assert.equal(later.length, 1, "the issuer logs only its start, and that a login failed");
    assert.match(later[0], /login/);
    assert.doesNotMatch(later[0], /acme|127\.0\.0\.1/);
  }));

test("an agent has its tokens a period ahead, caps a job, and sends one size for busy and idle GPUs", needsStandins, () =>
  Fleet.running([...TOKENS, "--gpus", "4"], async (fleet) => {
    const [tapped, atIssuer] = [await fleet.tap("relay"), await fleet.tap("issuer")];
    const machine = new Machine(Array(4).fill(RESTING));
    const agent = await new Agent(fleet, machine, { ...EAGER, max_reports_per_job: 2 }).start();
    try {
      const replay = machine.replay(loopOf(["gemm", "add"]));
      for (const gpu of [0, 1, 2]) await agent.awaitProcess(machine.launch(gpu, [replay], { SLURM_JOB_ID: 5 }), (p) => p.windows >= 3);
      await until("two periods' tokens are fetched", () => atIssuer.responses().filter(({ body }) => body.length === 256).length === 8);
      await machine.endAll();
      await agent.stop();
      await fleet.json("enrolment", "revoke", "first");
      await agent.start();
      const sent = await agent.finishDay();
      assert.deepEqual(sent.map((report) => report.kind).sort(), ["idle", "idle", "traced", "traced"]);
      assert.deepEqual(JSON.parse((await agent.run("status", "--json")).stdout).privacy_spent.map((gpu) => [gpu.reports, gpu.epsilon]), Array(4).fill([1, null]));
    } finally {
      await machine.endAll();
      await agent.stop();
    }
    // The others are questions, for the token key and the directory.
    const isReport = (request) => request.body.length > 200;
    const reports = tapped.requests().filter(isReport);
    assert.deepEqual(reports.map((request) => request.head), Array(4).fill(reports[0].head));
    const sizes = tapped.responses().map((response) => response.body.length);
    assert.ok(sizes.filter((size) => size === Math.min(...sizes)).length >= 5, "the answers to reports have the size of the token key's");
  }));
