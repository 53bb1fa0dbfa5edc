import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startLocalKafka } from './local-kafka.ts';

const java = (version) => `echo 'openjdk version "${version}"' >&2`;

test.each([
  [{}, 'java_missing', /Java 17 or newer and Maven: install them with .* KAFKA_BROKERS/],
  [{ java: java('1.8.0_402') }, 'java_too_old', /This is Java 8\./],
  [{ java: java('21.0.2') }, 'maven_missing', /Maven was not found/],
  [{ java: java('21.0.2'), mvn: 'echo no route; exit 1' }, 'kafka_not_fetched', /no route/],
])('with the tools %j, it says what is wrong and caches nothing', async (tools, code, message) => {
  const folder = mkdtempSync(join(tmpdir(), 'tools-'));
  const cache = join(folder, 'cache');
  mkdirSync(cache);
  for (const [name, script] of Object.entries(tools)) {
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  }
  vi.stubEnv('PATH', folder).stubEnv('JAVA_HOME', '').stubEnv('SIDESTREAM_CACHE', cache);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });

  const failure = { code, message: expect.stringMatching(message) };
  await expect(startLocalKafka({ info() {} })).rejects.toMatchObject(failure);
  expect(readdirSync(cache)).toEqual([]);
});
