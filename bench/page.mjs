// @ts-check
// The analysis page of a 470 MB trace and of 1,000 ranks, both made by repeating real traces.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { browsing } from "../tests/system/browser.mjs";
import { needsRealTraces, newFolder, outputOf, program, realTraces, root } from "../tests/system/harness.mjs";
import { printTable } from "./measuring.mjs";

const RANKS = 1000;

// Each move is timed in the page, until the frame after the one that shows it.
const TIME_MOVES = `(async () => {
  const times = [];
  const time = async (element) => {
    const start = performance.now();
    element.click();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
    await new Promise((done) => setTimeout(done, 400));
  };
  const press = (name) => time(document.querySelector('button[aria-label="' + name + '"]'));
  [...document.querySelectorAll("a")].find((link) => link.textContent === "a typical stretch").click();
  document.querySelector("#timeline summary").click();
  await new Promise((done) => setTimeout(done, 1000));
  for (const name of [...Array(8).fill("Zoom in"), "Later", ...Array(12).fill("Zoom out"), "Show all", "Zoom in"]) await press(name);
  return Math.max(...times);
})()`;

/** As bench/analyze.py makes it. */
async function largeTrace() {
  const file = path.join(process.env.PENROSE_BENCH_DATA ?? path.join(root, "build/bench-data"), "kineto.json");
  if (fs.existsSync(file)) return file;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  await outputOf("python3", [path.join(realTraces, "../tools/scale_trace.py"), path.join(realTraces, "kineto/hta-ns-resolution.json.gz"), `${file}.draft`, "--copies", "30"]);
  fs.renameSync(`${file}.draft`, file);
  return file;
}

function manyRanks() {
  const folder = newFolder();
  for (let real = 0; real < 8; real += 1) {
    const trace = JSON.parse(fs.readFileSync(path.join(realTraces, `kineto/dlrm-rank${real}.json`), "utf8"));
    for (let rank = real; rank < RANKS; rank += 8) {
      fs.writeFileSync(path.join(folder, `rank${rank}.json`), JSON.stringify({ ...trace, distributedInfo: { rank, world_size: RANKS } }));
    }
  }
  return folder;
}

/** @param {string} name @param {string} trace */
async function measure(name, trace) {
  const file = path.join(newFolder(), "page.html");
  const secondsOf = async (/** @type {string[]} */ ...options) => {
    const start = performance.now();
    await outputOf(program, ["analyze", trace, ...options]);
    return (performance.now() - start) / 1000;
  };
  // The first reading fills the file cache.
  await secondsOf();
  const ratio = await secondsOf("--html", file) / await secondsOf();
  const row = [name, ratio.toFixed(2), (fs.statSync(file).size / 1e6).toFixed(1)];
  await browsing(pathToFileURL(file).href, async (/** @type {import("playwright-core").Page} */ page) => {
    await page.locator("ol li").first().waitFor();
    const shown = await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))");
    row.push(Number(shown).toFixed(0), Number(await page.evaluate(TIME_MOVES)).toFixed(0));
  });
  return row;
}

console.log("\nThe analysis page in Chromium (synthetic: real traces, repeated)");
if (needsRealTraces.skip) console.log(`skipped: ${needsRealTraces.skip}`);
else {
  printTable([
    ["Trace", "Time to write, to `analyze` alone", "MB", "Findings shown, ms", "Slowest zoom, ms"],
    await measure("470 MB", await largeTrace()),
    await measure("1,000 ranks", manyRanks()),
  ]);
}
