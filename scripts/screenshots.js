// Remakes the pictures in docs/images from the running demo: the README's, one for each theme, Alarms and Tuning.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { MAIN, ROOT, setUp } from './set-up.js';
import { chromiumOnPath, requireChromium } from './system.js';

/** After twice this, the first change of rule and its label have left the live charts, and the second is in the middle. */
const HALF_SPAN_MS = 34_000;
const MINUTE_MS = 60_000;

await setUp();
await requireChromium();
const { chromium } = await import('@playwright/test');

async function addressOf(demo) {
  for await (const line of createInterface({ input: demo.stdout })) {
    const [address] = /http:\S+/.exec(line) ?? [];
    if (address) return address;
  }
  throw new Error('The demo ended without printing its address.');
}

async function photograph(page) {
  const press = (name) => page.getByRole('button', { name }).click();
  const threshold = page.getByRole('spinbutton', { name: 'Threshold' });
  const save = async (name) => {
    await page.mouse.move(0, 0);
    await page.evaluate(() => document.activeElement.blur());
    await page.waitForTimeout(1500);
    const { y, height } = await page.getByRole('region', { name: 'low', exact: true }).boundingBox();
    const clip = { x: 0, y: 0, width: page.viewportSize().width, height: y + height + 11 };
    await page.screenshot({ path: join(ROOT, 'docs/images', `${name}.png`), clip });
  };

  await threshold.fill('28');
  await press(/^Apply/);
  await page.waitForTimeout(HALF_SPAN_MS);
  await threshold.fill('30');
  await press(/^Apply/);
  await page.waitForTimeout(HALF_SPAN_MS);
  await threshold.fill('33.5');
  await save('dashboard');

  await page.emulateMedia({ colorScheme: 'light' });
  await save('dashboard-light');
}

async function photographAlarms(page, address) {
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.goto(`${address}?view=alarms&pipeline=plant`);
  await page.getByText(/devices are fine/).waitFor();
  await page.locator('.trend-line').first().waitFor({ state: 'attached' });
  await page.waitForTimeout(1500);
  await page.screenshot({ path: join(ROOT, 'docs/images/alarms.png'), fullPage: true });
}

/** Marks the times at which a pump overheated, each around the alarm that the demo's own watch raises for it. */
async function markOverheating(page, address) {
  const api = (path) => new URL(`/api/pipelines/plant/${path}`, address).href;
  const watch = { above: { pump: 90 }, deadband: 10 };
  const score = await page.request.post(api('score'), {
    data: { all: true, incidents: [], watch },
    failOnStatusCode: true,
  });
  const data = (await score.json()).falseAlarmRows.map(({ key, at }) => ({
    from: at - 27 * MINUTE_MS,
    to: at + 58 * MINUTE_MS,
    key,
    note: 'Overheated',
  }));
  await page.request.put(api('incidents'), { data, failOnStatusCode: true });
}

async function photographTuning(page, address) {
  await page.setViewportSize({ width: 1536, height: 900 });
  await page.goto(`${address}?view=tune&pipeline=plant&watch=overheating&group=pump`);
  await page.getByText(/^Raises/).waitFor();
  await markOverheating(page, address);
  await page.getByText(/^Catches/).waitFor();
  await page.getByRole('button', { name: 'Suggest' }).click();
  await page.getByRole('row', { name: 'Recommended' }).getByRole('button').click();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1500);
  await page.screenshot({ path: join(ROOT, 'docs/images/tuning.png'), fullPage: true });
}

const state = mkdtempSync(join(tmpdir(), 'sidestream-screenshots-'));
const browser = await chromium.launch({ executablePath: chromiumOnPath() });
const demo = spawn(process.execPath, [MAIN, '--port', '0', '--state', state], { stdio: ['ignore', 'pipe', 'inherit'] });
const ended = once(demo, 'exit');
try {
  const page = await browser.newPage({
    viewport: { width: 1440, height: 900 },
    deviceScaleFactor: 1.5,
    colorScheme: 'dark',
  });
  const address = await addressOf(demo);
  await page.goto(address);
  await photograph(page);
  await photographAlarms(page, address);
  await photographTuning(page, address);
} finally {
  await browser.close();
  demo.kill();
  await ended;
  rmSync(state, { recursive: true });
}
