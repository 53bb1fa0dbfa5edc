import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  expect,
  expectCounts,
  expectTotals,
  panel,
  risingReadings,
  rowsOf,
  setHidden,
  test,
} from './screen.ts';

test('the page says that the past is shown without the process function', async ({ page, rig }) => {
  rig.file('in.csv', risingReadings(40));
  rig.file('check.js', "export default ({ value }) => { if (value === 35) throw new Error('Broken'); };");
  const pipeline = '{source: {file: in.csv}, rule: {threshold: 30, watch: {band: high}}, process: check.js}';
  await page.goto((await rig.start(['run', rig.file('job.yaml', pipeline)])).url);
  const note = /The process function is not run again/;
  await expect(page.getByText(note)).toBeVisible();
  await expect(button(page, 'Download high as CSV, as if the process function had rejected nothing')).toBeVisible();
  await expectTidy(page, 'process-function');
  await choose(page, 'Alarm list');
  await expect(page.getByRole('dialog').getByText(note)).toBeVisible();
  await expectTidy(page, 'process-function-episodes');
});

test('a watcher that was restarted does not say that old readings were judged anew', async ({ page, rig }) => {
  const topic = await rig.topic('in');
  await rig.judge.send(topic, risingReadings(40).trim().split('\n').slice(1));
  const server = await rig.start(['run', '--topic', topic, '--threshold', 30]);
  await server.putRule({ threshold: 35 });
  await server.restart();
  await server.waitFor(({ totals }) => totals.in === 40);
  await page.goto(server.url);
  await choose(page, 'All');
  await expectCounts(page, { high: 5 });

  await rowsOf(panel(page, 'high')).first().getByRole('button').click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(/Shown under\s*revision 2/);
  await expect(dialog).toContainText('has sent nothing anywhere');
  await expect(dialog).not.toContainText(/Sent to|Judged by/);
  await expectTidy(page, 'watcher-record');
  await button(dialog, 'Close').click();
  await choose(page, 'History');
  await expect(dialog).toContainText('readings are shown under this rule');
  await expectTidy(page, 'watcher-history');
});

test('the totals and the bands of an open page both follow an edit of a watched file', async ({ page, rig }) => {
  rig.file('in.csv', 'time,value\n1700000000,20\n1700000001,25\n1700000002,40\n');
  await page.goto((await rig.start(['run', '--file', 'in.csv', '--threshold', 30])).url);
  await expectCounts(page, { high: 1 });
  rig.file('in.csv', 'time,value\n1700000000,20\n1700000001,35\n1700000002,40\n');
  await expectTotals(page, { high: 2 });
  await expectCounts(page, { high: 2 });
});

test('a page that was hidden while a file was edited to the same length follows the edit', async ({ page, rig }) => {
  const write = (value) => rig.file('in.csv', `time,value\n1700000000,20\n1700000001,${value}\n1700000002,40\n`);
  write(25);
  const { url } = await rig.start(['run', '--file', 'in.csv', '--threshold', 30]);
  const [socket] = await Promise.all([page.waitForEvent('websocket'), page.goto(url)]);
  await expectCounts(page, { high: 1 });
  // Hidden, it cannot see the totals fall to 0 and come back.
  await setHidden(page, true);
  const isSplitAgain = ({ payload }) => /"state":"finished".*"high":2/.test(payload);
  await Promise.all([socket.waitForEvent('framereceived', isSplitAgain), write(35)]);
  await setHidden(page, false);
  await expectTotals(page, { high: 2 });
  await expectCounts(page, { high: 2 });
});

test("an open watch's preview, its score and the rejected records follow an edit of the file", async ({
  page,
  rig,
}) => {
  const write = (value, word) =>
    rig.file('in.csv', `time,value\n1700000000,60\n1700000060,20\n1700000120,${value}\n1700000180,${word}\n`);
  write(20, 'E17');
  const pipeline = { name: 'oven', source: { file: 'in.csv' }, rule: { threshold: 30, watch: { above: 50 } } };
  const server = await rig.start(['run', rig.file('oven.yaml', JSON.stringify(pipeline))]);
  await server.call('PUT', 'incidents', [{ from: 1_700_000_100_000, to: 1_700_000_140_000 }]);
  await page.goto(server.url);
  await choose(page, /^Watch: /);
  const verdict = panel(page, 'On your history').getByRole('status');
  await expect(verdict).toContainText('Raises 1 alarm');
  write(70, 'E17');
  await expect(verdict).toContainText('Raises 2 alarms');

  await page.goto(`${server.url}?view=tune`);
  const score = panel(page, 'Score').getByRole('status');
  await expect(score).toContainText('Catches 1 of 1');
  write(25, 'E17');
  await expect(score).toContainText('Catches 0 of 1');

  await page.goto(server.url);
  await button(page, /rejected/).click();
  await expect(page.getByRole('dialog')).toContainText('E17');
  write(25, 'E42');
  await expect(page.getByRole('dialog')).toContainText('E42');
  await expect(page.getByRole('dialog')).not.toContainText('E17');
});
