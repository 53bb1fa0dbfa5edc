import { expect, test } from 'vitest';
import { serve } from '../dashboard.rig.ts';
import { isRequired } from './sample.ts';

test.each([
  ['layout', { encoding: 'windows-1252' }, true],
  ['value', { value: 'rain' }, true],
  ['time', { dateOrder: 'dmy' }, true],
  ['time', { timeUnit: 'excel' }, false],
  ['key', { key: ['device', 'metric'] }, false],
])('a question about the %s that offers %j is required: %s', (about, read, expected) => {
  expect(isRequired({ code: 'any', about, cause: '', choices: [{ read }] })).toBe(expected);
});

test('a question comes with the sample, and each of its choices settles it', async () => {
  const { call } = await serve();
  const source = (await call('POST', '/api/setup/uploads?name=a.csv', { body: 'id;value\na;1,234\na;2,500\n' })).body;
  const sample = async (read) => (await call('POST', '/api/setup/sample', { body: { source, read } })).body;
  const { questions, problem } = await sample();
  expect(questions).toMatchObject([{ code: 'decimal_ambiguous', isRequired: true }]);
  expect(problem).toEqual({ code: 'decimal_ambiguous', message: questions[0].cause });
  for (const { read } of questions[0].choices) {
    const value = read.decimal === ',' ? 1.234 : 1234;
    expect(await sample(read)).toMatchObject({ questions: [], problem: null, records: [{ key: 'a', value }, {}] });
  }
});
