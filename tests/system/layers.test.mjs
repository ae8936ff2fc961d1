import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { execute, newFolder, root } from "./harness.mjs";

const check = (folder) => execute("python3", [path.join(root, "scripts/check_layers.py"), folder]);

test("the layering check passes the sources and catches each kind of fault", async () => {
  assert.equal((await check(path.join(root, "src"))).status, 0);
  const faults = [
    ["base/text.cc", '"trace/event.h"', /base may not import trace/],
    ["relay/relay.cc", "<agent/reporter.h>", /relay may not import agent/],
    ["privacy/cohorts.cc", '"db/sqlite.h"', /privacy does no I\/O/],
    ["relay/relay.h", "<boost/asio.hpp>", /only net may include/],
    ["protocol/task.cc", '"crypto/paillier_private_key.h"', /aggregator must not reach crypto\/paillier_private_key.h/],
    ["profile/fingerprint.cc", '"trace/reader.h"', /aggregator must not reach trace\/reader.h/],
  ];
  for (const [file, include, complaint] of faults) {
    const copy = newFolder();
    fs.cpSync(path.join(root, "src"), copy, { recursive: true });
    fs.appendFileSync(path.join(copy, file), `#include ${include}\n`);
    const result = await check(copy);
    assert.equal(result.status, 1);
    assert.match(result.stderr, complaint);
  }
});
