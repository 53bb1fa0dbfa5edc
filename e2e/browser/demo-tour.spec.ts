import { expectTidy } from './layout.ts';
import { branch, button, expect, expectDrawn, panel, ruleState, test, thresholdField } from './screen.ts';

test('the tour explains the demo while the page stays usable, and can be skipped', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  const tour = panel(page, 'Tour');
  await expect(tour).toHaveCount(0);

  await button(page, 'Tour').press('Enter');
  await expect(tour).toContainText(
    /Above 30 it goes to high, and at 30 or below to low.*main output, here high.*side output/,
  );
  await expect(button(tour, 'Next')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(tour).toContainText('0 records rejected');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await expect(tour).toContainText('1 record rejected');
  expect(await page.evaluate(() => scrollY)).toBe(0);
  await expectTidy(page, 'tour');
  await expect(panel(page, 'Preview')).toContainText('1 rejected');
  const figures = (await panel(page, 'Preview').innerText()).replaceAll(',', '');
  const [all, high, low] = [/last (\d+)/, /high\s*(\d+)/, /low\s*(\d+)/].map((pattern) =>
    Number(pattern.exec(figures)[1]),
  );
  expect(high + low).toBe(all);
  await branch(page, 'rejected').getByRole('button').click();
  await expect(page.getByRole('dialog')).toContainText(/This side output is only shown here.*value_not_a_number/);
  await button(page, 'Close').click();

  await button(tour, 'Back').click();
  await expect(tour).toContainText('1 of 3');
  await button(tour, 'Next').click({ clickCount: 2 });
  await expect(panel(page, 'Rule')).toHaveAttribute('data-toured');
  await thresholdField(page).fill('33');
  await button(page, /^Apply/).click();
  await expect(ruleState(page)).toContainText('33 in force');
  await expect(panel(page, 'Preview').getByText('As the rule is now.')).toBeVisible();
  await button(tour, 'Done').click();
  await expect(button(page, 'Tour')).toBeFocused();
  await expect(page.locator('[data-toured]')).toHaveCount(0);

  for (const skip of [() => button(tour, 'Skip').click(), () => page.keyboard.press('Escape')]) {
    await button(page, 'Tour').click();
    await expect(tour).toContainText('Above 33');
    await skip();
    await expect(tour).toHaveCount(0);
  }
});
