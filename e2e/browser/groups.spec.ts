import { appendFileSync } from 'node:fs';
import { expectTidy } from './layout.ts';
import {
  applyThreshold,
  branch,
  button,
  choose,
  downloaded,
  expect,
  expectCounts,
  expectDrawn,
  flowDetails,
  inkOf,
  openFile,
  outputCard,
  panel,
  pressAndMove,
  previewed,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

const HEADER = 'id,time,value,type\n';
const READ = ['--key', 'id', '--time', 'time', '--value', 'value', '--group', 'type'];
const RULE = ['--threshold', 30, '--group-threshold', 'freezer=-15', '--group-threshold', 'pump=80'];

const row = (id, minute, value, type) =>
  `${id},${new Date(Date.UTC(2024, 0, 1, 0, minute)).toISOString()},${value},${type}\n`;
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join('');

/** Freezers from -1 to -100, and 1 to 100 for pumps, for a group with an odd name and for one with none. */
const PLANT =
  HEADER +
  times(100, (n) =>
    [
      row(`fz-${n % 2}`, n, -n, 'freezer'),
      row(`p-${n % 2}`, n, n, 'pump'),
      row('odd', n, n, '<b>'),
      row('bare', n, n, ''),
    ].join(''),
  );

const picker = (page) => page.getByRole('combobox', { name: 'Group', exact: true });
const chooseGroup = (page, label) => picker(page).selectOption({ label });
const closeDialog = (page) => button(page, 'Close').click();
const stepHeights = (page) => panel(page, 'high').locator('.chart-step').getAttribute('points');

async function openPlant(page, rig, ...args) {
  const opened = await openFile(page, rig, PLANT, ...READ, ...RULE, ...args);
  await expect(panel(page, 'Preview')).toContainText('100 readings of freezer');
  return opened;
}

test('the sentence chooses a group, and all of the page follows it', async ({ page, rig }) => {
  test.slow(true, 'It looks at three screens.');
  await openPlant(page, rig);
  await expect(thresholdField(page)).toHaveValue('-15');
  await expectCounts(page, { high: 14, low: 86 });
  await expect(picker(page).getByRole('option')).toHaveText(['all groups', '(no group)', '<b>', 'freezer', 'pump']);

  await chooseGroup(page, 'pump');
  await expect(page).toHaveURL(/group=pump/);
  await page.reload();
  await expect(ruleState(page)).toContainText('80 in force');
  await expect(page.getByRole('slider')).toHaveValue('80');
  await expectCounts(page, { high: 20, low: 80 });
  await expect(panel(page, 'high').locator('.rule-line-value')).toHaveText('80');
  const [, line] = (await stepHeights(page)).split(/[, ]/);
  const top = await panel(page, 'high')
    .locator('.rule-line')
    .evaluate(({ style }) => Number.parseFloat(style.top));
  expect(Number(line)).toBeCloseTo(top, 1);
  expect((await downloaded(page, 'Download high as CSV')).slice(1)).toEqual(
    new Array(20).fill(expect.stringContaining('pump')),
  );

  await rowsOf(panel(page, 'high')).getByRole('button').first().click();
  await expect(page.getByRole('dialog')).toContainText(/Grouppump.*this group's own threshold 80/);
  await closeDialog(page);
  await choose(page, 'Alarm list');
  await expect(page.getByRole('dialog')).toContainText('2 alarms, if set on high');
  await closeDialog(page);
  await choose(page, 'Keys');
  await expect(rowsOf(page.getByRole('dialog')).getByRole('rowheader')).toHaveText(['p-0', 'p-1']);
  await closeDialog(page);

  await choose(page, 'p95');
  await expect(previewed(page, 'high 5')).toHaveText('20.0% → 5.0%');
  await expect(previewed(page, 'Most moved')).toHaveText('p-1 (8), p-0 (7)');
  await expectTidy(page, 'group');
  await button(page, 'Discard').click();

  await chooseGroup(page, 'all groups');
  await expect(thresholdField(page)).toHaveValue('30');
  await expectCounts(page, { high: 174 });
  await expect(panel(page, 'high').locator('.rule-line-name')).toHaveText(['freezer -15', 'pump 80', 'other groups']);
  await expectTidy(page, 'all-groups');
  await choose(page, 'Keys');
  for (const [key, inherited] of Object.entries({ 'fz-0': '-15', 'p-0': '80', odd: '30' }))
    await expect(page.getByLabel(`Own threshold of ${key}`)).toHaveAttribute('placeholder', inherited);
  await expectTidy(page, 'keys-of-groups');
  await closeDialog(page);
  await page.goBack();
  await expect(thresholdField(page)).toHaveValue('80');
});

test('one draft gives, changes and takes away thresholds of groups, and can clash and be undone', async ({
  page,
  rig,
}) => {
  const { server } = await openPlant(page, rig);
  const groups = async () => (await server.status()).rule.groups;
  await pressAndMove(page, page.getByRole('slider'), [0.8, 0.5], [0.5, 0.5]);
  await page.mouse.up();
  await expect(button(page, /^Apply -[\d.]+ for freezer/)).toBeEnabled();
  await thresholdField(page).fill('-13');
  await chooseGroup(page, '(no group)');
  await thresholdField(page).fill('50');
  await chooseGroup(page, 'pump');
  await button(page, 'use the shared 30').click();
  await expect(thresholdField(page)).toHaveValue('30');
  await expect(previewed(page, 'Would change side')).toHaveText('50');
  await chooseGroup(page, 'all groups');
  await expect(previewed(page, 'Would change side')).toHaveText('72');

  await server.putRule({ groupChanges: { freezer: -20, '<b>': 60 }, author: 'night shift' });
  await expect(ruleState(page)).toContainText('revision 2');
  await button(page, 'Apply thresholds of 3 groups').click();
  await expect(page.getByRole('alert')).toContainText('group freezer -15 → -20; group <b> shared → 60');
  const [request] = await Promise.all([page.waitForRequest(/\/rule$/), button(page, /anyway$/).click()]);
  expect(request.postDataJSON().groupChanges).toEqual({ freezer: -13, '': 50, pump: null });
  await expect.poll(groups).toEqual({ freezer: -13, '': 50, '<b>': 60 });

  await choose(page, 'History');
  await expect(page.getByRole('dialog')).toContainText(/group pump 80 → shared.*threshold 30, except for 2 groups/);
  await button(page, 'Undo revision 3').click();
  await expect.poll(groups).toEqual({ freezer: -20, pump: 80, '<b>': 60 });
  await closeDialog(page);
  await applyThreshold(page, 40);
  await expectCounts(page, { high: 19 + 20 + 40 + 60 });
});

test('one of 1,000 groups is found, edited and charted live from when it is chosen', async ({ page, rig }) => {
  const burst = (minute, value) => times(1000, (n) => row(`d${n}`, minute, value(n), `g${n}`));
  const content = HEADER + burst(0, () => 20);
  const { server, file } = await openFile(page, rig, content, ...READ, '--threshold', 30, '--follow');
  await expect(picker(page).getByRole('option')).toHaveCount(1001);
  await button(page, 'none has its own').click();
  await expect(rowsOf(page.getByRole('dialog'))).toHaveCount(25);
  await page.getByLabel('Search groups').fill('g77');
  await page.getByLabel('Own threshold of group g777').fill('25');
  await expectTidy(page, 'groups');
  await button(page, 'g777').click();
  await button(page, 'Apply 25 for g777').click();
  await expect(ruleState(page)).toContainText('25 in force');
  expect((await server.status()).rule.groups).toEqual({ g777: 25 });

  // Until the group has a new reading, Live is filled from the source.
  await expect(page.locator('.caption')).toContainText('live. 1 reading of g777');
  appendFileSync(
    file,
    burst(1, (n) => (n === 777 ? 27 : 9000)),
  );
  await expect(page.getByText('charted from when it was chosen')).toBeVisible();
  await expect(rowsOf(panel(page, 'high'))).toHaveText([/d777.*27/]);
  await expectDrawn(panel(page, 'high'));
});

test("a group's live chart has its own spike, which a sample would miss, and no other group's", async ({
  page,
  rig,
}) => {
  // Readings of one moment, so that Live draws them as they arrive and does not read them from the source.
  const atOnce = PLANT.replaceAll(/T\d\d:\d\d/g, 'T00:00');
  const { file } = await openFile(page, rig, atOnce, ...READ, ...RULE, '--follow');
  await expect(page.locator('.caption')).toContainText('as it arrived');
  const labels = panel(page, 'high').locator('.recharts-yAxis-tick-labels text');
  const axisTop = async () =>
    Math.max(...(await labels.allTextContents()).map((text) => Number(text.replace('−', '-'))));
  await expect(rowsOf(panel(page, 'low'))).toContainText(new Array(6).fill('fz-'));
  appendFileSync(
    file,
    times(20_000, (n) => row('fz-0', 0, n === 9000 ? 150 : -50, 'freezer') + row('p-0', 0, 400, 'pump')),
  );
  await expect(rowsOf(panel(page, 'high')).first()).toContainText('150');
  await expect.poll(axisTop).toBeGreaterThanOrEqual(100);
  expect(await axisTop()).toBeLessThan(300);
  await expectCounts(page, { high: 15 });

  // The last minute is there without another reading.
  await chooseGroup(page, 'pump');
  await expect.poll(axisTop).toBeGreaterThanOrEqual(300);
  expect((await inkOf(panel(page, 'high'))).pixels).toBeGreaterThan(0);
  await expect(rowsOf(panel(page, 'high'))).toContainText(new Array(6).fill('p-0'));
});

test("a page gets its group's readings from the workers of another instance", async ({ page, rig }) => {
  const topic = await rig.topic('in', 1);
  const burst = () => Array.from({ length: 200 }, (_, n) => JSON.stringify({ id: `d${n}`, value: 35, type: `g${n}` }));
  await rig.judge.send(topic, burst());
  const args = ['run', '--topic', topic, '--key', 'id', '--value', 'value', '--group', 'type', '--threshold', 30];
  args.push('--high', rig.name('high'), '--low', rig.name('low'));
  const instances = [await rig.start(args)];
  await instances[0].waitFor(({ totals }) => totals.in === 200);
  instances.push(await rig.start(args));
  await instances[1].waitFor(({ workers }) => workers.length === 2);

  // Only one of them has the partition.
  for (const [index, { url }] of instances.entries()) {
    await page.goto(`${url}?group=g${150 + index}`);
    await expect(async () => {
      await rig.judge.send(topic, burst());
      await expect(rowsOf(panel(page, 'high')).first()).toContainText(`d${150 + index}`, { timeout: 1000 });
    }).toPass();
  }
});

test('conditions, computed fields and late readings are shown and previewed', async ({ page, rig }) => {
  const order = (n, minute = n) =>
    `${JSON.stringify({ id: 'a', time: Date.UTC(2024, 0, 1, 0, minute), price: n, qty: 2, currency: n % 4 ? 'USD' : 'EUR' })}\n`;
  rig.file('orders.jsonl', times(100, order) + times(200, () => order(1, 0)));
  const settings = {
    name: 'orders',
    source: { file: 'orders.jsonl' },
    read: { key: 'id', time: 'time', compute: { total: 'price * qty' }, value: 'total', late: '5m' },
    rule: { threshold: 100 },
    outputs: {
      euros: { takes: 'high', where: "currency == 'EUR'", to: [{ file: 'euros.jsonl' }] },
      small: { takes: 'low', main: true, to: [{ file: 'small.jsonl' }] },
    },
  };
  await page.goto((await rig.start(['run', rig.file('orders.yaml', JSON.stringify(settings))])).url);
  await flowDetails(page).click();
  await expect(outputCard(page, 'euros')).toContainText(/13.*where currency == 'EUR'/);
  expect((await outputCard(page, 'euros').locator('pre').textContent()).match(/EUR|USD/g)).toEqual([
    'EUR',
    'EUR',
    'EUR',
  ]);
  await expect(outputCard(page, 'No output')).toContainText('37');
  await closeDialog(page);
  await expect(panel(page, 'high')).toContainText('→ file euros.jsonl (some)');
  await expect(branch(page, 'No output')).toContainText('37');

  await thresholdField(page).fill('160');
  await expect(previewed(page, 'Output euros')).toHaveText('13 → 5');
  await expect(previewed(page, 'No output')).toHaveText('37 → 15');
  await expect(previewed(page, 'Output small')).toHaveCount(0);
  await expectTidy(page, 'conditions');

  await expect(page.locator('.notice, .failure')).toHaveCount(0);
  await button(page, /^200 rejected/).click();
  await expect(page.getByRole('dialog')).toContainText('The reading came late, by 5m or more');
  await expectTidy(page, 'late');
  await closeDialog(page);
  await button(page, /orders.jsonl/).click();
  await expect(page.getByRole('dialog')).toContainText(/Computed totalprice \* qtyLate after5m/);
});

test('the caption counts the readings without a previous one', async ({ page, rig }) => {
  await openFile(
    page,
    rig,
    risingReadings(100),
    '--compute',
    'rise=value-previous(value)',
    '--value',
    'rise',
    '--threshold',
    1,
  );
  await expect(page.locator('.caption')).toContainText('100 readings from');
  await expect(page.locator('.caption')).toContainText('2 had no previous one in the source');
});

test('the caption says which readings were routed under former read settings', async ({ page, rig }) => {
  const source = { file: rig.file('in.csv', 'id,b\na,1\na,2\n'), follow: true };
  const run = (scaled, ...flags) => {
    const outputs = { high: { takes: 'high', to: [{ file: 'out' }] } };
    const pipeline = { source, read: { compute: { scaled }, value: 'scaled' }, rule: { threshold: 5 }, outputs };
    return rig.start(['run', rig.file('p.yaml', JSON.stringify(pipeline)), '--state', 'state', ...flags]);
  };
  const first = await run('b');
  await first.waitFor(({ totals }) => totals.in === 2);
  await first.stop();
  await page.goto((await run('b * 10', '--resume')).url);
  await choose(page, 'All');
  await expect(page.locator('.caption')).toContainText('The read settings changed after 2 readings here');
});

test('a plain pipeline has no groups, and asks for moved keys only once the pointer rests', async ({ page, rig }) => {
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url().split('/').at(-1)));
  await page.clock.install();
  const { server } = await openFile(page, rig, risingReadings(100), '--threshold', 30);
  await page.goto(`${server.url}?group=pump`);
  await expectCounts(page, { high: 70 });
  await expect(picker(page)).toHaveCount(0);

  await page.clock.pauseAt(Date.now() + 2000);
  await pressAndMove(page, page.getByRole('slider'), [0.35, 0.5], [0.7, 0.5]);
  const dragged = Number(await thresholdField(page).inputValue());
  await expect(previewed(page, 'Would change side')).toHaveText(String(Math.floor(dragged) - 30));
  expect(asked).not.toContain('moved-keys');
  await page.clock.resume();
  await expect(previewed(page, 'Most moved')).toHaveText(/^a \(\d+\), b \(\d+\)$/);
  expect(asked.filter((path) => ['moved-keys', 'groups'].includes(path))).toEqual(['moved-keys']);
});
