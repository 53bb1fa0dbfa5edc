import { expectTidy } from './layout.ts';
import { branch, button, expect, openFile, panel, risingReadings, test, thresholdField, totals } from './screen.ts';

test("the flow's widths follow the shares, and a draft's effect", async ({ page, rig }) => {
  await openFile(page, rig, risingReadings(100), '--threshold', 25);
  await expect(totals(page)).toHaveText('100 readings in');
  await expect(branch(page, 'high')).toHaveText(/75$/);
  await expect(panel(page, 'Flow')).not.toContainText(/exactly once/i);
  /** How many times as wide as that of low the ribbon of high is, at its end. */
  const ratio = () =>
    page.locator('.flow-ribbons path').evaluateAll((paths) => {
      const [high, low] = paths.map((path) => Number(/v([\d.]+)/.exec(path.getAttribute('d'))[1]));
      return high / low;
    });
  expect(await ratio()).toBe(3);

  await thresholdField(page).fill('50');
  await expect(branch(page, 'high')).toContainText('75.0% → 50.0%');
  await expect(branch(page, 'low')).toContainText('25.0% → 50.0%');
  expect(await ratio()).toBe(1);
  await expectTidy(page, 'flow-draft');
  await button(page, 'Discard').click();
  await expect.poll(ratio).toBe(3);
});

test('the flow moves faster with the rate, and not when paused or under reduced motion', async ({ page, rig }) => {
  const demo = await rig.start([]);
  await page.goto(demo.url);
  /** The least of the dots' next five steps, in pixels, as a late drawing takes several at once. */
  const speed = () =>
    panel(page, 'Flow').evaluate(async (flow) => {
      const [slide] = flow.getAnimations({ subtree: true });
      const steps = [];
      for (let before = slide?.currentTime; slide?.currentTime != null && steps.length < 5; ) {
        await new Promise(requestAnimationFrame);
        if (slide.currentTime > before) steps.push(Math.round(slide.currentTime - before));
        before = slide.currentTime;
      }
      return steps.length && Math.min(...steps);
    });
  await expect.poll(speed).toBe(3);
  await demo.call('POST', 'demo', { rate: 1000 }, 'sensors');
  await demo.waitFor(({ rate }) => rate.in > 500, 'sensors');
  await expect.poll(speed).toBe(5);
  await button(page, 'Pause view').click();
  await expect.poll(speed).toBe(0);
  await button(page, 'Resume view').click();
  await expect.poll(speed).toBeGreaterThan(0);
  await page.emulateMedia({ reducedMotion: 'reduce' });
  await expect.poll(speed).toBe(0);
});
