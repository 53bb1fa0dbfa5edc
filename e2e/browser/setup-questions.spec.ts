import { gzipSync } from 'node:zlib';
import { expectTidy } from './layout.ts';
import { button, expect, expectCounts, rowsOf, test, thresholdField } from './screen.ts';
import { drop, expectPlainWords, openWizard } from './wizard.ts';

const field = (dialog, label) => dialog.getByLabel(label, { exact: true });
const inUse = (dialog, label) => field(dialog, label).locator('option:checked');
const cell = (dialog, column) => rowsOf(dialog).first().getByRole('cell').nth(column);

test('a question about the value must be answered, and its answer can be changed', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'meter.csv', 'id;time;value\na;2024-03-01 00:00;1,234\na;2024-03-01 00:10;2,500\n');
  const question = dialog.getByRole('group', { name: /"1,234" in value could have decimals or grouped digits/ });
  await expect(question.getByRole('button')).toHaveText([/Point.*1,234 = 1234$/, /Comma.*1,234 = 1\.234$/]);
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await expectPlainWords(page, rig);
  await expectTidy(page, 'question');

  await button(question, /Comma/).press('Enter');
  await expect(question).toBeHidden();
  await expect(cell(dialog, 3)).toHaveText('1.234');
  await expect(dialog.locator(':focus')).toHaveCount(1);
  await dialog.getByText('More about the format').click();
  await expect(inUse(dialog, 'Decimal mark')).toHaveText(/^Comma/);
  await field(dialog, 'Decimal mark').selectOption('Automatic');
  await button(question, /Point/).click();
  await expect(cell(dialog, 3)).toHaveText('1,234');
  await thresholdField(dialog).fill('2000');
  await button(dialog, 'Start pipeline').click();
  await expectCounts(page, { high: 1, low: 1 });
});

test('the order of dates must be given before the start', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'days.csv', 'time,value\n03/04/2024 10:00,1\n03/04/2024 11:00,2\n');
  await expect(button(dialog, /Month first/)).toBeVisible();
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await expectPlainWords(page, rig);
  await button(dialog, /Day first/).click();
  await expect(cell(dialog, 2)).toHaveText('2024-04-03 10:00:00 UTC');
  await expect(button(dialog, 'Start pipeline')).toBeEnabled();
});

test('a question about the key is shown, and does not hold back the start', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  const rows = Array.from({ length: 12 }, (_, n) => `${1_700_000_000 + n},${n % 2 ? 'hall' : 'loft'},${n}\n`);
  await drop(page, 'rooms.csv', `time,spot,value\n${rows.join('')}`);
  const question = dialog.getByRole('group', { name: /^You may choose/ });
  await expect(question).toBeVisible();
  await expect(button(dialog, 'Start pipeline')).toBeEnabled();
  await button(question, /spot/).click();
  await expect(cell(dialog, 1)).toHaveText('loft');
  await expect(question).toBeHidden();
});

test('a gzipped file is chosen in the dialog, and its text is shown under each encoding', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  const buffer = gzipSync(Buffer.from('city,value\nZürich,35\nZürich,5\n', 'latin1'));
  const choosing = page.waitForEvent('filechooser');
  await dialog.getByText('Drop a file here').click();
  await (await choosing).setFiles({ name: 'cities.csv.gz', mimeType: 'application/gzip', buffer });
  await expect(button(dialog, /Windows-1251.*Zьrich/)).toBeVisible();
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await expectTidy(page, 'encoding');
  await button(dialog, /Windows-1252.*Zürich/).click();
  await expect(cell(dialog, 1)).toHaveText('Zürich');
  await button(dialog, 'Start pipeline').click();
  await expect(page).toHaveURL(/pipeline=cities$/);
  await expectCounts(page, { high: 1, low: 1 });
});

test('the encoding is asked alone, and drops a field that was chosen by its garbled name', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  const buffer = Buffer.from('city,Höhe,load\nBern,35,1\nBern,5,2\n', 'latin1');
  const choosing = page.waitForEvent('filechooser');
  await dialog.getByText('Drop a file here').click();
  await (await choosing).setFiles({ name: 'cities.csv', mimeType: 'text/csv', buffer });
  await expect(dialog.getByRole('group', { name: /^Choose one/ })).toHaveText([/Which encoding/]);
  await field(dialog, 'Value').selectOption({ label: 'H\ufffdhe · 35' });
  await button(dialog, /Windows-1252.*Höhe/).click();
  await button(dialog, /Value · Höhe/).click();
  await button(dialog, 'Start pipeline').click();
  await expectCounts(page, { high: 1, low: 1 });
});

test('a key of several fields is chosen, shown and taken back', async ({ page, rig }) => {
  const dialog = await openWizard(page, rig);
  await drop(page, 'rooms.csv', 'device,room,value\na,hall,1\na,hall,2\na,loft,3\nb,loft,4\nb,loft,5\n');
  await field(dialog, 'Key').selectOption({ label: 'device · a' });
  await expect(dialog.locator('caption')).toContainText('2 keys');
  await button(dialog, 'Add a field to the key').click();
  await expect(field(dialog, 'Key, field 2')).toBeFocused();
  await field(dialog, 'Key, field 2').selectOption({ label: 'room · hall' });
  await expect(inUse(dialog, 'Key, field 2')).toHaveText(/^room/);
  await expect(cell(dialog, 1)).toHaveText('a/hall');
  await expect(dialog.locator('caption')).toContainText('3 keys');
  await dialog.getByText('More about the format').click();
  await expectTidy(page, 'joined-key');
  await field(dialog, 'Key, field 2').selectOption('None');
  await expect(field(dialog, 'Key, field 2')).toBeHidden();
  await expect(inUse(dialog, 'Key')).toHaveText(/^device/);
});

test.describe('in a browser in Berlin', () => {
  test.use({ timezoneId: 'Europe/Berlin' });

  test('times are shown as written, with their zone, also on a phone', async ({ page, rig }) => {
    const dialog = await openWizard(page, rig);
    await drop(page, 'log.csv', 'Datum;Uhrzeit;Temp\n01.03.2024;00:00:00;1,5\n13.03.2024;00:00:00;2,5\n');
    await expect(cell(dialog, 2)).toHaveText('2024-03-01 00:00:00 UTC');
    await expect(inUse(dialog, 'Time')).toHaveText(/^Datum/);
    await expect(inUse(dialog, 'Time, field 2')).toHaveText(/^Uhrzeit/);
    await dialog.getByText('More about the format').click();
    await field(dialog, 'Zone of local times').selectOption('Asia/Tokyo');
    await page.setViewportSize({ width: 375, height: 720 });
    await expect(cell(dialog, 2)).toHaveText('2024-03-01 00:00:00 +09:00');
    await expect(cell(dialog, 2)).toBeVisible();
    await expect(dialog.getByRole('columnheader', { name: 'Time, in Asia/Tokyo' })).toBeVisible();
    await expect(dialog.locator('caption')).toContainText('to 2024-03-13 00:00:00 +09:00');
  });
});
