// The Helm chart: what it renders is valid, and its pods, run by a stand-in for a node, make a fleet.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, test } from "node:test";
import yaml from "js-yaml";
import { Cluster, needsContainers } from "./cluster.mjs";
import { Fleet, assertFails, execute, newFolder, outputOf, parsed, program, root, summary, writeTrace } from "./harness.mjs";
import { Agent, EAGER, Machine, RESTING, loopOf, needsStandins, until } from "./standin.mjs";

const helm = path.join(root, "build/helm/bin/helm");
const needsHelm = { skip: !fs.existsSync(helm) && "this needs Helm, which ./dev test fetches with micromamba" };
const chart = path.join(root, "deploy/helm/penrose");
const guide = fs.readFileSync(path.join(root, "docs/operator/kubernetes.md"), "utf8");
const readYaml = (file) => yaml.load(fs.readFileSync(path.join(root, file), "utf8"));

const PORTS = { issuer: 8444, helper: 8445, aggregator: 8442, relay: 8441, collector: 8443 };
const SERVERS = Object.keys(PORTS);
const image = "registry.example.org/penrose:0.2.0";
const workloadOf = (role) => `${{ relay: "Deployment", agent: "DaemonSet" }[role] ?? "StatefulSet"}/penrose-${role}`;
const namesOf = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

function runHelm(command, values, ...more) {
  const home = newFolder();
  fs.writeFileSync(path.join(home, "values.json"), JSON.stringify(values));
  return execute(helm, [...command, chart, "--namespace", "fleet", "--values", path.join(home, "values.json"), ...more], { env: { HOME: home } });
}

async function validate(object) {
  const models = await import(`kubernetes-models/${object.apiVersion}/${object.kind}`);
  new models[object.kind](object).validate();
}

/** The chart's objects, once they have passed Kubernetes' schemas. */
async function render(values, ...more) {
  const result = await runHelm(["template", "penrose"], { image, ...values }, ...more);
  assert.equal(result.status, 0, result.stderr);
  const objects = yaml.loadAll(result.stdout).filter(Boolean);
  for (const object of objects) await validate(object);
  return objects;
}

/** The example of a traced pod, and the same with the guide's volumes. */
function tracedPods() {
  const pod = readYaml("deploy/kubernetes/traced-pod.yaml");
  return [pod, { ...pod, spec: { ...pod.spec, ...yaml.load(/^```yaml\n(volumes:[^]*?)^```/m.exec(guide)[1]) } }];
}

describe("the chart", needsHelm, () => {
  const placed = {
    nodeSelector: { disk: "fast" }, tolerations: [{ key: "reserved", operator: "Exists" }], podAnnotations: { note: 'a: "b"\n{{ c }}' },
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "zone" }] } },
  };
  const service = { type: "LoadBalancer", port: 443, annotations: { internal: "true" } };
  const everything = {
    image, imagePullSecrets: [{ name: "pull" }], listenAddress: "[::]",
    issuer: { secret: "123", ...placed, service, maintenance: true },
    relay: { secret: "true", ...placed, service, replicas: 2 },
    aggregator: { secret: "a", predecessors: ["b.2", "1"], ...placed, service, replicas: 3, storage: { size: "1Ti", className: "ssd" } },
    helper: { secret: "h", ...placed, service },
    collector: { secret: "c", ...placed, service },
    agent: { secret: "g", ...placed, tracedNamespaces: ["ml", "2024"] },
  };

  test("passes helm lint, and has the program's version", async () => {
    for (const values of [{}, everything]) {
      const result = await runHelm(["lint", "--strict"], values);
      assert.equal(result.status, 0, result.stdout + result.stderr);
    }
    const { version, appVersion } = readYaml("deploy/helm/penrose/Chart.yaml");
    for (const found of [version, appVersion]) assert.equal(`penrose ${found}\n`, await outputOf(program, ["--version"]));
  });

  test("installs each role alone", async () => {
    for (const role of [...SERVERS, "agent"]) {
      const objects = await render({ [role]: { secret: "mine" } });
      assert.deepEqual(namesOf(objects), [workloadOf(role), ...role === "agent" ? [] : [`Service/penrose-${role}`]].sort());
    }
  });

  test("puts each value in its place, and confines every server", async () => {
    const objects = await render(everything);
    const get = (name) => objects.find((object) => namesOf([object])[0] === name).spec;
    for (const role of [...SERVERS, "agent"]) {
      const { metadata, spec } = get(workloadOf(role)).template;
      assert.deepEqual([metadata.annotations, spec.nodeSelector.disk, spec.tolerations, spec.affinity, spec.imagePullSecrets],
        [placed.podAnnotations, "fast", placed.tolerations, placed.affinity, everything.imagePullSecrets]);
      assert.deepEqual(spec.volumes.flatMap(({ secret }) => secret?.secretName ?? []), [everything[role].secret, ...everything[role].predecessors ?? []]);
      if (role === "agent") continue;
      const { selector, ports: [port], externalTrafficPolicy } = get(`Service/penrose-${role}`);
      const selected = objects.filter((object) => Object.entries(selector).every(([key, value]) => object.spec.template?.metadata.labels[key] === value));
      assert.deepEqual(namesOf(selected), [workloadOf(role)]);
      assert.deepEqual([port.port, externalTrafficPolicy], [443, "Local"]);
      assert.equal(get(workloadOf(role)).replicas, everything[role].replicas ?? 1);
      assert.ok(spec.securityContext.runAsNonRoot && !spec.hostPID && !spec.volumes.some((volume) => volume.hostPath));
      for (const { securityContext } of [...spec.initContainers ?? [], ...spec.containers]) {
        assert.deepEqual(securityContext, { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } });
      }
    }
    assert.deepEqual(get(workloadOf("aggregator")).volumeClaimTemplates[0].spec,
      { accessModes: ["ReadWriteOnce"], storageClassName: "ssd", resources: { requests: { storage: "1Ti" } } });
    assert.deepEqual(get(workloadOf("helper")).template.spec.containers[0].args, ["helper", "--listen", "[::]:8445"]);
    assert.deepEqual(SERVERS.filter((role) => get(`Service/penrose-${role}`).publishNotReadyAddresses), ["issuer", "helper", "collector"]);
    assert.deepEqual(objects.filter(({ kind }) => kind === "PersistentVolumeClaim").map(({ metadata }) => metadata.namespace).sort(), ["2024", "2024", "ml", "ml"]);
    await assert.rejects(validate({ apiVersion: "v1", kind: "Service", spec: { ports: [{ port: "443" }] } }), /port must be integer/);
  });

  test("names what is wrong with its values", async () => {
    const cases = [
      [{ image }, /no role is chosen/],
      [{ relay: { secret: "r" } }, /--set image=/],
      [{ image, agregator: { secret: "a" } }, /agregator/],
      [{ image, issuer: { secret: "i", replicas: 2 } }, /replicas/],
      [{ image, issuer: { secret: "i", predecessors: ["../i"] } }, /predecessors/],
      [{ image, relay: { secret: "r", service: { port: 70000 } } }, /port/],
      [{ image, agent: { secret: "a", tracedNamespaces: ["a b"] } }, /tracedNamespaces/],
      [{ image, relay: { secret: "r" }, agent: { tracedNamespaces: ["ml"] } }, /set agent.secret too/],
    ];
    for (const [values, cause] of cases) assertFails(await runHelm(["template", "penrose"], values), cause);
  });

  test("takes the guide's values, and the guide's pods are valid", async () => {
    const settings = [...guide.matchAll(/--set '?([^\s'`]+)/g)].flatMap(([, setting]) => ["--set", setting]);
    assert.ok(namesOf(await render({}, ...settings)).includes("PersistentVolumeClaim/penrose-probe"));
    for (const pod of tracedPods()) await validate(pod);
  });
});

/** Sets a fleet up as the operator's guide does, and installs each party's server alone. */
async function withFleet(roles, options, body) {
  const [fleet, machine] = [new Fleet(), new Machine([RESTING])];
  fleet.env.FAKETIME_TIMESTAMP_FILE = machine.file("clock");
  fleet.passDays(0);
  const folderOf = (role) => path.join(fleet.folder, role);
  for (const role of roles) await fleet.json("keygen", role, folderOf(role), "--address", `penrose-${role}.fleet.svc:${PORTS[role]}`);
  const keys = roles.flatMap((role) => ["--keys", path.join(folderOf(role), `${role}.public.json`)]);
  fleet.task = (await fleet.json("init", fleet.dir, "--epsilon", "off", ...options, ...keys)).task;
  for (const role of roles) await fleet.json("join", fleet.file("servers"), "--dir", folderOf(role));
  const settings = path.join(folderOf("collector"), "collector.toml");
  fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace(/^poll_seconds.*/m, "poll_seconds = 1"));
  fs.appendFileSync(fleet.file("agent/agent.toml"),
    'state = "/var/lib/penrose"\nmax_daily_epsilon = inf\nmin_cohort = 1\nallow_open_admission = true\n');

  await Cluster.running(fleet, machine.folder, async (cluster) => {
    for (const role of roles) {
      cluster.createSecret(role, folderOf(role));
      cluster.apply(await render({ [role]: { secret: role } }));
    }
    const pods = {};
    const startAll = async () => {
      for (const role of roles) {
        pods[role] = await cluster.podOf(workloadOf(role)).start();
        const [{ port, targetPort }] = cluster.get(`Service/penrose-${role}`).spec.ports;
        assert.equal(pods[role].portNamed(targetPort), port);
      }
      for (const role of roles) for (const kind of ["livenessProbe", "readinessProbe"]) await pods[role].awaitProbe(kind);
    };
    const awaitResults = () => until("the collector has results", async () => {
      const result = await pods.collector.exec("penrose", "export", "--json");
      return result.status === 0 && parsed(result).applications.length > 0 && summary(parsed(result));
    });
    const inPod = async (role, ...args) => parsed(await pods[role].exec("penrose", ...args, "--json"));
    // Its pod is only for commands, and its trace is in the catalog.
    const enrolOwner = async () => {
      await inPod("issuer", "enrolment", "add", "acme", "--gpus", "8", "--out", "/tmp/acme.key");
      fs.writeFileSync(fleet.file("agent/enrolment.key"), (await pods.issuer.exec("cat", "/tmp/acme.key")).stdout);
      writeTrace(machine.file("trace.json"), ["gemm", "softmax", "add"]);
      await inPod("collector", "catalog", "add", "mine", "/shared/trace.json");
      cluster.createSecret("agent", fleet.file("agent"));
      cluster.apply(await render({ agent: { secret: "agent" } }));
      pods.agent = cluster.podOf(workloadOf("agent"));
      assert.equal((await pods.agent.prepare()).status, 0);
    };
    await body({ fleet, machine, cluster, pods, folderOf, startAll, awaitResults, inPod, enrolOwner });
  });
}

describe("the chart's pods", { skip: needsHelm.skip || needsContainers.skip }, () => {
  test("five parties' servers take reports, outlast their pods, release the sum, and are restored", () =>
    withFleet(SERVERS, ["--scheme", "prio3", "--min-cohort", "2"], async ({ fleet, cluster, pods, folderOf, startAll, awaitResults, inPod, enrolOwner }) => {
      await startAll();
      await enrolOwner();
      await inPod("agent", "submit", "/shared/trace.json", "/shared/trace.json");

      for (const role of SERVERS) assert.equal(await pods[role].stop(), 0, pods[role].log);
      await startAll();
      await inPod("agent", "submit", "/shared/trace.json");
      fleet.passDays(1);
      assert.deepEqual(await awaitResults(), [["mine", "H100", 3]]);
      for (const role of SERVERS.filter((name) => name !== "relay")) {
        const stored = fs.readdirSync(path.join(pods[role].volumes.state.folder, role), { withFileTypes: true }).filter((entry) => entry.isFile()).map(({ name }) => name);
        assert.ok(stored.includes(`${role}.db`));
        assert.deepEqual(stored.filter((name) => fs.existsSync(path.join(folderOf(role), name))), [], "a file of the Secret is on the volume");
      }

      await inPod("collector", "backup", "collector", "/shared/collector.backup");
      // So that only the backup has the results.
      for (const role of SERVERS) await pods[role].stop();
      cluster.apply(await render({ collector: { secret: "collector", maintenance: true } }));
      const idle = (pods.collector = await cluster.podOf(workloadOf("collector")).start());
      // Until its shell catches SIGTERM.
      await until("the pod idles", () => /^SigCgt:\s+\w*[4-7c-f]\w{3}$/m.test(fs.readFileSync(`/proc/${idle.child.pid}/status`, "utf8")));
      assert.equal((await idle.exec("sh", "-c", /sh -c '(.*aside.*)'/.exec(guide)[1])).status, 0);
      await inPod("collector", "restore", "collector", "/shared/collector.backup");
      assert.equal(await idle.stop(), 0);
      cluster.apply(await render({ collector: { secret: "collector" } }));
      pods.collector = await cluster.podOf(workloadOf("collector")).start();
      assert.deepEqual(await awaitResults(), [["mine", "H100", 3]]);
    }));

  test("the servers rotate their keys as the guide says, and both tasks' reports are counted", () =>
    withFleet(SERVERS, ["--scheme", "prio3", "--min-cohort", "1"], async ({ fleet, cluster, pods, folderOf, startAll, awaitResults, inPod, enrolOwner }) => {
      const rotating = SERVERS.filter((role) => role !== "relay");
      const submit = async () => (await inPod("agent", "submit", "/shared/trace.json")).task;
      const upgrade = async (valuesOf) => {
        for (const role of SERVERS) assert.equal(await pods[role].stop(), 0, pods[role].log);
        for (const role of rotating) {
          cluster.createSecret(`new-${role}`, folderOf(`new-${role}`));
          cluster.apply(await render({ [role]: { secret: `new-${role}`, ...valuesOf(role) } }));
        }
        await startAll();
      };
      await startAll();
      await enrolOwner();
      assert.equal(await submit(), fleet.task.id);

      for (const role of rotating) await fleet.json("keygen", role, folderOf(`new-${role}`), "--succeeds", folderOf(role));
      const publicFileOf = (role) => path.join(folderOf(role === "relay" ? role : `new-${role}`), `${role}.public.json`);
      const { task } = await fleet.json("init", folderOf("second"), "--succeeds", fleet.dir, "--switch-in", "2d", ...SERVERS.flatMap((role) => ["--keys", publicFileOf(role)]));
      for (const role of rotating) {
        await fleet.json("join", path.join(folderOf("second"), "servers"), "--dir", folderOf(`new-${role}`), "--succeeds", folderOf(role));
        await outputOf("sh", ["-c", /^rm -f new-aggregator.*/m.exec(guide)[0].replaceAll("aggregator", role)], { cwd: fleet.folder });
      }
      await upgrade((role) => ({ predecessors: [role] }));
      for (let i = 0; i < 3; i += 1) await inPod("agent", "agent", "update");
      assert.equal(await submit(), fleet.task.id);
      fleet.passDays(4);
      assert.equal(await submit(), task.id);
      fleet.passDays(1);
      await until("all three reports are collected", async () => (await awaitResults())[0][2] === 3);

      for (const role of rotating) {
        const settings = path.join(folderOf(`new-${role}`), `${role}.toml`);
        fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace(/^predecessor.*/m, ""));
      }
      await upgrade(() => ({}));
      assert.deepEqual(await awaitResults(), [["mine", "H100", 3]]);
      assert.equal(await submit(), task.id);
    }));

  test("a pod refuses a wrong Secret, state in a Secret, a second database, and a Secret under a new name", () =>
    withFleet(["aggregator", "relay", "collector"], ["--admission", "open"], async ({ cluster, folderOf }) => {
      const folder = folderOf("aggregator");
      const podWith = (from, ordinal) => {
        cluster.createSecret("aggregator", from);
        return cluster.podOf(workloadOf("aggregator"), ordinal);
      };
      assertFails(await podWith(folderOf("relay")).prepare(), /the Secret aggregator has no aggregator.toml/);
      for (const name of ["aggregator.db", "aggregator.db-wal", "aggregator.released"]) {
        fs.writeFileSync(path.join(folder, name), "");
        assertFails(await podWith(folder).prepare(), new RegExp(`holds ${name}, which is state`));
        fs.rmSync(path.join(folder, name));
      }
      for (const ordinal of [1, 10]) assertFails(await podWith(folder, ordinal).prepare(), /a second aggregator would have a database of its own/);
      const settings = path.join(folder, "aggregator.toml");
      fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace(/^database.*/m, 'database = "postgresql://penrose@127.0.0.1/penrose"'));
      assert.equal((await podWith(folder, 1).prepare()).status, 0);

      fs.rmSync(path.join(folder, "metrics.token"));
      const later = podWith(folder, 1);
      assert.equal((await later.prepare()).status, 0);
      assert.deepEqual(fs.readdirSync(path.join(later.volumes.state.folder, "aggregator")).sort(), fs.readdirSync(folder).sort());

      cluster.createSecret("renamed", folder);
      cluster.apply(await render({ aggregator: { secret: "renamed" } }));
      assertFails(await cluster.podOf(workloadOf("aggregator"), 1).prepare(), /has the state of the Secret aggregator; keep that name/);
    }));

  test("the agent traces pods with and without host paths, and its report outlasts its pod", needsStandins, () =>
    withFleet(["aggregator", "relay", "collector"], ["--admission", "open", "--min-cohort", "1"], async ({ fleet, machine, cluster, startAll, awaitResults }) => {
      await startAll();
      fs.appendFileSync(fleet.file("agent/agent.toml"), Object.entries(EAGER).map((entry) => `${entry.join(" = ")}\n`).join(""));
      cluster.createSecret("agent", fleet.file("agent"));
      cluster.apply(await render({ agent: { secret: "agent", tracedNamespaces: ["ml"] } }));
      cluster.env = { LD_LIBRARY_PATH: "/host/build/standin", STANDIN_NVML: "/shared/nvml", CUDA_MPS_PIPE_DIRECTORY: "/shared", PENROSE_WAIT_MS: "30000" };
      const agent = new Agent(fleet, machine);
      const startAgent = async () => {
        const pod = await cluster.podOf(workloadOf("agent")).start();
        agent.run = (...args) => pod.exec("penrose", "agent", ...args);
        await until("the agent listens", () => {
          assert.equal(pod.child.exitCode, null, pod.log);
          return pod.log.includes("listening on");
        });
        return pod;
      };
      const first = await startAgent();
      const work = ["/host/build/standin/standin_host", `/shared/${path.basename(machine.replay(loopOf(["gemm", "softmax", "add"])))}`];
      try {
        for (const { spec } of tracedPods()) {
          const pod = cluster.createPod("training", { ...spec, securityContext: { runAsUser: 64001 } });
          const [file, ...args] = pod.commandLine(pod.container, work);
          const job = machine.launch(0, args, { PATH: "/usr/sbin:/usr/bin", LD_LIBRARY_PATH: "" }, file);
          await until("the pod is traced", async () => {
            if (job.exitCode !== null) assert.fail((await job.ended).stderr);
            return parsed(await agent.run("status", "--json")).processes?.some((p) => p.pid === job.pid && p.uid === 64001 && p.windows >= 5 && p.kernels > 0);
          });
        }
        assert.equal(await first.stop(), 0, first.log);
      } finally {
        await machine.endAll();
      }
      await startAgent();
      const [sent] = await agent.finishDay();
      assert.equal(sent.kind, "traced");
      fleet.passDays(0.529);
      assert.deepEqual((await awaitResults()).map(([, , reports]) => reports), [1]);
    }));
});
