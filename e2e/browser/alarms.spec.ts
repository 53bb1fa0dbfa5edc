import { appendFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { expectTidy } from './layout.ts';
import { button, expect, expectAccessible, expectDrawn, LOST_SERVER, panel, pipelineState, test } from './screen.ts';

const MINUTE = 60_000;
const ODD_KEY = '<b>a&key=b #1 東京';

const line = (device, type, ts, temperature, humidity = 40) =>
  `${JSON.stringify({ device, type, ts, temperature, humidity })}\n`;

/** A day up to `now`, with a reading of each device every ten minutes. */
function plantReadings(now: number): string {
  const linesAt = (ago: number) => {
    const time = now - ago * MINUTE;
    return [
      line('fz-1', 'freezer', time, ago <= 900 ? -3.1 : -20),
      line('fz-2', 'freezer', time, ago >= 120 && ago <= 180 ? -5 : -20),
      ago >= 840 ? line('fz-3', 'freezer', time, -20) : '',
      line(ODD_KEY, 'freezer', time, -20, ago <= 60 ? 95 : 40),
      line('pump-1', 'pump', time, ago <= 240 ? 97.8 : 60),
      line('constructor', 'pump', time, 60),
    ];
  };
  return Array.from({ length: 145 }, (_, step) => linesAt(1440 - step * 10).join('')).join('');
}

async function startPlant(rig, ...args) {
  const now = Date.now() - MINUTE;
  const file = rig.file('in.jsonl', plantReadings(now));
  const pipeline = `
name: plant
source: { file: in.jsonl, follow: true }
read: { key: device, time: ts, value: temperature, group: type, unit: °C }
rule:
  threshold: 80
  groups: { freezer: -15 }
  watch:
    - { name: too-warm, above: { freezer: -15 } }
    - { name: overheating, above: { pump: 90 }, severity: critical }
    - { name: humid, value: humidity, above: 85 }`;
  const server = await rig.start(['run', rig.file('plant.yaml', pipeline), ...args]);
  const send = (device, type, temperature, aheadMs = 0) =>
    appendFileSync(file, line(device, type, Date.now() + aheadMs, temperature));
  return { server, send, now };
}

const tab = (page: Page, name: string) => page.getByRole('banner').getByRole('link', { name, exact: true });
const headline = (page: Page) => panel(page, 'Open alarms').getByRole('heading');
const alarms = (page: Page) => panel(page, 'Open alarms').getByRole('listitem');
const alarmOf = (page: Page, key: string) => alarms(page).filter({ hasText: key });
const keysOf = (page: Page) => alarms(page).getByRole('link');
const tile = (page: Page, name: string) => panel(page, 'Keys').getByRole('link', { name });
const addressOf = (page: Page) => Object.fromEntries(new URL(page.url()).searchParams);

test('the Alarms view says what is wrong, what happened and who is quiet, and leads to the charts', async ({
  page,
  rig,
}) => {
  const { server, now } = await startPlant(rig);
  // The list must not wait for history.
  let answerHistory: () => void;
  const history = new Promise((resolve) => {
    answerHistory = resolve;
  });
  await page.route(/\/(episodes|tiles|trends)$/, (route) => history.then(() => route.fallback()));
  await page.goto(server.url);
  await expect(page).toHaveTitle('(3 alarms) plant · Sidestream');
  await expect(tab(page, 'Alarms')).toHaveText('Alarms3');
  await tab(page, 'Alarms').click();
  expect(addressOf(page)).toEqual({ view: 'alarms' });
  await expect(headline(page)).toHaveText('3 alarms need attention');
  await expect(alarms(page)).toContainText([
    'Criticalpump-1temperature is 97.8 °C, above 90pump4 h',
    `Warning${ODD_KEY}humidity is 95, above 85freezer1 h`,
    'Warningfz-1temperature is -3.1 °C, above -15freezer15 h',
  ]);
  answerHistory();

  await expect(alarms(page).locator('.trend-line')).toHaveCount(3);
  await expect(panel(page, 'Open alarms')).toContainText('2 of 6 devices are fine, 1 quiet');
  const bars = panel(page, 'Timeline').getByRole('link');
  await expect(bars).toHaveCount(4);
  await expect(bars.nth(2)).toHaveAccessibleName(/^fz-1 too-warm: warning, from .*, still open/);
  await expect(bars.nth(3)).toHaveAccessibleName(/^fz-2 too-warm: warning, from .*, for 1 h 10 min/);
  // No watch asks about silence, and it has lasted longer than the span.
  await expect(tile(page, 'fz-3: Quiet')).toBeVisible();
  await expectTidy(page, 'alarms');

  await alarmOf(page, ODD_KEY).click({ position: { x: 300, y: 20 } });
  const { from, to, ...address } = addressOf(page);
  expect(address).toEqual({ pipeline: 'plant', group: 'freezer', key: ODD_KEY, watch: 'humid' });
  // The alarm is an hour old. Before it come some ten readings, and after it only a little of the future.
  const [before, after] = [now - 60 * MINUTE - Number(from), Number(to) - now].map((ms) => Math.round(ms / MINUTE));
  expect({ before, after }).toEqual({ before: 140, after: 10 });
  const chart = panel(page, 'Watched field');
  await expect(chart).toContainText(`humidity of ${ODD_KEY}humid: alarm above 85`);
  await expect(chart.locator('.watch-tick')).toContainText(['40', '80']);
  await expectDrawn(panel(page, 'low'));
  await expectTidy(page, 'watched-field');
  await page.goBack();

  await page.setViewportSize({ width: 390, height: 844 });
  await bars.nth(3).click();
  await expect(panel(page, 'Watched field')).toBeInViewport({ ratio: 1 });
  await expect(button(page, 'Stop choosing fz-2')).toBeVisible();
  await expectDrawn(panel(page, 'high'));
  await page.goBack();

  await page.setViewportSize({ width: 1440, height: 1000 });
  await tile(page, 'fz-1: Warning').focus();
  await page.keyboard.press('End');
  await expect(tile(page, 'fz-3')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(button(page, 'Stop choosing fz-3')).toBeVisible();
  await expectDrawn(panel(page, 'low'));
  await page.goBack();

  await button(page, 'Full screen').click();
  expect(addressOf(page)).toEqual({ view: 'wall' });
  await expect(page.getByRole('button')).toHaveText(['Leave full screen']);
  await page.waitForFunction(() => document.fullscreenElement);
  await page.evaluate(() => document.exitFullscreen());
  await expect(panel(page, 'Watches')).toBeVisible();

  await page.setViewportSize({ width: 1920, height: 1080 });
  await page.goto(`${server.url}?view=wall`);
  await expect(tile(page, 'fz-3')).toBeVisible();
  expect(
    await alarms(page)
      .first()
      .evaluate((row) => Number.parseFloat(getComputedStyle(row).fontSize)),
  ).toBeGreaterThan(24);
  expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBeLessThanOrEqual(1080);
  await expectAccessible(page);
});

test('acknowledgements and mutes reach every page, a view token makes none, and rows hold still', async ({
  page,
  browser,
  rig,
}) => {
  const { server, send } = await startPlant(rig, '--token', 'to-edit', '--view-token', 'to-view');
  await using viewing = await browser.newContext();
  const viewer = await viewing.newPage();
  await page.goto(`${server.url}?view=alarms&token=to-edit`);
  await viewer.goto(`${server.url}?view=alarms&token=to-view`);
  await expect(alarms(viewer)).toHaveCount(3);
  await expect(alarms(viewer).getByRole('button')).toHaveCount(0);
  const dialog = page.getByRole('dialog');

  await button(alarmOf(page, 'pump-1'), 'Acknowledge').press('Enter');
  await expect(dialog.getByLabel('Note')).toBeFocused();
  await page.keyboard.type('seal <ordered>');
  server.token = 'to-edit';
  const [{ id }] = (await server.call('GET', 'alarms')).alarms;
  await server.call('POST', `alarms/${id}/acknowledge`, { author: 'Bo', note: 'on my way' });
  await expect(dialog.getByRole('status')).toHaveText(/by Bo: on my way$/);
  await page.keyboard.press('Enter');
  await expect(button(page, /^Acknowledged .*: seal <ordered>$/)).toBeFocused();
  await expect(alarms(viewer).last()).toContainText(/pump-1.*Acknowledged .*: seal <ordered>/);
  await expect(viewer).toHaveTitle(/^\(2 alarms\)/);
  await expect(tile(viewer, 'pump-1: Acknowledged')).toBeVisible();

  await button(alarmOf(page, 'fz-1'), 'Mute').click();
  await dialog.getByLabel('Every alarm in the group freezer').check();
  await button(dialog, '8 h').click();
  await expectTidy(page, 'mute');
  await button(dialog, 'Mute').click();
  await expect(headline(viewer)).toHaveText('No alarm needs attention');
  await expect(alarmOf(viewer, ODD_KEY)).toContainText('Muted until');
  server.token = 'to-view';
  const [mute] = (await server.call('GET', 'mutes')).mutes;
  expect(mute).toMatchObject({ group: 'freezer' });
  expect(Math.round((mute.until - mute.at) / (60 * MINUTE))).toBe(8);

  await button(viewer, '1 mute ›').click();
  await expect(viewer.getByRole('dialog')).toContainText('Every alarm in the group freezer until');
  await expect(button(viewer, 'End')).toHaveCount(0);
  await viewer.keyboard.press('Escape');
  await button(page, '1 mute ›').click();
  await button(dialog, 'End').click();
  await expect(button(dialog, 'Ended')).toBeVisible();
  await button(dialog, 'Close').click();
  await button(page, /^Acknowledged/).click();
  await button(dialog, 'Take back').click();
  await expect(dialog).toBeHidden();
  await headline(page).click();
  await expect(keysOf(page)).toHaveText(['pump-1', ODD_KEY, 'fz-1']);

  await alarmOf(page, 'fz-1').hover();
  send('pump-1', 'pump', 60);
  send('constructor', 'pump', 99);
  await expect(keysOf(viewer)).toHaveText(['constructor', ODD_KEY, 'fz-1']);
  await expect(keysOf(page)).toHaveText(['pump-1', ODD_KEY, 'fz-1', 'constructor']);
  await expect(alarmOf(page, 'pump-1')).toContainText('Closed');
  await headline(page).hover();
  await expect(keysOf(page)).toHaveText(['constructor', ODD_KEY, 'fz-1']);
});

test('a dead key alarms under a silent watch that is added later, and is retired from its alarm', async ({
  page,
  rig,
}) => {
  const { server, send } = await startPlant(rig);
  await page.goto(`${server.url}?view=alarms`);
  await expect(tile(page, 'fz-3: Quiet')).toBeVisible();
  await server.putRule({ watch: [{ name: 'silent', silent: '1h' }] });
  await expect(alarms(page)).toContainText([/fz-3silent\. The last reading was -20 °C at .*14 h/]);

  const dialog = page.getByRole('dialog');
  await button(alarmOf(page, 'fz-3'), 'Acknowledge').click();
  await expectTidy(page, 'acknowledge-silent');
  await button(dialog, 'Retire it…').click();
  await expect(dialog).toHaveAccessibleName('Retire fz-3');
  await button(dialog, 'Retire').click();
  await expect(headline(page)).toHaveText('No alarm needs attention');
  await expect(panel(page, 'Open alarms')).toContainText('5 of 5 devices are fine');
  await expect(tile(page, 'fz-3')).toHaveCount(0);

  // Its bar ends where it was retired, however the others go on.
  const bar = panel(page, 'Timeline').getByRole('link', { name: 'fz-3' });
  send('fz-1', 'freezer', -20, 20 * MINUTE);
  await page.getByLabel('Span').selectOption('7 d');
  await expect(panel(page, 'Timeline').getByRole('heading')).toHaveText('The last 1 d');
  await expect(bar).toHaveAccessibleName(/for 14 h$/);

  send('fz-3', 'freezer', -20, 20 * MINUTE);
  await expect(tile(page, 'fz-3: Fine')).toBeVisible();
  await expect(bar).toHaveAccessibleName(/for 14 h$/);
  await expect(page.getByLabel('Search alarms')).toHaveCount(0);
});

test('all pipelines share one list, one without a watch says so, and a lost server leaves nothing fine', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(LOST_SERVER);
  // Its readings carry no time.
  rig.file('ovens.csv', 'oven-1,10\noven-2,10\noven-1,400\n');
  const ovens = (name, watch = '') =>
    rig.file(
      `${name}.yaml`,
      `{name: ${name}, source: {file: ovens.csv}, read: {format: csv, key: 1, value: 2, time: null}, rule: {threshold: 300, ${watch}}}`,
    );
  const { server } = await startPlant(rig, ovens('ovens', 'watch: {band: high}'), ovens('bare'));
  await page.goto(`${server.url}?view=alarms&pipeline=bare`);
  await expect(headline(page)).toHaveText('Nothing is watched');
  await expect(button(page, 'Add a watch')).toBeEnabled();

  await page.getByLabel('Pipeline', { exact: true }).selectOption('All pipelines');
  await expect(page).toHaveTitle('(4 alarms) All pipelines · Sidestream');
  await expect(keysOf(page)).toHaveText(['pump-1', ODD_KEY, 'fz-1', 'oven-1']);
  await expect(panel(page, 'Open alarms')).toContainText('3 of 8 keys are fine');
  await expect(page.getByText('has no watch')).toBeVisible();
  await expect(page.getByRole('link', { name: 'oven-1: warning, from row 3, still open' })).toBeVisible();
  await expectTidy(page, 'all-pipelines');
  await keysOf(page).last().click();
  await expect(page).toHaveTitle('(1 alarm) ovens · Sidestream');
  await expectDrawn(panel(page, 'high'));
  await page.goBack();
  await expect(page.locator('.tile[data-state=fine]')).toHaveCount(3);

  await server.kill();
  await expect(headline(page)).toHaveText('Server lost');
  await expect(pipelineState(page)).toHaveText('Server lost');
  await expect(page).toHaveTitle(/^Server lost · \(4 alarms\)/);
  await expect(page.locator('.tile[data-state=fine]')).toHaveCount(0);
  await expect(page.getByRole('main')).not.toContainText('fine');
  await expect(button(alarms(page).first(), 'Acknowledge')).toBeDisabled();
  await expectAccessible(page);

  await server.restart();
  await expect(headline(page)).toHaveText('4 alarms need attention');
  await expect(page.locator('.tile[data-state=fine]')).toHaveCount(3);
});

test('100,000 alarms make no larger a page than a few thousand', async ({ page, rig }) => {
  const rows = Array.from({ length: 100_000 }, (_, key) => `k${key},g${key % 50},${1_700_000_000 + key},99\n`);
  const file = rig.file('in.csv', `id,kind,time,value\n${rows.join('')}`);
  const pipeline = `{name: fleet, source: {file: ${file}}, read: {key: id, group: kind}, rule: {threshold: 30, watch: {band: high}}}`;
  const sizes: Promise<number>[] = [];
  page.on('requestfinished', (request) => {
    if (request.url().includes('/api/')) sizes.push(request.sizes().then(({ responseBodySize }) => responseBodySize));
  });
  await page.goto(`${(await rig.start(['run', rig.file('fleet.yaml', pipeline)])).url}?view=alarms`);
  await expect(headline(page)).toHaveText('100,000 alarms need attention');
  await expect(panel(page, 'Open alarms')).toContainText('0 of 100,000 keys are fine');
  await expect(panel(page, 'Open alarms')).toContainText('and 99,990 more');
  await expect(panel(page, 'Keys')).toContainText('and 26 more groups');
  await expect(panel(page, 'Timeline')).toContainText('some of 100,000 alarms');
  expect(await page.locator('*').count()).toBeLessThan(2500);
  expect(Math.max(...(await Promise.all(sizes)))).toBeLessThan(200_000);

  const search = page.getByLabel('Search alarms');
  await search.fill('G49');
  await expect(panel(page, 'Open alarms')).toContainText('2,000 of 100,000 found');
  await expect(panel(page, 'Open alarms')).toContainText('and 1,990 more');
  await search.fill('k12345');
  await expect(keysOf(page)).toHaveText(['k12345']);
  await button(alarmOf(page, 'k12345'), 'Acknowledge').click();
  await button(page.getByRole('dialog'), 'Acknowledge').click();
  await expect(alarmOf(page, 'k12345')).toContainText('Acknowledged');
  await expectTidy(page, 'alarm-search');
  await search.clear();
  await expect(keysOf(page).first()).toHaveText('k99999');
});
