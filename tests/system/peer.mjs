// A second implementation of docs/auditor/protocol.md, on libraries that share no code with Penrose.
import assert from "node:assert/strict";
import crypto from "node:crypto";

import { Aes128Gcm, CipherSuite, DhkemX25519HkdfSha256, HkdfSha256 } from "@hpke/core";
import { BHttpDecoder, BHttpEncoder } from "bhttp-js";
import * as paillier from "paillier-bigint";

globalThis.crypto ??= crypto.webcrypto;

export const CIPHERTEXT_BYTES = 768;
export const H100 = 14;
// The periods in a bucket of each level.
export const LADDER = [1, 6, 30];
const SLOTS = 76;
// Of the fleet part and the application part of a released sum, in the standard layout.
const PAILLIER_PART_BYTES = [15 * CIPHERTEXT_BYTES, CIPHERTEXT_BYTES];
const PRIO3_PART_BYTES = [1130, 19].map((slots) => 2 * (48 + 8 * slots));
const MASS = 65536;
const FIELD64 = 2n ** 64n - 2n ** 32n + 1n;
// What a released share of Prio3 counts one fifteenth as.
export const STEP = 4369;
const COUNTED_EQUALLY = ["activity", "speed", "time_by_reports", "family_by_reports", "confidential_mode"];
const OF_THE_DEVICE = ["dram", "sm", "tensor", "occupancy", "l2_hit_rate", "dram_by_tensor", "utilization", "memory_in_use", "power", "nvlink"];
const suite = new CipherSuite({ kem: new DhkemX25519HkdfSha256(), kdf: new HkdfSha256(), aead: new Aes128Gcm() });

export const hex = (text) => Buffer.from(text, "hex");
const toNumber = (bytes) => BigInt(`0x${bytes.toString("hex")}`);
const toBytes = (number, size) => hex(BigInt(number).toString(16).padStart(2 * size, "0"));
const sumOf = (numbers) => numbers.reduce((a, b) => a + b, 0);
const sized = (bytes) => Buffer.concat([toBytes(bytes.length, 2), bytes]);
const double = (number) => Buffer.from(Float64Array.of(number ?? 0).buffer).reverse();
const alone = (bytes) => Uint8Array.from(bytes).buffer;
const pieces = (list, size) =>
  Array.from({ length: Math.ceil(list.length / size) }, (_, i) => list.slice(i * size, (i + 1) * size));

export function taskId(task) {
  return crypto.createHash("sha256").update(Buffer.concat([
    sized(Buffer.from(task.format)), toBytes(task.version, 1),
    sized(Buffer.from(task.layout.name)), toBytes(task.layout.version, 2),
    toBytes(task.period_seconds, 8), toBytes(task.min_cohort, 8),
    double(task.epsilon), double(task.delta), toBytes(task.admission === "tokens", 1),
    toBytes(task.max_reports, 8), toBytes(task.fingerprint.version, 2), hex(task.fingerprint.seed),
    ...task.dictionary_sha256 ? [sized(hex(task.dictionary_sha256))] : [],
    ...[...task.prio3 ? [task.prio3.collector_key, task.helper_key] : [task.paillier.n, task.paillier.hs], task.operator_key].map((key) => sized(hex(key))),
  ])).digest("hex");
}

function publicKeyOf(task) {
  const n = toNumber(hex(task.paillier.n));
  return new paillier.PublicKey(n, n + 1n);
}

/** Textbook encryption, with a fresh r^n instead of the fixed base. */
export function encryptSlots(task, slots) {
  return Buffer.concat(pieces(slots, SLOTS).map((row) => {
    const plaintext = row.reduceRight((packed, slot) => (packed << 40n) + BigInt(slot), 0n);
    return toBytes(publicKeyOf(task).encrypt(plaintext), CIPHERTEXT_BYTES);
  }));
}

function inverse(value, modulus) {
  let [a, b, x, y] = [value, modulus, 1n, 0n];
  while (b !== 0n) [a, b, x, y] = [b, a % b, y, x - (a / b) * y];
  return (x + modulus) % modulus;
}

export function decryptSlots(task, savedKey, ciphertexts) {
  const [p, q] = pieces(hex(savedKey), 192).map(toNumber);
  const lambda = (p - 1n) * (q - 1n);
  const key = new paillier.PrivateKey(lambda, inverse(lambda, p * q), publicKeyOf(task));
  return pieces(ciphertexts, CIPHERTEXT_BYTES).flatMap((ciphertext) => {
    let rest = key.decrypt(toNumber(ciphertext));
    if (2n * rest > p * q) rest -= p * q;
    return Array.from({ length: SLOTS }, () => {
      const slot = BigInt.asIntN(40, rest);
      rest = (rest - slot) >> 40n;
      return Number(slot);
    });
  });
}

/** Adds the aggregator's and the helper's share of one part of a released sum. */
export async function openShares(savedKey, part) {
  const recipientKey = await suite.kem.importKey("raw", alone(hex(savedKey)), false);
  const info = alone(Buffer.from("penrose-aggregate-share"));
  const [own, other] = await Promise.all(pieces(part, part.length / 2).map(async (sealed) =>
    new BigUint64Array(await suite.open({ recipientKey, info, enc: alone(sealed.subarray(0, 32)) }, alone(sealed.subarray(32))))));
  return [...own].map((element, i) => (element + other[i]) % FIELD64).map((sum) => Number(2n * sum > FIELD64 ? sum - FIELD64 : sum));
}

/** By largest remainders; of two equal ones, the first. */
function apportion(slots, mass) {
  const total = sumOf(slots);
  if (total === 0) return slots;
  const exact = slots.map((slot) => slot / total * mass);
  const units = exact.map(Math.floor);
  const neediest = [...slots.keys()].filter((i) => slots[i] > 0).sort((a, b) => (units[a] - exact[a]) - (units[b] - exact[b]));
  for (const i of neediest.slice(0, mass - sumOf(units))) units[i] += 1;
  return units;
}

/** The histograms of a preview or of an agent's log in the standard layout, each scaled to the time that it stands for. */
export function weighed({ histograms }) {
  const [traced, active] = [histograms.activity.slots[0], sumOf(histograms.activity.slots.slice(0, -1))];
  const massOf = (name) => {
    if (COUNTED_EQUALLY.includes(name)) return MASS;
    return Math.max(OF_THE_DEVICE.includes(name) ? active || MASS : traced, MASS / 256);
  };
  return Object.fromEntries(Object.entries(histograms).map(([name, { slots }]) => [name, apportion(slots, massOf(name))]));
}

export function partsOf(preview) {
  const { time, activity } = preview.histograms;
  return { fleet: Object.values(weighed(preview)).flat(), application: [...time.slots, activity.slots[0]] };
}

/** The fields of the report that a preview shows, from an H100. */
export function sealPreview(task, preview) {
  const { fleet, application } = task.version === 1 ? { fleet: Object.values(preview.histograms).flatMap(({ slots }) => slots) } : partsOf(preview);
  return { ...preview.visible, gpu: H100, ciphertexts: encryptSlots(task, fleet), applicationPart: application && encryptSlots(task, application) };
}

/** With an `applicationPart`, it is of version 2. */
export function encodeReport({ task, period, gpu, fingerprint, ciphertexts, token = Buffer.alloc(0), applicationPart = null, reach = 0 }) {
  return Buffer.concat([hex(applicationPart ? "0201" : "0101"), hex(task), toBytes(period, 8), crypto.randomBytes(16), toBytes(gpu, 2),
    hex(fingerprint), sized(token), ...applicationPart ? [toBytes(reach, 1), sized(applicationPart)] : [], ciphertexts]);
}

function readerOf(bytes) {
  let at = 0;
  const take = (size) => {
    assert.ok(at + size <= bytes.length, "the message is cut short");
    return bytes.subarray(at, at += size);
  };
  return { take, number: (size) => Number(BigInt.asIntN(64, toNumber(take(size)))), rest: () => take(bytes.length - at) };
}

export function decodeReport(bytes) {
  const { take, number, rest } = readerOf(bytes);
  const [version] = take(2);
  return {
    version, task: take(32).toString("hex"), period: number(8), id: take(16), gpu: number(2), fingerprint: take(512).toString("hex"),
    token: take(number(2)), ...version > 1 && { reach: number(1), applicationPart: take(number(2)) }, ciphertexts: rest(),
  };
}

export const redemptionContext = (task, period) =>
  crypto.createHash("sha256").update(hex(task.id)).update(toBytes(period, 8)).digest();

export const keyIn = (statement) => statement.subarray(43, 43 + statement.readUInt16BE(41));

/** What the issuer says of a period's token key. */
export function stateKey(task, period, key, issuerKey) {
  const statement = Buffer.concat([hex("01"), hex(task.id), toBytes(period, 8), sized(key)]);
  const signer = { key: hex(`302e020100300506032b657004220420${issuerKey}`), format: "der", type: "pkcs8" };
  return Buffer.concat([statement, crypto.sign(null, Buffer.concat([sized(Buffer.from("penrose-token-key")), statement]), signer)]);
}

/** Its sums. In version 2, `ciphertexts` is the fleet part, and a part that is not there is empty. */
export function decodeRelease(bytes, scheme = "paillier") {
  const [fleetBytes, applicationBytes] = scheme === "prio3" ? PRIO3_PART_BYTES : PAILLIER_PART_BYTES;
  const { take, number, rest } = readerOf(bytes);
  const [version, , period, count] = [number(1), take(32), number(8), number(4)];
  const part = (size) => take(number(1) * size);
  const sums = Array.from({ length: count }, () => ({
    period, application: take(16).toString("hex"), gpu: number(2), reports: number(8),
    ...version === 1 ? { ciphertexts: take((bytes.length - 45) / count - 26) }
      : { level: number(1), standsFor: number(8), ciphertexts: part(fleetBytes), applicationPart: part(applicationBytes) },
  }));
  assert.equal(rest().length, 0, "the release goes on after its sums");
  return sums;
}

const infoOf = (header) => alone(Buffer.concat([Buffer.from("message/bhttp request\0"), header]));

/** Both ends derive the response's key and nonce from the request's context. */
async function responseCipher(context, enc) {
  const secret = Buffer.from(await context.export(alone(Buffer.from("message/bhttp response")), 16));
  const parametersFor = (nonce) => {
    const derive = (label, size) => Buffer.from(crypto.hkdfSync("sha256", secret, Buffer.concat([enc, nonce]), label, size));
    return ["aes-128-gcm", derive("key", 16), derive("nonce", 12)];
  };
  return {
    openResponse(sealed) {
      const cipher = crypto.createDecipheriv(...parametersFor(sealed.subarray(0, 16)));
      cipher.setAuthTag(sealed.subarray(-16));
      return Buffer.concat([cipher.update(sealed.subarray(16, -16)), cipher.final()]);
    },
    sealResponse(message) {
      const nonce = crypto.randomBytes(16);
      const cipher = crypto.createCipheriv(...parametersFor(nonce));
      return Buffer.concat([nonce, cipher.update(message), cipher.final(), cipher.getAuthTag()]);
    },
  };
}

export async function encapsulate(keyConfig, message) {
  const header = Buffer.concat([keyConfig.subarray(0, 3), hex("00010001")]);
  const recipientPublicKey = await suite.kem.importKey("raw", alone(keyConfig.subarray(3, 35)), true);
  const context = await suite.createSenderContext({ recipientPublicKey, info: infoOf(header) });
  const enc = Buffer.from(context.enc);
  const request = Buffer.concat([header, enc, Buffer.from(await context.seal(alone(message)))]);
  return { request, ...await responseCipher(context, enc) };
}

/** What the gateway does. */
export async function decapsulate(privateKey, request) {
  const enc = request.subarray(7, 39);
  const recipientKey = await suite.kem.importKey("raw", alone(privateKey), false);
  const context = await suite.createRecipientContext({ recipientKey, enc: alone(enc), info: infoOf(request.subarray(0, 7)) });
  const message = Buffer.from(await context.open(alone(request.subarray(39))));
  return { message, ...await responseCipher(context, enc) };
}

export function binaryRequest(report, target = "/v1/reports") {
  return new BHttpEncoder().encodeRequest(new Request(`https://aggregator${target}`,
    { method: "POST", headers: { "content-type": "application/x-penrose-report" }, body: report }));
}

export const decodeBinaryRequest = (message) => new BHttpDecoder().decodeRequest(alone(message));

/** Sends a Binary HTTP message through the fleet's relay, and returns the gateway's answer. */
export async function sendThroughRelay(fleet, message) {
  const keyConfig = hex(JSON.parse(fleet.read("agent/directory.json")).gateway_key_config);
  const { request, openResponse } = await encapsulate(keyConfig, message);
  const outer = await fleet.request("relay", "POST", "/v1/relay", { "content-type": "message/ohttp-req" }, request);
  const inner = new BHttpDecoder().decodeResponse(alone(openResponse(outer.body)));
  return { status: inner.status, text: await inner.text(), outer };
}

export const sendReport = async (fleet, fields) => sendThroughRelay(fleet, await binaryRequest(encodeReport(fields)));
