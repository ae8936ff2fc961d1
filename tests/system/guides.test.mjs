// Runs the shell blocks of the README and the guides, as written, with installed programs.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { execute, newFolder, outputOf, program, root, writeTrace } from "./harness.mjs";
import { Machine, host, loopOf, needsStandins } from "./standin.mjs";

const build = path.resolve(program, "../..");
const pages = ["README.md", ...fs.readdirSync(path.join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`)];
const textOf = (page) => fs.readFileSync(path.resolve(root, page), "utf8");
const blocksOf = (page) => [...textOf(page).matchAll(/^```sh\n([^]*?)^```/gm)].map(([, block]) => block);

// The guides use fixed ports, so they get a network of their own where that is allowed.
const PRIVATE = ["unshare", "--map-current-user", "--keep-caps", "--net", "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh"];
const isolated = (await execute(PRIVATE[0], [...PRIVATE.slice(1), "true"])).status === 0 ? PRIVATE : [];

/** In one shell, in a new folder with a trace and a program to profile. Returns the folder and the output. */
async function follow(blocks, prefix) {
  const folder = newFolder();
  const machine = new Machine();
  writeTrace(path.join(folder, "trace.json"), ["sgemm", "softmax_kernel"]);
  fs.writeFileSync(path.join(folder, "train.py"),
    `import os\nos.execv(${JSON.stringify(host)}, ${JSON.stringify([host, machine.replay(loopOf(["sgemm"])), "loops=3000"])})\n`);
  const [file, ...args] = [...isolated, "bash", "--norc", "-exc", `trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n${blocks.join("")}`];
  const shell = spawn(file, args, { cwd: folder, timeout: 200_000, env: { ...machine.env, PATH: `${prefix}/bin:${process.env.PATH}` } });
  const [stdout, stderr, [status]] = await Promise.all([shell.stdout.toArray(), shell.stderr.toArray(), once(shell, "close")]);
  assert.equal(status, 0, stderr.join("").slice(-4000));
  return { output: stdout.join(""), read: (name) => fs.readFileSync(path.join(folder, name), "utf8") };
}

const installers = {
  async "cmake --install"() {
    const prefix = newFolder();
    await outputOf("cmake", ["--install", build, "--prefix", prefix]);
    return prefix;
  },
  async "the .deb"() {
    const folder = newFolder();
    await outputOf("cpack", ["--config", path.join(build, "CPackConfig.cmake"), "-B", folder, "-D", "CPACK_COMPONENTS_ALL=full"]);
    await outputOf("dpkg-deb", ["-x", path.join(folder, fs.readdirSync(folder).find((name) => /^penrose_.*\.deb$/.test(name))), folder]);
    return path.join(folder, "usr");
  },
};

for (const [name, install] of Object.entries(installers)) {
  test(`from ${name}, the demo and the guides run as written`, async (t) => {
    const prefix = await install();
    const guides = ["operator", "designer", ...needsStandins.skip ? [] : ["owner"]];
    const { output, read } = await follow(["penrose demo --gpus 240 --epsilon 100\n", ...guides.flatMap((guide) => blocksOf(`docs/${guide}/guide.md`))], prefix);
    assert.equal(JSON.parse(read("penrose-demo/report.json")).applications.filter(({ name }) => name !== "other").length, 6);
    assert.match(output, /^my-model +H100 +[23] /m);
    assert.match(output, /^acme +512 /m);
    assert.match(read("collector.log"), /listening on https:/);
    assert.equal(JSON.parse(read("results.json")).applications[0].name, "llm-training");
    assert.match(read("applications.csv"), /^"llm-training",H100,/m);
    assert.match(read("dashboard.html"), /"name":"llm-training"/);
    await t.test("the owner's guide, on a stand-in GPU", needsStandins, () => {
      assert.match(output, /^ok +Tracing[^]*^ok +Injection[^]*^ok +Agent[^]*^The agent is running[^]*^Resumed/m);
      assert.match(output, /kernel_duration \(share of launches\)/);
    });
  });
}

for (const scheme of ["prio3", "paillier"]) {
  test(`the fleet of the operator's guide, whose parties keep their own keys, gives results under ${scheme}`, async () => {
    const text = textOf("docs/operator/guide.md");
    const setUp = blocksOf("docs/operator/guide.md").filter((block) => text.indexOf(block) > text.indexOf("## Set up a real fleet")).join("")
      .replace(/\w+\.example\.\w+/g, "127.0.0.1").replace("--gpus 5000", "--period 5s --min-cohort 2 --epsilon off");
    const { output } = await follow([scheme === "prio3" ? setUp : setUp.replace(/.*their-helper.*\n/g, ""), `cp acme.key production/agent/enrolment.key
for folder in our-issuer ${scheme === "prio3" ? "their-helper" : ""} their-aggregator our-relay their-collector; do
  penrose \${folder#*-} --dir $folder 2>$folder.log &
  timeout 30 sh -c "until grep -q listening $folder.log; do sleep 0.2; done"
done
penrose catalog add my-model trace.json --dir their-collector
penrose submit trace.json trace.json trace.json --dir production/agent
timeout 60 sh -c 'until penrose export --json --dir their-collector 2>/dev/null | grep -q my-model; do sleep 1; done'
penrose export --dir their-collector
`], build);
    assert.match(output, /^my-model +H100 +[23] /m);
    assert.equal(output.includes("verified by two parties"), scheme === "prio3");
  });
}

test("the README's commands for the demo's results and for a trace of one's own run as written", async () => {
  const commands = blocksOf("README.md").flatMap((block) => block.split("\n")).filter((line) => / trace.json| --dir /.test(line));
  commands.unshift("build/bin/penrose demo --epsilon off --admission open");
  assert.ok(commands.length >= 7);
  const { output, read } = await follow([`ln -s '${build}' build\n`, commands.join("\n").replaceAll("./dev demo", "penrose demo")], build);
  assert.match(output, /softmax_kernel/);
  assert.match(read("trace.html"), /^<!DOCTYPE html>/);
});

test("every link in the manual leads to a file and a heading", () => {
  const anchorOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "").replaceAll(" ", "-");
  for (const page of pages) {
    for (const [link, file, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = path.resolve(root, file ? path.join(path.dirname(page), file) : page);
      assert.ok(fs.existsSync(target), `${page}: ${link}`);
      if (anchor) assert.ok([...textOf(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor), `${page}: ${link}`);
    }
  }
});
