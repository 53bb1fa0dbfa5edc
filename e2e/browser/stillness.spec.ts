// Every browser test fails on a jump. These go, at each width, through the changes that are most likely to cause one.
import { appendFileSync } from 'node:fs';
import { atEveryWidth, expectTidy } from './layout.ts';
import {
  button,
  choose,
  chooseKey,
  expect,
  expectCounts,
  expectDrawn,
  openFile,
  panel,
  pressAndMove,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

test('the charts hold still through all that is done in a demo', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  await atEveryWidth(page, async () => {
    for (const threshold of ['33.5', '28']) {
      await thresholdField(page).fill(threshold);
      await button(page, `Apply ${threshold}`).click();
      await expect(ruleState(page)).toContainText(`${threshold} in force`);
    }
    await choose(page, /^Watch: /);
    await button(page, 'Remove').click();
    await button(page.getByRole('dialog'), 'Close').click();
    await button(page, 'Discard').click();
    await button(page, 'Pause view').click();
    await expect(page.getByText('The view is paused; routing continues.')).toBeVisible();
    await button(page, 'Resume view').click();

    for (const key of ['sensor_1', 'sensor_2']) await chooseKey(page, key);
    await choose(page, '15 min');
    await expect(page.getByText('Drag to zoom')).toBeVisible();
    const plot = panel(page, 'high').locator('.chart-plot');
    await plot.scrollIntoViewIfNeeded();
    await pressAndMove(page, plot, [0.2, 0.95], [0.6, 0.95]);
    await page.mouse.up();
    await button(page, 'Reset zoom').click();
    await button(page, 'Only 2 keys ×').click();
    await choose(page, 'Live');
  });
});

test('a caption that outgrows its room opens in a dialog', async ({ page, rig }) => {
  const key = 'compressor-inlet-temperature';
  await openFile(page, rig, `${risingReadings(1000, [key, 'b'])}${key},2024-02-01T00:00:00Z,1e12\n`, '--threshold', 30);
  await expectCounts(page, { high: 971 });
  await expect(button(page, 'More…')).toHaveCount(0);
  await chooseKey(page, key);
  await page.setViewportSize({ width: 390, height: 844 });
  await button(page, 'More…').click();
  await expect(page.getByRole('dialog')).toContainText(/501 readings from .*Far values are squeezed.*Drag to zoom/);
  await expectTidy(page, 'whole-caption');
  await button(page, 'Close').click();
  await expectTidy(page, 'long-caption');
});

test('notices lie at the foot of the screen, and can be scrolled clear or dismissed', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(/ERR_FAILED/);
  await page.route(/\/totals$|\/rule$/, (route) => route.abort());
  await openFile(page, rig, risingReadings(100), '--threshold', 30);
  await expectCounts(page, { high: 70 });
  await thresholdField(page).fill('45');
  const notices = page.getByRole('alert');

  await atEveryWidth(page, async () => {
    await button(page, 'Download high as CSV').click();
    await button(page, 'Apply 45').click();
    await expect(notices).toContainText(['Not downloaded.', 'Not applied.']);
    for (const notice of await notices.all()) await expect(notice).toBeInViewport({ ratio: 1 });

    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    const low = await panel(page, 'low').boundingBox();
    expect((await notices.first().boundingBox()).y).toBeGreaterThan(low.y + low.height);
    for (const count of [1, 0]) {
      await button(notices.first(), 'Dismiss').click();
      await expect(notices).toHaveCount(count);
    }
  });
});

test('the lists in a dialog hold still while readings come', async ({ page, rig }) => {
  const { server, file } = await openFile(page, rig, risingReadings(10), '--threshold', 30, '--follow');
  await server.putRule({ watch: { band: 'high' } });
  await server.waitFor(({ inForce }) => inForce === 2);
  const append = (key, value, count = 1) =>
    appendFileSync(file, `${key},2024-01-02T00:00:00Z,${value}\n`.repeat(count));
  const dialog = page.getByRole('dialog');
  append('a', 99);
  append('a', 'warm');
  await expect(button(page, '1 rejected')).toBeVisible();
  await expect(page).toHaveTitle(/^\(1 alarm\)/);

  await choose(page, 'Alarm list');
  const open = rowsOf(dialog.getByRole('table', { name: 'Open alarms' }));
  await expect(open).toHaveCount(1);
  append('b', 99);
  await expect(page).toHaveTitle(/^\(2 alarms\)/);
  await expect(open).toHaveCount(1);
  await button(dialog, 'Refresh').click();
  await expect(open).toHaveCount(2);
  await button(dialog, 'Close').click();

  await button(page, /rejected/).click();
  append('a', '', 2);
  await expect(dialog.locator('code.pill')).toHaveText(['value_not_a_number', 'value_missing']);
  await expect(dialog).toContainText('3 of 15 records');
});
