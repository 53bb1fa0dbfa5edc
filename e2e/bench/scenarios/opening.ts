import type { Page } from '@playwright/test';
import type { Chart } from '../../../shared/window.ts';
import type { Rig } from '../../support/rig.ts';
import type { Bench, Scenario } from '../bench.ts';
import { firstPaint, withPage } from '../browser.ts';
import { machineLog } from '../files.ts';
import { atMost } from '../report.ts';
import { repeat } from '../rounds.ts';
import { serve } from '../sidestream.ts';

const ROWS = 22_695;
const DIP = 2.08;

/** From starting the command to marks on a chart, in a browser that was already running. */
function timeOpening(bench: Bench, rig: Rig, args: string[], check?: (page: Page) => Promise<void>) {
  return withPage(async (page) => {
    const began = Date.now();
    const instance = await serve(bench, rig, args);
    const servingMs = Date.now() - began;
    const [paintedAt] = await Promise.all([page.goto(instance.url).then(() => firstPaint(page)), check?.(page)]);
    await instance.stop();
    return { chartMs: paintedAt - began, servingMs };
  });
}

/** Throws unless the first chart that has anything to draw holds all rows, and the dip. */
async function checkWhole(page: Page): Promise<void> {
  const reply = await page.waitForResponse(
    async (response) => response.url().endsWith('/chart') && response.ok() && (await response.json()).series.length > 0,
  );
  const { covered, series }: Chart = await reply.json();
  if (covered.readings !== ROWS) throw new Error(`The chart covers ${covered.readings} of ${ROWS} rows.`);
  if (!series.some(({ runs }) => runs.flat().includes(DIP))) throw new Error('The chart has lost the dip.');
}

export const firstChart: Scenario = async (bench) => {
  const { chartMs } = await repeat(bench, (rig) => timeOpening(bench, rig, ['demo']));
  return [{ measure: 'Built command to first chart', unit: 'ms', ours: chartMs, target: atMost(1500, 700) }];
};

export const openFile: Scenario = async (bench) => {
  const { chartMs } = await repeat(bench, (rig) => {
    const file = rig.file('machine.csv', machineLog(ROWS, DIP));
    return timeOpening(bench, rig, ['run', '--file', file, '--threshold', '50'], checkWhole);
  });
  const measure = `Built command to a whole file of ${ROWS.toLocaleString('en')} rows charted`;
  return [{ measure, unit: 'ms', ours: chartMs, target: atMost(2000) }];
};
