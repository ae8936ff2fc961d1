// $PENROSE_FAULTS is the least number of faults for each scheme on each database, and $PENROSE_SEED picks them.
import assert from "node:assert/strict";
import { test } from "node:test";

import { AGGREGATORS, Rig } from "./rig.mjs";
import { TURNS, Trial, seeded, total } from "./trial.mjs";

const SEED = Number(process.env.PENROSE_SEED ?? 1);

for (const [scheme, database] of ["paillier", "prio3"].flatMap((each) => [[each, "SQLite"], [each, "PostgreSQL"]])) {
  test(`under ${scheme} on ${database}, faults lose nothing acknowledged, count nothing twice and release no period or carried sum twice`, async (context) => {
    const rig = await Rig.create(scheme, database === "PostgreSQL", seeded(SEED + 1));
    try {
      await rig.open();
      const trial = new Trial(rig, seeded(SEED));
      await trial.fillCatalog();
      for (let turn = 0; turn < TURNS.length || !trial.isLongEnough; turn += 1) {
        if (turn < TURNS.length) trial.passDaysUntil(TURNS[turn].place);
        await trial.runPeriod(TURNS[turn % TURNS.length]);
      }
      trial.passDaysUntil(0);
      for (const name of AGGREGATORS) await trial.awaitAllReleases(name);
      if (rig.hasHelper) trial.verifyAgreement();
      const periods = [...new Set([...trial.reports.keys(), ...trial.releases.keys()])];
      const counted = (await Promise.all(periods.map((period) => trial.verifyFleetParts(period)))).flat();
      await trial.verifyCollector(counted);
      const released = (await Promise.all(Object.keys(trial.catalog).map((name) => trial.verifyApplicationParts(name, counted)))).flat();
      assert.deepEqual([...new Set(released)].sort(), ["0/0", "0/1", "0/2", "1/1", "1/2", "2/2"]);
      const acknowledged = counted.filter(({ isAcknowledged }) => isAcknowledged).length;
      context.diagnostic(`${total(Object.values(trial.struck))} faults, ${trial.reports.size} periods, ` +
        `${acknowledged} reports acknowledged, ${counted.length - acknowledged} more counted`);
      context.diagnostic(JSON.stringify(trial.struck));
    } finally {
      await rig.close();
    }
  });
}
