// A scene is a folder of fixtures: a fleet's folders, and the files around them.
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import path from "node:path";
import zlib from "node:zlib";

import { Fleet, execute, parsed, root, run } from "../system/harness.mjs";
import { Postgres } from "../system/postgres.mjs";
import { until } from "../system/standin.mjs";

export const fixtures = path.join(root, "tests/compatibility/fixtures");
// Day 0 of every scene. Its certificates have long expired, so whatever reads the real clock fails now, not in years.
export const FIRST_DAY = Date.UTC(2010, 0, 1) / 86400e3;
const LARGEST_PLAIN_FILE = 4096;
const KEPT_HEADERS = ["content-type", "authorization"];

export const filesIn = (folder) => fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
  (entry.isDirectory() ? filesIn(path.join(folder, entry.name)).map((name) => path.join(entry.name, name)) : [entry.name]));

function write(file, content, mode = 0o644) {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: mode | ((mode & 0o444) >> 2) });
  fs.writeFileSync(file, content, { mode });
}

/** Stores one fixture, gzipped if it is large. */
export function keep(file, content) {
  if (content.length > LARGEST_PLAIN_FILE) write(`${file}.gz`, zlib.gzipSync(content, { level: 9 }));
  else write(file, content);
}

export const bodyOf = (message) => Buffer.from(message.body, "base64");

/** A request or a response as JSON, without the headers that only carry it. */
export function messageOf({ method, url, status, headers, body }) {
  const kept = Object.entries(headers).filter(([name]) => KEPT_HEADERS.includes(name));
  return { method, url, status, headers: Object.fromEntries(kept), body: body.toString("base64") };
}

export class Scene extends Fleet {
  #day = this.openPeriod + 1.5 - FIRST_DAY;

  /** A private copy of a recorded scene, at the time when it was recorded. */
  static open(folder) {
    const scene = new Scene();
    for (const name of filesIn(folder)) {
      const content = fs.readFileSync(path.join(folder, name));
      write(scene.path(name.replace(/\.gz$/, "")), name.endsWith(".gz") ? zlib.gunzipSync(content) : content, 0o600);
    }
    scene.facts = scene.load("facts.json");
    scene.goTo(scene.facts.day);
    return scene;
  }

  path(name) { return path.join(this.folder, name); }
  load(name) { return JSON.parse(fs.readFileSync(this.path(name), "utf8")); }
  run(...args) { return run(args, { env: this.env, cwd: this.folder }); }

  /** Sets the clock, in days since the start of day 0. */
  goTo(day) {
    this.passDays(day - this.#day);
    this.#day = day;
  }

  /**
   * Moves the clock to `day` until `count` of the agent's reports meet `condition`. It takes many steps, since an agent
   * that has just started puts off what is overdue into the rest of the period.
   */
  async creep(day, agent, count, condition) {
    await until(`${count} reports have ${condition}`, async () => {
      this.goTo(this.#day + (day - this.#day) / 20);
      return (await agent.reports()).filter(condition).length === count;
    }, 60);
    this.goTo(day);
  }

  async init(...options) {
    const printed = parsed(await this.run("init", this.dir, "--json", ...options));
    this.task = printed.task;
    return printed;
  }

  /** Lets `submit` send, with that enrolment's key. */
  async submitAs(name) {
    this.set("agent", { enrolment_key: `${name}.key` });
    await this.json("agent", "resume");
  }

  async serve(...roles) {
    for (const role of roles) this.connect(role, await this.start(role));
  }

  /** Node reads the real clock, so only Penrose's own clients check the certificates. */
  request(name, method, target, headers = {}, body = undefined) {
    const options = { host: "127.0.0.1", port: this.servers[name].port, method, path: target, headers, agent: false };
    return new Promise((resolve, reject) => {
      https.request({ ...options, rejectUnauthorized: false }, (response) => response.toArray().then((parts) =>
        resolve({ status: response.statusCode, headers: response.headers, body: Buffer.concat(parts) }), reject))
        .on("error", reject).end(body);
    });
  }

  /** Sends a recorded request to `role`. */
  async replay(role, request) {
    return messageOf(await this.request(role, request.method, request.url, request.headers, bodyOf(request)));
  }

  /** Takes the place of `role`, and returns the growing list of its exchanges. Where `answer` has none, it is a 404. */
  async standIn(role, answer) {
    const exchanges = [];
    const identity = { cert: this.read(`${role}/tls.crt`), key: this.read(`${role}/tls.key`) };
    const server = https.createServer(identity, async (incoming, outgoing) => {
      const { method, url, headers } = incoming;
      const request = messageOf({ method, url, headers, body: Buffer.concat(await incoming.toArray()) });
      const response = (await answer(request)) ?? { status: 404, body: "" };
      exchanges.push({ request, response });
      outgoing.writeHead(response.status, response.headers).end(bodyOf(response));
    }).listen(0, "127.0.0.1").on("connection", (socket) => socket.unref()).unref();
    await once(server, "listening");
    this.connect(role, server.address().port);
    return exchanges;
  }

  /** Gives the role an empty PostgreSQL database that is on the scene's clock. */
  async usePostgres(role = "aggregator") {
    const postgres = (this.postgres = new Postgres().onClockOf(this));
    await postgres.start();
    this.set(role, { database: postgres.url });
  }

  psql(...args) { return execute("psql", ["--no-psqlrc", "--set", "ON_ERROR_STOP=1", "-At", ...args, this.postgres.url]); }

  async stopAll() {
    await super.stopAll();
    await this.postgres?.stop();
  }
}
