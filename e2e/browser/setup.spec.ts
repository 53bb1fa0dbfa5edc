import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  downloaded,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  panel,
  risingReadings,
  rowsOf,
  test,
  thresholdField,
} from './screen.ts';
import { drop, expectPlainWords, openWizard, startServer, store } from './wizard.ts';

/** Two columns of numbers, neither of which is named like a value. */
const WEATHER = `station;time;wind;rain\n${Array.from(
  { length: 100 },
  (_, n) => `<b>roof</b>;${new Date(Date.UTC(2024, 0, 1, 0, n)).toISOString()};${n % 7};${n},5\n`,
).join('')}`;

test('from a dropped file to charts, and then to its YAML, a stop and its removal', async ({
  page,
  rig,
  tolerated,
}) => {
  const dialog = await openWizard(page, rig, { KAFKA_BROKERS: undefined });
  await expect(dialog).toContainText('No Kafka cluster is configured');
  await drop(page, 'huge.csv', '', 600e6);
  await expect(dialog.getByRole('alert')).toContainText('huge.csv has 600 MB');

  await drop(page, 'my weather.csv', WEATHER);
  await expect(dialog).toContainText('Which field is the value?');
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await dialog.getByLabel('Value', { exact: true }).selectOption({ label: 'rain · 0,5' });
  await expect(rowsOf(dialog).nth(1).getByRole('cell')).toContainText(['<b>roof</b>;', '<b>roof</b>', '202', '1.5']);
  await expect(thresholdField(dialog)).toHaveValue('90');
  await thresholdField(dialog).fill('75');
  await expect(dialog.getByRole('status')).toHaveText('About 25% of the 100 readings would go to high');
  await expectTidy(page, 'new-pipeline');
  await button(dialog, 'Start pipeline').click();

  await expectCounts(page, { high: 25, low: 75 });
  for (const band of ['high', 'low']) await expectDrawn(panel(page, band));

  await choose(page, 'Manage');
  await button(dialog, 'View YAML').click();
  await expect(dialog.locator('pre')).toContainText('file: data/my-weather.csv');
  expect(await downloaded(page, 'Download')).toContain('  threshold: 75');
  // Queries that are under way find the pipeline gone.
  tolerated.push(/404.*api\/pipelines\/my-weather\//);
  await button(dialog, 'Stop').click();
  await expect(dialog.getByRole('listitem')).toContainText('stopped');
  await button(dialog, 'Start').click();
  await expect(dialog.getByRole('listitem')).toContainText('finished');
  await button(dialog, 'Remove…').click();
  await expectTidy(page, 'manage');
  await button(dialog, 'Remove for good').click();
  await expect(dialog).toContainText('There are none');
  await button(dialog, 'Close').click();
  await button(page, 'Open own').click();
  await expectCounts(page, { high: 1, low: 0 });
});

test('from a chosen topic to live charts and two output topics', async ({ page, rig, tolerated }) => {
  const topic = await rig.topic('ovens', 2);
  const reading = (celsius) => JSON.stringify({ oven: 'left', probe: { temperature: celsius } });
  await rig.judge.send(topic, [170, 180, 250].map(reading));
  const dialog = await openWizard(page, rig);
  await dialog.getByLabel('Find a topic').fill(topic);
  await expectAccessible(page);
  await button(dialog, topic).click();
  await expect(panel(dialog, 'New rule')).toContainText('when probe.temperature is above');
  await thresholdField(dialog).fill('200');
  await dialog.getByLabel('Outputs').selectOption('Write to Kafka topics');

  tolerated.push(/400.*api\/setup\/pipelines/);
  await dialog.getByLabel('Topic for high').fill(topic);
  await button(dialog, 'Start pipeline').click();
  await expect(dialog.getByRole('alert')).toContainText('This topic is the source');
  await dialog.getByLabel('Topic for high').fill(rig.name('hot'));
  await button(dialog, 'Start pipeline').click();

  await expectCounts(page, { high: 1, low: 2 });
  await rig.judge.send(topic, [reading(300)]);
  await expectCounts(page, { high: 2, low: 2 });
  await expectDrawn(panel(page, 'high'));
  const hot = await rig.judge.readAtLeast(rig.name('hot'), 2);
  expect(hot.map(({ value }) => value).sort()).toEqual([250, 300].map(reading));
});

const inUse = (dialog, label) => dialog.getByLabel(label, { exact: true }).locator('option:checked');

test('the form says what is in use after the layout is changed and changed back', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'März.csv', 'station;time;wind;rain\nroof;25/03/2024 10:00;1;2,5\nroof;26/03/2024 10:00;2;3,5\n');
  await expect.soft(dialog.getByLabel('Name', { exact: true })).toHaveValue('Marz');
  await dialog.getByLabel('Value', { exact: true }).selectOption({ label: 'rain · 2,5' });
  await dialog.getByText('More about the format').click();
  await dialog.getByLabel('Zone of local times').selectOption('Europe/Berlin');

  for (const [label, other, first] of [
    ['Separator', 'Tab', 'Semicolon'],
    ['First row', 'A reading', 'Column names'],
    ['Format', 'JSON', 'CSV'],
  ]) {
    await dialog.getByLabel(label, { exact: true }).selectOption(other);
    await expect(inUse(dialog, 'Value')).not.toContainText('rain');
    await expectPlainWords(page, rig);
    await dialog.getByLabel(label, { exact: true }).selectOption(first);
    const shown = { Value: /^rain/, Key: /^station/, Time: /^time/, Separator: 'Semicolon', 'Date order': 'Day first' };
    for (const [field, text] of Object.entries(shown)) await expect(inUse(dialog, field)).toHaveText(text);
    await expect(inUse(dialog, 'Zone of local times')).toHaveText('Europe/Berlin');
  }
  await button(dialog, 'Start pipeline').click();
  await expect(page).toHaveURL(/pipeline=Marz/);
});

test('a note names no flag, and answering it leaves its field in sight', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'ragged.csv', 'a,1700000000,1\na,1700000001,2\na,1700000002,3\na,1700000003,4,5\n');
  await expect(dialog).toContainText('give the width setting (any).');
  await expectPlainWords(page, rig);
  await dialog.getByLabel('Value', { exact: true }).selectOption({ label: 'column 3 · 1' });
  const width = dialog.getByLabel('Width of a row');
  await width.clear();
  // Half of the word would be refused, so it must be sent only when it is entered.
  await width.pressSequentially('any\n');
  await expect(dialog).not.toContainText('rejected');
  await expect(width).toBeVisible();
});

test('a click outside the form discards nothing', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'ovens.csv', risingReadings(10));
  await thresholdField(dialog).fill('4');
  await page.mouse.click(3, 3);
  await button(dialog, 'Start pipeline').click();
  await expectCounts(page, { high: 6, low: 4 });
});

test('one topic for both sides is refused, and so is a cycle', async ({ page, rig, tolerated }) => {
  const [x, y] = [await rig.topic('x'), await rig.topic('y')];
  for (const topic of [x, y]) await rig.judge.send(topic, ['{"value":1}', '{"value":2}', '{"value":3}']);
  await page.goto((await rig.start(['run', '--topic', x, '--threshold', 2, '--high', y])).url);
  await choose(page, 'New pipeline');
  const dialog = page.getByRole('dialog');
  await button(dialog, y).click();
  await dialog.getByLabel('Outputs').selectOption('Write to Kafka topics');

  tolerated.push(/400.*api\/setup\/pipelines/);
  await dialog.getByLabel('Topic for high').fill(`${y}-low`);
  await button(dialog, 'Start pipeline').click();
  await expect(dialog.getByRole('alert')).toContainText('Give each a topic of its own');
  await dialog.getByLabel('Topic for high').fill(x);
  await expect(dialog.getByRole('alert')).toBeHidden();
  await button(dialog, 'Start pipeline').click();
  await expect(dialog.getByRole('alert')).toContainText(`${y} reads ${y} and writes ${x}`);
});

/** The next create gets no reply. `meanwhile` is what happens before the page learns that. */
async function startUnanswered(page, meanwhile) {
  await page.route('**/api/setup/pipelines', (route) => meanwhile(route).then(() => route.abort()), { times: 1 });
  await button(page, 'Start pipeline').click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('did not answer');
}

test('a start whose reply was lost is sent again, and opens what it made', async ({ page, rig, tolerated }) => {
  tolerated.push(/ERR_FAILED/);
  const dialog = await openWizard(page, rig);
  await drop(page, 'ovens.csv', risingReadings(10));
  await thresholdField(dialog).fill('4');
  await startUnanswered(page, (route) => route.fetch());
  await expect(thresholdField(dialog)).toBeDisabled();
  await expectTidy(page, 'unanswered');
  await button(dialog, 'Start pipeline').click();
  await expect(page).toHaveURL(/pipeline=ovens$/);
  await expectCounts(page, { high: 6, low: 4 });
});

test("a start that was lost does not open someone else's pipeline", async ({ page, rig, tolerated }) => {
  tolerated.push(/ERR_FAILED/, /409.*api\/setup\/pipelines/);
  const server = await startServer(rig);
  await page.goto(server.url);
  await choose(page, 'New pipeline');
  await drop(page, 'ovens.csv', risingReadings(10));
  await startUnanswered(page, () => store(server, { name: 'ovens' }));
  await button(page, 'Start pipeline').click();
  const name = page.getByLabel('Name', { exact: true });
  await expect(name).toHaveAccessibleDescription(/^There is already a pipeline called ovens/);
  await name.fill('mine');
  await button(page, 'Start pipeline').click();
  await expect(page).toHaveURL(/pipeline=mine$/);
});

test('Escape asks before it discards the form', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'ovens.csv', risingReadings(10));
  await thresholdField(dialog).fill('4');
  // A browser lets a page refuse only the first of several requests to close.
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
  await expect(button(dialog, 'Keep editing')).toBeFocused();
  await expectTidy(page, 'discard');
  await button(dialog, 'Keep editing').click();
  await expect(thresholdField(dialog)).toHaveValue('4');
  await expect(thresholdField(dialog)).toBeFocused();
  await page.keyboard.press('Escape');
  await button(dialog, 'Discard').click();
  await expect(dialog).toBeHidden();

  await choose(page, 'New pipeline');
  await expect(dialog).toContainText('Drop a file here');
  await page.keyboard.press('Escape');
  await expect(dialog).toBeHidden();
});

test("a refusal is told at its field, in the form's words", async ({ page, rig, tolerated }) => {
  tolerated.push(/400.*api\/setup\/pipelines/);
  const topic = `${rig.name('in')}.rejected`;
  await rig.judge.createTopic(topic, 1);
  await rig.judge.send(topic, ['{"value":1}', '{"value":2}', '{"value":3}']);
  const dialog = await openWizard(page, rig);
  await button(dialog, topic).click();
  await dialog.getByLabel('Outputs').selectOption('Write to Kafka topics');
  for (const [label, text, message] of [
    ['Name', 'my ovens', /^Use letters, digits/],
    ['Name', topic.replace('.rejected', ''), /^Rejected records would go to the source/],
    ['Topic for low', '__low', /^This topic is internal\. Choose another\.$/],
    ['Topic for high', topic, /^This topic is the source/],
  ]) {
    const field = dialog.getByLabel(label, { exact: true });
    const before = await field.inputValue();
    await field.fill(text);
    await button(dialog, 'Start pipeline').click();
    await expect(field).toHaveAccessibleDescription(message);
    await expect(field).toBeFocused();
    await expect(dialog).not.toContainText(/yaml|outputs\.|topics\.\w|name:/);
    if (text === topic) await expectTidy(page, 'refused-field');
    await field.fill(before);
  }
});

test('stand-ins that could be one number or two are asked about', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'gaps.csv', 'value\n1\n-200\n999\n2\n3\n');
  await dialog.getByText('More about the format').click();
  const field = dialog.getByLabel('Stands for no reading');
  await field.fill('-200,999');
  await expect(field).toHaveAccessibleDescription(/could be one number or two/);
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await expectTidy(page, 'stand-ins');
  await field.fill('-200;999');
  await expect(dialog.getByRole('status')).toContainText('2 rejected');
  await expect(button(dialog, 'Start pipeline')).toBeEnabled();
});

test('on a phone, the threshold is in sight whenever Start pipeline is', async ({ page, rig }) => {
  await page.setViewportSize({ width: 375, height: 720 });
  const dialog = await openWizard(page, rig);
  await drop(page, 'ovens.csv', risingReadings(100));
  const rule = `High is above ${await thresholdField(dialog).inputValue()}`;
  await expect(button(dialog, 'Start pipeline')).toHaveAccessibleDescription(rule);
  await expect(dialog.getByText(rule)).toBeInViewport({ ratio: 1 });
  await expectTidy(page, 'phone-threshold');
});
