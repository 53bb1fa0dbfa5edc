import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../support/public-data.ts';
import { valuesOf } from '../support/routing.ts';
import { describe, expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';
import { linesIn, linesOf } from './files.rig.ts';

const ROOT = join(import.meta.dirname, '../..');
const PACKAGE = pathToFileURL(join(ROOT, 'dist/server/index.js'));
const EXAMPLES = join(ROOT, 'docs/examples');

/** Copies the examples out of the project, and gives the arguments that run one with topics of this test's own. */
function example(rig, name) {
  const copy = join(rig.folder, name.replace(/\W/g, '-'));
  cpSync(EXAMPLES, copy, { recursive: true });
  const path = join(copy, name);
  const own = (_, setting, word) => `${setting}${rig.name(word)}`;
  writeFileSync(path, readFileSync(path, 'utf8').replace(/(^name: |kafka: )([\w-]+)/gm, own));
  return { args: ['run', path, '--brokers', rig.brokers, '--no-dashboard'], beside: (file) => join(path, '..', file) };
}

/** What a pipeline prints, from its start until it has printed `count` lines and is stopped. */
async function printed(rig, args, count) {
  const child = rig.sidestream(args);
  await waitFor(() => linesOf(child.stdout).length >= count || !child.isRunning);
  child.signal('SIGTERM');
  return child.output();
}

describe.each(['sensors.yaml', 'code/sensors.yaml'])('%s', (name) => {
  async function expectFlinksBytes(rig, input, expected) {
    const readings = linesIn(input);
    const topic = await rig.topic('sensor');
    await rig.judge.send(topic, readings);
    const { args } = example(rig, name);
    expect(await printed(rig, args, readings.length)).toBe(readFileSync(expected, 'utf8'));
    return { topic, args };
  }

  test('prints the bytes that Flink prints, and goes on where it stopped', async ({ rig }) => {
    const golden = join(import.meta.dirname, 'golden/sensor-edges');
    const { topic, args } = await expectFlinksBytes(rig, `${golden}.txt`, `${golden}.expected`);
    await rig.judge.send(topic, ['sensor_6, 1547718201, 15.4']);
    expect(await printed(rig, args, 1)).toBe('low> (sensor_6,1547718201,15.4)\n');
  });

  test("prints the same for the original program's data", async ({ rig, skip }) => {
    skip(!hasPublicData, NO_PUBLIC_DATA);
    await expectFlinksBytes(rig, publicFile('data/flink_sensor.txt'), publicFile('golden/flink_sensor.expected'));
  });
});

function expectSplitAt50(stocks, beside) {
  expect(stocks).toEqual(
    Array.from({ length: 100 }, (_, n) => expect.stringMatching(`^\\{"name":"stock-${n}","price":\\d\\d?\\}$`)),
  );
  const isLow = (stock) => JSON.parse(stock).price < 50;
  expect(linesIn(beside('result1'))).toEqual(stocks.filter(isLow));
  expect(linesIn(beside('result2'))).toEqual(stocks.filter((stock) => !isLow(stock)));
}

test.for(['stocks.yaml', 'code/stocks.yaml'])(
  '%s sends all to the topic and overwrites a file for each side, and the consumer prints them',
  async (name, { rig }) => {
    const { args, beside } = example(rig, name);
    const stocksInTopic = async () => (await rig.judge.read(rig.name('STOCK'))).map(({ value }) => value);
    writeFileSync(beside('result1'), 'from an earlier run\n');

    await rig.sidestream(args).output();
    expectSplitAt50(await stocksInTopic(), beside);
    await rig.sidestream(args).output();
    const stocks = await stocksInTopic();
    expectSplitAt50(stocks.slice(100), beside);

    const consumed = await printed(rig, example(rig, 'stocks-consumer.yaml').args, 200);
    expect(linesOf(consumed)).toEqual(stocks.map((stock) => `stocks> ${stock}`));
  },
);

test('trades.yaml sends big moves, large orders in euros and late trades to a side output each', async ({ rig }) => {
  const trade = (symbol, minute, price, qty = 1, currency = 'EUR') =>
    JSON.stringify({ symbol, ts: Date.UTC(2024, 0, 1, 9, minute), price, qty, currency });
  const trades = [
    [trade('ACME', 10, 100), 'all'],
    [trade('BOLT', 0, 20), 'all'],
    [trade('ACME', 11, 104), 'all'],
    [trade('ACME', 12, 110), 'all', 'moved'],
    [trade('BOLT', 1, 18, 6000), 'all', 'moved', 'large'],
    [trade('BOLT', 2, 18, 6000, 'USD'), 'all'],
    [trade('ACME', 6, 50, 9000), 'late', 'rejected'],
    [trade('ACME', 7, 51), 'late', 'rejected'],
    [trade('ACME', 13, undefined), 'rejected'],
    // Compared with 110, since a rejected trade never becomes the previous one.
    [trade('ACME', 8, 111, 1000), 'all', 'large'],
    [trade('ACME', 14, 100, 1000), 'all', 'moved'],
    [trade('BOLT', 3, 0), 'all', 'moved'],
    [trade('BOLT', 4, 18), 'all'],
  ];
  await rig.judge.send(
    await rig.topic('trades'),
    trades.map(([value]) => value),
  );
  rig.sidestream(example(rig, 'trades.yaml').args);

  await rig.judge.readAtLeast(rig.name('trades-all'), 10);
  for (const output of ['all', 'moved', 'large', 'late', 'rejected']) {
    const topic = output === 'rejected' ? `${rig.name('trades')}.rejected` : rig.name(`trades-${output}`);
    const expected = trades.filter((row) => row.includes(output)).map(([value]) => value);
    expect(valuesOf(await rig.judge.readAtLeast(topic, expected.length)), output).toEqual(expected);
  }
});

test('a program starts the stocks pipeline itself, and ends with it', async ({ rig }) => {
  const output = await rig.spawn(process.execPath, [join(EXAMPLES, 'code/start.js')]).output();
  const lines = linesOf(output);
  expectSplitAt50(
    lines.slice(0, 100).map((line) => line.replace('all> ', '')),
    (file) => join(rig.folder, file),
  );
  expect(lines[100]).toMatch(/^\{ in: 100, bands: \{ low: \d+, high: \d+ \}, rejected: 0 \}$/);
});

test('a program serves the dashboard, and its process function sees the threshold change', async ({ rig }) => {
  rig.file('f.mjs', 'export default (reading, context) => context.emit(context.threshold);');
  const program = rig.file(
    'program.mjs',
    `import { setTimeout } from 'node:timers/promises';
    import { start } from '${PACKAGE}';
    const outputs = { main: { main: true, to: [{ file: 'seen' }] } };
    const settings = { name: 'p', source: { generator: 'sensors' }, rule: { threshold: 30 }, process: 'f.mjs', outputs };
    const pipeline = await start(settings, { dashboard: { port: 0 } });
    const until = async (accept) => { while (!accept(pipeline.status())) await setTimeout(20); };

    await until(({ totals }) => totals.in > 0);
    await pipeline.changeRule({ threshold: 'hot' }).catch(({ code }) => console.log(code));
    await pipeline.changeRule({ threshold: 25 });
    await until(({ inForce }) => inForce === 2);
    const before = pipeline.status().totals.in;
    await until(({ totals }) => totals.in > before);
    console.log((await (await fetch(pipeline.url + '/api/pipelines/p')).json()).rule.threshold);
    await pipeline.stop();`,
  );
  expect(await rig.spawn(process.execPath, [program]).output()).toBe('invalid_rule\n25\n');
  expect(readFileSync(join(rig.folder, 'seen'), 'utf8')).toMatch(/^(30\n)+(25\n)+$/);
});

test('a program given on the command line can start a pipeline file', async ({ rig }) => {
  rig.file(
    'two.yaml',
    'source: { generator: stocks, count: 2 }\noutputs: { a: { takes: all, shape: "{key}", to: [console] } }',
  );
  const program = `import { start } from '${PACKAGE}'; await (await start('two.yaml')).done;`;
  const output = await rig.spawn(process.execPath, ['--input-type=module', '--eval', program]).output();
  expect(output).toBe('a> stock-0\na> stock-1\n');
});

test('a program given on the command line can answer a preview', async ({ rig }) => {
  const program = `import { start } from '${PACKAGE}';
    const settings = { name: 'p', source: { generator: 'stocks', count: 2 }, rule: { threshold: 50 } };
    const { done, url, stop } = await start(settings, { dashboard: { port: 0 } });
    await done;
    console.log(await (await fetch(url + '/api/pipelines/p/preview', { method: 'POST' })).text());
    await stop();`;
  const output = await rig.spawn(process.execPath, ['--input-type=module', '--eval', program]).output();
  expect(JSON.parse(output)).toMatchObject({ in: 2 });
});

test('a program is refused a cycle and unclear choices, and may change the rule twice at once', async ({ rig }) => {
  for (const name of ['x.csv', 'y.csv']) rig.file(name, 'a,1700000000,35\n');
  const program = `import { start } from '${PACKAGE}';
    const copy = (from, to) => ({ name: from, source: { file: from + '.csv', follow: true }, rule: { threshold: 30 },
      outputs: { all: { takes: 'all', to: [{ file: to + '.csv' }] } } });
    const refusal = (...args) => start(...args).then(() => 'started', ({ kind }) => kind);
    const refusals = [await refusal(copy('x', 'y'), { reset: 'false' }), await refusal(copy('x', 'y'), { reset: true, resume: true })];
    const first = await start(copy('x', 'y'));
    refusals.push(await refusal(copy('y', 'x')));
    while (first.status().inForce === 0) await new Promise(setImmediate);
    const changes = await Promise.all([{ threshold: 1 }, { equal: 'high' }].map(first.changeRule));
    await first.stop();
    refusals.push(await refusal(copy('y', 'x')));
    console.log(JSON.stringify({ refusals, last: changes.find(({ revision }) => revision === 3) }));
    process.exit();`;
  const output = await rig.spawn(process.execPath, ['--input-type=module', '--eval', program]).output();
  expect(JSON.parse(output)).toMatchObject({
    refusals: ['usage', 'usage', 'usage', 'started'],
    last: { threshold: 1, equal: 'high' },
  });
});

test('a program that names itself as the process function is stopped, and told why', async ({ rig }) => {
  const program = rig.file(
    'program.mjs',
    `import { start } from '${PACKAGE}';
    export default () => {};
    await (await start({ name: 'p', source: { generator: 'sensors' }, process: import.meta.url })).done;`,
  );
  expect(await rig.spawn(process.execPath, [program]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('from another module than the process function'),
  });
});

test('a reading that the process function throws on is kept, with the reason, and the rest go on', async ({ rig }) => {
  const topic = await rig.topic('sensor');
  await rig.judge.send(topic, ['a,1,31', 'b,soon,31', 'c,3,29']);
  const { args, beside } = example(rig, 'code/sensors.yaml');
  const strict = `import split from './sensors.ts';
    export default (reading, context) => {
      split(reading, context);
      BigInt(reading.timeText);
    };`;
  writeFileSync(beside('strict.ts'), strict);
  writeFileSync(args[1], readFileSync(args[1], 'utf8').replace('sensors.ts', 'strict.ts'));
  const bad = rig.name('bad');
  writeFileSync(args[1], `  bad: { takes: rejected, to: [{ kafka: ${bad} }] }\n`, { flag: 'a' });
  expect(await printed(rig, args, 2)).toBe('high> SensorReading(a,1,31.0)\nlow> (c,3,29.0)\n');
  const [rejected, ...others] = await rig.judge.read(bad);
  expect([rejected.value, others]).toEqual(['b,soon,31', []]);
  expect(rejected.headers.map(([, value]) => value)).toEqual(
    expect.arrayContaining(['process_failed', expect.stringContaining('soon')]),
  );
});
