import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import avro from 'avsc';
import { startApicurio } from '../support/apicurio.ts';
import { expectTidy } from './layout.ts';
import { button, choose, expect, expectCounts, test, thresholdField } from './screen.ts';
import { startServer } from './wizard.ts';

const PASSWORD = 'for-the-registry';
const OVEN = {
  type: 'record',
  name: 'Oven',
  fields: [
    { name: 'oven', type: 'string' },
    { name: 'temperature', type: 'float' },
  ],
};

let apicurio: Awaited<ReturnType<typeof startApicurio>>;

test.beforeAll(async () => {
  apicurio = await startApicurio();
});
test.afterAll(() => apicurio?.stop());

test("the wizard reads an Avro topic with the command's registry, and keeps its login to itself", async ({
  page,
  rig,
}) => {
  const topic = await rig.topic('ovens');
  const prefix = Buffer.of(0, 0, 0, 0, await apicurio.register(`${topic}-value`, OVEN));
  const send = (temperatures) =>
    rig.judge.send(
      topic,
      temperatures.map((temperature) => ({
        value: Buffer.concat([prefix, avro.Type.forSchema(OVEN).toBuffer({ oven: 'left', temperature })]),
      })),
    );
  await send([170.5, 200.1, 250]);
  const server = await startServer(rig, ['--registry', apicurio.url.replace('//', `//me:${PASSWORD}@`)]);
  const replies: Promise<string>[] = [];
  page.on('response', (response) => response.url().includes('/api/') && replies.push(response.text().catch(() => '')));

  await page.goto(server.url);
  await choose(page, 'New pipeline');
  const dialog = page.getByRole('dialog');
  await button(dialog, topic).click();
  await expect(dialog.getByLabel('Format').locator('option:checked')).toHaveText('Avro');
  await expect(dialog.getByRole('table', { name: 'Sample records' })).toContainText(
    '{"oven":"left","temperature":200.1}',
  );
  await thresholdField(dialog).fill('200.1');
  await expectTidy(page, 'wizard-avro');
  await button(dialog, 'Start pipeline').click();
  await expectCounts(page, { high: 1, low: 2 });

  const { body: files } = await server.request('GET', `/api/setup/pipelines/${topic}`);
  expect(files.yaml).toContain(apicurio.url);
  const entries = readdirSync(join(rig.folder, 'state'), { recursive: true, withFileTypes: true });
  const stored = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  expect(stored.filter((path) => readFileSync(path).includes(PASSWORD))).toEqual([]);
  const told = (await Promise.all(replies)).join();
  expect(told).toContain('"format":"avro"');
  expect(told).not.toContain(PASSWORD);
});
