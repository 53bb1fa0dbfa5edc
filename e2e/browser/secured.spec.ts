import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts } from '../../server/commands/demo/local-kafka.ts';
import { Instance } from '../support/instance.ts';
import { startNginx } from '../support/nginx.ts';
import { PASSWORD, startSecuredKafka } from '../support/secured-kafka.ts';
import {
  applyThreshold,
  button,
  choose,
  expect,
  expectCounts,
  expectDrawn,
  panel,
  risingReadings,
  test,
  thresholdField,
} from './screen.ts';
import { drop } from './wizard.ts';

const TOKENS = { SIDESTREAM_TOKEN: 'to-edit', SIDESTREAM_VIEW_TOKEN: 'to-view' };

let kafka: Awaited<ReturnType<typeof startSecuredKafka>>;

test.beforeAll(async () => {
  kafka = await startSecuredKafka();
});
test.afterAll(() => kafka?.stop());
// The certificate is from the test's own authority.
test.use({ ignoreHTTPSErrors: true });

const reading = (temperature) => JSON.stringify({ oven: 'left', temperature });

test("through the manual's nginx, pipelines are made in the page on a secured cluster", async ({
  page,
  context,
  rig,
  tolerated,
}) => {
  for (const topic of ['first', 'ovens']) {
    await kafka.judge.createTopic(topic);
    await kafka.judge.send(topic, [170, 180, 250].map(reading));
  }
  // The login is only in this file, so a new pipeline must be given it by the server.
  const first = {
    brokers: [kafka.addresses.login],
    tls: { ca: kafka.file('ca.crt') },
    sasl: { mechanism: 'scram-sha-512', username: 'admin', password: PASSWORD },
    source: { kafka: 'first' },
    rule: { threshold: 0 },
  };
  const [port, upstream] = await freePorts(2);
  const url = `https://127.0.0.1:${port}/sidestream/`;
  const file = rig.file('first.yaml', JSON.stringify(first));
  const args = ['run', file, '--state', 'state', '--port', upstream, '--public-url', url];
  const env = { ...TOKENS, KAFKA_BROKERS: undefined };
  const server = await new Instance(() => rig.sidestream(args, { env })).restart();
  const nginx = await startNginx(rig, {
    port,
    upstream,
    cert: kafka.file('broker.crt'),
    key: kafka.file('broker.key'),
  });
  const dialog = page.getByRole('dialog');

  await test.step('a link with the token signs in, also without the final slash', async () => {
    expect((await context.request.get(`${url}api/pipelines`)).status()).toBe(401);
    await page.goto(`${url.slice(0, -1)}?token=to-edit`);
    await expectCounts(page, { high: 3, low: 0 });
    expect(page.url()).not.toContain('token');
    expect(await context.cookies()).toMatchObject([{ path: '/sidestream/', secure: true, httpOnly: true }]);
  });

  await test.step("an upload may pass nginx's default of 1 MB", async () => {
    await choose(page, 'New pipeline');
    await drop(page, 'large.csv', risingReadings(40_000));
    await thresholdField(dialog).fill('30000');
    await button(dialog, 'Start pipeline').click();
    await expectCounts(page, { high: 10_000, low: 30_000 });
  });

  await test.step('a topic is split into topics, and its rule changed', async () => {
    await choose(page, 'New pipeline');
    await button(dialog, 'ovens').click();
    await thresholdField(dialog).fill('200');
    await dialog.getByLabel('Outputs').selectOption('Write to Kafka topics');
    await dialog.getByLabel('Topic for high').fill('hot');
    await button(dialog, 'Start pipeline').click();
    await expectCounts(page, { high: 1, low: 2 });
    await expectDrawn(panel(page, 'high'));
    await applyThreshold(page, 100);
  });

  await test.step('its login is in no stored file', () => {
    const entries = readdirSync(join(rig.folder, 'state'), { recursive: true, withFileTypes: true });
    const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
    expect(paths).toContainEqual(expect.stringContaining('ovens/pipeline.yaml'));
    expect(paths.filter((path) => readFileSync(path).includes(PASSWORD))).toEqual([]);
  });

  await test.step('after a restart it goes on, and a viewer sees it live but cannot change it', async () => {
    await page.goto('about:blank');
    await server.stop();
    await server.restart();
    await context.clearCookies();
    tolerated.push(/status of 401/, /WebSocket/);
    await page.goto(`${url}?pipeline=ovens`);
    await dialog.getByLabel('Token').fill('to-view');
    await page.keyboard.press('Enter');
    await expectCounts(page, { high: 1, low: 2 });
    await expect(page.getByText('Read-only')).toBeVisible();
    await kafka.judge.send('ovens', [reading(150)]);
    await expectCounts(page, { high: 2, low: 2 });
    const change = { data: { basedOn: 2, threshold: 1 } };
    expect((await context.request.put(`${url}api/pipelines/ovens/rule`, change)).status()).toBe(403);
    expect((await kafka.judge.readAtLeast('hot', 2)).map(({ value }) => value)).toEqual([250, 150].map(reading));
  });

  expect(nginx.accessLog()).toContain('"GET /sidestream/" 303');
  expect(nginx.accessLog()).not.toMatch(/to-edit|to-view/);
});
