// The live page over time: its links, its downloads, and a collector that falls silent.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { assertWellMade, browsing, tableIn, textOf } from "./browser.mjs";
import { answer, choose, open, release, serving, shown, urlOf } from "./dashboard_page.mjs";
import { newFolder, parsed, run } from "./harness.mjs";

const PLAIN = ["--min-cohort", "1"];
const KERNELS = ["sgemm", "softmax_kernel", "flash_fwd_kernel"];

/** One program, whose first kernel takes longer on the A100. */
function tracesOn(fleet) {
  const h100 = fleet.trace("h100.json", KERNELS);
  const trace = JSON.parse(fs.readFileSync(h100, "utf8").replaceAll("H100", "A100"));
  trace.traceEvents.filter(({ name }) => name === KERNELS[0]).forEach((event) => { event.dur *= 0.37; });
  const a100 = path.join(fleet.folder, "a100.json");
  fs.writeFileSync(a100, JSON.stringify(trace));
  return { h100, a100 };
}

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name, exact: true }).click()]);
  return fs.readFileSync(await file.path(), "utf8");
}

test("a download has the figures on screen, in a saved file too", () => serving(PLAIN, async (fleet, visit) => {
  const { h100, a100 } = tracesOn(fleet);
  await fleet.json("catalog", "add", "mine", h100);
  await release(fleet, h100, a100, fleet.trace("another.json", ["reduce_kernel"]));
  const check = async (page) => {
    const [header, ...rows] = (await download(page, "histograms as CSV")).trim().split("\r\n").map((line) => line.split(","));
    assert.equal(header.join(), `${(await fleet.get("/v1/results.csv")).body}`.split("\r\n")[0]);
    assert.deepEqual([...new Set(rows.map((cells) => cells.slice(0, 3).join()))], ['"mine","all",2']);
    const gemm = rows.find((cells) => cells[4] === '"time"' && cells[9] === '"gemm"');
    assert.deepEqual((await tableIn(page, "Class")).get("GEMM"), [`${(100 * gemm.at(-2)).toFixed(1)}%`]);
  };
  await visit("/#view=kernels&app=mine", async (page) => {
    await check(page);
    assert.deepEqual(JSON.parse(await download(page, "JSON")).applications.map(({ name, gpu }) => [name, gpu]), [["mine", "all"]]);
  });
  const file = path.join(fleet.folder, "saved.html");
  await fleet.json("export", "--out", file);
  await browsing(`${urlOf(file)}#view=kernels&app=mine`, check);
}));

test("compared models keep their sides, and a link shows what its sender saw", () => serving(PLAIN, async (fleet, visit) => {
  const { h100, a100 } = tracesOn(fleet);
  await fleet.json("catalog", "add", "mine", h100);
  await release(fleet, h100, h100, a100);
  let link, content;
  await visit("/#view=models&app=mine", async (page) => {
    [link, content] = [new URL(page.url()), await shown(page)];
    assert.match(content, /A100 against H100/);
    await release(fleet, a100, a100, a100);
    await page.getByText("(2 periods)").waitFor();
    assert.match(await shown(page), /A100 against H100/);
    assert.notEqual(await shown(page), content);
    await release(fleet, a100);
    await page.reload();
    await page.getByText("(3 periods)").waitFor();
  });
  await visit(`/${link.search}${link.hash}`, async (page) => {
    assert.equal(await shown(page), content);
    await assertWellMade(page, "old-link");
    await page.getByRole("button", { name: "Show the latest" }).click();
    await page.getByText("(3 periods)").waitFor();
    await page.goBack();
    await page.getByText("(1 of 3 periods)").waitFor();
    assert.equal(await shown(page), content);
    assert.match(await download(page, "applications as CSV"), /\n"mine","H100",1,2,[^]*\n"mine","A100",1,1,/);
  });
}));

test("the typed spans list their own applications, and pages and links follow a new name", () => serving(PLAIN, async (fleet, visit) => {
  const [early, late] = [fleet.trace("early.json", KERNELS), fleet.trace("late.json", ["reduce_kernel"])];
  for (const [name, trace] of Object.entries({ early, late })) await fleet.json("catalog", "add", name, trace);
  const first = fleet.openPeriod;
  for (const trace of [early, early, late]) await release(fleet, trace);
  const target = `/?last=1&before=${first}&after=${first + 1}#view=times`;
  await visit(target, async (page) => {
    await choose(page, "app", "early");
    assert.match(await answer(page), /In early, no class's share differs/);
    assert.match(await download(page, "histograms as CSV"), /^span,[^]*\n"before","early",[^]*\n"after","early",/);
    await fleet.json("catalog", "rename", "early", "renamed");
    await page.getByText("In renamed, no class's share differs").waitFor();
  });
  await fleet.json("catalog", "rename", "renamed", "again");
  await visit(`${target}&app=early`, async (page) => assert.match(await answer(page), /In again, /));
  assert.equal(JSON.parse((await fleet.get("/v1/results?application=early")).body).applications[0].name, "again");
  // A name that is in use again is its new owner's.
  await fleet.json("catalog", "rename", "late", "early");
  assert.equal((await fleet.json("export", "--application", "early")).applications[0].reports, 1);
}));

test("a stopped collector is noticed, the tabs still work, and the warning goes when it is back", () => serving(PLAIN, async (fleet, visit) => {
  const trace = fleet.trace("a.json", KERNELS);
  for (let day = 0; day < 2; day += 1) await release(fleet, trace);
  await visit("/", async (page) => {
    const { child, port } = fleet.servers.collector;
    child.kill("SIGSTOP");
    try {
      await page.locator("#periods").selectOption("1");
      await open(page, "Kernels");
      await page.getByRole("alert").getByText("does not answer").waitFor();
      await open(page, "What if");
    } finally {
      child.kill("SIGCONT");
    }
    await page.getByText("(1 of 2 periods)").waitFor();
    await page.getByRole("alert").waitFor({ state: "hidden" });

    await fleet.stop("collector");
    await page.locator("#periods").selectOption("all");
    await page.getByRole("alert").getByText("does not answer").waitFor();
    await fleet.start("collector", port);
    await page.getByText("(2 periods)").waitFor();
    await page.getByRole("alert").waitFor({ state: "hidden" });
  }, { mayFail: true });
}));

test("a saved demo adds up, refuses nonsense in words, and fits a phone", async () => {
  const out = newFolder();
  parsed(await run(["demo", "--gpus", "1200", "--epsilon", "20", "--admission", "open", "--out", out, "--json"]));
  await browsing(`${urlOf(path.join(out, "report.html"))}#view=models`, async (page) => {
    const go = (fragment) => page.evaluate((hash) => { globalThis.location.hash = hash; }, fragment);
    const tenths = (text) => Math.round(10 * parseFloat(text.replace("−", "-")));
    const classes = await tableIn(page, "Wall time by class");
    assert.ok(classes.size > 3);
    for (const [name, [first, second, difference]] of classes) assert.equal(tenths(difference) + 0, tenths(second) - tenths(first), name);

    for (const [fields, words] of [["factor=0.5", "“0.5” is not a factor from 1 to 1,000"], ["factor=2000", "“2000” is not a factor"],
      ["class=Attention&gpu=h100", "If attention were twice as fast, the whole fleet on H100"], ["class=atention", "There is no class called “atention”"]]) {
      await go(`view=speedup&${fields}`);
      await page.getByText(words).waitFor();
    }

    await go("view=bottlenecks");
    await page.locator(".key").waitFor();
    assert.deepEqual(await page.locator(".key li").allTextContents(), [...(await tableIn(page, "Bottlenecks by application")).keys()]);
    const grid = page.getByRole("group", { name: "Tensor core activity by DRAM throughput" });
    assert.match(await textOf(grid), /^Columns: tensor core activity DRAM throughput 0% to 20% .* 80% to 100% 80% to 100% \d/);
    assert.ok(await grid.evaluate((frame) => frame.scrollWidth <= frame.clientWidth));
    await assertWellMade(page, "phone-map");
    await page.setViewportSize({ width: 1280, height: 900 });
    await page.locator(".key").waitFor({ state: "hidden" });
  }, { viewport: { width: 390, height: 800 } });
});

test("an application with one counter says which it lacks", () => serving(PLAIN, async (fleet, visit) => {
  const table = path.join(fleet.folder, "one.csv");
  fs.writeFileSync(table, ['"ID","Process ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value"',
    '"0","1","softmax_kernel","GPU Speed Of Light Throughput","Duration","usecond","50"',
    '"0","1","softmax_kernel","GPU Speed Of Light Throughput","DRAM Throughput","%","12"', ""].join("\n"));
  await fleet.json("catalog", "add", "mine", table);
  await release(fleet, table);
  await visit("/#view=bottlenecks", async (page) => {
    assert.deepEqual((await tableIn(page, "Bottlenecks by application")).get("mine").slice(0, 3), ["tensor activity not measured", "15.0%", "not measured"]);
  });
}));
