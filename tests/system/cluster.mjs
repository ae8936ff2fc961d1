// A stand-in for a Kubernetes node. It runs a pod's containers as a kubelet would: with their commands,
// variables, user, capabilities and mounts, in a read-only root. All pods share one private loopback.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { execute, newFolder, program } from "./harness.mjs";
import { until } from "./standin.mjs";

const build = path.resolve(program, "../..");
const PATH = "/usr/sbin:/usr/bin";
// As in deploy/Containerfile.
const IMAGE = { entrypoint: ["penrose"], user: 10001, env: { PATH, PENROSE_DIR: "/etc/penrose" } };

// Takes the root; then a source, a target and ro or rw for each mount; then -- and the command.
const ENTER = `root=$1; shift
mount --bind -o ro "$root" "$root"
mount --rbind /proc "$root/proc"
mount --rbind /dev "$root/dev"
mount -t tmpfs shm "$root/dev/shm"
while [ "$1" != -- ]; do mount --bind -o "$3" "$1" "$root$2"; shift 3; done
shift; exec chroot "$root" "$@"`;

export const needsContainers = {
  skip: spawnSync("unshare", ["--mount", "--net", "setpriv", `--reuid=${IMAGE.user}`, "env", program, "--version"]).status !== 0 &&
    "this needs root, namespaces, and a build that other users can run",
};

function folderWith(mode, group = 0, folder = newFolder()) {
  fs.mkdirSync(folder, { recursive: true });
  fs.chownSync(folder, 0, group);
  fs.chmodSync(folder, mode);
  return folder;
}

/** This machine's /usr, with the build where the .deb would put it. */
function makeImage() {
  const image = folderWith(0o755);
  for (const name of ["dev", "proc", "etc", "usr", "usr/bin", "usr/lib"]) folderWith(0o755, 0, path.join(image, name));
  const links = { "usr/bin/penrose": "/host/build/bin/penrose", "usr/lib/penrose": "/host/build/lib/penrose" };
  for (const name of ["bin", "lib", "lib64"]) links[name] = `usr/${name}`;
  for (const folder of ["usr", "usr/bin", "usr/lib"]) {
    for (const name of fs.readdirSync(`/${folder}`)) links[`${folder}/${name}`] ??= `/host/${folder}/${name}`;
  }
  for (const [name, target] of Object.entries(links)) {
    if (name !== "usr/bin" && name !== "usr/lib") fs.symlinkSync(target, path.join(image, name));
  }
  fs.writeFileSync(path.join(image, "etc/passwd"), `penrose:x:${IMAGE.user}:${IMAGE.user}::/var/lib/penrose:/usr/sbin/nologin\n`);
  fs.writeFileSync(path.join(image, "etc/group"), `penrose:x:${IMAGE.user}:\n`);
  return image;
}

class Pod {
  log = "";

  /** `volumes` has the folder of each, and whether it is read-only. */
  constructor(cluster, name, spec, volumes) { Object.assign(this, { cluster, name, spec, volumes, container: spec.containers[0] }); }

  /** The command line that starts the container, or runs `words` in it. */
  commandLine(container = this.container, words = undefined) {
    const security = { ...this.spec.securityContext, ...container.securityContext };
    const user = security.runAsUser ?? IMAGE.user;
    assert.ok(user !== 0 || !security.runAsNonRoot, `${container.name} may not run as root`);
    const fields = { "metadata.name": this.name };
    const env = Object.fromEntries((container.env ?? []).map(({ name, value, valueFrom }) => [name, value ?? fields[valueFrom.fieldRef.fieldPath]]));
    const expand = (word) => word.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? env[name] ?? whole : "$"));
    words ??= [...container.command ?? IMAGE.entrypoint, ...container.args ?? []].map(expand);
    const mounts = [["/usr", "/host/usr", "ro"], [build, "/host/build", "ro"], [this.cluster.shared, "/shared", "rw"],
      ...container.volumeMounts.map(({ name, mountPath, readOnly }) =>
        [this.volumes[name].folder, mountPath, readOnly || this.volumes[name].readOnly ? "ro" : "rw"])];
    for (const [, target] of mounts) fs.mkdirSync(path.join(this.cluster.image, target), { recursive: true });
    const capabilities = ["-all", ...(security.capabilities?.add ?? []).map((name) => `+${name.toLowerCase()}`)];
    const variables = { ...IMAGE.env, ...this.cluster.env, ...(words[0] === "penrose" && this.cluster.clock), ...env };
    return [...this.cluster.inNetwork, "unshare", "--mount", "sh", "-ec", ENTER, "sh", this.cluster.image, ...mounts.flat(), "--",
      "setpriv", `--reuid=${user}`, `--regid=${security.runAsGroup ?? user}`, `--groups=${security.fsGroup ?? user}`,
      "--no-new-privs", "--inh-caps=-all", `--bounding-set=${capabilities}`,
      "env", "-i", ...Object.entries(variables).map((entry) => entry.join("=")), ...words];
  }

  #run([file, ...args]) { return execute(file, args, { env: { PATH } }); }

  exec(...words) { return this.#run(this.commandLine(this.container, words)); }

  /** Runs the init container, if there is one. */
  async prepare() {
    const [first, ...more] = this.spec.initContainers ?? [];
    assert.deepEqual(more, []);
    return first ? this.#run(this.commandLine(first)) : { status: 0 };
  }

  async start() {
    const { status, stderr } = await this.prepare();
    assert.equal(status, 0, stderr);
    const [file, ...args] = this.commandLine();
    this.child = spawn(file, args, { env: { PATH }, stdio: ["ignore", "ignore", "pipe"] });
    this.closed = once(this.child, "close");
    this.child.stderr.on("data", (data) => (this.log += data));
    if (this.container.startupProbe) await this.awaitProbe("startupProbe");
    return this;
  }

  portNamed(name) { return this.container.ports.find((port) => port.name === name).containerPort; }

  awaitProbe(kind) {
    const { scheme, port, path: target } = this.container[kind].httpGet;
    // Not at 127.0.0.1, so that a server which listens only there fails. A kubelet checks no certificate.
    const url = `${scheme.toLowerCase()}://127.0.0.2:${this.portNamed(port)}${target}`;
    return until(`${this.name} passes its ${kind}`, async () => {
      assert.equal(this.child.exitCode, null, this.log);
      return (await this.#run([...this.cluster.inNetwork, "curl", "--fail", "--insecure", "--max-time", "60", url])).status === 0;
    });
  }

  /** Returns the exit status. */
  async stop(signal = "SIGTERM") {
    this.child?.kill(signal);
    return (await this.closed)?.[0];
  }
}

export class Cluster {
  image = makeImage();
  node = newFolder();
  /** For every container, as a runtime may add them. */
  env = {};
  #objects = new Map();
  #secrets = new Map();
  #claims = new Map();
  #pods = [];

  /** Every container has `shared` at /shared. It holds the file `clock`, by which `fleet` keeps time. */
  static async running(fleet, shared, body) {
    const network = spawn("unshare", ["--net", "sh", "-ec", "ip link set lo up; echo up; exec cat"], { env: { PATH } });
    const closed = once(network, "close");
    const cluster = Object.assign(new Cluster(), {
      shared: folderWith(0o777, 0, shared),
      inNetwork: ["nsenter", `--net=/proc/${network.pid}/ns/net`],
      clock: {
        ...Object.fromEntries(Object.entries(fleet.env).filter(([name]) => /^(FAKETIME_|LD_PRELOAD$)/.test(name))),
        FAKETIME_TIMESTAMP_FILE: "/shared/clock",
      },
    });
    try {
      assert.equal(String(await Promise.race([once(network.stdout, "data"), closed])), "up\n");
      await body(cluster);
    } finally {
      await Promise.all(cluster.#pods.map((pod) => pod.stop()));
      network.stdin.end();
      await closed;
    }
  }

  /** As `kubectl create secret generic NAME --from-file=FOLDER`. */
  createSecret(name, folder) {
    const files = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
    this.#secrets.set(name, files.map((file) => [file.name, fs.readFileSync(path.join(folder, file.name))]));
  }

  apply(objects) {
    for (const object of objects) this.#objects.set(`${object.kind}/${object.metadata.name}`, object);
    const services = [...this.#objects.values()].filter(({ kind }) => kind === "Service");
    fs.writeFileSync(path.join(this.image, "etc/hosts"),
      services.map(({ metadata }) => `127.0.0.2 ${metadata.name}.${metadata.namespace}.svc\n`).join(""));
  }

  get(name) { return this.#objects.get(name) ?? assert.fail(`there is no ${name}`); }

  #mount({ secret, emptyDir, hostPath, persistentVolumeClaim }, group) {
    if (emptyDir) return { folder: folderWith(0o777, group) };
    if (hostPath) {
      const folder = path.join(this.node, hostPath.path);
      return { folder: fs.existsSync(folder) ? folder : folderWith(0o755, 0, folder) };
    }
    if (persistentVolumeClaim) {
      const claim = this.get(`PersistentVolumeClaim/${persistentVolumeClaim.claimName}`);
      const { hostPath, claimRef } = this.get(`PersistentVolume/${claim.spec.volumeName}`).spec;
      assert.deepEqual(claimRef, { namespace: claim.metadata.namespace, name: claim.metadata.name });
      return { ...this.#mount({ hostPath }), readOnly: persistentVolumeClaim.readOnly };
    }
    // A Secret's files are links into a hidden folder.
    const folder = folderWith(0o755, group);
    const data = folderWith(0o755, group, path.join(folder, "..data"));
    for (const [name, content] of this.#secrets.get(secret.secretName)) {
      fs.writeFileSync(path.join(data, name), content, { mode: secret.defaultMode });
      fs.chownSync(path.join(data, name), 0, group);
      fs.symlinkSync(`..data/${name}`, path.join(folder, name));
    }
    return { folder, readOnly: true };
  }

  /** A new pod, not yet started. Its claimed volumes are those of any earlier pod of that name. */
  createPod(name, spec, claimTemplates = []) {
    const group = spec.securityContext?.fsGroup ?? 0;
    const volumes = Object.fromEntries(spec.volumes.map((volume) => [volume.name, this.#mount(volume, group)]));
    for (const { metadata } of claimTemplates) {
      const claim = `${metadata.name}-${name}`;
      if (!this.#claims.has(claim)) this.#claims.set(claim, folderWith(0o2775, group));
      volumes[metadata.name] = { folder: this.#claims.get(claim) };
    }
    this.#pods.push(new Pod(this, name, spec, volumes));
    return this.#pods.at(-1);
  }

  podOf(workload, ordinal = 0) {
    const { metadata, spec } = this.get(workload);
    return this.createPod(`${metadata.name}-${ordinal}`, spec.template.spec, spec.volumeClaimTemplates);
  }
}
