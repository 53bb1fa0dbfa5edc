import { expect, test } from 'vitest';
import { DEMOS } from '../../commands/demo/pipelines.ts';
import { Computer } from '../../model/compute.ts';
import { Formulas } from '../../model/formulas.ts';
import { KeyTable } from '../../model/key-table.ts';
import { CompiledRule, route } from '../../model/route.ts';
import { inputsOf } from '../../model/watch-inputs.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { LiveEpisodes } from '../../worker/watch/live.ts';
import { openSource } from '../index.ts';
import { faultsOf } from './plant-faults.ts';

const [MINUTE_MS, STEPS_AN_HOUR, PAST_HOURS] = [60_000, 18_000, 25];
const START = Date.UTC(2026, 2, 1, 9, 13);
const PAST_END = START + PAST_HOURS * 60 * MINUTE_MS;
const plan = planOf(checkPipeline({ ...DEMOS.plant, name: 'plant', source: { generator: 'plant' } }, '.'));
const inputs = inputsOf(plan.rule);

/** The watches that each fault trips. */
const WATCHES = {
  overheats: ['overheating', 'too-warm'],
  silent: ['silent'],
  compressor: ['too-warm'],
  stuck: ['stuck'],
  humid: ['humid'],
  door: ['door'],
  battery: ['battery'],
  'too-cold': ['too-cold'],
  freezes: ['too-cold'],
};

async function* batches(from, to) {
  const { source } = await openSource(plan, plan.read, undefined, inputs);
  const options = { until: new Map([[0, to]]), signal: new AbortController().signal };
  yield* source.read(new Map([[0, { position: from, mark: String(START) }]]), options);
}

test('the mark gives the same readings again from any step', async () => {
  const textOf = async (from, to) => {
    let text = '';
    for await (const { data } of batches(from, to)) text += data.bytes.toString('utf8', 0, data.size);
    return text;
  };
  expect((await textOf(440_000, 449_001)) + (await textOf(449_001, 450_000))).toBe(await textOf(440_000, 450_000));
});

test('five alarms are open at the start, every fault raises its own, and nothing else raises any', async () => {
  const formulas = new Formulas({ ...plan, inputs });
  const computer = new Computer(formulas);
  const state = computer.newState();
  const rule = new CompiledRule(plan.rule, new KeyTable());
  const live = new LiveEpisodes({ name: 'plant', formulas, bands: plan.rule.bands, total: 1, emitsEvents: true });
  const events = [];
  const follow = async (fromHour, toHour) => {
    for await (const batch of batches(fromHour * STEPS_AN_HOUR, toHour * STEPS_AN_HOUR)) {
      computer.run(batch, state);
      rule.identify(batch);
      route(batch, rule);
      const { length = 0, data, start, end } = live.track(batch, rule, 1) ?? {};
      for (let row = 0; row < length; row++) events.push(JSON.parse(data.bytes.toString('utf8', start[row], end[row])));
    }
  };

  await follow(0, PAST_HOURS);
  expect(
    live
      .alarms()
      .map(({ key, watch }) => `${key} ${watch}`)
      .sort(),
  ).toEqual(['ch-021 humid', 'fz-017 too-warm', 'fz-063 silent', 'fz-088 stuck', 'pump-012 overheating']);
  const lately = events.filter(({ reason, start }) => reason && start > PAST_END - 12 * 60 * MINUTE_MS);
  expect(lately.length).toBeGreaterThan(3);

  events.length = 0;
  await follow(PAST_HOURS, PAST_HOURS + 24);
  const raised = events.map(({ key, group, watch, start }) => {
    const fault = faultsOf(group, Number(key.split('-')[1]), 1)((start - PAST_END) / MINUTE_MS);
    return `${fault?.name ?? key} ${watch}`;
  });
  const expected = Object.entries(WATCHES).flatMap(([fault, watches]) => watches.map((watch) => `${fault} ${watch}`));
  expect(new Set(raised)).toEqual(new Set(expected));
});
