import { appendFileSync } from 'node:fs';
import {
  button,
  choose,
  expect,
  expectAccessible,
  expectCounts,
  openFile,
  panel,
  risingReadings,
  rowsOf,
  test,
} from './screen.ts';

test('a tab that was hidden is current in the moment that it returns', async ({ page, rig }) => {
  const { server, file } = await openFile(page, rig, risingReadings(10), '--threshold', 30, '--follow');
  await server.putRule({ watch: { band: 'high' } });
  await server.waitFor(({ inForce }) => inForce === 2);
  await expectCounts(page, { high: 0, low: 10 });
  // A headless browser never hides a tab. The count is read before any further frame can arrive.
  const countAfterSetting = (hidden) =>
    panel(page, 'Flow')
      .locator('li[aria-label="low"] > .number')
      .evaluate(async (count, value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
        await Promise.resolve();
        return count.textContent;
      }, hidden);
  await countAfterSetting(true);

  // Ten minutes at 200 a second, and then an alarm, which even a hidden tab shows in its title.
  appendFileSync(file, `${'a,2024-01-02T00:00:00Z,5\n'.repeat(120_000)}b,2024-01-02T00:00:00Z,99\n`);
  await expect(page).toHaveTitle(/^\(1 alarm\)/);
  expect(await countAfterSetting(true)).toBe('10');
  expect(await countAfterSetting(false)).toBe('120,010');
  await expectCounts(page, { high: 1 });
});

test('readings without a value are listed with a dash, never a zero', async ({ page, rig }) => {
  rig.file('in.jsonl', '{"name":"a","note":"hello"}\n'.repeat(3));
  const pipeline = '{name: notes, source: {file: in.jsonl}, read: {format: json, key: name}}';
  await page.goto((await rig.start(['run', rig.file('notes.yaml', pipeline)])).url);
  await expect(page.getByText('These readings have no value to chart')).toBeVisible();
  await expect(rowsOf(panel(page, 'readings')).locator('b')).toHaveText(['–', '–', '–']);
  await expectAccessible(page);
  await choose(page, 'Keys');
  await expect(rowsOf(page.getByRole('dialog'))).toContainText(['a3––––']);
});

test('a quiet key, a key left without its percentile and a replaced file are each told', async ({ page, rig }) => {
  // The first key stops early, and stays below the first threshold.
  const early = risingReadings(5, ['early']);
  const later = risingReadings(200, ['later']).split('\n').slice(6).join('\n');
  await openFile(page, rig, early + later, '--threshold', '10,50', '--bands', 'low,high,critical', '--follow');
  await choose(page, 'All');
  await expectCounts(page, { critical: 150 });
  await choose(page, 'Keys');
  const dialog = page.getByRole('dialog');
  await expect(rowsOf(dialog).filter({ hasText: 'quiet' })).toContainText(['early']);
  await button(dialog, 'Give each key its own percentile').click();
  await expect(dialog.getByRole('status')).toContainText('Left out 1 key');
  await button(dialog, 'Close').click();

  rig.file('in.csv', risingReadings(1));
  await expect(page.getByText(/1 gap in the source\. The source was replaced.* may be lost/)).toBeVisible();
  await expectAccessible(page);
});

test('keys that make room for others are told of in the page, the log and the metrics', async ({ page, rig }) => {
  rig.file('in.csv', Array.from({ length: 210_000 }, (_, n) => `k${n},${1_700_000_000 + n},40\n`).join(''));
  const settings = {
    source: { file: 'in.csv' },
    read: { key: 1, time: 2, value: 3 },
    rule: { threshold: 30, watch: { band: 'high' } },
  };
  const server = await rig.start(['run', rig.file('many.yaml', JSON.stringify(settings))]);
  await page.goto(server.url);
  const { episodes, alarms } = await server.waitFor(({ state }) => state === 'finished');
  expect(alarms!.open + episodes!.forgotten).toBe(210_000);
  await expect(
    page.getByText(`The watches have forgotten ${episodes!.forgotten.toLocaleString('en')} keys.`),
  ).toBeVisible();
  await expect.poll(() => server.stderr).toContain('the stalest made room');
  expect((await server.request('GET', '/metrics')).body).toContain(
    `sidestream_forgotten_keys_total{pipeline="many"} ${episodes!.forgotten}\n`,
  );
});
