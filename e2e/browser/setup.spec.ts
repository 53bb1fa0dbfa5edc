import { expectTidy } from './layout.ts';
import {
  button,
  downloaded,
  expect,
  expectAccessible,
  expectCounts,
  expectDrawn,
  panel,
  rowsOf,
  test,
  thresholdField,
} from './screen.ts';

/** Two columns of numbers, neither of which is named like a value. */
const WEATHER = `station;time;wind;rain\n${Array.from(
  { length: 100 },
  (_, n) => `<b>roof</b>;${new Date(Date.UTC(2024, 0, 1, 0, n)).toISOString()};${n % 7};${n},5\n`,
).join('')}`;

async function openWizard(page, rig, env = {}) {
  const own = rig.file('own.csv', 'value\n1\n');
  await page.goto((await rig.start(['run', '--file', own, '--threshold', 0], { env })).url);
  await button(page, 'New pipeline').click();
  return page.getByRole('dialog');
}

/** `size` is what the file claims to have. */
async function drop(page, name, text, size = text.length) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text, size]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      Object.defineProperty(transfer.files[0], 'size', { value: size });
      return transfer;
    },
    [name, text, size],
  );
  await page.getByText('Drop a file here').dispatchEvent('drop', { dataTransfer });
}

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
  await expect(dialog).toContainText('Several fields hold numbers');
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

  await button(page, 'Manage').click();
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
