import assert from "node:assert/strict";
import path from "node:path";
import test from "node:test";

import { newFolder, parsed, run, shownIn, writeTrace } from "./harness.mjs";

async function shownFor(...options) {
  const folder = newFolder();
  const trace = writeTrace(path.join(folder, "<img src=x onerror=alert(1)><!--<script>.json"), ["sgemm"]);
  parsed(await run(["demo", trace, ...options, "--out", folder, "--json"]));
  return shownIn(path.join(folder, "report.html"));
}

test("by default there is noise, and the report shows its size", async () => {
  const shown = await shownFor("--gpus", "200");
  assert.match(shown, /differentially private for each GPU and period, at epsilon 4/);
  assert.match(shown, /gemm, \d+\.\d% ±[4-6]\.\d/);
});

test("the report draws its charts in Chromium, and markup in a name stays text", async () => {
  const shown = await shownFor("--gpus", "2", "--min-cohort", "2", "--epsilon", "off");
  assert.match(shown, /<button[^>]*>&lt;img src=x onerror=alert\(1\)&gt;&lt;!--&lt;script&gt;<\/button>/);
  assert.match(shown, /gemm, 50\.8%/);
  assert.match(shown, /Not measured: Copy size; Registers/);
  // Chart.js sizes a canvas when it draws: the overview, and six measured histograms.
  assert.equal(shown.match(/<canvas[^>]* width="\d+"/g).length, 7);
});
