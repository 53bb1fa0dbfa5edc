import { appendFileSync } from 'node:fs';
import type { Locator } from '@playwright/test';
import { expectTidy } from './layout.ts';
import {
  branch,
  button,
  expect,
  expectCounts,
  expectDrawn,
  flowDetails,
  openFile,
  outputCard,
  panel,
  risingReadings,
  test,
  thresholdField,
  totals,
} from './screen.ts';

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

test("an output of the process function is charted in the flow's details", async ({ page, rig }) => {
  const file = rig.file('in.csv', risingReadings(40));
  rig.file('tens.js', 'export default ({ value }, { emit }) => { if (value % 10 === 0) emit({ ten: value / 10 }); };');
  const pipeline = `{source: {file: in.csv, follow: true}, rule: {threshold: 30}, process: tens.js,
    outputs: {tens: {main: true, to: [{file: tens.jsonl}]}, low: {takes: low}}}`;
  await page.goto((await rig.start(['run', rig.file('job.yaml', pipeline)])).url);
  await flowDetails(page).click();
  const card = outputCard(page, 'tens');
  await expect(card).toContainText('4 records in the last minute, emitted for readings with value from 10 to 40.');
  const marks = card.locator('.chart-plot path');
  expect(await marks.evaluate((path: SVGPathElement) => path.getBBox().height)).toBeGreaterThan(30);
  await expect(outputCard(page, 'low').getByRole('figure')).toHaveCount(0);

  appendFileSync(file, 'a,2024-01-01T01:00:00Z,90\nb,2024-01-01T01:01:00Z,91\n');
  await expect(card).toContainText('5 records in the last minute, emitted for readings with value from 10 to 90.');
  await expectTidy(page, 'flow-emitted');
});

test("under Live, counts and preview are both of the charts' minute, though the source has an hour", async ({
  page,
  rig,
}) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  await expect(page.locator('.caption')).toContainText('The last minute, as it arrived.');
  const numberIn = async (element: Locator) =>
    Number(/\d+/.exec((await element.textContent()).replaceAll(',', ''))?.[0]);
  const counted = async () => {
    const counts = ['high', 'low'].map((band) => numberIn(panel(page, band).locator('.band-figures > b')));
    return (await Promise.all(counts)).reduce((sum, count) => sum + count);
  };
  // A minute has 1,440, less what has not been committed yet.
  const aboutAMinute = (count: number) => count > 1300 && count < 1500;
  await expect.poll(async () => (await numberIn(totals(page))) > 1600).toBe(true);
  await expect.poll(async () => aboutAMinute(await counted())).toBe(true);
  await expect.poll(async () => aboutAMinute(await numberIn(panel(page, 'Preview').getByText(/^On /)))).toBe(true);
});

test('the slow replay of an old file is shown on its own time', async ({ page, rig }) => {
  const file = rig.file('in.csv', risingReadings(600));
  await page.goto((await rig.start(['run', '--file', file, '--threshold', 2, '--speed', 30])).url);
  await expect(page.locator('.caption')).toContainText(/The last 6 h, live. [4-9] readings from .*2024/);
  await expectCounts(page, { low: 2 });
  await expectDrawn(panel(page, 'high'));
});
