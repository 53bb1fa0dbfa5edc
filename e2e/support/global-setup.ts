import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setUp } from '../../scripts/set-up.js';
import { QUICK_JAVA, startCluster } from './cluster.ts';

/** For both Vitest and Playwright: a fresh build, the compiled Java tools, and a broker unless one is named. */
export default async function globalSetup(): Promise<(() => Promise<void>) | undefined> {
  await setUp();
  const peers = join(import.meta.dirname, '../peers');
  execFileSync('bash', ['-c', 'source lib.sh && classpath kafka'], { cwd: peers, stdio: ['ignore', 'ignore', 2] });
  if (process.env.KAFKA_BROKERS) return undefined;
  const { brokers, stop } = await startCluster({ javaOptions: QUICK_JAVA }, console);
  process.env.KAFKA_BROKERS = brokers.join(',');
  return stop;
}
