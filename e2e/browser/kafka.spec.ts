import { readFileSync } from 'node:fs';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../support/public-data.ts';
import {
  applyThreshold,
  button,
  choose,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  expectTotals,
  inMenu,
  panel,
  pipelineState,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

test('a threshold set in the page moves later records to another topic and panel, in every tab', async ({
  page,
  context,
  rig,
}) => {
  const [topic, high, low] = [await rig.topic('in', 2), rig.name('high'), rig.name('low')];
  await rig.judge.send(topic, ['early,1700000000,35', 'cold,1700000001,10']);
  const { url } = await rig.start(['run', '--topic', topic, '--threshold', 30, '--high', high, '--low', low]);
  const other = await context.newPage();
  await Promise.all([page.goto(url), other.goto(url)]);
  await expectCounts(page, { high: 1, low: 1 });
  await expect(await inMenu(page, 'Apply on release', 'switch')).not.toBeChecked();
  await page.keyboard.press('Escape');

  await applyThreshold(page, 40);
  await expect(thresholdField(other)).toHaveValue('40');
  await rig.judge.send(topic, ['late,1700000002,35']);

  const valuesIn = async (name, count) => (await rig.judge.readAtLeast(name, count)).map(({ value }) => value).sort();
  expect(await valuesIn(low, 2)).toEqual(['cold,1700000001,10', 'late,1700000002,35']);
  expect(await valuesIn(high, 1)).toEqual(['early,1700000000,35']);
  for (const tab of [page, other]) {
    await expect(rowsOf(panel(tab, 'low'))).toContainText(['late', 'cold']);
    await expect(rowsOf(panel(tab, 'high'))).toContainText(['early']);
  }

  await test.step('a reload shows the recent past', async () => {
    await page.reload();
    await expectCounts(page, { high: 1, low: 2 });
    await expect(ruleState(page)).toHaveText('40 in force · revision 2');
    for (const band of ['high', 'low']) await expectDrawn(panel(page, band));
  });

  await test.step('a record names its origin and the revision that judged it', async () => {
    await rowsOf(panel(page, 'high')).getByRole('button').click();
    await expect(page.getByRole('dialog')).toContainText(
      /early,1700000000,35.*partition \d, offset \d.*revision 1, with threshold 30/,
    );
    await page.keyboard.press('Escape');
  });

  await test.step('the workers are listed with their partitions', async () => {
    await button(page, /^Kafka topic/).click();
    const partitions = rowsOf(page.getByRole('table', { name: 'Workers' })).locator('td:nth-child(2)');
    await expect.poll(async () => (await partitions.allTextContents()).join().match(/\d/g)?.sort()).toEqual(['0', '1']);
    await expectAccessible(page);
  });
});

test('a burst that is too fast to draw is counted whole, and shown as a sample', async ({ page, rig }) => {
  const topic = await rig.topic('burst');
  await page.goto((await rig.start(['run', '--topic', topic, '--threshold', 30])).url);
  const lines = Array.from({ length: 20_000 }, (_, n) => `s${n % 5},${1_700_000_000_000 + n},${n % 2 ? 35.5 : 25.5}`);
  await rig.judge.send(topic, lines);
  await expectCounts(page, { high: 10_000, low: 10_000 });
  for (const band of ['high', 'low']) await expectDrawn(panel(page, band));
  await expect(page.getByText(/too many came at once to draw each.*is a sample/)).toBeVisible();
});

test('the NAB rows on four partitions show 22,010 high and 685 low', async ({ page, rig }) => {
  test.skip(!hasPublicData, NO_PUBLIC_DATA);
  const topic = await rig.topic('nab', 4);
  const text = readFileSync(publicFile('data/nab_machine_temperature.csv'), 'utf8');
  await rig.kcat(['-P', '-t', topic, '-X', 'sticky.partitioning.linger.ms=0'], text.slice(text.indexOf('\n') + 1));
  const outputs = ['--high', rig.name('high'), '--low', rig.name('low')];
  await page.goto((await rig.start(['run', '--topic', topic, '--threshold', 50, ...outputs])).url);
  await expectTotals(page, { high: 22_010, low: 685 });
  // Their times are years old, so Live is their last day.
  await expectCounts(page, { high: 289, low: 0 });
  await expectDrawn(panel(page, 'high'));

  await choose(page, 'All');
  await expect(page.getByText(/22,695 readings from 2013-12-0/)).toBeVisible();
  await expectCounts(page, { high: 22_010, low: 685 });
  for (const band of ['high', 'low']) await expectDrawn(panel(page, band));
  await expect(pipelineState(page)).toHaveText('Idle');
  await expect(page.getByText(/last reading \d+ s ago/)).toBeVisible();
});
