// Reports through a private Tor network: five authorities that are also its relays and exits, and a
// client. `./dev tor-check` runs this in a network namespace that has only loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import test from "node:test";

import { Fleet, assertFails, newFolder, summary } from "../system/harness.mjs";
import { until } from "../system/standin.mjs";

assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "this must run where there is only loopback");

const SOCKS_PORT = 9050;
const CONTROL_PORT = 9051;
const EMPTY = path.join(newFolder(), "empty");
fs.writeFileSync(EMPTY, "");
const OWN_CONFIGURATION = ["--defaults-torrc", EMPTY, "-f"];

function newAuthority(number) {
  const folder = newFolder();
  const keys = path.join(folder, "keys");
  fs.mkdirSync(keys, { mode: 0o700 });
  const [name, orPort, dirPort] = [`authority${number}`, 5000 + number, 7000 + number];
  execFileSync("tor-gencert", ["--create-identity-key", "--passphrase-fd", "0", "-a", `127.0.0.1:${dirPort}`], { cwd: keys, input: "\n", stdio: "pipe" });
  const [, v3] = /^fingerprint (\w+)/m.exec(fs.readFileSync(path.join(keys, "authority_certificate"), "utf8"));
  execFileSync("tor", [...OWN_CONFIGURATION, EMPTY, "--list-fingerprint", "--DisableNetwork", "1", "--DataDirectory", folder, "--ORPort", orPort, "--Nickname", name]);
  const fingerprint = fs.readFileSync(path.join(folder, "fingerprint"), "utf8").trim().split(" ")[1];
  return {
    folder,
    line: `DirAuthority ${name} orport=${orPort} no-v2 v3ident=${v3} 127.0.0.1:${dirPort} ${fingerprint}`,
    settings: [
      `Nickname ${name}`, `ORPort 127.0.0.1:${orPort}`, `DirPort 127.0.0.1:${dirPort}`, "SocksPort 0", "Address 127.0.0.1",
      "AuthoritativeDirectory 1", "V3AuthoritativeDirectory 1", "AssumeReachable 1", "ContactInfo none",
      "ExitRelay 1", "ExitPolicy accept *:*", "ServerDNSDetectHijacking 0", "ServerDNSAllowBrokenConfig 1",
      "TestingDirAuthVoteExit *", "TestingDirAuthVoteGuard *",
      "V3AuthVotingInterval 20", "V3AuthVoteDelay 4", "V3AuthDistDelay 4",
      "TestingV3AuthInitialVotingInterval 20", "TestingV3AuthInitialVoteDelay 4", "TestingV3AuthInitialDistDelay 4",
    ],
  };
}

function startTor({ folder, settings }, authorities) {
  const file = path.join(folder, "torrc");
  fs.writeFileSync(file, ["TestingTorNetwork 1", `DataDirectory ${folder}`, "Log notice stdout", "ShutdownWaitLength 0",
    ...authorities.map((authority) => authority.line), ...settings, ""].join("\n"));
  const tor = { child: spawn("tor", [...OWN_CONFIGURATION, file]), log: "" };
  tor.closed = once(tor.child, "close");
  tor.child.stdout.on("data", (data) => (tor.log += data));
  return tor;
}

test("each report takes a circuit of its own, of three hops or more, and none goes when Tor is down", async () => {
  const authorities = [0, 1, 2, 3, 4].map(newAuthority);
  const nodes = authorities.map((authority) => startTor(authority, authorities));
  const client = startTor({ folder: newFolder(), settings: [`SocksPort ${SOCKS_PORT}`, `ControlPort ${CONTROL_PORT}`, "UseMicrodescriptors 0",
    "ConfluxEnabled 0", "VanguardsLiteEnabled 0", "PathsNeededToBuildCircuits 0.9"] }, authorities);
  try {
    await until("the client has a circuit", () => {
      for (const tor of [client, ...nodes]) assert.equal(tor.child.exitCode, null, tor.log);
      return client.log.includes("Bootstrapped 100%");
    }, 240);
    let events = "";
    const control = net.connect(CONTROL_PORT, "127.0.0.1").on("data", (data) => (events += data)).on("error", () => {}).unref();
    control.write("AUTHENTICATE\r\nSETEVENTS STREAM\r\n");

    await Fleet.running(["--admission", "tokens", "--min-cohort", "1", "--layout", "compact"], async (fleet) => {
      await fleet.stop("relay");
      const target = `127.0.0.1:${fleet.servers.aggregator.port}`;
      fleet.useTor(SOCKS_PORT, target);
      const trace = fleet.trace("a.json", ["sgemm"]);
      await fleet.json("submit", trace, trace, trace);
      control.write("GETINFO circuit-status\r\n");
      await until("Tor has listed its circuits", () => events.includes("circuit-status="));
      // The first asks for the token key.
      const circuits = [...events.matchAll(/STREAM \d+ SUCCEEDED (\d+) .*SOCKS_USERNAME="penrose"/g)].map((match) => match[1]);
      assert.equal(new Set(circuits).size, 4, events);
      for (const circuit of circuits) assert.ok(new RegExp(`^${circuit} BUILT (\\S+)`, "m").exec(events)[1].split(",").length >= 3);

      client.child.kill();
      await client.closed;
      assertFails(await fleet.run("submit", trace), /cannot reach .* through Tor/);
      assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 3]]);
    });
  } finally {
    for (const tor of [client, ...nodes]) tor.child.kill("SIGKILL");
  }
});
