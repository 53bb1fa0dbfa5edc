// Playwright drives only its own build of Firefox, so this one test uses Puppeteer.
import { launch } from 'puppeteer-core';
import { firefoxOnPath } from '../../scripts/system.js';
import { expect, test } from '../support/playwright.ts';

test("the main jobs can be done in the system's Firefox", async ({ rig }) => {
  const demo = await rig.start([]);
  const defaultViewport = { width: 1440, height: 1000 };
  const browser = await launch({ browser: 'firefox', executablePath: firefoxOnPath(), defaultViewport });
  try {
    const page = await browser.newPage();
    const errors: unknown[] = [];
    page.on('pageerror', (error) => errors.push(error));
    const expectText = (selector: string, text: RegExp) =>
      expect.poll(() => page.evaluate((it) => document.querySelector(it)?.textContent ?? '', selector)).toMatch(text);

    await page.goto(demo.url);
    for (const band of ['high', 'low']) {
      const hasInk = (canvas: HTMLCanvasElement) =>
        canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
      await page.locator(`[aria-label="${band}"] canvas`).filter(hasInk).wait();
    }

    await page.locator('::-p-aria([name="Threshold"][role="spinbutton"])').click({ count: 3 });
    await page.keyboard.type('33');
    await expectText('[aria-label="Preview"]', /Would change side\s*[1-9]/);
    await page.locator('button::-p-text(Apply 33)').click();
    await demo.waitFor(({ rule, inForce }) => rule.threshold === 33 && inForce === 2);

    await page.goto(`${demo.url}?pipeline=plant`);
    await page.locator('header a::-p-text(Alarms)').click();
    await expectText('main', /need attention.*pump-012/);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
