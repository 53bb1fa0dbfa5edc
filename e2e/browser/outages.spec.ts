import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectTidy } from './layout.ts';
import {
  button,
  expect,
  expectCounts,
  expectDrawn,
  LOST_SERVER,
  openFile,
  panel,
  pipelineState,
  risingReadings,
  ruleState,
  test,
  thresholdField,
  totals,
} from './screen.ts';

test('a missing topic, an idle topic and a lost broker each say what they are, and pass', async ({
  page,
  rig,
  tolerated,
}) => {
  test.slow(true, 'It starts Kafka twice.');
  // A window that is being read as the broker goes.
  tolerated.push(/status of 503/);
  const kafka = await rig.ownKafka();
  const server = await rig.start(['run', '--topic', 'later', '--threshold', 30]);
  const wall = await page.context().newPage();
  await wall.goto(`${server.url}?view=wall`);
  await page.goto(server.url);
  const headline = panel(wall, 'Open alarms').getByRole('heading');
  await expect(headline).toHaveText('Topic missing');
  await expect(pipelineState(page)).toHaveText('Topic missing');
  await expect(page.getByText(/Topic missing\..*later.*keeps trying/)).toBeVisible();
  await expectTidy(page, 'topic-missing');

  await rig.judge.createTopic('later');
  await expect(pipelineState(page)).toHaveText('Idle');
  await expect(panel(page, 'high')).toContainText('nothing has come from later yet');
  await expectTidy(page, 'no-data');
  await rig.judge.send('later', ['a,1700000000,35', 'a,1700000001,10']);
  await expectCounts(page, { high: 1, low: 1 });
  await server.putRule({ watch: { above: 99 } });
  await expect(panel(wall, 'Keys')).toContainText('1 of 1 fine');
  await expect(headline).toHaveText('No alarm needs attention');

  await kafka.nodes[0].stop('SIGKILL');
  await expect(headline).toHaveText('Broker lost');
  await expect(wall).toHaveTitle(/^Broker lost/);
  await expect(wall.getByRole('main')).not.toContainText(/fine|No alarm needs/);
  await expect(wall.getByRole('link', { name: 'a: Not known' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'Alarms', exact: true })).toHaveText('Alarms?');
  await expect(pipelineState(page)).toHaveText('Broker lost');
  await expect(page).toHaveTitle(/^Broker lost/);
  await expect(thresholdField(page)).toBeDisabled();
  await expectCounts(page, { high: 1, low: 1 });
  await expect(totals(page)).toHaveText('2 readings in');
  await expect(panel(page, 'high')).toContainText('50.0% of this range');
  await expectTidy(page, 'broker-lost');

  await kafka.nodes[0].start();
  await rig.judge.send('later', ['a,1700000002,36']);
  await expectCounts(page, { high: 2, low: 1 });
  await expect(thresholdField(page)).toBeEnabled();
  await expect(headline).toHaveText('No alarm needs attention');
});

test('a frozen or lost server leaves the data and the draft on screen, and the page finds it again', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(LOST_SERVER);
  const { server } = await openFile(page, rig, risingReadings(100), '--threshold', 30);
  await expectCounts(page, { high: 70, low: 30 });
  await thresholdField(page).fill('45');

  server.child.signal('SIGSTOP');
  await expect(pipelineState(page)).toHaveText('Server lost');
  server.child.signal('SIGCONT');
  await expect(pipelineState(page)).toHaveText('Finished');

  await server.kill();
  await expect(pipelineState(page)).toHaveText('Server lost');
  await expect(page.getByRole('alert')).toContainText('reconnects by itself');
  await expect(thresholdField(page)).toBeDisabled();
  await expectDrawn(panel(page, 'high'));
  await expectTidy(page, 'server-lost');

  await server.restart();
  await expect(pipelineState(page)).toHaveText('Finished');
  await button(page, 'Apply 45').click();
  await expect(ruleState(page)).toContainText('45 in force');
  await expectCounts(page, { high: 55, low: 45 });
});

test('a failed pipeline says why, beside one that runs, and returns once put right', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(LOST_SERVER);
  rig.file('in.csv', risingReadings(10));
  const pipeline = (name) =>
    rig.file(
      `${name}.yaml`,
      `{name: ${name}, source: {file: in.csv, follow: true}, rule: {threshold: 3},
      outputs: {kept: {takes: high, to: [{file: ${name}.out}]}}}`,
    );
  const server = await rig.start(['run', pipeline('broken'), pipeline('sound')]);
  await page.goto(server.url);
  await expectCounts(page, { high: 7, low: 3 });
  await server.stop();
  const written = readFileSync(join(rig.folder, 'broken.out'));

  rig.file('broken.out', '');
  await server.restart();
  await expect(pipelineState(page)).toHaveText('Failed');
  await expect(
    page.getByText(/The pipeline has stopped.*broken\.out.*put it back.*ways to start it again/),
  ).toBeVisible();
  await expect(page.getByLabel('Pipeline', { exact: true }).getByRole('option')).toHaveText([
    'broken (failed)',
    'sound',
  ]);

  rig.file('broken.out', written);
  await server.restart();
  await expect(thresholdField(page)).toBeEnabled();
  await expectCounts(page, { high: 7, low: 3 });
});
