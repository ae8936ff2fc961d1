// What the tests of the analysis page share.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { browsing, textOf } from "./browser.mjs";
import { newFolder, parsed, root, run } from "./harness.mjs";

export const synthetic = (name) => path.join(root, "tests/traces/synthetic", name);
export const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };

/** Runs a command with --html and --json. */
export async function pageOf(...command) {
  const file = path.join(newFolder(), "page.html");
  const report = parsed(await run([...command, "--html", file, "--json"]));
  return { file, url: pathToFileURL(file).href, report };
}

/** Gives `body` the page of `analyze`, and its JSON. */
export async function analysing(traces, body, { view = "", ...options } = {}) {
  const { url, report } = await pageOf("analyze", ...[traces].flat());
  await browsing(view ? `${url}#view=${view}` : url, (page) => body(page, report), options);
}

/** A synthetic PyTorch trace of kernels, each as name, start and duration in microseconds, and arguments. */
export function traceOf(kernels, { name = "trace.json", folder = newFolder(), ...extra } = {}) {
  const traceEvents = kernels.map(([kernel, ts, dur, args]) => ({ ph: "X", cat: "kernel", name: kernel, pid: 0, tid: 7, ts: 1e6 + ts, dur, args: { device: 0, stream: 7, ...args } }));
  fs.writeFileSync(path.join(folder, name), JSON.stringify({ traceEvents, ...extra }));
  return path.join(folder, name);
}

export const fieldsOf = (page) => page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))");

/** The times in view, by the address. */
export async function viewOf(page) {
  const { from, to } = await fieldsOf(page);
  return [Number(from), Number(to)];
}

export const trackOf = (page, name) => page.locator(".track").filter({ has: page.getByText(name, { exact: true }) });

/** A place in the window: so far across a GPU's first row. */
export async function placeOn(page, name, fraction) {
  await trackOf(page, name).locator(".gpu").scrollIntoViewIfNeeded();
  const [{ x, width }, { y }] = [await page.locator(".picture canvas").boundingBox(), await trackOf(page, name).boundingBox()];
  return { x: x + fraction * width, y: y + 14 };
}

export async function dragMouse(page, from, to) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  await page.mouse.move(to.x, to.y, { steps: 4 });
  await page.mouse.up();
}

/** As a screen reports it, so that the browser may take it for scrolling. */
export async function dragFinger(page, from, to) {
  const session = await page.context().newCDPSession(page);
  await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [from] });
  for (const part of [0.25, 0.5, 0.75, 1]) {
    await session.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [{ x: from.x + part * (to.x - from.x), y: from.y + part * (to.y - from.y) }] });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
}

/** What the tooltip says there, or "". */
export async function pointAt(page, { x, y }) {
  // Scrolling hides the tooltip, and is reported with the next frame.
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  await page.mouse.move(x, y);
  return await page.getByRole("tooltip").isVisible() ? textOf(page.getByRole("tooltip")) : "";
}

/** The visible rows of a table, each with its cells by their headings. */
export function rowsOf(page, name) {
  return page.getByRole("group", { name, exact: true }).locator("table").evaluate((table) => [...table.tBodies[0].rows].map((row) =>
    Object.fromEntries([...row.cells].map((cell, i) => [table.rows[0].cells[i].textContent, cell.textContent]))));
}

/** Evaluates `script` with the Chart.js `chart` whose description starts so, and its `box` in the window. */
export async function onChart(page, description, script) {
  const canvas = page.locator(`canvas[aria-label^="${description}"]`);
  await canvas.scrollIntoViewIfNeeded();
  return page.evaluate(`{
    const canvas = [...document.querySelectorAll("canvas")].find((own) => own.ariaLabel?.startsWith(${JSON.stringify(description)}));
    const [chart, box] = [Chart.getChart(canvas), canvas.getBoundingClientRect()];
    ${script}
  }`);
}

/** The text of the tooltip, once the mouse is on a chart's point. */
export async function hoverPoint(page, description, index) {
  const { x, y } = await onChart(page, description, `const { x, y } = chart.getDatasetMeta(0).data[${index}]; ({ x: box.x + x, y: box.y + y })`);
  await page.mouse.move(x, y);
  await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
  return onChart(page, description, "chart.tooltip.body.map(({ lines }) => lines.join('')).join(' | ')");
}

export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
