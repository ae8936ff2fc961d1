// What `cmake --install` and `./dev package` make, used from outside the checkout.
import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { Fleet, assertFails, execute, newFolder, outputOf, parsed, program, root, summary } from "./harness.mjs";
import { Machine, helpers, host, loopOf, needsStandins, probe } from "./standin.mjs";

const AGENT_COMMANDS = ["agent", "run", "doctor", "submit", "preview", "inspect"];
const build = path.resolve(program, "../..");
const oldGlibc = path.join(root, "build/sysroot/x86_64-conda-linux-gnu/sysroot");

const read = (...parts) => fs.readFileSync(path.join(...parts), "utf8");
const linesOf = (text) => text.split("\n").filter(Boolean);
const has = (tool) => process.env.PATH.split(":").some((folder) => fs.existsSync(path.join(folder, tool)));
const needs = (...tools) => ({ skip: !tools.every(has) && `this needs ${tools.join(" and ")}` });
const needsPackaging = needs("dpkg-shlibdeps", "file");

function onceOnly(make) {
  let made;
  return () => (made ??= make());
}

const installed = onceOnly(async () => {
  const prefix = newFolder();
  // After `sudo cmake --install` it is root's, and could not be written again.
  fs.rmSync(path.join(build, "install_manifest.txt"), { force: true });
  await outputOf("cmake", ["--install", build, "--prefix", prefix]);
  return prefix;
});

/** Each package's file, and the prefix that it is unpacked in. */
const packages = onceOnly(async () => {
  const files = linesOf(await outputOf(path.join(root, "scripts/package.sh"), [build, newFolder()]));
  const find = (name) => files.find((file) => name.test(path.basename(file))) ?? assert.fail(`${files} lack ${name}`);
  const unpackDeb = async (file) => {
    const folder = newFolder();
    await outputOf("dpkg-deb", ["-x", file, folder]);
    return { file, prefix: path.join(folder, "usr"), field: (name) => outputOf("dpkg-deb", ["-f", file, name]) };
  };
  const tarball = { file: find(/^penrose-agent-[\d.]+-linux-\w+\.tar\.gz$/), prefix: path.join(newFolder(), "any where") };
  fs.mkdirSync(tarball.prefix);
  await outputOf("tar", ["-xf", tarball.file, "--strip-components=1", "-C", tarball.prefix]);
  return {
    agent: await unpackDeb(find(/^penrose-agent_[\d.]+_\w+\.deb$/)),
    full: await unpackDeb(find(/^penrose_[\d.]+_\w+\.deb$/)),
    tarball,
  };
});

const penroseIn = (prefix) => path.join(prefix, "bin/penrose");

async function commandsOf(penrose, words = []) {
  const listing = (await outputOf(penrose, [...words, "--help"])).split("Subcommands:")[1] ?? "";
  return [...listing.matchAll(/^ {2}([a-z-]+)/gm)].map(([, name]) => name);
}

test("an installed tree's units and recipes name its own files", async () => {
  const prefix = await installed();
  const texts = ["lib/systemd/system/penrose-agent.service", "lib/systemd/system/penrose@.service",
    "share/penrose/cdi.json", "share/penrose/apptainer.sh", "share/penrose/slurm-task-prolog.sh", "share/penrose/slurm-epilog.sh"];
  for (const name of texts) {
    const [, file] = read(prefix, name).split(prefix);
    assert.ok(fs.existsSync(prefix + /^[\w/.]+/.exec(file)[0]), name);
    assert.doesNotMatch(read(prefix, name), /\/usr\/local/);
  }
  const injected = await outputOf(penroseIn(prefix), ["run", "--", "printenv", "CUDA_INJECTION64_PATH"]);
  assert.equal(injected, `${prefix}/lib/penrose/libpenrose_probe.so\n`);

  const prolog = (env) => outputOf(path.join(prefix, "share/penrose/slurm-task-prolog.sh"), [], { env });
  assert.equal(await prolog({}), `export CUDA_INJECTION64_PATH=${injected}`);
  assert.equal(await prolog({ CUDA_INJECTION64_PATH: "/nsys.so" }), "");
  fs.accessSync(path.join(prefix, "share/penrose/slurm-epilog.sh"), fs.constants.X_OK);
  for (const folder of ["helm", "kubernetes"]) await outputOf("diff", ["-r", path.join(root, "deploy", folder), path.join(prefix, "share/penrose", folder)]);
});

test("systemd accepts the units, and finds them confined", needs("systemd-analyze"), async () => {
  const units = path.join(await installed(), "lib/systemd/system");
  for (const [unit, mostExposure] of [["penrose-agent.service", 25], ["penrose@aggregator.service", 15]]) {
    const options = { env: { ...process.env, SYSTEMD_UNIT_PATH: `${units}:` } };
    const verdict = await execute("systemd-analyze", ["verify", "--man=no", unit], options);
    assert.equal(verdict.status, 0, verdict.stderr);
    assert.doesNotMatch(verdict.stderr, /penrose/);
    await outputOf("systemd-analyze", ["security", "--offline=true", `--threshold=${mostExposure}`, unit], options);
  }
});

test("bash completes commands, options and choices, and leaves files to itself", async () => {
  const prefix = await installed();
  const script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _penrose "$1"; echo "${COMPREPLY[*]}"';
  const cases = [
    [["a"], "analyze agent aggregator"],
    [[""], (await commandsOf(program)).join(" ")],
    [["catalog", "re"], "remove rename"],
    [["run", "--json", "--se"], "--seconds"],
    [["agent", "--dir", "log", "p"], "pause"],
    [["init", "--layout", ""], "standard full compact"],
    [["init", "--layout", "="], "standard full compact"],
    [["init", "--epsilon", "=", ""], "off"],
    [["agent", "--dir", ""], ""],
    [["inspect", ""], ""],
    [["run", "--", "python", "--"], ""],
    [["nonsense", "a"], ""],
  ];
  for (const [words, expected] of cases) {
    const found = await outputOf("bash", ["-c", script, path.join(prefix, "share/bash-completion/completions/penrose"), penroseIn(prefix), ...words]);
    assert.deepEqual(found.trim().split(" ").sort(), expected.split(" ").sort(), words.join(" "));
  }
  assertFails(await execute(program, ["complete"]), /give the words/, 2);
});

test("the man page renders, with every command and option of the help", needs("groff"), async () => {
  const file = path.join(await installed(), "share/man/man1/penrose.1.gz");
  const page = await execute("sh", ["-c", 'zcat "$0" | groff -man -ww -Tascii -P-cbou', file]);
  assert.deepEqual([page.status, page.stderr], [0, ""]);
  const sections = page.stdout.split(/^ {3}(?=penrose )/m);
  const pending = (await commandsOf(program)).map((name) => [name]);
  assert.ok(pending.length > AGENT_COMMANDS.length);
  for (const words of pending) {
    const section = sections.find((text) => text.startsWith(`penrose ${words.join(" ")}\n`)) ?? assert.fail(`no ${words}`);
    const help = await outputOf(program, [...words, "--help"]);
    for (const [, option] of help.matchAll(/^ {2}(--[a-z-]+)/gm)) assert.ok(section.includes(option), `${words} ${option}`);
    pending.push(...(await commandsOf(program, words)).map((name) => [...words, name]));
  }
  assert.equal(sections.length, pending.length + 1);
});

test("the agent's program has its commands, and no fleet's server, PostgreSQL or MPI", async () => {
  const agent = path.join(build, "agent/penrose");
  assert.deepEqual(await commandsOf(agent), AGENT_COMMANDS);
  assertFails(await execute(agent, ["collector", "--once"]), /no command "collector" here.*The full package, penrose/, 2);
  assertFails(await execute(agent, ["inspect", "x", "--jsno"]), /did not expect "--jsno"; see/, 2);

  const contents = async (file) => await outputOf("nm", ["-C", file]) + await outputOf("readelf", ["-d", file]);
  const [small, full] = [await contents(agent), await contents(program)];
  for (const part of ["penrose::aggregator::", "penrose::collector::", "penrose::helper::", "penrose::issuer::",
    "penrose::relay::", "penrose::dashboard::", "PQstatus", "libpq", "penrose-mpi|penrose::analyze::Analyze\\("]) {
    assert.ok(new RegExp(part).test(full), `the full program lacks ${part}, so the search is wrong`);
    assert.ok(!new RegExp(part).test(small), `the agent's program has ${part}`);
  }
  assert.ok(!/MPI_|libmpi/.test(small));
});

test("each .deb has its files, and depends only on what it needs", needsPackaging, async () => {
  const { agent, full } = await packages();
  assert.match(await agent.field("Depends"), /libc6 \(>= .*libcurl4/);
  assert.doesNotMatch(await agent.field("Depends"), /libpq|mpi/);
  assert.match(await full.field("Depends"), /libpq5/);
  assert.doesNotMatch(await full.field("Depends"), /mpi/);
  for (const name of ["Provides", "Conflicts", "Replaces"]) assert.match(await full.field(name), /^penrose-agent/);

  const filesOf = async ({ file }) => linesOf(await outputOf("dpkg-deb", ["-c", file]));
  for (const deb of [agent, full]) {
    for (const line of await filesOf(deb)) assert.match(line, /^(drwxr-xr-x|-rwxr-xr-x|-rw-r--r--) root\/root .* \.\/(usr\/|$)/);
    assert.match(read(deb.prefix, "lib/systemd/system/penrose-agent.service"), /^ExecStart=\/usr\/bin\/penrose agent /m);
    assert.match(read(deb.prefix, "lib/sysusers.d/penrose-agent.conf"), /^u penrose /m);
    const injected = await outputOf(penroseIn(deb.prefix), ["run", "--", "printenv", "CUDA_INJECTION64_PATH"]);
    assert.equal(injected, `${deb.prefix}/lib/penrose/libpenrose_probe.so\n`);
  }
  assert.deepEqual(await commandsOf(penroseIn(agent.prefix)), AGENT_COMMANDS);
  assert.deepEqual(await commandsOf(penroseIn(full.prefix)), await commandsOf(program));
  assert.doesNotMatch((await filesOf(agent)).join("\n"), /penrose-mpi|penrose@/);
  assert.match(read(full.prefix, "lib/systemd/system/penrose@.service"), /^ExecStart=\/usr\/bin\/penrose %i$/m);
});

test("the agent's .deb and the tarball both report to a fleet", needsPackaging, async () => {
  const { agent, tarball } = await packages();
  await Fleet.running(["--min-cohort", "2", "--admission", "tokens"], async (fleet) => {
    const trace = fleet.trace("t.json", ["gemm", "softmax", "add"]);
    await fleet.json("catalog", "add", "mine", trace);
    for (const { prefix } of [agent, tarball]) await outputOf(penroseIn(prefix), ["submit", trace], { env: fleet.env });
    assert.deepEqual(summary(await fleet.closePeriod()), [["mine", "H100", 2]]);
  });
});

test("the tarball runs on its own libraries, and lends none to a program", needsPackaging, async () => {
  const { prefix } = (await packages()).tarball;
  const link = path.join(newFolder(), "penrose");
  fs.symlinkSync(penroseIn(prefix), link);
  const librariesOf = async (pid) => {
    const maps = await outputOf(link, ["run", "--", "sh", "-c", `cat /proc/${pid}/maps`]);
    return linesOf(maps).filter((line) => line.includes(".so")).map((line) => line.slice(line.indexOf("/")));
  };
  assert.deepEqual([...new Set((await librariesOf("$PPID")).map(path.dirname))], [`${prefix}/lib/packed`]);
  assert.ok(!(await librariesOf("$$")).some((file) => file.startsWith(prefix)));

  const env = { PATH: process.env.PATH, LD_LIBRARY_PATH: "/mine", "BASH_FUNC_module%%": "() { :; }" };
  const seen = linesOf(await outputOf(link, ["run", "--", "env"], { env })).filter((line) => !line.startsWith("PENROSE_"));
  const expected = { ...env, CUDA_INJECTION64_PATH: `${prefix}/lib/penrose/libpenrose_probe.so` };
  assert.deepEqual(seen.sort(), Object.entries(expected).map((entry) => entry.join("=")).sort());

  assert.match(read(prefix, "lib/systemd/system/penrose-agent.service"), /^ExecStart=\/opt\/penrose\/bin\/penrose /m);
  const sources = linesOf(read(prefix, "share/licenses/SOURCES")).slice(1).map((line) => line.split(" ")[0]);
  for (const name of ["libc6", "libcurl4", "libnss3"]) assert.ok(sources.includes(name), name);
  assert.ok(fs.existsSync(path.join(prefix, "share/doc/penrose-agent/notices/libcli11-dev")));
  for (const name of sources) assert.match(read(prefix, "share/licenses", name), /copyright/i);
});

test("the tarball traces, and finds NVML and its PM sampler", { skip: needsPackaging.skip || needsStandins.skip }, async () => {
  const penrose = penroseIn((await packages()).tarball.prefix);
  const machine = new Machine();
  const run = parsed(await machine.execute(penrose, ["run", "--json", "--", host, machine.replay(loopOf(["gemm"])), "windows=1"]));
  assert.ok(run.kernels > 0);
  const { findings } = parsed(await machine.execute(penrose, ["doctor", "--pm-sampling", "--json"]));
  for (const subject of ["Tracing", "GPU 0", "GPU 0 PM sampling"]) {
    const finding = findings.find((found) => found.subject === subject);
    assert.ok(finding.works, finding.detail);
  }
});

test("the injected libraries need only glibc 2.28", { skip: !["x64", "arm64"].includes(os.arch()) && "not on this processor" }, async () => {
  for (const library of [probe, path.join(helpers, "libpenrose_nvtx.so")]) {
    const described = await outputOf("readelf", ["--dynamic", "--version-info", "--wide", library]);
    assert.doesNotMatch(described, /RPATH|RUNPATH/);
    for (const [, name] of described.matchAll(/Shared library: \[(.*)\]/g)) assert.match(name, /^(lib(c|dl|pthread)\.so|ld-linux)/);
    const versions = [...described.matchAll(/Name: (\S+)\s+Flags/g)].map(([, name]) => name);
    assert.ok(versions.length > 0);
    for (const version of versions) assert.ok(Number(/^GLIBC_2\.(\d+)/.exec(version)?.[1]) <= 28, version);
  }
});

test("on glibc 2.28 the probe loads, starts its thread and answers penrose run", {
  skip: !fs.existsSync(oldGlibc) && "this needs glibc 2.28, which ./dev test fetches with micromamba",
}, async () => {
  const bare = path.join(newFolder(), "bare_host");
  const [libraries, objects] = [path.join(oldGlibc, "lib64"), path.join(oldGlibc, "usr/lib64")];
  await outputOf("gcc", [`--sysroot=${oldGlibc}`, `-B${objects}`, `-L${objects}`, `-Wl,-rpath-link,${libraries}`,
    path.join(root, "tests/standin/bare_host.c"), "-ldl", "-o", bare]);
  const result = await execute(program, ["run", "--full", "--json", "--", path.join(libraries, "ld-2.28.so"), "--library-path", libraries, bare],
    { env: { ...process.env, PENROSE_CUPTI: "/no/such/libcupti.so" } });
  assert.match(result.stderr, /^glibc 2\.28$/m);
  assert.deepEqual(parsed(result).processes.map(({ dormant }) => dormant), ["no CUPTI library was found"]);
});
