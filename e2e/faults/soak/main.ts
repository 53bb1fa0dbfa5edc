import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { requireChromium } from '../../../scripts/system.js';
import { wholeNumber } from '../../../server/commands/options.ts';
import type { Rig } from '../../support/rig.ts';
import { runScript } from '../script.ts';
import { growthOf, LEAST_MINUTES, TOLERATED_GROWTH } from './level.ts';
import { openBrowserPages, stalledPage } from './pages.ts';
import { feedNewKeys, KEYS_A_SECOND } from './readings.ts';

const PAGES = 50;
/** Measuring a heap takes a collection, which is too slow to do in all pages all the time. */
const MEASURED_PAGES = 2;
const SAMPLES_A_MINUTE = 4;

const { minutes } = new Command('npm run soak --')
  .description(`Runs a pipeline on ever new keys with ${PAGES} open pages, and tells whether memory stays level.`)
  .option('--minutes <count>', 'how long', wholeNumber, 30)
  .parse()
  .opts<{ minutes: number }>();

type Gauges = Record<string, () => Promise<number>>;

async function startPipeline(rig: Rig) {
  if (!rig.brokers) await rig.ownKafka();
  const topic = await rig.topic('readings', 2);
  const output = (takes: string) => [takes, { takes, main: takes === 'high', to: [{ kafka: rig.name(takes) }] }];
  const pipeline = {
    name: rig.name('soak'),
    source: { kafka: topic },
    read: { format: 'csv', key: 1, time: 2, value: 3 },
    rule: { threshold: 30, watch: { band: 'high' } },
    outputs: Object.fromEntries(['high', 'low', 'episodes'].map(output)),
  };
  return { topic, app: await rig.start(['run', rig.file('soak.yaml', JSON.stringify(pipeline)), '--workers', 1]) };
}

/** Prints each minute's peaks, and then whether each gauge was level. */
async function watchMemory(gauges: Gauges): Promise<boolean> {
  const series = Object.entries(gauges).map(([name, read]) => ({ name, read, samples: [] as number[] }));
  const start = performance.now();
  for (let count = 1; count <= minutes * SAMPLES_A_MINUTE; count++) {
    await sleep(Math.max(0, start + (count * 60_000) / SAMPLES_A_MINUTE - performance.now()));
    for (const { read, samples } of series) samples.push((await read()) / 2 ** 20);
    if (count % SAMPLES_A_MINUTE > 0) continue;
    const peaks = series.map(({ name, samples }) => [name, Math.max(...samples.slice(-SAMPLES_A_MINUTE))] as const);
    const shown = peaks.map(([name, peak]) => `${name} ${peak.toFixed(1)} MiB`);
    console.log(`Minute ${count / SAMPLES_A_MINUTE}: ${shown.join(', ')}`);
  }

  if (minutes < LEAST_MINUTES) {
    console.log(`Whether memory is level cannot be told in less than ${LEAST_MINUTES} minutes.`);
    return true;
  }
  const verdicts = series.map(({ name, samples }) => {
    const growth = growthOf(samples);
    const isLevel = growth <= TOLERATED_GROWTH;
    const change = `${(growth * 100).toFixed(1)}% from the middle third's peak to the last third's`;
    console.log(`The ${name} is ${isLevel ? 'level' : 'NOT level'}: ${change}.`);
    return isLevel;
  });
  return verdicts.every(Boolean);
}

await runScript(async (rig) => {
  await requireChromium();
  const { topic, app } = await startPipeline(rig);
  const browser = await openBrowserPages(app.url, MEASURED_PAGES);
  const crowd = await openBrowserPages(app.url, PAGES - MEASURED_PAGES - 1);
  const stalled = stalledPage(app.url);
  console.log(`${PAGES - 1} pages are open in Chromium, and one more has stalled.`);
  console.log(`Up to ${KEYS_A_SECOND} new keys a second for ${minutes} minutes.`);

  const serverBytes = async () => 1024 * Number(await rig.spawn('ps', ['-o', 'rss=', '-p', app.child.pid]).output());
  const [readings, isLevel] = await Promise.all([
    feedNewKeys(rig, topic, minutes * 60),
    watchMemory({ 'server RSS': serverBytes, 'browser heap': browser.heapBytes }),
  ]);

  // Level memory means nothing unless all the work was done.
  const { episodes } = await app.waitFor(({ totals }) => totals.in === readings);
  assert.deepEqual([...browser.errors, ...crowd.errors], []);
  assert(stalled.socket.connected, 'The stalled page lost its connection.');
  const fewestFrames = Math.min(...browser.frames, ...crowd.frames);
  assert(fewestFrames > stalled.frames, 'A page that kept up was sent no more than the stalled one.');
  console.log(`${readings} readings were routed, and ${episodes?.count} episodes are open.`);
  console.log(`Each page in Chromium got at least ${fewestFrames} frames, and the stalled one ${stalled.frames}.`);
  console.log(`The largest heap of the other pages is ${((await crowd.heapBytes(1)) / 2 ** 20).toFixed(1)} MiB.`);
  return isLevel;
});
