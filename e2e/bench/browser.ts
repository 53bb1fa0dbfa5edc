import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import { chromiumOnPath, requireChromium } from '../../scripts/system.js';
import { installProbe } from './probe.ts';

/** Chromium goes on starting its own processes after the launch, which a user's browser has long since done. */
const START_UP_MS = 1500;

/** A page in a new Chromium with an empty cache, while `work` lasts. */
export async function withPage<T>(work: (page: Page) => Promise<T>): Promise<T> {
  await requireChromium();
  // Playwright's own handler would close the browser and let the benchmark go on.
  const browser = await chromium.launch({ executablePath: chromiumOnPath(), handleSIGTERM: false });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 1000 } });
    await page.addInitScript(installProbe);
    await sleep(START_UP_MS);
    return await work(page);
  } finally {
    await browser.close();
  }
}

/** When a chart first had marks on the screen, in epoch milliseconds. */
export async function firstPaint(page: Page): Promise<number> {
  return (await page.waitForFunction(() => probe.paints[0]!)).evaluate(({ at }) => at);
}

/** The share of the time, in percent, that the page's main thread spends on tasks until `during` ends. */
export async function busyPercent(page: Page, during: () => Promise<unknown>): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable');
  const read = async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    const secondsOf = (metric: string) => metrics.find(({ name }) => name === metric)!.value;
    return { busy: secondsOf('TaskDuration'), now: secondsOf('Timestamp') };
  };
  const before = await read();
  await during();
  const after = await read();
  return ((after.busy - before.busy) / (after.now - before.now)) * 100;
}
