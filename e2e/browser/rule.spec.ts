import { appendFileSync } from 'node:fs';
import {
  applyThreshold,
  button,
  choose,
  expect,
  expectAccessible,
  expectCounts,
  openFile,
  panel,
  pressAndMove,
  previewed,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
  totals,
} from './screen.ts';

async function openRising(page, rig, ...args) {
  const opened = await openFile(page, rig, risingReadings(100), ...(args.length ? args : ['--threshold', 30]));
  await expect(panel(page, 'Preview')).toContainText('100 readings');
  return opened;
}

test('dragging, keys and percentiles draft a threshold with an exact preview, and only Apply applies it', async ({
  page,
  rig,
}) => {
  const { server } = await openRising(page, rig);
  const slider = page.getByRole('slider');
  const drafted = async () => Number(await thresholdField(page).inputValue());

  await pressAndMove(page, slider, [0.35, 0.5], [0.7, 0.5]);
  const dragged = await drafted();
  expect(dragged).toBeGreaterThan(60);
  await expect(previewed(page, 'Would change side')).toHaveText(String(Math.floor(dragged) - 30));
  await page.mouse.up();
  await slider.press('ArrowLeft');
  expect(await drafted()).toBeLessThan(dragged);
  await button(page, 'Discard').click();

  await pressAndMove(page, panel(page, 'low').locator('.rule-line'), [0.5, 0.5], [0.5, 2]);
  await page.mouse.up();
  expect(await drafted()).toBeLessThan(30);

  await thresholdField(page).fill('500');
  await expect(page.getByText('none of these readings would go to high')).toBeVisible();
  await thresholdField(page).fill('');
  await expect(button(page, /^Apply/)).toBeDisabled();

  await choose(page, 'Send the top 5% to high');
  await expect(previewed(page, 'high 5')).toHaveText('70.0% → 5.0%');
  await expectAccessible(page);
  expect(await server.revisions()).toHaveLength(1);
  await button(page, /^Apply/).click();
  await expectCounts(page, { high: 5, low: 95 });
});

test('two people editing at once get a conflict, lose no draft, and can undo', async ({
  page,
  context,
  rig,
  tolerated,
}) => {
  tolerated.push(/status of 409/);
  const { server } = await openRising(page, rig);
  await thresholdField(page).fill('60.50');

  const other = await context.newPage();
  await other.goto(server.url);
  await thresholdField(other).fill('20');
  await other.getByLabel('Note').fill('winter');
  await other.getByLabel('Your name').fill('night shift');
  await applyThreshold(other, 20);

  await expect(ruleState(page)).toContainText('20 in force');
  await expect(thresholdField(page)).toHaveValue('60.50');
  await button(page, 'Apply 60.5').click();
  await expect(page.getByRole('alert')).toContainText('Revision 2 by night shift: threshold 30 → 20 (“winter”)');
  expect((await server.status()).rule.threshold).toBe(20);
  await button(page, 'Apply 60.5 anyway').click();
  await expect(ruleState(other)).toHaveText('60.5 in force · revision 3');

  await choose(page, 'History');
  await expect(page.getByRole('dialog').getByRole('listitem').first()).toContainText(
    /Revision 3in force.*threshold 20 → 60.5/,
  );
  await expectAccessible(page);
  await button(page, 'Undo revision 3').click();
  await expect(ruleState(other)).toHaveText('20 in force · revision 4');
});

test('several thresholds have a handle and a panel each, and cannot cross', async ({ page, rig }) => {
  await openRising(page, rig, '--threshold', '10,50,90', '--bands', 'frozen,low,high,critical');
  await expectCounts(page, { frozen: 10, low: 40, high: 40, critical: 10 });
  await expect(page.getByRole('slider')).toHaveCount(3);
  await expect(panel(page, 'Rule')).toContainText('Send to frozen, or to low when');
  const fields = page.getByRole('spinbutton', { name: /^Threshold for/ });

  await pressAndMove(page, page.getByRole('slider').first(), [0.5, 0.5], [0.6, 0.5]);
  await page.mouse.up();
  await expect(fields.nth(1)).not.toHaveValue('50');
  await fields.nth(1).fill('95');
  await expect(button(page, /^Apply/)).toBeDisabled();
  await fields.nth(1).fill('70');
  await fields.nth(1).press('Enter');
  await expectCounts(page, { frozen: 10, low: 60, high: 20, critical: 10 });
});

test('a paused view holds still while routing goes on', async ({ page, rig }) => {
  const { file } = await openRising(page, rig, '--threshold', 30, '--follow');
  await expectCounts(page, { high: 70 });
  await button(page, 'Pause view').click();
  appendFileSync(file, 'later,2024-01-02T00:00:00Z,99\n');
  await expect(totals(page)).toContainText('101 readings in');
  await expectCounts(page, { high: 70 });
  await button(page, 'Resume view').click();
  await expect(rowsOf(panel(page, 'high')).first()).toContainText('later');
});

test('a locked rule is previewed, and cannot be applied', async ({ page, rig }) => {
  const source = { file: rig.file('in.csv', risingReadings(100)) };
  const file = rig.file('locked.yaml', JSON.stringify({ source, rule: { threshold: 30 }, locked: true }));
  await page.goto((await rig.start(['run', file])).url);
  await thresholdField(page).fill('50');
  await expect(panel(page, 'Preview')).toContainText(/Would change side\s*20/);
  await expect(page.getByText('Locked by its file')).toBeVisible();
  await expect(button(page, /^Apply/)).toHaveCount(0);
});
