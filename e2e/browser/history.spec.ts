import { appendFileSync } from 'node:fs';
import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  downloaded,
  draftWatch,
  expect,
  expectCounts,
  expectDrawn,
  expectTotals,
  inMenu,
  openFile,
  panel,
  risingReadings,
  rowsOf,
  test,
} from './screen.ts';

test('a first read shows its newest part as partial, and leaving the range stops it', async ({ page, rig }) => {
  // Stands in for a source that is slow to read: whole answers wait, and the newest 100 readings are at hand.
  let finish: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  await page.route('**/progress/*', (route) => route.fulfill({ json: { readings: 100, share: 0.1 } }));
  await page.route(/\/(chart|distribution|keys|preview)$/, async (route) => {
    const { all: _all, spanMs: _spanMs, partial, ...details } = route.request().postDataJSON();
    if (!partial) return finished.then(() => route.continue());
    const part = await (await route.fetch({ postData: { ...details, last: 100 } })).json();
    await route.fulfill({ json: { ...part, covered: { ...part.covered, partial } } });
  });
  await openFile(page, rig, risingReadings(1000), '--threshold', 950);
  await expect(panel(page, 'low')).toContainText('50.0% of the part read 50+');
  await expectDrawn(panel(page, 'low'));
  await expect(page.getByText('Partial: only the newest part of this range.')).toBeVisible();
  await expect(page.getByRole('progressbar')).toHaveAttribute('value', '0.1');
  await expect(panel(page, 'Rule')).toContainText('Partial');
  await expect(panel(page, 'Preview')).not.toContainText(/\d/);
  await expect(button(page, 'Download low as CSV')).toBeDisabled();
  await expect(await inMenu(page, 'p95')).toBeDisabled();
  await page.keyboard.press('Escape');
  await expectTidy(page, 'partial');

  const aborted = page.waitForEvent('requestfailed', (request) => request.url().endsWith('/chart'));
  await choose(page, '7 d');
  await aborted;

  await choose(page, 'Keys');
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Partial: only the newest part');
  await expect(button(dialog, 'Give each key its own percentile')).toBeDisabled();
  await expectTidy(page, 'partial-keys');
  finish();
  await expect(rowsOf(dialog).first()).toContainText('a500');
  await expectCounts(page, { high: 50, low: 950 });
  await expect(page.getByText(/partial/i)).toHaveCount(0);
});

test('a download holds what its figure counts, though more has come since', async ({ page, rig }) => {
  const { server, file } = await openFile(page, rig, risingReadings(120_000), '--threshold', 10_000, '--follow');
  let routed = 110_000;
  // Live is the last six hours, with a reading a minute.
  for (const [range, high] of Object.entries({ Live: 361, All: routed + 1 })) {
    await choose(page, range);
    await expectCounts(page, { high });
    await button(page, 'Pause view').click();
    appendFileSync(file, 'a,2024-03-24T08:00:00Z,99999\n');
    routed++;
    await server.waitFor(({ totals }) => totals.bands.high === routed);
    const started = page.waitForEvent('download');
    expect(await downloaded(page, 'Download high as CSV')).toHaveLength(high + 1);
    expect((await started).url()).toContain('readings.csv?body=');
    await expectCounts(page, { high });
    await button(page, 'Resume view').click();
  }
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('a download of more keys than an address can hold is whole', async ({ page, rig }) => {
  const keys = Array.from({ length: 100 }, (_, index) => `${'é'.repeat(15)}${index}`);
  const { server } = await openFile(page, rig, risingReadings(300, keys), '--threshold', 0, '--key', 'id');
  await page.goto(`${server.url}?${new URLSearchParams(keys.slice(1).map((key) => ['key', key]))}`);
  await expectCounts(page, { high: 297 });
  expect(await downloaded(page, 'Download high as CSV')).toHaveLength(298);
});

test("a process function's rejections are shown, and a download that lacks them says so", async ({ page, rig }) => {
  rig.file('in.csv', risingReadings(40));
  rig.file('check.js', "export default ({ value }) => { if (value === 35) throw new Error('Broken'); };");
  const job = rig.file('job.yaml', '{source: {file: in.csv}, rule: {threshold: 30}, process: check.js}');
  await page.goto(`${(await rig.start(['run', job])).url}?range=live`);
  await expectTotals(page, { high: 9 });
  await expectCounts(page, { high: 10 });
  await expect(page.getByText('any readings that it rejected count here')).toBeVisible();
  expect(await downloaded(page, 'Download high as CSV, as if the process function had rejected nothing')).toHaveLength(
    11,
  );
  await button(page, /1 rejected/).click();
  await expect(page.getByRole('dialog')).toContainText('nothing that the process function rejected');
  await expect(page.getByRole('article')).toContainText('Broken');
});

test('a download says so if the source has lost readings that its figure counts', async ({ page, rig }) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, risingReadings(40).trim().split('\n').slice(1));
  await page.goto((await rig.start(['run', '--topic', topic, '--threshold', 30])).url);
  await expectCounts(page, { low: 30 });
  await button(page, 'Pause view').click();
  await rig.judge.deleteRecords(topic, 0, 5);
  expect(await downloaded(page, 'Download low as CSV')).toHaveLength(26);
  await expect(page.getByRole('alert')).toContainText('It covers 25 readings, where the page counted 30.');
  await expectTidy(page, 'download-differs');
});

test('an episode that outlasts a range is not open, and the list names its rule', async ({ page, rig }) => {
  const { server } = await openFile(
    page,
    rig,
    `${risingReadings(120, ['a'])}a,2024-01-01T02:00:00Z,0\n`,
    '--threshold',
    30,
  );
  await server.putRule({ watch: { band: 'high' } });
  await page.goto(`${server.url}?from=${Date.UTC(2024, 0, 1)}&to=${Date.UTC(2024, 0, 1, 1)}`);
  await choose(page, 'Alarm list');
  const dialog = page.getByRole('dialog');
  await expect(rowsOf(dialog)).toHaveText([/2024-01-01 00:30:00.*Goes on past this range/]);
  await expect(dialog).toContainText('under revision 2');
  await expectTidy(page, 'goes-on');
  await button(dialog, 'Close').click();
  await draftWatch(page, { 'Distance to clear': '1' });
  await choose(page, 'Alarm list');
  await expect(dialog).toContainText('under the draft');
  expect(await downloaded(page, 'Download alarms as CSV')).toHaveLength(2);
});

test('the list of episodes says how many readings it passed over', async ({ page, rig }) => {
  const late = 'a,2023-12-31T23:00:00Z,0\n';
  await openFile(page, rig, `${risingReadings(120, ['a'])}${late}`, '--threshold', 30);
  await choose(page, 'Alarm list');
  await expect(page.getByRole('dialog')).toContainText('Passed over for an odd time: 1 reading.');
  await expect(rowsOf(page.getByRole('dialog'))).toHaveText([/open/]);
  await expectTidy(page, 'odd-times');
});

test('a file without times has row numbers, and no ranges of time', async ({ page, rig }) => {
  const values = Array.from({ length: 2000 }, (_, index) => `a,${index % 1000}\n`);
  const { server } = await openFile(page, rig, `id,value\n${values.join('')}`, '--threshold', 899, '--follow');
  await server.putRule({ watch: { band: 'high' } });
  await page.goto(`${server.url}?range=15m`);
  await expectCounts(page, { high: 200, low: 1800 });
  await expect(await inMenu(page, 'All')).toHaveAttribute('aria-pressed', 'true');
  await expect(page.locator('.toolbar .menu-panel > [aria-pressed]')).toHaveText(['Live', 'All']);
  await page.keyboard.press('Escape');
  await expect(rowsOf(panel(page, 'high')).first()).toHaveText(/^row 2,000a?999$/);
  await expect(panel(page, 'high').locator('.chart')).toContainText('row 1,000');
  await expectTidy(page, 'untimed');

  await choose(page, 'Alarm list');
  const rows = rowsOf(page.getByRole('table', { name: 'Alarms in this range' }));
  await expect(rows).toContainText([/row 1,901.*open/, /row 901row 1,001.*closed/]);
  await expectTidy(page, 'untimed-episodes');
  await button(rows, 'row 901').click();
  await expect(page.getByText('201 readings from row 851 to row 1,051')).toBeVisible();
});

test('an open episode in a file without times starts at a row', async ({ page, rig }) => {
  rig.file('in.csv', 'id,value\na,1\na,2\na,50\na,60\n');
  const job = rig.file('job.yaml', '{source: {file: in.csv}, rule: {threshold: 30, watch: {band: high}}}');
  await page.goto((await rig.start(['run', job])).url);
  await expect(page).toHaveTitle(/^\(1 alarm\)/);
  await choose(page, 'Alarm list');
  await expect(rowsOf(page.getByRole('table', { name: 'Open alarms' }))).toContainText(['row 3']);
});

test('all rejected rows can be paged and downloaded, with reason and line', async ({ page, rig }) => {
  const bad = Array.from({ length: 62 }, (_, index) => `a,2024-01-02T00:00:00Z,warm${index}\n`);
  await openFile(page, rig, risingReadings(1000) + bad.join(''), '--threshold', 30, '--value', 'value');
  await button(page, /^62 rejected/).click();
  const dialog = page.getByRole('dialog');
  const rows = dialog.getByRole('listitem');
  await expect(rows.first()).toHaveText(/^line 1,063 · value_not_a_number.*warm61$/);
  await expectTidy(page, 'rejected-rows');
  for (let turn = 0; turn < 3; turn++) await button(dialog, 'Next').click();
  await expect(rows).toHaveText([/^line 1,003.*warm1$/, /^line 1,002.*warm0$/]);
  const [, ...lines] = await downloaded(page, 'Download rejected as CSV');
  expect(lines).toHaveLength(62);
  expect(lines[0]).toContain('value_not_a_number');
  expect(lines[0]).toContain('1002');
});

test("the demo's live download leaves out the past that its figure does not count", async ({ page, rig }) => {
  await page.goto((await rig.start([])).url);
  await expectDrawn(panel(page, 'low'));
  const figure = panel(page, 'low').locator('.band-figures > b');
  await expect(figure).toHaveText(/^[1-9]/);
  await button(page, 'Pause view').click();
  const count = Number((await figure.textContent()).replaceAll(',', ''));
  expect(await downloaded(page, 'Download low as CSV')).toHaveLength(count + 1);
});

test("a topic's rejected records have their partition and offset, and its live download is whole", async ({
  page,
  rig,
}) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, [...risingReadings(40).trim().split('\n').slice(1), 'a,2024-01-02T00:00:00Z,warm']);
  await page.goto((await rig.start(['run', '--topic', topic, '--threshold', 30])).url);
  await expectCounts(page, { high: 10, low: 30 });
  expect(await downloaded(page, 'Download high as CSV')).toHaveLength(11);
  await button(page, /^1 rejected/).click();
  await expect(page.getByRole('dialog').getByRole('listitem')).toHaveText([
    /^partition 0, offset 40 · value_not_a_number/,
  ]);
});
