import { ROOT } from '../../scripts/set-up.js';
import { expect, test } from '../support/vitest.ts';
import { waitFor } from '../support/wait-for.ts';

const npmStart = (rig, ...args) => rig.spawn('npm', ['--prefix', ROOT, 'start', '--silent', '--', ...args]);

test("npm start works in the user's folder, and passes on stdout and the exit code", async ({ rig }) => {
  rig.file('my readings.csv', 'value\n1\n2\n');
  const counts = await npmStart(rig, 'split', 'my readings.csv', '--threshold', 1, '--json').output();
  expect(JSON.parse(counts)).toMatchObject({ in: 2, bands: { low: 1, high: 1 } });
  expect((await npmStart(rig, 'split', '--wrong').ended).code).toBe(2);
});

test('SIGTERM to npm stops the command cleanly', async ({ rig }) => {
  const npm = npmStart(rig, '--port', 0);
  const [url] = await waitFor(() => /http:\S+/.exec(npm.stdout));
  expect((await npm.stop()).code).toBe(0);
  await expect(fetch(url)).rejects.toThrow();
});
