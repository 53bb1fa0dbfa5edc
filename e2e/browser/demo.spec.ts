import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import {
  branch,
  button,
  choose,
  expect,
  expectAccessible,
  expectDrawn,
  flowDetails,
  openFile,
  outputCard,
  panel,
  pipelineState,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

test('the demo is live, applies on release, and switches pipelines', async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expect(pipelineState(page)).toHaveText('Live');
  for (const band of ['high', 'low']) await expectDrawn(panel(page, band));
  await expect(panel(page, 'high').getByRole('application')).toContainText(/−60 s.*now/);
  const canvasLeft = async () => (await panel(page, 'high').locator('canvas').boundingBox()).x;
  const left = await canvasLeft();
  await expect.poll(canvasLeft, 'the chart slides with time').not.toBe(left);
  await page.getByRole('slider').press('Shift+ArrowRight');
  await expect(ruleState(page)).toContainText('in force · revision 2');

  await page.getByLabel('Pipeline').selectOption('stocks');
  await expect(rowsOf(panel(page, 'low')).first()).toContainText('stock-');
  await page.reload();
  await expect(page).toHaveTitle(/stocks/);
});

test('a second demo keeps the rule, but not what was said of the readings of the first', async ({ page, rig }) => {
  test.slow();
  await page.setViewportSize({ width: 1280, height: 720 });
  const start = async () => {
    const demo = await rig.start(['--state', 'state']);
    await demo.waitFor(({ state, alarms }) => state === 'running' && alarms?.open >= 5, 'plant');
    await page.goto(`${demo.url}?pipeline=plant&view=alarms`);
    return demo;
  };
  const first = await start();
  const silent = page.locator('.alarm').filter({ hasText: 'fz-063' });
  expect(await silent.locator('.alarm-phrase').evaluate((text) => text.scrollWidth - text.clientWidth)).toBe(0);
  await button(silent, 'Acknowledge').click();
  await page.getByRole('dialog').getByLabel('Your name').fill('Ada');
  await page.keyboard.press('Enter');
  await expect(silent).toContainText('Acknowledged');
  await page.getByRole('link', { name: 'Split' }).click();
  await thresholdField(page).fill('-14');
  await expect(page.getByLabel('Your name')).toHaveValue('Ada');
  await button(page, /^Apply/).click();
  await expect(ruleState(page)).toContainText('in force · revision 2');
  const incidents = [{ from: Date.now() - 60_000, to: Date.now() }];
  expect((await first.request('PUT', '/api/pipelines/plant/incidents', incidents)).status).toBe(200);
  await page.goto('about:blank');
  await first.stop();

  const second = await start();
  await expect(button(silent, 'Acknowledge')).toHaveText('Acknowledge');
  expect((await second.request('GET', '/api/pipelines/plant/incidents')).body).toEqual([]);
  await page.getByRole('link', { name: 'Split' }).click();
  await expect(ruleState(page)).toContainText('-14 in force');
});

test('the choice of theme is kept', async ({ page, rig }) => {
  await openFile(page, rig, risingReadings(10), '--threshold', 3);
  await choose(page, 'Use the dark theme');
  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await expectDrawn(panel(page, 'high'));
});

test('outputs show their role, sinks and shape, and alarms show with a failing webhook', async ({ page, rig }) => {
  const receiver = createServer((_, reply) => reply.writeHead(500).end('out of order'));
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
  await expect(branch(page, 'hot')).toHaveText(/main output → console1$/);
  await expect(panel(page, 'Flow')).toContainText('Exactly once to files');
  await flowDetails(page).click();
  await expect(outputCard(page, 'hot')).toHaveText(/main output1high → consoleReading\(a,35.5\)/);
  await expect(outputCard(page, 'cold')).toHaveText(/side output1low → file cold.csvb,10/);
  await expect(page).toHaveTitle('(1 alarm) plant · Sidestream');

  appendFileSync(input, 'c,40\n');
  await expect(page.getByText('The webhook of alarms is failing')).toBeVisible();
  await expect(button(page, 'Send a test message')).toHaveCount(1);
  await button(page, 'Send a test message').click();
  await expect(outputCard(page, 'alarms')).toContainText('status 500. Its reply: out of order');
  await expectAccessible(page);
  await button(page, 'Close').click();
  await expect(branch(page, 'alarms')).toContainText(/stuck, \d+ waiting/);
  await expect(page).toHaveTitle(/^\(2 alarms\)/);
  await choose(page, 'Alarm list');
  await expect(rowsOf(page.getByRole('table', { name: 'Open alarms' }))).toHaveCount(2);
});
