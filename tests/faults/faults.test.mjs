// Each report fills a slot of its own, so that in a released sum a 2 proves double counting, and a 0
// loss. $PENROSE_FAULTS is the least number of faults on each database, and $PENROSE_SEED picks them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { decodeRelease, decryptSlots } from "../system/peer.mjs";
import { AGGREGATORS, REPORTS_EACH, Rig, SENDERS } from "./rig.mjs";

const FAULTS = Number(process.env.PENROSE_FAULTS ?? 30);
const SEED = Number(process.env.PENROSE_SEED ?? 1);
const DAY = 86400;
const UNIT = 2 ** 30;
// Even and odd slots are of two applications. So many of each pass the threshold, whatever the noise.
const ENOUGH_REPORTS = 16;

function seeded(seed) {
  let state = BigInt(seed);
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

/** Each resolves, once all is mended, to false if it found nothing to strike. */
function faultsOf(rig, random) {
  const { fleet, links, postgres } = rig;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const awhile = (milliseconds) => sleep(random() * milliseconds);
  const orNothing = (promise) => Promise.race([promise, sleep(700, false)]);
  // Resolves to the server that has a request in hand, and after a few milliseconds may be committing it.
  const midRequest = async (link) => {
    const found = rig.senders.some(({ isDone }) => !isDone) && await orNothing(once(link, "request"));
    await awhile(found ? 14 : 300);
    return found ? found[0] : pick(link.names);
  };
  const restart = (link, signal, name = null) => async () => {
    const busy = await midRequest(link);
    await fleet.stop(name ?? busy, signal);
    await rig.start(name ?? busy);
  };
  const during = async (begin, end) => {
    await midRequest(links.aggregator);
    begin();
    await awhile(700);
    end();
  };
  const fill = (...names) => () => during(...[true, false].map((isFull) => () => names.forEach((name) => rig.setFull(name, isFull))));
  const skew = (names, seconds) => () => {
    const name = pick(names);
    return during(() => rig.skew(name, pick(seconds)), () => rig.skew(name, 0));
  };
  const arm = (holder, key, wrap) => () => orNothing(new Promise((done) => { holder[key] = wrap(done); })).finally(() => { holder[key] = null; });
  const onLink = (role, kinds) => kinds.map((kind) => [`${kind} (${role})`, arm(links[role], "next", (done) => [kind, done])]);
  const restartDatabase = (signal) => async () => {
    await midRequest(links.aggregator);
    await postgres.stop(signal);
  };
  return {
    "SIGKILL of an aggregator": restart(links.aggregator, "SIGKILL"),
    "SIGKILL of both aggregators": async () => {
      await midRequest(links.aggregator);
      await Promise.all(AGGREGATORS.map((name) => fleet.stop(name, "SIGKILL").then(() => rig.start(name))));
    },
    "SIGTERM of an aggregator": restart(links.aggregator, "SIGTERM"),
    "SIGKILL of the issuer": restart(links.issuer, "SIGKILL"),
    "SIGKILL of the relay": restart(links.aggregator, "SIGKILL", "relay"),
    "SIGKILL of the collector": restart(links.aggregator, "SIGKILL", "collector"),
    "SIGKILL of the agents": async () => {
      await midRequest(pick(Object.values(links)));
      return rig.senders.filter(({ child }) => child.kill("SIGKILL")).length > 0;
    },
    ...Object.fromEntries(onLink("aggregator", ["drop a request", "drop a response", "repeat a request", "repeat an earlier response",
      "replay earlier requests", "race both aggregators"])),
    ...Object.fromEntries(onLink("issuer", ["drop a response", "repeat a request"])),
    "full disk (aggregators)": fill(...AGGREGATORS),
    "full disk (issuer, collector)": fill("issuer", "collector"),
    "full disk (agents)": fill("agent"),
    // With SQLite a clock that is ahead ends the period, which is one of the ways that periods end here.
    "clock skew (an aggregator)": skew(AGGREGATORS, postgres ? [-DAY, 3 * DAY, 400 * DAY] : [-DAY, -2 * DAY]),
    ...(postgres && {
      "clock skew (PostgreSQL)": skew(["postgres"], [-DAY]),
      "full disk (PostgreSQL)": fill("postgres"),
      "restart of PostgreSQL": restartDatabase("SIGINT"),
      "crash of PostgreSQL": restartDatabase("SIGQUIT"),
      "SIGKILL of PostgreSQL": restartDatabase("SIGKILL"),
      "a commit without an answer": arm(rig.databaseLink, "onCommit", (done) => done),
    }),
  };
}

class Trial {
  struck = {};
  // By period: the slots that were acknowledged, and every version of the release that anyone was given.
  acknowledged = new Map();
  releases = new Map();
  #deck = [];

  constructor(rig, random) {
    Object.assign(this, { rig, random, faults: faultsOf(rig, random) });
    rig.links.aggregator.on("answer", (answer) => this.#note(answer));
  }

  get isLongEnough() {
    return Object.values(this.struck).reduce((a, b) => a + b, 0) >= FAULTS && Object.keys(this.faults).every((kind) => this.struck[kind]);
  }

  #note({ headers, body }) {
    if (headers["content-type"] !== "application/x-penrose-release") return null;
    const period = Number(body.readBigInt64BE(33));
    this.releases.set(period, (this.releases.get(period) ?? new Set()).add(body.toString("hex")));
    return period;
  }

  /** Without a `kind`, the next of a shuffled deck. */
  async strike(kind = null) {
    if (this.#deck.length === 0) this.#deck = Object.keys(this.faults).map((name) => [this.random(), name]).sort(([a], [b]) => a - b);
    const chosen = kind ?? this.#deck.pop()[1];
    if (await this.faults[chosen]() !== false) this.struck[chosen] = (this.struck[chosen] ?? 0) + 1;
    await this.rig.postgres?.start();
  }

  /** Asks an aggregator until it gives the period's release. */
  async awaitRelease(name, period) {
    for (let tries = 0; tries < 2400 && !this.rig.isClosed; tries += 1) {
      if (await this.rig.fleet.fetchRelease(period - 1, name).then((answer) => this.#note(answer), () => null) === period) return;
      await sleep(25);
    }
    assert.fail(`${name} never released period ${period}: ${this.rig.fleet.logs[name]}`);
  }

  async runPeriod(isCutShort) {
    const { rig } = this;
    const period = rig.fleet.openPeriod;
    const slots = new Set();
    const refusals = [];
    this.acknowledged.set(period, slots);
    rig.startSenders(period, (line) => {
      const [state, slot] = line.split(" ");
      if (state === "sent") slots.add(Number(slot));
      if (state === "refused" || (state === "expired" && !isCutShort)) refusals.push(line);
    });
    const isScarce = (parity) => [...slots].filter((slot) => slot % 2 === parity).length < ENOUGH_REPORTS;
    const goesOn = () => (isCutShort ? [0, 1].some(isScarce) : rig.senders.some(({ isDone }) => !isDone));
    for (let faults = 0; goesOn(); faults += 1) {
      assert.ok(faults < 300, "the reports do not get through");
      await this.strike();
    }
    // Reports that are under way now race the close, in which both aggregators race too.
    if (isCutShort && !rig.postgres) rig.skew("rival", DAY); else rig.passDay();
    const released = Promise.all(AGGREGATORS.map((name) => this.awaitRelease(name, period)));
    released.catch(() => {});
    await this.strike("SIGKILL of both aggregators");
    if (isCutShort && !rig.postgres) {
      rig.skew("rival", 0);
      await this.strike();
      rig.passDay();
    }
    for (let i = 0; i < 3; i += 1) await this.strike();
    await Promise.all([released, ...rig.senders.map(({ finished }) => finished)]);
    assert.deepEqual(refusals, []);
    if (!isCutShort) assert.equal(slots.size, SENDERS * REPORTS_EACH);
  }

  /** Returns the number of reports that counted though no acknowledgement got through. */
  verify(period) {
    const { fleet } = this.rig;
    const versions = [...this.releases.get(period)];
    assert.equal(versions.length, 1, `period ${period} was released twice`);
    const sums = decodeRelease(Buffer.from(versions[0], "hex")).map(({ ciphertexts }) =>
      decryptSlots(fleet.task, fleet.read("collector/paillier.key"), ciphertexts));
    assert.ok(sums[0].some((value) => value % UNIT !== 0), "the release has no noise");
    const counts = sums[0].map((_, slot) => Math.round(sums.reduce((total, slots) => total + slots[slot], 0) / UNIT) || 0);
    const slots = this.acknowledged.get(period);
    const allowed = (slot) => (slots.has(slot) ? [1] : [0, slot < SENDERS * REPORTS_EACH ? 1 : 0]);
    assert.deepEqual([...counts.entries()].filter(([slot, count]) => !allowed(slot).includes(count)), [], `[slot, count] in period ${period}`);
    return counts.filter((count, slot) => count === 1 && !slots.has(slot)).length;
  }

  /** The collector sets these sums aside as implausible, which lists each once. */
  async verifyCollector() {
    const { fleet } = this.rig;
    await fleet.stop("collector");
    await fleet.json("collector", "--once");
    const expected = [...this.releases].flatMap(([period, [hex]]) => decodeRelease(Buffer.from(hex, "hex")).map(() => period));
    assert.deepEqual((await fleet.json("export")).quarantined.map(({ period }) => period), expected);
  }
}

for (const database of ["SQLite", "PostgreSQL"]) {
  test(`on ${database}, faults lose nothing acknowledged, count nothing twice and release no period twice`, async (context) => {
    const rig = await Rig.create(database === "PostgreSQL", seeded(SEED + 1));
    try {
      await rig.open();
      const trial = new Trial(rig, seeded(SEED));
      for (let periods = 0; periods < 2 || !trial.isLongEnough; periods += 1) await trial.runPeriod(periods % 2 === 1);
      const periods = [...trial.acknowledged.keys()];
      for (const period of periods) await Promise.all(AGGREGATORS.map((name) => trial.awaitRelease(name, period)));
      await trial.verifyCollector();
      const total = (numbers) => numbers.reduce((a, b) => a + b, 0);
      const unacknowledged = total(periods.map((period) => trial.verify(period)));
      context.diagnostic(`${total(Object.values(trial.struck))} faults, ${periods.length} periods, ` +
        `${total([...trial.acknowledged.values()].map(({ size }) => size))} reports acknowledged, ${unacknowledged} more counted`);
      context.diagnostic(JSON.stringify(trial.struck));
    } finally {
      await rig.close();
    }
  });
}
