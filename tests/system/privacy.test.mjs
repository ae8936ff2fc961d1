// Taps every link inside its TLS, opens Oblivious HTTP with the gateway's key, and searches all of
// that, the aggregator's files and the servers' logs for what must stay on the owner's machine.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";
import zlib from "node:zlib";

import { Fleet, needsRealTraces, realTraces, writeTrace } from "./harness.mjs";
import * as peer from "./peer.mjs";

function filesIn(folder) {
  return fs.readdirSync(folder).map((name) => fs.readFileSync(path.join(folder, name)));
}

/** The secrets that occur in `haystacks` as UTF-8, UTF-16, hexadecimal or Base64 at any offset. */
function leaks(secrets, haystacks) {
  const all = Buffer.concat(haystacks);
  return secrets.filter((secret) => {
    const plain = Buffer.from(secret);
    const base64 = [0, 1, 2].map((skip) => plain.subarray(skip).toString("base64").slice(0, -4));
    return [plain, Buffer.from(secret, "utf16le"), plain.toString("hex"), ...base64.filter((text) => text.length >= 8)]
      .some((form) => all.includes(form));
  });
}

/** Takes the traces through a named period and a discovered one, and returns all that was seen. */
async function observe(traces, name) {
  const fleet = await Fleet.create("--min-cohort", "2", "--admission", "tokens");
  const seen = [];
  try {
    await fleet.start("issuer");
    const toIssuer = await fleet.tap("issuer");
    await fleet.start("aggregator");
    const toAggregator = await fleet.tap("aggregator");
    await fleet.start("relay");
    const toRelay = await fleet.tap("relay");
    await fleet.json("catalog", "add", name, traces[0]);
    for (let period = 0; period < 2; period += 1) {
      await fleet.json("submit", ...traces, ...traces);
      seen.push(...filesIn(fleet.file("aggregator")));
      assert.equal((await fleet.closePeriod()).fleet.reports, 2 * traces.length);
    }
    await fleet.stopAll();

    const exchanges = [];
    const responses = toRelay.responses();
    for (const [i, request] of toRelay.requests().entries()) {
      const opened = await peer.decapsulate(peer.hex(fleet.read("aggregator/gateway.key")), request.body);
      seen.push(opened.message, opened.openResponse(responses[i].body));
      exchanges.push({ ...request, inner: peer.decodeBinaryRequest(opened.message) });
    }
    const reports = exchanges.filter(({ inner }) => inner.method === "POST");
    assert.equal(reports.length, 4 * traces.length);
    const relayed = toAggregator.requests().filter((m) => m.head.startsWith("POST"));
    assert.deepEqual(relayed.map((m) => m.body), exchanges.map((m) => m.body));
    const forwarded = relayed.filter((_, i) => reports.includes(exchanges[i]));
    const bytesAt = (tap) => [...tap.requests(), ...tap.responses()].flatMap(({ head, body }) => [Buffer.from(head, "latin1"), body]);
    const atIssuer = [...bytesAt(toIssuer), ...filesIn(fleet.file("issuer")), Buffer.from(fleet.logs.issuer)];
    const elsewhere = [...seen, ...bytesAt(toRelay), ...bytesAt(toAggregator), ...filesIn(fleet.file("aggregator")),
      ...filesIn(fleet.file("relay")), Buffer.from(fleet.logs.aggregator + fleet.logs.relay)];
    // Nothing that the issuer saw is in a token, and no other server sees the enrolment key.
    for (const { inner } of reports) {
      const { token } = peer.decodeReport(Buffer.from(await inner.arrayBuffer()));
      for (const part of [token.subarray(2, 34), token.subarray(-32)]) assert.ok(!Buffer.concat(atIssuer).includes(part));
    }
    const key = [fleet.read("agent/enrolment.key")];
    assert.deepEqual([leaks(key, atIssuer), leaks(key, elsewhere)], [key, []]);
    seen.push(...atIssuer, ...elsewhere);
    return { fleet, seen, reports, forwarded };
  } finally {
    await fleet.stopAll();
  }
}

// A short or common name would turn up by chance.
const machineNames = [os.hostname(), os.homedir()].filter((name) => name.length >= 8 && name !== "localhost");

test("no name, path or clock time of the owner's is anywhere outside the owner's machine", async () => {
  const folder = path.join(fs.mkdtempSync(path.join(os.tmpdir(), "penrose-owner-")), "project-nightingale");
  fs.mkdirSync(folder);
  const kernels = [["secret_fusion_alpha", "void acme::mystery_gemm<float>(int)"], ["_ZN6zenith12covert_relu2Ev"]];
  const extra = { host_name: "gpu-17.owner.example", traceName: "/home/owner-account/run.json",
    deviceProperties: [{ id: 0, name: "NVIDIA H100 prototype-board-4711" }] };
  const traces = kernels.map((names, i) => writeTrace(path.join(folder, `unreleased-model-${i}.json`), names, 5, extra));
  const planted = ["secret_fusion_alpha", "mystery_gemm", "covert_relu2", "gpu-17.owner.example", "owner-account",
    "prototype-board", "1700000000123456"];
  try {
    const { fleet, seen, reports, forwarded } = await observe(traces, "catalog-name-osprey");
    const secrets = [...planted, "project-nightingale", "unreleased-model", "catalog-name-osprey", ...machineNames];
    assert.deepEqual(leaks(secrets, seen), []);

    // The search finds what is there: in the traces, inside the encapsulation, and in the database.
    assert.deepEqual(leaks(planted, filesIn(folder)), planted);
    assert.deepEqual(leaks(["mystery_gemm"], [Buffer.from(fs.readFileSync(traces[0], "base64"))]), ["mystery_gemm"]);
    const known = ["/v1/reports", "CREATE TABLE partial_sums", "closed period", fleet.read("collector/aggregator.token")];
    assert.deepEqual(leaks(known, seen), known);

    // Requests differ in nothing but their sealed bodies, which have one size.
    for (const messages of [reports, forwarded]) {
      assert.equal(new Set(messages.map((message) => message.head)).size, 1);
      assert.deepEqual(messages[0].head.toLowerCase().match(/^[a-z-]+(?=:)/gm).sort(), ["content-length", "content-type", "host"]);
    }
    for (const { inner } of reports) assert.deepEqual([...inner.headers.keys()], ["content-type"]);
    assert.equal(fleet.logs.relay.trim().split("\n").length, 2, "the relay logs only its start and stop");
  } finally {
    fs.rmSync(path.dirname(folder), { recursive: true });
  }
});

test("nor is any kernel name of real traces", needsRealTraces, async () => {
  const traces = ["qwen1.5-0.5b-h100.json.gz", "hta-alexnet.json.gz", "sglang-qwen3-8b-decode.json.gz"]
    .map((name) => path.join(realTraces, "kineto", name));
  const names = traces.flatMap((trace) => JSON.parse(zlib.gunzipSync(fs.readFileSync(trace))).traceEvents
    .filter((event) => event.cat === "kernel").flatMap((event) => event.name.match(/\w{10,}/g) ?? []));
  const secrets = [...new Set(names), ...traces.map((trace) => path.basename(trace)), realTraces, ...machineNames];
  assert.ok(secrets.length > 100);
  assert.deepEqual(leaks(secrets, (await observe(traces, "a")).seen), []);
});
