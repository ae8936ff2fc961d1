// Drives pages in headless Chromium.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

import { CHROMIUM_OPTIONS } from "./harness.mjs";

const executablePath = process.env.PATH.split(":").map((folder) => path.join(folder, "chromium")).find((file) => fs.existsSync(file));

/** Runs `body` on the page at `url`, which must log nothing and ask nothing of any other origin. */
export async function browsing(url, body, { password = "", mayFail = false, ...options } = {}) {
  const browser = await chromium.launch({ executablePath, args: CHROMIUM_OPTIONS });
  try {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 900 }, ignoreHTTPSErrors: true,
      httpCredentials: password ? { username: "anyone", password } : undefined, ...options,
    });
    const page = await context.newPage();
    const faults = [];
    const own = url.startsWith("file:") ? url.split("#")[0] : `${new URL(url).origin}/`;
    page.on("console", (message) => (mayFail && /^Failed to load resource/.test(message.text())) || faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => dialog.dismiss(faults.push(`a dialog: ${dialog.message()}`)));
    page.on("request", (request) => request.url().startsWith(own) || faults.push(`a request for ${request.url()}`));
    await page.goto(url);
    await body(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

/** With plain spaces. */
export const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, " ").trim();

/** The table of this name, as each row's other cells by its first line. */
export async function tableIn(page, name) {
  const rows = await page.getByRole("group", { name, exact: true }).locator("tbody tr").evaluateAll((found) =>
    found.map((row) => [...row.cells].map((cell) => cell.innerText)));
  return new Map(rows.map(([head, ...cells]) => [head.split("\n")[0], cells.map((cell) => cell.replace(/\s+/g, " ").trim())]));
}

/** It fits the window, shows no leaked value, and passes axe's rules for WCAG 2.2 AA. With $PENROSE_SCREENSHOTS, it leaves a picture there. */
export async function assertWellMade(page, name) {
  if (process.env.PENROSE_SCREENSHOTS) await page.screenshot({ path: path.join(process.env.PENROSE_SCREENSHOTS, `${name}.png`), fullPage: true });
  assert.equal(/.*(NaN|undefined|\bnull\b|Infinity|\[object).*/.exec(await page.locator("body").innerText())?.[0], undefined, name);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${name} is wider than the window`);
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  const { violations } = await page.evaluate('axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], resultTypes: ["violations"] })');
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), [], name);
}
