import { appendFileSync } from 'node:fs';
import { expectTidy } from './layout.ts';
import {
  applyThreshold,
  button,
  choose,
  draftWatch,
  expect,
  openFile,
  panel,
  pressAndMove,
  previewed,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
  turnOnRelease,
} from './screen.ts';

const applyButton = (page) => button(page, /^Apply/);
const field = (page, name) => page.getByLabel(name, { exact: true });
const ruleOf = async (server) => (await server.status()).rule;

/** Key by key, as a person does. */
async function retype(input, text) {
  await input.selectText();
  await input.pressSequentially(text);
}

async function open(page, rig, threshold, change?) {
  const { server, file } = await openFile(
    page,
    rig,
    risingReadings(100, ['s1', 's2']),
    '--threshold',
    threshold,
    '--follow',
  );
  if (change) await server.putRule(change);
  await expect(ruleState(page)).toContainText(`revision ${change ? 2 : 1}`);
  await expect(panel(page, 'Preview')).toContainText('100 readings');
  return { server, file };
}

async function draftKey(page, label, text) {
  await choose(page, 'Keys');
  await field(page, `Own threshold of ${label}`).fill(text);
  await button(page, 'Close').click();
}

test('thresholds may cross while they are typed, but cannot be applied so', async ({ page, rig }) => {
  const { server } = await open(page, rig, '20,35');
  await retype(field(page, 'Threshold for middle'), '38');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  await expect(field(page, 'Threshold for middle')).toHaveValue('38');
  await expect(page.getByRole('alert')).toContainText('38, 35 must rise');
  await expect(applyButton(page)).toBeDisabled();
  await expectTidy(page, 'thresholds-cross');
  await retype(field(page, 'Threshold for high'), '42');
  await expect(applyButton(page)).toHaveText('Apply 38, 42');
  await page.keyboard.press('Enter');
  await expect(ruleState(page)).toHaveText('38, 42 in force · revision 2');
  expect((await ruleOf(server)).threshold).toEqual([38, 42]);
});

test('a hold of 1h30m is drafted as typed, and half of it is not', async ({ page, rig }) => {
  const { server } = await open(page, rig, 30, { watch: { band: 'high' } });
  await choose(page, 'Watch: In high');
  const [dialog, hold] = [page.getByRole('dialog'), field(page, 'For how long')];
  await retype(hold, '1h30');
  await page.keyboard.press('Tab');
  await expect(hold).toHaveValue('1h30');
  await expect(dialog.getByRole('alert')).toContainText('Write a number and a unit');
  await expect(applyButton(dialog)).toBeDisabled();
  await retype(hold, '1h30m');
  await button(dialog, 'Apply the watch').click();
  await expect.poll(async () => (await ruleOf(server)).watch.hold).toBe('1h30m');
  await expect(previewed(page, 'Alarms')).toHaveText('0');
});

test('an emptied threshold stays empty until it is discarded', async ({ page, rig }) => {
  await open(page, rig, 40);
  for (const key of ['End', 'Backspace', 'Backspace', 'Tab']) await thresholdField(page).press(key);
  await expect(thresholdField(page)).toHaveValue('');
  await expect(applyButton(page)).toBeDisabled();
  await button(page, 'Discard').click();
  await thresholdField(page).press('ArrowUp');
  await expect(applyButton(page)).toHaveText('Apply 41');
});

test('a decimal comma is read, and one that may group thousands is asked about', async ({ page, rig }) => {
  await open(page, rig, 30);
  await retype(thresholdField(page), '31,5');
  await expect(applyButton(page)).toHaveText('Apply 31.5');
  await retype(thresholdField(page), '1,000');
  await expect(page.getByRole('alert')).toContainText('Write 1000 or 1.');
  await expect(applyButton(page)).toBeDisabled();
});

test('the wizard reads numbers in the same way', async ({ page, rig }) => {
  const { file } = await open(page, rig, 30);
  await choose(page, 'New pipeline');
  const dialog = page.getByRole('dialog');
  await dialog.locator('input[type=file]').setInputFiles(file);
  await retype(thresholdField(dialog), '1,000');
  await page.keyboard.press('Tab');
  await expect(button(dialog, 'Start pipeline')).toBeDisabled();
  await expect(dialog.getByRole('alert')).toContainText('Write 1000 or 1.');
  await expectTidy(page, 'wizard-number');
  await retype(thresholdField(dialog), '31,5');
  await button(dialog, 'Start pipeline').click();
  await expect(ruleState(page)).toContainText('31.5 in force');
});

test("retyping one of a key's thresholds keeps its others, and emptying all removes them", async ({ page, rig }) => {
  const { server } = await open(page, rig, '20,35', { keys: { s1: [10, 50] } });
  await choose(page, 'Keys');
  const [first, second] = ['middle', 'high'].map((band) => field(page, `Own threshold of s1 for ${band}`));
  await first.clear();
  await first.pressSequentially('60');
  await expect(second).toHaveValue('50');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('s1: 60, 50 must rise');
  await expectTidy(page, 'key-thresholds-cross');
  await retype(first, '12');
  await button(page, 'Review the draft').click();
  await button(page, 'Apply 12, 50 for s1').click();
  await expect(ruleState(page)).toContainText('revision 3');
  expect((await ruleOf(server)).keys).toEqual({ s1: [12, 50] });

  for (const band of ['middle', 'high']) await draftKey(page, `s1 for ${band}`, '');
  await applyButton(page).click();
  await expect.poll(async () => (await ruleOf(server)).keys).toEqual({});
});

test('two pages that change different settings keep both changes, unasked', async ({ page, context, rig }) => {
  const { server } = await open(page, rig, '20,35', { watch: { band: 'high' } });
  const other = await context.newPage();
  await other.goto(server.url);
  await draftKey(page, 's1 for middle', '5');
  await field(page, 'Threshold for middle').fill('25');
  await draftWatch(page, { 'For how long': '5m' });
  await draftKey(other, 's2 for high', '70');
  await field(other, 'Threshold for high').fill('40');
  await draftWatch(other, { 'Distance to clear': '2' });
  await applyButton(other).click();
  await expect(ruleState(page)).toContainText('revision 3');
  await expect(field(page, 'Threshold for high')).toHaveValue('40');
  await expectTidy(page, 'several-changes');
  await button(page, 'Apply 25, 40 and 2 more').click();
  await expect(ruleState(other)).toContainText('revision 4');
  expect(await ruleOf(server)).toMatchObject({
    threshold: [25, 40],
    keys: { s1: [5, 40], s2: [20, 70] },
    watch: { deadband: 2, hold: '5m' },
  });
});

test('a change that is overtaken on its way is sent again, with none of 2,000 other keys', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(/status of 409/);
  const keys = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`k${index}`, index]));
  const { server } = await open(page, rig, 30, { keys });
  const sent = [];
  await page.route(/\/rule$/, async (route) => {
    if (sent.push(route.request().postDataJSON()) === 1) await server.putRule({ keyChanges: { s2: 7 } });
    await route.continue();
  });
  await draftKey(page, 's1', '5');
  await applyButton(page).click();
  await expect(button(page, 'except for 2,002 keys')).toBeVisible();
  await expect(ruleState(page)).toContainText('revision 4');
  expect(sent.map(({ keys, keyChanges }) => keys ?? keyChanges)).toEqual([{ s1: 5 }, { s1: 5 }]);

  await choose(page, 'History');
  await expect(page.getByRole('dialog')).toContainText(/s1 shared → 5.*s2 shared → 7.*thresholds of 2,000 keys/);
  await button(page, 'Restore revision 2').click();
  await expect(ruleState(page)).toContainText('revision 5');
  expect((await ruleOf(server)).keys).toEqual(keys);
});

test('200,000 keys travel to the page once, however many revisions follow', async ({ page, rig }) => {
  const keys = Object.fromEntries(Array.from({ length: 200_000 }, (_, index) => [`k${index}`, index]));
  const { server } = await open(page, rig, 30, { keys });
  const sizes = [];
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => sizes.push(payload.length)));
  await page.reload();
  await choose(page, 'History');
  const newest = page.getByRole('dialog').getByRole('listitem').first();
  await expect(newest).toContainText(/Revision 2in force.*thresholds of 200,000 keys/);

  sizes.length = 0;
  await page.route(/\/(revisions|preview)/, async (route) => {
    const response = await route.fetch();
    sizes.push(route.request().postData()?.length ?? 0, (await response.body()).length);
    await route.fulfill({ response });
  });
  await server.putRule({ threshold: 31 });
  await expect(newest).toContainText('Revision 3in force');
  await server.putRule({ keyChanges: { k1: null } });
  await expect(newest).toContainText(/Revision 4in force.*k1 1 → shared/);
  await button(page, 'Close').click();
  await draftKey(page, 's1', '5');
  await expect(previewed(page, 'Would change side')).toHaveText('13');
  await page.unrouteAll({ behavior: 'wait' });
  expect(Math.max(...sizes)).toBeLessThan(50_000);

  await button(page, 'except for 200,000 keys').click();
  await button(page, 'Clear own thresholds').click();
  await button(page, 'Review the draft').click();
  await button(page, 'Apply thresholds of 199,999 keys').click();
  await expect(ruleState(page)).toContainText('revision 5');
  await choose(page, 'History');
  await button(page, 'Undo revision 5').click();
  await expect(ruleState(page)).toContainText('revision 6');
  expect((await server.revisions()).at(-1).keyCount).toBe(199_999);
});

test('a clash names each author that it concerns, and a double click does not answer it', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(/status of 409/);
  const { server } = await open(page, rig, 30);
  await draftKey(page, 's1', '5');
  await thresholdField(page).fill('45');
  await server.putRule({ threshold: 20, author: 'Ada' });
  await server.putRule({ keys: { s1: 6 }, author: 'Ben' });
  await server.putRule({ keys: { s1: 6, s2: 7 }, author: 'Cy' });
  await expect(ruleState(page)).toContainText('revision 4');
  await applyButton(page).dblclick();
  await expect(page.getByRole('alert')).toContainText(
    'Revision 2 by Ada: threshold 30 → 20. Revision 3 by Ben: s1 shared → 6. Your draft',
  );
  await expectTidy(page, 'clash');
  await button(page, /^Apply.* anyway/).click();
  await expect(ruleState(page)).toHaveText('45 in force · revision 5');
  expect((await ruleOf(server)).keys).toEqual({ s1: 5, s2: 7 });
});

test('the alarms of a draft are compared with those of the rule, also if it watches nothing or another band', async ({
  page,
  rig,
}) => {
  const values = [40, 10, 40, 25, 40];
  await openFile(
    page,
    rig,
    `id,time,value\n${values.map((value, at) => `a,${1_700_000_000 + at},${value}\n`).join('')}`,
    '--threshold',
    30,
  );
  await expect(previewed(page, 'Rises into high')).toHaveText('3');
  await draftWatch(page, { Band: 'low' });
  await expect(previewed(page, 'Alarms')).toHaveText('0 → 2');
  await button(page, 'Apply new watch low').click();
  await expect(previewed(page, 'Alarms')).toHaveText('2');
  await thresholdField(page).fill('20');
  await expect(previewed(page, 'Alarms')).toHaveText('2 → 1');
  await draftWatch(page, { Band: 'high' });
  await expect(previewed(page, 'Alarms')).toHaveText('2 → 2');
});

test('a double click on Undo undoes once, and keeps the focus', async ({ page, rig }) => {
  const { server } = await open(page, rig, 30, { threshold: 40 });
  await choose(page, 'History');
  await button(page, 'Undo revision 2').click();
  await expect(button(page, 'Undo revision 3')).toBeEnabled();
  await expect(button(page, 'Restore revision 2')).toBeFocused();

  // The second click of a slow double click finds the next revision's Undo under the pointer.
  await button(page, 'Undo revision 3').hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await expect(button(page, 'Undo revision 4')).toBeEnabled();
  }
  await expectTidy(page, 'history');
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect((await server.revisions()).map(({ threshold }) => threshold)).toEqual([30, 40, 30, 40]);
});

test('an Undo that someone else has just made is no conflict, and keeps what else they changed', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(/status of 409/);
  const { server } = await open(page, rig, 30, { threshold: 40, keys: { s1: 5 } });
  await page.route(
    /\/rule$/,
    (route) => server.putRule({ threshold: 30, keys: { s1: 5, s2: 7 } }).then(() => route.continue()),
    { times: 1 },
  );
  await choose(page, 'History');
  await button(page, 'Undo revision 2').click();
  await expect(ruleState(page)).toHaveText('30 in force · revision 4');
  expect((await ruleOf(server)).keys).toEqual({ s2: 7 });
});

test('a note goes with its draft', async ({ page, rig }) => {
  await open(page, rig, 30);
  await thresholdField(page).fill('35');
  await field(page, 'Note').fill('abandoned');
  for (const text of ['30', '36']) await thresholdField(page).fill(text);
  await expect(field(page, 'Note')).toHaveValue('');
});

test('Enter in the note applies the draft', async ({ page, rig }) => {
  const { server } = await open(page, rig, 30);
  await thresholdField(page).fill('35');
  await field(page, 'Note').fill('summer');
  await page.keyboard.press('Enter');
  await expect(ruleState(page)).toContainText('35 in force');
  await expect(applyButton(page)).toBeFocused();
  expect((await ruleOf(server)).note).toBe('summer');
});

test('Apply and Discard keep the focus', async ({ page, rig }) => {
  await open(page, rig, 30);
  await applyThreshold(page, 40);
  await expect(applyButton(page)).toBeFocused();
  await thresholdField(page).fill('41');
  await button(page, 'Discard').press('Enter');
  await expect(thresholdField(page)).toHaveValue('40');
  await expect(button(page, 'Discard')).toBeFocused();
});

test('a row holds still while it has the focus', async ({ page, rig }) => {
  const { file } = await open(page, rig, 30);
  const [high, low] = ['high', 'low'].map((band) => rowsOf(panel(page, band)).first());
  await high.getByRole('button').press('Shift');
  appendFileSync(file, 'later,2024-01-02T00:00:00Z,99\nlater,2024-01-02T00:00:00Z,1\n');
  await expect(low).toContainText('later');
  await expect(high).not.toContainText('later');
  await thresholdField(page).focus();
  await expect(high).toContainText('later');
});

test("what is typed is never joined to a colleague's value", async ({ page, rig }) => {
  const { server } = await open(page, rig, 30);
  await thresholdField(page).selectText();
  await server.putRule({ threshold: 35 });
  await expect(thresholdField(page)).toHaveValue('35');
  await page.keyboard.type('42');
  await page.keyboard.press('Enter');
  await expect(ruleState(page)).toHaveText('42 in force · revision 3');

  await retype(thresholdField(page), '42');
  await server.putRule({ threshold: 55, author: 'Bob' });
  await expect(ruleState(page)).toContainText('revision 4');
  await page.keyboard.type('.5');
  await page.keyboard.press('Enter');
  await expect(thresholdField(page)).toHaveValue('42.5');
  await expect(page.getByRole('alert')).toContainText('Revision 4 by Bob');
});

test("a colleague's revision does not turn an Undo into something else", async ({ page, rig }) => {
  const { server } = await open(page, rig, 30, { threshold: 40 });
  await choose(page, 'History');
  await button(page, 'Undo revision 2').focus();
  await server.putRule({ keys: { s1: 5 }, author: 'Bob' });
  await expect(button(page, 'Restore revision 2')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(page.getByRole('alert')).toContainText('Bob made revision 3');
  await expectTidy(page, 'history-overtaken');
  expect(await server.revisions()).toHaveLength(3);
  await button(page, 'Undo revision 3').click();
  await expect(button(page, 'Undo revision 4')).toBeVisible();
});

test('letting go applies only the drag, and Escape takes a drag back', async ({ page, rig }) => {
  const { server } = await open(page, rig, 30, { watch: { band: 'high' } });
  await turnOnRelease(page);
  const drag = (to) => pressAndMove(page, page.locator('.histogram-grip'), [0.4, 0.5], [to, 0.5]);
  await drag(0.7);
  await expect(thresholdField(page)).not.toHaveValue('30');
  await page.keyboard.press('Escape');
  await page.mouse.up();
  await expect(thresholdField(page)).toHaveValue('30');

  await draftWatch(page, { 'For how long': '5h' });
  await drag(0.6);
  await page.mouse.up();
  await button(page, 'Discard').click();
  await drag(0.8);
  await page.mouse.up();
  const threshold = Number(await thresholdField(page).inputValue());
  await expect(ruleState(page)).toContainText(`${threshold} in force`);
  expect(await ruleOf(server)).toMatchObject({ revision: 3, watch: { hold: '0s' } });
});

test('a key that cannot have a threshold is refused, and not dropped', async ({ page, rig, tolerated }) => {
  tolerated.push(/status of 400/);
  await openFile(page, rig, risingReadings(100, ['s1', '__proto__']), '--threshold', 30);
  await draftKey(page, '__proto__', '41');
  await applyButton(page).click();
  await expect(page.getByRole('alert')).toContainText('__proto__ cannot have thresholds');
  await expect(ruleState(page)).toContainText('revision 1');
});
