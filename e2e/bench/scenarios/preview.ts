import type { Locator, Page } from '@playwright/test';
import { formatCount } from '../../../shared/format.ts';
import type { Rig } from '../../support/rig.ts';
import type { Scenario } from '../bench.ts';
import { firstPaint, withPage } from '../browser.ts';
import { type Input, loadedInput } from '../inputs.ts';
import { THRESHOLD } from '../outputs.ts';
import { atMost } from '../report.ts';
import { repeat } from '../rounds.ts';
import { serve, untilRunning } from '../sidestream.ts';
import { p95 } from '../statistics.ts';

const MOVES = 40;
/** The drag stays in the thick of the histogram, where every move changes the counts. */
const DRAG = { from: 0.3, to: 0.7 };
const GIVE_UP_MS = 30_000;

/** Milliseconds from the pointer `event` that `act` causes until the panel is rendered with new text that has `text`. */
async function timeResponse(panel: Locator, event: string, text: string, act: () => Promise<void>): Promise<number> {
  const watch = await panel.evaluateHandle(
    (element, { event, text, giveUpMs }) => {
      const before = element.textContent;
      let actedAt = Number.NaN;
      const noteEvent = ({ timeStamp }: Event) => {
        actedAt = Date.now() - (performance.now() - timeStamp);
      };
      addEventListener(event, noteEvent, { once: true, capture: true });
      const delay = new Promise<number>((resolve, reject) => {
        setTimeout(() => reject(new Error(`The preview stayed at: ${element.textContent}`)), giveUpMs);
        new MutationObserver(async (_, observer) => {
          if (element.textContent === before || !element.textContent.includes(text)) return;
          observer.disconnect();
          resolve((await probe.rendered()) - actedAt);
        }).observe(element, { subtree: true, childList: true, characterData: true });
      });
      return { delay };
    },
    { event, text, giveUpMs: GIVE_UP_MS },
  );
  await act();
  return watch.evaluate(({ delay }) => delay);
}

async function timeDrag(page: Page, panel: Locator, coverage: string): Promise<number[]> {
  const { x, y, width, height } = (await page.getByRole('slider').boundingBox())!;
  const moveTo = (move: number) =>
    page.mouse.move(x + width * (DRAG.from + ((DRAG.to - DRAG.from) * move) / MOVES), y + height / 2);
  await moveTo(0);
  const delays = [await timeResponse(panel, 'pointerdown', coverage, () => page.mouse.down())];
  for (let move = 1; move <= MOVES; move++) {
    delays.push(await timeResponse(panel, 'pointermove', coverage, () => moveTo(move)));
  }
  await page.mouse.up();
  return delays;
}

/** Throws unless the panel shows the count that kcat's copy of the topic gives for the drafted threshold. */
async function checkCount(rig: Rig, page: Page, panel: Locator, { topic }: Input): Promise<void> {
  const shown = await panel.innerText();
  const threshold = Number(await page.getByLabel('Threshold', { exact: true }).inputValue());
  const rows = (await rig.kcat(['-C', '-t', topic, '-e', '-q'])).split('\n');
  const high = formatCount(rows.filter((row) => Number(row.split(',')[2]) > threshold).length);
  if (!new RegExp(`high\\s${high}\\s`).test(shown))
    throw new Error(`${high} are above ${threshold}, but the page says: ${shown}`);
}

/** Watches a topic, chooses All, and drags the threshold across the histogram. */
export const preview: Scenario = async (bench) => {
  const input = await loadedInput(bench, { count: 1_000_000 });
  const readings = `${formatCount(input.count)} readings`;
  const coverage = `On ${readings}`;
  const { firstMs, furtherMs } = await repeat(bench, (rig) =>
    withPage(async (page) => {
      const instance = await serve(bench, rig, ['run', '--topic', input.topic, '--threshold', THRESHOLD]);
      await untilRunning(instance);
      await page.goto(instance.url);
      await firstPaint(page);
      const panel = page.getByRole('region', { name: 'Preview' });
      await panel.getByText('On the last').waitFor();

      await page.getByRole('button', { name: /^Range/ }).click();
      const all = page.getByRole('button', { name: 'All', exact: true });
      const firstMs = await timeResponse(panel, 'pointerup', coverage, () => all.click());
      await page.getByText('Reading the source').first().waitFor({ state: 'hidden' });
      const furtherMs = p95(await timeDrag(page, panel, coverage));
      await checkCount(rig, page, panel, input);
      await instance.stop();
      return { firstMs, furtherMs };
    }),
  );
  return [
    { measure: `First preview of ${readings}`, unit: 'ms', ours: firstMs, target: atMost(1000) },
    { measure: 'Pointer to each further preview on screen, p95', unit: 'ms', ours: furtherMs, target: atMost(50) },
  ];
};
