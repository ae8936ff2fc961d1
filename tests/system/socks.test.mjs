// What the agent asks of Tor, against a stand-in for its SOCKS port. tests/tor has the real one.
import assert from "node:assert/strict";
import { once } from "node:events";
import net from "node:net";
import test from "node:test";

import { Fleet, assertFails, run, summary } from "./harness.mjs";

async function socksProxy(port) {
  const streams = [];
  const server = net.createServer(async (client) => {
    const exchange = async (answer) => {
      const [message] = await once(client, "data");
      if (answer) client.write(Buffer.from(answer));
      return message;
    };
    await exchange([5, 2]);
    const credentials = (await exchange([1, 0])).toString("hex");
    const request = await exchange();
    streams.push({ credentials, byName: request[3] === 3, host: request.toString("latin1", 5, request.length - 2) });
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    const upstream = net.connect(port, "127.0.0.1");
    client.on("error", () => upstream.destroy()).pipe(upstream).on("error", () => client.destroy()).pipe(client);
  }).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, streams };
}

test("each report has its own credentials and an unresolved name, and nothing goes round the proxy", () =>
  Fleet.running(["--min-cohort", "1", "--layout", "compact"], async (fleet) => {
    const tapped = await fleet.tap("relay");
    const { port } = fleet.servers.aggregator;
    const { server, streams } = await socksProxy(port);
    fleet.useTor(server.address().port, `localhost:${port}`);
    const trace = fleet.trace("a.json", ["sgemm"]);
    const submit = (...traces) => run(["submit", ...traces], { env: { ...fleet.env, no_proxy: "*", NO_PROXY: "*" } });
    assert.equal((await submit(trace, trace, trace)).status, 0);
    assert.deepEqual(streams.map(({ byName, host }) => [byName, host]), Array(3).fill([true, "localhost"]));
    assert.equal(new Set(streams.map((stream) => stream.credentials)).size, 3);

    server.close();
    assertFails(await submit(trace), /cannot reach .* through Tor at 127\.0\.0\.1:\d+/);
    assert.deepEqual(tapped.requests(), []);
    assert.deepEqual(summary(await fleet.closePeriod()), [["other", "any", 3]]);
  }));
