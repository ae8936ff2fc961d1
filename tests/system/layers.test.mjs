import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { execute, newFolder, root } from "./harness.mjs";

const check = (folder) => execute("python3", [path.join(root, "scripts/check_layers.py"), folder]);

test("the layering check passes the sources and catches each kind of fault", async () => {
  assert.equal((await check(path.join(root, "src"))).status, 0);
  const faults = [
    ["common/base/text.cc", '"trace/model/event.h"', /base may not import trace/],
    ["fleet/roles/relay/relay.cc", "<fleet/roles/agent/reporter.h>", /relay may not import fleet\/roles\/agent/],
    ["fleet/privacy/cohorts.cc", '"common/db/sqlite.h"', /privacy does no I\/O/],
    ["fleet/roles/relay/relay.h", "<boost/asio.hpp>", /only common\/net may include/],
    ["fleet/protocol/task.cc", '"fleet/schemes/private_key.h"', /aggregator must not reach fleet\/schemes\/private_key.h/],
    ["fleet/schemes/paillier/scheme.cc", '"fleet/schemes/paillier/private_key.h"', /issuer must not reach fleet\/schemes\/paillier\/private_key.h/],
    ["fleet/roles/helper/helper.cc", '"fleet/schemes/private_key.h"', /helper must not reach fleet\/schemes\/private_key.h/],
    ["fleet/roles/relay/relay.cc", '"fleet/schemes/private_key.h"', /relay must not reach fleet\/schemes\/private_key.h/],
    ["fleet/roles/agent/reporter.cc", '"fleet/schemes/paillier/encryptor.h"', /only fleet\/schemes may import/],
    ["fleet/schemes/other/decrypt.h", "<vector>", /other must keep decryption in private_key.h/],
    ["fleet/profile/fingerprint.cc", '"trace/importers/reader.h"', /aggregator must not reach trace\/importers\/reader.h/],
    ["capture/probe/link.cc", '"common/base/text.h"', /probe must not reach common\/base\/text.h/],
  ];
  for (const [file, include, complaint] of faults) {
    const copy = newFolder();
    fs.cpSync(path.join(root, "src"), copy, { recursive: true });
    fs.mkdirSync(path.dirname(path.join(copy, file)), { recursive: true });
    fs.appendFileSync(path.join(copy, file), `#include ${include}\n`);
    const result = await check(copy);
    assert.equal(result.status, 1);
    assert.match(result.stderr, complaint);
  }
});
