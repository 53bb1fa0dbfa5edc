import { firefox } from '@playwright/test';
import { firefoxOnPath } from '../../scripts/system.js';
import { button, expect, expectDrawn, panel, previewed, ruleState, test, thresholdField } from './screen.ts';

test("the main jobs can be done in the system's Firefox", async ({ rig }) => {
  const demo = await rig.start([]);
  // This channel drives a Firefox that was not built for Playwright.
  const browser = await firefox.launch({ channel: 'moz-firefox', executablePath: firefoxOnPath() });
  try {
    // It lacks the command that emulates a colour scheme.
    const page = await browser.newPage({ colorScheme: null });
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    await page.goto(demo.url);
    for (const band of ['high', 'low']) await expectDrawn(panel(page, band));

    await thresholdField(page).fill('33');
    await expect(previewed(page, 'Would change side')).toHaveText(/[1-9]/);
    await button(page, /^Apply/).click();
    await expect(ruleState(page)).toContainText('33 in force');
    await page.screenshot({ path: '/tmp/demo/firefox.png' });

    await page.goto(`${demo.url}?pipeline=plant`);
    await page.getByRole('link', { name: /^Alarms/ }).click();
    await expect(page.getByText('pump-012').first()).toBeVisible();
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
