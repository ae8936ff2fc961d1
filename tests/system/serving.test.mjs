// What an operator relies on: many aggregators, health and metrics, a full disk, backups.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Fleet, assertFails, execute, newFolder, program, summary } from "./harness.mjs";
import { startNginx } from "./nginx.mjs";
import { Postgres } from "./postgres.mjs";

const canMount = (await execute("unshare", ["--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", newFolder()])).status === 0;

async function untilStatus(fleet, name, target, status) {
  const probe = () => fleet.request(name, "GET", target).then((answer) => answer.status, () => 0);
  for (let tries = 0; await probe() !== status; tries += 1) {
    assert.ok(tries < 600, `${name} never answered ${target} with ${status}`);
    await sleep(50);
  }
}

test("aggregators behind nginx share PostgreSQL, and outlast each other and a restart of it", async () => {
  const fleet = await Fleet.create("--min-cohort", "2");
  const postgres = new Postgres().onClockOf(fleet);
  try {
    fleet.set("aggregator", { database: postgres.url });
    assertFails(await fleet.run("aggregator"), /PostgreSQL: connection to server .* failed/);
    await postgres.start();
    const ports = await Promise.all(["aggregator", "second"].map((name) => fleet.start("aggregator", 0, { name })));
    fleet.connect("aggregator", await startNginx(fleet, "aggregator", "nginx.conf", (recipe) =>
      recipe.replaceAll("/etc/penrose", fleet.dir).replace(/10\.0\.0\.(\d):8442/g, (_, n) => `127.0.0.1:${ports[n - 1]}`)));
    fleet.connect("relay", await fleet.start("relay"));
    const trace = fleet.trace("a.json", ["gemm", "relu"]);
    assert.equal((await fleet.json("catalog", "add", "model", trace)).published, true);
    const submit = () => fleet.json("submit", ...Array(6).fill(trace));
    await submit();
    for (const name of ["aggregator", "second"]) assert.match(await fleet.metricsOf(name), /^penrose_reports_total{outcome="counted"} [1-5]$/m);

    await postgres.stop();
    await untilStatus(fleet, "second", "/readyz", 503);
    assert.equal((await fleet.request("second", "GET", "/healthz")).status, 200);
    await postgres.start();
    await untilStatus(fleet, "second", "/readyz", 200);
    assert.equal(await fleet.stop("aggregator"), 0);
    await submit();

    assert.deepEqual(summary(await fleet.closePeriod()), [["model", "H100", 12]]);
  } finally {
    await fleet.stopAll();
    await postgres.stop();
  }
});

test("a dump gives no second release, even without the mark, and a silent database is given up on", async () => {
  const fleet = await Fleet.create("--min-cohort", "1");
  const postgres = new Postgres().onClockOf(fleet);
  try {
    fleet.set("aggregator", { database: "dbname=penrose password=secret" });
    assertFails(await fleet.run("aggregator"), /toml: database must start with postgresql:/);
    fleet.set("aggregator", { database: postgres.url });
    await postgres.start();
    fleet.connect("aggregator", await fleet.start("aggregator"));
    fleet.connect("relay", await fleet.start("relay"));
    const dump = path.join(fleet.folder, "dump.sql");
    const [{ period }] = (await fleet.json("submit", fleet.trace("a.json", ["gemm"]))).reports;
    assert.equal((await execute("pg_dump", ["--clean", "--file", dump, postgres.url])).status, 0);
    fleet.passDays(1);
    await fleet.awaitLog("aggregator", new RegExp(`closed period ${period}: released 1`));
    await fleet.stop("aggregator");

    assert.equal((await execute("psql", ["--file", dump, postgres.url])).status, 0);
    fs.rmSync(fleet.file("aggregator/aggregator.released"));
    await fleet.start("aggregator", fleet.servers.aggregator.port);
    assert.match(fleet.logs.aggregator, /copied or restored.* withholds 1 report/);
    assert.equal((await fleet.fetchRelease(period - 1)).status, 204);

    // A database that falls silent is given up on, and connected to again.
    const query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'penrose' ORDER BY backend_start";
    const backends = (await execute("psql", ["-Atc", query, postgres.url])).stdout.trim().split("\n").map(Number);
    assert.equal(backends.length, 2);
    try {
      process.kill(backends[1], "SIGSTOP");
      await fleet.awaitLog("aggregator", /no answer in 15 s/);
      await fleet.json("submit", fleet.trace("a.json", ["gemm"]));
    } finally {
      process.kill(backends[1], "SIGCONT");
    }
  } finally {
    await fleet.stopAll();
    await postgres.stop();
  }
});

test("every server shows its health to anyone, and its metrics to its operator alone", () =>
  Fleet.running(["--admission", "tokens", "--min-cohort", "1"], async (fleet) => {
    await fleet.start("collector");
    const trace = fleet.trace("a.json", ["gemm"]);
    await fleet.json("catalog", "add", "model", trace);
    await fleet.json("submit", trace);
    for (const role of ["issuer", "relay", "aggregator", "collector"]) {
      await untilStatus(fleet, role, "/readyz", 200);
      const authorization = `Bearer ${fleet.read("collector/aggregator.token")}`;
      assert.equal((await fleet.request(role, "GET", "/metrics", { authorization })).status, 401);
      const labels = [...(await fleet.metricsOf(role)).matchAll(/(\w+)="([^"]*)"/g)];
      assert.ok(labels.length > 0);
      for (const [pair] of labels) assert.match(pair, /^(le="[\d.+Inf]+"|status="\d{3}"|outcome="counted"|route="(none|[/a-z1.*-]+)")$/);
    }
    await fleet.stop("aggregator");
    const answer = await fleet.request("relay", "POST", "/v1/relay", { "content-type": "message/ohttp-req" }, "x");
    assert.deepEqual([answer.status, answer.headers["retry-after"]], [502, "1"]);
  }));

test("on a really full disk nothing is acknowledged, and all goes on once there is room",
  { skip: !canMount && "this user cannot mount a tmpfs in a namespace" }, async () => {
    const fleet = await Fleet.create("--min-cohort", "1");
    const disk = newFolder();
    fleet.set("aggregator", { database: `${disk}/aggregator.db` });
    const through = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', disk, program];
    try {
      fleet.connect("aggregator", await fleet.start("aggregator", 0, { command: through }));
      fleet.connect("relay", await fleet.start("relay"));
      const trace = fleet.trace("a.json", ["gemm"]);
      await fleet.json("submit", trace);
      const inside = `/proc/${fleet.servers.aggregator.child.pid}/root${disk}`;
      // Emptying the log would make room.
      while (fs.statSync(`${inside}/aggregator.db-wal`).size > 0) await sleep(50);
      assert.throws(() => fs.writeFileSync(`${inside}/filler`, Buffer.alloc(2 << 20)), /ENOSPC/);
      assertFails(await fleet.run("submit", trace), /cannot store reports/);
      assert.match(fleet.logs.aggregator, /disk is full/);
      fs.rmSync(`${inside}/filler`);
      await fleet.json("submit", trace);
      assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 2]]);
    } finally {
      await fleet.stopAll();
    }
  });

test("each role's backup restores, and the aggregator's does not release a period again", () =>
  Fleet.running(["--admission", "tokens", "--min-cohort", "1"], async (fleet) => {
    const roles = ["issuer", "aggregator", "collector"];
    const backup = (role) => path.join(fleet.folder, `${role} backup`);
    const trace = fleet.trace("a.json", ["gemm"]);
    await fleet.json("catalog", "add", "model", trace);
    await fleet.json("submit", trace, trace);
    const results = await fleet.closePeriod();
    await fleet.json("submit", trace, trace, trace);
    for (const role of roles) {
      await fleet.json("backup", role, backup(role));
      assert.equal(fs.statSync(backup(role)).mode & 0o777, 0o600);
      assertFails(await fleet.run("backup", role, backup(role)), /never overwrites/);
      assertFails(await fleet.run("restore", role, backup(role)), /is in use|move it aside/);
    }
    await fleet.closePeriod();

    await fleet.stopAll();
    for (const [i, role] of roles.entries()) {
      for (const file of fs.readdirSync(fleet.file(role)).filter((name) => /\.db|released/.test(name))) fs.rmSync(fleet.file(`${role}/${file}`));
      assertFails(await fleet.run("restore", role, trace), /a\.json is not a database/);
      assertFails(await fleet.run("restore", role, backup(roles.at(i - 1))), new RegExp(`backup: this is not the database of a Penrose ${role}`));
      const before = fs.readFileSync(backup(role));
      assert.equal((await fleet.json("restore", role, backup(role))).withheld_reports, role === "aggregator" ? 3 : 0);
      assert.deepEqual(fs.readFileSync(backup(role)), before);
    }
    for (const role of ["issuer", "aggregator", "relay"]) fleet.connect(role, await fleet.start(role));
    assert.deepEqual((await fleet.json("collector", "--once")).periods, []);
    assert.deepEqual(await fleet.json("export"), results);
    await fleet.json("submit", trace);
    assert.deepEqual(summary(await fleet.closePeriod()), [["model", "H100", 1]]);
  }));
