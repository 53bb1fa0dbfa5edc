import { expect, test, vi } from 'vitest';
import { handDriven, serve } from './dashboard.rig.ts';
import { MAX_SOCKET_MESSAGE_BYTES, MAX_SOCKET_MESSAGES_A_SECOND, MAX_SOCKETS } from './limits.ts';

const until = (read) => expect.poll(read, { timeout: 30_000 });
const names = (snapshots) => snapshots.map(({ info }) => info.name);

test('each page gets a snapshot and then the frames of the pipeline that it watches', async () => {
  const { connect, pipeline, pipelines } = await serve();
  pipelines.set('other', handDriven('other'));
  pipeline.commit();
  const [first, second] = [connect(), connect({ auth: { pipeline: 'other' } })];
  await Promise.all([first.admitted, second.admitted]);
  pipeline.commit();
  await until(() => first.got.frame.flatMap(({ ticks }) => ticks)).toMatchObject([{ at: 2 }]);
  expect(first.got.snapshot).toMatchObject([{ info: { name: 'plant' }, ticks: [{ at: 1 }] }]);
  expect(first.got.frame[0].number).toBe(first.got.snapshot[0].number + 1);
  expect(second.got.frame.map((frame) => frame.pipeline)).not.toContain('plant');

  second.socket.emit('watch', 'plant');
  await until(() => names(second.got.snapshot)).toEqual(['other', 'plant']);
});

test('pages follow pipelines as they change, come and go', async () => {
  const { connect, pipeline, pipelines } = await serve();
  const { got, admitted } = connect();
  await admitted;
  pipeline.state = 'retrying';
  await until(() => got.overview.map((overview) => overview.pipelines[0].state)).toEqual(['running', 'retrying']);
  pipelines.set('other', handDriven('other')).delete('plant');
  await until(() => names(got.snapshot)).toEqual(['plant', 'other']);
});

test('wrong arguments are ignored', async () => {
  const { connect, logged } = await serve();
  const { socket, got, admitted } = connect({ auth: { pipeline: { not: 'text' } } });
  await admitted;
  for (const event of ['watch', 'drawn', 'unknown']) {
    for (const argument of [undefined, null, {}, [], -1, () => {}]) socket.emit(event, argument);
  }
  socket.emit('watch', 'plant');
  await until(() => got.snapshot).toHaveLength(2);
  expect(logged).toEqual([]);
});

test.each([
  ['too large a message', 1, 'x'.repeat(MAX_SOCKET_MESSAGE_BYTES)],
  ['too many messages', MAX_SOCKET_MESSAGES_A_SECOND * 5, 0],
])('a page that sends %s is disconnected', async (_, count, argument) => {
  const { socket, admitted } = (await serve()).connect();
  await admitted;
  for (let n = 0; n < count; n++) socket.emit('drawn', argument);
  await until(() => socket.connected).toBe(false);
});

test('a page that stops reading is evicted, and with no page left the timers stop', async () => {
  const { connect, pipeline } = await serve();
  const started = vi.spyOn(globalThis, 'setInterval');
  const cleared = vi.spyOn(globalThis, 'clearInterval');
  const { socket, admitted } = connect();
  await admitted;
  const timers = started.mock.results.map(({ value }) => value);
  expect(timers).not.toEqual([]);
  socket.io.engine.transport.ws.pause();
  pipeline.commit(['x'.repeat(20_000_000)]);
  const haveStopped = () => timers.every((timer) => cleared.mock.calls.some(([stopped]) => stopped === timer));
  // Sooner than a missed ping would end the connection.
  await vi.waitUntil(() => pipeline.commit() && haveStopped(), { timeout: 25_000 });
  socket.io.engine.transport.ws.resume();
  await until(() => socket.connected).toBe(false);
});

test('one socket more than the limit is refused', async () => {
  const { connect, logged } = await serve();
  const admitted = await Promise.all(Array.from({ length: MAX_SOCKETS }, () => connect().admitted));
  expect(admitted).not.toContain(false);
  expect(await connect().admitted).toBe(false);
  expect(logged.join()).toContain(`${MAX_SOCKETS} are open`);
});

test('closing does not wait for a page, which will try to connect again', async () => {
  const { connect, close } = await serve();
  const { socket, admitted } = connect();
  await admitted;
  const reason = new Promise((resolve) => socket.on('disconnect', resolve));
  await close();
  expect(await reason).toBe('transport close');
});
