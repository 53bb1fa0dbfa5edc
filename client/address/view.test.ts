import { expect, test } from 'vitest';
import { parseView, searchOf } from './view.ts';

test.each([undefined, null, '', 'all', 'a&b'])('a view with the group %j survives the address bar', (group) => {
  const view = {
    screen: 'alarms',
    pipeline: 'a.b',
    isAll: true,
    span: '24h',
    watch: null,
    preset: '1h',
    zoom: [0, 5000],
    together: true,
    group,
    keys: ['a&key=b', '', 'São, 東京'],
    zone: 'Etc/GMT+5',
  };
  expect(parseView(searchOf(view))).toEqual(view);
});

test.each([
  'range=constructor',
  'from=5&to=1',
  'from=5',
  'from=-Infinity&to=1',
  'layout=x',
  'view=x',
  'pipelines=all',
  'span=constructor',
])('%s is ignored', (search) => {
  expect(parseView(search)).toEqual(parseView(''));
});
