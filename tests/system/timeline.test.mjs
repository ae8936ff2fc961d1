// The timeline of the analysis page, with a mouse, a finger and the keyboard.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import {
  PHONE, analysing, assertNear, dragFinger, dragMouse, fieldsOf, pageOf, placeOn, pointAt, rowsOf, synthetic, traceOf, trackOf, viewOf,
} from "./analysis_page.mjs";
import { browsing, textOf } from "./browser.mjs";
import { execute, needsRealTraces, newFolder, program, realTraces } from "./harness.mjs";
import { until } from "./standin.mjs";

const kineto = (name) => path.join(realTraces, "kineto", name);

/** A kernel of 10 µs in every 20, of which the one at `slow` takes 3 ms. */
function loop(count, slow, args = {}) {
  return Array.from({ length: count }, (_, i) => [["gemm", "relu"][i % 2], 20 * i + (i > slow ? 2990 : 0), i === slow ? 3000 : 10, args]);
}

const showAnomaly = (page) => page.getByRole("group", { name: "Anomalies" }).getByRole("link", { name: "Show" }).first().click();

async function eventsInView(page) {
  await page.getByText("Events in view", { exact: true }).click();
  return rowsOf(page, "Events in view");
}

test("an anomaly's link marks it and shows its kernels, and the address keeps the view", () => analysing(traceOf(loop(4000, 1000)), async (page) => {
  await showAnomaly(page);
  const [mark, picture] = [await page.locator(".mark").boundingBox(), await page.locator(".picture canvas").boundingBox()];
  assertNear((mark.x - picture.x) / picture.width, 0.25, 0.01);
  assertNear(mark.width / picture.width, 0.5, 0.01);
  assert.match(await pointAt(page, await placeOn(page, "GPU 0", 0.5)), /^gemm 3 ms \(median 10 µs\), from 20\.00 ms kernel · GPU 0, stream 7$/);

  await dragMouse(page, await placeOn(page, "GPU 0", 0.76), await placeOn(page, "GPU 0", 0.78));
  const view = await viewOf(page);
  assertNear(view[0], 18.5e6 + 0.76 * 6e6, 1e4);
  const [ticks, events] = [await textOf(page.locator(".ticks")), await eventsInView(page)];
  assert.deepEqual([...new Set(events.map((event) => `${event.Name} ${event.Duration}`))].sort(), ["gemm 10 µs", "relu 10 µs"]);
  await page.reload();
  assert.equal(await textOf(page.locator(".ticks")), ticks);
  await page.getByRole("link", { name: "Kernels", exact: true }).first().click();
  await page.getByRole("link", { name: "Overview" }).click();
  assert.deepEqual([await textOf(page.locator(".ticks")), await page.locator(".mark").count()], [ticks, 0]);
}));

test("every finding's link puts a mark in view, and that of a varying kernel to its longest launch", async () => {
  for (const trace of ["training", "layers.json", "serving-on.json", "cut-short.json", "recording.json"]) {
    await analysing(synthetic(trace), async (page, report) => {
      for (const finding of report.findings.keys()) {
        await page.locator("ol li").nth(finding).getByRole("link", { name: "Show" }).click();
        assert.equal(await page.locator(".mark:visible").count(), 1, `${trace}: ${report.findings[finding]}`);
      }
    });
  }
  const uneven = Array.from({ length: 60 }, (_, i) => ["refine", 1000 * i, i === 41 ? 990 : i % 5 === 0 ? 900 : 100]);
  await analysing(traceOf(uneven), async (page) => {
    await page.locator("ol li", { hasText: "refine varies at the greatest cost in time" }).getByRole("link", { name: "Show" }).click();
    assert.deepEqual(await fieldsOf(page), { mark: "0_41000000_41990000", highlight: "refine" });
  });
});

test("ranks are on one clock, so the one that starts late also ends last", async () => {
  const folder = newFolder();
  const startOf = (step) => 1000 * step + (step * step * step * 37) % 400;
  for (const [rank, first, skew] of [[0, 0, 0], [1, 10, 5e6]]) {
    const steps = Array.from({ length: 50 }, (_, i) => i + first);
    traceOf(steps.flatMap((step) => [[`step_${step}`, startOf(step) + skew, 300], ["ncclKernel_AllReduce", startOf(step) + skew + 300, 200]]),
      { folder, name: `rank${rank}.json`, distributedInfo: { rank, world_size: 2 } });
  }
  await analysing(folder, async (page) => {
    const length = startOf(59) + 500;
    const during = async (rank, step) => pointAt(page, await placeOn(page, `GPU 0 of rank ${rank}`, (startOf(step) + 150) / length));
    await page.getByRole("button", { name: "Show all" }).click();
    assert.deepEqual(await viewOf(page), [0, 1000 * length]);
    assert.match(await during(0, 11), /^step_11 /);
    assert.match(await during(1, 11), /^step_11 /);
    assert.deepEqual([await during(1, 2), await during(0, 55)], ["", ""]);
    assert.match(await during(1, 55), /^step_55 /);
  });
});

test("a finding marks its own case: a gap, the straggler's GPU, the longest copy and the memory's peak", async () => {
  const markOf = async (traces, sentence) => {
    const { file, report } = await pageOf("analyze", ...traces);
    const { findings } = JSON.parse(/<script id="data"[^>]*>(.*)/.exec(fs.readFileSync(file, "utf8"))[1]);
    return { ...findings.find((finding) => sentence.test(finding.sentence)).moment, report };
  };
  const launched = Array.from({ length: 30 }, (_, i) => 1000 * i + (i > 20 ? 500 : 0)).flatMap((ts, correlation) => [
    { ph: "X", cat: "cuda_runtime", name: "cudaLaunchKernel", pid: 1, tid: 1, ts: 1e6 + ts - 5, dur: 2, args: { correlation } },
    { ph: "X", cat: "kernel", name: "gemm", pid: 0, tid: 7, ts: 1e6 + ts, dur: 100, args: { correlation, device: 0, stream: 7 } }]);
  const gap = await markOf([traceOf([], { traceEvents: launched })], /CPU-bound/);
  assert.deepEqual([gap.from_ns, gap.to_ns], [20_100_000, 21_500_000]);

  const rankOf = (rank) => traceOf(Array.from({ length: 40 }, (_, i) => ["gemm", 1000 * i, rank === 1 ? 900 : 500]), { distributedInfo: { rank } });
  const longer = traceOf(Array.from({ length: 40 }, (_, i) => ["gemm", 2000 * i, 500]), { distributedInfo: { rank: 2 } });
  assert.equal((await markOf([rankOf(0), rankOf(1), longer], /rank 1 is a straggler/)).track, 1);

  const copy = await markOf([synthetic("serving-on.json")], /^Copies \(host-to-device\)/);
  assert.equal(copy.to_ns - copy.from_ns, copy.report.transfers.find(({ direction }) => direction === "host_to_device").max_ns);

  // As under ROCm, the kernels' device has another number than the allocator's.
  const layers = JSON.parse(fs.readFileSync(synthetic("layers.json"), "utf8"));
  for (const event of layers.traceEvents.filter(({ args }) => args?.stream !== undefined)) event.args.device = 2;
  const peak = await markOf([traceOf([], layers)], /^Memory peaks/);
  assert.deepEqual([peak.from_ns, peak.to_ns], Array(2).fill(peak.report.memory.devices[0].offset_ns));
});

test("where streams overlap, the details are of the kernel that is drawn", () => analysing(traceOf([
  ["under", 0, 1000, { stream: 1 }], ["over", 400, 200, { stream: 2 }], ["ncclKernel_AllReduce", 0, 2000, { stream: 3 }],
]), async (page) => {
  for (const [fraction, name] of [[0.1, "under"], [0.25, "over"], [0.75, "ncclKernel_AllReduce"]]) {
    assert.equal((await pointAt(page, await placeOn(page, "GPU 0", fraction))).split(" ")[0], name);
  }
}));

test("the page says how far drift puts ranks apart", async () => {
  const ranksAt = (drift) => [0, 1].map((rank) => traceOf(Array.from({ length: 200 }, (_, i) => 50_000 * i + (i * i * i * 37) % 4000)
    .map((start) => ["ncclKernel_AllReduce", Math.round(start * (1 + rank * drift)), 500]), { distributedInfo: { rank, world_size: 2 } }));
  await analysing(ranksAt(5e-5), async (page) => assert.match(await textOf(page.locator("#timeline")), /clocks drift, so on this axis they can be 2\d\d µs apart/));
  await analysing(ranksAt(0), async (page) => assert.doesNotMatch(await textOf(page.locator("#timeline")), /drift/));
});

test("runs of different days each start at 0", () => analysing([0, 864e8].map((start) => traceOf([["gemm", start, 100], ["relu", start + 100, 100]])), async (page) => {
  for (const rank of [0, 1]) assert.match(await pointAt(page, await placeOn(page, `GPU 0 of rank ${rank}`, 0.75)), /^relu /);
  assert.match(await textOf(page.locator("#timeline")), /recorded at other times/);
}));

test("an anomaly is framed only on its own GPU", () => analysing(traceOf([0, 1, 2, 3].flatMap((device) => loop(2000, device === 2 ? 700 : Infinity, { device }))), async (page) => {
  assert.deepEqual(await Promise.all([0, 1, 2, 3].map((gpu) => trackOf(page, `GPU ${gpu}`).locator(".anomaly").count())), [0, 0, 1, 0]);
  await showAnomaly(page);
  assert.equal(await textOf(page.getByRole("button", { expanded: true })), "GPU 2");
}));

test("a finger zooms with a drag, and its next tap only shows a kernel", () => analysing(traceOf(loop(100, Infinity)), async (page) => {
  await dragFinger(page, await placeOn(page, "GPU 0", 0.2), await placeOn(page, "GPU 0", 0.4));
  const view = await viewOf(page);
  assertNear(view[0], 0.2 * 1990e3, 1e4);
  assertNear(view[1], 0.4 * 1990e3, 1e4);
  const { x, y } = await placeOn(page, "GPU 0", (505e3 - view[0]) / (view[1] - view[0]));
  await page.touchscreen.tap(x, y);
  assert.match(await textOf(page.locator(".chosen")), /^relu 10 µs \(median 10 µs\), from 500\.0 µs/);
  await page.locator("h1").tap();
  assert.deepEqual(await viewOf(page), view);
}, PHONE));

test("the axis stays within the trace, and follows the window's width", () => analysing(traceOf(loop(100, Infinity)), async (page) => {
  await dragMouse(page, await placeOn(page, "GPU 0", 0.5), await placeOn(page, "GPU 0", -0.08));
  assert.equal((await viewOf(page))[0], 0);
  await dragMouse(page, await placeOn(page, "GPU 0", -0.08), await placeOn(page, "GPU 0", 0.5));
  assertNear((await viewOf(page))[1], 1990e3 / 4, 2000);
  assert.equal(await page.getByRole("button", { name: "GPU 0" }).getAttribute("aria-expanded"), "true");
  assert.match(await textOf(page.locator(".ticks")), /^0 µs /);

  const ticks = await page.locator(".ticks span").count();
  await page.setViewportSize({ width: 500, height: 900 });
  await until("the timeline is redrawn", () => page.evaluate("document.querySelector('.picture canvas').width < 400"));
  assert.ok(await page.locator(".ticks span").count() < ticks);

  await page.goto(`${page.url().split("#")[0]}#from=-5&to=1e30&mark=9_x&open=z`);
  await page.getByRole("button", { name: "Later" }).click();
  assert.deepEqual(await viewOf(page), [0, 1990e3]);
}));

test("the keyboard reaches a kernel's operator and the host's ranges", () => analysing(synthetic("layers.json"), async (page, report) => {
  await page.locator(".tracks").focus();
  await page.keyboard.press("+");
  const [from, to] = await viewOf(page);
  assertNear(to - from, report.time.elapsed_ns / 2, 1);
  await page.keyboard.press("ArrowRight");
  assertNear((await viewOf(page))[0], from + (to - from) / 4, 1);
  await page.keyboard.press("0");
  await page.getByText("Events in view", { exact: true }).press("Enter");
  await page.getByRole("button", { name: "Show more" }).press("Enter");
  const events = await rowsOf(page, "Events in view");
  assert.equal(events.filter((event) => event.Kind === "kernel").length, report.kernels);
  for (const kind of ["operator", "module"]) assert.ok(events.some((event) => event.Kind === kind), kind);
  await page.getByRole("group", { name: "Events in view", exact: true }).getByRole("row", { name: / kernel / }).first().getByRole("button", { name: "Show" }).press("Enter");
  assert.match(await textOf(page.locator(".chosen")), /Launched for aten::\w+ \d+x\d+.*earlier/);
  await page.keyboard.press("Enter");
  assert.ok((await viewOf(page))[1] < report.time.elapsed_ns / 2);
}));

test("a large trace has its anomaly's kernels, and gives a command for the rest", async () => {
  const trace = traceOf(loop(200_000, 120_000), { name: "it's large.json" });
  const { url, file } = await pageOf("analyze", trace);
  assert.ok(fs.statSync(file).size < 4e6);
  await browsing(url, async (page) => {
    await showAnomaly(page);
    assert.match(await pointAt(page, await placeOn(page, "GPU 0", 0.5)), /^gemm 3 ms /);
    await page.goto(`${url}#from=1500000000&to=1500095000`);
    await page.reload();
    assert.equal(await pointAt(page, await placeOn(page, "GPU 0", 0.05)), "");
    const folder = newFolder();
    const made = await execute("sh", ["-c", `${await page.locator("code").innerText()} --json`], { cwd: folder, env: { PATH: `${path.dirname(program)}:${process.env.PATH}` } });
    // The five in view, and those of the 3 ms before, in which a kernel that reaches into the view could start.
    assert.equal(JSON.parse(made.stdout).kernels, 155, made.stderr);
  });
});

test("real traces: an anomaly's kernels, the late rank, and one GPU's anomaly", needsRealTraces, async () => {
  await analysing(kineto("param-resnet.json.gz"), async (page) => {
    await showAnomaly(page);
    // The work that ends it, in a view of under a millisecond.
    const end = Number((await fieldsOf(page)).mark.split("_")[2]);
    await page.goto(`${page.url()}&from=${end - 1e5}&to=${end + 7e5}`);
    assert.ok((await eventsInView(page)).some((event) => event.Kind === "kernel"));
  });
  await analysing([0, 1, 2, 3, 4, 5, 6, 7].map((rank) => kineto(`dlrm-rank${rank}.json`)), async (page) => {
    const { tracks } = JSON.parse(await page.locator("#data").textContent()).timeline;
    const [starts, ends] = [tracks.map((own) => own.file_start_ns), tracks.map((own) => own.file_start_ns + own.column_ns * own.uses[0].length)];
    assert.equal(starts.indexOf(Math.max(...starts)), 7);
    assert.ok(ends[7] > Math.min(...ends));
    const [wait] = JSON.parse(await page.locator("#data").textContent()).tables.anomalies.rows;
    assert.ok(wait.moment.from_ns < starts[7] - 5e6, "the others' wait began before rank 7's trace");
    assert.equal(await pointAt(page, await placeOn(page, "GPU 7 of rank 7", 0.001)), "");
  });
  await analysing(kineto("amd-merged-ranks-all.json.gz"), async (page, report) => {
    assert.ok(report.anomalies.length > 0);
    assert.equal(await page.locator(".anomaly").count(), report.anomalies.length);
  });
});
