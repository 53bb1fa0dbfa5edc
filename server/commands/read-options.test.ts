import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { readSchema } from '../../shared/read.ts';
import { addReadOptions, readSettingsOf } from './read-options.ts';

afterEach(() => vi.unstubAllEnvs());

function parse(flags) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  return readSettingsOf(
    addReadOptions(command)
      .parse(flags.match(/\S+/g) ?? [], { from: 'user' })
      .opts(),
  );
}

test.each([
  ['', {}],
  ['--format influx --value 3 --unit °C', { format: 'influx', value: 3, unit: '°C' }],
  ['--key id --time 2', { key: 'id', time: 2 }],
  ['--key none --time none', { key: null, time: null }],
  ['--key kafka:key', { key: 'kafka:key' }],
  ['--key device --key 3 --time Y --time M --time D', { key: ['device', 3], time: ['Y', 'M', 'D'] }],
  ['--delimiter space --aligned --no-header', { delimiter: ' ', aligned: true, header: false }],
  ['--delimiter \\t --no-aligned --header', { delimiter: '\t', aligned: false, header: true }],
  ['--encoding latin1 --skip 2 --width 3', { encoding: 'latin1', skip: 2, width: 3 }],
  ['--columns id,ts --columns v --width 3+', { columns: ['id', 'ts', 'v'], width: '3+' }],
  ['--rows a.b --scale 2 --decimal ,', { rows: 'a.b', scale: 2, decimal: ',' }],
  ['--missing -200 --missing n/a', { missing: ['-200', 'n/a'] }],
  ['--zone Asia/Tokyo --date-order ymd', { zone: 'Asia/Tokyo', dateOrder: 'ymd' }],
  ['--time-format yyyyMMdd --time-unit excel', { timeFormat: 'yyyyMMdd', timeUnit: 'excel' }],
])('the flags "%s"', (flags, read) => {
  expect(parse(flags)).toStrictEqual(read);
});

test("a registry's login comes from the environment", () => {
  vi.stubEnv('REGISTRY_USERNAME', 'me').stubEnv('REGISTRY_PASSWORD', 'secret');
  const url = 'http://127.0.0.1:1';
  expect(parse(`--registry ${url}`)).toEqual({ registry: { url, username: 'me', password: 'secret' } });
  vi.stubEnv('REGISTRY_TOKEN_FILE', '/run/token').stubEnv('REGISTRY_TLS_CA', '/etc/ca.pem');
  expect(() => parse(`--registry ${url}`)).toThrow(/only one login/);
  vi.stubEnv('REGISTRY_USERNAME', '').stubEnv('REGISTRY_PASSWORD', '');
  expect(() => parse('--registry http://registry')).toThrow(/https:/);
  vi.stubEnv('REGISTRY_IDENTITY_POOL_ID', 'pool-2');
  expect(parse('--registry https://registry').registry).toEqual({
    url: 'https://registry',
    tokenFile: '/run/token',
    identityPoolId: 'pool-2',
    tls: { ca: '/etc/ca.pem' },
  });
  vi.unstubAllEnvs();
});

test.each(['--date-order ydm', '--skip -1', '--scale 101', '--width 3-', '--key a '.repeat(7)])(
  '%s is refused by its flag',
  (flags) => {
    expect(() => parse(flags)).toThrow(flags.split(' ')[0]);
  },
);

test('the released settings keep their order, on which the digest of a saved job depends', () => {
  const released =
    'format value key time unit encoding delimiter header skip columns width rows registry decimal missing scale zone dateOrder timeUnit';
  const names = released.split(' ');
  expect(Object.keys(readSchema.shape).filter((name) => names.includes(name))).toEqual(names);
});
