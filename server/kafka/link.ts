import type { Connection } from '../../shared/connection.ts';
import { SidestreamError } from '../core/errors.ts';
import { apiVersions } from './calls.ts';
import { type ApiVersions, type BrokerConnection, createConnection, type Exchange } from './kafkajs.ts';
import { explainSocketFailure, securityOf } from './security.ts';

/** Short, because a frozen broker costs this much each time it is met. */
export const REQUEST_TIMEOUT_MS = 8000;

/**
 * One socket to one broker. A broker answers a socket's requests one at a time, so slow calls need a link of their
 * own. After any failure a link stays broken: half a reply may be left in it, and a write may still be under way.
 */
export class Link {
  private readonly socket: BrokerConnection;
  private readonly opened: Promise<ApiVersions>;
  private readonly waiting = new Set<(error: Error) => void>();
  private failure: SidestreamError | undefined;

  constructor(
    private readonly address: string,
    private readonly connection: Connection,
  ) {
    const { hostname, port } = new URL(`kafka://${address}`);
    const host = hostname.replace(/^\[|\]$/g, '');
    const connectionTimeout = REQUEST_TIMEOUT_MS;
    this.socket = createConnection({ host, port: Number(port), connectionTimeout, ...securityOf(connection) });
    this.opened = this.guarded(this.open(), REQUEST_TIMEOUT_MS);
    this.opened.catch(() => {});
  }

  get isBroken(): boolean {
    return this.failure !== undefined;
  }

  async send<Reply>(exchange: Exchange<Reply>, timeoutMs = REQUEST_TIMEOUT_MS): Promise<Reply> {
    const { apiKey, apiName, apiVersion } = exchange.request;
    const spoken = (await this.opened)[apiKey];
    if (this.failure) throw this.failure;
    if (!spoken || apiVersion < spoken.minVersion || apiVersion > spoken.maxVersion) {
      const message = `The broker at ${this.address} does not speak ${apiName} ${apiVersion}. Use Apache Kafka 3 or 4.`;
      throw new SidestreamError('fatal', 'broker_version', message);
    }
    return this.guarded(this.transmit(exchange), timeoutMs);
  }

  close(): void {
    this.fail(new Error('Closed connection'));
  }

  private async open(): Promise<ApiVersions> {
    await this.socket.connect();
    // Brokers drop idle sockets; the cluster then opens a new link instead of failing on this one.
    this.socket.socket?.once('error', (error) => this.fail(error)).once('end', () => this.close());
    const reply = await this.transmit(apiVersions());
    const versions = Object.fromEntries(reply.apiVersions.map((api) => [api.apiKey, api]));
    this.socket.setVersions(versions);
    this.socket.setSupportAuthenticationProtocol(true);
    await this.socket.authenticate();
    return versions;
  }

  private transmit<Reply>({ request, response }: Exchange<Reply>): Promise<Reply> {
    return this.socket.send({ request, response: { decode: response.decode, parse: (reply) => reply } });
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
    this.failure ??= explainSocketFailure(cause, this.address, this.connection);
    this.socket.socket?.destroy();
    for (const giveUp of this.waiting) giveUp(this.failure);
    this.waiting.clear();
  }
}
