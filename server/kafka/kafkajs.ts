// Every private part of kafkajs that we use. Its version is pinned, and the shapes are checked on loading.
import type { Socket } from 'node:net';
import scram from 'kafkajs/src/broker/saslAuthenticator/scram.js';
import assignerProtocol from 'kafkajs/src/consumer/assignerProtocol.js';
import loggers from 'kafkajs/src/loggers/index.js';
import Connection from 'kafkajs/src/network/connection.js';
import socketFactory from 'kafkajs/src/network/socketFactory.js';
import StockDecoder from 'kafkajs/src/protocol/decoder.js';
import StockEncoder from 'kafkajs/src/protocol/encoder.js';
import errorTable from 'kafkajs/src/protocol/error.js';
import requestTables from 'kafkajs/src/protocol/requests/index.js';

export interface Encoder {
  readonly buffer: Buffer;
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
  request: {
    apiKey: number;
    apiVersion: number;
    apiName: string;
    /** The body; in pieces where it is too large to be worth joining. */
    encode(): Promise<Encoder | Buffer[]>;
  };
  response: { decode(bytes: Buffer): Promise<Reply> };
}

export type ApiVersions = Record<number, { minVersion: number; maxVersion: number }>;

export interface BrokerConnection {
  socket?: Socket;
  /** Ours: resolves when the requests so far have been handed to the system. */
  written?: Promise<void>;
  requestQueue: {
    pending: unknown[];
    push(request: { entry: object; expectResponse: true; sendRequest(): void }): void;
    maybeThrottle(ms: number): void;
    scheduleCheckPendingRequests(): void;
  };
  connect(): Promise<unknown>;
  nextCorrelationId(): number;
}

interface MemberCodec<Value> {
  encode(value: Value & { version: number }): Buffer;
  decode(bytes: Buffer): Value;
}

const CLIENT_ID = 'sidestream';

export const Encoder: new (size?: number) => Encoder = StockEncoder;
export const Decoder: new (bytes: Buffer) => Decoder = StockDecoder;
const { requests } = requestTables;
const { errorCodes } = errorTable;
const { createLogger, LEVELS } = loggers;
const { SCRAM, DIGESTS } = scram;
const openSocket = socketFactory();

export const { MemberMetadata, MemberAssignment } = assignerProtocol as {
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
    clientId: CLIENT_ID,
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

/** Runs the SCRAM exchange through `sendStep`, whose messages begin with their length. */
export function runScram(
  user: { mechanism: string; username: string; password: string },
  sendStep: (message: Buffer) => Promise<Buffer>,
): Promise<void> {
  const step = async ({ request, response }: ScramStep) =>
    response.parse(await response.decode(await sendStep(await request.encode())));
  const digest = user.mechanism.endsWith('512') ? DIGESTS.SHA512 : DIGESTS.SHA256;
  return new SCRAM(user, '', 0, logger, step, digest).authenticate();
}

export const throttleMsOf = (reply: unknown): number =>
  (reply as { clientSideThrottleTime?: number }).clientSideThrottleTime ?? 0;

const SLICE_BYTES = 256 << 10;

/** A socket tells only when the whole of a write has left, so a large request is written in slices. */
async function writeInSlices(socket: Socket, pieces: Buffer[], onProgress: () => void): Promise<void> {
  let room = SLICE_BYTES;
  socket.cork();
  for (let piece of pieces) {
    while (piece.length > room) {
      await new Promise((resolve) => {
        socket.write(piece.subarray(0, room), resolve);
        socket.uncork();
      });
      onProgress();
      piece = piece.subarray(room);
      room = SLICE_BYTES;
      socket.cork();
    }
    socket.write(piece);
    room -= piece.length;
  }
  socket.uncork();
}

/** Replaces the connection's own `send`, which copies a request three times into freshly zeroed buffers. */
export async function transmit<Reply>(
  connection: BrokerConnection,
  { request, response }: Exchange<Reply>,
  onProgress = () => {},
): Promise<Reply> {
  const { apiKey, apiVersion, apiName } = request;
  const body = await request.encode();
  const correlationId = connection.nextCorrelationId();
  const header = new Encoder(32).writeInt32(0).writeInt16(apiKey).writeInt16(apiVersion).writeInt32(correlationId);
  const pieces = [header.writeString(CLIENT_ID).buffer, ...(Array.isArray(body) ? body : [body.buffer])];
  const sizeAfterItself = pieces.reduce((size, piece) => size + piece.length, -4);
  pieces[0]!.writeInt32BE(sizeAfterItself);

  const { socket, requestQueue } = connection;
  const sendRequest = () => {
    const write = () => writeInSlices(socket!, pieces, onProgress);
    connection.written = connection.written?.then(write) ?? write();
  };
  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) => {
    if (!socket?.writable) throw new Error('Closed connection');
    requestQueue.push({
      entry: { apiKey, apiVersion, apiName, correlationId, resolve, reject },
      expectResponse: true,
      sendRequest,
    });
  });
  const reply = await response.decode(payload);
  requestQueue.maybeThrottle(throttleMsOf(reply));
  return reply;
}

/** One of the requests that kafkajs encodes and decodes well. */
export function stockCall<Arguments, Reply>(api: string, version: number): (given: Arguments) => Exchange<Reply> {
  return requests[api].protocol({ version });
}

export function errorName(code: number): string {
  return (errorCodes as { code: number; type: string }[]).find((error) => error.code === code)?.type ?? 'UNKNOWN';
}
