import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { expectTidy } from './layout.ts';
import {
  applyThreshold,
  button,
  choose,
  expect,
  expectAccessible,
  expectCounts,
  LOST_SERVER,
  panel,
  previewed,
  risingReadings,
  rowsOf,
  ruleState,
  test,
  thresholdField,
} from './screen.ts';

/** Shows a dashboard under /under/path/ and nowhere else, as a reverse proxy would. */
async function startProxy() {
  const target = { host: '127.0.0.1', port: '' };
  const pathOf = ({ url }) => url.replace(/^(\/under\/path)?/, (prefix) => (prefix ? '' : '/outside'));
  const server = createServer((incoming, outgoing) => {
    const options = { ...target, path: pathOf(incoming), method: incoming.method, headers: incoming.headers };
    const forwarded = request(options, (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
    pipeline(
      incoming,
      forwarded.on('error', () => outgoing.destroy()),
      () => {},
    );
  }).on('upgrade', (incoming, socket) => {
    const upstream = connect(target);
    const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${pathOf(incoming)} HTTP/1.1\r\n${headers.join('')}\r\n`);
    pipeline(socket, upstream, socket, () => {});
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { target, url: `http://127.0.0.1:${server.address().port}/under/path/` };
}

test('behind a proxy under a path, an editor edits and a viewer can only preview', async ({ page, context, rig }) => {
  const proxy = await startProxy();
  const elsewhere = [];
  context.on('request', (sent) => sent.url().startsWith(proxy.url) || elsewhere.push(sent.url()));
  const access = ['--token', 'to-edit', '--view-token', 'to-view', '--public-url', proxy.url];
  const server = await rig.start([
    'run',
    '--file',
    rig.file('in.csv', risingReadings(100)),
    '--threshold',
    30,
    ...access,
  ]);
  const ports = () =>
    [...server.stderr.matchAll(/127\.0\.0\.1:(\d+)/g)]
      .map(([, port]) => port)
      .filter((port) => port !== new URL(proxy.url).port);
  await expect.poll(ports).not.toEqual([]);
  proxy.target.port = ports()[0];

  await page.goto(`${proxy.url}?token=to-edit`);
  await applyThreshold(page, 40);

  await page.goto(`${proxy.url}?token=to-view`);
  await expectCounts(page, { high: 60, low: 40 });
  await expect(page.getByText('Read-only')).toBeVisible();
  await thresholdField(page).fill('45');
  await thresholdField(page).press('Enter');
  await expect(previewed(page, 'Would change side')).toHaveText('5');
  await page.getByRole('slider').press('Shift+ArrowRight');
  await expect(thresholdField(page)).not.toHaveValue('45');
  await expectTidy(page, 'viewer');
  await button(page, 'Discard').click();
  await expect(ruleState(page)).toHaveText('40 in force · revision 2');
  await choose(page, 'History');
  await expect(page.getByRole('dialog')).toContainText('threshold 30 → 40');
  await expect(button(page, /^(Apply|Undo|Restore)/)).toHaveCount(0);
  expect(elsewhere).toEqual([]);
});

test('the page asks for a token when it has none or the server has another, and keeps the draft', async ({
  page,
  rig,
  tolerated,
}) => {
  tolerated.push(/status of 401/, LOST_SERVER);
  const env = { SIDESTREAM_TOKEN: 'a+b/c=' };
  const server = await rig.start(['run', '--file', rig.file('in.csv', risingReadings(100)), '--threshold', 30], {
    env,
  });
  const form = page.getByRole('dialog', { name: 'Sidestream needs a token' });
  const signIn = async (token) => {
    await form.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
  };
  await page.goto(server.url);
  await signIn('wrong');
  await expect(form.getByRole('alert')).toHaveText('This token is not valid.');
  await expectTidy(page, 'sign-in');
  await page.goto(`${server.url}/?token=wrong&range=all`);
  await expect(form.getByRole('alert')).toHaveText('This token is not valid.');
  await expect(page).toHaveURL(/\?range=all$/);
  await page.goto(`${server.url}/?token=a+b/c=`);
  await thresholdField(page).fill('45');

  env.SIDESTREAM_TOKEN = 'an+other';
  await server.restart();
  await signIn('an+other');
  await button(page, 'Apply 45').click();
  await expect(ruleState(page)).toContainText('45 in force');
});

test('markup in keys, records and notes stays text, and rejected records are explained', async ({ page, rig }) => {
  const markup = '<img src=x onerror=alert(1)>';
  const readings = [markup, '__proto__'].map((id) => ({ id, value: 35 }));
  const rejects = [{ id: 'a', value: markup }, { id: 'b', value: markup }, { id: 'c' }];
  const file = rig.file('in.jsonl', [...readings, ...rejects].map((row) => `${JSON.stringify(row)}\n`).join(''));
  const server = await rig.start([
    'run',
    '--file',
    file,
    '--follow',
    '--key',
    'id',
    '--value',
    'value',
    '--threshold',
    30,
  ]);
  await server.putRule({ threshold: 31, note: markup, author: markup });
  await page.goto(server.url);
  await expect(rowsOf(panel(page, 'high'))).toContainText(['__proto__', markup]);
  await expect(page.getByText(/Most records are rejected \(60.0%\).*not a number.*the value setting/)).toBeVisible();

  const dialog = page.getByRole('dialog');
  for (const name of ['Keys', 'History', 'Alarm list', 'See examples']) {
    await (name === 'See examples' ? button(page, name).click() : choose(page, name));
    await expect(dialog).toContainText(markup);
    await expect(page.locator('main img')).toHaveCount(0);
    if (name !== 'See examples') await button(dialog, 'Close').click();
  }
  await expect(dialog.getByRole('article')).toContainText([/value_not_a_number2/, /value_missing1/]);
  await expect(dialog.getByRole('listitem')).toContainText([/line \d+ · value_not_a_number/]);
  await expect(dialog.getByRole('listitem')).toContainText([/line \d+ · value_missing.*"id":"c"/]);
  await expectAccessible(page);
});
