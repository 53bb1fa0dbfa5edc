import { expectTidy } from './layout.ts';
import { button, choose, downloaded, expect, panel, test, thresholdField } from './screen.ts';

test('History tells what a wrong revision did, and repairs it', async ({ page, context, rig }) => {
  const [source, high, low] = [await rig.topic('in', 2), rig.name('high'), rig.name('low')];
  const name = rig.name('ovens');
  const server = await rig.start([
    'run',
    '--name',
    name,
    '--topic',
    source,
    '--threshold',
    30,
    '--high',
    high,
    '--low',
    low,
  ]);
  const feed = async (round: number) => {
    const lines = Array.from(
      { length: 100 },
      (_, at) => `oven_${at % 4},${1_700_000_000 + round * 100 + at},${at + 0.5}`,
    );
    await rig.judge.send(source, lines);
    await server.waitFor(({ totals }) => totals.in === (round + 1) * 100);
  };
  await feed(0);
  for (const [round, threshold] of [80, 35].entries()) {
    await server.putRule({ threshold, author: 'Ada' });
    await server.waitFor(({ inForce }) => inForce === round + 2);
    await feed(round + 1);
  }
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(server.url);
  await thresholdField(page).fill('70');
  await choose(page, 'History');

  const file = panel(page, 'Rule as a file');
  await file.getByText('differs from the deployed one in 1 setting').click();
  await expect(file.getByRole('row', { name: 'threshold 30 35' })).toBeVisible();
  await button(file, 'Copy as YAML').click();
  await expect(button(file, 'Copied')).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('rule:\n  threshold: 35\n');

  const newest = panel(page, 'Repair revision 3');
  await button(page, 'Repair revision 3').click();
  await expect(newest).toContainText(/45 of 100 records would have gone elsewhere.*still in force/);
  await expect(button(newest, /^Send/)).toHaveCount(0);
  await button(page, 'Repair revision 3').click();

  const wrong = page.getByRole('dialog').getByRole('listitem').filter({ hasText: 'Revision 2' });
  await expect(wrong).toContainText('Sent 80 to low, 20 to high');
  await button(page, 'Repair revision 2').click();
  await expect(wrong).toContainText('45 of 100 records would have gone elsewhere');
  await wrong.getByRole('spinbutton', { name: 'Right threshold' }).fill('20');
  await expect(wrong).toContainText('60 of 100 records would have gone elsewhere');
  await wrong.getByLabel('Right rule').selectOption('your draft');
  await expect(wrong).toContainText('10 of 100 records would have gone elsewhere');
  await wrong.getByLabel('Right rule').selectOption('revision 1');
  await expect(wrong).toContainText('50 of 100 records would have gone elsewhere');
  expect(await downloaded(page, 'Download differences of revision 2 as CSV')).toHaveLength(1 + 50);
  await expectTidy(page, 'repair');

  await button(page, 'Send 50 corrections').click();
  await expect(wrong).toContainText(`corrected50 records written to ${name}.corrections`);
  await expect(button(page, 'Send 50 corrections')).toBeDisabled();
  const values = (await rig.judge.read(`${name}.corrections`)).map(({ value }) => Number(value!.split(',')[2]));
  expect(values.sort()).toEqual(Array.from({ length: 50 }, (_, at) => at + 30.5));
});
