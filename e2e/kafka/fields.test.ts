import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/set-up.js';
import { counted, valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';
import { linesIn, linesOf, textOf } from './files.rig.ts';

const START = Date.UTC(2024, 0);

test("a process function sees computed fields and its group's threshold, which a program can change", async ({
  rig,
}) => {
  const orders = ['a,books,10,3', 'b,tools,20,3', 'vip,books,5,1'];
  rig.file('in.csv', textOf(['shop,kind,price,qty', ...orders]));
  rig.file(
    'f.mjs',
    `export default (reading, context) =>
      context.emit([reading.key, reading.field('total'), reading.field('rise'), context.threshold, context.band]);`,
  );
  const settings = {
    name: 'orders',
    source: { file: 'in.csv', follow: true },
    read: {
      key: 'shop',
      time: null,
      group: 'kind',
      compute: { total: 'price * qty', rise: 'price - previous(price)' },
      value: 'total',
    },
    rule: { threshold: 100, groups: { books: 20 }, keys: { vip: 1 } },
    process: 'f.mjs',
    outputs: { main: { main: true, to: [{ file: 'seen' }] } },
  };
  const program = rig.file(
    'program.mjs',
    `import { appendFileSync } from 'node:fs';
    import { setTimeout } from 'node:timers/promises';
    import { start } from '${pathToFileURL(join(ROOT, 'dist/server/index.js'))}';
    const pipeline = await start(${JSON.stringify(settings)});
    const until = async (accept) => { while (!accept(pipeline.status())) await setTimeout(20); };

    await until(({ totals }) => totals.in === 3);
    console.log(JSON.stringify((await pipeline.changeRule({ groups: { tools: 50 } })).groups));
    await until(({ inForce }) => inForce === 2);
    appendFileSync('in.csv', 'a,books,12,3\\nb,tools,19,3\\n');
    await until(({ totals }) => totals.in === 5);
    await pipeline.stop();`,
  );
  expect(await rig.spawn(process.execPath, [program]).output()).toBe('{"tools":50}\n');
  expect(linesIn(join(rig.folder, 'seen')).map((line) => JSON.parse(line))).toEqual([
    ['a', 30, 0, 20, 'high'],
    ['b', 60, 0, 100, 'low'],
    ['vip', 5, 0, 1, 'high'],
    ['a', 36, 2, 100, 'low'],
    ['b', 57, -1, 50, 'high'],
  ]);
});

test('the previous values of a million keys outlast a crash, and a commit writes only those that changed', async ({
  rig,
}) => {
  const [keys, few] = [1_000_000, 10];
  const [name, topic, jumped] = [rig.name('million'), await rig.topic('in'), rig.name('jumped')];
  const pipeline = {
    name,
    source: { kafka: topic },
    read: {
      format: 'csv',
      columns: ['id', 'ts', 'price'],
      key: 'id',
      time: 'ts',
      compute: { rise: 'price - previous(price)' },
      value: 'rise',
      late: '5m',
    },
    rule: { threshold: [0.5, 1.5], bands: ['first', 'stepped', 'jumped'] },
    outputs: { jumped: { takes: 'jumped', to: [{ kafka: jumped }] } },
  };

  // Prices are far apart, so a rise of 1 or 2 can come only from the key's own previous one.
  const prices = Array.from({ length: keys }, (_, key) => key * 10);
  let sent = 0;
  async function send(count, riseOf) {
    const lines = Array.from({ length: count }, (_, key) => {
      prices[key] += riseOf(key);
      return `k${key},${START + sent++},${prices[key]}`;
    });
    await rig.kcat(['-P', '-t', topic, '-z', 'lz4', '-X', 'enable.idempotence=true'], textOf(lines));
    await app.waitFor(counted(sent));
    return lines;
  }
  async function expectSmallCommit() {
    const state = `sidestream.${name}.state`;
    const [from] = await rig.judge.endOffsets(state);
    await send(few, () => 1);
    const sizes = linesOf(await rig.kcat(['-C', '-e', '-t', state, '-o', from, '-f', '%S\n']));
    const bytes = sizes.reduce((sum, size) => sum + Number(size), 0);
    expect(bytes).toBeGreaterThan(0);
    expect(bytes).toBeLessThan(10_000);
  }

  const app = await rig.start(['run', rig.file('million.yaml', JSON.stringify(pipeline))]);
  await send(keys, () => 0);
  await expectSmallCommit();
  await app.restart();
  await expectSmallCommit();

  const jumps = (key) => key % 1000 === 0;
  const lines = await send(keys, (key) => (jumps(key) ? 2 : 1));
  const expected = lines.filter((_, key) => jumps(key));
  const bands = { first: keys, stepped: keys - expected.length + 2 * few, jumped: expected.length };
  expect((await app.status()).totals).toEqual({ in: sent, bands, rejected: 0 });
  expect(valuesOf(await rig.judge.readAtLeast(jumped, expected.length))).toEqual(expected);
  expect((await app.call('POST', 'totals', { all: true })).bands).toEqual(bands);
});
