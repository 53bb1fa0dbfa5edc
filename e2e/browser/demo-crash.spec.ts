import { button, choose, expect, expectAccessible, expectDrawn, panel, pipelineState, test } from './screen.ts';

test('the Kafka demo has a past and controls, and a crash loses nothing', async ({ page, rig }) => {
  test.slow();
  const name = rig.name('crash');
  const demo = await rig.start(['demo', '--kafka', '--name', name]);
  await demo.waitFor(({ state, totals }) => state === 'running' && totals.in > 86_400, name);
  const asked: object[] = [];
  page.on('request', (request) => /\/(preview|totals)$/.test(request.url()) && asked.push(request.postDataJSON()));
  await page.goto(demo.url);
  await expectDrawn(panel(page, 'low'));
  // The past came in one burst, which on the time of arrival would be a single column.
  await expect(page.locator('.caption')).toContainText(/The last 1 min, live. 1,4\d\d readings/);
  expect(asked[0]).toMatchObject({ spanMs: 60_000 });
  await expect(page.getByRole('group', { name: 'Demo' }).getByRole('button')).toHaveCount(3);

  await button(page, 'Demo').click();
  await page.getByLabel('Speed').selectOption('1,000 readings a second');
  await expect(page.getByLabel('Speed')).toHaveValue('1000');
  await button(page, 'Send a bad record').click();
  await demo.waitFor(({ state, totals }) => state === 'running' && totals.rejected === 1, name);
  expect((await demo.request('POST', `/api/pipelines/${name}/demo`, { rate: 10_001 })).status).toBe(400);

  await button(page, 'Tour').click();
  await button(panel(page, 'Tour'), 'Next').click({ clickCount: 3 });
  await button(page, 'Crash').press('Enter');
  await expect(panel(page, 'high').getByText('worker down')).toBeAttached();
  await expect(button(page, 'Crash')).toBeDisabled();
  const verdict = page.getByRole('alert').filter({ hasText: '0 lost, 0 repeated.' });
  await expect(verdict).toBeVisible({ timeout: 60_000 });
  const usualSize = page.viewportSize();
  for (const size of [{ width: 1280, height: 720 }, { width: 390, height: 844 }, usualSize]) {
    await page.setViewportSize(size);
    for (const way of ['Back', 'Next']) await button(panel(page, 'Tour'), way).click();
    const chart = await panel(page, 'high').getByRole('application').boundingBox();
    expect(chart.y + chart.height, 'the tour leaves the chart free').toBeLessThan(
      (await page.locator('.dock').boundingBox()).y,
    );
    await expect(button(page, 'Crash')).toBeInViewport({ ratio: 1 });
  }
  await button(panel(page, 'Tour'), 'Done').click();
  await expect(panel(page, 'low').getByText('caught up')).toBeVisible();
  await expect(pipelineState(page)).toHaveText('Live');
  await expectAccessible(page);
  await choose(page, '15 min');
  await expect(page.locator('.caption')).not.toContainText('live');
  await expect(page.locator('.caption')).toContainText('and 1 rejected.');
  for (const mark of ['worker down', 'caught up'])
    await expect(panel(page, 'low').getByText(mark)).toBeInViewport({ ratio: 1 });

  for (const pipeline of [`${name}-stocks`, name]) await page.getByLabel('Pipeline').selectOption(pipeline);
  await expect(verdict).toBeVisible();
  await page.reload();
  await button(verdict, 'Dismiss').click();
  await page.reload();
  await expect(button(page, 'Crash')).toBeEnabled();
  await expect(verdict).toHaveCount(0);
  const { body } = await demo.request('GET', `/api/pipelines/${name}`);
  expect(body.demo.crashes[0].audit.compared).toBeGreaterThan(4000);

  // The transaction was open: its records are in the topics, for a reader that does not mind aborted ones.
  await page.close();
  await demo.stop();
  const countOf = async (isolation: string) => {
    const read = (band: string) =>
      rig.kcat(['-C', '-e', '-q', '-f', '.', '-X', `isolation.level=${isolation}`, '-t', `demo-${name}-${band}`]);
    return (await Promise.all(['high', 'low'].map(read))).join('').length;
  };
  expect(await countOf('read_uncommitted')).toBeGreaterThan(await countOf('read_committed'));
});
