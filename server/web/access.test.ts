import { expect, test } from 'vitest';
import { Access } from './access.ts';
import { serve } from './dashboard.rig.ts';

const TOKENS = { token: 'to-edit', viewToken: 'to-view' };
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const change = (call, headers) => call('PUT', '/api/pipelines/plant/rule', { body: { basedOn: 1 }, headers });

test.each([
  [{ host: 'localhost:8080' }, true],
  [{ host: '[::1]:8080', origin: 'http://[::1]:8080' }, true],
  [{ host: 'other.example', origin: 'http://other.example' }, false],
  [{ host: '127.0.0.1.other.example' }, false],
  [{ origin: 'http://other.example' }, false],
  [{ origin: 'http://127.0.0.1:1' }, false],
  [{ origin: 'null' }, false],
])('without tokens, %j is admitted on HTTP and on the socket: %s', async (headers, admitted) => {
  const { call, connect } = await serve();
  expect((await change(call, headers)).status).toBe(admitted ? 200 : 403);
  expect(await connect({ extraHeaders: headers }).admitted).toBe(admitted);
});

test.each([
  [{ host: '127.0.0.1' }, false],
  [{ host: '::1' }, false],
  [{ host: '0.0.0.0' }, true],
  [{ host: '0.0.0.0', token: '' }, true],
  [{ host: '0.0.0.0', token: 'given' }, false],
  [{ host: '127.0.0.1', viewToken: 'to-view' }, true],
  [{ host: '127.0.0.1', publicUrl: new URL('https://proxy.example/') }, true],
])('with %j, a token is generated: %s', (options, generated) => {
  expect(new Access(options).generatedToken !== undefined).toBe(generated);
});

test('only a generated token is put in the address', async () => {
  expect((await serve(TOKENS)).url).not.toContain('token');
  const { url, call } = await serve({ viewToken: 'to-view' });
  expect((await change(call, bearer(new URL(url).searchParams.get('token')))).status).toBe(200);
});

test('one token cannot be both', async () => {
  await expect(serve({ token: 'same', viewToken: 'same' })).rejects.toMatchObject({ code: 'same_tokens' });
});

test.each([{}, bearer('wrong')])('with tokens, %j reaches nothing but the probes', async (headers) => {
  const { call, connect } = await serve(TOKENS);
  for (const path of ['/', '/?token=wrong', '/metrics', '/api/pipelines', '/api/pipelines/plant?token=to-edit']) {
    expect((await call('GET', path, { headers })).status, path).toBe(401);
  }
  expect(await connect({ extraHeaders: headers }).admitted).toBe(false);
  expect((await call('GET', '/readyz')).status).toBe(200);
});

test.each([
  ['to-view', false],
  ['to-edit', true],
])('%s may view, and edit: %s', async (token, canEdit) => {
  const { call, connect } = await serve(TOKENS);
  expect((await call('GET', '/api/pipelines', { headers: bearer(token) })).status).toBe(200);
  expect((await change(call, bearer(token))).status).toBe(canEdit ? 200 : 403);
  const page = connect({ extraHeaders: bearer(token) });
  await page.admitted;
  expect(page.got.overview[0].canEdit).toBe(canEdit);
});

test('a token in the address becomes a cookie that other sites cannot use', async () => {
  const { call, connect } = await serve(TOKENS);
  const { headers } = await call('GET', '/?pipeline=plant&token=to-edit');
  expect(headers.location).toBe('./?pipeline=plant');
  expect(headers['set-cookie'][0]).toMatch(/; HttpOnly; SameSite=Lax/);
  const [cookie] = headers['set-cookie'][0].split(';');
  expect((await change(call, { cookie, origin: 'http://127.0.0.1:1' })).status).toBe(403);
  expect((await change(call, { cookie })).status).toBe(200);
  expect(await connect({ extraHeaders: { cookie } }).admitted).toBe(true);
});

test.each(['', '/tools/split'])('works behind a proxy that passes on the path "%s"', async (path) => {
  const { url, call, connect } = await serve({ ...TOKENS, publicUrl: new URL('https://proxy.example/tools/split/') });
  expect(url).toBe('https://proxy.example/tools/split/');
  const signIn = await call('GET', `${path}/?token=to-view`);
  expect(signIn.headers['set-cookie'][0]).toContain('Path=/tools/split/; HttpOnly; Secure');
  const headers = { ...bearer('to-view'), origin: 'https://proxy.example' };
  expect((await call('GET', `${path}/api/pipelines`, { headers })).status).toBe(200);
  expect(await connect({ path: `${path}/socket.io`, extraHeaders: headers }).admitted).toBe(true);
});

test('the content security policy allows nothing inline and nothing from outside', async () => {
  const policy = (await (await serve()).call('GET', '/')).headers['content-security-policy'];
  expect(policy).toContain("default-src 'self'");
  expect(policy).not.toMatch(/unsafe|https?:|\*/);
});

test.each(['a+b/c=', 'a%2Bb%2Fc%3D', 'to+view'])('the token in the address may be written as %s', async (written) => {
  const { call } = await serve({ token: 'a+b/c=', viewToken: 'to view' });
  const [cookie] = (await call('GET', `/?token=${written}`)).headers['set-cookie'][0].split(';');
  expect((await change(call, { cookie })).status).toBe(written === 'to+view' ? 403 : 200);
});

test('signing in takes a valid token from a page of the dashboard', async () => {
  const { call } = await serve(TOKENS);
  const signIn = (body, headers) =>
    call('POST', '/sign-in', { body, headers: { 'content-type': 'application/json', ...headers } });
  expect((await call('GET', '/sign-in')).status).toBe(401);
  expect((await signIn({})).status).toBe(400);
  expect((await signIn({ token: 'wrong' })).status).toBe(401);
  expect((await signIn({ token: 'to-edit' }, { origin: 'http://other.example' })).status).toBe(403);
  const [cookie] = (await signIn({ token: 'to-edit' })).headers['set-cookie'][0].split(';');
  expect((await call('GET', '/sign-in', { headers: { cookie } })).status).toBe(204);
});

test.each([
  ['POST', 'alarms/plant:0:7/acknowledge'],
  ['DELETE', 'alarms/plant:0:7/acknowledge'],
  ['POST', 'alarms/plant:0:7/retire'],
  ['POST', 'mutes'],
  ['DELETE', 'mutes/1'],
])('a view token may not %s %s', async (method, path) => {
  const { call } = await serve(TOKENS);
  expect((await call(method, `/api/pipelines/plant/${path}`, { headers: bearer('to-view') })).status).toBe(403);
});
