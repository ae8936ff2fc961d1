// A change of keys that agents follow by themselves.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";

import { Fleet, assertFails, newFolder, outputOf, parsed, run, summary } from "./harness.mjs";
import { hex } from "./peer.mjs";
import { Postgres } from "./postgres.mjs";
import { Agent, EAGER, Machine, RESTING, needsStandins, until } from "./standin.mjs";

const ALONE = ["--min-cohort", "1"];
const TOKENS = [...ALONE, "--admission", "tokens"];
const reportsIn = (results) => results.applications.reduce((sum, { reports }) => sum + reports, 0);

/** The servers go on from the folders in `dir`, on their ports. The relay runs on, and agents keep their folder. */
async function serveFrom(fleet, dir) {
  fleet.env = { ...fleet.env, PENROSE_DIR: dir };
  for (const role of ["issuer", "helper", "aggregator"].filter((own) => fleet.servers[own])) {
    assert.equal(await fleet.stop(role), 0);
    await fleet.start(role, fleet.servers[role].port);
  }
}

async function signSuccessor(fleet, ...options) {
  const dir = newFolder();
  const result = await fleet.run("init", dir, "--succeeds", fleet.env.PENROSE_DIR, "--switch-in", "2d", "--json", ...options);
  return { dir, id: parsed(result).task.id, stderr: result.stderr };
}

async function rotate(fleet, ...options) {
  const successor = await signSuccessor(fleet, ...options);
  await serveFrom(fleet, successor.dir);
  return successor;
}

function dropPredecessor(dir, role) {
  const file = path.join(dir, role, `${role}.toml`);
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/^predecessor.*/m, ""));
}

/** An owner's machine without a running agent. */
function ownerOf(fleet) {
  const dir = newFolder();
  fs.cpSync(fleet.file("agent"), dir, { recursive: true });
  const trace = fleet.trace(`${path.basename(dir)}.json`, ["gemm", "relu"]);
  const update = () => fleet.run("agent", "update", "--dir", dir, "--json");
  return {
    dir, update,
    submit: () => fleet.run("submit", trace, "--dir", dir, "--json"),
    async follow() {
      assert.deepEqual([parsed(await update()).switches_at, parsed(await update()).switches_at], [null, null]);
      return parsed(await update());
    },
  };
}

/** The succession as a dishonest operator, who has both tasks' keys, would sign it with another gateway key. */
function withGatewayKey(succession, config, oldKey, newKey) {
  const u64 = (number) => hex(number.toString(16).padStart(16, "0"));
  const sized = (content) => Buffer.concat([u64(Buffer.byteLength(content)).subarray(6), Buffer.from(content)]);
  const sign = (seed, format, ...fields) => crypto.sign(null, Buffer.concat([sized(format), hex("01"), ...fields]),
    { key: hex(`302e020100300506032b657004220420${seed.trim()}`), format: "der", type: "pkcs8" }).toString("hex");
  const keys = { ...JSON.parse(succession.directory), gateway_key_config: config };
  keys.signature = sign(newKey, "penrose-directory", hex(keys.task), u64(keys.expires), sized(hex(config)), sized(hex(keys.issuer_key)));
  const directory = JSON.stringify(keys);
  const signature = sign(oldKey, "penrose-succession", hex(succession.predecessor), hex(keys.task), u64(succession.starts), sized(directory));
  return JSON.stringify({ ...succession, directory, signature });
}

describe("rotation", { concurrency: 2 }, () => {
  for (const scheme of ["paillier", "prio3"]) {
    test(`under ${scheme}, a fleet rotates twice while its agent runs, and loses no report`, needsStandins, () => Fleet.running([...TOKENS, "--scheme", scheme], async (fleet) => {
      const machine = new Machine([RESTING, RESTING]);
      const agent = await new Agent(fleet, machine, EAGER).start();
      const sent = () => agent.log.match(/sent the report/g)?.length ?? 0;
      const switches = () => agent.log.match(/moving on/g)?.length ?? 0;
      // A period has a report once the GPUs have been read in it.
      const measuring = async () => {
        await until("the agent measures the present period", () => agent.status().period === fleet.openPeriod + 1);
        const { power, ...rest } = machine.gpus[0];
        machine.gpus[0] = power ? rest : RESTING;
        machine.update();
        await until("the agent reads its GPUs", () => agent.status().gpus[0].counters.includes("power") === !power);
      };
      let days = 0;
      // From noon to noon. The report of the day before goes out by this day's last hour.
      const passDay = async () => {
        fleet.passDays(0.48);
        await until(`${2 * days} reports are sent`, () => sent() === 2 * days);
        fleet.passDays(0.52);
        days += 1;
        await measuring();
      };
      try {
        await measuring();
        const tasks = [fleet.task.id];
        for (const rotation of [1, 2]) {
          const { id } = await rotate(fleet);
          tasks.push(id);
          while (switches() < rotation) {
            assert.ok(days < 8 * rotation, agent.log);
            await passDay();
          }
        }
        await passDay();
        fleet.passDays(0.48);
        await until("all reports are sent", () => sent() === 2 * days);
        assert.doesNotMatch(agent.log, /lost /);
        assert.equal(await agent.stop(), 0);
        fleet.passDays(0.52);
        await fleet.json("collector", "--once");
        const results = await fleet.json("export");
        assert.deepEqual([results.task.id, reportsIn(results)], [tasks[2], 2 * days]);
        assert.equal(parsed(await agent.run("update", "--json")).task, tasks[2]);
      } catch (error) {
        throw new Error(agent.log, { cause: error });
      } finally {
        await agent.stop();
      }
    }));
  }

  test("both tasks are served until the old one is finished, and then an owner who did not follow is told what to do", () => Fleet.running(TOKENS, async (fleet) => {
    const [follower, straggler] = [ownerOf(fleet), ownerOf(fleet)];
    await fleet.json("catalog", "add", "model", fleet.trace("a.json", ["gemm", "relu"]));
    const { dir, id } = await rotate(fleet);
    await fleet.json("collector", "--once");
    assert.equal((await follower.follow()).successor, id);
    const tasks = [];
    for (let day = 0; day < 5; day += 1) {
      tasks.push(parsed(await follower.submit()).task);
      assert.equal(parsed(await straggler.submit()).task, fleet.task.id);
      fleet.passDays(1);
    }
    // It is noon, so the switch is after two and a half days; that day's report goes out on the next.
    assert.deepEqual(tasks, [...Array(4).fill(fleet.task.id), id]);
    assert.doesNotMatch((await fleet.run("collector", "--once")).stderr, /is finished/);
    assert.deepEqual(summary(await fleet.json("export")), [["model", "H100", 10]]);

    await fleet.json("enrolment", "revoke", "first");
    assertFails(await straggler.submit(), /revoked/);
    fleet.passDays(32);
    assert.match((await fleet.run("collector", "--once")).stderr,
      new RegExp(`task ${fleet.task.id.slice(0, 8)}\\w* is finished.* from ${dir}/collector/collector.toml`));

    fs.renameSync(fleet.file("issuer/issuer.toml"), fleet.file("issuer/gone"));
    assertFails(await fleet.run("issuer"), /issuer.toml: predecessor: /);
    // In the wrong order, which must not take the aggregator out of service.
    dropPredecessor(dir, "issuer");
    await serveFrom(fleet, dir);
    await fleet.awaitLog("aggregator", /the predecessor: .*serves another task/);
    assert.equal((await fleet.request("aggregator", "GET", "/readyz")).status, 200);
    dropPredecessor(dir, "aggregator");
    await serveFrom(fleet, dir);
    for (const result of [await straggler.submit(), await straggler.update()]) assertFails(result, /the fleet has retired .*its new task.json/);
  }));

  test("no server drops a task that agents have not left, whichever settings name it", () => Fleet.running([...TOKENS, "--scheme", "prio3"], async (fleet) => {
    const middle = await rotate(fleet);
    const newest = await signSuccessor(fleet, "--min-cohort", "2");
    assert.match(newest.stderr, /the collector will show only the new task's results/);
    for (const { dir } of [middle, newest]) {
      for (const role of ["issuer", "helper", "aggregator", "collector"]) {
        dropPredecessor(dir, role);
        assertFails(await fleet.run(role, "--dir", newest.dir), new RegExp(`${role}.toml in ${dir}/${role} still needs its .predecessor`));
      }
    }
  }));

  test("the collector's metrics go by the old task until the new one has later results", () => Fleet.running(ALONE, async (fleet) => {
    const owner = ownerOf(fleet);
    fleet.set("collector", { poll_seconds: 1 });
    await rotate(fleet, "--period", "2d");
    await fleet.start("collector");
    const isCollected = async ([{ period }]) => await fleet.metric("collector", "penrose_last_collected_period") === period &&
      await fleet.metric("collector", "penrose_open_period") === period + 1;
    for (const days of [1, 2]) {
      const { reports } = parsed(await owner.submit());
      fleet.passDays(days);
      await until(`a period of ${days} days shows`, () => isCollected(reports));
      if (days === 1) await owner.follow();
      fleet.passDays(6);
    }
    fs.renameSync(fleet.file("collector"), fleet.file("archive"));
    dropPredecessor(fleet.env.PENROSE_DIR, "collector");
    assertFails(await fleet.run("reader", "list"), /readers: there is no /);
  }));

  test("a successor that is weaker, forged or one of two is not followed", () => Fleet.running(["--min-cohort", "5"], async (fleet) => {
    const owners = { floor: ownerOf(fleet), misled: ownerOf(fleet), forged: ownerOf(fleet), wary: ownerOf(fleet) };
    const second = path.join(newFolder(), "copy");
    fs.cpSync(fleet.dir, second, { recursive: true });
    const { dir } = await rotate(fleet, "--min-cohort", "2");
    assertFails(await owners.floor.update(), /will not follow .*weaker than this owner's floor.*min_cohort = 2/);
    fs.appendFileSync(path.join(owners.wary.dir, "agent.toml"), "\nfollow_successors = false\n");
    for (let i = 0; i < 3; i += 1) assertFails(await owners.wary.update(), /will not follow .*follow_successors = false/);
    assertFails(await fleet.run("init", newFolder(), "--succeeds", fleet.dir, "--switch-in", "2d"), /has a successor already/);

    const settings = path.join(owners.misled.dir, "agent.toml");
    fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace(/^min_cohort = 5/m, "min_cohort = 1"));
    assert.notEqual((await owners.misled.follow()).switches_at, null);
    fleet.env.PENROSE_DIR = second;
    await rotate(fleet);
    assertFails(await owners.misled.update(), /signed more than one/);

    // An honest aggregator does not serve a forgery, so the agent's own check is shown on what it has stored.
    const file = path.join(dir, "aggregator/succession.json");
    const forged = JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), signature: crypto.randomBytes(64).toString("hex") });
    fs.writeFileSync(file, forged);
    assertFails(await fleet.run("aggregator", "--dir", dir), /does not bear the signature/);
    await owners.forged.follow();
    const news = path.join(owners.forged.dir, "state", fs.readdirSync(path.join(owners.forged.dir, "state")).find((name) => name.startsWith("task-")));
    fs.writeFileSync(news, JSON.stringify({ ...JSON.parse(fs.readFileSync(news, "utf8")), succession: forged }));

    fleet.passDays(5);
    for (const owner of [owners.floor, owners.misled, owners.wary]) assert.equal(parsed(await owner.submit()).task, fleet.task.id);
    assertFails(await owners.forged.submit(), /does not bear the signature/);
  }));

  test("enrolments, read tokens and settings hold for both tasks, and a folder that the issuer has left is refused", () => Fleet.running(TOKENS, async (fleet) => {
    const owner = ownerOf(fleet);
    const submitAs = (name) => {
      fs.copyFileSync(fleet.file(`${name}.key`), path.join(owner.dir, "enrolment.key"));
      return owner.submit();
    };
    const enrol = (name, dir) => fleet.json("enrolment", "add", name, "--gpus", "1", "--out", fleet.file(`${name}.key`), "--dir", dir);
    await enrol("gone", fleet.dir);
    await fleet.json("reader", "add", "bob");
    fs.renameSync(fleet.file("collector/password"), fleet.file("collector/own"));
    fleet.set("collector", { password: "own" });
    fs.writeFileSync(fleet.file("relay/relay.toml"), fleet.read("relay/relay.toml").replace(/^aggregator_certificate.*/m, ""));
    const { dir } = await signSuccessor(fleet);
    assert.ok(fs.readFileSync(path.join(dir, "collector/collector.toml"), "utf8").includes(`password = "${fleet.file("collector/own")}"`));
    assert.doesNotMatch(fs.readFileSync(path.join(dir, "relay/relay.toml"), "utf8"), /^aggregator_certificate/m);

    await fleet.json("enrolment", "revoke", "gone");
    await fleet.json("reader", "revoke", "bob");
    await enrol("late", fleet.dir);
    await enrol("newer", dir);
    await serveFrom(fleet, dir);
    assert.deepEqual((await fleet.json("reader", "list")).readers, []);
    assertFails(await fleet.run("enrolment", "revoke", "late", "--dir", fleet.dir), new RegExp(`the issuer has moved on to ${dir}/issuer`));
    assert.match((await fleet.run("backup", "issuer", fleet.file("backup"), "--dir", fleet.dir)).stderr, /back up the successor too/);
    await owner.follow();
    for (const isOld of [true, false]) {
      assertFails(await submitAs("gone"), /revoked/);
      for (const name of ["late", "newer"]) assert.equal(parsed(await submitAs(name)).task === fleet.task.id, isOld);
      assertFails(await submitAs("newer"), /quota of 1 GPU/);
      fleet.passDays(4);
    }

    await fleet.json("enrolment", "quota", "late", "--gpus", "2");
    await serveFrom(fleet, dir);
    assert.equal((await fleet.json("enrolment", "list")).enrolments.find(({ name }) => name === "late").gpus, 2);
  }));

  test("a task that fails holds up no other, and the metrics go by the newest task and the first directory to expire", () => Fleet.running([...ALONE, "--scheme", "prio3"], async (fleet) => {
    const owner = ownerOf(fleet);
    const { expires } = JSON.parse(fleet.read("aggregator/directory.json"));
    fleet.passDays(1);
    const { dir } = await rotate(fleet);
    await until("the old directory's expiry shows", async () => await fleet.metric("aggregator", "penrose_directory_expiry_timestamp_seconds") === expires);

    const [{ period }] = parsed(await owner.submit()).reports;
    fleet.passDays(1);
    fs.writeFileSync(path.join(dir, "collector/aggregator.token"), crypto.randomBytes(32).toString("hex"));
    assertFails(await fleet.run("collector", "--once"), /token/);
    assert.equal(reportsIn(await fleet.json("export")), 1);
    // The old task has closed that period. The new one, which had no report, has not.
    await until("the helper shows the new task's period", async () => await fleet.metric("helper", "penrose_last_closed_period") < period);
  }));

  test("on PostgreSQL the successor needs a database of its own, and both tasks' reports are counted", async () => {
    const fleet = await Fleet.create(...ALONE);
    const postgres = new Postgres().onClockOf(fleet);
    try {
      await postgres.start();
      fleet.set("aggregator", { database: postgres.url });
      for (const role of ["aggregator", "relay"]) fleet.connect(role, await fleet.start(role));
      const owner = ownerOf(fleet);
      parsed(await owner.submit());
      const { dir, id } = await signSuccessor(fleet);
      assertFails(await fleet.run("aggregator", "--dir", dir), /holds the reports of another task/);

      await outputOf("psql", ["-c", "CREATE DATABASE second", postgres.url]);
      const settings = path.join(dir, "aggregator/aggregator.toml");
      fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace("@/postgres?", "@/second?"));
      await fleet.json("inherit", fleet.file("aggregator"), "--dir", path.join(dir, "aggregator"));
      await serveFrom(fleet, dir);
      await owner.follow();
      assert.equal(parsed(await owner.submit()).task, fleet.task.id);
      fleet.passDays(4);
      assert.equal(parsed(await owner.submit()).task, id);
      fleet.passDays(1);
      await fleet.json("collector", "--once");
      assert.equal(reportsIn(await fleet.json("export")), 3);
    } finally {
      await fleet.stopAll();
      await postgres.stop();
    }
  });

  test("an agent fetches a renewed directory, also after its own has expired, and refuses a forged one", () => Fleet.running(ALONE, async (fleet) => {
    const owner = ownerOf(fleet);
    fleet.passDays(366);
    assertFails(await owner.submit(), /key directory expired/);
    const served = fleet.file("aggregator/directory.json");
    const directory = JSON.parse(fs.readFileSync(served, "utf8"));
    fs.writeFileSync(served, JSON.stringify({ ...directory, expires: directory.expires + 1e8 }));
    assertFails(await owner.update(), /does not bear the signature/);
    const { expires } = await fleet.json("init", fleet.dir, "--renew");
    assert.equal(parsed(await owner.update()).directory_expires, expires);
    parsed(await owner.submit());
  }));

  test("parties with keys of their own keep their addresses, certificates and settings", async () => {
    const folder = newFolder();
    const penrose = (...args) => run([...args, "--json"], { cwd: folder });
    const read = (file) => fs.readFileSync(path.join(folder, file), "utf8");
    const roles = ["issuer", "relay", "aggregator", "collector"];
    const keysOf = (folderOf) => roles.flatMap((role) => ["--keys", `${folderOf(role)}/${role}.public.json`]);
    for (const [i, role] of roles.entries()) parsed(await penrose("keygen", role, role, "--address", `${role}.example:${9000 + i}`));
    parsed(await penrose("init", "first", ...keysOf((role) => role)));
    for (const role of roles) parsed(await penrose("join", "first/servers", "--dir", role));
    parsed(await penrose("enrolment", "add", "acme", "--gpus", "7", "--out", "acme.key", "--dir", "issuer"));
    fs.appendFileSync(path.join(folder, "collector/collector.toml"), "result_days = 90\n");

    const next = (role) => (role === "relay" ? role : `${role}2`);
    for (const role of roles.filter((own) => own !== "relay")) parsed(await penrose("keygen", role, next(role), "--succeeds", role));
    parsed(await penrose("keygen", "issuer", "stranger"));
    const init = (dir, folderOf, time = "7d") => penrose("init", dir, "--succeeds", "first", "--switch-in", time, ...keysOf(folderOf));
    assertFails(await init("wrong", (role) => (role === "issuer" ? "stranger" : next(role))), /agents trust another certificate of the issuer/);
    assertFails(await init("hasty", next, "1d"), /must be at least 2d/);
    parsed(await init("second", next));
    assertFails(await penrose("join", "second/servers", "--dir", "issuer2"), /give its folder with --succeeds/);
    const honest = read("second/servers/succession.json");
    parsed(await penrose("keygen", "aggregator", "operators"));
    const swapped = withGatewayKey(JSON.parse(honest), JSON.parse(read("operators/aggregator.public.json")).gateway_key_config,
      read("first/operator/signing.key"), read("second/operator/signing.key"));
    fs.writeFileSync(path.join(folder, "second/servers/succession.json"), swapped);
    assertFails(await penrose("join", "second/servers", "--dir", "aggregator2", "--succeeds", "aggregator"), /would give agents other keys/);
    fs.writeFileSync(path.join(folder, "second/servers/succession.json"), honest);
    for (const role of roles.filter((own) => own !== "relay")) parsed(await penrose("join", "second/servers", "--dir", next(role), "--succeeds", role));

    fs.writeFileSync(path.join(folder, "aggregator2/succession.json"), swapped);
    assertFails(await run(["aggregator", "--dir", "aggregator2"], { cwd: folder }), /would give agents other keys/);

    assert.ok(!fs.existsSync(path.join(folder, "collector/collector.db")));
    assert.equal(read("second/agent/agent.toml"), read("first/agent/agent.toml"));
    for (const file of ["tls.crt", "password", "metrics.token"]) assert.equal(read(`collector2/${file}`), read(`collector/${file}`));
    assert.notEqual(read("collector2/paillier.key"), read("collector/paillier.key"));
    assert.match(read("collector2/collector.toml"), /^result_days = 90$[^]*^predecessor = ".*\/collector"$/m);
    assert.match((await run(["enrolment", "list", "--dir", "issuer2"], { cwd: folder })).stdout, /acme +7/);
  });

  test("a fleet whose folders were copied to its services is succeeded through links to those", async () => {
    const fleet = await Fleet.create(...TOKENS);
    const [services, links] = [newFolder(), newFolder()];
    fs.mkdirSync(links, { recursive: true });
    fs.symlinkSync(fleet.file("operator"), path.join(links, "operator"));
    for (const role of ["issuer", "relay", "aggregator", "collector"]) {
      fs.cpSync(fleet.file(role), path.join(services, role), { recursive: true });
      fs.symlinkSync(path.join(services, role), path.join(links, role));
    }
    await fleet.json("enrolment", "revoke", "first", "--dir", services);
    fleet.env.PENROSE_DIR = links;
    const { dir } = await signSuccessor(fleet);
    fs.rmSync(links, { recursive: true });
    fleet.env.PENROSE_DIR = path.join(services, "issuer/second");
    fs.renameSync(path.join(dir, "issuer"), fleet.env.PENROSE_DIR);
    assert.deepEqual((await fleet.json("enrolment", "list")).enrolments.map(({ name, revoked }) => [name, revoked]), [["first", true]]);
  });

  test("a successor keeps the old addresses, or says that it does not know them", async () => {
    const [old, kept] = [newFolder(), newFolder()];
    parsed(await run(["init", old, "--relay", "relay.example:443", "--aggregator", "sums.example:8442", "--json"]));
    assert.equal((await run(["init", kept, "--succeeds", old])).stderr, "");
    assert.match(fs.readFileSync(path.join(kept, "agent/agent.toml"), "utf8"), /relay.example:443[^]*sums.example:8442/);
    assert.match((await run(["init", newFolder(), "--succeeds", path.join(old, "operator/task.json")])).stderr, /without --issuer, --relay, .*loopback/);
  });
});
