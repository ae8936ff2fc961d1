import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import test from "node:test";
import tls from "node:tls";

import { assertFails, Fleet, needsRealTraces, realTraces, slotsOf, summary, times } from "./harness.mjs";

const OHTTP = { "content-type": "message/ohttp-req" };
const PAIRS = ["--min-cohort", "2"];

async function exchange(socket, text) {
  socket.write(text);
  return Buffer.concat(await socket.toArray()).toString();
}

test("reports survive a killed aggregator, and come out named, discovered or pooled", () =>
  Fleet.running(PAIRS, async (fleet) => {
    const named = fleet.trace("named.json", ["sgemm", "relu"], 5);
    const unknown = fleet.trace("unknown.json", ["advect", "project"], 700);
    const secret = fleet.trace("secret.json", ["hidden"], 40);
    assert.equal((await fleet.json("catalog", "add", "training", named)).published, true);
    await fleet.json("submit", named, unknown, unknown);
    await fleet.stop("aggregator", "SIGKILL");
    assertFails(await fleet.run("submit", named), /cannot reach the aggregator.*tried 4 times/);
    await fleet.start("aggregator", fleet.servers.aggregator.port);
    await fleet.json("submit", named);
    await fleet.json("submit", "--private", secret, secret);

    const first = await fleet.closePeriod();
    assert.deepEqual(summary(first), [["other", "any", 4], ["training", "H100", 2]]);
    assert.deepEqual(slotsOf(first.applications[1]), times(2, slotsOf(await fleet.json("preview", named))));

    // The private reports left no fingerprint to discover, so these two are still unknown.
    await fleet.json("submit", unknown, unknown, secret, secret);
    const [discovered, other] = summary(await fleet.closePeriod());
    assert.match(discovered[0], /^app-[0-9a-f]{12}$/);
    assert.deepEqual(other, ["other", "any", 2]);
    await fleet.json("catalog", "rename", discovered[0], "solver");
    assert.deepEqual(summary(await fleet.json("export")), [["other", "any", 6], ["solver", "H100", 2], ["training", "H100", 2]]);

    // One report alone yields no release at all.
    await fleet.json("submit", named);
    fleet.passDays(1);
    assert.deepEqual(await fleet.json("collector", "--once"), { periods: [] });
    assert.deepEqual(await fleet.stopAll(), [0, 0]);
  }));

test("one catalog name covers a model's H100 and MI300X traces", needsRealTraces, () =>
  Fleet.running(PAIRS, async (fleet) => {
    const traces = ["h100", "mi300"].map((gpu) => path.join(realTraces, `kineto/bert-small-${gpu}.json.gz`));
    await fleet.json("catalog", "add", "bert", ...traces);
    assert.deepEqual((await fleet.json("identify", "--dir", fleet.dir, ...traces)).applications,
      [{ name: "bert", files: traces, in_catalog: true }]);
    await fleet.json("submit", ...traces, ...traces);
    assert.deepEqual(summary(await fleet.closePeriod()), [["bert", "H100", 2], ["bert", "MI300X", 2]]);
  }));

test("the collector fetches by itself, and shows results only with its password", () =>
  Fleet.running(PAIRS, async (fleet) => {
    const trace = fleet.trace("a.json", ["sgemm"]);
    await fleet.json("submit", trace, trace);
    fleet.passDays(1);
    await fleet.start("collector");
    await fleet.awaitLog("collector", /stored period/);
    assert.deepEqual(summary(JSON.parse((await fleet.get("/v1/results")).body)), [["other", "any", 2]]);
    assert.match((await fleet.get("/")).body.toString(), /^<!DOCTYPE html>/);
    assert.equal((await fleet.get("/v1/results", "")).status, 401);

    for (const [role, file] of Object.entries({ operator: /signing/, relay: /tls.key/, aggregator: /key|db/, collector: /key|db|token|password/ })) {
      const secrets = fs.readdirSync(fleet.file(role)).filter((name) => file.test(name));
      assert.ok(secrets.length > 0);
      for (const name of secrets) assert.equal(fs.statSync(fleet.file(`${role}/${name}`)).mode & 0o777, 0o600, name);
    }
  }));

test("wrong keys and another task's files are named, and harm nothing", () =>
  Fleet.running(PAIRS, async (fleet) => {
    const stranger = await Fleet.create(...PAIRS);
    const trace = fleet.trace("a.json", ["sgemm"]);
    await fleet.json("submit", trace, trace);
    async function expectWithStrangers(files, args, cause) {
      const own = files.map((file) => fleet.read(file));
      for (const file of files) fs.writeFileSync(fleet.file(file), stranger.read(file));
      const result = await fleet.run(...args);
      files.forEach((file, i) => fs.writeFileSync(fleet.file(file), own[i]));
      assertFails(result, cause);
    }
    const collect = ["collector", "--once"];
    await expectWithStrangers(["collector/paillier.key"], collect, /paillier.key: this is the wrong private key/);
    await expectWithStrangers(["collector/aggregator.token"], collect, /not that of this task's collector/);
    await expectWithStrangers(["collector/aggregator.crt"], collect, /expected TLS certificate/);
    await expectWithStrangers(["collector/task.json"], ["export"], /results of another task/);
    await expectWithStrangers(["aggregator/gateway.key"], ["aggregator"], /wrong gateway key/);
    await expectWithStrangers(["agent/relay.crt"], ["submit", trace], /expected TLS certificate/);
    await expectWithStrangers(["agent/directory.json"], ["submit", trace], /key directory is for another task/);
    await expectWithStrangers(["agent/task.json", "agent/directory.json"], ["submit", trace], /wrong gateway key/);
    assertFails(await fleet.run("submit", trace, `${trace}.missing`), /missing: cannot open it/);
    assertFails(await fleet.run("init", fleet.dir), /not empty/);
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 2]]);

    fleet.passDays(366);
    assertFails(await fleet.run("submit", trace), /key directory expired/);
    await fleet.json("init", fleet.file("operator"), "--renew");
    await fleet.json("init", fleet.dir, "--renew");
    await fleet.json("submit", trace);
  }));

test("bad requests hear why, and harm nothing", () =>
  Fleet.running(PAIRS, async (fleet) => {
    const trace = fleet.trace("a.json", ["sgemm"]);
    await fleet.json("submit", trace);
    async function expectRefusal(request, status, cause) {
      const response = await fleet.request(...request);
      assert.equal(response.status, status);
      assert.match(JSON.parse(response.body).detail, cause);
    }
    const idle = [];
    for (const [role, target] of [["relay", "/v1/relay"], ["aggregator", "/.well-known/ohttp-gateway"]]) {
      const address = { host: "127.0.0.1", port: fleet.servers[role].port, ca: fleet.read(`${role}/tls.crt`) };
      for (let i = 0; i < 100; i += 1) idle.push(net.connect(address));
      const post = (headers, body) => [role, "POST", target, headers, body];
      await expectRefusal(post(OHTTP, "short"), 400, /cut short/);
      await expectRefusal(post(OHTTP, Buffer.alloc(200, 9)), 400, /no key with the id 9/);
      await expectRefusal(post(OHTTP, Buffer.alloc(65537)), 413, /65536 bytes/);
      await expectRefusal(post({ ...OHTTP, "transfer-encoding": "chunked" }, Buffer.alloc(100000)), 413, /65536 bytes/);
      await expectRefusal(post({ "content-type": "text/plain" }, "x"), 415, /message\/ohttp-req/);
      assert.match(await exchange(tls.connect(address), "NOT HTTP\r\n\r\n"), /400[^]*not well-formed/);
      assert.match(await exchange(net.connect(address), "GET / HTTP/1.1\r\n\r\n"), /400[^]*only TLS/);
      const [error] = await once(tls.connect({ ...address, maxVersion: "TLSv1.2" }), "error");
      assert.match(error.message, /protocol version/);
    }
    await expectRefusal(["aggregator", "GET", "/v1/releases/after/0"], 401, /bearer token/);
    await expectRefusal(["aggregator", "PUT", "/v1/catalog", { authorization: "Bearer 00" }, "x"], 401, /not that of/);
    await expectRefusal(["relay", "GET", "/v1/releases/after/0"], 404, /nothing at this path/);
    const asCollector = { authorization: `Bearer ${fleet.read("collector/aggregator.token")}`, "content-type": "application/x-penrose-catalog" };
    await expectRefusal(["aggregator", "PUT", "/v1/catalog", asCollector, "\x01"], 400, /catalog is cut short/);

    await fleet.json("submit", trace);
    for (const socket of idle) socket.destroy();
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 2]]);
  }));

test("servers bind loopback even when peers know them by a public name", async () => {
  const fleet = await Fleet.create("--relay", "relay.example.org:443");
  assert.match(fleet.read("agent/agent.toml"), /relay_url = "https:\/\/relay.example.org:443"/);
  assert.match(fleet.read("agent/agent.toml"), /^# max_daily_epsilon = inf/m, "other owners must agree for themselves");
  for (const role of ["relay", "aggregator", "collector"]) assert.match(fleet.read(`${role}/${role}.toml`), /^listen = "127.0.0.1:/m);
});
