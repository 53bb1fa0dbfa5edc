import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import {
  button,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  panel,
  pipelineState,
  risingReadings,
  rowsOf,
  ruleState,
  test,
} from './screen.ts';

test('the demo is live, applies on release, and switches pipelines', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expect(pipelineState(page)).toHaveText('Live');
  for (const band of ['high', 'low']) await expectDrawn(panel(page, band));
  await expect(panel(page, 'high').getByRole('application')).toContainText(/−60 s.*now/);
  await page.getByRole('slider').press('Shift+ArrowRight');
  await expect(ruleState(page)).toContainText('in force · revision 2');

  await page.getByLabel('Pipeline').selectOption('stocks');
  await expect(rowsOf(panel(page, 'low')).first()).toContainText('stock-');
  await page.reload();
  await expect(page).toHaveTitle(/stocks/);
});

test('both themes are accessible, the choice is kept, and nothing overflows at any width', async ({ page, rig }) => {
  const file = rig.file(`${'long-name-'.repeat(8)}.csv`, risingReadings(100, ['long key '.repeat(30), 'b']));
  await page.goto((await rig.start(['run', '--file', file, '--follow', '--threshold', 30])).url);
  await expectCounts(page, { high: 70, low: 30 });
  await expectAccessible(page);
  await button(page, 'Use the dark theme').click();
  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await expectDrawn(panel(page, 'high'));
  await expectAccessible(page);

  for (const width of [390, 1024, 1440, 2560]) {
    await page.setViewportSize({ width, height: 900 });
    await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    const [title, create] = [
      await page.getByRole('heading', { level: 1 }).boundingBox(),
      await button(page, 'New pipeline').boundingBox(),
    ];
    expect(create.y, 'the buttons share the first row').toBeLessThan(title.y + title.height);
  }
});

test('outputs show their role, sinks and shape, and alarms show with a failing webhook', async ({ page, rig }) => {
  const receiver = createServer((_, reply) => reply.writeHead(500).end());
  await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
  const input = rig.file('in.csv', 'a,35.5\nb,10\n');
  const pipeline = `
name: plant
source: { file: in.csv, follow: true }
read: { format: csv, key: 1, value: 2, time: null }
rule: { threshold: 30, watch: { band: high } }
outputs:
  hot: { takes: high, main: true, shape: "Reading({key},{value})", to: [console] }
  cold: { takes: low, to: [{ file: cold.csv }] }
  alarms: { takes: episodes, to: [{ webhook: "http://127.0.0.1:${receiver.address().port}/" }] }
`;
  await page.goto((await rig.start(['run', rig.file('plant.yaml', pipeline)])).url);
  await expect(page.getByRole('article', { name: 'hot' })).toHaveText(/main output1high → consoleReading\(a,35.5\)/);
  await expect(page.getByRole('article', { name: 'cold' })).toHaveText(/side output1low → file cold.csvb,10/);
  await expect(page).toHaveTitle('(1 open) plant · Sidestream');

  appendFileSync(input, 'c,40\n');
  await expect(page.getByText('The webhook of alarms is failing')).toBeVisible();
  await expectAccessible(page);
  await button(page, /^2 open episodes/).click();
  await expect(rowsOf(page.getByRole('table', { name: 'Open episodes' }))).toHaveCount(2);
});
