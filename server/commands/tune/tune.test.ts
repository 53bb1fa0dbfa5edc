import { afterEach, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { fileOf } from '../../connectors/file/source.rig.ts';
import { tuneCommand } from './command.ts';

vi.mock('../interrupted.ts', () => ({ interrupted: () => new AbortController().signal }));
afterEach(() => vi.restoreAllMocks());

const timeOf = (minute) => new Date(Date.UTC(2024, 0, 1, 0, minute)).toISOString();
const isDown = (minute) => minute % 1000 >= 500 && minute % 1000 < 530;
const rows = Array.from({ length: 3000 }, (_, minute) => `${timeOf(minute)},${isDown(minute) ? 20 : 80}`);
const incidentsAt = (...starts) =>
  fileOf(['start,end', ...starts.map((start) => `${timeOf(start)},${timeOf(start + 40)}`)].join('\n'));

async function tune(...flags) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const file = fileOf(['time,temperature', ...rows].join('\n'));
  await tuneCommand()
    .exitOverride()
    .parseAsync([file, ...flags], { from: 'user' });
  return log.mock.lastCall[0];
}

test('prints the table with the YAML to paste, or JSON', async () => {
  const incidents = incidentsAt(490, 1490, 2490);
  expect(await tune('--incidents', incidents)).toBe(`3,000 readings over 2 d 1 h

             Watch     Caught  False alarms   Delay
Recommended  Below 50  3 of 3             0  10 min

Suggestions are fitted to these 3 incidents. With each one left out in turn, the search caught 3.

rule:
  watch: { below: 50 }`);
  const { candidates, yaml } = JSON.parse(await tune('--incidents', incidents, '--json'));
  expect(candidates[0]).toMatchObject({ ...parse(yaml).rule, caught: 3, delayMs: 600_000 });
});

test('offers nothing to paste when no threshold separates the incidents', async () => {
  const printed = await tune('--incidents', incidentsAt(100, 1100));
  expect(printed).toContain('No threshold separates these 2 incidents');
  expect(printed).not.toContain('rule:');
});

test('refuses incidents that all lie outside the readings, and a group without its field', async () => {
  await expect(tune('--incidents', incidentsAt(9000))).rejects.toThrow('between 2024-01-01 00:00:00 UTC and');
  await expect(tune('--for-group', 'pump')).rejects.toThrow('Give --group');
});
