import { expectTidy } from './layout.ts';
import { button, choose, expect, fillWatch, panel, rowsOf, test } from './screen.ts';

/** An hour of three devices. fz-1 is cold and humid from 00:20 to 00:40, fz-2's door is open then, and p-1 stops. */
function readings(): string {
  const lines = [];
  for (let minute = 0; minute < 60; minute++) {
    const [ts, isOdd, noise] = [Date.UTC(2024, 0, 1, 0, minute), minute >= 20 && minute < 40, minute % 2];
    const add = (device, type, temperature, humidity, door_open = false) =>
      lines.push(JSON.stringify({ device, type, ts, temperature: temperature + noise, humidity, door_open }));
    add('fz-1', 'freezer', isOdd ? -35 : -20, isOdd ? 95 : 50);
    add('fz-2', 'freezer', -20, isOdd ? 90 : 50, isOdd);
    if (minute < 30) add('p-1', '<b>pump', 60, 50);
  }
  return `${lines.join('\n')}\n`;
}

const HUMID = { name: 'humid', value: 'humidity', above: 85, hold: '10m' };
const SILENT = { name: 'silent', silent: '5m' };

async function open(page, rig, watch) {
  rig.file('in.jsonl', readings());
  const read = { key: 'device', time: 'ts', value: 'temperature', group: 'type', unit: '°C' };
  const compute = { dry: 'humidity < 60', margin: '100 - humidity' };
  const pipeline = { source: { file: 'in.jsonl' }, read: { ...read, compute }, rule: { threshold: 30, watch } };
  const server = await rig.start(['run', rig.file('plant.yaml', JSON.stringify(pipeline))]);
  await page.goto(server.url);
  return server;
}

const dialogOf = (page) => page.getByRole('dialog');
const verdict = (page) => panel(page, 'On your history').getByRole('status');
const watchesIn = async (server) => (await server.status()).rule.watch;

async function openWatch(page, name) {
  await choose(page, /^\d+ watches/);
  await button(dialogOf(page), new RegExp(`^${name} `)).click();
}

test('a watch of each kind is written as a sentence, previewed and applied', async ({ page, rig }) => {
  const server = await open(page, rig, { band: 'high' });
  await choose(page, 'Watch: In high');
  await expect(verdict(page)).toHaveText('Raises 1 alarm on 1 key');
  await button(page, 'All watches').click();
  await button(dialogOf(page), 'Add a watch').click();
  await expect(dialogOf(page)).toContainText(/gets the name high.*closes its 1 open alarm/);

  for (const [settings, text] of [
    [{ Test: 'is silent' }, '1 alarm on 1 key'],
    [{ 'For how long': '45 min' }, 'no alarms'],
    [{ Test: 'stays the same', Field: 'humidity', 'For how long': '15 min' }, '7 alarms on 3 keys'],
    [{ Field: 'door_open' }, '1 alarm on 1 key'],
    [{ Condition: 'margin < 20' }, '2 alarms on 2 keys'],
    [{ Test: 'is below', Limit: '-34.5' }, '10 alarms on 1 key'],
    [{ 'Clear above': '-30.4' }, '1 alarm on 1 key'],
    [{ 'Give a group its own limit': 'only in <b>pump', 'Limit for <b>pump': '0' }, 'no alarms'],
    [{ 'Give a group its own limit': 'freezer', 'Limit for freezer': '-28' }, '1 alarm on 1 key'],
  ]) {
    await fillWatch(page, settings);
    await expect(panel(page, 'On your history')).toHaveAttribute('aria-busy', 'false');
    await expect(verdict(page)).toHaveText(`Would raise ${text}`);
  }
  await fillWatch(page, { Name: 'too cold', Severity: 'Critical', Note: 'Ice' });
  await expect(dialogOf(page)).not.toContainText(/deadband/i);
  await expectTidy(page, 'watch-by-group');
  await button(dialogOf(page), /^Apply/).click();
  await expect(dialogOf(page)).toHaveCount(0);
  expect(await watchesIn(server)).toEqual([
    { name: 'high', band: 'high', deadband: 0, hold: '0s' },
    { name: 'too-cold', below: { '<b>pump': 0, freezer: -28 }, deadband: 4.1, hold: '0s', severity: 'critical' },
  ]);

  await choose(page, 'Alarm list');
  await expect(rowsOf(page.getByRole('table', { name: 'Alarms in this range' }))).toContainText([
    'fz-1freezertoo-coldCritical',
    'p-1<b>pumphighWarning',
  ]);
  await button(dialogOf(page), 'Close').click();
  await choose(page, 'History');
  await expect(dialogOf(page)).toContainText('the watch named high; new watch too-cold “Below 0 (<b>pump) or -28');
});

test('mistakes show at their field, and an alarm leads to its chart', async ({ page, rig, tolerated }) => {
  tolerated.push(/status of 400/);
  await open(page, rig, [HUMID, SILENT]);
  await openWatch(page, 'humid');
  await button(page, 'Unless…').click();
  const unless = page.getByLabel('Unless', { exact: true });
  await expect(unless).toBeFocused();
  for (const [text, message] of [
    ['door_open &&', 'At character'],
    ['door_opn', 'Did you mean door_open?'],
  ]) {
    await unless.fill(text);
    await expect(dialogOf(page).getByRole('alert')).toContainText(message);
    await expect(unless).toHaveAttribute('aria-invalid', 'true');
    await expect(button(dialogOf(page), /^Apply/)).toBeDisabled();
  }
  await unless.fill('door_open');
  await fillWatch(page, { Name: 'damp' });
  await expect(verdict(page)).toHaveText('Would raise 1 alarm on 1 key against 2 alarms on 2 keys now');
  await page.getByRole('table', { name: 'Alarms of this watch' }).getByText('2024-01-01 00:20:00').click();
  await expect(page).toHaveURL(/group=freezer.*from=.*key=fz-1/);
  await expect(page.getByRole('img', { name: 'Chart of humidity of fz-1' })).toBeVisible();
  await expect(panel(page, 'low').locator('.chart-episode')).toHaveCount(1);
  await expect(button(page, 'Apply 2 watch changes')).toBeEnabled();
});

test('two pages that change different watches keep both changes', async ({ page, context, rig, tolerated }) => {
  // A whole file is split again for each revision, and its alarms are not known meanwhile.
  tolerated.push(/status of 503 .*\/(alarms\?|tiles)/);
  const server = await open(page, rig, [HUMID, SILENT]);
  const other = await context.newPage();
  await other.goto(server.url);
  await openWatch(page, 'humid');
  await fillWatch(page, { Limit: '92' });
  await other.getByRole('link', { name: /^Alarms/ }).click();
  await button(panel(other, 'Watches'), 'silent No reading for 5 min 1 open').click();
  await button(other, 'Remove').click();
  await expect(verdict(other)).toHaveText('Would miss 1 alarm on 1 key');
  await button(dialogOf(other), 'Apply removal of silent').click();
  await expect(dialogOf(other)).toHaveCount(0);
  await page.getByLabel('Limit', { exact: true }).press('Enter');
  await expect(panel(other, 'Watches').getByRole('listitem')).toHaveText([/^humid humidity above 92 .* 0 open/]);
  expect(await watchesIn(server)).toEqual([{ ...HUMID, above: 92, deadband: 0 }]);
});

test('the server lists the fields, and refuses a watch on one that no record has', async ({ page, rig }) => {
  const server = await open(page, rig, [HUMID]);
  await server.waitFor(({ state }) => state === 'finished');
  const { fields } = await server.call('GET', 'fields');
  expect(fields.map(({ field, type }) => `${field} ${type}`).slice(-5)).toEqual([
    'temperature number',
    'humidity number',
    'door_open boolean',
    'dry boolean',
    'margin number',
  ]);
  const watch = [SILENT, { ...HUMID, value: 'humidty' }];
  for (const [method, path, more] of [
    ['PUT', 'rule', { basedOn: 1 }],
    ['POST', 'preview', {}],
    ['POST', 'episodes', {}],
  ]) {
    expect(await server.request(method, `/api/pipelines/plant/${path}`, { watch, ...more })).toMatchObject({
      status: 400,
      body: { mistakes: { 'watch[1].value': expect.stringContaining('Did you mean humidity?') } },
    });
  }
  const rare = { name: 'rare', when: "field('fault') > 0" };
  expect(await server.putRule({ watch: [rare] })).toMatchObject({ revision: 2 });

  const pipeline = { source: { file: 'in.jsonl' }, read: { value: 'temperature' }, rule: { threshold: 30, watch } };
  const started = await rig.run(['run', rig.file('typo.yaml', JSON.stringify(pipeline)), '--no-dashboard']);
  expect(started.stderr).toMatch(/rule.watch\[1\].value: .*Did you mean humidity\?/);
});

test('a new watch that is open outlasts a reload, until it is applied or discarded', async ({ page, rig }) => {
  const server = await open(page, rig, undefined);
  const period = page.getByLabel('For how long');
  await choose(page, 'Add a watch');
  await period.fill('7 min');
  await page.reload();
  await expect(dialogOf(page).getByRole('heading', { name: 'New watch' })).toBeVisible();
  await expect(period).toHaveValue('7 min');
  await button(page, 'Tune on incidents').click();
  await page.reload();
  await expect(panel(page, 'Score')).toBeVisible();
  await expect(period).toHaveValue('7 min');
  await button(page, /^Apply/).click();
  await expect.poll(() => watchesIn(server)).toMatchObject([{ hold: '7m' }]);
  await expect(button(page, 'Discard')).toBeDisabled();
  // The address takes the watch's name a moment after the draft has gone.
  await expect(page).toHaveURL(/watch=high/);
  await page.reload();
  await expect(period).toHaveValue('7 min');
  await expect(button(page, 'Discard')).toBeDisabled();
  await page.getByRole('link', { name: 'Watches' }).click();
  await button(page, 'Add a watch').click();
  await button(dialogOf(page), 'Discard').click();
  await page.reload();
  await expect(page.locator('.watch-row')).toHaveCount(1);
  await expect(dialogOf(page)).toHaveCount(0);
});
