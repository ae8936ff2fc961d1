import assert from "node:assert/strict";
import test from "node:test";

import { Fleet, MASS, slotsOf, summary, times } from "./harness.mjs";
import * as peer from "./peer.mjs";

const plus = (...lists) => lists[0].map((_, i) => lists.reduce((sum, slots) => sum + slots[i], 0));

/** What follows the slots in the last ciphertext must be zero. */
function assertDecryptsTo(fleet, ciphertexts, slots) {
  const decrypted = peer.decryptSlots(fleet.task, fleet.read("collector/paillier.key"), ciphertexts);
  assert.equal(decrypted.length, 76 * Math.ceil(slots.length / 76));
  assert.deepEqual(decrypted, decrypted.map((_, i) => slots[i] ?? 0));
}

/** Submits three runs of one application, ends the period, and returns their previews and the only sum. */
async function sumOfThree(fleet) {
  assert.equal(peer.taskId(fleet.task), fleet.task.id);
  const traces = [3, 70, 9000].map((duration) => fleet.trace(`${duration}.json`, ["sgemm", "relu"], duration));
  await fleet.json("catalog", "add", "a", traces[0]);
  const previews = await Promise.all(traces.map((trace) => fleet.json("preview", trace)));
  await fleet.json("submit", ...traces);
  fleet.passDays(1);
  const [sum, ...more] = peer.decodeRelease((await fleet.fetchRelease()).body);
  assert.deepEqual([sum.period, sum.gpu, sum.reports, more], [previews[0].visible.period, peer.H100, 3, []]);
  return { previews, sum };
}

test("paillier-bigint decrypts the aggregator's sum of our reports, in version 1", () =>
  Fleet.running(["--min-cohort", "3", "--layout", "full"], async (fleet) => {
    const { previews, sum } = await sumOfThree(fleet);
    assertDecryptsTo(fleet, sum.ciphertexts, plus(...previews.map(slotsOf)));
  }));

test("and in version 2 both parts, of a report and of the sum", () =>
  Fleet.running(["--min-cohort", "3"], async (fleet) => {
    const tapped = await fleet.tap("relay");
    const { previews, sum } = await sumOfThree(fleet);
    const parts = previews.map(peer.partsOf);
    assert.deepEqual([fleet.task.version, sum.level, sum.standsFor], [2, 0, 3]);
    assertDecryptsTo(fleet, sum.ciphertexts, plus(...parts.map((part) => part.fleet)));
    assertDecryptsTo(fleet, sum.applicationPart, plus(...parts.map((part) => part.application)));

    const { message } = await peer.decapsulate(peer.hex(fleet.read("aggregator/gateway.key")), tapped.requests()[0].body);
    const report = peer.decodeReport(Buffer.from(await peer.decodeBinaryRequest(message).arrayBuffer()));
    // `submit` cannot know which GPU a recording is of, so its reports are never carried.
    assert.deepEqual([report.version, report.task, report.fingerprint, report.reach], [2, fleet.task.id, previews[0].visible.fingerprint, 0]);
    assertDecryptsTo(fleet, report.applicationPart, parts[0].application);
  }));

test("reports of version 2 that we did not build wait for the end of six periods, as far as they reach", () =>
  Fleet.running(["--min-cohort", "3"], async (fleet) => {
    fleet.passDaysUntil(2);
    const first = fleet.openPeriod;
    const trace = fleet.trace("a.json", ["sgemm", "softmax"]);
    await fleet.json("catalog", "add", "a", trace);
    const preview = await fleet.json("preview", trace);
    const fields = peer.sealPreview(fleet.task, preview);
    assert.equal(peer.encodeReport(fields).length, preview.report_bytes);
    for (const [change, cause] of [[{ reach: 3 }, /beyond the ladder/], [{ applicationPart: Buffer.alloc(0) }, /application part is empty/],
      [{ applicationPart: Buffer.alloc(768) }, /out of range/], [{ applicationPart: fields.ciphertexts.subarray(0, 1536) }, /bytes/], [{ applicationPart: null }, /./]]) {
      const { status, text } = await peer.sendReport(fleet, { ...fields, ...change });
      assert.equal(status, 400, text);
      assert.match(text, cause);
    }

    for (const reaches of [[1, 2], [1, 0]]) {
      for (const reach of reaches) assert.equal((await peer.sendReport(fleet, { ...fields, period: fleet.openPeriod, reach })).status, 200);
      fleet.passDays(1);
    }
    fleet.passDaysUntil(5);
    assert.equal((await fleet.fetchRelease()).status, 204);
    fleet.passDays(1);
    const [sum, ...more] = peer.decodeRelease((await fleet.fetchRelease()).body);
    assert.deepEqual([sum.period, sum.level, sum.reports, sum.standsFor, sum.ciphertexts.length, more], [first + 3, 1, 3, 4, 0, []]);
    assertDecryptsTo(fleet, sum.applicationPart, times(3, peer.partsOf(preview).application));

    // Of later reports that may not be carried, the end of the 30 gives only the number.
    for (let day = 0; day < 3; day += 1) {
      await fleet.json("submit", trace);
      fleet.passDays(1);
    }
    fleet.passDaysUntil(0);
    const rest = peer.decodeRelease((await fleet.fetchRelease(first + 3)).body);
    assert.deepEqual(rest.map((one) => [one.level, one.standsFor, one.ciphertexts.length, one.applicationPart.length]), [[2, 3, 0, 0]]);
    assert.deepEqual(await fleet.json("collector", "--once"), { periods: [first + 3, first + 27] });
    const results = await fleet.json("export");
    assert.deepEqual(summary(results), [["a", "any", 7]]);
    const [{ histograms, time_by_class: classes }] = results.applications;
    assert.deepEqual(histograms.time.sum, times(3, preview.histograms.time.slots));
    assert.equal(classes.gemm, preview.histograms.time.slots[0] / MASS);
  }));

test("a report built with @hpke/core, bhttp-js and paillier-bigint counts beside ours", () =>
  Fleet.running(["--min-cohort", "2", "--layout", "compact"], async (fleet) => {
    const trace = fleet.trace("a.json", ["sgemm", "relu"]);
    await fleet.json("catalog", "add", "a", trace);
    const preview = await fleet.json("preview", trace);
    const fields = peer.sealPreview(fleet.task, preview);
    const report = peer.encodeReport(fields);
    assert.equal(report.length, preview.report_bytes);

    const answers = [];
    async function expectAnswer(message, status, cause) {
      const answer = await peer.sendThroughRelay(fleet, await message);
      assert.equal(answer.status, status, answer.text);
      assert.match(answer.text, cause);
      answers.push([answer.outer.status, answer.outer.headers["content-type"], answer.outer.body.length]);
    }
    const changed = (change) => peer.binaryRequest(peer.encodeReport({ ...fields, ...change }));
    await expectAnswer(peer.binaryRequest(report), 200, /^$/);
    await expectAnswer(peer.binaryRequest(report), 200, /^$/); // A retry.
    await expectAnswer(changed({ task: "ab".repeat(32) }), 403, /for another task: abababababab/);
    await expectAnswer(changed({ period: fields.period - 1 }), 410, /is closed/);
    await expectAnswer(changed({ ciphertexts: Buffer.alloc(768) }), 400, /out of range/);
    await expectAnswer(changed({ applicationPart: fields.ciphertexts, reach: 1 }), 400, /./);
    await expectAnswer(peer.binaryRequest(report.subarray(0, 100)), 400, /report is cut short/);
    await expectAnswer(peer.binaryRequest(report, "/v1/releases/after/0"), 400, /takes only a POST/);
    await expectAnswer(Buffer.from("not Binary HTTP"), 400, /Binary HTTP/);
    // The relay cannot tell one answer from another.
    assert.deepEqual(answers, answers.map(() => [200, "message/ohttp-res", 544]));

    await fleet.json("submit", trace);
    const results = await fleet.closePeriod();
    assert.deepEqual(summary(results), [["a", "H100", 2]]);
    assert.deepEqual(slotsOf(results.applications[0]), times(2, slotsOf(preview)));

    // A ciphertext of junk is flagged, and never shown as data.
    await expectAnswer(changed({ period: fields.period + 1, ciphertexts: Buffer.alloc(768, 1) }), 200, /^$/);
    await fleet.json("submit", trace);
    const spoiled = await fleet.closePeriod();
    assert.deepEqual([spoiled.applications, spoiled.quarantined.map((sum) => sum.name)], [[], ["a"]]);
  }));
