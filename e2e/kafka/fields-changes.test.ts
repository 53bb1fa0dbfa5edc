import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/vitest.ts';

test('a changed expression begins its previous values anew, and windows agree', async ({ rig }) => {
  const source = rig.file('in.csv', 'id,b\na,450\na,460\n');
  const fileWith = (scaled) => {
    const read = { key: 'id', compute: { scaled, rise: 'scaled - previous(scaled)' }, value: 'rise' };
    const outputs = { all: { takes: ['low', 'high'], shape: '{rise}', to: [{ file: 'out' }] } };
    return rig.file(
      'p.yaml',
      JSON.stringify({ source: { file: source, follow: true }, read, rule: { threshold: 5 }, outputs }),
    );
  };
  const first = await rig.start(['run', fileWith('b'), '--state', 'state']);
  await first.waitFor(({ totals }) => totals.in === 2);
  await first.stop();

  appendFileSync(source, 'a,470\na,471\n');
  const app = await rig.start(['run', fileWith('b * 1000'), '--state', 'state', '--resume']);
  const { totals } = await app.waitFor(({ totals }) => totals.in === 4);
  expect(readFileSync(join(rig.folder, 'out'), 'utf8')).toBe('0\n10\n0\n1000\n');
  expect(await app.call('POST', 'preview', { all: true })).toMatchObject({ ...totals, covered: { firsts: 2 } });
});

test('a field that an empty topic turns out to lack shows in the status', async ({ rig }) => {
  const topic = await rig.topic('orders');
  const app = await rig.start(['run', '--topic', topic, '--value', 'price', '--threshold', 1, '--where', 'quty > 1']);
  await app.waitFor(({ state }) => state === 'running');
  await rig.judge.send(topic, ['{"price":2,"qty":3}', '{"price":4,"qty":5}']);
  const { warnings } = await app.waitFor(({ warnings }) => warnings.length > 0);
  expect(warnings).toEqual([{ code: 'settings_mismatch', message: expect.stringContaining('Did you mean qty?') }]);
});

test('a replayed file that is delivered has windows', async ({ rig }) => {
  const source = { file: rig.file('in.csv', 'id,time,value\na,1700000000,1\na,1700000001,9\n'), speed: 1000 };
  const outputs = { high: { takes: 'high', to: [{ file: 'out' }] } };
  const app = await rig.start(['run', rig.file('p.yaml', JSON.stringify({ source, rule: { threshold: 5 }, outputs }))]);
  const { totals } = await app.waitFor(({ totals }) => totals.in === 2);
  expect(await app.call('POST', 'preview', {})).toMatchObject(totals);
});
