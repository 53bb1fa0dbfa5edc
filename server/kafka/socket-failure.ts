import { messageOf, SidestreamError } from '../base/errors.ts';
import { named } from './security.ts';

export const closedByUs = () => new SidestreamError('transient', 'disconnected', 'The connection to Kafka was closed.');

/** A broker hung up before it had served a request: it is starting or stopping, or a setting is wrong. */
export class EarlyHangUp extends SidestreamError {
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
const HUNG_UP = /closed|reset|disconnected|not connected|EPIPE|SSL routines/i;

/** Names the setting behind a socket's failure, where the failure alone tells it. */
export function explainSocketFailure(cause: unknown, address: string, hasServed: boolean): SidestreamError {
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
  if (!HUNG_UP.test(reason)) {
    return unreachable(`No Kafka broker answered at ${address}. Start one, or check --brokers or KAFKA_BROKERS.`);
  }
  return hasServed
    ? unreachable(`The Kafka broker at ${address} closed the connection. If this lasts, check the broker.`)
    : new EarlyHangUp(address, cause);
}
