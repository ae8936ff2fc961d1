// whatif, changes and suite: on the command line, in the API and on the page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertWellMade, browsing, tableIn, textOf } from "./browser.mjs";
import { TABS, answer, choose, open, percent, release, serving, tour, urlOf } from "./dashboard_page.mjs";
import { inFirefox, needsFirefox } from "./firefox.mjs";
import { assertFails, needsRealTraces, newFolder, parsed, program, realTraces, run } from "./harness.mjs";

const real = (name) => path.join(realTraces, `kineto/${name}.json.gz`);

/** Returns a function that runs a command on its results. */
async function demoOf(...args) {
  const out = newFolder();
  parsed(await run(["demo", ...args, "--single-organisation", "--out", out, "--json"]));
  return Object.assign(async (...words) => parsed(await run([...words, "--dir", path.join(out, "results"), "--json"])), { out });
}

test("whatif saves what analyze says that the traces spend", needsRealTraces, async () => {
  // Their kernels do not overlap, so kernel time is wall time.
  const files = ["qwen1.5-0.5b-h100", "bert-small-h100", "vit-falconsai-h100"].map(real);
  const ask = await demoOf(...files, "--weight", `${files[0]}=2`, "--gpus", "4");
  const analyses = await Promise.all(files.map(async (file) => parsed(await run(["analyze", file, "--json"]))));
  for (const [kind, list, name] of [["class", "classes", "gemm"], ["class", "classes", "elementwise"], ["family", "families", analyses[0].families[0].family]]) {
    const saved = analyses.map((analysis) => 0.75 * (analysis[list].find((row) => row[kind] === name)?.kernel_ns ?? 0) / analysis.time.span_ns);
    const { total, applications } = await ask("whatif", `--${kind}`, name.toUpperCase(), "--factor", "4");
    files.forEach((file, i) => assert.ok(Math.abs(applications.find((one) => path.basename(file).startsWith(one.name)).saved - saved[i]) < 1e-4, `${name} in ${file}`));
    assert.ok(Math.abs(total.saved - (2 * saved[0] + saved[1] + saved[2]) / 4) < 1e-4, name);
  }
});

test("suite recovers a fleet's weights from its own traces, and names what a suite lacks", needsRealTraces, async () => {
  const weights = { "qwen1.5-0.5b-h100": 9, "sglang-qwen3-8b-decode": 5, "hta-alexnet": 3, "hta-nccl-data": 2, "vit-falconsai-h100": 1 };
  const files = Object.keys(weights).map(real);
  const ask = await demoOf(...files, ...Object.entries(weights).flatMap(([name, weight]) => ["--weight", `${real(name)}=${weight}`]), "--gpus", "20");
  const own = await ask("suite", ...files, real("bert-small-h100"));
  own.traces.forEach(({ weight }, i) => assert.ok(Math.abs(weight - (Object.values(weights)[i] ?? 0) / 20) < 0.02, `${i}: ${weight}`));
  assert.ok(own.families.unmatched < 0.001 && own.families.unmatched_if_equal > 0.1);
  assert.deepEqual([own.classes.lacking, own.families.lacking], [[], []]);

  const { classes, families } = await ask("suite", files[2], files[3]);
  assert.ok(classes.lacking.some(({ name }) => name === "attention") && families.lacking.some(({ name }) => /attention/i.test(name)));
  assert.ok(families.unmatched > 0.3);
  const dir = path.join(ask.out, "results");
  assert.match((await run(["suite", files[2], "--dir", dir])).stdout, /Classes that no trace has[^]*attention/);
  assertFails(await run(["suite", path.join(realTraces, "ncu-csv/attention-bert-flashattn.csv"), "--dir", dir]), /records no durations/);
});

test("the routes give what the commands print, and both name what makes no sense", () => serving(["--min-cohort", "1"], async (fleet) => {
  const traces = [[50, 13000], [100, 13010]].map(([microseconds, driver]) =>
    fleet.trace(`${driver}.json`, ["sgemm", "softmax_kernel"], microseconds, { cuda_driver_version: driver }));
  await fleet.json("catalog", "add", "mine", traces[0]);
  assertFails(await fleet.run("whatif", "--class", "gemm"), /nothing was released for the fleet/);
  const first = fleet.openPeriod;
  for (const trace of traces) await release(fleet, ...Array(12).fill(trace));
  const get = async (target) => JSON.parse((await fleet.get(target)).body);
  assert.deepEqual(await get("/v1/whatif?bandwidth=2&launch=3&application=mine"), await fleet.json("whatif", "--bandwidth", "2", "--launch", "3", "--application", "mine"));
  const changes = await get(`/v1/changes?before=${first}&after=${first + 1}`);
  assert.deepEqual(changes, await fleet.json("changes"));
  assert.deepEqual(changes.changes.map(({ kind, change, driver }) => [kind, Math.round(10 * change), driver])[0], ["speed", -5, "CUDA 13.1"]);
  assert.deepEqual((await get(`/v1/results?before=${first}&after=${first + 1}`)).ignored_parameters, ["before", "after"]);
  assert.equal((await get("/v1/trends")).steps.length, 2);

  for (const [route, fields, cause] of [
    ["whatif", {}, /give (--)?class or/], ["whatif", { class: "gemm", link: "2" }, /give (--)?class or/], ["whatif", { class: "gem" }, /none of the classes gemm,/],
    ["whatif", { family: "cuBLAS" }, /is no family; try cuBLAS\//], ["whatif", { class: "gemm", factor: "0.5" }, /factor takes a number from 1 to 1000/],
    ["whatif", { tensor: "nan" }, /tensor takes a number/], ["changes", { by: "owner" }, /by takes time, gpu or driver/],
    ["changes", { before: `${first}..`, after: `${first}` }, /must end before/], ["changes", { by: "gpu", before: "1" }, /only for changes by time/],
    ["changes", { before: `${first + 1}`, after: `${first}` }, /must end before/], ["changes", { by: "gpu", gpu: "H100" }, /nothing to compare/],
  ]) {
    const { status, body } = await fleet.get(`/v1/${route}?${new URLSearchParams(fields)}`);
    assert.ok(status === 400 && cause.test(JSON.parse(body).detail), `${body}`);
    assertFails(await fleet.run(route, ...Object.entries(fields).flatMap(([name, value]) => [`--${name}`, value])), cause, 2);
  }
  for (const [target, status] of Object.entries({
    "whatif?class=gemm&application=yours": 404, "changes?application=yours": 404, "changes?gpu=H200x": 404,
    "whatif?class=gemm&factr=10": 400, "changes?aplication=mine": 400, "trends?gpu=H100": 400, "results.csv?before=1": 400,
  })) assert.equal((await fleet.get(`/v1/${target}`)).status, status, target);
}));

test("the demo's weeks show a regression, its driver and a move to FP8, live and saved", async () => {
  const out = newFolder();
  const child = spawn(program, ["demo", "--epsilon", "off", "--admission", "open", "--out", out, "--serve"], { stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  const ask = async (...words) => parsed(await run([...words, "--dir", path.join(out, "results"), "--json"]));
  try {
    const [, url, password] = await new Promise((resolve, reject) => {
      let log = "";
      child.stderr.on("data", (text) => {
        const found = /dashboard is at (\S+) .* password (\w+)\n/.exec(log += text);
        if (found) resolve(found);
      });
      closed.then(() => reject(new Error(log)));
    });
    const { synthetic, changes } = await ask("changes");
    assert.deepEqual([synthetic, changes[0].name, changes[0].driver], [true, "synthetic-llm-decoding", "CUDA 13.1"]);
    await browsing(url, async (page) => {
      assert.match(await textOf(page.locator("#notices")), /figures are made up/);
      await tour(page, "demo");
      assert.match(await answer(page), /among precisions, FP8, \+/);
      await open(page, "Changes");
      assert.match(await answer(page), /slowdown is in synthetic-llm-decoding on B200: −.*CUDA 13.1/);
      await page.getByRole("button", { name: "Compare" }).click();
      await page.waitForURL(/before=/);
      await choose(page, "periods", "1");
      await page.getByText("(1 of 4 periods)").waitFor();
      assert.doesNotMatch(page.url(), /before=/);
      await choose(page, "periods", "all");
      await choose(page, "by", "driver");
      assert.match(await answer(page), /from CUDA 13.0 to CUDA 13.1/);
      await open(page, "Kernels");
      assert.ok((await tableIn(page, "Families by GPU model")).has("FlashAttention/backward"));

      await open(page, "What if");
      await choose(page, "family", "FlashAttention/backward");
      assert.ok((await answer(page)).includes(`would save ${percent((await ask("whatif", "--family", "FlashAttention/backward")).total.saved)}`));
      await open(page, "Hardware");
      await page.getByLabel("Tensor cores ×").fill("3");
      await page.keyboard.press("Enter");
      const { total } = await ask("whatif", "--bandwidth", "2", "--tensor", "3");
      await page.getByText(`would save ${percent(total.saved)} of its time (${percent(total.saved_low)} to ${percent(total.saved_high)})`).waitFor();
      await assertWellMade(page, "demo-hardware");
    }, { password });
  } finally {
    child.kill("SIGINT");
  }
  assert.equal((await closed)[0], 0);
  assert.deepEqual(fs.readdirSync(path.join(out, "results")).sort(), ["collector.db", "collector.toml", "task.json"]);
  await browsing(urlOf(path.join(out, "report.html")), (page) => tour(page, "demo-phone"), { viewport: { width: 390, height: 800 }, colorScheme: "dark" });

  fs.writeFileSync(path.join(out, "results/collector.toml"), "# A real collector's\n");
  assertFails(await run(["demo", "--out", out]), /collector.toml/, 2);
});

test("Firefox draws every view", needsFirefox, async () => {
  const { out } = await demoOf();
  await inFirefox(urlOf(path.join(out, "report.html")), async (execute) => {
    for (const tab of TABS) {
      const { question, text, errors } = await execute(`
        const errors = [];
        window.addEventListener("error", ({ message }) => errors.push(message));
        [...document.querySelectorAll("nav a")].find((link) => link.textContent === arguments[0]).click();
        setTimeout(() => done({ errors, question: document.querySelector("nav [aria-current]").textContent, text: document.querySelector(".answer")?.textContent }), 100);`, tab);
      assert.deepEqual([question, errors], [tab, []]);
      assert.ok(text?.length > 20 && !/NaN|undefined/.test(text), `${tab}: ${text}`);
    }
  });
});
