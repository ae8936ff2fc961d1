// Each failure is caused on real servers, and promtool runs deploy/alerts.yml on what they then show.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { Fleet, assertFails, execute, newFolder, root } from "./harness.mjs";
import * as peer from "./peer.mjs";
import { until } from "./standin.mjs";

const promtool = path.join(root, "build/prometheus/usr/bin/promtool");
const needsPromtool = { skip: !fs.existsSync(promtool) && "this needs Prometheus, which ./dev test unpacks" };
const rules = path.join(root, "deploy/alerts.yml");
const DAY = 86400;
const SMALL = ["--min-cohort", "1", "--layout", "compact"];
const TOKENS = ["--admission", "tokens"];

const isWell = (pages) => Object.values(pages).every((page) => page.penrose_ready === 1) && (!pages.collector || pages.collector.penrose_last_poll_success === 1);

/** A fleet's scrapes. Each stands for a stretch of time, so that hours pass in promtool alone. */
class History {
  /** Every server's samples, minute by minute. */
  #minutes = [];

  constructor(fleet) { this.fleet = fleet; }

  async #pageOf(role) {
    const { child } = this.fleet.servers[role];
    if (child.exitCode !== null) return { up: 0 };
    const samples = [...(await this.fleet.metricsOf(role)).matchAll(/^(penrose\S+) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]);
    return { up: 1, ...Object.fromEntries(samples) };
  }

  /** Scrapes until `hasSettled`, since a server takes a moment to notice a change. */
  async scrape(hasSettled = isWell, minutes = 90) {
    const pages = await until(`the metrics meet ${hasSettled}`, async () => {
      const found = Object.fromEntries(await Promise.all(Object.keys(this.fleet.servers).map(async (role) => [role, await this.#pageOf(role)])));
      return hasSettled(found) && found;
    });
    // The fleet's clock is near the middle of its day, and promtool's starts at zero.
    const shift = 60 * this.#minutes.length - (this.fleet.openPeriod + 1.5) * DAY;
    const samples = {};
    for (const [role, page] of Object.entries(pages)) {
      for (const [series, value] of Object.entries(page)) {
        const [name, labels = "}"] = series.split("{");
        samples[`${name}{job="penrose-${role}",${labels}`] = name.endsWith("_timestamp_seconds") ? value + shift : value;
      }
    }
    this.#minutes.push(...Array(minutes).fill(samples));
    return pages;
  }

  /** Ends the period, and scrapes once the collector has it. */
  collect(minutes = 90) {
    const period = this.fleet.openPeriod;
    this.fleet.passDays(1);
    return this.scrape((pages) => isWell(pages) && pages.collector.penrose_last_collected_period === period, minutes);
  }

  /** Just these alerts, for just these roles, have fired since the last call. */
  async assertFired(expected) {
    const minutes = this.#minutes.splice(0);
    const names = new Set([...new Set(minutes)].flatMap(Object.keys));
    const file = path.join(newFolder(), "test.json");
    fs.writeFileSync(file, JSON.stringify({
      rule_files: [rules],
      tests: [{
        interval: "1m",
        input_series: [...names].map((series) => ({ series, values: minutes.map((samples) => samples[series] ?? "stale").join(" ") })),
        promql_expr_test: [{
          expr: `group by (alertname, job) (max_over_time(ALERTS{alertstate="firing"}[${minutes.length}m]))`,
          eval_time: `${minutes.length - 1}m`,
          exp_samples: Object.entries(expected).flatMap(([alert, roles]) =>
            roles.map((role) => ({ labels: `{alertname="${alert}",job="penrose-${role}"}`, value: 1 }))),
        }],
      }],
    }));
    const result = await execute(promtool, ["test", "rules", file]);
    assert.equal(result.status, 0, result.stdout + result.stderr);
  }
}

const watched = (options, body) => Fleet.running(options, async (fleet) => {
  fleet.set("collector", { poll_seconds: 1 });
  await fleet.start("collector");
  await body(fleet, new History(fleet), fleet.trace("a.json", ["sgemm"]));
});

test("the rules are valid, and each has a test here and a row in the manual", needsPromtool, async () => {
  const result = await execute(promtool, ["check", "rules", rules]);
  assert.equal(result.status, 0, result.stderr);
  const [tests, manual] = ["tests/system/alerts.test.mjs", "docs/operator/monitoring.md"].map((file) => fs.readFileSync(path.join(root, file), "utf8"));
  for (const [, alert] of fs.readFileSync(rules, "utf8").matchAll(/alert: (\w+)/g)) {
    assert.ok(tests.includes(`${alert}: `), `no test fires ${alert}`);
    assert.ok(manual.includes(`\`${alert}\``), `the manual lacks ${alert}`);
  }
});

for (const scheme of ["paillier", "prio3"]) {
  test(`nothing fires in two days of a healthy fleet under ${scheme}, even at its full quota`, needsPromtool, () =>
    watched(["--scheme", scheme, "--min-cohort", "2", ...TOKENS, "--gpus", "3"], async (fleet, history, trace) => {
      await history.scrape();
      for (let day = 0; day < 2; day += 1) {
        for (let issued = 1; issued <= 3; issued += 1) {
          await fleet.json("submit", trace);
          const { issuer } = await history.scrape(isWell, 6 * 60);
          assert.deepEqual([issuer.penrose_issued_tokens, issuer.penrose_quota_tokens], [issued, 3]);
        }
        await history.collect(4 * 60);
      }
      await history.assertFired({});
    }));
}

test("without the aggregator, the relay and the collector are not ready", needsPromtool, () => watched(SMALL, async (fleet, history) => {
  await history.scrape();
  await fleet.stop("aggregator");
  await history.scrape(({ relay, collector }) => relay.penrose_ready + collector.penrose_ready + collector.penrose_last_poll_success === 0);
  for (const role of ["relay", "collector"]) {
    const answer = await fleet.request(role, "GET", "/readyz");
    assert.equal(answer.status, 503);
    assert.match(`${answer.body}`, /cannot use the aggregator/);
    assert.equal((await fleet.request(role, "GET", "/healthz")).status, 200);
    await fleet.awaitLog(role, /the aggregator is not ready: cannot reach/);
  }
  await history.assertFired({ PenroseServerDown: ["aggregator"], PenroseServerNotReady: ["relay", "collector"], PenroseCollectionFailing: ["collector"] });

  await fleet.start("aggregator", fleet.servers.aggregator.port);
  await history.scrape();
  const { child } = fleet.servers.aggregator;
  try {
    child.kill("SIGSTOP");
    await until("a silent aggregator shows", async () => (await fleet.request("relay", "GET", "/readyz")).status === 503);
  } finally {
    child.kill("SIGCONT");
  }

  await fleet.stop("collector");
  fs.writeFileSync(fleet.file("collector/aggregator.token"), "ab".repeat(32));
  await fleet.start("collector");
  await until("a wrong token shows", async () => /cannot collect/.test((await fleet.request("collector", "GET", "/readyz")).body));
}));

test("the key directory and the certificates warn a month ahead", needsPromtool, () => Fleet.running([...SMALL, ...TOKENS], async (fleet) => {
  const history = new History(fleet);
  const holders = ["issuer", "aggregator"];
  const renew = async () => {
    await fleet.json("init", fleet.file("operator"), "--renew");
    const { expires } = JSON.parse(fleet.read("operator/directory.json"));
    for (const role of [...holders, "agent"]) {
      fs.copyFileSync(fleet.file("operator/directory.json"), fleet.file("new.json"));
      fs.renameSync(fleet.file("new.json"), fleet.file(`${role}/directory.json`));
    }
    await history.scrape((pages) => isWell(pages) && holders.every((role) => pages[role].penrose_directory_expiry_timestamp_seconds === expires));
  };
  await renew();
  fleet.passDays(330);
  await history.scrape();
  await history.assertFired({});
  for (const role of holders) assert.doesNotMatch(fleet.logs[role], /key directory/);

  fleet.passDays(10);
  await history.scrape();
  await history.assertFired({ PenroseDirectoryExpiring: holders });
  for (const role of holders) await fleet.awaitLog(role, /the key directory expires at .*penrose init --renew/);

  fleet.passDays(30);
  const trace = fleet.trace("a.json", ["sgemm"]);
  assertFails(await fleet.run("submit", trace), /key directory expired/);
  await history.scrape();
  await history.assertFired({ PenroseDirectoryExpired: holders });

  await renew();
  await fleet.json("submit", trace);
  await history.assertFired({});

  fleet.passDays(3640 - 370);
  await renew();
  await history.assertFired({ PenroseCertificateExpiring: [...holders, "relay"] });
}));

test("junk, refused reports and a fleet that falls silent", needsPromtool, () => watched(SMALL, async (fleet, history, trace) => {
  const junk = { ...(await fleet.json("preview", trace)).visible, gpu: peer.H100, ciphertexts: Buffer.alloc(768, 1) };
  assert.equal((await peer.sendReport(fleet, junk)).status, 200);
  assert.equal((await history.collect()).collector.penrose_quarantined_sums, 1);
  await history.assertFired({ PenroseSumsQuarantined: ["collector"] });
  await fleet.stop("collector");
  await fleet.start("collector");
  assert.equal((await history.scrape()).collector.penrose_quarantined_sums, 1);
  await history.assertFired({ PenroseSumsQuarantined: ["collector"] });

  await fleet.json("submit", trace);
  await history.collect();
  for (let round = 0; round < 2; round += 1) {
    for (let i = 0; i < 12; i += 1) assert.equal((await peer.sendReport(fleet, junk)).status, 410);
    await history.scrape();
  }
  await history.assertFired({ PenroseReportsRefused: ["aggregator"] });

  const forOtherKey = () => fleet.request("relay", "POST", "/v1/relay", { "content-type": "message/ohttp-req" }, Buffer.alloc(100, 255));
  for (let round = 0; round < 2; round += 1) {
    for (let i = 0; i < 12; i += 1) assert.equal((await forOtherKey()).status, 400);
    await history.scrape();
  }
  await history.assertFired({ PenroseUnreadableRequests: ["aggregator"] });

  fleet.passDays(1);
  await history.scrape(isWell, 13 * 60);
  await history.assertFired({ PenroseNoReports: ["aggregator"], PenroseResultsStale: ["collector"] });
}));

test("a quota, a flood, wrong passwords and a file that is gone", needsPromtool, () => watched([...SMALL, ...TOKENS, "--gpus", "1"], async (fleet, history, trace) => {
  await fleet.json("submit", trace);
  await history.scrape();
  assertFails(await fleet.run("submit", trace), /quota of 1 GPU is used up/);
  assert.equal((await history.scrape()).issuer.penrose_quota_refusals_total, 1);
  await history.assertFired({ PenroseQuotaExceeded: ["issuer"] });

  await fleet.stop("relay");
  fleet.set("relay", { max_requests_per_minute: 1 });
  await fleet.start("relay");
  await history.scrape();
  await until("the relay refuses", async () => (await fleet.request("relay", "POST", "/v1/relay", { "content-type": "message/ohttp-req" }, "x")).status === 429);
  await history.scrape();
  await history.assertFired({ PenroseClientsRateLimited: ["relay"] });

  await history.scrape();
  await Promise.all(Array.from({ length: 25 }, () => fleet.get("/", "wrong")));
  await history.scrape();
  await history.assertFired({ PenroseFailedLogins: ["collector"] });

  await history.scrape();
  fs.rmSync(fleet.file("issuer/directory.json"));
  assert.equal((await fleet.request("issuer", "GET", "/v1/directory")).status, 500);
  await history.scrape((pages) => isWell(pages) && pages.issuer.penrose_directory_expiry_timestamp_seconds === 0);
  await history.assertFired({ PenroseInternalErrors: ["issuer"], PenroseDirectoryExpired: ["issuer"] });
}));

test("a helper that is gone shows before any report comes, and so does one that has lost reports", needsPromtool, () =>
  Fleet.running(["--scheme", "prio3", "--min-cohort", "2"], async (fleet) => {
    const history = new History(fleet);
    const trace = fleet.trace("a.json", ["sgemm"]);
    const backup = path.join(fleet.folder, "backup");
    await history.scrape();
    await fleet.stop("helper");
    await history.scrape(({ aggregator, relay }) => aggregator.penrose_ready + relay.penrose_ready === 0);
    await history.assertFired({ PenroseServerDown: ["helper"], PenroseServerNotReady: ["aggregator", "relay"] });

    await fleet.start("helper", fleet.servers.helper.port);
    await fleet.json("backup", "helper", backup);
    await fleet.json("submit", trace, trace);
    await fleet.stop("helper");
    fs.rmSync(fleet.file("helper/helper.db"));
    await fleet.json("restore", "helper", backup);
    await fleet.start("helper", fleet.servers.helper.port);
    const refused = (pages) => pages.helper['penrose_batches_total{outcome="refused"}'];
    await history.scrape((pages) => isWell(pages) && refused(pages) === 0);
    fleet.passDays(1);
    await history.scrape((pages) => isWell(pages) && refused(pages) > 0);
    await history.assertFired({ PenroseSharesRefused: ["helper"] });
  }));
