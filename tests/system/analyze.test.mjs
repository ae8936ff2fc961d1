import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import zlib from "node:zlib";

import { assertFails, execute, needsRealTraces, newFolder, parsed, program, realTraces, root, run, shownIn, writeTrace } from "./harness.mjs";

const hasMpi = fs.existsSync(path.join(path.dirname(program), "../lib/penrose/penrose-mpi"));
const needsMpi = { skip: !hasMpi && "this build has no MPI" };
const newTrace = (...options) => writeTrace(path.join(newFolder(), "trace.json"), ...options);

function mpirun(...args) {
  const asRoot = process.getuid() === 0 ? ["--allow-run-as-root"] : [];
  return execute("mpirun", [...asRoot, "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", ...args], { timeout: 120_000 });
}

/** A real database repeated, and what the repeating tool says of the slow copy. */
async function scaled(...options) {
  const file = path.join(newFolder(), "scaled.sqlite");
  const made = await execute("python3", [path.join(realTraces, "../tools/scale_trace.py"),
    path.join(realTraces, "nsys-sqlite/nsysai-mfu-2gpu-before.sqlite"), file, "--copies", "60", ...options]);
  assert.equal(made.status, 0, made.stderr);
  return { file, planted: made.stdout && JSON.parse(made.stdout) };
}

test("a trace gives text, JSON and CSV, from a file or a pipe", async () => {
  const trace = newTrace(["sgemm", "=cmd|' /C calc'!A0"]);
  const report = parsed(await run(["analyze", trace, "--json"]));
  assert.deepEqual([report.kernels, report.kernel_ns, report.kernel_busy_ns, report.anomalies], [60, 300_000, 300_000, []]);
  assert.match((await run(["analyze", trace])).stdout, /60 kernels of 2 names[^]*\nFindings\n 1\. The GPU is idle 49\.6%/);
  assert.match((await run(["analyze", trace, "--csv", "-"])).stdout, /^name,class,grid,.*\r\n"'=cmd\|' \/C calc'!A0","other",8x1x1,128x1x1,30,150000,/);
  assert.match((await run(["analyze", trace, "--csv", "-", "--table", "streams"])).stdout, /,0,0,0,7,60,300000,0,0\r\n$/);
  fs.writeFileSync(trace, zlib.gzipSync(fs.readFileSync(trace)));
  for (const command of ["analyze", "inspect"]) {
    assert.equal(parsed(await execute("sh", ["-c", `cat "$1" | "$0" ${command} - --json`, program, trace])).kernel_ns, 300_000);
  }
});

test("analyze and inspect give the same families and libraries, which the page shows too", async () => {
  const trace = newTrace(["ampere_sgemm_128x64_tn", "volta_sgemm_128x64_nn", "attn_fwd", "my_softmax"]);
  const page = path.join(newFolder(), "page.html");
  for (const command of [["analyze", "--html", page], ["inspect"]]) {
    const { families, libraries } = parsed(await run([...command, trace, "--json"]));
    assert.deepEqual(families.map(({ family, kernel_ns }) => [family, kernel_ns]),
      [["cuBLAS/gemm 128x64", 300_000], ["Triton/attention", 150_000], ["other/softmax", 150_000]]);
    assert.deepEqual(libraries[0], { library: "cuBLAS", kernels: 60, kernel_ns: 300_000, share: 0.5 });
    assert.match((await run([command[0], trace])).stdout, /\nLibrary [^]*\nFamily [^]*\ncuBLAS\/gemm 128x64 .* 50\.0%\n/);
  }
  assert.match(await shownIn(`${page}#view=kernels`), />Libraries<[^]*>Kernel families<[^]*?<th[^>]*>cuBLAS\/gemm 128x64</);
});

test("inputs that invite a wrong diagnosis get the right one", needsRealTraces, async () => {
  const folder = path.join(realTraces, "../cases");
  const [, ...rows] = fs.readFileSync(path.join(folder, "EXPECTED.tsv"), "utf8").trimEnd().split("\n");
  assert.ok(rows.length > 0);
  for (const [file, command, condition, what] of rows.map((row) => row.split("\t"))) {
    const checked = await execute("sh", ["-c", `"$0" ${command} "$1" --json | jq "$2"`, program, path.join(folder, file), condition]);
    assert.equal(checked.stdout, "true\n", `${file}: ${what}\n${checked.stderr}`);
  }
});

test("--step, --from and --to choose a part, also of a pipe and on several ranks", async () => {
  const job = path.join(root, "tests/traces/synthetic/training");
  const whole = parsed(await run(["analyze", job, "--json"]));
  const number = whole.steps[1].step;
  const step = await run(["analyze", job, "--step", `${number}`, "--json"]);
  assert.deepEqual(parsed(step).steps, whole.steps.filter((row) => row.step === number));
  assert.equal(parsed(step).kernels, whole.kernels / 4);
  const halves = await Promise.all(["--from", "--to"].map((option) => run(["analyze", job, option, "5.5ms", "--json"])));
  assert.equal(parsed(halves[0]).kernel_ns + parsed(halves[1]).kernel_ns, whole.kernel_ns);
  const piped = await execute("sh", ["-c", `tar c -C "$1" . | "$0" analyze - --step ${number} --json`, program, job]);
  assert.deepEqual(parsed(piped).time, parsed(step).time);
  if (hasMpi) assert.equal((await mpirun("-n", "2", program, "analyze", job, "--step", `${number}`, "--json")).stdout, step.stdout);

  const saved = path.join(newFolder(), "saved.json");
  fs.writeFileSync(saved, step.stdout);
  assert.equal((await run(["diff", saved, job, "--step", `${number}`, "--threshold", "0"])).status, 0);
  assertFails(await run(["diff", saved, job, "--to", "1ms"]), /a saved analysis cannot be cut/);
  assertFails(await run(["analyze", job, "--step", "9000"]), /steps are numbered/);
  assertFails(await run(["analyze", job, "--from", "5"]), /takes a time with its unit/, 2);
  assertFails(await run(["analyze", job, "--from", "2ms", "--to", "1ms"]), /must be later/, 2);
  assertFails(await run(["analyze", job, "--step", "7-5"]), /a range such as/, 2);
});

test("wrong use is refused, and no trace is overwritten", async () => {
  const trace = newTrace(["sgemm"]);
  assertFails(await run(["analyze", path.dirname(trace), "--html", trace]), /would overwrite/, 2);
  assertFails(await run(["diff", trace, trace, "--threshold", ""]), /takes a percentage/, 2);
  assertFails(await run(["analyze", trace, "--table", "none"]), /--table takes one of .*shapes/, 2);
  assertFails(await run(["analyze", trace, "--scratch", trace]), /is not a folder/);
  assertFails(await run(["analyze", trace, "/no/such"]), /\/no\/such: cannot open it/);
  assertFails(await run(["diff", trace, trace, "--threshold", "much"]), /takes a percentage/, 2);
});

test("diff fails only past a threshold that is given, and takes a saved analysis", async () => {
  const [fast, slow] = [newTrace(["sgemm"], 10), newTrace(["sgemm"], 12)];
  assert.equal(parsed(await run(["diff", fast, slow, "--json"])).slower, true);
  const saved = path.join(newFolder(), "saved.json");
  fs.writeFileSync(saved, (await run(["analyze", fast, "--json"])).stdout);
  const failed = await run(["diff", saved, slow, "--threshold", "19%"]);
  assert.equal(failed.status, 1);
  assert.match(failed.stdout, /B takes 20\.0% more time than A/);
  assert.equal((await run(["diff", saved, slow, "--threshold", "21"])).status, 0);
  fs.truncateSync(slow, 2000);
  assert.match((await run(["diff", saved, slow, "--threshold", "21"])).stderr, /B is partial/);
});

test("NVIDIA's reports go through its tools, or the command to type is given", async () => {
  const [folder, tools] = [newFolder(), newFolder()];
  const report = (name, start) => {
    fs.writeFileSync(path.join(folder, name), start);
    return run(["analyze", name, "--json"], { cwd: folder, env: { PATH: tools } });
  };
  assertFails(await report("my run.nsys-rep", "NVIDIA Tegra Profiler Report"), /run `nsys export --type sqlite --output 'my run.sqlite' 'my run.nsys-rep'`/);
  assertFails(await report("k.ncu-rep", "NVR\0"), /run `ncu --import k.ncu-rep --csv --page raw --print-units base > k.csv`/);
  // Stand-ins for the two tools.
  fs.writeFileSync(path.join(tools, "ncu"), '#!/bin/sh\ntest -s "$2" && printf "ID,Kernel Name,Duration\\n,,ns\\n0,k,7\\n"\n', { mode: 0o755 });
  fs.writeFileSync(path.join(tools, "nsys"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  assert.equal(parsed(await report("k.ncu-rep", "NVR\0")).kernel_ns, 7);
  assertFails(await report("a.nsys-rep", "NVIDIA Tegra Profiler Report"), /nsys could not export/);
});

test("a stretched copy of a real trace is the one anomaly", needsRealTraces, async () => {
  const { file, planted } = await scaled("--slow", "41");
  const { anomalies } = parsed(await run(["analyze", file, "--json"]));
  assert.equal(anomalies.length, 1);
  assert.ok(Math.abs(anomalies[0].start_ns - planted.start_ns) < 2e7 && Math.abs(anomalies[0].end_ns - planted.end_ns) < 2e7);
  assert.deepEqual(parsed(await run(["analyze", (await scaled()).file, "--json"])).anomalies, []);
});

test("1, 2 and 4 MPI ranks give the bytes that threads give", needsMpi, async () => {
  // Over 16 MiB, so that it is read in pieces.
  const files = [newTrace(Array.from({ length: 5000 }, (_, i) => `kernel_${i % 7}`)), newTrace(["sgemm"])];
  if (!needsRealTraces.skip) files.push((await scaled("--slow", "9")).file);
  const alone = await run(["analyze", ...files, "--json", "--threads", "3"]);
  assert.ok(parsed(alone).kernels >= 150_030);
  for (const ranks of ["1", "2", "4"]) {
    const shared = await mpirun("-n", ranks, program, "analyze", ...files, "--json");
    assert.equal(shared.status, 0, shared.stderr);
    assert.ok(shared.stdout === alone.stdout, `${ranks} ranks`);
  }
  const page = await mpirun("-n", "2", program, "analyze", ...files, "--html", "-");
  assert.ok(page.stdout === (await run(["analyze", ...files, "--html", "-"])).stdout, page.stderr);
});

test("a rank that fails ends the job with its reason", needsMpi, async () => {
  const [good, bad] = [newTrace(["sgemm"]), newTrace(["sgemm"])];
  fs.writeFileSync(bad, "no trace");
  assertFails(await mpirun("-n", "2", program, "analyze", good, bad), /penrose, rank 1: .*trace.json: it is not a GPU trace/);
  assertFails(await mpirun("-n", "1", program, "analyze", good, ":", "-n", "1", program, "analyze", "/no/such"),
    /rank 1: every rank must see the same files, but this one has \/no\/such \(No such file/);
});

test("without the MPI program, rank 0 does the work and the others nothing", async () => {
  const lone = path.join(newFolder(), "penrose");
  fs.copyFileSync(program, lone);
  const asRank = (rank) => execute(lone, ["analyze", newTrace(["sgemm"]), "--json"], { env: { OMPI_COMM_WORLD_SIZE: "2", OMPI_COMM_WORLD_RANK: rank } });
  const first = await asRank("0");
  assert.equal(parsed(first).kernels, 30);
  assert.match(first.stderr, /built without MPI/);
  assert.deepEqual(await asRank("1"), { status: 0, stdout: "", stderr: "" });
});
