import { expect, test } from 'vitest';
import { WATCH_KINDS } from '../../shared/watch-kinds.ts';
import { watchSchema } from '../../shared/watch-schema.ts';
import { clearingValue, deadbandFor, watchText } from '../../shared/watch-text.ts';
import { formOf, parsePeriod, problemsOf, watchFrom, withKind } from './watch-form.ts';
import { watchChanges } from './watch-text.ts';

const WATCHES = [
  [
    { band: 'high', hold: '45m', deadband: 1, unless: 'doorOpen' },
    'In high for 45 min, unless doorOpen; clear 1 outside',
  ],
  [{ band: ['warm', 'hot'], severity: 'critical' }, 'In warm or hot'],
  [{ below: 54, hold: '4h', deadband: 2 }, 'Below 54 for 4 h; clear above 56'],
  [{ below: { text: -28, '': 1 }, deadband: 2 }, 'Below -28 (text) or 1 (no group); clear 2 above the limit'],
  [{ name: 'humid', value: 'humidity', above: 0.3, deadband: 0.1 }, 'humidity above 0.3; clear below 0.2'],
  [{ when: 'a && !b', hold: '1h30m' }, 'When a && !b for 1 h 30 min'],
  [{ silent: '500ms' }, 'No reading for 500 ms'],
  [{ stuck: '1.5d', value: 4 }, 'The same column 4 for 1.5 d'],
].map(([watch, text]) => [text, watchSchema.parse(watch)]);

test.each(WATCHES)('“%s” survives the form, and can become any kind', (text, watch) => {
  expect(watchText(watch)).toBe(text);
  expect(watchFrom(formOf(watch))).toEqual(watch);
  for (const kind of WATCH_KINDS) {
    const form = withKind(formOf(watch), kind, { bands: ['high'], limit: 30, when: 'a' });
    expect(problemsOf(form)).toEqual({});
    expect(watchSchema.parse(watchFrom(form))).toHaveProperty(kind);
  }
});

test('the value that clears an alarm is reckoned in decimals', () => {
  expect([deadbandFor('above', 54, 53.9), deadbandFor('below', 1e6, 1_000_000.1)]).toEqual([0.1, 0.1]);
  expect([clearingValue('below', 0.1, 0.2), clearingValue('above', 3e-9, 1e-9)]).toEqual([0.3, 2e-9]);
});

test('a time is read as the page writes it, and half of one is not', () => {
  expect(['1h30m', '1 h 30 min', '0'].map(parsePeriod)).toEqual(['1 h 30 min', '1 h 30 min', '0 s']);
  for (const text of ['1h30', '1 mi', '']) expect(parsePeriod(text)).toMatchObject({ text });
  expect(problemsOf({ ...formOf(watchSchema.parse({ silent: '1m' })), period: '0 s' })).toHaveProperty('period');
});

test('changes are told by name', () => {
  const named = (name, watch) => watchSchema.parse({ name, ...watch });
  const many = (d) => ({ above: { a: 1, b: 2, c: 3, d } });
  const before = [
    named('a', { above: 1 }),
    named('b', { silent: '5m' }),
    named('c', { stuck: '1h' }),
    named('e', many(4)),
  ];
  const after = [named('a', { above: 1, severity: 'critical' }), named('quiet', { silent: '5m' }), named('e', many(5))];
  expect(watchChanges(before, after)).toEqual([
    'watch a “Above 1” → “Above 1; critical”',
    'watch b named quiet',
    'limits of watch e',
    'watch c “The same value for 1 h” removed',
  ]);
});

test('a name that is taken away is told in both forms', () => {
  const [before, after] = [{ name: 'a', above: 1 }, { above: 1 }].map((watch) => [watchSchema.parse(watch)]);
  expect(watchChanges(before, after)).toEqual(['watch a named nothing']);
  expect(watchChanges(before, after, 'brief')).toEqual(['no name']);
});
