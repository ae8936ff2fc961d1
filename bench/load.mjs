// @ts-check
// A fleet's servers under the load of aggregator_load.cc: synthetic reports with tokens, each durable before its answer.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { Fleet, program, root } from "../tests/system/harness.mjs";
import { Postgres } from "../tests/system/postgres.mjs";
import { peakMegabytes, sum } from "./measuring.mjs";

/** @typedef {{ warmUp: number, flatOut: number, paced: number, pacedRate: number }} Plan Numbers of reports, and a rate a second. */

export const STORES = process.argv.includes("--sqlite") ? ["SQLite"] : ["SQLite", "PostgreSQL"];

/** Also of threads that have ended, unlike that of measuring.mjs, but only in hundredths of a second. @param {number} pid */
const cpuSeconds = (pid) => sum(fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number)) / 100;

export class Load {
  /** @param {Fleet} fleet @param {Plan} plan @param {number} reports */
  constructor(fleet, plan, reports) {
    this.fleet = fleet;
    this.plan = plan;
    this.reports = reports;
    this.child = spawn(path.join(root, "build/bin/aggregator_load"), [fleet.dir, String(reports)], { stdio: ["pipe", "pipe", "inherit"] });
    this.answers = readline.createInterface(this.child.stdout)[Symbol.asyncIterator]();
  }

  /** @param {string[]} options Those of `init`. @param {Plan} plan @param {(load: Load) => Promise<void>} body */
  static async running(options, plan, body) {
    const reports = plan.warmUp + plan.flatOut + plan.paced;
    const fleet = await Fleet.create(...options, "--epsilon", "4", "--admission", "tokens", "--gpus", String(reports), "--period", "31d");
    fleet.useRealClock();
    // All tokens go to one client.
    fleet.set("issuer", { max_requests_per_minute: 1_000_000 });
    fleet.connect("issuer", await fleet.start("issuer"));
    const load = new Load(fleet, plan, reports);
    try {
      await body(load);
    } finally {
      load.child.stdin.end();
      await fleet.stopAll();
    }
  }

  /** @param {string} line @returns {Promise<Record<string, number>>} */
  async order(line) {
    this.child.stdin.write(`${line}\n`);
    const answer = await this.answers.next();
    assert.ok(!answer.done, "the load has failed");
    return JSON.parse(answer.value);
  }

  /**
   * On new databases. `microseconds` of CPU for a report, and `megabytes`, are by role.
   * @param {number} applications @param {string} store @param {string} server The program that serves.
   */
  async measure(applications, store, server = program) {
    const { fleet, plan: { warmUp, flatOut, paced, pacedRate } } = this;
    const roles = fleet.task.helper_key ? ["helper", "aggregator"] : ["aggregator"];
    const byRole = (/** @type {(pid: number, role: string) => number} */ figure) =>
      Object.fromEntries(roles.map((role) => [role, figure(fleet.servers[role].child.pid, role)]));
    const file = `${randomUUID()}.db`;
    const databases = [];
    for (const role of roles) {
      const postgres = store === "PostgreSQL" ? new Postgres() : null;
      databases.push(postgres);
      await postgres?.start();
      fleet.set(role, { database: postgres?.url ?? file, release_mark: `${file}.released` });
      fleet.connect(role, await fleet.start(role, 0, { command: [server] }));
    }
    await this.order(`catalog ${applications}`);
    await this.order(`send 0 ${warmUp} 0`);
    const before = byRole(cpuSeconds);
    const rate = 1e9 * flatOut / (await this.order(`send ${warmUp} ${flatOut} 0`)).elapsed_ns;
    const microseconds = byRole((pid, role) => 1e6 * (cpuSeconds(pid) - before[role]) / flatOut);
    const latency = await this.order(`send ${warmUp + flatOut} ${paced} ${pacedRate}`);
    const megabytes = byRole(peakMegabytes);
    for (const role of roles) {
      await fleet.stop(role);
      fs.rmSync(fleet.file(`${role}/${file}`), { force: true });
    }
    for (const postgres of databases) await postgres?.stop();
    return { store, applications, rate, microseconds, latency, megabytes };
  }
}
