import { atEveryWidth, expectTidy } from './layout.ts';
import {
  button,
  choose,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  flowDetails,
  inMenu,
  menuOf,
  openFile,
  panel,
  risingReadings,
  rowsOf,
  test,
  thresholdField,
} from './screen.ts';

const BANDS = ['frozen', 'comfortable', 'uncomfortably-warm', 'critical'];

/** 3,000 long keys with values from -10 to 50, but for a few that are huge or tiny. */
function awkwardReadings(): string {
  const rare = { 1000: 4.2e12, 3000: -7.5e9, 5998: 1.25e-9, 5999: 123_456_789_012.5 };
  const row = (index) => {
    const key = `plant-7/hall-${index % 3}/${'compressor-'.repeat(4)}temperature/line-${index % 1000}`;
    const value = rare[index] ?? (20 + 30 * Math.sin(index / 200)).toFixed(3);
    return `${key},${new Date(Date.UTC(2024, 0, 1, 0, index)).toISOString()},${value}\n`;
  };
  return `id,time,value\n${Array.from({ length: 6000 }, (_, index) => row(index)).join('')}a,2024-02-01T00:00:00Z,warm\n`;
}

test('four bands, thousands of long keys and extreme values fit every screen and dialog', async ({ page, rig }) => {
  test.slow(true, 'It looks at eight screens.');
  const file = rig.file(`${'long-name-'.repeat(8)}.csv`, awkwardReadings());
  const server = await rig.start([
    'run',
    '--file',
    file,
    '--key',
    'id',
    '--threshold',
    '0,30,40',
    '--bands',
    BANDS.join(),
  ]);
  await server.putRule({ watch: { band: 'critical' }, note: 'A long reason. '.repeat(20), author: 'name'.repeat(20) });
  await page.goto(server.url);
  for (const band of BANDS) await expectDrawn(panel(page, band));
  await expectTidy(page, 'four-bands');
  await expect(page.getByText('Far values are squeezed')).toBeVisible();
  await atEveryWidth(page, async () => {
    const title = await page.getByRole('heading', { level: 1 }).boundingBox();
    const create = await menuOf(page, 'New pipeline').boundingBox();
    expect(create.y, 'the buttons share the first row').toBeLessThan(title.y + title.height);
  });

  await choose(page, 'Together');
  await page.getByLabel('Threshold for critical').fill('30.5');
  await expectDrawn(panel(page, 'All bands'));
  await expectTidy(page, 'close-thresholds');

  const dialog = page.getByRole('dialog');
  const dialogs = [
    ['keys', () => choose(page, 'Keys'), '3,000 keys'],
    ['episodes', () => choose(page, 'Alarm list'), 'compressor'],
    ['history', () => choose(page, 'History'), 'A long reason'],
    ['record', () => rowsOf(panel(page, 'critical')).getByRole('button').first().click(), 'with threshold'],
    ['rejected', () => button(page, /rejected/).click(), 'warm'],
    ['source', () => flowDetails(page).click(), 'long-name'],
  ];
  for (const [name, open, text] of dialogs) {
    await open();
    await expect(dialog).toContainText(text);
    await expectTidy(page, name);
    await button(dialog, 'Close').click();
  }
});

test('the demo fits every screen, and a draft does not move its charts', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  await expectTidy(page, 'demo');

  const topOf = (element) => element.evaluate((found) => found.getBoundingClientRect().top + scrollY);
  await atEveryWidth(page, async (width) => {
    const top = await topOf(panel(page, 'high'));
    if (width >= 1024) expect(await topOf(page.locator('.demo'))).toBe(await topOf(button(page, 'Pause view')));
    await thresholdField(page).fill('33.5');
    await expect(page.getByLabel('Note')).toBeVisible();
    expect(await topOf(panel(page, 'high')), `at ${width} pixels`).toBe(top);
    await button(page, 'Discard').click();
  });
  await choose(page, 'Keys');
  await expect(rowsOf(page.getByRole('dialog'))).toHaveCount(6);
  await expectTidy(page, 'few-keys');
});

test('the demo opens with few controls, and a phone soon reaches both charts', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  const chart = await panel(page, 'high').locator('.chart').boundingBox();
  const controls = await page
    .locator('a, button, input, select, summary')
    .evaluateAll(
      (all, top) =>
        all
          .filter(
            (each) => each.checkVisibility({ visibilityProperty: true }) && each.getBoundingClientRect().top < top,
          )
          .map((each) => each.ariaLabel ?? each.textContent),
      chart.y,
    );
  expect(controls.length, controls.join(', ')).toBeLessThanOrEqual(16);

  for (const name of ['Keys', 'History', 'Together']) {
    await inMenu(page, name);
    await expectAccessible(page);
    await page.keyboard.press('Escape');
  }
  await inMenu(page, 'History');
  await expectTidy(page, 'rule-tools');
  await page.getByRole('heading', { level: 1 }).click();
  await expect(page.locator('.menu-panel:visible')).toHaveCount(0);

  await page.setViewportSize({ width: 390, height: 844 });
  const bottom = () =>
    panel(page, 'low')
      .locator('.chart')
      .evaluate((last) => last.getBoundingClientRect().bottom + scrollY);
  await expect.poll(bottom).toBeLessThanOrEqual(1.5 * 844);
});

test('one key in a window that was cut short fits every screen', async ({ page, rig }) => {
  await page.route('**/chart', async (route) => {
    const chart = await (await route.fetch()).json();
    await route.fulfill({ json: { ...chart, covered: { ...chart.covered, cutShort: 'source' } } });
  });
  await openFile(
    page,
    rig,
    risingReadings(100, ['only']).replaceAll(/\d\n/g, (end) => `${end[0]}e-9\n`),
    '--threshold',
    3e-8,
  );
  await expectCounts(page, { high: 70, low: 30 });
  await expect(page.getByText('Cut short: the source no longer holds')).toBeVisible();
  await expectTidy(page, 'cut-short');
});
