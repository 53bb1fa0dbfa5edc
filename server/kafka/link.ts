import { endpointOf } from '../../shared/address.ts';
import type { Connection } from '../../shared/connection.ts';
import { SidestreamError } from '../base/errors.ts';
import { apiVersions } from './calls.ts';
import { type ApiVersions, type BrokerConnection, createConnection, type Exchange, transmit } from './kafkajs.ts';
import { logIn } from './login.ts';
import { tlsOptionsOf } from './security.ts';
import { closedByUs, explainSocketFailure } from './socket-failure.ts';

/** Short, because a frozen broker costs this much each time it is met. */
export const REQUEST_TIMEOUT_MS = 8000;

/**
 * One socket to one broker. A broker answers a socket's requests one at a time, so slow calls need a link of their
 * own. After any failure a link stays broken: half a reply may be left in it, and a write may still be under way.
 */
export class Link {
  private readonly socket: BrokerConnection;
  /** Requests wait for this: for the connection, and for each login. */
  private ready: Promise<ApiVersions>;
  private lastReply: Promise<unknown> = Promise.resolve();
  private nextLoginAt = Number.POSITIVE_INFINITY;
  private hasServed = false;
  private readonly waiting = new Set<(error: Error) => void>();
  private failure: SidestreamError | undefined;

  constructor(
    private readonly address: string,
    private readonly connection: Connection,
  ) {
    const ssl = tlsOptionsOf(connection);
    this.socket = createConnection({ ...endpointOf(address), ssl, connectionTimeout: REQUEST_TIMEOUT_MS });
    this.ready = this.guarded(this.open(), REQUEST_TIMEOUT_MS);
    this.ready.catch(() => {});
  }

  get isBroken(): boolean {
    return this.failure !== undefined;
  }

  send<Reply>(exchange: Exchange<Reply>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<Reply> {
    if (performance.now() > this.nextLoginAt) this.renewLogin();
    const reply = this.ready.then((versions) => this.request(exchange, versions, timeoutMs));
    this.lastReply = reply.then(
      () => {
        this.hasServed = true;
      },
      () => {},
    );
    return reply;
  }

  close(): void {
    this.fail(closedByUs());
  }

  private async open(): Promise<ApiVersions> {
    await this.socket.connect();
    // Brokers drop idle sockets; the cluster then opens a new link instead of failing on this one. A turn later, so
    // that a broker's last words, such as the refusal of a login, are heard first.
    const lose = (cause: unknown) => setImmediate(() => this.fail(cause));
    this.socket.socket?.once('error', lose).once('end', () => lose('Closed connection'));
    const reply = await transmit(this.socket, apiVersions());
    await this.logIn();
    return Object.fromEntries(reply.apiVersions.map((api) => [api.apiKey, api]));
  }

  private async logIn(): Promise<void> {
    const { sasl } = this.connection;
    if (!sasl) return;
    const renewInMs = await logIn(sasl, this.address, (exchange) => transmit(this.socket, exchange));
    this.nextLoginAt = performance.now() + renewInMs;
  }

  /** A broker hangs up on any other request in the middle of a login, so earlier ones end first and later ones wait. */
  private renewLogin(): void {
    this.nextLoginAt = Number.POSITIVE_INFINITY;
    this.ready = Promise.all([this.ready, this.lastReply]).then(async ([versions]) => {
      if (!this.failure) await this.guarded(this.logIn(), REQUEST_TIMEOUT_MS);
      return versions;
    });
  }

  private request<Reply>(exchange: Exchange<Reply>, versions: ApiVersions, timeoutMs: number): Promise<Reply> {
    const { apiKey, apiName, apiVersion } = exchange.request;
    const spoken = versions[apiKey];
    if (this.failure) throw this.failure;
    if (!spoken || apiVersion < spoken.minVersion || apiVersion > spoken.maxVersion) {
      const message = `The broker at ${this.address} does not speak ${apiName} ${apiVersion}. Use Apache Kafka 3 or 4.`;
      throw new SidestreamError('fatal', 'broker_version', message);
    }
    return this.guarded(transmit(this.socket, exchange), timeoutMs);
  }

  private guarded<Result>(work: Promise<Result>, timeoutMs: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.fail(new Error('Timed out')), timeoutMs);
      const giveUp = (error: Error) => {
        clearTimeout(timer);
        reject(error);
      };
      this.waiting.add(giveUp);
      work.then(
        (result) => {
          clearTimeout(timer);
          this.waiting.delete(giveUp);
          resolve(result);
        },
        (error) => this.fail(error),
      );
    });
  }

  private fail(cause: unknown): void {
    this.failure ??= explainSocketFailure(cause, this.address, this.hasServed);
    this.socket.socket?.destroy();
    for (const giveUp of this.waiting) giveUp(this.failure);
    this.waiting.clear();
  }
}
