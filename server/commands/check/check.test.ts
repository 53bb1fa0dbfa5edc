import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { fileOf } from '../../connectors/file/source.rig.ts';
import { check } from './check.ts';

afterEach(() => vi.restoreAllMocks());

async function checked(contents, more = '', settings = 'rule: { threshold: 30 }') {
  const folder = dirname(fileOf(contents));
  const path = join(folder, 'plant.yaml');
  writeFileSync(path, `source: { file: readings.csv${more} }\n${settings}`);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await check([path], { state: join(folder, 'state') });
  return write.mock.calls.map(([text]) => text).join('');
}

test.each(['', ', follow: true', ', speed: 1'])('the first readings of { file%s } are shown', async (more) => {
  expect(await checked('id,time,value\na,2024-03-01,35.5\nb,2024-03-02,5\na,2024-03-03,7\n', more)).toContain(`
ok  in the input's 3 records: 2 keys, times from 2024-03-01 00:00:00 UTC to 2024-03-03 00:00:00 UTC
    key  time                     value
    a    2024-03-01 00:00:00 UTC  35.5
    b    2024-03-02 00:00:00 UTC  5
    a    2024-03-03 00:00:00 UTC  7
`);
});

test('a long file is only sampled, and it says so', async () => {
  expect(await checked(`value\n${'12.5\n'.repeat(400_000)}`)).toMatch(/in a sample of [\d,]+ records: no key/);
});

test('a doubt about the time is a note', async () => {
  expect(await checked('time,value\n03/04/2024 10:00,35\n03/04/2024 11:00,5\n')).toMatch(/^\? {3}.*--date-order/m);
});

const PLANT = 'id,type,time,value,humidity\na,pump,1700000000,1,50\nb,freezer,1700000001,2,60\n';
const watching = (watch) => `read: { key: id, value: value, group: type }\nrule: { threshold: 30, watch: ${watch} }`;

test.each([
  ['{ value: humidty, above: 85 }', 'rule.watch.value'],
  ['[{ name: a, silent: 5m }, { name: b, band: high, unless: humidty > 1 }]', 'rule.watch[1].unless'],
])('a watch on a field that no record has is refused: %s', async (watch, setting) => {
  const { message } = await checked(PLANT, '', watching(watch)).catch((error) => error);
  expect(message).toContain(setting);
  expect(message).toContain('Did you mean humidity?');
});

test('a limit for a group that the sample never shows is warned of', async () => {
  expect(await checked(PLANT, '', watching('[{ name: cold, below: { freezr: -28, pump: 1 } }]'))).toContain(
    'rule.watch[0].below: The sample never shows the group freezr. Did you mean freezer?',
  );
});

test('a key in doubt is a question where a shape writes it', async () => {
  const days = Array.from({ length: 20 }, (_, day) => `2012-01-${10 + day},30,${day % 2 ? 'rain' : 'sun'}\n`);
  const shaped = (shape) =>
    checked(
      `date,temp_max,weather\n${days.join('')}`,
      '',
      `outputs: { a: { takes: all, shape: "${shape}", to: [console] } }`,
    );
  await expect(shaped('{key}|{value}')).rejects.toThrow('--key one of: weather');
  expect(await shaped('{value}')).toContain('it starts afresh');
});

test('an output for episodes without a watch is warned of', async () => {
  expect(await checked(PLANT, '', 'outputs: { a: { takes: episodes, to: [console] } }')).toContain('has no watch');
});

test('a watch on the value has it detected, also without a threshold', async () => {
  const settings = 'read: { key: id }\nrule: { watch: { above: 1 } }';
  expect(await checked(PLANT, '', settings)).toContain('reading csv: value value,');
});
