// Sends reports, strikes the fleet with faults, and checks what it released.
//
// Each report fills a slot of its own in its fleet part, so that in a released sum a 2 proves double counting, and a 0
// loss. That says which reports counted; the ladder's rules then say which application parts each sum must be made of.
import assert from "node:assert/strict";
import crypto from "node:crypto";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { LADDER, STEP, decodeRelease, decryptSlots, openShares } from "../system/peer.mjs";
import { AGGREGATORS, HELPERS, MIN_COHORT, REPORTS } from "./rig.mjs";

const FAULTS = Number(process.env.PENROSE_FAULTS ?? 30);
// After these, and one of each kind, a period's reports are left in peace until it closes.
const FAULTS_A_PERIOD = Math.min(FAULTS / 5, 30);
const DAY = 86400;
// These four are as in sender.cc.
const UNIT = 2 ** 30;
const MARK_UNIT = 2 ** 22;
const FIRST_OWN_SLOT = 57;
const CLASSES = 18;
// So many reports pass every level's test, whatever the noise.
export const ENOUGH_REPORTS = MIN_COHORT + 13;
const TOO_FEW = MIN_COHORT - 1;

// Periods take turns at these reports by application; the rest are of a new one, and fill `other`. The first three
// have their place in a bucket of 30. So `weekly` passes at the end of six periods, in one that has no reports, and
// `monthly` fails there and passes at the end of the 30.
export const TURNS = [
  { place: 21, reports: { weekly: TOO_FEW, monthly: TOO_FEW } },
  { place: 22, reports: { weekly: TOO_FEW }, isCutShort: true },
  { place: 29, reports: { daily: 36, monthly: TOO_FEW } },
];
// Of an application's reports in a period. The others reach the last level.
const SHORT_REACHES = [0, 1, 1];

export const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** Returns the period, which a release and a request for shares have in the same place. */
function noteVersion(versions, message, body) {
  const period = Number(message.readBigInt64BE(33));
  versions.set(period, (versions.get(period) ?? new Set()).add(body.toString("hex")));
  return period;
}

export function seeded(seed) {
  let state = BigInt(seed);
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

/** Those for any time, and for a period's close. Each resolves, once all is mended, to false if it found nothing to strike. */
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
  const killAll = (names) => Promise.all(names.map((name) => fleet.stop(name, "SIGKILL").then(() => rig.start(name))));
  const killAtShares = (names) => async () => {
    if (!await Promise.race([once(links.helper, "shares"), sleep(3000, false)])) return false;
    await awhile(20);
    return killAll(names);
  };
  const closing = {
    "SIGKILL of both helpers as they make shares": killAtShares(HELPERS),
    "SIGKILL of both aggregators as they wait for shares": killAtShares(AGGREGATORS),
  };
  const anyTime = {
    "SIGKILL of an aggregator": restart(links.aggregator, "SIGKILL"),
    "SIGKILL of both aggregators": () => midRequest(links.aggregator).then(() => killAll(AGGREGATORS)),
    "SIGTERM of an aggregator": restart(links.aggregator, "SIGTERM"),
    "SIGKILL of the issuer": restart(links.issuer, "SIGKILL"),
    "SIGKILL of the relay": restart(links.aggregator, "SIGKILL", "relay"),
    "SIGKILL of the collector": restart(links.aggregator, "SIGKILL", "collector"),
    "SIGKILL of the agents": async () => {
      await midRequest(pick(Object.values(links)));
      return rig.senders.filter(({ child }) => child.kill("SIGKILL")).length > 0;
    },
    ...Object.fromEntries(onLink("aggregator", ["drop a request", "drop a response", "repeat a request", "repeat an earlier response",
      "replay earlier requests", "race both servers"])),
    ...Object.fromEntries(onLink("issuer", ["drop a response", "repeat a request"])),
    "full disk (aggregators)": fill(...AGGREGATORS),
    "full disk (issuer, collector)": fill("issuer", "collector"),
    "full disk (agents)": fill("agent"),
    // With SQLite a clock that is ahead ends the period, which is one of the ways that periods end here.
    "clock skew (an aggregator)": skew(AGGREGATORS, postgres ? [-DAY, 3 * DAY, 400 * DAY] : [-DAY, -2 * DAY]),
    ...(rig.hasHelper && {
      "SIGKILL of a helper": restart(links.helper, "SIGKILL"),
      "SIGKILL of both helpers": () => midRequest(links.helper).then(() => killAll(HELPERS)),
      "SIGKILL of an aggregator that waits for the helper": restart(links.helper, "SIGKILL", pick(AGGREGATORS)),
      "SIGTERM of a helper": restart(links.helper, "SIGTERM"),
      ...Object.fromEntries(onLink("helper", ["drop a request", "drop a response", "repeat a request", "replay earlier requests", "race both servers"])),
      "full disk (helpers)": fill(...HELPERS),
      "clock skew (a helper)": skew(HELPERS, [-DAY, DAY, 400 * DAY]),
    }),
    ...(postgres && {
      "clock skew (PostgreSQL)": skew(["postgres"], [-DAY]),
      "full disk (PostgreSQL)": fill("postgres"),
      "restart of PostgreSQL": restartDatabase("SIGINT"),
      "crash of PostgreSQL": restartDatabase("SIGQUIT"),
      "SIGKILL of PostgreSQL": restartDatabase("SIGKILL"),
      "a commit without an answer": arm(rig.databaseLink, "onCommit", (done) => done),
    }),
  };
  return { anyTime, closing: rig.hasHelper ? closing : {} };
}

export class Trial {
  struck = {};
  // The id and the fingerprint of each application, by name.
  catalog = {};
  // By period: its reports, and every version of the release that anyone was given.
  reports = new Map();
  releases = new Map();
  // Likewise for the helper's shares.
  shares = new Map();
  #deck = [];

  constructor(rig, random) {
    const { anyTime, closing } = faultsOf(rig, random);
    Object.assign(this, { rig, random, faults: anyTime, closingFaults: closing });
    rig.links.helper?.on("answer", ({ status, body }, url, request) => {
      if (url === "/v1/shares" && status === 200) noteVersion(this.shares, request, body);
    });
    rig.links.aggregator.on("answer", (answer) => this.#note(answer));
  }

  get missingKinds() { return Object.keys(this.faults).filter((kind) => !this.struck[kind]); }
  get isLongEnough() { return total(Object.values(this.struck)) >= FAULTS && this.missingKinds.length === 0; }

  async fillCatalog() {
    const { fleet } = this.rig;
    for (const name of new Set(TURNS.flatMap(({ reports }) => Object.keys(reports)))) {
      const trace = fleet.trace(`${name}.json`, [name]);
      assert.equal((await fleet.json("catalog", "add", name, trace)).published, true);
      this.catalog[name] = { fingerprint: (await fleet.json("preview", trace)).visible.fingerprint };
    }
    for (const { name, id } of (await fleet.json("catalog", "list")).applications) this.catalog[name].id = id;
  }

  #plan(period, counts, inAll) {
    const named = Object.entries(counts).flatMap(([name, length]) =>
      Array.from({ length }, (_, i) => ({ name, reach: SHORT_REACHES[i] ?? 2, fingerprint: this.catalog[name].fingerprint })));
    const unknown = { reach: 2, fingerprint: crypto.randomBytes(512).toString("hex") };
    return Array.from({ length: inAll }, (_, number) => ({ ...named[number] ?? unknown, period, number }));
  }

  passDaysUntil(place) { this.rig.passDays((30 + place - this.rig.fleet.openPeriod % 30) % 30); }

  #note({ headers, body }) {
    if (headers["content-type"] !== "application/x-penrose-release") return null;
    return noteVersion(this.releases, body, body);
  }

  /** Without a `kind`, the next of a shuffled deck. */
  async strike(kind = null) {
    if (this.#deck.length === 0) this.#deck = Object.keys(this.faults).map((name) => [this.random(), name]).sort(([a], [b]) => a - b);
    const chosen = kind ?? this.#deck.pop()[1];
    if (await (this.faults[chosen] ?? this.closingFaults[chosen])() !== false) this.struck[chosen] = (this.struck[chosen] ?? 0) + 1;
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

  /** Asks an aggregator for every release, until it has no more. */
  async awaitAllReleases(name) {
    for (let tries = 0, after = -1; ; tries += 1) {
      const answer = await this.rig.fleet.fetchRelease(after, name);
      if (answer.status === 204) return;
      assert.ok(tries < 2400, `${name} never gave all its releases`);
      if (answer.status === 200) after = this.#note(answer); else await sleep(25);
    }
  }

  /** Starts the agents on the open period's reports. */
  send(inAll, counts = {}, isCutShort = false) {
    const { rig } = this;
    const period = rig.fleet.openPeriod;
    const reports = this.#plan(period, counts, inAll);
    const refusals = [];
    this.reports.set(period, reports);
    rig.startSenders(period, reports, (line) => {
      const [state, number, reach] = line.split(" ");
      // An agent that fails while it seals a report may lower its reach.
      reports[number].sealedReach = Number(reach);
      reports[number].isAcknowledged ||= state === "sent";
      if (state === "refused" || (state === "expired" && !isCutShort)) refusals.push(line);
    });
    return { period, reports, refusals };
  }

  async runPeriod({ reports: counts, isCutShort = false }) {
    const { rig } = this;
    const { period, reports, refusals } = this.send(REPORTS, counts, isCutShort);
    const acknowledged = () => reports.filter(({ isAcknowledged }) => isAcknowledged);
    const isScarce = () => acknowledged().length < ENOUGH_REPORTS ||
      acknowledged().filter(({ name, sealedReach }) => name && sealedReach > 0).length < ENOUGH_REPORTS - TOO_FEW;
    const goesOn = () => rig.senders.some(({ isDone }) => !isDone) && (!isCutShort || isScarce());
    for (let faults = 0; goesOn(); faults += 1) {
      assert.ok(faults < 3000, "the reports do not get through");
      if (faults < FAULTS_A_PERIOD) await this.strike();
      else await (this.missingKinds.length > 0 ? this.strike(this.missingKinds[Math.floor(this.random() * this.missingKinds.length)]) : sleep(40));
    }
    // Reports that are under way now race the close, in which both aggregators race too.
    if (isCutShort && !rig.postgres) rig.skew("rival", DAY); else rig.passDays(1);
    const released = Promise.all(AGGREGATORS.map((name) => this.awaitRelease(name, period)));
    released.catch(() => {});
    const atClose = [...Object.keys(this.closingFaults), "SIGKILL of both aggregators"];
    await this.strike(atClose[(this.reports.size - 1) % atClose.length]);
    if (isCutShort && !rig.postgres) {
      rig.skew("rival", 0);
      await this.strike();
      rig.passDays(1);
    }
    for (let i = 0; i < 3; i += 1) await this.strike();
    await Promise.all([released, ...rig.senders.map(({ finished }) => finished)]);
    assert.deepEqual(refusals, []);
    if (!isCutShort) assert.equal(acknowledged().length, REPORTS);
  }

  /** Without those that are only a count. */
  #sumsOf(period) {
    const [first, ...others] = this.releases.get(period) ?? [];
    assert.equal(others.length, 0, `period ${period} was released twice`);
    return first ? decodeRelease(Buffer.from(first, "hex"), this.rig.scheme).filter((sum) => sum.ciphertexts.length + sum.applicationPart.length > 0) : [];
  }

  async #decrypt(ciphertexts, unit) {
    const { fleet } = this.rig;
    if (this.rig.hasHelper) {
      const masses = ciphertexts.length > 0 ? (await openShares(fleet.read("collector/prio3.key"), ciphertexts)).map((slot) => slot / (15 * STEP)) : [];
      // One report that only one party had added would make every slot random.
      assert.ok(masses.every((slot) => Number.isInteger(slot) && slot >= 0 && slot < 1000), "the two shares are of different reports");
      return masses;
    }
    const slots = decryptSlots(fleet.task, fleet.read("collector/paillier.key"), ciphertexts);
    assert.ok(slots.length === 0 || slots.some((value) => value % unit !== 0), "the release has no noise");
    return slots.map((value) => Math.round(value / unit) || 0);
  }

  /** Returns the reports that counted, which may be more than were acknowledged. */
  async verifyFleetParts(period) {
    const sums = await Promise.all(this.#sumsOf(period).map(async ({ ciphertexts }) => (await this.#decrypt(ciphertexts, UNIT)).slice(FIRST_OWN_SLOT)));
    const reports = this.reports.get(period) ?? [];
    const counts = Array.from({ length: Math.max(REPORTS, ...sums.map(({ length }) => length)) }, (_, i) => total(sums.map((slots) => slots[i] ?? 0)));
    const allowed = (number) => (reports[number]?.isAcknowledged ? [1] : [0, number < reports.length ? 1 : 0]);
    assert.deepEqual([...counts.entries()].filter(([number, count]) => !allowed(number).includes(count)), [], `[report, count] in period ${period}`);
    return reports.filter(({ number }) => counts[number] === 1);
  }

  /** Takes an application's reports up the ladder beside its releases. Returns "LEVEL/REACH" for the parts that were released. */
  async verifyApplicationParts(name, counted) {
    const waiting = LADDER.map(() => []);
    const released = new Set();
    for (let period = Math.min(...this.reports.keys()); period < this.rig.fleet.openPeriod; period += 1) {
      waiting[0] = counted.filter((report) => report.name === name && report.period === period);
      const sums = this.#sumsOf(period).filter(({ application }) => application === this.catalog[name].id);
      for (const [level, length] of LADDER.entries()) {
        const where = `${name} in period ${period} at level ${level}`;
        const due = (period + 1) % length === 0 ? waiting[level].splice(0) : [];
        const [sum, ...more] = sums.filter((each) => each.level === level);
        assert.ok(more.length === 0 && (sum ? due.length >= MIN_COHORT : due.length < ENOUGH_REPORTS), `${where}, with ${due.length} reports due`);
        if (!sum) {
          waiting[level + 1]?.push(...due.filter(({ sealedReach }) => sealedReach > level));
          continue;
        }
        const expected = [...Array(CLASSES).fill(0), due.length * (this.rig.hasHelper ? 1 : UNIT / MARK_UNIT)];
        for (const report of due) {
          expected[(report.period + report.number) % CLASSES] += this.rig.hasHelper ? 1 : 1 + report.number;
          released.add(`${level}/${report.sealedReach}`);
        }
        assert.deepEqual((await this.#decrypt(sum.applicationPart, MARK_UNIT)).slice(0, expected.length), expected, where);
      }
    }
    return [...released];
  }

  /** Under Paillier the collector sets these sums aside as implausible, which lists each once. */
  async verifyCollector(counted) {
    const { fleet, hasHelper } = this.rig;
    await fleet.stop("collector");
    await fleet.json("collector", "--once");
    const results = await fleet.json("export");
    const all = [...this.releases.keys()].sort((a, b) => a - b).flatMap((period) => this.#sumsOf(period).map(() => period));
    assert.deepEqual(results.quarantined.map(({ period }) => period), hasHelper ? [] : all);
    if (hasHelper) assert.equal(results.fleet.reports, counted.length);
  }

  verifyAgreement() {
    for (const name of AGGREGATORS) assert.doesNotMatch(this.rig.fleet.logs[name], /lost \d+ sum/);
    // A replay of an old request is rightly refused.
    for (const name of HELPERS) assert.doesNotMatch(this.rig.fleet.logs[name], /refused \d+ share(?!.*never released twice)/);
    for (const period of this.releases.keys()) assert.equal(this.shares.get(period)?.size, 1, `the helper's answers for period ${period}`);
  }
}
