// Every role as a process with a clock and a disk of its own, two aggregators, under Prio3 two helpers, and links between them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Fleet, forgetFakeTime, newFolder, outputOf, program } from "../system/harness.mjs";
import { Postgres, urlOf } from "../system/postgres.mjs";
import { DatabaseLink, HttpLink } from "./links.mjs";

export const AGGREGATORS = ["aggregator", "rival"];
export const HELPERS = ["helper", "deputy"];
export const REPORTS = 72;
export const MIN_COHORT = 24;
const SENDERS = 3;
const programs = path.join(path.dirname(program), "../tests");
const ROLES = { issuer: "issuer", helper: "helper", deputy: "helper", aggregator: "aggregator", rival: "aggregator", relay: "relay", collector: "collector" };

/** One agent's reports for one period. It is started again until it has none left. */
class Sender {
  isDone = false;

  constructor(rig, period, reports, heard) {
    const args = [rig.fleet.dir, newFolder(), period, ...reports.flatMap(({ number, reach, fingerprint }) => [number, reach, fingerprint])].map(String);
    this.finished = (async () => {
      while (!this.isDone && !rig.isClosed) {
        this.child = spawn(path.join(programs, "fault_sender"), args, { env: rig.envOf("agent"), stdio: ["ignore", "pipe", "ignore"] });
        readline.createInterface(this.child.stdout).on("line", heard);
        this.isDone = (await once(this.child, "close"))[0] === 0;
        forgetFakeTime(this.child.pid);
        await sleep(20);
      }
    })();
  }
}

export class Rig {
  senders = [];
  isClosed = false;
  #skews = {};

  static async create(scheme, usesPostgres, random) {
    const rig = Object.assign(new Rig(), { scheme, hasHelper: scheme === "prio3" });
    // The quota is exact, so a token that a fault wasted would leave a report unsent.
    const fleet = (rig.fleet = await Fleet.create("--scheme", scheme, "--epsilon", rig.hasHelper ? "off" : "100", "--min-cohort", String(MIN_COHORT),
      "--admission", "tokens", "--gpus", String(REPORTS), "--period", "1d"));
    rig.postgres = usesPostgres ? new Postgres() : null;
    // The database's user must be able to read the clocks and the library.
    rig.folder = rig.postgres?.folder ?? fleet.folder;
    fs.copyFileSync(path.join(programs, "libfull_disk.so"), path.join(rig.folder, "full_disk.so"));
    for (const name of [...Object.keys(ROLES), "agent", "postgres"]) rig.skew(name, 0);
    rig.links = { issuer: new HttpLink(fleet, "issuer", ["issuer"], random), aggregator: new HttpLink(fleet, "aggregator", AGGREGATORS, random) };
    if (rig.hasHelper) rig.links.helper = new HttpLink(fleet, "helper", HELPERS, random);
    return rig;
  }

  async open() {
    const { fleet, postgres } = this;
    if (postgres) {
      const { LD_PRELOAD, ...env } = this.envOf("postgres");
      postgres.env = { ...env, POSTGRES_PRELOAD: LD_PRELOAD };
      await postgres.start();
      this.databaseLink = new DatabaseLink(postgres, fleet.folder);
      fleet.set("aggregator", { database: urlOf(fleet.folder) });
      if (this.hasHelper) {
        await outputOf("psql", ["--no-psqlrc", "--command", "CREATE SCHEMA helper", postgres.url]);
        fleet.set("helper", { database: `${urlOf(fleet.folder)}&options=-csearch_path%3Dhelper` });
      }
    }
    fleet.set("aggregator", { release_days: 365 });
    fleet.set("collector", { poll_seconds: 1 });
    for (const link of Object.values(this.links)) await link.open();
    for (const name of Object.keys(ROLES).filter((each) => this.hasHelper || !HELPERS.includes(each))) await this.start(name);
    fleet.connect("relay", fleet.servers.relay.port);
  }

  async close() {
    this.isClosed = true;
    for (const { child } of this.senders) child.kill("SIGKILL");
    await Promise.all(Object.keys(this.fleet.servers).map((name) => this.fleet.stop(name, "SIGKILL")));
    for (const link of Object.values(this.links)) link.close();
    await this.postgres?.stop("SIGQUIT");
  }

  envOf(name) {
    return {
      ...this.fleet.env, LD_PRELOAD: `${this.fleet.env.LD_PRELOAD} ${path.join(this.folder, "full_disk.so")}`,
      FAKETIME_TIMESTAMP_FILE: path.join(this.folder, `${name}.clock`), FULL_DISK_FLAG: path.join(this.folder, `${name}.full`),
    };
  }

  /** As a supervisor would, it tries again: the database may be recovering, or the port in use. */
  async start(name) {
    const port = this.fleet.servers[name]?.port ?? 0;
    for (let tries = 1; ; tries += 1) {
      try {
        return await this.fleet.start(ROLES[name], port, { name, env: this.envOf(name) });
      } catch (error) {
        if (tries === 100) throw error;
        await sleep(100);
        await this.postgres?.start();
      }
    }
  }

  startSenders(period, reports, heard) {
    this.senders = Array.from({ length: SENDERS }, (_, i) => new Sender(this, period, reports.filter(({ number }) => number % SENDERS === i), heard));
  }

  skew(name, seconds) {
    this.#skews[name] = seconds;
    this.fleet.setClock(this.envOf(name).FAKETIME_TIMESTAMP_FILE, seconds);
  }

  passDays(days) {
    this.fleet.passDays(days);
    for (const [name, seconds] of Object.entries(this.#skews)) this.skew(name, seconds);
  }

  setFull(name, isFull) {
    const flag = this.envOf(name).FULL_DISK_FLAG;
    if (isFull) fs.writeFileSync(flag, ""); else fs.rmSync(flag);
  }
}
