// Slurm's task prolog and epilog, called as Slurm calls them, around stand-in jobs and a real agent.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import { Fleet, execute, newFolder, outputOf, parsed, program, root } from "./harness.mjs";
import { Agent, EAGER, Machine, RESTING, loopOf, needsStandins, probe, until } from "./standin.mjs";

const GEMM = "ampere_sgemm_128x128_nn";
const uid = process.getuid();
const read = (file) => fs.readFileSync(file, "utf8");

/** The command that runs the script as it is installed, with the build as its prefix. */
function installed(name) {
  const file = path.join(newFolder(), name);
  fs.writeFileSync(file, read(path.join(root, "deploy", name)).replaceAll("/usr/local/", `${path.resolve(program, "../..")}/`));
  return (env, ...args) => execute("/bin/sh", [file, ...args], { env });
}
const [prolog, epilog] = ["slurm-task-prolog.sh", "slurm-epilog.sh"].map(installed);

/** A task's variables, once Slurm has applied what the prolog prints. */
async function afterProlog(given) {
  const env = { CUDA_INJECTION64_PATH: undefined, ...given };
  const { status, stdout, stderr } = await prolog(env);
  assert.deepEqual([status, stderr], [0, ""]);
  for (const line of stdout.split("\n").filter(Boolean)) {
    const [, name, value] = /^export (\w+)=(.*)$/.exec(line) ?? /^unset (\w+)$/.exec(line);
    env[name] = value;
  }
  return env;
}

const endOf = (job, more = {}) => ({ SLURM_JOB_ID: job, SLURM_JOB_UID: uid, SLURMD_NODENAME: "gpu7", ...more });

test("the prolog brings the probe in, unless the job opts out or has another profiler", async () => {
  const injected = async (env) => (await afterProlog(env)).CUDA_INJECTION64_PATH;
  for (const value of [undefined, "", "on", "1"]) assert.equal(await injected({ PENROSE_PROBE: value }), probe);
  for (const value of ["off", "OFF", "0", "No", "false"]) {
    assert.equal(await injected({ PENROSE_PROBE: value }), undefined);
    assert.equal(await injected({ PENROSE_PROBE: value, CUDA_INJECTION64_PATH: probe }), undefined);
  }
  for (const value of ["on", "off"]) assert.equal(await injected({ PENROSE_PROBE: value, CUDA_INJECTION64_PATH: "/nsys.so" }), "/nsys.so");
});

test("Apptainer's containers keep a job's opt-out and its privacy", async () => {
  const recipe = read(path.join(root, "deploy/apptainer.sh")).replace("-d /run/penrose", `-d ${newFolder()}`);
  const passed = async (env) => (await outputOf("/bin/sh", ["-uc", `${recipe}\nenv`], { env })).match(/^APPTAINERENV_PENROSE.*/gm)?.sort();
  assert.deepEqual(await passed({ PENROSE_PROBE: "off", PENROSE_PRIVATE: "1" }), ["APPTAINERENV_PENROSE_PRIVATE=1", "APPTAINERENV_PENROSE_PROBE=off"]);
  assert.equal(await passed({}), undefined);
});

test("the epilog never drains a node, and says why there is no report", async () => {
  const folder = path.join(newFolder(), "any jobs");
  const absent = { PENROSE_SOCKET: path.join(newFolder(), "socket") };
  assert.deepEqual(await epilog(endOf(1, absent), folder), { status: 0, stdout: "", stderr: "" });
  const report = path.join(folder, "1.gpu7.txt");
  assert.match(read(report), /no agent answers.*owner_view/);
  assert.deepEqual([folder, report].map((file) => fs.statSync(file).mode & 0o777), [0o711, 0o600]);

  for (const [env, place] of [[endOf(2, absent), path.join(report, "jobs")], [endOf(2, { ...absent, SLURM_JOB_UID: "no such user" }), folder], [absent, folder]]) {
    const { status, stderr } = await epilog(env, place);
    assert.equal(status, 0);
    assert.notEqual(stderr, "");
  }
  assert.deepEqual(fs.readdirSync(folder), ["1.gpu7.txt"]);
});

test("the epilog hands the report to the job's user", { skip: spawnSync("chown", ["64001", newFolder()]).status !== 0 && "this needs root" }, async () => {
  const folder = newFolder();
  await epilog(endOf(1, { SLURM_JOB_UID: 64001, PENROSE_SOCKET: path.join(newFolder(), "socket") }), folder);
  assert.equal(fs.statSync(path.join(folder, "1.gpu7.txt")).uid, 64001);
});

describe("with an agent", needsStandins, () => {
  test("a job is traced, one that opts out is not, and each gets its own report", () => Fleet.running(["--min-cohort", "1"], async (fleet) => {
    const machine = new Machine([RESTING, RESTING]);
    const agent = await new Agent(fleet, machine, { ...EAGER, owner_view: true }).start();
    try {
      const replay = machine.replay(loopOf([GEMM]));
      const traced = machine.launch(0, [replay], await afterProlog({ SLURM_JOB_ID: "1" }));
      const left = machine.launch(1, [replay], await afterProlog({ SLURM_JOB_ID: "2", PENROSE_PROBE: "off", CUDA_INJECTION64_PATH: probe }));
      for (const [job, isSeen] of [["1", (report) => report.top_kernels?.length > 0], ["2", (report) => report.gpu_ns > 0]]) {
        await until(`the agent has seen job ${job}`, async () => {
          const result = await agent.run("report", "--job", job, "--json");
          return result.status === 0 && isSeen(parsed(result));
        });
      }
      assert.deepEqual([traced, left].map(({ pid }) => read(`/proc/${pid}/maps`).includes("libpenrose_probe")), [true, false]);
      await machine.endAll();

      const folder = newFolder();
      const reportOn = async (job) => {
        assert.equal((await epilog(endOf(job, { PENROSE_SOCKET: machine.env.PENROSE_SOCKET }), folder)).status, 0);
        return read(path.join(folder, `${job}.gpu7.txt`));
      };
      assert.match(await reportOn(1), /^Idle: [^]*sgemm/m);
      assert.match(await reportOn(2), /^Idle: [^]*not traced/m);
      assert.match(await reportOn(3), /no job "3"/);
    } finally {
      await machine.endAll();
      await agent.stop();
    }
  }));
});
