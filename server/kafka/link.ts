// The connection to one broker, and what its failures say about the settings.

import { endpointOf } from '../../shared/address.ts';
import type { Connection } from '../../shared/connection.ts';
import { failureOf, messageOf, SidestreamError } from '../base/errors.ts';
import { Code, check } from './broker-error.ts';
import { apiVersions, saslHandshake } from './calls.ts';
import {
  type ApiVersions,
  type BrokerConnection,
  createConnection,
  type Exchange,
  throttleMsOf,
  transmit,
} from './kafkajs.ts';
import { fatalAt, listMechanisms, logIn, named, tlsOptionsOf } from './security.ts';
import { throttles } from './throttles.ts';

export const closedByUs = () => new SidestreamError('transient', 'disconnected', 'The connection to Kafka was closed.');

/** A broker hung up before it had served a request: it is starting or stopping, or a setting is wrong. */
class EarlyDisconnect extends SidestreamError {
  constructor(
    readonly address: string,
    cause: unknown,
  ) {
    const message = `The Kafka broker at ${address} closed the connection at once. If it is up, check the port, and the settings under tls and sasl.`;
    super('transient', 'broker_unreachable', message, { cause });
  }
}

const WRONG_HOST = /Hostname\/IP does not match/;
const UNTRUSTED = /self.signed|unable to (verify|get)|certificate (has expired|is not yet valid|signature failure)/i;
const CLIENT_CERTIFICATE = /alert (bad certificate|certificate \w+|unknown ca)/i;
const DISCONNECTED = /closed|reset|disconnected|not connected|EPIPE|SSL routines/i;

/** Names the setting behind a socket's failure, where the failure alone tells it. */
function explainSocketFailure(cause: unknown, address: string, hasServed: boolean): SidestreamError {
  if (cause instanceof SidestreamError) return cause;
  const reason = messageOf(cause).replace('Connection error: ', '');
  const misconfigured = (code: string, message: string) => new SidestreamError('fatal', code, message, { cause });
  const unreachable = (message: string) => new SidestreamError('transient', 'broker_unreachable', message, { cause });

  if (WRONG_HOST.test(reason)) {
    const remedy = `Use a name that it lists, in ${named('brokers')} and in the brokers' advertised.listeners`;
    return misconfigured(
      'tls_wrong_host',
      `The certificate of ${address} is for another host (${reason.trim()}). ${remedy}.`,
    );
  }
  if (UNTRUSTED.test(reason)) {
    const message = `The certificate of ${address} is not trusted (${reason}). Check ${named('tls.ca')}.`;
    return misconfigured('tls_untrusted', message);
  }
  if (CLIENT_CERTIFICATE.test(reason)) {
    const message = `The broker at ${address} wants a client certificate that it trusts. Check ${named('tls.cert', 'tls.key')}.`;
    return misconfigured('tls_refused', message);
  }
  if (!DISCONNECTED.test(reason)) {
    return unreachable(`No Kafka broker answered at ${address}. Start one, or check --brokers or KAFKA_BROKERS.`);
  }
  return hasServed
    ? unreachable(`The Kafka broker at ${address} closed the connection. If this lasts, check the broker.`)
    : new EarlyDisconnect(address, cause);
}

/** How long a broker may be silent. Short, because a frozen one costs this much each time it is met. */
export const REQUEST_TIMEOUT_MS = 8000;

/**
 * One socket to one broker. A broker answers a socket's requests one at a time, so slow calls need a link of their
 * own. After any failure a link stays broken: half a reply may be left in it, and a write may still be under way.
 */
export class Link {
  /** Until then the broker serves no request, because of a quota. */
  throttledUntil = 0;
  private readonly socket: BrokerConnection;
  /** Requests wait for this: for the connection, and for each login. */
  private ready: Promise<ApiVersions>;
  private lastReply: Promise<unknown> = Promise.resolve();
  private nextLoginAt = Number.POSITIVE_INFINITY;
  private hasServed = false;
  /** When bytes last arrived, or a slice of a large request left. */
  private movedAt = 0;
  private readonly noteMove = () => {
    this.movedAt = performance.now();
  };
  private readonly waiting = new Set<(error: Error) => void>();
  private failure: SidestreamError | undefined;

  constructor(
    private readonly address: string,
    private readonly connection: Connection,
  ) {
    const ssl = tlsOptionsOf(connection);
    this.socket = createConnection({ ...endpointOf(address), ssl, connectionTimeout: REQUEST_TIMEOUT_MS });
    this.ready = this.withTimeout(this.open(), REQUEST_TIMEOUT_MS);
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

  /** As `send`, and throws if the reply has an error code. `subject` is the topic, group or transactional id. */
  async sendChecked<Reply extends { errorCode: number }>(
    exchange: Exchange<Reply>,
    subject: string,
    timeoutMs?: number,
  ) {
    const reply = await this.send(exchange, timeoutMs);
    check(exchange.request.apiName, reply.errorCode, subject);
    return reply;
  }

  close(): void {
    this.fail(closedByUs());
  }

  private async open(): Promise<ApiVersions> {
    await this.socket.connect();
    // Brokers drop idle sockets; the cluster then opens a new link instead of failing on this one. Failing waits one
    // turn of the event loop, so that a last reply, such as the refusal of a login, is read first.
    const lose = (cause: unknown) => setImmediate(() => this.fail(cause));
    this.socket.socket?.once('error', lose).once('end', () => lose('Closed connection'));
    this.socket.socket?.on('data', this.noteMove);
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
      if (!this.failure) await this.withTimeout(this.logIn(), REQUEST_TIMEOUT_MS);
      return versions;
    });
  }

  private async request<Reply>(exchange: Exchange<Reply>, versions: ApiVersions, timeoutMs: number): Promise<Reply> {
    const { apiKey, apiName, apiVersion } = exchange.request;
    const supported = versions[apiKey];
    if (this.failure) throw this.failure;
    if (!supported || apiVersion < supported.minVersion || apiVersion > supported.maxVersion) {
      const problem = `does not speak ${apiName} ${apiVersion}. Use Apache Kafka 3 or 4`;
      throw fatalAt(this.address, 'broker_version', problem);
    }
    const reply = await this.withTimeout(transmit(this.socket, exchange, this.noteMove), timeoutMs);
    const ms = throttleMsOf(reply);
    if (ms > 0) {
      this.throttledUntil = performance.now() + ms;
      throttles.emit('throttle', { api: apiName, ms });
    }
    return reply;
  }

  /** Only silence counts: on a slow link, or under a quota, the work may take any time. */
  private withTimeout<Result>(work: Promise<Result>, timeoutMs: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      const checkSilence = () => {
        const leftMs = Math.max(this.movedAt, this.throttledUntil) + timeoutMs - performance.now();
        if (leftMs > 0) timer = setTimeout(checkSilence, leftMs);
        else this.fail(new Error('Timed out'));
      };
      let timer = setTimeout(checkSilence, timeoutMs);
      const abandon = (error: Error) => {
        clearTimeout(timer);
        reject(error);
      };
      this.waiting.add(abandon);
      work.then(
        (result) => {
          clearTimeout(timer);
          this.waiting.delete(abandon);
          resolve(result);
        },
        (error) => this.fail(error),
      );
    });
  }

  private fail(cause: unknown): void {
    this.failure ??= explainSocketFailure(cause, this.address, this.hasServed);
    this.socket.socket?.destroy();
    for (const abandon of this.waiting) abandon(this.failure);
    this.waiting.clear();
  }
}

/** Sends a SASL handshake that names no mechanism, and so no password or token. */
async function probe(address: string, tls: Connection['tls']) {
  const link = new Link(address, { brokers: [address], tls });
  try {
    const { errorCode, enabledMechanisms } = await link.send(saslHandshake({ mechanism: 'NONE' }));
    return { answers: true, mechanisms: errorCode === Code.unsupportedMechanism ? enabledMechanisms : undefined };
  } catch (error) {
    // Only a port that speaks TLS has a certificate to object to, or asks for one.
    return { answers: failureOf(error).code.startsWith('tls_') };
  } finally {
    link.close();
  }
}

/** A broker that expects TLS or a login just disconnects, as does one that restarts. Probing it tells them apart. */
async function wrongSettingAt(address: string, { tls, sasl }: Connection): Promise<SidestreamError | undefined> {
  const found = (code: string, problem: string) => fatalAt(address, code, problem);
  const asGiven = await probe(address, tls);
  if (asGiven.mechanisms && !sasl) {
    const offered = listMechanisms(asGiven.mechanisms);
    return found('login_needed', `wants a login. Give sasl (KAFKA_SASL_*) with one of: ${offered}`);
  }
  if (asGiven.answers || !(await probe(address, tls ? undefined : true)).answers) return undefined;
  return tls
    ? found('tls_not_spoken', "does not speak TLS on this port. Remove tls (KAFKA_TLS*), or use the broker's TLS port")
    : found('tls_needed', `speaks TLS on this port. Set ${named('tls')} to true, or give ${named('tls.ca')}`);
}

/** Of the failures of all brokers, the one that says best what to do. */
export async function diagnose(failures: unknown[], connection: Connection): Promise<unknown> {
  const disconnect = failures.find((failure) => failure instanceof EarlyDisconnect);
  return (
    failures.find((failure) => failureOf(failure).kind !== 'transient') ??
    (disconnect && (await wrongSettingAt(disconnect.address, connection).catch(() => undefined))) ??
    failures[0]
  );
}
