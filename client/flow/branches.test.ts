import { expect, test } from 'vitest';
import type { OutputInfo, PipelineInfo, Status } from '../../shared/status.ts';
import type { Preview } from '../../shared/window.ts';
import { branchesOf, committedCount, draftCounts, guaranteeOf, routeText } from './branches.ts';

const output = (name: string, takes: string[], kinds: string[], more?: Partial<OutputInfo>): OutputInfo => ({
  name,
  takes,
  main: false,
  shaped: false,
  sinks: kinds.map((kind) => ({ kind, name })),
  ...more,
});
const pipeline = (...outputs: OutputInfo[]) => ({ outputs }) as PipelineInfo;
const BANDS = ['low', 'high'];

test('every output is a branch, and so is whatever no output takes', () => {
  const info = pipeline(output('spikes', [], ['file']), output('hot', ['high'], ['kafka'], { main: true }));
  expect(branchesOf(info, BANDS).map((branch) => `${branch.name}: ${routeText(branch)}`)).toEqual([
    'hot: main output → topic hot',
    'spikes: side output of the process function → file spikes',
    'low: only shown in this page',
    'rejected: records that cannot be read',
  ]);
  expect(branchesOf({ ...info, hasProcessFunction: true }, BANDS)[2]!.role).toBe('goes to the process function');
});

test('an output of several bands names them', () => {
  const info = pipeline(output('odd', ['low', 'high'], []), output('all', ['low', 'fine', 'high', 'rejected'], []));
  expect(branchesOf(info, ['low', 'fine', 'high']).slice(0, 2)).toMatchObject([
    { role: 'side output of low, high', sinks: 'this page only' },
    { role: 'side output of all readings', sinks: 'this page only' },
  ]);
});

test('with a condition, what reaches no output is one branch', () => {
  const info = pipeline(output('bad', ['rejected'], ['kafka']), output('eur', ['high'], ['file'], { where: 'eur' }));
  const branches = branchesOf(info, BANDS);
  const status = {
    counted: true,
    totals: { rejected: 2 },
    written: { eur: 5, bad: 2 },
    noOutput: 9,
  } as unknown as Status;
  expect(branches.map((branch) => [branch.name, committedCount(status, branch)])).toEqual([
    ['eur', 5],
    ['No output', 9],
    ['bad', 2],
  ]);
  expect(committedCount({ ...status, counted: false }, branches[0]!)).toBeNull();
});

test("a draft's effect is known for all but the outputs of a process function", () => {
  const branches = branchesOf(pipeline(output('hot', ['high'], []), output('constructor', [], [])), BANDS);
  const preview = {
    rejected: 1,
    bands: { low: 7, high: 3 },
    outputs: { hot: 3 },
    current: { bands: { low: 4, high: 6 }, outputs: { hot: 6 } },
  } as unknown as Preview;
  expect(branches.map((branch) => draftCounts(preview, branch))).toEqual([
    { was: 6, is: 3 },
    null,
    { was: 4, is: 7 },
    { was: 1, is: 1 },
  ]);
});

test.each([
  [['kafka', 'file'], 'Each written exactly once'],
  [['kafka', 'webhook'], 'Exactly once to topics'],
  [['console'], 'Each sent at least once'],
  [[], 'Only shown here, not written'],
])('sinks %j promise: %s', (kinds, text) => {
  expect(guaranteeOf(pipeline(output('all', BANDS, kinds))).text).toBe(text);
});
