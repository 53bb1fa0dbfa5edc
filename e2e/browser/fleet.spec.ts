import { appendFileSync } from 'node:fs';
import { expectTidy } from './layout.ts';
import { button, expect, expectCounts, expectDrawn, inkOf, panel, rowsOf, test } from './screen.ts';

const MINUTE = 60_000;
const row = (key: string, time: number, value: number) => `${key},${new Date(time).toISOString()},${value}\n`;
const times = (count: number, text: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => text(index)).join('');

/** Shows a followed file whose high band is watched. */
async function follow(page, rig, rows: string): Promise<string> {
  const file = rig.file('in.csv', `id,time,value\n${rows}`);
  const pipeline = {
    source: { file, follow: true },
    read: { key: 'id', time: 'time', value: 'value' },
    rule: { threshold: 30, watch: { band: 'high' } },
  };
  await page.goto((await rig.start(['run', rig.file('fleet.yaml', JSON.stringify(pipeline))])).url);
  return file;
}

/** Points at a chart, at a share of its width and at the height of a value on its axis. */
async function pointAt(region, share: number, value: number) {
  const label = region.locator('.recharts-yAxis-tick-labels text', { hasText: new RegExp(`^${value}$`) });
  const [plot, tick] = [await region.locator('.chart-plot').boundingBox(), await label.boundingBox()];
  await region.page().mouse.move(plot.x + share * plot.width, tick.y + tick.height / 2);
}

test('a slow fleet opens on its last hour as a density, names its keys, and follows', async ({ page, rig }) => {
  const now = Date.now();
  // Forty devices once a minute. d7 goes high for the last 20, and <b> stays apart from the rest.
  const minute = (at: number, ago: number) =>
    times(39, (key) => row(`d${key}`, at, key === 7 && ago < 20 ? 40 : 20)) + row('<b>', at, 10);
  const past = times(180, (index) => minute(now - (179 - index) * MINUTE, 179 - index));
  const file = await follow(page, rig, past);
  const [high, low] = [panel(page, 'high'), panel(page, 'low')];

  await expect(page.locator('.caption')).toContainText(
    /The last 1 h, live. 2,440 readings.*Lines are those that raised an alarm/,
  );
  await expectCounts(page, { high: 20, low: 2420 });
  await expect(high.locator('.chart-key')).toHaveText(['d7']);
  await expectDrawn(low);
  await pointAt(low, 0.3, 10);
  await expect(low.locator('.chart-readout p')).toHaveText(['<b>10']);
  await pointAt(low, 0.8, 20);
  await expect(low.locator('.chart-readout')).toContainText('and 31 more');
  await page.mouse.move(0, 0);
  await expectTidy(page, 'fleet');

  // A new reading is drawn and listed from its frame, without a query.
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(/\/chart$/, (route) => released.then(() => route.fallback()));
  const before = (await inkOf(high)).pixels;
  appendFileSync(file, row('d3', now + 1000, 35));
  await expect(rowsOf(high).first()).toContainText('d3');
  await expect.poll(async () => (await inkOf(high)).pixels).toBeGreaterThan(before);
  release();
  await expectCounts(page, { high: 21 });
  await expect(high.locator('.chart-key')).toHaveCount(2);

  await page.goto(`${page.url()}?key=d7&key=d8`);
  await expect(page.locator('.caption')).toContainText('The last 1 h, live. 120 readings');
  await expect(page.locator('.caption')).not.toContainText('Shading');
  await button(page, 'Pause view').click();
  await expectDrawn(high);
});

test('a fast fleet stays on the last minute, and names the key in alarm although a sample misses it', async ({
  page,
  rig,
}) => {
  const burst = (from: number) => times(20_000, (key) => row(`d${key}`, from + key / 10, key === 777 ? 40 : 20));
  const file = await follow(page, rig, burst(Date.now() - 4000));
  await expectCounts(page, { high: 1 });
  appendFileSync(file, burst(Date.now()));
  await expectCounts(page, { high: 2 });
  await expect(page.locator('.caption')).toContainText(/The last minute, as it arrived. Shading is all keys/);
  await expect(panel(page, 'high').locator('.chart-key')).toHaveText(['d777']);
  await expectDrawn(panel(page, 'low'));
});
