import { readFileSync } from 'node:fs';
import { hasPublicData, NO_PUBLIC_DATA, publicFile } from '../support/public-data.ts';
import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  chooseKey,
  downloaded,
  draftWatch,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  inkOf,
  openFile,
  panel,
  pressAndMove,
  previewed,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

test('a zoomed view of chosen keys is shared by its address, and downloads', async ({ page, context, rig }) => {
  await openFile(page, rig, risingReadings(600), '--threshold', 300);
  await expect(button(page, 'Range: All')).toBeVisible();
  await expectCounts(page, { high: 300, low: 300 });

  await chooseKey(page, 'b');
  await expectCounts(page, { high: 150, low: 150 });
  await pressAndMove(page, panel(page, 'high').locator('.chart-plot'), [0.6, 0.9], [0.9, 0.9]);
  await page.mouse.up();
  await expect(panel(page, 'low')).toContainText('No reading of this range went to this band');
  await choose(page, 'Together');

  const range = new URL(page.url()).searchParams;
  const expected = risingReadings(600)
    .split('\n')
    .map((line) => line.split(','))
    .filter(
      ([key, time]) => key === 'b' && Date.parse(time) >= +range.get('from') && Date.parse(time) <= +range.get('to'),
    );
  expect(expected.length).toBeGreaterThan(80);
  const shared = await context.newPage();
  await shared.goto(page.url());
  await expectCounts(shared, { high: expected.length, low: 0 });
  await expectDrawn(panel(shared, 'All bands'));
  expect(await downloaded(shared, 'Download high as CSV')).toHaveLength(expected.length + 1);

  await page.goBack();
  await page.goBack();
  await expectCounts(page, { high: 150, low: 150 });
  await page.getByRole('application', { name: /^Chart of high/ }).press('+');
  await expectCounts(page, { high: 75, low: 75 });
});

test('100,000 keys are searched, sorted and paged, and one gets its own threshold', async ({ page, rig }) => {
  const keys = Array.from({ length: 100_000 }, (_, index) => `k${index + 1}`);
  await openFile(page, rig, risingReadings(keys.length, keys), '--key', 'id', '--threshold', 50_000);
  await expectDrawn(panel(page, 'high'));
  await choose(page, 'Keys');
  const dialog = page.getByRole('dialog');
  await button(dialog, 'Max').click();
  await button(dialog, 'Next').click();
  await expect(dialog).toContainText('26–50 of 100,000');
  await expect(rowsOf(dialog).first()).toContainText('k99975');

  await dialog.getByRole('searchbox').fill('k77777');
  await dialog.getByLabel('Own threshold of k77777').fill('80000');
  await button(dialog, 'Review the draft').click();
  await expect(previewed(page, 'Would change side')).toHaveText('1');
  await button(page, 'Apply 80000 for k77777').click();
  await expectCounts(page, { high: 49_999, low: 50_001 });
});

test("a week of one-minute readings from 8 keys reloads with each key's one spike", async ({ page, rig }) => {
  const MINUTES = 7 * 24 * 60;
  const rows = Array.from({ length: 8 * MINUTES }, (_, index) => {
    const [key, minute] = [index % 8, Math.floor(index / 8)];
    return `k${key},${1_700_000_000 + minute * 60},${minute === 1000 * (key + 1) ? 90 : 20 + (minute % 5)}\n`;
  });
  // All are low, so a spike has to outlast thinning among its neighbours.
  await openFile(page, rig, `id,time,value\n${rows.join('')}`, '--threshold', 100);
  await expectCounts(page, { high: 0, low: 8 * MINUTES });
  await page.reload();
  await expectCounts(page, { high: 0, low: 8 * MINUTES });
  await expect.poll(async () => (await inkOf(panel(page, 'low'))).peaks).toBe(8);
});

test.describe('east of Greenwich', () => {
  test.use({ timezoneId: 'Asia/Kolkata' });

  test('the last week, or any dates, can be chosen', async ({ page, rig }) => {
    await openFile(page, rig, risingReadings(20_000), '--threshold', 10_000);
    await choose(page, 'Time zone: UTC');
    await button(page, /this browser/).click();
    await choose(page, '7 d');
    await expectCounts(page, { high: 10_000, low: 81 });

    await choose(page, 'Dates');
    const [from, to] = [page.getByLabel('From'), page.getByLabel('To', { exact: true })];
    await expect(to).toHaveValue('2024-01-15T02:49');
    await expectTidy(page, 'dates');
    await from.fill('2024-01-02T05:30');
    await to.fill('2024-01-01T05:30');
    await button(page, 'Show').click();
    await expect(to).toBeFocused();
    await to.fill('2024-01-03T05:30');
    await button(page, 'Show').click();
    await expectCounts(page, { high: 0, low: 1441 });
    await expect(button(page, 'Range: Dates')).toBeVisible();
  });
});

test.describe('on public data', () => {
  test.skip(!hasPublicData, NO_PUBLIC_DATA);

  test('each city gets its own 95th percentile', async ({ page, rig }) => {
    const file = publicFile('data/noaa_weather.csv');
    const server = await rig.start(['run', '--file', file, '--value', 'temp_max', '--threshold', 25]);
    await page.goto(server.url);
    await expectCounts(page, { high: 601, low: 2321 });
    await choose(page, 'Keys');
    await button(page, 'Give each key its own percentile').click();
    await expect(page.getByLabel('Own threshold of New York')).toHaveValue('30.6');
    await expect(page.getByLabel('Own threshold of Seattle')).toHaveValue('28.9');
    await expectAccessible(page);
    await button(page, 'Review the draft').click();
    await button(page, 'Apply thresholds of 2 keys').click();
    await expect(ruleState(page)).toContainText('in force · revision 2');

    const limits = { 'New York': 30.6, Seattle: 28.9 };
    expect((await server.status()).rule.keys).toEqual(limits);
    const [header, ...rows] = readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    const high = rows.filter(
      (row) => +row[header.indexOf('temp_max')] > limits[row[header.indexOf('location')]],
    ).length;
    await expectCounts(page, { high, low: rows.length - high });
  });

  test('the NAB file opens whole with its dip, and deadband and hold leave 7 episodes of 30', async ({ page, rig }) => {
    await page.goto(
      (await rig.start(['run', '--file', publicFile('data/nab_machine_temperature.csv'), '--threshold', 50])).url,
    );
    await expectCounts(page, { high: 22_010, low: 685 });
    // The next deepest dip, to 25, lies no more than four fifths of the way down.
    await expect.poll(async () => (await inkOf(panel(page, 'low'))).lowest).toBeGreaterThan(0.88);

    const episodes = previewed(page, 'Alarms').locator('b');
    await draftWatch(page, { Band: 'low' });
    await expect(episodes).toHaveText('29');
    await thresholdField(page).fill('52');
    await expect(episodes).toHaveText('30');
    await draftWatch(page, { 'Distance to clear': '5' });
    await expect(episodes).toHaveText('8');
    await draftWatch(page, { 'For how long': '60 min' });
    await expect(episodes).toHaveText('7');

    await choose(page, 'Alarm list');
    const rows = rowsOf(page.getByRole('table', { name: 'Alarms in this range' }));
    await expect(rows).toHaveCount(7);
    expect(await downloaded(page, 'Download alarms as CSV')).toHaveLength(8);
    await expectAccessible(page);
    await rows.filter({ hasText: '2.0847' }).getByRole('button').click();
    await expect(page.getByText(/readings from 2013-12-1\d \S+ to 2013-12-1\d/)).toBeVisible();

    await button(page, 'Reset zoom').click();
    await expect(page.getByText(/22,695 readings from/)).toBeVisible();
    const shading = panel(page, 'low').locator('.chart-episode');
    await expect(shading).toHaveCount(7);
    const { x, y } = await shading.first().boundingBox();
    await page.mouse.click(x + 1, y + 5);
    await expect(button(page, 'Reset zoom')).toBeVisible();
  });
});
