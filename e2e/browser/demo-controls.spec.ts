import { button, expect, expectAccessible, expectDrawn, panel, pipelineState, test } from './screen.ts';

test('the demo takes a bad record, a spike and a speed, and its past shows them', async ({ page, rig }) => {
  await page.setViewportSize({ width: 1440, height: 860 });
  const demo = await rig.start([]);
  await page.goto(demo.url);
  await expect(pipelineState(page)).toHaveText('Live');
  await expectDrawn(panel(page, 'high'));
  const heightOf = async (selector) => (await page.locator(selector).boundingBox()).height;
  expect(await heightOf('.toolbar')).toBe(await heightOf('.key-finder'));

  // No sensor gets this hot by itself in the demo's first minutes.
  const preview = () => demo.call('POST', 'preview', { threshold: 1000, keys: { sensor_6: 38 }, last: 1500 });
  expect(await preview()).toMatchObject({ rejected: 0, bands: { high: 0 } });
  await button(page, 'Demo').click();
  await button(page, 'Send a bad record').click();
  await button(page, 'Demo').click();
  await button(page, 'Send a spike').click();
  await demo.waitFor(({ totals }) => totals.rejected === 1);
  await expect.poll(async () => (await preview()).bands.high).toBeGreaterThan(0);
  expect((await preview()).rejected).toBe(1);

  await button(page, 'Demo').click();
  await page.getByLabel('Speed').selectOption('1,000 readings a second');
  await demo.waitFor(({ rate }) => rate.in > 500);
  await page.reload();
  await button(page, 'Demo').press('Enter');
  await expect(page.getByLabel('Speed')).toHaveValue('1000');
  await expectAccessible(page);
  await page.getByLabel('Speed').press('Escape');
  await expect(page.getByLabel('Speed')).toBeHidden();
  await expect(button(page, 'Demo')).toBeFocused();
});

test('viewers, other sources and wrong actions are refused', async ({ page, rig }) => {
  const watched = rig.file('watched.yaml', 'source: { generator: sensors }\nrule: { threshold: 30 }');
  const finite = rig.file('finite.yaml', 'source: { generator: sensors, count: 10 }\nrule: { threshold: 30 }');
  const env = { SIDESTREAM_TOKEN: 'edit-edit-edit-edit', SIDESTREAM_VIEW_TOKEN: 'view-view-view-view' };
  const instance = await rig.start(['run', watched, finite], { env });
  const steer = (name, body) => instance.request('POST', `/api/pipelines/${name}/demo`, body);
  const crash = () => instance.request('POST', '/api/pipelines/watched/demo/crash', {});

  instance.token = env.SIDESTREAM_VIEW_TOKEN;
  expect((await steer('watched', { rate: 5 })).status).toBe(403);
  await page.goto(`${instance.url}?token=${instance.token}`);
  await expect(button(page, 'Pause view')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Demo' })).toHaveCount(0);
  expect((await crash()).status).toBe(403);

  instance.token = env.SIDESTREAM_TOKEN;
  expect(await steer('finite', { rate: 5 })).toMatchObject({ status: 400, body: { error: { code: 'not_a_demo' } } });
  expect(await crash()).toMatchObject({ status: 400, body: { error: { code: 'not_a_demo' } } });
  for (const body of [{}, { rate: 0 }, { rate: 2e6 }, { inject: 'fire' }, { rate: 5, inject: 'spike' }])
    expect((await steer('watched', body)).status).toBe(400);
});
