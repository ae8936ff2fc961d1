// The tables and charts of the pages of analyze, diff, tee and simulate.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import {
  PHONE, analysing, assertNear, dragFinger, dragMouse, hoverPoint, onChart, pageOf, rowsOf, synthetic, traceOf,
} from "./analysis_page.mjs";
import { assertWellMade, browsing, textOf } from "./browser.mjs";
import { inFirefox, needsFirefox } from "./firefox.mjs";
import { needsRealTraces, newFolder, realTraces } from "./harness.mjs";

const SHAPES = "Spread within one launch shape";
const SIMULATION = ["simulate", "--gpus", "600", "--apps", "8", "--load", "0.8", "--budget", "0.0001", "--residue", "0", "--models", "H100"];
const SERVING = [synthetic("serving-off.json"), synthetic("serving-on.json")];
const PAGES = {
  training: ["analyze", synthetic("training")],
  layers: ["analyze", synthetic("layers.json")],
  counters: ["analyze", synthetic("ncu.csv")],
  empty: ["analyze", synthetic("no-kernels.json")],
  diff: ["diff", ...SERVING],
  predict: ["tee", "predict", SERVING[0]],
  compare: ["tee", "compare", ...SERVING],
  ddp: ["tee", "ddp", "--model", "gpt2"],
  simulate: SIMULATION,
};

const longName = (i) => `void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, float, Functor${i}<float>>>(int)`;

/** 400 kernels that are alike for 60 letters. The one with the least time varies the most. */
function manyKernels() {
  const durations = (i) => (i === 399 ? [1, 1, 1, 1, 30] : Array(5).fill(500 - i));
  return traceOf(Array.from({ length: 400 }, (_, i) =>
    durations(i).map((dur, launch) => [longName(i), 1000 * (5 * i + launch), dur, { grid: [65535, 1024, 64], block: [128, 8, 1] }])).flat());
}

/** Nsight Compute's table of kernels, each as name, microseconds, DRAM bytes and FMAs, on a GPU whose DRAM gives 2 TB/s. */
function countersOf(kernels) {
  const lines = kernels.flatMap(([name, time, bytes, fmas], id) => [
    ["gpu__time_duration.sum", "usecond", time], ["dram__bytes.sum", "byte", bytes], ["smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", "inst", fmas],
    ["dram__throughput.avg.pct_of_peak_sustained_elapsed", "%", bytes / time / 2e4],
  ].map((metric) => [id, name, ...metric].map((cell) => `"${cell}"`).join(",")));
  const file = path.join(newFolder(), "ncu.csv");
  fs.writeFileSync(file, `"ID","Kernel Name","Metric Name","Metric Unit","Metric Value"\n${lines.join("\n")}\n`);
  return file;
}

const sortBy = (page, table, title) => page.getByRole("group", { name: table, exact: true }).getByRole("button", { name: title, exact: true });
const overflowOf = (page, table) => page.getByRole("group", { name: table, exact: true }).evaluate((frame) => frame.scrollWidth - frame.clientWidth);
const ticksOf = (page, chart) => onChart(page, chart, "['x', 'y'].map((axis) => chart.scales[axis].ticks.map(({ label }) => label))");

test("a cut table still sorts to its true top, and its names are distinct, whole and found", () => analysing(manyKernels(), async (page) => {
  assert.match(await textOf(page.locator("section", { hasText: SHAPES })), /The page has 301 of 400 rows/);
  await sortBy(page, SHAPES, "CV").press("Enter");
  const [top] = await rowsOf(page, SHAPES);
  assert.deepEqual([top.Kernel.split("...")[1], top.CV], [" [Functor399]", "1.71"]);
  await page.reload();
  assert.deepEqual((await rowsOf(page, SHAPES))[0], top);
  assert.equal(await page.getByRole("columnheader", { name: "CV" }).getAttribute("aria-sort"), "descending");
  await page.getByRole("group", { name: SHAPES }).getByRole("button", { name: top.Kernel }).click();
  assert.equal((await rowsOf(page, SHAPES))[0].Kernel, longName(399));
  assert.equal(await overflowOf(page, SHAPES), 0);

  await page.getByLabel(`Search ${SHAPES}`).fill("FUNCTOR27< native");
  assert.deepEqual((await rowsOf(page, SHAPES)).map((row) => row.Median), ["473 µs"]);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: `Download ${SHAPES}` }).click()]);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /^name,class,grid,.*\r\n"void at::.*Functor27<.*","65535x1024x64","128x8x1",5,2365000,[^\n]*\n$/);
}, { view: "kernels" }));

test("a phone shows each figure beside its name, and sorts from a list", () => analysing(manyKernels(), async (page) => {
  await page.getByLabel(`Sort ${SHAPES}`).selectOption("-cv");
  const cell = page.getByRole("group", { name: SHAPES }).locator('td[data-title="CV"]').first();
  const { x, width } = await cell.boundingBox();
  assert.ok(x >= 0 && x + width <= 390);
  assert.deepEqual([await textOf(cell), await overflowOf(page, SHAPES)], ["1.71", 0]);
}, { view: "kernels", ...PHONE }));

test("a name stays text in a table, on the timeline and in a download", () => analysing(traceOf([["=<img src=x onerror=alert(1)></script>", 0, 5]]), async (page) => {
  await page.locator(".picture canvas").hover({ force: true, position: { x: 50, y: 10 } });
  assert.match(await textOf(page.getByRole("tooltip")), /^=<img src=x/);
  await page.getByRole("link", { name: "Kernels", exact: true }).first().click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download Kernels" }).click()]);
  assert.match(fs.readFileSync(await download.path(), "utf8"), /\r\n"'=<img src=x/);
  assert.equal(await page.locator("img").count(), 0);
}));

test("a roofline names the point under the mouse, below a roof, with small intensities and ticks that read", async () => {
  const kernels = [["sparse", 100, 1e8, 2e4], ["stencil", 90, 1e8, 1e8], ["gemm", 50, 1e6, 1e9], ["scan", 10, 1e7, 1e5]];
  await analysing(countersOf(kernels), async (page) => {
    assert.match(await hoverPoint(page, "Roofline", 2), /^gemm2 k FLOP\/B, 40 TFLOP\/s, 50 µs in all$/);
    assert.match(await hoverPoint(page, "Roofline", 0), /^sparse0\.0004 FLOP\/B, 400 MFLOP\/s/);
    const [[first], ...roofs] = await onChart(page, "Roofline", "chart.data.datasets.map(({ data }) => data)");
    assert.deepEqual([first.x, roofs.length], [0.0004, 1]);
    for (const { x, y } of roofs[0]) assertNear(y / x, 2e12, 1e9);
    assert.deepEqual((await ticksOf(page, "Roofline"))[0].slice(0, 3), ["0.0001", "0.001", "0.01"]);
  }, { view: "roofline" });
  await analysing(countersOf([["dropout", 10, 1e7, 1.5e7]]), async (page) => {
    assert.deepEqual(await ticksOf(page, "Roofline"), [["1", "2", "5", "10"], ["1 T", "2 T", "5 T", "10 T"]]);
  }, { view: "roofline" });
  await analysing(synthetic("layers.json"), async (page, report) => {
    const [points, ...roofs] = await onChart(page, "Roofline of operators", "chart.data.datasets.map(({ label, data }) => ({ label, data }))");
    const [{ peak_flops_per_s: flops, peak_bytes_per_s: bytes }] = report.operator_shapes;
    assert.ok(points.data.length > 1);
    assert.deepEqual(roofs.find(({ data }) => data.at(-1).y === flops).data[1].x, flops / bytes);
    assert.match(roofs[0].label, /^.*H100.*: [\d.]+ TFLOP\/s$/);
  }, { view: "roofline" });
});

test("a brush lists its lines, and the faded ones take no hover", async () => {
  const brushes = {
    mouse: dragMouse,
    finger: dragFinger,
    keyboard: (page) => page.getByRole("slider", { name: "DRAM", exact: true }).press("ArrowDown"),
  };
  for (const [how, brush] of Object.entries(brushes)) {
    await analysing(synthetic("ncu.csv"), async (page) => {
      const axis = page.getByRole("slider", { name: "DRAM", exact: true });
      await axis.scrollIntoViewIfNeeded();
      const { x, y, width, height } = await axis.boundingBox();
      await brush(page, { x: x + width / 2, y: y + height / 4 }, { x: x + width / 2, y: y + 1 });
      for (const when of ["at once", "from the address"]) {
        assert.deepEqual((await rowsOf(page, "Chosen lines")).map((row) => [row.Kernel, row.DRAM]), [["layer_norm_kernel", "83%"]], `${how}, ${when}`);
        await page.reload();
      }
      if (how !== "mouse") return;
      const middles = await page.locator("polyline").evaluateAll((lines) => lines.map((line) => {
        const [a, b] = [0, 1].map((i) => line.points[i].matrixTransform(line.getScreenCTM()));
        return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, isFaded: line.classList.contains("faded") };
      }));
      for (const middle of middles.sort((a, b) => b.isFaded - a.isFaded)) {
        await page.mouse.move(middle.x, middle.y);
        assert.match(await textOf(page.locator(".pointed-at")), middle.isFaded ? /^$/ : /^layer_norm_kernel: /);
      }
      await axis.click();
      assert.equal(await textOf(page.locator("h3")), "3 of 3 chosen");
    }, { view: "launches", ...(how === "finger" && PHONE) });
  }
  await analysing(synthetic("rocprof.csv"), async (page, report) => {
    const axes = await page.getByRole("slider").evaluateAll((all) => all.map((axis) => axis.ariaLabel));
    assert.ok(axes.includes("Start") && axes.some((title) => /DRAM|SM|L2|FLOP/.test(title)), `${axes} of ${JSON.stringify(report.counters[0])}`);
  }, { view: "launches" });
});

test("the columns of tee ddp add up to the time that is added", async () => {
  const { url, report } = await pageOf("tee", "ddp", ...needsRealTraces.skip ? [synthetic("training")] : [0, 1, 2, 3, 4, 5, 6, 7].map((rank) => path.join(realTraces, `kineto/dlrm-rank${rank}.json`)));
  const parts = ["added_compute_ns", "added_link_ns", "seal_ns", "open_ns", "other_collectives_ns", "added_by_overlap_ns"];
  for (const setting of report.sweep) assertNear(parts.reduce((sum, key) => sum + setting[key], 0), setting.secure_ns - setting.ordinary_ns, 5);
  await browsing(url, async (page) => {
    const nanoseconds = (text) => parseFloat(text) * { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[text.split(" ")[1]];
    for (const row of await rowsOf(page, "Every setting")) {
      const [added, ...shown] = Object.values(row).slice(Object.keys(row).indexOf("Added")).map(nanoseconds);
      assertNear(shown.reduce((a, b) => a + b), added, 0.01 * shown.reduce((sum, part) => sum + Math.abs(part), added));
    }
  });
});

test("diff and tee have pages of their figures", async () => {
  const diff = await pageOf(...PAGES.diff);
  await browsing(diff.url, async (page) => {
    assert.equal(await textOf(page.locator("li").first()), diff.report.findings[0]);
    assert.deepEqual((await rowsOf(page, "Totals")).find((row) => row.Time === "elapsed"), { "Time": "elapsed", "A": "1.52 ms", "B": "2.65 ms", "B - A": "1.13 ms", "Change": "+74.2%" });
  });
  for (const [name, column] of [["compare", "On"], ["predict", "Predicted"]]) {
    const { url, report } = await pageOf(...PAGES[name]);
    await browsing(url, async (page) => {
      assert.ok((await textOf(page.locator("li").first())).includes(`${report.slowdown.span.toFixed(2)}x as long`));
      const copies = await onChart(page, "Where the time goes", `chart.data.datasets.find(({ label }) => label === "${column}").data[1]`);
      assert.equal(copies, report.parts.copies.on_ns);
    });
  }
});

test("a simulation names its cohorts, explains its terms, and says when it has nothing", async () => {
  const { url, report } = await pageOf(...SIMULATION);
  await browsing(url, async (page) => {
    const [{ name }] = report.histograms.cohorts;
    assert.match(await hoverPoint(page, "Each cohort", 0), new RegExp(`^${name} on (H100|any GPU): [\\d.]+ points`));
    assert.equal((await rowsOf(page, "Cohorts"))[0].Application, name);
    assert.deepEqual((await rowsOf(page, "Outcomes")).filter((row) => row.Meaning.length > 20).map((row) => row.Outcome), Object.keys(report.gpu_time));
    assert.match(await textOf(page.locator("#scenario")), /The residue, which is how much a job slows down/);
  });
  await browsing((await pageOf("simulate", "--gpus", "1", "--apps", "3", "--load", "0.000001")).url, async (page) => {
    assert.doesNotMatch(await textOf(page.locator("#figures")), /–/);
    assert.equal((await rowsOf(page, "Results"))[0].Answer, "nothing was traced");
    await assertWellMade(page, "simulate-empty");
  });
});

test("every view of every page is well made, wide and light, and narrow and dark", async () => {
  const tabs = new Set();
  for (const [name, command] of Object.entries(PAGES)) {
    await browsing((await pageOf(...command)).url, async (page) => {
      for (const [width, colorScheme] of [[1280, "light"], [390, "dark"]]) {
        await page.setViewportSize({ width, height: 900 });
        await page.emulateMedia({ colorScheme });
        await page.reload();
        await assertWellMade(page, `${name}-${width}`);
        // Each view once in each look, where it has the most in it.
        for (const tab of (await page.locator("nav a").allTextContents()).slice(1).filter((own) => !tabs.has(own + width))) {
          tabs.add(tab + width);
          await page.locator("nav").getByText(tab).click();
          await assertWellMade(page, `${name}-${tab}-${width}`);
        }
      }
    });
  }
  assert.equal(tabs.size, 16);
});

test("Firefox draws every view of every page", needsFirefox, async () => {
  await inFirefox("about:blank", async (execute, open) => {
    for (const [name, command] of Object.entries(PAGES).filter(([own]) => own !== "empty")) {
      await open((await pageOf(...command)).url);
      const { errors, views } = await execute(`
        const errors = [];
        window.addEventListener("error", ({ message }) => errors.push(message));
        const isPainted = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
        const look = () => ({ text: document.querySelector("main").innerText, painted: [...document.querySelectorAll("canvas")].map(isPainted) });
        done({ errors, views: [look(), ...[...document.querySelectorAll("nav a")].map((link) => (link.click(), look()))] });`);
      assert.deepEqual(errors, [], name);
      assert.ok(views.every(({ text, painted }) => text.length > 100 && !/NaN|undefined/.test(text) && painted.every(Boolean)), name);
      assert.ok(views.some(({ painted }) => painted.length > 0), name);
    }
  });
});

test("real traces: the highest CV, distinct labels, and rooflines", needsRealTraces, async () => {
  await analysing(path.join(realTraces, "kineto/hta-diff-control.json.gz"), async (page, report) => {
    await sortBy(page, SHAPES, "CV").click();
    assert.equal((await rowsOf(page, SHAPES))[0].CV, Math.max(...report.shapes.map(({ cv }) => cv)).toFixed(2));
    assert.equal(await overflowOf(page, SHAPES), 0);
    const more = page.locator("section").first().getByRole("button", { name: "Show more" });
    while (await more.isVisible()) await more.click();
    assert.equal(new Set((await rowsOf(page, "Kernels")).map((row) => row.Kernel)).size, 170);
  }, { view: "kernels" });
  await analysing(path.join(realTraces, "rocprof/omp-collapse-pmc-mi300a.csv"), async (page) => {
    const points = await onChart(page, "Roofline", "chart.data.datasets[0].data");
    const top = points.findIndex(({ x }) => x === Math.max(...points.map((point) => point.x)));
    assert.ok((await hoverPoint(page, "Roofline", top)).startsWith(points[top].name));
  }, { view: "roofline" });
  await analysing(path.join(realTraces, "ncu-csv/op-dropout.csv"), async (page) => {
    for (const ticks of await ticksOf(page, "Roofline")) assert.ok(ticks.length >= 3, String(ticks));
  }, { view: "roofline" });
});
