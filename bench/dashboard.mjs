// @ts-check
// The live dashboard of a synthetic fleet with 2,000 applications and 300 periods.
import assert from "node:assert/strict";
import { once } from "node:events";
import https from "node:https";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { browsing } from "../tests/system/browser.mjs";
import { Fleet, outputOf, program } from "../tests/system/harness.mjs";
import { cpuSeconds, peakMegabytes, printTable } from "./measuring.mjs";

/** @param {() => Promise<unknown>} work */
async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Returns the processor's seconds until then. @param {number} pid */
async function untilIdle(pid) {
  const start = cpuSeconds(pid);
  for (let last = -1; cpuSeconds(pid) - last > 0.05; await sleep(500)) last = cpuSeconds(pid);
  return cpuSeconds(pid) - start;
}

console.log("\nThe live dashboard of 2,000 applications over 300 periods (synthetic)");
await Fleet.running(["--epsilon", "4", "--min-cohort", "20"], async (/** @type {Fleet} */ fleet) => {
  await outputOf(path.join(path.dirname(program), "fill_collector"), [fleet.file("collector"), "2000", "300"]);
  const baseline = await secondsOf(() => fleet.run("export", "--last", "auto"));
  /** @type {(string | number)[][]} */
  const rows = [["Step", "Seconds", "To `export --last auto`"]];
  const time = async (/** @type {string} */ step, /** @type {() => Promise<unknown>} */ work) => {
    const seconds = await secondsOf(work);
    rows.push([step, seconds.toFixed(2), (seconds / baseline).toFixed(2)]);
  };
  const get = async (/** @type {string} */ target) => assert.equal((await fleet.get(target)).status, 200);
  const port = await fleet.start("collector");
  const password = fleet.read("collector/password");
  const { pid } = fleet.servers.collector.child;
  await time("Making the usual spans ahead", () => untilIdle(pid));

  await browsing(`https://127.0.0.1:${port}/v1/status`, async (/** @type {import("playwright-core").Page} */ page) => {
    const settled = () => page.locator("#view:not([aria-busy]) > h2").waitFor();
    const choose = (/** @type {string} */ id, /** @type {string} */ value) => () => page.locator(`#${id}`).selectOption(value).then(settled);
    await time("First view", () => page.goto(`https://127.0.0.1:${port}/#view=kernels`).then(settled));
    await time("A GPU model", choose("gpu", "H100"));
    await choose("gpu", "")();
    await time("A small application", choose("app", "synthetic-1500"));
    await time("The latest week", choose("periods", "7"));
    await time("All periods", choose("periods", "all"));
  }, { password, mayFail: true });
  await time("A typed span of 60 periods", () => get("/page.json?last=60"));
  for (let i = 0; i < 100; i += 1) await get(i % 10 === 0 ? `/page.json?last=${20 + i}` : `/details.json?application=synthetic-${100 + 19 * i}`);

  await get("/page.json");
  await time("The CSV of all periods", () => Promise.all([get("/v1/results.csv"), sleep(200).then(() => time("The page's data meanwhile", () => get("/page.json")))]));
  await time("The JSON of all periods", () => get("/v1/results"));
  const download = () => https.get({ host: "127.0.0.1", port, path: "/v1/results", auth: `me:${password}`, ca: fleet.read("collector/tls.crt") }).on("error", () => {});
  const left = download();
  await sleep(200);
  left.destroy();
  console.log(`Work after a client left: ${(await untilIdle(pid)).toFixed(2)} s. Peak memory: ${peakMegabytes(pid).toFixed(0)} MB (target 512)`);
  (await once(download(), "response"))[0].on("error", () => {});
  await time("SIGTERM during a stalled download", () => fleet.stop("collector"));
  printTable(rows);
});
