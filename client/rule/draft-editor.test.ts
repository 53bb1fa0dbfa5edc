import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { OwnKeys } from '../connection/own-keys.ts';
import { draftBackTo } from '../revisions/past-rules.ts';
import { newWatchId } from '../watches/watch-draft.ts';
import { encode, formOf } from '../watches/watch-form.ts';
import { DraftEditor } from './draft-editor.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const WATCH = { band: 'high', deadband: 0, hold: '0s' };
const threshold = (index = 0) => ({ part: 'threshold', index });
const own = (key, index = 0) => ({ part: 'key', key, index });
const ofGroup = (group, index = 0) => ({ part: 'group', group, index });

/** An editor whose requests the test answers, and whose frames it sends. */
function editorOf({ keys = {}, ...first } = {}) {
  const [puts, settles] = [[], []];
  const api = {
    put: (change) => new Promise((resolve) => puts.push({ change, resolve })),
    settle: (id) => new Promise((resolve, reject) => settles.push({ id, resolve, reject })),
    unsettled: null,
  };
  let rule = {
    revision: 1,
    id: 'r1',
    threshold: 30,
    bands: ['low', 'high'],
    equal: 'low',
    ...first,
    keys: new OwnKeys(keys),
  };
  const editor = new DraftEditor(rule, api, () => {});
  editor.canApply = true;
  const frame = async ({ keyChanges = {}, ...change }) => {
    const revision = rule.revision + 1;
    rule = { ...rule, id: `r${revision}`, ...change, revision, keys: rule.keys.with(keyChanges) };
    editor.follow(rule);
    await vi.advanceTimersByTimeAsync(0);
  };
  const answer = async (request, result) => {
    request.resolve(result);
    await vi.advanceTimersByTimeAsync(0);
  };
  const accept = async () => {
    await answer(puts.at(-1), 'made');
    await frame(puts.at(-1).change);
  };
  return { editor, api, puts, settles, frame, answer, accept };
}

test('a draft that returns to the rule is no draft, and takes its note with it', () => {
  const { editor } = editorOf();
  editor.edit(threshold(), 31);
  editor.editWatch('', undefined);
  editor.setNote('summer');
  expect(editor.state.draft.changes).toEqual({ threshold: 31 });
  editor.edit(threshold(), 30);
  expect(editor.state).toMatchObject({ draft: { isEmpty: true }, note: '' });
});

test('dragged thresholds cannot cross, and typed ones that do cannot be applied', async () => {
  const { editor, puts } = editorOf({ threshold: [10, 20] });
  for (const value of [19, 20, 25]) editor.drag(0, value);
  expect(editor.state.draft.changes).toEqual({ threshold: [19, 20] });
  editor.edit(threshold(0), 25);
  await editor.apply();
  expect([editor.state.draft.problem, puts]).toEqual([expect.stringContaining('25, 20 must rise'), []]);
});

test('a clash is not overwritten unasked, and is asked about again if there is another', async () => {
  const { editor, puts, frame } = editorOf();
  editor.edit(threshold(), 35);
  await frame({ threshold: 20 });
  editor.edit(threshold(), 36);
  await editor.applyAnyway();
  await editor.apply();
  expect(editor.state).toMatchObject({ outcome: { kind: 'clash' }, contested: { revision: 2 } });
  await frame({ threshold: 21 });
  await editor.applyAnyway();
  expect(puts).toEqual([]);
  void editor.applyAnyway();
  expect(puts[0].change).toMatchObject({ threshold: 36, basedOn: 3 });
});

test('a change that loses a race is laid over the winner and sent again, under a new id', async () => {
  const { editor, puts, frame, answer } = editorOf({ threshold: [20, 35], watch: WATCH });
  editor.editAll([
    [threshold(0), 25],
    [{ part: 'watch', id: '' }, encode(formOf({ ...WATCH, hold: '5m' }))],
    [own('a', 0), 1],
  ]);
  void editor.apply();
  await answer(puts[0], 'stale');
  await frame({ threshold: [20, 40], watch: { ...WATCH, deadband: 2 }, keyChanges: { a: [20, 50], b: [1, 2] } });
  const { id, ...change } = puts[1].change;
  expect(change).toEqual({
    threshold: [25, 40],
    watch: { ...WATCH, deadband: 2, hold: '5m' },
    keyChanges: { a: [1, 50] },
    basedOn: 2,
    note: '',
  });
  expect(id).not.toBe(puts[0].change.id);
});

test('a change that was discarded while it lost a race is not sent again', async () => {
  const { editor, puts, frame, answer } = editorOf();
  editor.edit(threshold(), 35);
  void editor.apply();
  editor.discard();
  await answer(puts[0], 'stale');
  await frame({ keyChanges: { a: 1 } });
  expect([puts.length, editor.state.isBusy]).toEqual([1, false]);
});

test('removing the watch clashes with a change to it, either way round', async () => {
  for (const [mine, theirs] of [
    [undefined, { ...WATCH, hold: '5m' }],
    [formOf({ ...WATCH, hold: '5m' }), undefined],
  ]) {
    const { editor, frame } = editorOf({ watch: WATCH });
    editor.editWatch('', mine);
    await frame({ watch: theirs });
    expect(editor.state.draft.clashes()).toMatchObject([{ setting: { part: 'watch' } }]);
  }
});

test.each(['reply', 'frame'])(
  'quick releases apply in order, even back to the first value, with the %s first',
  async (first) => {
    const { editor, puts, frame, answer, accept } = editorOf();
    editor.appliesOnRelease = true;
    for (const value of [31, 32, 30]) {
      editor.drag(0, value);
      editor.release();
    }
    expect(puts).toHaveLength(1);
    if (first === 'frame') await frame({ threshold: 31 }).then(() => answer(puts[0], 'made'));
    else await accept();
    expect(puts[1].change).toMatchObject({ threshold: 30, basedOn: 2 });
    await accept();
    expect(editor.state).toMatchObject({ isBusy: false, draft: { isEmpty: true, rule: { revision: 3 } } });
  },
);

test('a refusal keeps the draft and its note', async () => {
  const { editor, puts, answer } = editorOf();
  editor.edit(threshold(), 35);
  editor.setNote('summer');
  void editor.apply();
  await answer(puts[0], { refusal: 'No.' });
  expect(editor.state).toMatchObject({
    draft: { changes: { threshold: 35 } },
    note: 'summer',
    outcome: { message: 'No.' },
  });
});

test.each([
  [2, 'made'],
  [null, 'not-made'],
])('an unknown outcome outlasts Discard, and is settled as %s', async (revision, kind) => {
  const { editor, api, puts, settles, answer } = editorOf();
  editor.edit(threshold(), 35);
  void editor.apply();
  await vi.advanceTimersByTimeAsync(5000);
  editor.discard();
  expect(editor.state.outcome.kind).toBe('unknown');
  await answer(puts[0], 'unknown');
  settles[0].reject(new Error('The broker is away.'));
  await vi.advanceTimersByTimeAsync(1000);
  expect(settles[1].id).toBe(puts[0].change.id);
  await answer(settles[1], { revision });
  expect([editor.state.outcome.kind, api.unsettled]).toEqual([kind, null]);
});

test('Undo takes back only its own revision, and not over a later change to the same setting', () => {
  const first = { revision: 1, threshold: [20, 35], bands: ['a', 'b', 'c'], equal: 'low', keyChanges: { k: [1, 2] } };
  const listed = [first, { ...first, revision: 2, threshold: [25, 35], keyChanges: { k: null } }];
  const newest = (threshold) => ({ ...first, revision: 3, threshold, keys: new OwnKeys({ other: [3, 4] }) });
  const undo = draftBackTo(listed, 1, newest([25, 40]));
  expect([undo.changes, undo.clashes()]).toEqual([{ threshold: [20, 40], keyChanges: { k: [1, 2] } }, []]);
  expect(draftBackTo(listed, 1, newest([26, 35])).clashes()).toHaveLength(1);
});

test('neither a keystroke nor a revision goes through all the keys', async () => {
  const ownKeys = vi.fn(Reflect.ownKeys);
  const { editor, frame } = editorOf({ keys: new Proxy({ a: 1, b: 2 }, { ownKeys }) });
  ownKeys.mockClear();
  editor.editAll([
    [threshold(), 31],
    [own('a'), undefined],
    [own('__proto__'), 5],
  ]);
  await frame({ keyChanges: { c: 3 } });
  const { keys } = editor.state.draft.drafted;
  expect([keys.count, ...['a', 'b', 'c', '__proto__'].map((key) => keys.get(key))]).toEqual([3, null, 2, 3, 5]);
  expect(ownKeys).not.toHaveBeenCalled();
});

test('a draft of several groups sends only those, and a group that returns to what it inherits is no change', () => {
  const { editor } = editorOf({ groups: { freezer: -15, chiller: 8 } });
  editor.drag(0, 80, 'constructor');
  editor.drag(0, 31, '');
  editor.clearGroup('chiller');
  expect(editor.state.draft.changes).toEqual({ groupChanges: { constructor: 80, '': 31, chiller: null } });
  editor.drag(0, 30, '');
  expect(editor.state.draft.describe()).toBe('group chiller 8 → shared; group constructor shared → 80');
  editor.clearGroup('constructor');
  editor.clearGroup('freezer');
  expect(editor.state.draft.drafted.groups).toBeUndefined();
});

test('only a change to the same group is a clash', async () => {
  const { editor, frame } = editorOf({ groups: { freezer: -15 } });
  editor.edit(ofGroup('freezer'), -13);
  await frame({ threshold: 31, groups: { freezer: -15, pump: 80 } });
  expect(editor.state.draft.clashes()).toEqual([]);
  await frame({ groups: { pump: 80 } });
  expect(editor.state.draft.clashes()).toMatchObject([{ setting: ofGroup('freezer'), from: -15 }]);
});

test("of several thresholds, a group inherits the shared ones and a key its group's, as drafted", () => {
  const { editor } = editorOf({ threshold: [10, 20], bands: ['low', 'middle', 'high'] });
  editor.edit({ ...own('p1'), group: 'pump' }, 15);
  editor.drag(1, 80, 'pump');
  expect(editor.state.draft.changes).toEqual({ groupChanges: { pump: [10, 80] }, keyChanges: { p1: [15, 80] } });
  expect([editor.allows(0, 50, 'pump'), editor.allows(0, 50)]).toEqual([true, false]);
});

test('a draft with more groups than a rule may have says so', () => {
  const { editor } = editorOf({ groups: Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [n, n])) });
  editor.edit(ofGroup('more'), 1);
  expect(editor.state.draft.problem).toContain('At most 1,000 groups');
});

const HUMID = { name: 'humid', value: 'humidity', above: 85, deadband: 0, hold: '10m' };
const SILENT = { name: 'constructor', silent: '5m', deadband: 0, hold: '0s' };
const [WARM, DOOR] = [
  { name: 'high', ...WATCH },
  { name: 'doorOpen', when: 'doorOpen', deadband: 0, hold: '0s' },
];

/** Applies edits by id over a rule that someone has changed meanwhile. */
async function merged(before, edits, theirs) {
  const { editor, puts, frame } = editorOf({ watch: before });
  for (const [id, watch] of edits) editor.editWatch(id, watch && formOf(watch));
  await frame({ watch: theirs });
  void editor.applyAnyway();
  await vi.advanceTimersByTimeAsync(0);
  return { editor, puts, sent: editor.state.outcome?.kind ?? puts[0]?.change.watch };
}

test.each([
  [
    'different watches',
    [HUMID, SILENT],
    [['humid', { ...HUMID, above: 90 }]],
    [{ ...SILENT, silent: '9m' }, HUMID, DOOR],
    [{ ...SILENT, silent: '9m' }, { ...HUMID, above: 90 }, DOOR],
  ],
  ['a removal and another change', [HUMID, SILENT], [['constructor']], [WARM, SILENT], [WARM]],
  [
    'a new name and a new limit',
    [HUMID],
    [['humid', { ...HUMID, name: 'damp' }]],
    [{ ...HUMID, above: 90, unless: 'doorOpen' }],
    [{ ...HUMID, name: 'damp', above: 90, unless: 'doorOpen' }],
  ],
  ['two new watches', [HUMID], [[newWatchId(), WATCH]], [HUMID, WARM], [HUMID, WARM, { ...WARM, name: 'high-2' }]],
  [
    'the unnamed watch and a second',
    WATCH,
    [['', { ...WATCH, hold: '5m' }]],
    [WARM, DOOR],
    [{ ...WARM, hold: '5m' }, DOOR],
  ],
  ['one limit', [HUMID], [['humid', { ...HUMID, above: 90 }]], [{ ...HUMID, above: 80 }], 'clash'],
  ['a limit and its field', [HUMID], [['humid', { ...HUMID, above: 90 }]], [{ ...HUMID, value: 'battery' }], 'clash'],
  ['a field and its limit', [HUMID], [['humid', { ...HUMID, value: 'battery' }]], [{ ...HUMID, above: 90 }], 'clash'],
])('two people change %s', async (_, before, edits, theirs, expected) => {
  expect((await merged(before, edits, theirs)).sent).toEqual(expected);
});

test('overriding one setting of a watch keeps what else was changed in it', async () => {
  const theirs = { ...HUMID, above: 80, severity: 'critical' };
  const { editor, puts } = await merged([HUMID], [['humid', { ...HUMID, above: 90 }]], [theirs]);
  void editor.applyAnyway();
  expect(puts[0].change.watch).toEqual([{ ...theirs, above: 90 }]);
});

test('one unnamed watch keeps its form until it gets a second, and the last to go leaves none', () => {
  const { editor } = editorOf({ watch: WATCH });
  const id = newWatchId();
  editor.editWatch(id, formOf({ ...DOOR, name: undefined }));
  expect(editor.state.draft.changes).toEqual({ watch: [WARM, DOOR] });
  expect(editor.state.draft.describe()).toBe('the watch named high;\nnew watch doorOpen “When doorOpen”');
  editor.editWatch(id, undefined);
  expect(editor.state.draft.isEmpty).toBe(true);
  editor.editWatch('', formOf({ ...WATCH, hold: '5m' }));
  expect(editor.state.draft.changes).toEqual({ watch: { ...WATCH, hold: '5m' } });
  editor.editWatch('', undefined);
  expect(editor.state.draft.changes).toEqual({ watch: null });
});

test('a name that is taken cannot be applied', () => {
  const { editor } = editorOf({ watch: [HUMID, SILENT] });
  editor.editWatch('constructor', formOf({ ...SILENT, name: 'humid' }));
  expect(editor.state.draft.problem).toContain('Another watch is called humid');
});

test.each([
  [
    [HUMID, SILENT],
    [{ ...HUMID, name: 'damp' }, SILENT],
    [SILENT, HUMID],
  ],
  [WATCH, undefined, WATCH],
  // A list cannot become one watch again.
  [WATCH, [WARM, DOOR], [WARM]],
])('undo puts watches back: %#', (first, second, expected) => {
  const revisions = [first, second].map((watch, at) => ({
    revision: at + 1,
    threshold: 30,
    equal: 'low',
    keyChanges: {},
    watch,
  }));
  const { rule } = editorOf({ watch: second, revision: 2 }).editor.writer;
  expect(draftBackTo(revisions, 1, rule).over(rule).changes).toEqual({ watch: expected });
});
