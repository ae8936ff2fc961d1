// What `init` forecasts and what the error bars claim, against simulated fleets whose truth is known.
import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { newFolder, parsed, run } from "./harness.mjs";

const simulate = async (...options) => parsed(await run(["simulate", ...options, "--json"]));
const mean = (values) => values.reduce((a, b) => a + b) / values.length;

test("init's forecast is near what a simulated month shows, from an empty catalog and from a full one", async () => {
  const fleet = ["--gpus", "10000", "--apps", "100", "--zipf", "1"];
  const { outlook } = parsed(await run(["init", path.join(newFolder(), "fleet"), ...fleet, "--json"])).noise;
  const month = outlook.find(({ days }) => days === 30);
  const listed = await simulate(...fleet, "--periods", "30");
  const discovered = await simulate(...fleet, "--periods", "30", "--discover");
  assert.ok(Math.abs(listed.known_share - month.known_share_with_catalog) < 0.05, `${listed.known_share}`);
  assert.ok(Math.abs(discovered.known_share - month.known_share) < 0.1, `${discovered.known_share}`);
  const widestBar = Math.max(...listed.histograms.fleet.classes.map(({ error }) => error));
  assert.ok(Math.abs(Math.log(widestBar / month.fleet_error)) < Math.log(1.5), `${widestBar}`);

  const released = listed.applications.filter((application) => application.released);
  const totalOf = (key) => released.length * mean(released.map((application) => application[key]));
  assert.ok(Math.abs(totalOf("true_share") - listed.known_share) < 1e-9);
  assert.ok(Math.abs(totalOf("share") - listed.known_share) < 0.15, `${totalOf("share")}`);
  assert.ok(listed.application_error < 0.04);
});

test("in small fleets too, applications' shares of the hours are valid, and their bars hold the truth", async () => {
  const held = [];
  for (const fleet of [["--gpus", "2000", "--apps", "20", "--zipf", "1"], ["--gpus", "140", "--apps", "3", "--residue", "0"]]) {
    for (const seed of ["2", "5", "7"]) {
      const released = (await simulate(...fleet, "--periods", "30", "--seed", seed)).applications.filter((each) => each.released);
      const total = released.length * mean(released.map(({ share }) => share));
      assert.ok(total > 0.6 && total < 1 + 1e-9, `${total}`);
      held.push(...released.map((each) => Number(Math.abs(each.share - each.true_share) <= each.share_error)));
    }
  }
  assert.ok(mean(held) > 0.9, `${mean(held)}`);
});

test("without noise, the bars of the fleet's large classes hold the truth by their sampling error alone", async () => {
  const held = [];
  for (let seed = 1; seed <= 20; seed += 1) {
    const { histograms } = await simulate("--gpus", "3000", "--apps", "6", "--load", "0.5", "--job-spread", "4", "--epsilon", "off",
      "--periods", "2", "--seed", String(seed));
    const large = histograms.fleet.classes.filter(({ truth }) => truth > 0.03);
    held.push(...large.map(({ truth, share, error }) => Number(Math.abs(share - truth) <= error)));
  }
  assert.ok(mean(held) > 0.87 && mean(held) < 0.995, `${mean(held)}`);
});
