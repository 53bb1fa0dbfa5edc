import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectTidy } from './layout.ts';
import {
  button,
  choose,
  downloaded,
  expect,
  expectCounts,
  expectTotals,
  LOST_SERVER,
  panel,
  risingReadings,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';
import { drop, expectPlainWords, openWizard, startServer, store } from './wizard.ts';

const heading = (page, name) => page.getByRole('heading', { name, exact: true });
const act = (server, method, path) => server.request(method, `/api/setup/pipelines/${path}`);

function edit(rig, name, from, to) {
  const file = join(rig.folder, 'state/@pipelines', name, 'pipeline.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace(from, to));
}

// Queries that are under way find the pipeline gone.
test.beforeEach(({ tolerated }) => void tolerated.push(/(404|503).*api\/pipelines\//));

test('an address shows its own pipeline, or says that it is stopped or gone', async ({ page, rig, tolerated }) => {
  const server = await startServer(rig);
  await store(server, { name: 'ovens' });
  await page.goto(`${server.url}?pipeline=ovens`);
  await expectCounts(page, { high: 2, low: 1 });

  await act(server, 'POST', 'ovens/stop');
  await expect(page.getByText('ovens is stopped')).toBeVisible();
  await expect(panel(page, 'Rule')).toBeHidden();
  await expect(page).toHaveTitle(/ovens is stopped/);
  await expectTidy(page, 'stopped');

  tolerated.push(LOST_SERVER);
  await server.kill();
  await expect(heading(page, 'The server cannot be reached')).toBeVisible();
  await server.restart();
  await button(page, 'Start').click();
  await expectCounts(page, { high: 2, low: 1 });

  await act(server, 'DELETE', 'ovens');
  await expect(heading(page, 'There is no pipeline called ovens')).toBeVisible();
  await page.reload();
  await expect(heading(page, 'There is no pipeline called ovens')).toBeVisible();
  await expectTidy(page, 'gone');
  await store(server, { name: 'ovens', threshold: 2 });
  await expectCounts(page, { high: 1, low: 2 });
});

test('a viewer is told that a pipeline is stopped, and is offered no Start', async ({ page, rig }) => {
  const server = await startServer(rig, ['--view-token', 'to-view']);
  await store(server, { name: 'ovens' });
  await act(server, 'POST', 'ovens/stop');
  await page.goto(new URL('?token=to-view&pipeline=ovens', server.url).href);
  await expect(page.getByText('ovens is stopped')).toBeVisible();
  await expect(button(page, 'Start')).toBeHidden();
  await page.getByLabel('Pipeline').selectOption('own');
  await expectCounts(page, { high: 1, low: 0 });
});

test('Manage follows what others do', async ({ page, rig }) => {
  const server = await startServer(rig);
  await store(server, { name: 'a' });
  await page.goto(`${server.url}?pipeline=a`);
  await choose(page, 'Manage');
  const rows = page.getByRole('dialog').getByRole('listitem');
  await expect(rows).toHaveText([/^afinished/]);
  await store(server, { name: 'b' });
  await expect(rows).toHaveText([/^afinished/, /^bfinished/]);
  await act(server, 'POST', 'b/stop');
  await expect(rows).toHaveText([/^afinished/, /^bstopped/]);
  await act(server, 'DELETE', 'a');
  await expect(rows).toHaveText([/^bstopped/]);
});

test('a pipeline whose outputs were edited offers to go on or start afresh, once', async ({ page, rig, tolerated }) => {
  const [name, topic] = [rig.name('ovens'), await rig.topic('in')];
  const [high, low, moved, again] = ['high', 'low', 'moved', 'again'].map((word) => rig.name(word));
  const valuesIn = async (output, count) => (await rig.judge.readAtLeast(output, count)).map(({ value }) => value);
  await rig.judge.send(topic, ['a,1', 'a,2']);
  const server = await startServer(rig);
  await store(server, { name, source: { topic }, read: { value: 2 }, topics: { high, low } });
  await page.goto(`${server.url}?pipeline=${name}`);
  await expectCounts(page, { high: 1, low: 1 });

  edit(rig, name, high, moved);
  await choose(page, 'Manage');
  const dialog = page.getByRole('dialog');
  await button(dialog, 'Stop').click();
  await button(dialog, 'Start').click();
  await expect(dialog).toContainText(moved);
  await expectPlainWords(page, rig);
  await expectTidy(page, 'manage-choices');
  await button(dialog, 'Go on from before').click();
  await button(dialog, 'Close').click();
  await rig.judge.send(topic, ['a,3']);
  expect(await valuesIn(moved, 1)).toEqual(['a,3']);

  // The earlier answer is not given again, and the question outlasts a restart.
  tolerated.push(LOST_SERVER);
  edit(rig, name, moved, again);
  await server.stop();
  await server.restart();
  await expect(page.getByText(`${name} needs a decision`)).toBeVisible();
  await expectPlainWords(page, rig);
  await expectTidy(page, 'choices');
  await button(page, new RegExp(topic)).click();
  await button(dialog, 'Close').click();
  await button(page, 'Start afresh').click();
  await expectCounts(page, { high: 2, low: 1 });

  await server.stop();
  await server.restart();
  await rig.judge.send(topic, ['a,4']);
  expect(await valuesIn(again, 3)).toEqual(['a,2', 'a,3', 'a,4']);
});

test('a mistake in an edited file is told without its folder, and Start works once it is mended', async ({
  page,
  rig,
  tolerated,
}) => {
  const server = await startServer(rig);
  await store(server, { name: 'ovens' });
  await page.goto(`${server.url}?pipeline=ovens`);
  await choose(page, 'Manage');
  const dialog = page.getByRole('dialog');
  edit(rig, 'ovens', 'threshold', 'treshold');
  tolerated.push(/400.*\/start/);
  await button(dialog, 'Stop').click();
  await button(dialog, 'Start').click();
  await expect(dialog).toContainText('Did you mean threshold?');
  await expectPlainWords(page, rig);
  edit(rig, 'ovens', 'treshold', 'threshold');
  await button(dialog, 'Start').click();
  await expect(dialog.getByRole('listitem')).toHaveText(/^ovensfinished.*Remove…$/);
});

test("a downloaded pipeline runs beside the user's own file, which can be downloaded too", async ({ page, rig }) => {
  const [fileName, content] = ['März (2024), #1.csv', risingReadings(10)];
  const dialog = await openWizard(page, rig);
  await drop(page, fileName, content);
  await button(dialog, 'Start pipeline').click();
  await choose(page, 'Manage');
  rig.file(`desk/${fileName}`, content);
  const yaml = rig.file('desk/copy.yaml', (await downloaded(page, 'Download')).join('\n'));
  expect(await rig.run(['run', yaml, '--no-dashboard'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('10 in'),
  });

  await expectTidy(page, 'downloaded');
  const [data] = await Promise.all([page.waitForEvent('download'), dialog.getByRole('link').click()]);
  expect([data.suggestedFilename(), readFileSync(await data.path(), 'utf8')]).toEqual([fileName, content]);
});

test('names that differ only at their ends look different on a phone', async ({ page, rig }) => {
  const server = await startServer(rig);
  const pairs = ['ovens', '2024-north-hall-oven-temperatures-by-the-minute'].map((name) => [name, `${name}-2`]);
  for (const name of pairs.flat()) await store(server, { name });
  await page.setViewportSize({ width: 360, height: 740 });
  const pictureOf = async (name) => {
    await page.goto(`${server.url}?pipeline=${name}`);
    await expectCounts(page, { high: 2 });
    await page.evaluate(() => document.fonts.ready);
    return page.screenshot({ clip: await page.getByLabel('Pipeline').boundingBox() });
  };
  for (const [one, other] of pairs) expect((await pictureOf(one)).equals(await pictureOf(other))).toBe(false);
  await expectTidy(page, 'long-name');
});

test('a replay that is only watched goes on after Stop and Start, and after a restart', async ({
  page,
  rig,
  tolerated,
}) => {
  const server = await startServer(rig);
  // Readings a year apart follow, so that the replay does not end.
  const content = risingReadings(3) + [2025, 2026, 2027, 2028].map((year) => `a,${year}-01-01T00:00:00Z,-1\n`).join('');
  await store(server, { name: 'replay', speed: 3600, threshold: 0 }, content);
  await page.goto(`${server.url}?pipeline=replay&range=live`);
  await expectTotals(page, { high: 3 });
  // From its beginning, it would now send all three to low.
  await server.putRule({ threshold: 10 }, 'replay');
  await choose(page, 'Manage');
  const dialog = page.getByRole('dialog');
  await button(dialog, 'Stop').click();
  await button(dialog, 'Start').click();
  await button(dialog, 'Close').click();
  const counted = async () => (await server.waitFor(({ totals }) => totals.in >= 3, 'replay')).totals.bands.high;
  expect(await counted()).toBe(3);
  await expectTotals(page, { high: 3 });

  tolerated.push(LOST_SERVER);
  await server.restart();
  expect(await counted()).toBe(3);
});

test.describe('a pipeline that is made again under the name of a removed one', () => {
  /** The first split 1, 2 and 3 at 1, and was then tuned to 4. The form is filled in for 2 and a new high topic. */
  async function askAgain(page, rig, tolerated) {
    const name = await rig.topic('ovens');
    const send = (...values) =>
      rig.judge.send(
        name,
        values.map((value) => JSON.stringify({ value })),
      );
    await send(1, 2, 3);
    const server = await startServer(rig);
    await store(server, { name, source: { topic: name }, topics: { high: `${name}-high`, low: `${name}-low` } });
    await server.waitFor(({ totals }) => totals.in === 3, name);
    await server.putRule({ threshold: 4 }, name);
    await act(server, 'DELETE', name);
    await send(4, 5);

    await page.goto(server.url);
    await choose(page, 'New pipeline');
    const dialog = page.getByRole('dialog');
    await button(dialog, name).click();
    await thresholdField(dialog).fill('2');
    await dialog.getByLabel('Outputs').selectOption('Write to Kafka topics');
    await dialog.getByLabel('Topic for high').fill(rig.name('hot'));
    tolerated.push(/400.*api\/setup\/pipelines/);
    await button(dialog, 'Start pipeline').click();
    await expect(button(dialog, 'Start afresh')).toBeInViewport();
    await expectPlainWords(page, rig);
    const hot = async (count) =>
      (await rig.judge.readAtLeast(rig.name('hot'), count)).map(({ value }) => JSON.parse(value).value);
    return { server, dialog, name, hot };
  }

  test('starts afresh as the form said', async ({ page, rig, tolerated }) => {
    const { dialog, hot } = await askAgain(page, rig, tolerated);
    // What is scrolled under the dialog's title would count as overlapping it.
    await dialog.evaluate((element) => element.scrollTo(0, 0));
    await expectTidy(page, 'name-saved');
    await button(dialog, 'Start afresh').click();
    await expect(ruleState(page)).toContainText('2 in force');
    expect(await hot(3)).toEqual([3, 4, 5]);
  });

  test('goes on with the saved rule, as the choice said', async ({ page, rig, tolerated }) => {
    const { server, dialog, name, hot } = await askAgain(page, rig, tolerated);
    await expect(button(dialog, 'Go on from before')).toHaveAccessibleDescription(/with the saved rule/);
    await button(dialog, 'Go on from before').click();
    await expect(ruleState(page)).toContainText('4 in force');
    expect(await hot(1)).toEqual([5]);

    await page.close();
    await server.restart();
    expect((await server.waitFor(({ state }) => state === 'running', name)).rule.threshold).toBe(4);
  });

  test('can take another name', async ({ page, rig, tolerated }) => {
    const { dialog, name, hot } = await askAgain(page, rig, tolerated);
    await button(dialog, 'Choose another name').click();
    await expect(dialog.getByLabel('Name', { exact: true })).toBeFocused();
    await button(dialog, 'Start pipeline').click();
    await expect(page).toHaveURL(new RegExp(`pipeline=${name}-2$`));
    expect(await hot(3)).toEqual([3, 4, 5]);
  });
});

test('a choice that came second is said not to have been applied', async ({ page, rig, tolerated }) => {
  tolerated.push(/409.*\/start/);
  const [name, topic] = [rig.name('ovens'), await rig.topic('in')];
  const [high, low, moved] = ['high', 'low', 'moved'].map((word) => rig.name(word));
  await rig.judge.send(topic, ['a,1', 'a,2']);
  const server = await startServer(rig);
  await store(server, { name, source: { topic }, read: { value: 2 }, topics: { high, low } });
  await server.waitFor(({ totals }) => totals.in === 2, name);
  await act(server, 'POST', `${name}/stop`);
  edit(rig, name, high, moved);
  await page.goto(`${server.url}?pipeline=${name}`);
  await button(page, 'Start').click();
  await expect.soft(page.getByText(`Topic for high was ${high}, and is now ${moved}`)).toBeVisible();

  const held = new Promise((resolve) => page.route('**/start', resolve));
  await button(page, 'Go on from before').click();
  await server.request('POST', `/api/setup/pipelines/${name}/start`, { reset: true });
  await expectCounts(page, { high: 1, low: 1 });
  await (await held).continue();
  await expect(page.getByRole('alert')).toContainText(
    `Your choice was not applied. Someone else started ${name} first`,
  );
  await expectTidy(page, 'came-second');
});

test('Remove for good is not for a later pipeline of the same name', async ({ page, rig, tolerated }) => {
  tolerated.push(/409.*api\/setup\/pipelines/);
  const server = await startServer(rig);
  const replace = async () => {
    await act(server, 'DELETE', 'z');
    await store(server, { name: 'z' });
  };
  await store(server, { name: 'z' });
  // A page is told only the newest list, so it need not see the time without z.
  await page.routeWebSocket(/socket\.io/, (socket) =>
    socket.connectToServer().onMessage((message) => String(message).includes('"stored":[]') || socket.send(message)),
  );
  await page.goto(server.url);
  await choose(page, 'New pipeline');
  await button(page, 'Remove…').click();
  await expect(button(page, 'Remove for good')).toBeVisible();
  await replace();
  await expect(button(page, 'Remove for good')).toBeHidden();

  const held = new Promise((resolve) => page.route(/setup\/pipelines\/z/, resolve));
  await button(page, 'Remove…').click();
  await button(page, 'Remove for good').click();
  await replace();
  await (await held).continue();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('The new one was not removed');
  expect((await act(server, 'GET', 'z')).status).toBe(200);
});
