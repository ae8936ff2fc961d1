// Opens a page in headless Firefox, through geckodriver's WebDriver protocol.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";

import { newFolder, root } from "./harness.mjs";

const driver = path.join(root, "build/geckodriver/bin/geckodriver");
export const needsFirefox = { skip: !fs.existsSync(driver) && "there is no geckodriver in build/" };

/** Gives `body` a function that runs a script in the page, which calls `done` with its result, and one that opens another page. */
export async function inFirefox(url, body) {
  const home = newFolder();
  const child = spawn(driver, ["--port", "0", "--websocket-port", "0", "--profile-root", home], { env: { ...process.env, HOME: home }, stdio: ["ignore", "pipe", "ignore"] });
  const closed = once(child, "close");
  const [line] = await once(readline.createInterface(child.stdout), "line");
  const call = async (method, target, parameters) => {
    const response = await fetch(`http://${/Listening on (\S+)/.exec(line)[1]}/session${target}`, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(parameters) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(value.message);
    return value;
  };
  let session = null;
  try {
    // Without names, it reaches nothing outside.
    const options = { args: ["-headless"], prefs: { "network.dns.disabled": true } };
    session = `/${(await call("POST", "", { capabilities: { alwaysMatch: { "moz:firefoxOptions": options } } })).sessionId}`;
    const open = (address) => call("POST", `${session}/url`, { url: address });
    await open(url);
    await body((script, ...args) => call("POST", `${session}/execute/async`, { script: `const done = [...arguments].at(-1); ${script}`, args }), open);
  } finally {
    if (session) await call("DELETE", session);
    child.kill();
    await closed;
  }
}
