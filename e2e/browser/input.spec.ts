import {
  button,
  expect,
  expectCounts,
  flowDetails,
  menuOf,
  openFile,
  panel,
  previewed,
  risingReadings,
  ruleState,
  test,
  thresholdField,
  turnOnRelease,
} from './screen.ts';

const MAX_TAB_STOPS = 80;

async function tabTo(page, control) {
  const isFocused = () => control.evaluate((element) => element === document.activeElement);
  for (let stop = 0; stop < MAX_TAB_STOPS && !(await isFocused()); stop++) await page.keyboard.press('Tab');
  await expect(control).toBeFocused();
}

test('the keyboard alone changes and applies a threshold, and opens and closes each dialog', async ({ page, rig }) => {
  await openFile(page, rig, `${risingReadings(100)}a,2024-01-02T00:00:00Z,warm\n`, '--threshold', 30);
  await expectCounts(page, { high: 70, low: 30 });
  await tabTo(page, thresholdField(page));
  await page.keyboard.type('40');
  await tabTo(page, button(page, 'Apply 40'));
  await page.keyboard.press('Enter');
  await expectCounts(page, { high: 60, low: 40 });

  const inside = (name) => [menuOf(page, name), button(page, name)];
  const ways = [
    ['Keys', ...inside('Keys')],
    ['Alarm list', ...inside('Alarm list')],
    ['New watch', ...inside(/^(Add a watch|Watch: )/)],
    ['Record', panel(page, 'high').getByRole('table').getByRole('button').first()],
    ['Source and outputs', flowDetails(page)],
    ['Rejected', button(page, /rejected/)],
    ['New pipeline', ...inside('New pipeline')],
    ['History', ...inside('History')],
    ['Time zone', ...inside(/^Time zone/)],
  ];
  for (const [name, opener, ...further] of ways) {
    const dialog = page.getByRole('dialog', { name });
    for (const control of [opener, ...further]) {
      await tabTo(page, control);
      await page.keyboard.press('Enter');
    }
    await expect(dialog.locator(':focus')).toBeVisible();
    await page.keyboard.press('Escape');
    await expect(dialog).toHaveCount(0);
    await expect(opener).toBeFocused();
  }
});

test.describe('on a phone', () => {
  test.use({ hasTouch: true, isMobile: true, viewport: { width: 390, height: 800 } });

  async function swipe(page, handle, across, down) {
    await handle.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await handle.boundingBox();
    // Playwright's own touchscreen can only tap.
    const device = await page.context().newCDPSession(page);
    const touch = (type, touchPoints) => device.send('Input.dispatchTouchEvent', { type, touchPoints });
    const at = (share) => [{ x: x + width / 2 + across * share, y: y + height / 2 + down * share }];
    await touch('touchStart', at(0));
    for (const share of [0.25, 0.5, 0.75, 1]) await touch('touchMove', at(share));
    await touch('touchEnd', []);
  }

  for (const [name, selector] of [
    ['the histogram', '.histogram'],
    ["the histogram's handle", '.histogram-handle'],
    ['a threshold line', '.rule-line'],
  ])
    test(`a finger that starts on ${name} scrolls, and moves no threshold`, async ({ page, rig }) => {
      const { server } = await openFile(page, rig, risingReadings(100), '--threshold', 30);
      await expectCounts(page, { high: 70, low: 30 });
      await expect(panel(page, 'Preview')).toContainText('100 readings');
      await turnOnRelease(page);
      const start = page.locator(selector).first();
      await start.scrollIntoViewIfNeeded();
      const scrolled = () => page.evaluate(() => scrollY);
      const before = await scrolled();
      await swipe(page, start, 20, -160);
      await expect.poll(scrolled).toBeGreaterThan(before);
      await expect(thresholdField(page)).toHaveValue('30');
      expect(await server.revisions()).toHaveLength(1);
    });

  test('a finger drags the handles of the histogram and of a chart', async ({ page, rig }) => {
    await openFile(page, rig, risingReadings(100), '--threshold', 30);
    await expectCounts(page, { high: 70, low: 30 });
    await expect(panel(page, 'Preview')).toContainText('100 readings');
    const drafted = async () => Number(await thresholdField(page).inputValue());

    await swipe(page, page.locator('.histogram-handle'), 120, 0);
    await expect.poll(drafted).toBeGreaterThan(55);
    await expect(previewed(page, 'Would change side')).not.toHaveText('–');
    await button(page, /^Apply/).tap();
    await expect(ruleState(page)).toContainText('in force · revision 2');

    const applied = await drafted();
    await swipe(page, panel(page, 'high').locator('.rule-line-value'), 0, 70);
    await expect.poll(drafted).toBeLessThan(applied - 10);
  });
});
