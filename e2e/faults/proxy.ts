import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Bandwidth } from './bandwidth.ts';

const SIZE_BYTES = 4;
/** Where fields lie in a frame, which begins with its size. */
const At = { apiKey: 4, requestId: 8, replyId: 4 };

export interface Request {
  apiKey: number;
  bytes: Buffer;
}

/** Is given a reply in the client's place, and returns the bytes that the client gets before it is cut off. */
export type Cut = (reply: Buffer) => Buffer;

/** The request, and those behind it on its connection, wait for as long as this takes. */
export type Inspector = (request: Request) => Promise<Cut | undefined> | undefined;

async function* framesOf(socket: Socket): AsyncGenerator<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    while (bytes.length >= SIZE_BYTES && bytes.length >= SIZE_BYTES + bytes.readInt32BE()) {
      const frame = bytes.subarray(0, SIZE_BYTES + bytes.readInt32BE());
      bytes = bytes.subarray(frame.length);
      yield frame;
    }
  }
}

/** Stands on loopback before one broker, and passes on Kafka's requests and replies one by one. */
export class BrokerProxy {
  private readonly server = createServer({ noDelay: true }, (client) => this.serve(client));

  constructor(
    readonly brokerPort: number,
    private readonly inspect: Inspector,
    private readonly link: Record<'up' | 'down', Bandwidth>,
  ) {}

  /** Resolves to its address. It ends with this process, and its connections with their broker. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1').unref(), 'listening');
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  private serve(client: Socket): void {
    const broker = connect({ host: '127.0.0.1', port: this.brokerPort, noDelay: true });
    const cuts = new Map<number, Cut>();

    const passRequests = async () => {
      for await (const bytes of framesOf(client)) {
        const cut = await this.inspect({ apiKey: bytes.readInt16BE(At.apiKey), bytes });
        if (cut) cuts.set(bytes.readInt32BE(At.requestId), cut);
        await this.link.up.carry(bytes, (packet) => broker.write(packet));
      }
    };
    const passReplies = async () => {
      for await (const reply of framesOf(broker)) {
        const cut = cuts.get(reply.readInt32BE(At.replyId));
        await this.link.down.carry(cut ? cut(reply) : reply, (packet) => client.write(packet));
        if (cut) return;
      }
    };

    // Broken connections are the purpose here. Ending, unlike destroying, still delivers a request that was held.
    const ignore = () => {};
    for (const socket of [client, broker]) socket.on('error', ignore);
    passRequests()
      .catch(ignore)
      .then(() => broker.end());
    passReplies()
      .catch(ignore)
      .then(() => client.end());
  }
}
