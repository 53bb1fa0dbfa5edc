import { expect, test } from 'vitest';
import { parseView, searchOf } from './view.ts';

test('a view survives the address bar', () => {
  const view = {
    pipeline: 'a.b',
    preset: '1h',
    zoom: [0, 5000],
    together: true,
    keys: ['a&key=b', '', 'São, 東京'],
    zone: 'Etc/GMT+5',
  };
  expect(parseView(searchOf(view))).toEqual(view);
});

test.each(['range=constructor', 'from=5&to=1', 'from=5', 'from=-Infinity&to=1', 'layout=x'])(
  '%s is ignored',
  (search) => {
    expect(parseView(search)).toEqual(parseView(''));
  },
);
