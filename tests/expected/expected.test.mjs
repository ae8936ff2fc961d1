// Compares what each case of cases.mjs prints with its file in output/. With PENROSE_UPDATE=1 it writes the files.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Scene, filesIn, fixtures } from "../compatibility/scene.mjs";
import { newFolder, outputOf, root, run } from "../system/harness.mjs";
import { cases } from "./cases.mjs";
import { transcriptOf } from "./transcript.mjs";

const output = path.join(root, "tests/expected/output");
const isUpdate = Boolean(process.env.PENROSE_UPDATE);
const MAKE_DATABASE = "import sqlite3; sqlite3.connect('nsys.sqlite').executescript(open('nsys.sql').read())";

const cwd = newFolder();
fs.cpSync(path.join(root, "tests/traces/synthetic"), cwd, { recursive: true });
await outputOf("python3", ["-c", MAKE_DATABASE], { cwd });
fs.renameSync(Scene.open(path.join(fixtures, "0.1.0/exact")).dir, path.join(cwd, "fleet"));
fs.renameSync(Scene.open(path.join(fixtures, "0.1.0/noised")).dir, path.join(cwd, "noised-fleet"));
fs.renameSync(Scene.open(path.join(fixtures, "0.2.0/noised")).dir, path.join(cwd, "standard-fleet"));
fs.renameSync(Scene.open(path.join(fixtures, "0.2.0/carried")).dir, path.join(cwd, "carried-fleet"));
const env = { PATH: process.env.PATH };

for (const [name, commands] of Object.entries(cases)) {
  test(name, async () => {
    const transcripts = [];
    for (const command of commands) transcripts.push(transcriptOf(command, await run(command.split(" "), { cwd, env })));
    const printed = transcripts.join("\n");
    const file = path.join(output, `${name}.txt`);
    if (isUpdate) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, printed);
    }
    const labels = ["--label", path.relative(root, file), "--label", "printed now"];
    const diff = spawnSync("diff", ["--new-file", "--unified=2", ...labels, file, "-"], { input: printed, encoding: "utf8" });
    assert.ok(diff.status === 0, `If this change is meant, run ./dev expected\n${diff.stdout}${diff.stderr}`);
  });
}

test("every file of expected output has a case", () => {
  const strays = filesIn(output).filter((file) => !(file.replace(/\.txt$/, "") in cases));
  if (isUpdate) for (const file of strays) fs.rmSync(path.join(output, file));
  else assert.deepEqual(strays, []);
});
