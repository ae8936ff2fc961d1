// Runs the real program, and fleets of its servers as separate processes on loopback.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import tls from "node:tls";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = process.env.PENROSE ?? path.join(root, "build/bin/penrose");
export const realTraces = path.join(process.env.PENROSE_SHARED ?? path.join(root, "../shared"), "traces");
export const needsRealTraces = { skip: !fs.existsSync(realTraces) && `there are no real traces in ${realTraces}` };
export const MASS = 65536;
const DAY = 86400;

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "penrose-test-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
export const newFolder = () => fs.mkdtempSync(path.join(scratch, "f"));

export function execute(file, args, options = {}) {
  return new Promise((resolve) => {
    execFile(file, args, { maxBuffer: 1 << 28, ...options }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code ?? error.signal : 0, stdout, stderr }));
  });
}

export async function outputOf(file, args, options) {
  const result = await execute(file, args, options);
  assert.equal(result.status, 0, `${file}: ${result.stderr}`);
  return result.stdout;
}

export const run = (args, options) => execute(program, args, options);

export function parsed(result) {
  assert.equal(result.status, 0, result.stderr);
  return JSON.parse(result.stdout);
}

export function assertFails(result, cause, status = 1) {
  assert.equal(result.status, status, result.stderr);
  assert.match(result.stderr, cause);
  assert.equal(result.stdout, "");
}

/** Keep Chromium from every host but loopback. */
export const CHROMIUM_OPTIONS = [
  "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
  "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** The markup of a page once Chromium has run its scripts, which must log nothing. */
export async function shownIn(file) {
  const page = await execute("chromium", [
    "--headless", ...CHROMIUM_OPTIONS, "--enable-logging=stderr",
    `--user-data-dir=${newFolder()}`, ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    "--dump-dom", `file://${file}`,
  ]);
  assert.equal(page.status, 0, page.stderr);
  // Whatever the content security policy blocks shows here too.
  assert.doesNotMatch(page.stderr, /CONSOLE/);
  return page.stdout.slice(0, page.stdout.indexOf('<script id="data"'));
}

/** A synthetic PyTorch trace that loops over `kernels`, each lasting `microseconds`. */
export function writeTrace(file, kernels, microseconds = 5, extra = {}) {
  const traceEvents = Array.from({ length: 30 * kernels.length }, (_, i) => ({
    ph: "X", cat: "kernel", name: kernels[i % kernels.length], pid: 0, tid: 7,
    ts: 1700000000123456 + 2 * i * microseconds, dur: microseconds,
    args: { grid: [8, 1, 1], block: [128, 1, 1] },
  }));
  fs.writeFileSync(file, JSON.stringify({ deviceProperties: [{ id: 0, name: "NVIDIA H100" }], traceEvents, ...extra }));
  return file;
}

/** The slots of a preview's or an application's histograms, end to end. */
export const slotsOf = (owner) => Object.values(owner.histograms).flatMap((h) => h.slots ?? h.sum);
export const times = (factor, slots) => slots.map((slot) => factor * slot);
export const summary = (results) => results.applications.map((a) => [a.name, a.gpu, a.reports]).sort();

function splitMessages(stream) {
  const messages = [];
  for (let at = 0; at < stream.length;) {
    const start = stream.indexOf("\r\n\r\n", at) + 4;
    const head = stream.toString("latin1", at, start);
    at = start + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
    messages.push({ head, body: stream.subarray(start, at) });
  }
  return messages;
}

function findFakeTime() {
  const candidates = ["", ...fs.readdirSync("/usr/lib")].map((folder) =>
    path.join("/usr/lib", folder, "faketime/libfaketimeMT.so.1"));
  return candidates.find((file) => fs.existsSync(file)) ?? assert.fail("these tests need libfaketime");
}

/** Removes what libfaketime leaves of a process that was killed. */
export function forgetFakeTime(pid) {
  for (const name of [`faketime_shm_${pid}`, `sem.faketime_sem_${pid}`]) fs.rmSync(`/dev/shm/${name}`, { force: true });
}

/** libfaketime lets a test end a day's period at will, so that nothing depends on timing. */
export class Fleet {
  folder = newFolder();
  dir = path.join(this.folder, "fleet");
  /** @type {Record<string, any>} */
  servers = {};
  /** @type {any} */
  task;
  /** What `init` says of the noise. @type {any} */
  forecast;
  logs = { issuer: "", aggregator: "", helper: "", relay: "", collector: "" };
  // Half a day from either end of a period.
  #offset = DAY / 2 - (Math.floor(Date.now() / 1000) % DAY);
  env = {
    ...process.env, PENROSE_DIR: this.dir, LD_PRELOAD: findFakeTime(), FAKETIME_NO_CACHE: "1",
    FAKETIME_TIMESTAMP_FILE: path.join(this.folder, "clock"), FAKETIME_DONT_FAKE_MONOTONIC: "1",
  };

  /** Without noise and tokens, unless `options` ask for them. */
  static async create(...options) {
    const unlessGiven = [["--epsilon", "off"], ["--admission", "open"]].filter(([name]) => !options.includes(name)).flat();
    const fleet = new Fleet();
    fleet.passDays(0);
    ({ task: fleet.task, noise: fleet.forecast } = parsed(await fleet.run("init", fleet.dir, "--json", ...options, ...unlessGiven)));
    return fleet;
  }

  /** Runs `body` with all servers but the collector up, and stops every server afterwards. */
  static async running(options, body) {
    const fleet = await Fleet.create(...options);
    try {
      if (fleet.task.admission === "tokens") fleet.connect("issuer", await fleet.start("issuer"));
      if (fleet.task.helper_key) fleet.connect("helper", await fleet.start("helper"));
      fleet.connect("aggregator", await fleet.start("aggregator"));
      fleet.connect("relay", await fleet.start("relay"));
      await body(fleet);
    } finally {
      await fleet.stopAll();
    }
  }

  run(...args) { return run(args, { env: this.env }); }
  async json(...args) { return parsed(await this.run(...args, "--json")); }
  file(name) { return path.join(this.dir, name); }
  read(name) { return fs.readFileSync(this.file(name), "utf8").trim(); }
  trace(name, ...content) { return writeTrace(path.join(this.folder, name), ...content); }

  passDays(days) {
    this.#offset += days * DAY;
    this.setClock(this.env.FAKETIME_TIMESTAMP_FILE);
  }

  /** Goes forward until the open period has this place, from 0, in a bucket of 30. */
  passDaysUntil(place) { this.passDays((30 + place - this.openPeriod % 30) % 30); }

  /** Makes `file` a clock for libfaketime that is `skew` seconds ahead of the fleet's. */
  setClock(file, skew = 0) {
    const offset = this.#offset + skew;
    fs.writeFileSync(`${file}.new`, `${offset < 0 ? "" : "+"}${offset}\n`);
    fs.renameSync(`${file}.new`, file);
  }

  get openPeriod() { return Math.floor((Date.now() / 1000 + this.#offset) / DAY) - 1; }

  useRealClock() { this.env.LD_PRELOAD = ""; }

  set(role, settings) {
    const file = `${role}/${role}.toml`;
    const kept = this.read(file).split("\n").filter((line) => !(line.split(" ")[0] in settings));
    const lines = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    fs.writeFileSync(this.file(file), `${[...kept, ...lines].join("\n")}\n`);
  }

  /** Ends the open period, and returns the latest results. */
  async closePeriod() {
    this.passDays(1);
    await this.json("collector", "--once");
    return this.json("export", "--last", "1");
  }

  /** Tells the other roles that `role` is at `port`. */
  connect(role, port) {
    for (const peer of ["agent", "relay", "aggregator", "helper", "collector"]) {
      const settings = `${peer}/${peer}.toml`;
      if (!fs.existsSync(this.file(settings))) continue;
      const url = `${role}_url = "https://127.0.0.1:${port}"`;
      fs.writeFileSync(this.file(settings), this.read(settings).replace(new RegExp(`^${role}_url.*`, "m"), url));
    }
  }

  useTor(socksPort, aggregator) {
    const settings = this.read("agent/agent.toml").replace(/^aggregator_url.*/m, `aggregator_url = "https://${aggregator}"`);
    fs.writeFileSync(this.file("agent/agent.toml"), `${settings}\ntor_proxy = "127.0.0.1:${socksPort}"\n`);
  }

  /** Stands in for `role` with its own certificate, and records both directions in the clear. */
  async tap(role) {
    const cert = this.read(`${role}/tls.crt`);
    const connections = [];
    const server = tls.createServer({ cert, key: this.read(`${role}/tls.key`) }, (client) => {
      const upstream = tls.connect({ host: "127.0.0.1", port: this.servers[role].port, ca: cert });
      const record = { sent: [], received: [] };
      connections.push(record);
      client.on("data", (data) => record.sent.push(data)).on("error", () => upstream.destroy());
      upstream.on("data", (data) => record.received.push(data)).on("error", () => client.destroy());
      client.pipe(upstream).pipe(client);
    }).listen(0, "127.0.0.1").unref();
    await once(server, "listening");
    this.connect(role, server.address().port);
    const messages = (way) => connections.flatMap((record) => splitMessages(Buffer.concat(record[way])));
    return { requests: () => messages("sent"), responses: () => messages("received") };
  }

  async awaitLog(role, pattern) {
    for (let tries = 0; !pattern.test(this.logs[role]) && tries < 600; tries += 1) await sleep(100);
    assert.match(this.logs[role], pattern);
  }

  /** A second server of a role needs a `name`. */
  start(role, port = 0, { name = role, env = this.env, command = [program] } = {}) {
    const child = spawn(command[0], [...command.slice(1), role, "--listen", `127.0.0.1:${port}`], { env });
    const server = (this.servers[name] = { role, port, child, closed: once(child, "close") });
    child.on("close", () => forgetFakeTime(child.pid));
    const start = (this.logs[name] ??= "").length;
    return new Promise((resolve, reject) => {
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (data) => {
          this.logs[name] += data;
          const found = /listening on https:\/\/127\.0\.0\.1:(\d+) /.exec(this.logs[name].slice(start));
          if (found) resolve((server.port = Number(found[1])));
        });
      }
      child.on("close", () => reject(new Error(this.logs[name].slice(start))));
    });
  }

  /** Returns the exit status. */
  async stop(name, signal = "SIGTERM") {
    const { child, closed } = this.servers[name];
    child.kill(signal);
    return (await closed)[0];
  }

  stopAll() { return Promise.all(Object.keys(this.servers).map((role) => this.stop(role))); }

  request(name, method, target, headers = {}, body = undefined) {
    const { role, port } = this.servers[name];
    const options = { host: "127.0.0.1", port, method, path: target, headers, agent: false };
    return new Promise((resolve, reject) => {
      https.request({ ...options, ca: this.read(`${role}/tls.crt`) }, (response) => {
        response.toArray().then((parts) => resolve({ status: response.statusCode, headers: response.headers, body: Buffer.concat(parts) }), reject);
      }).on("error", reject).end(body);
    });
  }

  /** A server's page for Prometheus. */
  async metricsOf(name) {
    const answer = await this.request(name, "GET", "/metrics", { authorization: `Bearer ${this.read(`${this.servers[name].role}/metrics.token`)}` });
    assert.equal(answer.status, 200);
    return answer.body.toString();
  }

  /** The value of a metric without labels; NaN if it is absent. */
  async metric(name, metric) { return Number(new RegExp(`^${metric} (\\S+)$`, "m").exec(await this.metricsOf(name))?.[1]); }

  /** With the collector's password. */
  get(target, password = this.read("collector/password")) {
    return this.request("collector", "GET", target, { authorization: `Basic ${Buffer.from(`anyone:${password}`).toString("base64")}` });
  }

  fetchRelease(after = -1, name = "aggregator") {
    const authorization = `Bearer ${this.read("collector/aggregator.token")}`;
    return this.request(name, "GET", `/v1/releases/after/${after}`, { authorization });
  }
}
