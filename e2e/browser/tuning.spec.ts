import { appendFileSync } from 'node:fs';
import { formatDuration } from '../../shared/format.ts';
import { watchText } from '../../shared/watch-text.ts';
import { expectTidy } from './layout.ts';
import { button, choose, expect, panel, pressAndMove, rowsOf, test } from './screen.ts';

const HOUR = 3_600_000;
const hour = (count) => Date.UTC(2024, 0, 1) + count * HOUR;
/** By the hour at which each begins: how low it goes, and for how many hours. The short ones are harmless. */
const DIPS = { 100: [30, 12], 250: [45, 1], 400: [40, 12], 550: [35, 1], 700: [55, 12], 850: [48, 1] };
const INCIDENTS = [100, 400, 700].map((start) => ({ from: hour(start - 2), to: hour(start + 14) }));

function readings(): string {
  const lines = Array.from({ length: 1000 }, (_, at) => {
    const dip = Object.entries(DIPS).find(([start, [, hours]]) => at >= +start && at < +start + hours);
    return `${new Date(hour(at)).toISOString()},${dip?.[1][0] ?? 80 + ((at * 7) % 11)}\n`;
  });
  return `time,temperature\n${lines.join('')}`;
}

function start(rig, settings = {}, ...args) {
  const source = { file: rig.file('machine.csv', readings()) };
  const pipeline = { name: 'machine', source, rule: { threshold: 70, watch: { below: 50 } }, ...settings };
  return rig.start(['run', rig.file('machine.yaml', JSON.stringify(pipeline)), ...args]);
}

const headline = (page) => panel(page, 'Score').getByRole('status').locator('b');
const compared = (page) => rowsOf(panel(page, 'Compare'));
const limit = (page) => page.getByRole('spinbutton', { name: 'Limit' });
const load = (page, text) =>
  page
    .locator('input[type=file]')
    .setInputFiles({ name: 'incidents', mimeType: 'text/plain', buffer: Buffer.from(text) });

/** Opens the tuning page on the three incidents. */
async function openTuning(page, rig) {
  const server = await start(rig);
  await server.call('PUT', 'incidents', INCIDENTS);
  const url = new URL(server.url);
  url.searchParams.set('view', 'tune');
  await page.goto(url.href);
  await expect(headline(page)).toHaveText('Catches 2 of 3 incidents, with 3 false alarms');
  return server;
}

test('incidents are marked, loaded and removed, for everyone', async ({ page, context, rig, tolerated }) => {
  tolerated.push(/status of 400.*incidents\/read/);
  const server = await start(rig);
  await page.goto(server.url);
  await choose(page, 'Watch: Below 50');
  await button(page, 'Tune on incidents').click();
  await expect(headline(page)).toHaveText('Raises 5 alarms');
  await page.getByLabel('Most alarms a day').fill('0.1');
  await button(page, 'Suggest').click();
  await expect(panel(page, 'Compare')).toContainText('the most sensitive watch within 4 alarms');
  const other = await context.newPage();
  await other.goto(page.url());

  await pressAndMove(page, page.locator('.chart-plot'), [0.08, 0.05], [0.13, 0.05]);
  await page.mouse.up();
  await page.getByLabel('Note').fill('<b>bearing');
  await page.keyboard.press('Enter');
  await expect(headline(other)).toHaveText('Catches 1 of 1 incident, with 4 false alarms');
  await button(other, 'Mark an incident').press('Enter');
  await other.getByLabel('From', { exact: true }).fill('2024-01-17T14:00');
  await other.getByLabel('To', { exact: true }).fill('2024-01-18T06:00');
  await button(other, 'Save').press('Enter');
  await load(page, 'start,end\nsoon,later\n');
  await expect(page.getByRole('alert').filter({ hasText: 'No incidents were loaded' })).toBeVisible();
  const missed = ['2024-01-30 02:00', '2024-01-30 18:00'];
  await load(page, JSON.stringify({ pump: [], fan: [missed, missed] }));
  await button(page, 'fan').click();
  await expect(page.getByText('Loaded 1 incident, and passed over 1 repeat.')).toBeVisible();
  await expect(headline(page)).toHaveText('Catches 2 of 3 incidents, with 3 false alarms');
  await expect(rowsOf(panel(page, 'Incidents'))).toContainText([/<b>bearing.*Caught/, 'Caught after 2 h', 'Missed']);
  await button(page, /^Edit the incident from 2024-01-30/).click();
  await button(page, 'Remove').click();
  await expect(headline(other)).toHaveText('Catches 2 of 2 incidents, with 3 false alarms');
  await button(page, 'Undo').click();
  await expect(headline(page)).toHaveText('Catches 2 of 3 incidents, with 3 false alarms');
  await expect(button(page, 'Undo')).toHaveCount(0);
  await expect(panel(page, 'Compare')).not.toContainText('Recommended');
});

test('the dialog of an incident is tidy', async ({ page, rig }) => {
  await openTuning(page, rig);
  await button(page, 'Mark an incident').click();
  await expectTidy(page, 'tuning-incident');
});

test('a dragged draft, a kept one and the suggestions are scored side by side', async ({ page, rig }) => {
  await openTuning(page, rig);
  await page.locator('.rule-line-value').hover();
  const handle = (await page.locator('.rule-line-value').boundingBox())!;
  await page.mouse.down();
  await page.mouse.move(handle.x + 10, handle.y - 50, { steps: 3 });
  await expect(headline(page)).toHaveText('Catches 3 of 3 incidents, with 3 false alarms');
  await page.keyboard.press('Escape');
  await page.mouse.up();
  await expect(limit(page)).toHaveValue('50');
  await limit(page).fill('42');
  await button(page, 'Keep this draft').click();

  await page.getByLabel('Most false alarms').fill('0');
  const [reply] = await Promise.all([page.waitForResponse(/suggest$/), button(page, 'Suggest').click()]);
  const { candidates, message } = await reply.json();
  const isAnyOver = candidates.some(({ falseAlarms }) => falseAlarms > 0);
  const remark = isAnyOver ? ' A row with more false alarms than you allow shows what they would gain.' : '';
  await expect(panel(page, 'Compare').getByRole('status')).toHaveText(message + remark);
  // The page's figures come from /score, and these from the search.
  for (const [at, { watch, caught, falseAlarms, delayMs }] of candidates.entries()) {
    const texts = [watchText(watch), `${caught} of 3`, String(falseAlarms), formatDuration(delayMs), 'Try'];
    await expect(
      compared(page)
        .nth(at + 1)
        .getByRole('cell'),
    ).toHaveText(texts);
  }
  const [{ watch }] = candidates;
  await button(page, `Try ${watchText(watch)}`).click();
  await expect(headline(page)).toHaveText('Catches 3 of 3 incidents, with no false alarms');
  await expect(compared(page).filter({ hasText: 'Kept' })).toContainText('Below 422 of 31');
  await expectTidy(page, 'tuning');
});

test('a suggestion is downloaded, shared by a link and applied by a colleague', async ({ page, context, rig }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const server = await openTuning(page, rig);
  await page.getByLabel('Most false alarms').fill('0');
  const [reply] = await Promise.all([page.waitForResponse(/suggest$/), button(page, 'Suggest').click()]);
  const [{ watch }] = (await reply.json()).candidates;
  await button(page, `Try ${watchText(watch)}`).click();
  await expect(headline(page)).toHaveText('Catches 3 of 3 incidents, with no false alarms');
  const [file] = await Promise.all([page.waitForEvent('download'), button(page, 'Download alarms as CSV').click()]);
  expect(file.suggestedFilename()).toMatch(`machine-episodes-revision-1-with-below_${watch.below}_for_`);

  await choose(page, 'Dates');
  await page.getByLabel('To', { exact: true }).fill('2024-01-20T00:00');
  await button(page, 'Show').click();
  await button(page, 'Copy link').click();
  await server.putRule({ threshold: 75 });
  const other = await context.newPage();
  await other.goto(await page.evaluate(() => navigator.clipboard.readText()));
  await expect(headline(other)).toHaveText('Catches 2 of 2 incidents, with no false alarms');
  await button(other, /^Apply/).click();
  await expect(compared(page).first()).toContainText(`In force${watchText(watch)}`);
  expect((await server.status()).rule).toMatchObject({ revision: 3, threshold: 75, watch });
});

test('a new watch stays on the page when it is applied, also after a reload', async ({ page, rig }) => {
  const server = await start(rig, { rule: { threshold: 70 } });
  await server.call('PUT', 'incidents', INCIDENTS);
  await page.goto(server.url);
  await choose(page, 'Add a watch');
  await button(page, 'Tune on incidents').click();
  await button(page, 'Suggest').click();
  await compared(page).filter({ hasText: 'Recommended' }).getByRole('button').click();
  // The revision comes over the socket before the reply does.
  await page.route('**/rule', async (route) => {
    const response = await route.fetch();
    await expect(page.getByRole('group', { name: 'below-2' })).toBeVisible();
    await route.fulfill({ response });
  });
  await button(page, /^Apply/).click();
  await expect(compared(page).first()).toContainText(/In force.*3 of 3/);
  await page.reload();
  await expect(compared(page)).toHaveText([/In force.*3 of 3/]);
});

test('a watched band is tuned by group, on readings that hold still until new ones are taken in', async ({
  page,
  rig,
}) => {
  const line = (at, type, value) =>
    `${JSON.stringify({ id: `${type}-${at % 2}`, time: hour(at), type, value, door: at === 20 })}\n`;
  const lines = Array.from(
    { length: 100 },
    (_, at) => line(at, 'freezer', at === 50 || at === 20 ? -5 : -20) + line(at, 'pump', 60),
  );
  const file = rig.file('plant.jsonl', lines.join(''));
  const server = await start(rig, {
    source: { file, follow: true },
    read: { key: 'id', time: 'time', value: 'value', group: 'type' },
    rule: { threshold: 30, groups: { freezer: -15, pump: 80 }, watch: { band: 'high', unless: 'door' } },
  });
  await server.waitFor(({ totals }) => totals.in === 200);
  await page.goto(`${server.url}?groups=all`);
  await choose(page, 'Watch: In high, unless door');
  await button(page, 'Tune on incidents').click();
  const score = panel(page, 'Score').getByRole('status');
  await expect(score).toHaveText(/Raises 1 alarm .*100 readings of freezer/);
  await expect(button(page, 'Take in new readings')).toHaveCount(0);

  appendFileSync(file, line(100, 'freezer', -5));
  await expect(button(page, 'Take in new readings')).toBeVisible();
  await expect(score).toContainText('100 readings');
  await button(page, 'Take in new readings').click();
  await expect(score).toHaveText(/Raises 2 alarms .*101 readings of freezer/);

  await page.getByLabel('Group', { exact: true }).selectOption('all groups');
  await expect(page.locator('.rule-line')).toHaveText(['shared30', 'freezer-15', 'pump80']);

  await page.getByLabel('Group', { exact: true }).selectOption('freezer');
  await button(page, 'Suggest').click();
  await compared(page).filter({ hasText: 'Recommended' }).getByRole('button', { name: 'as a new watch' }).click();
  await expect(panel(page, 'Watch')).toContainText('The others stay as they are');
  await expect(score).toContainText('Raises 2 alarms');
  await button(page, /^Apply/).click();
  await expect(compared(page).first()).toContainText('In force');
  expect((await server.status()).rule.watch).toMatchObject([
    { band: 'high', unless: 'door' },
    { name: 'freezer-above', above: { freezer: expect.any(Number) }, unless: 'door' },
  ]);
});

test('a view token and a locked rule leave tuning open, and change nothing', async ({ page, rig, tolerated }) => {
  tolerated.push(/status of 400.*preview/);
  const server = await start(rig, { locked: true }, '--token', 'to-edit', '--view-token', 'to-view');
  server.token = 'to-edit';
  await server.call('PUT', 'incidents', INCIDENTS.slice(0, 1));
  const open = (query) =>
    page.goto(`${new URL(server.url).origin}/?${new URLSearchParams({ view: 'tune', ...query })}`);
  await open({ token: 'to-view', draft: '{"basedOn":1,"watch":{"below":60,"hold":"2h"}}' });
  await expect(headline(page)).toHaveText('Catches 1 of 1 incident, with 2 false alarms');
  await load(page, JSON.stringify([200, 300, 500, 600].map((at) => [hour(at), hour(at + 1)])));
  await expect(headline(page)).toHaveText('Catches 1 of 5 incidents, with 2 false alarms');
  expect(await server.call('GET', 'incidents')).toHaveLength(1);

  await page.route('**/suggest', () => {}, { times: 1 });
  await button(page, 'Suggest').click();
  await expect(page.getByRole('progressbar', { name: 'Searched so far' })).toBeVisible();
  await Promise.all([page.waitForEvent('requestfailed'), button(page, 'Cancel').click()]);
  await button(page, 'Suggest').click();
  await expect(panel(page, 'Compare')).toContainText(/Closest.*No threshold separates these 5 incidents/);

  await open({ token: 'to-edit', draft: '{"basedOn":1,"watch":{"below":"x"}}' });
  await expect(page.getByRole('alert')).toContainText("The link's draft was left out.");
  await limit(page).fill('60');
  await limit(page).press('Enter');
  await expect(headline(page)).toHaveText('Catches 1 of 1 incident, with 5 false alarms');
  await expect(panel(page, 'Watch')).toContainText('Locked by its file');
  await expect(button(page, /^Apply/)).toHaveCount(0);
});
