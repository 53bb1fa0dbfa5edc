import { expect, test } from 'vitest';
import { notesOf } from './describe.ts';

test('a question becomes a note that names its flags, once', () => {
  const choices = [{ read: { key: 'room' }, example: 'hall' }, { read: { key: null } }];
  const detection = { notes: ['A note.'], questions: [{ code: 'key', about: 'key', cause: 'Which key?', choices }] };
  expect(notesOf(detection, detection)).toEqual([
    'A note.',
    'Which key? Give --key one of: room (such as hall), none.',
  ]);
});
