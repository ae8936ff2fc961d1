// A private PostgreSQL server, on a socket in a folder of its own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { execute, forgetFakeTime, root } from "./harness.mjs";

export const urlOf = (socketFolder) => `postgresql://penrose@/postgres?host=${socketFolder}`;

export class Postgres {
  // Not in the scratch folder, which the server's user cannot enter.
  folder = fs.mkdtempSync(path.join(os.tmpdir(), "penrose-pg-"));
  url = urlOf(this.folder);
  socket = path.join(this.folder, ".s.PGSQL.5432");
  env = process.env;
  #child;
  #closed;
  #hasServed = false;

  constructor() { process.on("exit", () => fs.rmSync(this.folder, { recursive: true, force: true })); }

  /** Aggregators go by the database's clock. The fleet's moves into this folder, where the server's user can read it. */
  onClockOf(fleet) {
    fleet.env.FAKETIME_TIMESTAMP_FILE = path.join(this.folder, "clock");
    fleet.passDays(0);
    const { LD_PRELOAD, ...env } = fleet.env;
    this.env = { ...env, POSTGRES_PRELOAD: LD_PRELOAD };
    return this;
  }

  get isRunning() { return this.#child?.exitCode === null && this.#child.signalCode === null; }

  /** Returns once it takes queries. After a crash it cannot start until the last backend has gone. */
  async start() {
    for (let tries = 0; tries < 1200; tries += 1) {
      // Its own recovery can stall after the stand-in's full disk, and then it is started anew.
      if (this.#hasServed && tries % 100 === 99) await this.stop("SIGQUIT");
      if (!this.isRunning) {
        this.#child = spawn(path.join(root, "tests/support/postgres.sh"), [this.folder], { env: this.env, stdio: "inherit" });
        const { pid } = this.#child;
        this.#closed = once(this.#child, "exit").then(() => forgetFakeTime(pid));
      }
      if ((await execute("pg_isready", ["--host", this.folder, "--username", "penrose", "--dbname", "postgres"])).status === 0) {
        this.#hasServed = true;
        return;
      }
      await sleep(50);
    }
    assert.fail(fs.readFileSync(path.join(this.folder, "postgres.log"), "utf8"));
  }

  /** SIGINT shuts it down in order; SIGQUIT and SIGKILL make it recover from its log. */
  async stop(signal = "SIGINT") {
    this.#child?.kill(signal);
    await this.#closed;
  }
}
