import { FLAWLESS } from '../support/rig.ts';
import { valuesOf } from '../support/routing.ts';
import { expect, test } from '../support/vitest.ts';

test.for(['none', 'gzip', 'snappy', 'lz4', 'zstd'])('every part of a record survives %s', async (codec, { rig }) => {
  const topic = await rig.topic('parts', 2);
  const headers = [
    ['a', 'é'],
    ['a', null],
  ];
  const records = [
    { partition: 0, timestamp: 5, key: '', value: null, headers },
    { partition: 1, timestamp: 6, key: null, value: '°C', headers: [] },
  ];
  await rig.judge.send(topic, records, codec);
  expect(await rig.judge.read(topic)).toEqual(records.map((record) => ({ ...record, offset: 0 })));
});

test('only committed records are read, and kcat agrees', async ({ rig }) => {
  const topic = await rig.topic('transactions');
  const [kept, undone] = [await rig.judge.begin(), await rig.judge.begin()];
  await undone.send(topic, ['undone']);
  await kept.send(topic, ['kept']);
  await kept.commit();
  expect(await rig.judge.read(topic)).toEqual([]);
  await undone.abort();
  expect(valuesOf(await rig.judge.read(topic))).toEqual(['kept']);
  expect(await rig.kcat(['-C', '-e', '-t', topic])).toBe('kept\n');
});

test('topics can be grown, cut and deleted, and groups looked up', async ({ rig }) => {
  const { judge } = rig;
  const topic = await rig.topic('changes');
  await judge.send(topic, ['old', { value: Uint8Array.of(0, 255) }]);
  await judge.deleteRecords(topic, 0, 1);
  await judge.addPartitions(topic, 2);
  expect(valuesOf(await judge.read(topic, 'hex'))).toEqual(['00ff']);
  expect(await judge.endOffsets(topic)).toEqual([2, 0]);
  await rig.kcat(['-G', rig.name('group'), '-X', 'auto.offset.reset=earliest', '-c', 1, topic]);
  expect((await judge.groupOffsets(rig.name('group'), topic))[0]).toBe(2);
  await judge.deleteTopic(topic);
  await expect(judge.read(topic)).rejects.toThrow('UnknownTopic');
});

test('the audit passes a right split and finds each kind of fault', async ({ rig }) => {
  const [source, high, low] = [await rig.topic('in'), await rig.topic('high'), await rig.topic('low')];
  const expected = await rig.load(source, 200);
  const lines = valuesOf(await rig.judge.read(source));
  const side = (isHigh) => lines.filter((line) => line.split(',')[2] > 30 === isHigh);
  await rig.judge.send(high, side(true));
  await rig.judge.send(low, side(false));
  expect(await rig.audit(200, high, low)).toEqual({ ...expected, ...FLAWLESS });
  await rig.judge.send(low, side(true).slice(0, 1));
  expect(await rig.audit(201, high, low)).toMatchObject({ missing: 1, repeated: 1, wrongSide: 1 });
});
