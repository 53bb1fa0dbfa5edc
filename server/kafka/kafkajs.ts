// Every private part of kafkajs that we use. Its version is pinned, and the shapes are checked on loading.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';

export interface Encoder {
  writeInt8(value: number): this;
  writeInt16(value: number): this;
  writeInt32(value: number): this;
  writeInt64(value: number | string): this;
  writeUVarInt(value: number): this;
  writeString(value: string | null): this;
  writeUVarIntString(value: string | null): this;
  writeBytes(value: Buffer): this;
  writeBuffer(value: Buffer): this;
}

export interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): { toString(): string };
  readUVarInt(): number;
  readString(): string | null;
  readUVarIntString(): string | null;
  readBytes(length?: number): Buffer | null;
  forward(length: number): void;
}

/** A request, and how to read its reply. Error codes are left in the reply for the caller to judge. */
export interface Exchange<Reply> {
  request: { apiKey: number; apiVersion: number; apiName: string; encode(): Promise<Encoder> };
  response: { decode(bytes: Buffer): Promise<Reply> };
}

export type ApiVersions = Record<number, { minVersion: number; maxVersion: number }>;

export interface BrokerConnection {
  socket?: Socket;
  requestQueue: { pending: unknown[]; scheduleCheckPendingRequests(): void };
  connect(): Promise<unknown>;
  send<Reply>(exchange: Exchange<Reply> & { response: { parse(reply: Reply): Reply } }): Promise<Reply>;
}

interface MemberCodec<Value> {
  encode(value: Value & { version: number }): Buffer;
  decode(bytes: Buffer): Value;
}

const load = createRequire(import.meta.url);

export const Encoder: new (size?: number) => Encoder = load('kafkajs/src/protocol/encoder.js');
export const Decoder: new (bytes: Buffer) => Decoder = load('kafkajs/src/protocol/decoder.js');
const Connection = load('kafkajs/src/network/connection.js');
const { requests } = load('kafkajs/src/protocol/requests/index.js');
const { errorCodes } = load('kafkajs/src/protocol/error.js');
const { createLogger, LEVELS } = load('kafkajs/src/loggers/index.js');
const { SCRAM, DIGESTS } = load('kafkajs/src/broker/saslAuthenticator/scram.js');
const openSocket = load('kafkajs/src/network/socketFactory.js')();

export const { MemberMetadata, MemberAssignment } = load('kafkajs/src/consumer/assignerProtocol.js') as {
  MemberMetadata: MemberCodec<{ topics: string[]; userData: Buffer }>;
  MemberAssignment: MemberCodec<{ assignment: Record<string, number[]>; userData: Buffer }>;
};

const needed = [SCRAM.prototype.authenticate, Encoder.prototype.writeUVarIntString, requests.EndTxn?.protocol];
if (needed.some((part) => typeof part !== 'function')) {
  throw new Error('Sidestream needs exactly kafkajs 2.2.4. Remove any override of its version and install again.');
}

const logger = createLogger({ level: LEVELS.NOTHING, logCreator: () => () => {} });

export function createConnection(options: {
  host: string;
  port: number;
  ssl: object | undefined;
  connectionTimeout: number;
}): BrokerConnection {
  const connection: BrokerConnection = new Connection({
    ...options,
    logger,
    clientId: 'sidestream',
    socketFactory: (target: unknown) => openSocket(target).setNoDelay(true),
    // Its own time-outs poll ten times a second and leave the socket open; `Link` has better ones.
    enforceRequestTimeout: false,
    requestTimeout: 0,
  });
  // With nothing queued, the stock method re-arms a timer in the past for ever.
  const queue = connection.requestQueue;
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
  return connection;
}

interface ScramStep {
  request: { encode(): Promise<Buffer> };
  response: { decode(bytes: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
}

/** Holds a SCRAM conversation through `say`, whose messages begin with their length. */
export function speakScram(
  user: { mechanism: string; username: string; password: string },
  say: (message: Buffer) => Promise<Buffer>,
): Promise<void> {
  const step = async ({ request, response }: ScramStep) =>
    response.parse(await response.decode(await say(await request.encode())));
  const digest = user.mechanism.endsWith('512') ? DIGESTS.SHA512 : DIGESTS.SHA256;
  return new SCRAM(user, '', 0, logger, step, digest).authenticate();
}

/** One of the requests that kafkajs encodes and decodes well. */
export function stockCall<Arguments, Reply>(api: string, version: number): (given: Arguments) => Exchange<Reply> {
  return requests[api].protocol({ version });
}

export function errorName(code: number): string {
  return (errorCodes as { code: number; type: string }[]).find((error) => error.code === code)?.type ?? 'UNKNOWN';
}
