import { resolve } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { checkPipeline } from './check.ts';

const LOGIN = { KAFKA_SASL_MECHANISM: 'PLAIN', KAFKA_SASL_USERNAME: 'app', KAFKA_SASL_PASSWORD: 'hunter-two' };
const sasl = { mechanism: 'plain', username: 'app', password: 'hunter-two' };

function connectionWith(variables, settings = {}) {
  for (const [name, value] of Object.entries({ KAFKA_BROKERS: 'a:1,b:2', ...variables })) vi.stubEnv(name, value);
  const { tls, sasl } = checkPipeline({ name: 'p', source: { kafka: 't' }, ...settings }, '/elsewhere');
  return { tls, sasl };
}

afterEach(() => vi.unstubAllEnvs());

test.each([
  [{ KAFKA_TLS: '', KAFKA_SASL_PASSWORD: '' }, {}],
  [{ KAFKA_TLS: 'false' }, {}],
  [
    { KAFKA_TLS: 'true', ...LOGIN },
    { tls: true, sasl },
  ],
  [
    { KAFKA_TLS_CA: 'ca', KAFKA_TLS_CERT: 'cert', KAFKA_TLS_KEY: 'key', KAFKA_TLS_PASSPHRASE: 'p' },
    { tls: { ca: resolve('ca'), cert: resolve('cert'), key: resolve('key'), passphrase: 'p' } },
  ],
  [
    { KAFKA_SASL_MECHANISM: 'oauthbearer', KAFKA_SASL_TOKEN_FILE: 'token' },
    { sasl: { mechanism: 'oauthbearer', tokenFile: resolve('token') } },
  ],
  [
    { KAFKA_SASL_MECHANISM: 'oauthbearer', KAFKA_SASL_TOKEN_FILE: 'token', KAFKA_SASL_EXTENSIONS: 'a=x=1, pools=y,z' },
    { sasl: { mechanism: 'oauthbearer', tokenFile: resolve('token'), extensions: { a: 'x=1', pools: 'y,z' } } },
  ],
])('reads %o', (variables, connection) => {
  expect(connectionWith(variables)).toEqual(connection);
});

test("a pipeline's own settings win", () => {
  expect(connectionWith({ KAFKA_TLS_CA: 'ca', ...LOGIN }, { tls: true })).toEqual({ tls: true, sasl });
});

test('the credentials for KAFKA_BROKERS go to no other broker', () => {
  expect(connectionWith(LOGIN, { brokers: ['b:2'] })).toEqual({ sasl });
  expect(connectionWith(LOGIN, { brokers: ['b:2', 'c:3'] })).toEqual({});
  expect(connectionWith({ ...LOGIN, KAFKA_BROKERS: '' }, { brokers: ['c:3'] })).toEqual({ sasl });
});

test.each([
  ...['lkc-1', 'auth=x', 'a_b=x', 'a=x\x01b'].map((text) => [{ KAFKA_SASL_EXTENSIONS: text }, 'as name=value']),
  [{ KAFKA_TLS: 'yes' }, 'Set KAFKA_TLS to true or false'],
  [{ KAFKA_TLS: 'false', KAFKA_TLS_CA: 'ca' }, 'KAFKA_TLS is false'],
  [{ KAFKA_TLS_CERT: 'cert' }, 'needs both KAFKA_TLS_CERT and KAFKA_TLS_KEY'],
  [{ ...LOGIN, KAFKA_SASL_MECHANISM: '' }, 'Set KAFKA_SASL_MECHANISM'],
  [{ ...LOGIN, KAFKA_SASL_USERNAME: '' }, 'KAFKA_SASL_USERNAME'],
])('refuses %o', (variables, message) => {
  expect(() => connectionWith(variables)).toThrow(message);
  expect(() => connectionWith(variables)).not.toThrow(sasl.password);
});
