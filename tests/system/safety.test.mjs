// What becomes of a database, a release mark or a backup that is damaged, and of a restore beside a running server.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { before, describe, test } from "node:test";

import { Fleet, assertFails, execute, outputOf, program, summary } from "./harness.mjs";
import { Postgres } from "./postgres.mjs";
import { until } from "./standin.mjs";

const ROLES = ["issuer", "helper", "aggregator", "collector"];
const OPTIONS = ["--scheme", "prio3", "--admission", "tokens", "--min-cohort", "1"];
const PAGE = 4096;
const REMEDY = /then `penrose restore` a server's backup, or start anew/;

const overwritten = (bytes, start, end) => Buffer.from(bytes).fill("x", start, end);
// Each with what it is called. The second page is the first of a table.
const DAMAGES = [
  [() => Buffer.alloc(0), /is damaged: it is empty/],
  [(bytes) => bytes.subarray(0, 1), /is damaged: it is cut short/],
  [(bytes) => bytes.subarray(0, 99), /is damaged: it is cut short/],
  [(bytes) => bytes.subarray(0, 100), /is damaged: it is cut short, at 100 of \d+ bytes/],
  [(bytes) => bytes.subarray(0, PAGE), /is damaged: it is cut short, at 4096 of/],
  [(bytes) => bytes.subarray(0, -PAGE), /is damaged: it is cut short/],
  [(bytes) => bytes.subarray(0, -1), /is damaged: it is cut short/],
  [(bytes) => Buffer.alloc(bytes.length), /is not a database, or its start is damaged/],
  [(bytes) => overwritten(bytes, 100, PAGE), /is damaged: /],
  [(bytes) => overwritten(bytes, PAGE, 2 * PAGE), /is damaged: /],
];

const databaseOf = (fleet, role) => fleet.file(`${role}/${role}.db`);
const backupOf = (fleet, role) => path.join(fleet.folder, `${role} 100% «backup»?`);
const contentsOf = (folder) => fs.readdirSync(folder).map((name) => [name, fs.readFileSync(path.join(folder, name))]);

/** The error names the file once, by its plain path, with the cause and the remedy. */
function assertNames(result, file, cause, remedy) {
  assertFails(result, cause);
  assert.match(result.stderr, remedy);
  assert.equal(result.stderr.split(file).length, 2, result.stderr);
}

/** What a server that must not start says. */
async function refusalOf(fleet, role) {
  const stderr = await fleet.start(role).then(() => "it has started", (error) => error.message);
  return { status: await fleet.stop(role), stderr, stdout: "" };
}

async function whileReplaced(file, content, body) {
  const original = fs.readFileSync(file);
  fs.writeFileSync(file, content);
  try {
    await body();
    assert.deepEqual(fs.readFileSync(file), content, "the damaged file was changed");
  } finally {
    fs.writeFileSync(file, original);
  }
}

function moveDatabase(from, to) {
  for (const suffix of ["", "-wal", "-shm"].filter((each) => fs.existsSync(from + each))) fs.renameSync(from + suffix, to + suffix);
}

describe("a stopped fleet with a closed period and an open one", () => {
  let fleet;
  before(() => Fleet.running(OPTIONS, async (running) => {
    fleet = running;
    const trace = fleet.trace("a.json", ["gemm"]);
    await fleet.json("catalog", "add", "model", trace);
    await fleet.json("submit", trace);
    await fleet.closePeriod();
    // One that the catalog lacks leaves a row in which SQLite 3.40's own check finds damage.
    await fleet.json("submit", trace, fleet.trace("b.json", ["softmax", "reduce"]));
    for (const role of ROLES) await fleet.json("backup", role, backupOf(fleet, role));
  }));

  for (const role of ROLES) {
    test(`the ${role} neither starts on a damaged database nor backs it up`, async () => {
      const file = databaseOf(fleet, role);
      const backup = path.join(fleet.folder, "never made");
      for (const [damage, cause] of DAMAGES) {
        await whileReplaced(file, damage(fs.readFileSync(file)), async () => {
          assertNames(await refusalOf(fleet, role), file, cause, REMEDY);
          assertNames(await fleet.run("backup", role, backup), file, cause, REMEDY);
          assert.ok(!fs.existsSync(backup));
        });
      }
    });

    test(`the ${role}'s backup restores nothing if it is damaged or another role's`, async () => {
      const [file, backup, aside] = [databaseOf(fleet, role), backupOf(fleet, role), path.join(fleet.folder, "aside")];
      moveDatabase(file, aside);
      try {
        const contents = contentsOf(fleet.file(role));
        for (const [damage, cause] of DAMAGES) {
          await whileReplaced(backup, damage(fs.readFileSync(backup)), async () =>
            assertNames(await fleet.run("restore", role, backup), backup, cause, /Nothing was restored; copy the backup again/));
        }
        const other = backupOf(fleet, ROLES.at(ROLES.indexOf(role) - 1));
        assertNames(await fleet.run("restore", role, other), other, /not the database of a Penrose/, /use the right file/);
        assert.deepEqual(contentsOf(fleet.file(role)), contents);
        await fleet.json("restore", role, backup);
      } finally {
        moveDatabase(aside, file);
      }
    });
  }

  test("nor does any other command take an emptied database for a new one", async () => {
    for (const [role, ...command] of [["issuer", "enrolment", "list"], ["collector", "export"], ["collector", "catalog", "list"],
      ["aggregator", "restore", "aggregator", backupOf(fleet, "aggregator")]]) {
      const file = databaseOf(fleet, role);
      await whileReplaced(file, Buffer.alloc(0), async () => assertNames(await fleet.run(...command), file, /it is empty/, REMEDY));
    }
    const spool = fleet.file("agent/state/spool.db");
    fs.mkdirSync(path.dirname(spool), { recursive: true });
    fs.writeFileSync(spool, "");
    assertNames(await fleet.run("agent", "log"), spool, /it is empty/, REMEDY);
  });

  for (const role of ["helper", "aggregator"]) {
    test(`the ${role} does not start with a damaged release mark, and makes a removed one again`, async () => {
      const file = fleet.file(`${role}/${role}.released`);
      const mark = fs.readFileSync(file);
      assert.match(mark.toString(), new RegExp(` ${fleet.openPeriod - 1}\n$`));
      // Without its last digit, it would still be a number.
      for (const content of [Buffer.alloc(0), mark.subarray(0, -2), mark.subarray(0, 30), Buffer.alloc(mark.length)]) {
        await whileReplaced(file, content, async () => assertNames(await refusalOf(fleet, role), file, /is damaged/, /Remove it/));
      }
      fs.rmSync(file);
      await fleet.start(role);
      await until("the mark is as it was", () => fs.readFileSync(file).equals(mark)).finally(() => fleet.stop(role));
    });
  }

  test("a release mark shows that a database was deleted", async () => {
    const [file, aside] = [databaseOf(fleet, "aggregator"), path.join(fleet.folder, "aside")];
    moveDatabase(file, aside);
    await fleet.start("aggregator");
    await fleet.stop("aggregator");
    moveDatabase(aside, file);
    assert.match(fleet.logs.aggregator, /aggregator\.db is missing, and aggregator\.released shows that there was one.*`penrose restore`/);
  });
});

test("a restore is refused while its server runs, even if the database has been moved aside", () => Fleet.running(OPTIONS, async (fleet) => {
  await fleet.start("collector");
  for (const role of ROLES) {
    const [file, backup] = [databaseOf(fleet, role), backupOf(fleet, role)];
    await fleet.json("backup", role, backup);
    moveDatabase(file, path.join(fleet.folder, `${role} aside`));
    for (const location of [fleet.dir, fleet.file(role), fleet.file(`${role}/${role}.toml`)]) {
      assertFails(await fleet.run("restore", role, backup, "--dir", location), new RegExp(`in use by a running server.*stop the ${role} first`));
    }
    assert.ok(!fs.existsSync(file));
    await fleet.stop(role, "SIGKILL");
    await fleet.json("restore", role, backup);
  }
}));

for (const [fate, strike] of [["removed", fs.rmSync], ["emptied", fs.truncateSync]]) {
  test(`a server whose database is ${fate} under it acknowledges nothing, and is not ready`, () => Fleet.running(["--min-cohort", "1"], async (fleet) => {
    fleet.set("collector", { poll_seconds: 1 });
    await fleet.start("collector");
    for (const role of ["collector", "aggregator"]) {
      strike(databaseOf(fleet, role));
      await fleet.awaitLog(role, new RegExp(`${role}.db was removed, replaced or emptied while in use`));
      await until(`the ${role} is not ready`, async () => (await fleet.request(role, "GET", "/readyz")).status === 503);
    }
    assertFails(await fleet.run("submit", fleet.trace("a.json", ["gemm"])), /cannot store reports/);
  }));
}

test("a server does not start during a restore", async () => {
  const fleet = await Fleet.create();
  // It holds the lock that a restore takes, until its input ends.
  const restore = spawn("flock", [fleet.file("aggregator"), "sh", "-c", "echo locked; cat"]);
  try {
    await once(restore.stdout, "data");
    assertFails(await refusalOf(fleet, "aggregator"), /aggregator is being restored/);
  } finally {
    restore.stdin.end();
  }
});

test("the log that a crash left outlasts an emptied or deleted database, which can be put back", () =>
  Fleet.running(["--min-cohort", "1"], async (fleet) => {
    const file = databaseOf(fleet, "aggregator");
    const { port } = fleet.servers.aggregator;
    await fleet.json("submit", fleet.trace("a.json", ["gemm"]));
    await fleet.stop("aggregator", "SIGKILL");
    const log = fs.readFileSync(`${file}-wal`);
    await whileReplaced(file, Buffer.alloc(0), async () => assertNames(await refusalOf(fleet, "aggregator"), file, /it is empty/, REMEDY));
    fs.renameSync(file, `${file}.aside`);
    assertNames(await refusalOf(fleet, "aggregator"), file, /is missing, and aggregator\.db-wal shows that there was one/, REMEDY);
    assert.deepEqual(fs.readFileSync(`${file}-wal`), log);
    fs.renameSync(`${file}.aside`, file);
    await fleet.start("aggregator", port);
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 1]]);
  }));

test("a first start that dies while it writes, or races with others, leaves no file that is refused", async () => {
  const fleet = await Fleet.create();
  const dieAt = async (bytes) => {
    const result = await execute("prlimit", [`--fsize=${bytes}`, "--core=0", program, "aggregator"], { env: { ...fleet.env, LD_PRELOAD: "" } });
    assert.equal(result.status, "SIGXFSZ", result.stderr);
  };
  for (const bytes of [0, PAGE]) await dieAt(bytes);
  assert.ok(!fs.existsSync(databaseOf(fleet, "aggregator")));
  try {
    await Promise.all(["a", "b", "c", "d"].map((name) => fleet.start("aggregator", 0, { name })));
  } finally {
    await fleet.stopAll();
  }
});

test("PostgreSQL does not try to compress the sums, and is not restored under a running aggregator", async () => {
  const fleet = await Fleet.create();
  const postgres = new Postgres();
  try {
    await postgres.start();
    fleet.set("aggregator", { database: postgres.url });
    await fleet.start("aggregator");
    const query = "SELECT attstorage FROM pg_attribute WHERE attrelid = 'partial_sums'::regclass AND attname LIKE '%sum'";
    assert.equal(await outputOf("psql", ["--no-psqlrc", "-Atc", query, postgres.url]), "e\ne\n");
    const backup = backupOf(fleet, "aggregator");
    await fleet.json("backup", "aggregator", backup);
    assertFails(await fleet.run("restore", "aggregator", backup), /in use by a running server/);
    await fleet.stop("aggregator");
    await fleet.json("restore", "aggregator", backup);
  } finally {
    await fleet.stopAll();
    await postgres.stop();
  }
});
