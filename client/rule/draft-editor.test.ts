import { expect, test } from 'vitest';
import { Refusal } from '../connection/http.ts';
import { DraftEditor } from './draft-editor.ts';

const revision = (number, threshold) => ({ revision: number, threshold, keys: {}, time: `2024-01-0${number}` });

function editorOf(threshold = 30) {
  const sent = [];
  const send = (change) => new Promise((resolve, reject) => sent.push({ change, resolve, reject }));
  return { sent, editor: new DraftEditor(revision(1, threshold), send, () => {}) };
}

test('a draft that returns to the rule is no draft', () => {
  const { editor } = editorOf();
  editor.move(0, 31);
  editor.edit({ watch: null });
  expect(editor.state.changes).toEqual({ threshold: 31 });
  editor.move(0, 30);
  expect(editor.state).toMatchObject({ base: null });
});

test('thresholds cannot cross', () => {
  const { editor } = editorOf([10, 20]);
  for (const value of [19, 20, 25]) editor.move(0, value);
  expect(editor.state.changes).toEqual({ threshold: [19, 20] });
});

test('a revision that arrives during a draft is not overwritten unasked', async () => {
  const { editor, sent } = editorOf();
  editor.move(0, 35);
  editor.follow(revision(2, 20));
  editor.move(0, 36);
  const applying = editor.apply();
  expect(sent[0].change).toMatchObject({ threshold: 36, basedOn: 1 });
  sent[0].reject(new Refusal(409, { error: { message: 'stale' }, rule: revision(2, 20) }));
  await applying;
  expect(editor.state).toMatchObject({ changes: { threshold: 36 }, trouble: { kind: 'conflict' } });
  void editor.apply();
  expect(sent[1].change).toMatchObject({ threshold: 36, basedOn: 2 });
});

test('releases in quick succession apply in order, even back to the first value', async () => {
  const { editor, sent } = editorOf();
  editor.appliesOnRelease = true;
  for (const value of [31, 32, 30]) {
    editor.drag(0, value);
    editor.release();
  }
  expect(sent).toHaveLength(1);
  sent[0].resolve(revision(2, 31));
  await expect.poll(() => sent[1]?.change).toMatchObject({ threshold: 30, basedOn: 2 });
  sent[1].resolve(revision(3, 30));
  await expect.poll(() => editor.state).toMatchObject({ base: null, applying: false, rule: { revision: 3 } });
  editor.follow(revision(2, 31));
  expect(editor.state.rule.revision).toBe(3);
});

test('a failure keeps the draft and its note', async () => {
  const { editor, sent } = editorOf();
  editor.move(0, 35);
  editor.setNote('summer');
  const applying = editor.apply();
  sent[0].reject(new Error('No answer.'));
  await applying;
  expect(editor.state).toMatchObject({
    changes: { threshold: 35 },
    note: 'summer',
    trouble: { message: 'No answer.' },
  });
});
