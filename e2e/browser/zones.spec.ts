import { expectTidy } from './layout.ts';
import { button, choose, expect, expectCounts, openFile, panel, risingReadings, rowsOf, test } from './screen.ts';

test.use({ timezoneId: 'America/Los_Angeles' });

test("dates without times are the data's own, until another zone is chosen", async ({ page, rig }) => {
  const row = (day) => `${new Date(Date.UTC(2024, 0, day)).toISOString().slice(0, 10)},${day}\n`;
  const days = Array.from({ length: 366 }, (_, index) => row(index + 1));
  await openFile(page, rig, `date,value\n${days.join('')}`, '--threshold', 0);
  const newest = rowsOf(panel(page, 'high')).first();
  await expect(newest).toContainText('2024-12-31 00:00:00');

  await choose(page, 'Dates');
  await page.getByLabel('From').fill('2024-07-01T00:00');
  await page.getByLabel('To', { exact: true }).fill('2024-07-31T23:59');
  await button(page, 'Show').click();
  await expect(page.getByText('31 readings from 2024-07-01 00:00:00 to 2024-07-31 00:00:00 UTC')).toBeVisible();

  await choose(page, 'Time zone: UTC');
  await expect(page.getByRole('searchbox')).toBeFocused();
  await expectTidy(page, 'zones');
  await page.getByRole('searchbox').fill('kathm');
  await page.keyboard.press('Enter');
  await expect(newest).toContainText('2024-07-31 05:45:00');
  expect(new URL(page.url()).searchParams.get('zone')).toBe('Asia/Kathmandu');
  await page.reload();
  await expect(newest).toContainText('2024-07-31 05:45:00');
});

test('a zone that does not exist gives way to the one that times are read in', async ({ page, rig }) => {
  const { server } = await openFile(page, rig, risingReadings(240), '--threshold', 0, '--zone', 'Asia/Kolkata');
  await page.goto(`${server.url}?zone=Mars/Olympus`);
  await expectCounts(page, { high: 240 });
  await expect(page.getByText('Times in Asia/Kolkata')).toBeVisible();
  await expect(panel(page, 'high').locator('.chart')).toContainText(/06:00.*09:00/);
});

test("other sources are shown in the browser's zone, and a long name takes no new line", async ({ page, rig }) => {
  const { url } = await rig.start([]);
  const heights = async (zone) => {
    await page.goto(`${url}?zone=${zone}`);
    const found = [];
    for (const width of [360, 390, 1024]) {
      await page.setViewportSize({ width, height: 800 });
      found.push((await page.locator('.toolbar').boundingBox()).height);
    }
    return found;
  };
  expect(await heights('Antarctica/DumontDUrville')).toEqual(await heights('UTC'));
  await page.goto(url);
  await expect(page.getByText('Times in America/Los_Angeles')).toBeVisible();
  await expectTidy(page, 'demo-zone');
});
