import assert from "node:assert/strict";
import test from "node:test";

import { Fleet, slotsOf, summary, times } from "./harness.mjs";
import * as peer from "./peer.mjs";

const H100 = 14;

test("paillier-bigint decrypts the aggregator's sum of our reports", () =>
  Fleet.running(["--min-cohort", "3"], async (fleet) => {
    assert.equal(peer.taskId(fleet.task), fleet.task.id);
    const traces = [3, 70, 9000].map((duration) => fleet.trace(`${duration}.json`, ["sgemm", "relu"], duration));
    const clear = [];
    for (const trace of traces) clear.push(slotsOf(await fleet.json("preview", trace)));
    await fleet.json("submit", ...traces);
    fleet.passDays(1);

    const [sum, ...more] = peer.decodeRelease((await fleet.fetchRelease()).body);
    assert.deepEqual([sum.reports, more], [3, []]);
    const expected = clear[0].map((slot, i) => slot + clear[1][i] + clear[2][i]);
    const decrypted = peer.decryptSlots(fleet.task, fleet.read("collector/paillier.key"), sum.ciphertexts);
    assert.deepEqual(decrypted, decrypted.map((_, i) => expected[i] ?? 0));
    assert.equal(decrypted.length, 6 * 76);
  }));

test("a report built with @hpke/core, bhttp-js and paillier-bigint counts beside ours", () =>
  Fleet.running(["--min-cohort", "2", "--layout", "compact"], async (fleet) => {
    const trace = fleet.trace("a.json", ["sgemm", "relu"]);
    await fleet.json("catalog", "add", "a", trace);
    const preview = await fleet.json("preview", trace);
    const fields = { ...preview.visible, gpu: H100, ciphertexts: peer.encryptSlots(fleet.task, slotsOf(preview)) };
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
