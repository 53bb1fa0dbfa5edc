import { appendFileSync } from 'node:fs';
import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  expect,
  expectCounts,
  expectTotals,
  openFile,
  panel,
  pipelineState,
  previewed,
  risingReadings,
  ruleState,
  test,
  thresholdField,
  totals,
} from './screen.ts';

const OUTAGE = /WebSocket connection to|net::ERR_|status of 503/;
const notice = (page, text) => page.getByRole('alert').filter({ hasText: text });

/** A pipeline that keeps its rule and its positions in Kafka, with one reading on each side. */
async function openTopic(page, rig) {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, ['a,1700000000,35', 'a,1700000001,10']);
  const server = await rig.start([
    'run',
    '--topic',
    topic,
    '--threshold',
    30,
    '--high',
    rig.name('high'),
    '--low',
    rig.name('low'),
  ]);
  await page.goto(server.url);
  await expectCounts(page, { high: 1, low: 1 });
  return { server, topic };
}

test('a change sent to a frozen broker is unknown, and then told as it was, even after Discard', async ({
  page,
  rig,
  tolerated,
}) => {
  test.slow(true, 'It starts Kafka.');
  tolerated.push(OUTAGE);
  const [broker] = (await rig.ownKafka()).nodes;
  const { server } = await openTopic(page, rig);
  await thresholdField(page).fill('45');
  await expect(previewed(page, 'Would change side')).toHaveText('1');
  await page.route(/\/rule$/, (route) => {
    broker.freeze();
    return route.continue();
  });
  const reply = page.waitForResponse(/\/rule$/, { timeout: 90_000 });
  await button(page, 'Apply 45').click();
  await reply;
  await expect(notice(page, 'The outcome is unknown.')).toContainText('threshold 30 → 45');
  await button(page, 'Discard').click();
  await expect(pipelineState(page)).toHaveText('Broker lost');
  await expect(previewed(page, 'low')).not.toContainText('100%');
  await expectTidy(page, 'outcome-unknown');
  await expect(pipelineState(page)).toHaveText('Broker lost');
  await expect(notice(page, 'The outcome is unknown.')).toBeVisible();

  await server.restart();
  await page.reload();
  await expect(page.getByText('Nothing to show yet')).toBeVisible();
  await expect(notice(page, 'The outcome is unknown.')).toBeVisible();

  broker.thaw();
  const told = notice(page, /^(Applied|Not applied)\./);
  await expect(told).toBeVisible({ timeout: 90_000 });
  const expected = (await told.innerText()).startsWith('Applied') ? [30, 45] : [30];
  await server.restart();
  await server.waitFor(({ state }) => state === 'running');
  expect((await server.revisions()).map(({ threshold }) => threshold)).toEqual(expected);
});

test('a change whose request or reply is lost is settled, even after a reload, and made once', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(OUTAGE);
  const { server } = await openFile(page, rig, risingReadings(100), '--threshold', 30);
  await page.route(/\/rule$/, (route) => route.abort(), { times: 1 });
  await thresholdField(page).fill('45');
  await button(page, 'Apply 45').click();
  await expect(notice(page, 'Not applied.')).toContainText('Your draft is kept');

  await page.route(/\/settle$/, (route) => route.abort());
  await page.route(/\/rule$/, (route) => route.fetch().then(() => route.abort()));
  await button(page, 'Apply 45').click();
  await expect(notice(page, 'The outcome is unknown.')).toBeVisible();
  await page.reload();
  await expect(notice(page, 'The outcome is unknown.')).toBeVisible();
  await page.unrouteAll();
  await expect(notice(page, /^Applied\./)).toContainText('(threshold 30 → 45) was stored, as revision 2');
  expect(await server.revisions()).toHaveLength(2);
});

test('a server that starts without its broker shows no figure that it does not know', async ({
  page,
  rig,
  tolerated,
}) => {
  test.slow(true, 'It starts Kafka twice.');
  tolerated.push(OUTAGE);
  const [broker] = (await rig.ownKafka()).nodes;
  const { server } = await openTopic(page, rig);
  await server.kill();
  await broker.stop('SIGKILL');
  await expect(pipelineState(page)).toHaveText('Server lost');
  await server.restart();
  await expect(pipelineState(page)).toHaveText('Broker lost');
  await expect(totals(page)).toHaveText('– readings in');
  // The range on show was read before, and keeps its counts.
  await expectCounts(page, { high: 1, low: 1 });
  await expect(panel(page, 'Flow').locator('li .number')).toHaveText(['–', '–', '–']);
  await expect(page.getByText('requested')).toHaveCount(0);
  await expectTidy(page, 'not-counted');
  await choose(page, 'History');
  await expect(page.getByRole('dialog')).toContainText('The pipeline has not read its rule yet.');

  await broker.start();
  await expect(page.getByRole('dialog')).toContainText('Revision 1in force', { timeout: 90_000 });
  await expect(totals(page)).toContainText('2 readings in');
});

test('a history that could not be read is read once the server is back', async ({ page, rig, tolerated }) => {
  tolerated.push(OUTAGE);
  const { server } = await openFile(page, rig, risingReadings(100), '--threshold', 30);
  await expect(ruleState(page)).toContainText('30 in force');
  server.child.signal('SIGSTOP');
  await expect(pipelineState(page)).toHaveText('Server lost');
  await page.route(/\/revisions/, (route) => route.abort());
  await choose(page, 'History');
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('The server did not answer');
  await page.unrouteAll();
  server.child.signal('SIGCONT');
  await expect(dialog).toContainText('Revision 1in force');
  await expect(dialog.getByRole('alert')).toHaveCount(0);
});

test('records that an open transaction holds back are told, and the header is not calm', async ({ page, rig }) => {
  const { topic } = await openTopic(page, rig);
  const transaction = await rig.judge.begin();
  await transaction.send(topic, ['a,1700000002,36']);
  await expect(pipelineState(page)).toHaveText('Held back', { timeout: 50_000 });
  await expect(page).toHaveTitle(/^Held back/);
  await expect(page.getByText(/^Held back\..*transaction/)).toBeVisible();
  await expectTidy(page, 'held-back');
  await transaction.commit();
  await expectCounts(page, { high: 2 });
  await expect(page.getByText('Held back')).toHaveCount(0);
});

test('a run of rejections is told although most records were routed', async ({ page, rig }) => {
  const { file } = await openFile(page, rig, risingReadings(5000), '--threshold', 30, '--follow');
  await expectTotals(page, { low: 30 });
  appendFileSync(file, 'a,2024-02-01T00:00:00Z,warm\n'.repeat(2000));
  await expect(pipelineState(page)).toHaveText('Rejecting');
  await expectTidy(page, 'rejecting');
  await button(page, 'See examples').click();
  await expect(page.getByRole('dialog')).toContainText('value_not_a_number');
});
