// Who may read the results, and what happens to those who guess or flood.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import path from "node:path";
import test from "node:test";

import { Fleet, assertFails, newFolder, summary } from "./harness.mjs";
import { startNginx } from "./nginx.mjs";
import { until } from "./standin.mjs";

const SMALL = ["--min-cohort", "1", "--layout", "compact"];
const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function withCollector(body) {
  const fleet = await Fleet.create(...SMALL);
  fleet.useRealClock();
  try {
    fleet.connect("aggregator", await fleet.start("aggregator"));
    await fleet.start("collector");
    await body(fleet);
  } finally {
    await fleet.stopAll();
  }
}

test("a read token is shown once, reads results alone, and is revoked while the collector runs", () => withCollector(async (fleet) => {
  const odd = '../é "x" $(y)';
  const statusWith = async (token, target = "/v1/results") => (await fleet.request("collector", "GET", target, bearer(token))).status;
  assert.deepEqual(await fleet.json("reader", "list"), { readers: [] });
  const grafana = (await fleet.run("reader", "add", "grafana")).stdout.trim();
  const { token } = await fleet.json("reader", "add", odd);
  assert.match(grafana, /^[\da-f]{64}$/);
  assert.deepEqual(await fleet.json("reader", "list"), { readers: [{ name: odd }, { name: "grafana" }] });
  assertFails(await fleet.run("reader", "add", "grafana"), /is a reader already/);
  assertFails(await fleet.run("reader", "add", "a\nb"), /printable text/);
  assertFails(await fleet.run("reader", "revoke", "nobody"), /no reader "nobody"/);

  assert.deepEqual([await statusWith(grafana), await statusWith(token), (await fleet.get("/", token)).status], [200, 200, 200]);
  assert.equal(await statusWith(token, "/metrics"), 401);
  for (const digest of fs.readdirSync(fleet.file("collector/readers"))) {
    assert.equal(await statusWith(digest), 401);
    for (const secret of [grafana, token]) assert.ok(!(digest + fleet.read(`collector/readers/${digest}`)).includes(secret));
  }

  await fleet.json("reader", "revoke", odd);
  assert.deepEqual([await statusWith(token), await statusWith(grafana), (await fleet.get("/")).status], [401, 200, 200]);
  const renewed = await fleet.json("reader", "add", odd);
  assert.deepEqual([await statusWith(token), await statusWith(renewed.token)], [401, 200]);
}));

test("failed logins are slowed, counted and logged, and lock nobody out", () => withCollector(async (fleet) => {
  // A browser asks without a password first.
  assert.equal((await fleet.request("collector", "GET", "/")).status, 401);
  assert.equal(await fleet.metric("collector", "penrose_failed_logins_total"), 0);

  const began = performance.now();
  const guesses = Array.from({ length: 40 }, async (_, i) => {
    assert.equal((await fleet.get("/v1/status", `guess-${i}`)).status, 401);
    assert.ok(performance.now() - began >= 990);
  });
  assert.equal((await fleet.get("/v1/status")).status, 200);
  await Promise.all(guesses);
  assert.equal((await fleet.get("/v1/status")).status, 200);
  assert.equal(await fleet.metric("collector", "penrose_failed_logins_total"), 40);
  await fleet.awaitLog("collector", /failed login/);
  const lines = fleet.logs.collector.split("\n").filter((line) => line.includes("failed login"));
  assert.ok(lines.length <= 1 + (performance.now() - began) / 60000);
  assert.doesNotMatch(lines.join(), /guess|anyone|127\.0\.0\.1/);
}));

test("nginx lets in those whom the site has signed in, with a token that they never see", () => withCollector(async (fleet) => {
  const signIn = http.createServer(({ url, headers }, response) => {
    if (url === "/oauth2/auth") response.writeHead(headers.cookie === "session=ada" ? 202 : 401).end();
    else response.writeHead(403).end(`sign in for ${headers["x-auth-request-redirect"]}`);
  }).listen(0, "127.0.0.1").unref();
  await once(signIn, "listening");
  const folder = newFolder();
  const { token } = await fleet.json("reader", "add", "proxy");
  fs.writeFileSync(path.join(folder, "token.conf"), `proxy_set_header Authorization "Bearer ${token}";\n`);
  for (const [from, to] of [["tls.crt", "collector.crt"], ["tls.crt", "site.crt"], ["tls.key", "site.key"]])
    fs.copyFileSync(fleet.file(`collector/${from}`), path.join(folder, to));
  await startNginx(fleet, "collector", "nginx-sign-in.conf", (recipe) => recipe.replaceAll("/etc/penrose/proxy", folder)
    .replace(/:(4180|8443);/g, (_, port) => `:${port === "4180" ? signIn.address().port : fleet.servers.collector.port};`));

  for (const headers of [{}, { cookie: "session=eve" }, bearer(token)]) {
    const refused = await fleet.request("nginx", "GET", "/v1/results?last=1", headers);
    assert.deepEqual([refused.status, `${refused.body}`], [403, "sign in for /v1/results?last=1"]);
  }
  const asAda = (target) => fleet.request("nginx", "GET", target, { cookie: "session=ada" });
  for (const target of ["/", "/v1/results?last=1"]) {
    const { status, headers, body } = await asAda(target);
    assert.deepEqual([status, `${body}`], [200, `${(await fleet.get(target)).body}`]);
    assert.ok(!(JSON.stringify(headers) + body).includes(token));
  }
  assert.equal((await asAda("/metrics")).status, 401);
  await fleet.json("reader", "revoke", "proxy");
  const revoked = await asAda("/");
  assert.deepEqual([revoked.status, revoked.headers["www-authenticate"]], [401, undefined]);
}));

test("behind nginx too, the relay is ready just while an aggregator is up", async () => {
  const fleet = await Fleet.create(...SMALL);
  const relayAnswers = (status) => until(`the relay answers ${status}`, async () => (await fleet.request("relay", "GET", "/readyz")).status === status);
  try {
    const port = await fleet.start("aggregator");
    fleet.connect("aggregator", await startNginx(fleet, "aggregator", "nginx.conf", (recipe) =>
      recipe.replaceAll("/etc/penrose", fleet.dir).replace(/10\.0\.0\.\d:8442/g, `127.0.0.1:${port}`)));
    await fleet.start("relay");
    await relayAnswers(200);
    await fleet.stop("aggregator");
    await relayAnswers(503);
  } finally {
    await fleet.stopAll();
  }
});

/** Asks for something of `role`'s own from another address of loopback. */
function knock(fleet, role, localAddress) {
  const [method, target] = role === "relay" ? ["POST", "/v1/relay"] : ["GET", "/v1/directory"];
  const options = { host: "127.0.0.1", port: fleet.servers[role].port, localAddress, method, path: target, agent: false };
  return new Promise((resolve, reject) => {
    https.request({ ...options, headers: { "content-type": "message/ohttp-req" }, ca: fleet.read(`${role}/tls.crt`) },
      (response) => resolve(response.resume())).on("error", reject).end();
  });
}

for (const role of ["issuer", "relay"]) {
  test(`the ${role} limits each client's rate, and one that is turned away loses no report`, () =>
    Fleet.running([...SMALL, "--admission", "tokens", "--gpus", "1000"], async (fleet) => {
      const limited = () => fleet.metric(role, "penrose_rate_limited_total");
      const restartWith = async (rate) => {
        await fleet.stop(role);
        fleet.set(role, { max_requests_per_minute: rate });
        await fleet.start(role, fleet.servers[role].port);
      };
      const exhaust = (address) => until("a request is turned away", async () => {
        const answers = await Promise.all(Array.from({ length: 10 }, () => knock(fleet, role, address)));
        return answers.find(({ statusCode }) => statusCode === 429);
      });
      // The aggregator has then fetched the period's key, and takes no more of this address's allowance for it.
      const trace = fleet.trace("a.json", ["sgemm"]);
      let sent = (await fleet.json("submit", trace)).reports.length;

      await restartWith(30);
      assert.match((await exhaust("127.0.0.2")).headers["retry-after"], /^[1-9]\d*$/);
      // Two, since one may share a bucket with that client by chance.
      const others = await Promise.all(["127.0.0.3", "127.0.0.4"].map((address) => knock(fleet, role, address)));
      assert.ok(others.some(({ statusCode }) => statusCode !== 429));

      let wasTurnedAway = false;
      while (!wasTurnedAway) {
        await exhaust("127.0.0.1");
        assert.equal((await fleet.request(role, "GET", "/healthz")).status, 200);
        const before = await limited();
        assert.ok(before > 0);
        sent += (await fleet.json("submit", trace)).reports.length;
        wasTurnedAway = await limited() > before;
      }
      assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", sent]]);
      assert.doesNotMatch(fleet.logs[role], /127\.0\.0\.[234]/);
    }));
}
