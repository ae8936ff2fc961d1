import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertWellMade, browsing, tableIn, textOf } from "./browser.mjs";
import { TABS, answer, choose, open, percent, release, serving, shown, tour, urlOf } from "./dashboard_page.mjs";
import { needsRealTraces, newFolder, parsed, realTraces, run } from "./harness.mjs";
import * as peer from "./peer.mjs";
import { Agent, EAGER, H100, Machine, RESTING, loopOf, needsStandins, until } from "./standin.mjs";

const MARKUP = "<img src=x onerror=alert(1)><!--<script>";
const FORMULA = "=cmd|' /C calc'!A0 & #a=b";

test("on real traces, each view answers its question with the traces' own figures", needsRealTraces, () =>
  serving(["--min-cohort", "2"], async (fleet, visit) => {
    const files = Object.fromEntries(Object.entries({
      qwenH100: "kineto/qwen1.5-0.5b-h100.json.gz", qwenMi300: "kineto/qwen1.5-0.5b-mi300.json.gz",
      resnet: "kineto/hta-nccl-data.json.gz", bert: "kineto/bert-small-h100.json.gz", vgg: "kineto/vgg13-train.json",
      decode: "kineto/sglang-qwen3-8b-decode.json.gz", prefill: "kineto/sglang-qwen3-8b-prefilldecode.json.gz",
      attention: "ncu-csv/attention-bert-flashattn.csv", dropout: "ncu-csv/op-dropout.csv",
    }).map(([name, file]) => [name, path.join(realTraces, file)]));
    const names = { qwen: ["qwenH100", "qwenMi300"], sglang: ["decode", "prefill"], resnet: ["resnet"], bert: ["bert"], attention: ["attention"], dropout: ["dropout"] };
    for (const [name, keys] of Object.entries(names)) await fleet.json("catalog", "add", name, ...keys.map((key) => files[key]));
    const mix = (counts) => Object.entries(counts).flatMap(([key, count]) => Array(count).fill(files[key]));
    const usual = { resnet: 6, qwenH100: 3, qwenMi300: 2, bert: 2, attention: 2, dropout: 2 };
    await release(fleet, ...mix({ ...usual, decode: 2 }));
    await release(fleet, ...mix({ ...usual, prefill: 2, vgg: 2 }));
    // What one report holds, before any server has touched it.
    const shareOf = async (key, label, histogram = "time") => {
      const { share, labels } = (await fleet.json("preview", files[key])).histograms[histogram];
      return share[labels.indexOf(label)];
    };
    const views = [];

    await visit("/", async (page) => {
      assert.match(await answer(page), /^Applications took 960 GPU-hours, by the reports of 20 GPUs. The largest application is resnet, with 30.0%/);
      const hours = await tableIn(page, "GPU-hours by application");
      assert.deepEqual(hours.get("qwen").slice(0, 3), ["25.0%", "240", "5"]);
      assert.deepEqual(hours.get("attention"), ["10.0%", "96", "2", "not measured"]);
      await tour(page, "real");

      await open(page, "Kernels");
      await choose(page, "app", "resnet");
      assert.deepEqual((await tableIn(page, "Class")).get("convolution"), [percent(await shareOf("resnet", "convolution"))]);
      assert.deepEqual((await tableIn(page, "Precision")).get("FP32"), [percent(await shareOf("resnet", "fp32", "precision"))]);

      await open(page, "What if");
      await choose(page, "class", "convolution");
      const saved = await shareOf("resnet", "convolution") / 2;
      assert.ok((await answer(page)).includes(`would save ${percent(saved)} of its time`));
      assert.ok((await answer(page)).includes(`run ${(1 / (1 - saved)).toFixed(2)}× as fast. From 6 GPUs`));

      await open(page, "Compare GPUs");
      assert.match(await shown(page), /Fewer than two GPU models were released for resnet/);
      await page.locator("#view").getByRole("link", { name: "qwen" }).click();
      await page.getByText("In qwen,").waitFor();
      assert.deepEqual((await tableIn(page, "Wall time by class")).get("GEMM").slice(0, 2),
        [percent(await shareOf("qwenH100", "gemm")), percent(await shareOf("qwenMi300", "gemm"))]);
      await assertWellMade(page, "real-qwen-models");

      await open(page, "Compare times");
      await choose(page, "app", "sglang");
      const gemm = [await shareOf("decode", "gemm"), await shareOf("prefill", "gemm")];
      const [before, after, difference] = (await tableIn(page, "Wall time by class")).get("GEMM");
      assert.deepEqual([before, after], gemm.map(percent));
      assert.equal(Number(difference.replace("−", "-")), Number((parseFloat(after) - parseFloat(before)).toFixed(1)));
      await assertWellMade(page, "real-sglang-times");

      await open(page, "Bottlenecks");
      await choose(page, "app", "");
      const bounds = await tableIn(page, "Bottlenecks by application");
      assert.deepEqual(bounds.get("bert").slice(0, 3), ["launch-bound", "not measured", "not measured"]);
      assert.equal(bounds.get("dropout")[0], "memory-bound (uncertain)");
      for (const tab of TABS) views.push(await open(page, tab).then(() => page.locator("#view").textContent()));
    });

    const file = path.join(fleet.folder, "saved.html");
    await fleet.json("export", "--out", file);
    await browsing(`${urlOf(file)}#class=convolution`, async (page) => {
      for (const [i, tab] of TABS.entries()) assert.equal((await open(page, tab).then(() => page.locator("#view").textContent())).split("A saved file")[0], views[i]);
      await tour(page, "real-phone-dark");
      await open(page, "Bottlenecks");
      assert.deepEqual(await page.locator(".scroll").evaluateAll((tables) => tables.map((one) => one.scrollWidth <= one.clientWidth)), [true]);
    }, { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  }));

test("the page follows the collector, keeps its filters in the URL, and shows names as text", () =>
  serving(["--min-cohort", "2"], async (fleet, visit) => {
    const [gemm, sum] = [fleet.trace("a.json", ["sgemm", MARKUP]), fleet.trace("b.json", ["reduce_kernel", FORMULA], 50)];
    await fleet.json("catalog", "add", MARKUP, gemm);
    await fleet.json("catalog", "add", FORMULA, sum);
    let address, content;
    await visit("/", async (page) => {
      assert.match(await textOf(page.locator("#overview")), /^No period has been released yet/);
      await assertWellMade(page, "empty");
      await release(fleet, gemm, gemm, gemm, sum, sum);
      await page.getByText("took 120 GPU-hours, by the reports of 5 GPUs").waitFor();
      assert.deepEqual([...(await tableIn(page, "GPU-hours by application")).keys()], [MARKUP, FORMULA]);
      await open(page, "Compare times");
      assert.match(await shown(page), /only one period so far/);

      await open(page, "GPU-hours");
      await page.locator("#view").getByRole("link", { name: FORMULA }).focus();
      await release(fleet, gemm, gemm, gemm);
      await page.getByText("took 192 GPU-hours").waitFor();
      assert.equal((await tableIn(page, "GPU-hours by application")).get(FORMULA)[2], "2 in 1 of 2 periods");
      await page.keyboard.press("Enter");
      await page.getByText(`In ${FORMULA}, the largest class is`).waitFor();
      assert.equal(await page.evaluate("document.activeElement.id"), "question");
      await tour(page, "names");
      assert.equal(await page.locator("img").count(), 0);

      await open(page, "Kernels");
      await choose(page, "periods", "1");
      assert.match(await shown(page), /Nothing was released for =cmd.* withheld because fewer than 2 GPUs/);
      await page.goBack();
      await page.getByText(`In ${FORMULA}`).waitFor();
      await page.getByLabel("To", { exact: true }).fill(await page.getByLabel("From (UTC)", { exact: true }).inputValue());
      await page.keyboard.press("Enter");
      await page.locator("#overview", { hasText: "1 of 2 periods" }).waitFor();
      [address, content] = [new URL(page.url()), await shown(page)];

      const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "applications as CSV" }).click()]);
      const lines = fs.readFileSync(await download.path(), "utf8").split("\r\n");
      assert.ok(lines.length === 3 && lines[1].startsWith(`"'${FORMULA}","all",1,2,0,48,`), lines[1]);
    });
    await visit(`/${address.search}${address.hash}`, async (page) => {
      assert.equal(await shown(page), content);
      await fleet.json("catalog", "rename", MARKUP, "renamed");
      await page.locator("#app option", { hasText: "renamed" }).waitFor({ state: "attached" });

      await page.getByLabel("To", { exact: true }).fill("2001-01-01");
      await page.keyboard.press("Enter");
      await page.getByRole("alert").getByText("ends before it starts").waitFor();
      assert.equal(new URL(page.url()).search, address.search);
      await page.goto(`${address.origin}/?last=soon${address.hash}`);
      await page.getByRole("alert").getByText("last takes a whole number").waitFor();
      await fleet.stop("collector");
      await page.getByRole("alert").getByText("does not answer").waitFor();
      assert.match(await answer(page), /the largest class is/);
    }, { mayFail: true });
  }));

test("under noise, every figure has its error, and the keyboard reaches every view", async () => {
  const out = newFolder();
  const results = parsed(await run(["demo", "--gpus", "360", "--epsilon", "100", "--admission", "open", "--out", out, "--json"]));
  await browsing(urlOf(path.join(out, "report.html")), async (page) => {
    assert.match(await textOf(page.locator("#notices")), /synthetic workloads.*differentially private for each report of a GPU's period, at epsilon 100/);
    for (const tab of TABS) {
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      await page.locator("nav [aria-current]", { hasText: tab }).waitFor();
      const figures = await page.locator("#view td").allTextContents();
      assert.deepEqual(figures.filter((text) => /[-−][\d.]+%/.test(text)), [], tab);
      // That view gives a range in a column of its own.
      if (tab !== "Hardware") assert.deepEqual(figures.filter((text) => /\d%/.test(text) && !text.includes("±")), [], tab);
      assert.equal(await page.locator(".bar").count(), await page.locator(".whisker").count(), tab);
      if (!["Compare times", "Changes", "Trends"].includes(tab)) assert.match(await shown(page), /GPUs traced|\d GPUs/, tab);
    }
    await tour(page, "noise");

    await open(page, "Bottlenecks");
    const bounds = await tableIn(page, "Bottlenecks by application");
    assert.match(bounds.get("synthetic-fluid-solver")[0], /^memory-bound/);
    const { pressures, pressures_error } = results.applications.find(({ name }) => name === "synthetic-fluid-solver");
    const [dram, error] = bounds.get("synthetic-fluid-solver")[1].split("% ±").map(Number);
    assert.ok(Math.abs(dram - 100 * pressures.dram) < 0.06 && Math.abs(error - 100 * pressures_error.dram) < 0.06);
    await open(page, "Histograms");
    assert.doesNotMatch(await shown(page), /For error bars/);
    await page.getByText("How to read the figures").click();
    assert.match(await textOf(page.locator("footer")), /Errors cover the privacy noise and the chance of which jobs were traced/);

    const light = await page.evaluate("Chart.defaults.color");
    await page.emulateMedia({ colorScheme: "dark" });
    await until("the charts change colour", async () => await page.evaluate("Chart.defaults.color") !== light);
  });
});

test("under noise, two spans differ with an error, and a class that is only noise promises no gain", () =>
  serving(["--min-cohort", "2", "--epsilon", "100", "--layout", "compact"], async (fleet, visit) => {
    const traces = [["sgemm"], ["reduce_kernel"]].map((kernels, i) => fleet.trace(`${i}.json`, kernels));
    await fleet.json("catalog", "add", "mine", ...traces);
    for (const trace of traces) await release(fleet, ...Array(30).fill(trace));
    await visit("/#view=times&app=mine", async (page) => {
      assert.match((await tableIn(page, "Wall time by class")).get("GEMM").join(" | "), /^[\d.]+% ±[\d.]+ \| [\d.]+% ±[\d.]+ \| −[\d.]+ ±[\d.]+$/);
      assert.match(await shown(page), /Before .*: [\d,]+ ±[\d.]+ GPU-hours a period, from about [\d.]+ GPUs/);
      await open(page, "Kernels");
      assert.match(await shown(page), /Not measured: this task has the compact layout/);
      await page.getByText("How to read the figures").click();
      assert.match(await textOf(page.locator("footer")), /Errors cover the privacy noise alone/);
      await open(page, "What if");
      const { time_by_class: shares } = (await fleet.json("export")).applications[0];
      await choose(page, "class", Object.keys(shares).sort((a, b) => shares[a] - shares[b])[0]);
      assert.match(await answer(page), /would gain nothing that stands out from the noise/);

      await page.getByLabel("Times as fast").fill("3.5");
      await release(fleet, ...Array(30).fill(traces[0]));
      await page.getByText("(3 periods)").waitFor();
      assert.equal(await page.getByLabel("Times as fast").inputValue(), "3.5");
    });
  }));

test("a carried sum counts only in a span that holds its bucket, and what too few measured is called withheld", () =>
  serving(["--min-cohort", "3"], async (fleet, visit) => {
    fleet.passDaysUntil(4);
    const first = fleet.openPeriod;
    const [large, small, unknown] = ["sgemm", "softmax_kernel", "reduce_kernel"].map((kernel) => fleet.trace(`${kernel}.json`, [kernel]));
    for (const [name, file] of Object.entries({ large, small })) await fleet.json("catalog", "add", name, file);
    const copying = path.join(fleet.folder, "copying.json");
    const trace = JSON.parse(fs.readFileSync(large, "utf8"));
    trace.traceEvents.push({ ph: "X", cat: "gpu_memcpy", name: "Memcpy HtoD", pid: 0, tid: 8, ts: trace.traceEvents[0].ts, dur: 1, args: { bytes: 64 } });
    fs.writeFileSync(copying, JSON.stringify(trace));
    const preview = await fleet.json("preview", small);
    const fields = { ...peer.sealPreview(fleet.task, preview), reach: 1 };
    // The third period starts another bucket.
    for (let day = 0; day < 3; day += 1) {
      for (let i = 0; i < 2; i += 1) assert.equal((await peer.sendReport(fleet, { ...fields, period: fleet.openPeriod })).status, 200);
      await fleet.json("submit", "--private", unknown, unknown, unknown);
      await release(fleet, large, large, copying);
    }

    const softmax = preview.histograms.time.share[preview.histograms.time.labels.indexOf("softmax")];
    for (const [from, to, carried] of [[0, 0, 0], [1, 1, 0], [1, 2, 0], [0, 1, 4], [0, 2, 4]]) {
      const { applications, fleet: whole } = await fleet.json("export", "--from", `${first + from}`, "--to", `${first + to}`);
      const days = to - from + 1;
      const expected = [["large", 3 * days, 0], ["other", 5 * days - carried, 2 * days - carried], ...carried ? [["small", carried, carried]] : []];
      const figuresOf = ({ name, reports, gpu_hours: hours, time_by_class: classes }) => [name, reports, hours, Math.round(1e6 * reports * classes.softmax / softmax) / 1e6 || 0];
      assert.deepEqual([whole, ...applications].map(figuresOf).sort(),
        [["fleet", 8 * days, 2 * days], ...expected].map(([name, reports, ofSmall]) => [name, reports, 24 * reports, ofSmall]), `periods ${from} to ${to}`);
    }

    await visit("/", async (page) => {
      assert.match(await answer(page), /^Applications took 576 GPU-hours, by the reports of 8 GPUs/);
      const hours = await tableIn(page, "GPU-hours by application");
      // Even without noise, carried reports say only roughly how long their application's others were.
      assert.deepEqual([...hours].map(([name, cells]) => [name, cells[1]]), [["other", "264 ±53"], ["large", "216"], ["small", "96 ±53"]]);
      assert.equal(hours.get("small")[2], "2 4 reports in 2 periods");
      await assertWellMade(page, "carried-hours");
      await page.locator("#view").getByRole("link", { name: "small" }).click();
      await page.getByText("In small, the largest class is softmax").waitFor();
      assert.match(await shown(page), /Withheld: small had enough reports for its classes, but too few in any one period/);
      await assertWellMade(page, "carried-kernels");
      await open(page, "Bottlenecks");
      assert.deepEqual((await tableIn(page, "Bottlenecks by application")).get("small").slice(1, 3), ["withheld", "withheld"]);
      await assertWellMade(page, "carried-bottlenecks");
      await open(page, "Histograms");
      assert.match(await shown(page), /Withheld: small/);
      await choose(page, "periods", "1");
      assert.match(await shown(page), /Nothing was released for small.* only in a span that holds that whole run/);
      await choose(page, "app", "large");
      assert.match(await shown(page), /Withheld, since too few GPUs measured them: Copy size\. Not measured: Registers/);
      assert.equal(await page.locator("canvas").count(), 5);
    });
  }));

test("a live fleet's idle and untraced GPUs are told apart from its applications", needsStandins, () =>
  serving(["--min-cohort", "2"], async (fleet, visit) => {
    const kernels = ["sgemm", "softmax_kernel", "layer_norm_kernel"];
    const machine = new Machine([RESTING, RESTING, H100, H100, ...Array(3).fill({ ...RESTING, util: 0, gpm: 0 })]);
    const agent = new Agent(fleet, machine, EAGER);
    try {
      await agent.start();
      await fleet.json("catalog", "add", "mine", fleet.trace("mine.json", kernels));
      const programs = [0, 1].map((gpu) => machine.launch(gpu, [machine.replay(loopOf(kernels))]));
      for (const one of programs) await agent.awaitProcess(one, ({ windows }) => windows >= 30);
      await agent.finishDay();
    } finally {
      await agent.stop();
      await machine.endAll();
    }
    fleet.passDays(1);
    await fleet.awaitLog("collector", /stored period/);
    await visit("/", async (page) => {
      assert.match(await answer(page), /of 7 GPUs. Of those, 3 GPUs ran nothing. The largest application is mine, with /);
      const mine = (await fleet.json("export")).applications.find(({ name }) => name === "mine");
      assert.ok(Math.abs(mine.traced_share - 1) < 1e-9 && mine.gpu_hours_share < 1, "nothing stands for a process without the probe");
      assert.ok((await answer(page)).endsWith(`${percent(mine.gpu_hours_share)} of the fleet's.`));
      assert.deepEqual([...(await tableIn(page, "GPU-hours by application")).keys()].sort(), ["mine", "untraced"]);
      await assertWellMade(page, "live-hours");
      await open(page, "Bottlenecks");
      assert.deepEqual((await tableIn(page, "Bottlenecks by application")).get("untraced").slice(3, 6), Array(3).fill("not measured"));
      assert.match((await tableIn(page, "Bottlenecks by application")).get("untraced")[0], /uncertain/);
      await assertWellMade(page, "live-bottlenecks");
    });
  }));

test("the full layout also spreads an application's time over the map", async () => {
  const out = newFolder();
  const results = parsed(await run(["demo", "--gpus", "6", "--single-organisation", "--layout", "full", "--out", out, "--json"]));
  const { share } = results.applications.find(({ name }) => name === "synthetic-llm-decoding").histograms.dram_by_tensor;
  await browsing(`${urlOf(path.join(out, "report.html"))}#view=bottlenecks&app=synthetic-llm-decoding`, async (page) => {
    assert.match(await textOf(page.locator("#notices")), /Plain fleet profile/);
    const grid = await tableIn(page, "Tensor core activity by DRAM throughput");
    assert.deepEqual(grid.get("60% to 80%"), share.slice(15, 20).map(percent));
    await assertWellMade(page, "map");
    await open(page, "Kernels");
    assert.ok((await tableIn(page, "Class by precision")).has("GEMM"));
  }, { colorScheme: "dark" });
});

test("a small application's histograms are fetched when they are asked for", () =>
  serving(["--min-cohort", "2", "--layout", "compact"], async (fleet, visit) => {
    const traces = Array.from({ length: 101 }, (_, i) => fleet.trace(`${i}.json`, [`kernel_${i}_a`, `kernel_${i}_b`]));
    // The first period discovers them.
    for (let day = 0; day < 2; day += 1) await release(fleet, ...traces, ...traces);
    let smallest;
    await visit("/?last=1#view=histograms", async (page) => {
      smallest = await page.locator("#app option").last().textContent();
      await choose(page, "app", smallest);
      assert.equal(await page.locator("canvas").count(), 1);
      await open(page, "GPU-hours");
      await page.getByRole("link", { name: "Show all 101" }).click();
      await page.getByRole("link", { name: smallest }).waitFor();
    });
    const file = path.join(fleet.folder, "saved.html");
    await fleet.json("export", "--last", "1", "--out", file);
    await browsing(`${urlOf(file)}#view=histograms&app=${smallest}`, async (page) => {
      assert.match(await shown(page), /export it with --application/);
      await fleet.json("export", "--last", "1", "--application", smallest, "--out", file);
      await page.reload();
      assert.equal(await page.locator("canvas").count(), 1);
    });
  }));
