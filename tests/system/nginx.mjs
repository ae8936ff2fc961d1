// Runs a recipe of deploy/ in the real nginx.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";

import { newFolder, root } from "./harness.mjs";
import { until } from "./standin.mjs";

const nginx = [path.join(root, "build/nginx/usr/sbin/nginx"), "/usr/sbin/nginx"].find((file) => fs.existsSync(file));

/** As the fleet's server "nginx", with the certificate of `role`. `adapt` changes the recipe's addresses and paths. Returns the port. */
export async function startNginx(fleet, role, recipe, adapt) {
  assert.ok(nginx, "this test needs nginx, which ./dev test unpacks");
  const probe = net.createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const folder = newFolder();
  const site = adapt(fs.readFileSync(path.join(root, "deploy", recipe), "utf8")).replace(/listen \d+/, `listen 127.0.0.1:${port}`);
  const buffers = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder};`).join(" ");
  fs.writeFileSync(`${folder}/conf`, `daemon off; master_process off; pid pid; events {} http { access_log off; ${buffers}\n${site} }`);
  const child = spawn(nginx, ["-e", "stderr", "-p", folder, "-c", "conf"], { stdio: "inherit" });
  fleet.servers.nginx = { role, child, closed: once(child, "close"), port };
  await until("nginx answers", () => fleet.request("nginx", "GET", "/").catch(() => false));
  return port;
}
