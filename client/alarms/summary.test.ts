import { expect, test } from 'vitest';
import { summaryOf } from './summary.ts';

const alarms = { open: 2, needAttention: 1, critical: 0 };
const running = { state: 'running', problem: null, warnings: [], lastReadingAt: 0, counted: true, alarms };
const source = (name, change) => ({
  name,
  isLost: false,
  store: { now: 0, view: { status: { ...running, ...change }, rule: { watch: { band: 'high' } } } },
});

test.each([
  [{}, undefined],
  [{ state: 'finished' }, undefined],
  [{ state: 'starting' }, 'Starting'],
  [{ counted: false }, 'Starting'],
  [{ alarms: null }, 'Starting'],
  [{ alarms: { ...alarms, lookingBack: true } }, 'Looking back'],
  [{ state: 'catching-up' }, 'Catching up'],
  [{ state: 'retrying' }, 'Retrying'],
  [{ state: 'failed' }, 'Failed'],
  [{ warnings: [{ code: 'open_transaction' }] }, 'Held back'],
])('the doubt about a pipeline with %j is %s', (change, label) => {
  expect(summaryOf({ running: [source('a', change)], absent: [] }).doubts[0]?.label).toBe(label);
});

test('the counts of all pipelines are summed, and the worst doubt comes first', () => {
  const all = [source('a', { state: 'catching-up' }), source('b', {})];
  expect(summaryOf({ running: all, absent: [{ name: 'c', label: 'Failed', tone: 'failure' }] })).toMatchObject({
    needAttention: 2,
    doubts: [{ name: 'c' }, { name: 'a' }],
  });
});
