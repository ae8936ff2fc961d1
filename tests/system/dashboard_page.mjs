// What the dashboard's tests share.
import { pathToFileURL } from "node:url";

import { assertWellMade, browsing, textOf } from "./browser.mjs";
import { Fleet } from "./harness.mjs";

export const TABS = ["GPU-hours", "Kernels", "Bottlenecks", "Compare GPUs", "Compare times", "What if", "Histograms", "Hardware", "Changes", "Trends"];
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const answer = (page) => textOf(page.locator(".answer"));
export const shown = (page) => textOf(page.locator("#view"));
export const urlOf = (file) => pathToFileURL(file).href;

export async function open(page, tab) {
  await page.getByRole("link", { name: tab, exact: true }).click();
  await page.locator("nav [aria-current]", { hasText: tab }).waitFor();
}

export async function choose(page, id, value) {
  const before = await page.locator("#question").elementHandle();
  await page.locator(`#${id}`).selectOption(value);
  await before.waitForElementState("hidden");
}

export async function tour(page, name) {
  for (const tab of TABS) {
    await open(page, tab);
    await assertWellMade(page, `${name}-${tab.replace(" ", "-")}`);
  }
}

/** Runs `body` with a collector that polls each second, and a function that opens its dashboard. */
export const serving = (options, body) => Fleet.running(options, async (fleet) => {
  fleet.set("collector", { poll_seconds: 1 });
  const origin = `https://127.0.0.1:${await fleet.start("collector")}`;
  await body(fleet, (target, visit, more) => browsing(origin + target, visit, { password: fleet.read("collector/password"), ...more }));
});

export async function release(fleet, ...traces) {
  const { reports } = await fleet.json("submit", ...traces);
  fleet.passDays(1);
  await fleet.awaitLog("collector", new RegExp(`stored period ${reports[0].period}`));
}
