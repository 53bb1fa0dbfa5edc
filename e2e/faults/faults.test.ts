import { expect, test } from '../support/vitest.ts';
import { NO_FLAWS } from './audit.ts';
import { FAULTS } from './faults.ts';
import { setStage } from './stage.ts';
import { runTrial } from './trial.ts';
import { RULE } from './watches.ts';

test('every kind of fault leaves outputs, events, totals and cut-overs exact', { timeout: 600_000 }, async ({
  rig,
}) => {
  const seed = 1;
  const happened = new Set();
  const stage = await setStage(rig, seed);
  const verdict = await runTrial(stage, { faults: FAULTS.length, seed }, (fault) => happened.add(fault));

  expect(happened).toEqual(new Set(FAULTS));
  expect(verdict.flaws).toEqual(NO_FLAWS);
  expect(verdict.totals.in).toBeGreaterThan(0);
  expect(verdict.rising).toBeGreaterThan(0);
  expect(Object.keys(verdict.events).sort()).toEqual(RULE.watch.map(({ name }) => name).sort());
});
