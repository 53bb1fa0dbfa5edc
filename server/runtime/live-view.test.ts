import { expect, onTestFinished, test, vi } from 'vitest';
import { ruleSchema } from '../../shared/rule.ts';
import { batchOf } from '../model/batch.rig.ts';
import { KeyTable } from '../model/key-table.ts';
import { CompiledRule, route } from '../model/route.ts';
import { Records } from '../model/sink.ts';
import { firstCheckpoint } from '../worker/checkpoints.ts';
import { Meter } from '../worker/meter.ts';
import { LiveView } from './live-view.ts';

/** A worker whose process function emits each even value to `even`, and a view of what it commits. */
function viewRig() {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const rule = new CompiledRule(ruleSchema.parse({ threshold: 30 }), new KeyTable());
  const meter = new Meter(2, [
    { name: 'all', takes: ['low', 'high'] },
    { name: 'even', takes: [] },
  ]);
  const view = new LiveView(['low', 'high']);
  const handle = (values, place) => {
    const [batch, records] = [
      batchOf(
        values.map((value) => ['a', value]),
        place,
      ),
      new Records(),
    ];
    const checkpoint = firstCheckpoint(batch.partition, { position: 0, mark: '' }, 2);
    route(batch, rule);
    for (const [row, value] of values.entries())
      for (const output of value % 2 ? [0] : [0, 1]) records.add(output, row, 0, 0);
    meter.measureOutputs(batch, records, checkpoint);
    meter.measure(batch, checkpoint);
  };
  const commit = (thenWaitMs) => {
    view.accept(meter.take(Date.now()), Date.now(), false);
    vi.advanceTimersByTime(thenWaitMs);
  };
  return { view, handle, commit };
}

test("the live span starts at each partition's first position of the last minute", () => {
  const { view, handle, commit } = viewRig();
  handle([1, 2], { partition: 0, first: 10 });
  handle([3], { partition: 0, first: 12 });
  handle([4], { partition: 1, first: 7 });
  commit(40_000);
  handle([5], { partition: 0, first: 13 });
  commit(0);
  expect(view.starts()).toEqual({ 0: 10, 1: 7 });
  vi.advanceTimersByTime(30_000);
  expect(view.starts()).toEqual({ 0: 13 });
  vi.advanceTimersByTime(30_000);
  expect(view.starts()).toEqual({});
});

test('a tick has one envelope for an output of the process function, however many commits and records it covers', () => {
  const { view, handle, commit } = viewRig();
  handle([1]);
  commit(10);
  handle([2, 99, 4]);
  handle([10]);
  commit(5);
  handle([-1, 24]);
  commit(100);
  expect(view.ticksAfter(0).map(({ emitted }) => emitted)).toEqual([
    undefined,
    { even: { count: 4, min: 2, max: 24, mean: 10 } },
  ]);
});
