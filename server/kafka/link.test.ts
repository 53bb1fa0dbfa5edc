import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { afterEach, expect, test, vi } from 'vitest';
import { Link } from './link.ts';
import { produce } from './own-calls.ts';

const TIMEOUT_MS = 8000;

afterEach(() => void vi.useRealTimers());

function answer(socket: Socket, request: Buffer, body: Buffer): void {
  const size = Buffer.alloc(4);
  size.writeInt32BE(4 + body.length);
  socket.write(Buffer.concat([size, request.subarray(8, 12), body]));
}

/** A link to a broker that speaks Produce 7, and then reads only when it is told to. The clock is the test's. */
async function connect() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const link = new Link(address, { brokers: [address] });
  const [socket] = (await once(server, 'connection')) as [Socket];
  server.close();
  const read = async (bytes: number) => {
    const chunks: Buffer[] = [];
    for (let left = bytes; left > 0; ) {
      const chunk: Buffer | null = socket.read();
      if (!chunk) await once(socket, 'readable');
      else left -= chunks[chunks.push(chunk) - 1]!.length;
    }
    return chunks[0]!;
  };
  answer(
    socket.on('error', () => {}),
    await read(1),
    Buffer.from('0000' + '00000001' + '000000070007' + '00000000', 'hex'),
  );
  const send = (bytes: number) =>
    link.send(produce(null, [{ topic: 't', partition: 0, bytes: Buffer.alloc(bytes) }], 0));
  return { link, socket, read, send };
}

test('a large request may take any time while it leaves, and fails once it stands still', async () => {
  const { link, read, send } = await connect();
  const failure = send(128 << 20).catch((error) => error);
  for (let step = 0; step < 4; step++) {
    // More than the system's buffers hold, so the sender has seen it leave.
    await read(16 << 20);
    vi.advanceTimersByTime(TIMEOUT_MS * 0.75);
    expect(link.isBroken).toBe(false);
  }
  vi.advanceTimersByTime(TIMEOUT_MS);
  expect(await failure).toMatchObject({ code: 'broker_unreachable' });
});

test('the time for which a quota mutes the socket is not silence', async () => {
  const { link, socket, read, send } = await connect();
  const first = send(1);
  answer(socket, await read(1), Buffer.from('00000000' + '00007530', 'hex'));
  expect(await first).toMatchObject({ clientSideThrottleTime: 30_000 });
  const failure = send(1).catch((error) => error);
  await vi.advanceTimersByTimeAsync(30_000 + TIMEOUT_MS - 1);
  expect(link.isBroken).toBe(false);
  vi.advanceTimersByTime(2);
  expect(await failure).toMatchObject({ code: 'broker_unreachable' });
});
