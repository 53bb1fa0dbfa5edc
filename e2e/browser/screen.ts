import { readFileSync } from 'node:fs';
import { AxeBuilder } from '@axe-core/playwright';
import type { Locator, Page } from '@playwright/test';
import { test as base, expect } from '../support/playwright.ts';
import type { Rig } from '../support/rig.ts';
import { reportJumps } from './jumps.ts';

export { expect };

/**
 * Any error or warning in the console fails a test, unless the test has pushed a pattern for it to `tolerated`. A jump
 * of the page is such an error.
 */
export const test = base.extend<{ tolerated: RegExp[] }>({
  tolerated: [
    // After the rig, so that the check comes before its servers are ended.
    async ({ context, rig: _ }, use) => {
      const tolerated: RegExp[] = [];
      const lines: string[] = [];
      context.on('console', (line) => {
        if (['error', 'warning'].includes(line.type())) lines.push(`${line.text()} ${line.location().url}`);
      });
      await context.addInitScript(reportJumps);
      await use(tolerated);
      expect(lines.filter((line) => !tolerated.some((pattern) => pattern.test(line)))).toEqual([]);
    },
    { auto: true },
  ],
});

export const panel = (page: Page, band: string) => page.getByRole('region', { name: band, exact: true });
export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true });
export const thresholdField = (page: Page) => page.getByRole('spinbutton', { name: 'Threshold', exact: true });
export const ruleState = (page: Page) => panel(page, 'Rule').getByRole('status');
export const pipelineState = (page: Page) => page.getByRole('banner').getByRole('status');
export const totals = (page: Page) => page.getByRole('list', { name: 'Totals' });
/** An output's row in the flow strip. */
export const branch = (page: Page, name: string) => panel(page, 'Flow').getByRole('listitem', { name, exact: true });
/** Opens the source's and the outputs' details. */
export const flowDetails = (page: Page) => button(panel(page, 'Flow'), /Details$/);
/** In those details. */
export const outputCard = (page: Page, name: string) => page.getByRole('article', { name, exact: true });
export const rowsOf = (within: Locator) => within.locator('tbody tr');

/** The button that opens the menu in which a control lies. */
export function menuOf(page: Page, name: string | RegExp, role: 'button' | 'switch' = 'button'): Locator {
  const control = page.getByRole(role, { name, exact: true, includeHidden: true });
  return page.locator('.menu', { has: page.locator('.menu-panel').locator(control) }).locator('> button');
}

/** Opens the menu in which a control lies, and gives the control. */
export async function inMenu(page: Page, name: string | RegExp, role: 'button' | 'switch' = 'button') {
  const opener = menuOf(page, name, role);
  if ((await opener.getAttribute('aria-expanded')) === 'false') await opener.click();
  return page.locator('.menu-panel').getByRole(role, { name, exact: true });
}

/** Presses a button that lies in a menu. */
export const choose = async (page: Page, name: string | RegExp) => (await inMenu(page, name)).click();

export async function turnOnRelease(page: Page): Promise<void> {
  await (await inMenu(page, 'Apply on release', 'switch')).check();
  await page.keyboard.press('Escape');
}

/** Runs a file with this content, and shows its dashboard. */
export async function openFile(page: Page, rig: Rig, content: string, ...args: (string | number)[]) {
  const file = rig.file('in.csv', content);
  const server = await rig.start(['run', '--file', file, ...args]);
  await page.goto(server.url);
  return { server, file };
}

/** The figure beside a name in the preview. */
export const previewed = (page: Page, name: string) =>
  panel(page, 'Preview').locator('dl > div', { hasText: name }).getByRole('definition');

/** In the flow strip, which counts from the pipeline's beginning. */
export async function expectTotals(page: Page, counts: Record<string, number>): Promise<void> {
  for (const [output, count] of Object.entries(counts))
    await expect(branch(page, output).locator('.number')).toHaveText(count.toLocaleString('en-US'));
}

/** In the bands' panels, which count the range on show. */
export async function expectCounts(page: Page, counts: Record<string, number>): Promise<void> {
  for (const [band, count] of Object.entries(counts))
    await expect(panel(page, band).locator('.band-figures > b')).toHaveText(count.toLocaleString('en-US'));
}

export async function applyThreshold(page: Page, threshold: number): Promise<void> {
  await thresholdField(page).fill(String(threshold));
  await button(page, /^Apply/).click();
  await expect(ruleState(page)).toContainText(`${threshold} in force`);
}

/** Sets the fields of the open watch's sentence, by their labels. */
export async function fillWatch(page: Page, settings: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(settings)) {
    const field = page.getByRole('dialog').getByLabel(label, { exact: true });
    if (await field.evaluate(({ localName }) => localName === 'select')) await field.selectOption({ label: value });
    else await field.fill(value);
  }
}

/** Drafts a change to a rule's only watch, or its first, from the rule bar. */
export async function draftWatch(page: Page, settings: Record<string, string>): Promise<void> {
  await choose(page, /^(Watch: |Add a watch)/);
  await fillWatch(page, settings);
  await button(page.getByRole('dialog'), 'Close').click();
}

export async function chooseKey(page: Page, key: string): Promise<void> {
  await page.getByRole('combobox', { name: 'Find a key' }).fill(key);
  await page.getByRole('option', { name: new RegExp(`^${key}`) }).click();
}

/**
 * How many pixels a panel's series cover, how far down its chart the lowest lies, from 0 to 1, and how many
 * separate marks cross the line a quarter of the way down.
 */
export const inkOf = (region: Locator) =>
  region.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
    // A copy, because the browser warns of a canvas that is read again and again.
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!;
    copy.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    const line = pixels.subarray(Math.floor(canvas.height / 4) * canvas.width).subarray(0, canvas.width);
    return {
      pixels: pixels.filter(Boolean).length,
      lowest: pixels.findLastIndex(Boolean) / pixels.length,
      peaks: line.filter((pixel, x) => pixel && !line[x - 1]).length,
    };
  });

export const expectDrawn = (region: Locator) =>
  expect.poll(async () => (await inkOf(region)).pixels).toBeGreaterThan(0);

/** Presses at one place in an element and moves to another, both given as shares of its size. Does not let go. */
export async function pressAndMove(page: Page, element: Locator, from: [number, number], to: [number, number]) {
  const { x, y, width, height } = (await element.boundingBox())!;
  await page.mouse.move(x + from[0] * width, y + from[1] * height);
  await page.mouse.down();
  await page.mouse.move(x + to[0] * width, y + to[1] * height, { steps: 4 });
}

export async function downloaded(page: Page, name: string): Promise<string[]> {
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, name).click()]);
  return readFileSync(await file.path(), 'utf8')
    .trim()
    .split(/\r?\n/);
}

export async function expectAccessible(page: Page): Promise<void> {
  // The page has no frames, so axe can do without the second page that it would open to join their results.
  const axe = new AxeBuilder({ page }).options({ resultTypes: ['violations'] }).setLegacyMode();
  if (await page.getByRole('dialog').isVisible()) axe.include('dialog');
  const { violations } = await axe.analyze();
  expect(
    violations.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
  ).toEqual([]);
}

/** A CSV file of one reading a minute, whose values are 1 to `count` and whose keys take turns. */
export function risingReadings(count: number, keys = ['a', 'b']): string {
  const row = (index: number) =>
    `${keys[index % keys.length]},${new Date(Date.UTC(2024, 0, 1, 0, index)).toISOString()},${index + 1}\n`;
  return `id,time,value\n${Array.from({ length: count }, (_, index) => row(index)).join('')}`;
}

/** What the browser logs when its server stops, also in the middle of a request. */
export const LOST_SERVER = /WebSocket|net::ERR_(?:CONNECTION_|EMPTY_RESPONSE|SOCKET_NOT_CONNECTED)/;

/** A headless browser never hides a tab. */
export const setHidden = (page: Page, isHidden: boolean) =>
  page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, isHidden);
