import { appendFileSync, readFileSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { folderWith } from '../../base/folder.rig.ts';
import { checkPipeline } from '../../runtime/plan/check.ts';
import { planOf } from '../../runtime/plan/resolve.ts';
import { openSinks } from '../index.ts';
import { recordsOf } from '../records.rig.ts';

let at: ReturnType<typeof folderWith>;
beforeEach(() => {
  at = folderWith();
});

const content = (name = 'out') => readFileSync(at(name), 'utf8');
const toOut = (mode = 'append') => ({ all: { takes: ['readings', 'rejected'], to: [{ file: 'out', mode }] } });

/** With another inode, as a restored file has. */
function replaceWith(text) {
  writeFileSync(at('other'), text);
  renameSync(at('other'), at('out'));
}

/** Drives the sinks as a worker does. `store.saved` is what was last committed. */
async function open(store = {}, outputs = toOut()) {
  const config = checkPipeline({ name: 'p', source: { kafka: 'in' }, brokers: ['b:1'], outputs }, at());
  const sinks = [];
  try {
    for await (const sink of openSinks(planOf(config), { saved: { sinks: store.saved } })) sinks.push(sink);
  } catch (error) {
    await Promise.all(sinks.map((sink) => sink.close()));
    throw error;
  }
  const flush = async (last = false) =>
    Object.assign({}, ...(await Promise.all(sinks.map((sink) => sink.flush(last)))));
  const run = {
    sinks,
    flush,
    send: (batch, records) => sinks.map((sink) => sink.write(batch, records)),
    write: (...texts) => run.send(...recordsOf(...texts.map((text) => [0, text]))),
    async commit(last = false) {
      store.saved = JSON.parse(JSON.stringify(await flush(last)));
      for (const sink of sinks) sink.committed();
    },
    crash: () => Promise.all(sinks.map((sink) => sink.close())),
    stop: () => run.commit(true).finally(run.crash),
  };
  return run;
}

async function start(store?, outputs?) {
  const run = await open(store, outputs);
  await run.commit();
  return run;
}

async function writeAndStop(texts, store?, outputs?) {
  const run = await start(store, outputs);
  run.write(...texts);
  await run.stop();
}

test.each(['append', 'overwrite'])('whatever crashes, a file in %s mode holds what was committed', async (mode) => {
  const step = fc.constantFrom(
    'write',
    'write',
    'commit',
    'crash',
    'crash before commit',
    'crash after commit',
    'stop',
  );
  const property = fc.asyncProperty(fc.array(step, { maxLength: 14, size: 'max' }), async (steps) => {
    writeFileSync(at('out'), 'before\n');
    const store = {};
    let run: Awaited<ReturnType<typeof open>> | undefined;
    let written = 0;
    let committed = 0;
    for (const step of steps) {
      const isOpening = !run;
      run ??= await open(store, toOut(mode));
      if (isOpening && step === 'write') await run.commit();
      if (step === 'write') run.write(`${written++}`);
      if (step === 'commit' || step === 'stop') await run.commit(step === 'stop');
      if (step === 'crash before commit') await run.flush();
      if (step === 'crash after commit') store.saved = await run.flush();
      if (['commit', 'stop', 'crash after commit'].includes(step)) committed = written;
      if (step === 'write' || step === 'commit') continue;
      await run.crash();
      run = undefined;
      written = committed;
      if (!store.saved) expect(content()).toBe('before\n');
    }
    await run?.crash();
    await writeAndStop(['end'], store, toOut(mode));
    const lines = Array.from({ length: committed }, (_, index) => `${index}\n`);
    expect(content()).toBe(`${mode === 'append' ? 'before\n' : ''}${lines.join('')}end\n`);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

describe('a file that someone else changed halts the pipeline, and is left alone', () => {
  test.each([
    ['shrank from 4 to 2 bytes', () => truncateSync(at('out'), 2)],
    ['grew from 4 to 6 bytes', () => appendFileSync(at('out'), 'c\n')],
    ['was replaced or edited', () => writeFileSync(at('out'), 'x\ny\n')],
    ['was replaced', () => replaceWith('x\ny\n')],
    ['was replaced', () => replaceWith('a\n')],
    ['grew from 4 to 6 bytes', () => replaceWith('a\nb\nc\n')],
  ])('between runs: it %s', async (how, change) => {
    const store = {};
    await writeAndStop(['a', 'b'], store);
    change();
    const changed = content();
    await expect(open(store)).rejects.toMatchObject({ kind: 'fatal', message: expect.stringContaining(`${how},`) });
    expect(content()).toBe(changed);
  });

  test.each([
    ['was moved or removed', () => renameSync(at('out'), at('rotated'))],
    ['shrank', () => truncateSync(at('out'))],
    ['grew', () => appendFileSync(at('out'), 'other\n')],
  ])('during a run: it %s', async (how, change) => {
    const run = await start();
    run.write('a');
    await run.commit();
    change();
    run.write('b');
    await expect(run.stop()).rejects.toThrow(how);
  });
});

test('a copy goes on if it holds just what was committed, and is cut back only once it has been written', async () => {
  const store = {};
  const crashAfter = async (text) => {
    const run = await start(store);
    run.write(text);
    await run.flush();
    await run.crash();
  };
  await crashAfter('a');
  replaceWith(content());
  await expect(open(store)).rejects.toThrow('was replaced,');

  replaceWith('');
  await writeAndStop(['a'], store);
  await crashAfter('b');
  replaceWith(content());
  await expect(open(store)).rejects.toThrow('truncate -s 2:');
  expect(content()).toBe('a\nb\n');

  replaceWith('a\n');
  await crashAfter('b');
  await writeAndStop(['c'], store);
  expect(content()).toBe('a\nc\n');
});

test('a removed file is missed only if something was written to it', async () => {
  const store = {};
  await writeAndStop([], store);
  rmSync(at('out'));
  await writeAndStop(['a'], store);
  rmSync(at('out'));
  await expect(open(store)).rejects.toThrow('was moved or removed');
});

test('overwrite never empties a file on resuming, even one that is new to the pipeline', async () => {
  writeFileSync(at('out'), 'kept\n');
  await writeAndStop(['a'], { saved: {} }, toOut('overwrite'));
  expect(content()).toBe('kept\na\n');
});

test('a second pipeline cannot open a file that is being written', async () => {
  const run = await start();
  run.write('a');
  await expect(open({}, toOut('overwrite'))).rejects.toMatchObject({ kind: 'usage', code: 'already_running' });
  await run.stop();
  await writeAndStop(['b']);
  expect(content()).toBe('a\nb\n');
});

test('a last line without an ending gets one, once there is a record to follow it', async () => {
  const store = {};
  writeFileSync(at('out'), 'old');
  await writeAndStop([], store);
  expect(content()).toBe('old');
  await writeAndStop(['a', 'b'], store);
  expect(content()).toBe('old\na\nb\n');
});

test('a record is one line, unless its line breaks are content', async () => {
  await writeAndStop(['{\r\n  "a": "é  \\n",\n  "b": [\n1]\n}\n', 'ended\n', null, '', 'x,"two\nlines",1']);
  expect(content()).toBe('{"a": "é  \\n","b": [1]}\nended\n\n\nx,"two\nlines",1\n');
});

test("a registry's record is base64 if it is binary, and loses its prefix if it is JSON", async () => {
  const avro = Buffer.of(0, 0, 0, 0, 10, 2, 10);
  await writeAndStop([avro, '\0\0\0\0\n{"a":1}']);
  expect(content()).toBe(`${avro.toString('base64')}\n{"a":1}\n`);
});

test('outputs that share a file keep the order of the source, however they spell its path', async () => {
  symlinkSync(at(), at('here'));
  const to = (file) => ({ takes: 'all', to: [{ file }] });
  const run = await start({}, { a: to('new/out'), b: to('here/new/out'), c: to('other') });
  run.send(...recordsOf([0, '1'], [1, '2'], [2, '3'], [0, '4'], [1, '5']));
  await run.stop();
  expect([content('new/out'), content('other')]).toEqual(['1\n2\n4\n5\n', '3\n']);
});

test('the default file for rejected records has reason, origin and every byte', async () => {
  const run = await start({}, { all: { takes: 'readings', to: [{ file: 'out' }] } });
  const [batch, records] = recordsOf([1, 'a\n"b'], [1, Buffer.of(0xff, 0)], [1, null]);
  batch.partition = 2;
  batch.reject(0, 'process_failed', 'too hot');
  batch.reject(1, 'malformed');
  batch.reject(2, 'tombstone');
  run.send(batch, records);
  await run.stop();
  const origin = { source: 'in', partition: 2 };
  expect(
    content('p.rejected.jsonl')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { reason: 'process_failed', detail: 'too hot', ...origin, position: 0, record: 'a\n"b' },
    { reason: 'malformed', ...origin, position: 1, recordBase64: '/wA=' },
    { reason: 'tombstone', ...origin, position: 2, record: null },
  ]);
});

test('a flush covers what was written before it, while writing goes on', async () => {
  const store = {};
  const run = await start(store);
  run.write('a');
  const flushed = run.flush();
  run.write('b');
  store.saved = await flushed;
  await run.crash();
  await writeAndStop(['c'], store);
  expect(content()).toBe('a\nc\n');
});

test('a sink with much to write holds the source back until it is written', async () => {
  const run = await start();
  run.write('x'.repeat(5_000_000));
  await run.sinks[0].ready();
  expect(content()).toHaveLength(5_000_001);
  await run.stop();
});
