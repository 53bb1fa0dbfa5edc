import { choose, expect } from './screen.ts';

/** A server whose own pipeline, `own`, has one high reading. */
export function startServer(rig, args = [], env = {}) {
  const own = rig.file('own.csv', 'value\n1\n');
  return rig.start(['run', '--file', own, '--threshold', 0, '--state', 'state', ...args], { env });
}

export async function openWizard(page, rig, env = {}) {
  await page.goto((await startServer(rig, [], env)).url);
  await choose(page, 'New pipeline');
  return page.getByRole('dialog');
}

/** `size` is what the file claims to have. */
export async function drop(page, name, text, size = text.length) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text, size]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      Object.defineProperty(transfer.files[0], 'size', { value: size });
      return transfer;
    },
    [name, text, size],
  );
  await page.getByText('Drop a file here').dispatchEvent('drop', { dataTransfer });
}

/** Makes a pipeline as another page would. It reads `content`, unless `fields` name a source. */
export async function store(server, fields, content = 'value\n1\n2\n3\n') {
  const headers = server.token && { authorization: `Bearer ${server.token}` };
  const sent = await fetch(new URL('/api/setup/uploads?name=in.csv', server.url), {
    method: 'POST',
    headers,
    body: content,
  });
  const reply = await server.request('POST', '/api/setup/pipelines', {
    source: await sent.json(),
    threshold: 1,
    ...fields,
  });
  expect(reply).toMatchObject({ status: 201 });
}

/** The page names no flag, and no folder of the server. */
export async function expectPlainWords(page, rig) {
  const text = await page.locator('body').innerText();
  expect(text).not.toMatch(/--[a-z]|@pipelines/);
  expect(text).not.toContain(rig.folder);
}
