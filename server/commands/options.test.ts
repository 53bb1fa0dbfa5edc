import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { addDashboardOptions } from './options.ts';

afterEach(() => vi.unstubAllEnvs());

function parse(...args) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  return addDashboardOptions(command).parse(args, { from: 'user' }).opts();
}

test('by default the dashboard is on loopback, and tokens come from the environment', () => {
  vi.stubEnv('SIDESTREAM_TOKEN', 'to-edit').stubEnv('SIDESTREAM_VIEW_TOKEN', 'to-view');
  expect(parse()).toEqual({ dashboard: true, host: '127.0.0.1', token: 'to-edit', viewToken: 'to-view' });
});

test('a public address ends with a slash', () => {
  expect(parse('--public-url', 'https://proxy.example/a/b').publicUrl.href).toBe('https://proxy.example/a/b/');
});

test.each(['--port=65536', '--port=80x', '--port=', '--host=', '--public-url=proxy:80'])('%s is refused', (flag) => {
  expect(() => parse(flag)).toThrow(/Give a/);
});
