// The versions of what the program stores and sends.
import fs from "node:fs";
import path from "node:path";

import { root, run } from "../system/harness.mjs";
import { filesIn } from "./scene.mjs";

// These two hold NVIDIA's versions, and that of the probe's channel, which only joins equals.
const OTHERS_ROOMS = /^capture\//;
const PATTERNS = [
  [/\bk(\w+)Version = (\d+);/g, (room, [, name, version]) => `${room}: ${name} ${version}`],
  [/\b(?:db::Schema|storage::Format) k(\w+)/g, (room, [, name]) => `${room}: ${name}`],
  [/\bLayout\("(\w+)", (\d+),/g, (room, [, name, version]) => `layout ${name} ${version}`],
  [/"(penrose-[a-z-]+ \d+) /g, (room, [, start]) => start],
];

export const programVersion = async () => /[\d.]+/.exec((await run(["--version"])).stdout)[0];

/** Every format's version and every kind of database that the source declares. */
export function declaredMarkers() {
  const source = path.join(root, "src");
  const names = filesIn(source).filter((name) => /(?<!_test)\.(cc|h)$/.test(name) && !OTHERS_ROOMS.test(name));
  return names.flatMap((name) => {
    const text = fs.readFileSync(path.join(source, name), "utf8");
    return PATTERNS.flatMap(([pattern, describe]) => [...text.matchAll(pattern)].map((match) => describe(path.basename(path.dirname(name)), match)));
  }).sort();
}

/** An SQLite file's application id and schema version, from its header. */
export const schemaOf = (database) => `${database.toString("latin1", 68, 72)} ${database.readUInt32BE(60)}`;
