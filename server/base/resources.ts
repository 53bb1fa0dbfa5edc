// How much of the machine this process may use. In a container or a systemd unit, that is less than the machine has.
import { readFileSync } from 'node:fs';
import { availableParallelism, totalmem } from 'node:os';
import { posix } from 'node:path';

/** A busy thread's buffers and keys, with its share of the main thread and of queries. */
const THREAD_BYTES = 384 << 20;
/** With more workers the brokers are usually the limit. */
const MAX_DEFAULT_WORKERS = 4;
/** Over all pipelines of a process. Most are seldom busy, and an idle worker still costs about 16 MB. */
const WORKERS_PER_THREAD = 4;

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

/** A limit may be set on any of them. A container may also see its own group at the top, under the host's path. */
const withParents = (path: string): string[] => (path === '/' ? [path] : [path, ...withParents(posix.dirname(path))]);

/** The cores that Linux's control groups allow, or Infinity. Node 20 ignores this quota, though 22 follows it. */
export function cpuQuota(root = ''): number {
  const quotas = [...textOf(`${root}/proc/self/cgroup`).matchAll(/^\d+:(|(?:\w+,)*cpu(?:,\w+)*):(\/.*)$/gm)].flatMap(
    ([, controllers, group]) =>
      withParents(group!).map((path) => {
        const read = (file: string) => textOf(`${root}/sys/fs/cgroup/${controllers}${path}/${file}`);
        // Version 2 names no controllers. No limit is written as `max` there, and as -1 in version 1.
        const [quota, period] = controllers
          ? [read('cpu.cfs_quota_us'), read('cpu.cfs_period_us')]
          : read('cpu.max').split(' ');
        return Number(quota) / Number(period);
      }),
  );
  return Math.min(...quotas.filter((cores) => cores > 0));
}

/** In bytes. Without a limit, Node gives 0, nothing or 2^64, depending on its version. */
export const usableMemory = (): number => Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

/** How many threads can be kept busy without being throttled or running out of memory. */
export const usableThreads = (cores = Math.min(availableParallelism(), cpuQuota()), bytes = usableMemory()): number =>
  Math.max(1, Math.floor(Math.min(cores, bytes / THREAD_BYTES)));

/** For one of the `pipelines` that a process runs, unless `workers` is set. */
export const defaultWorkers = (pipelines = 1, threads = usableThreads()): number =>
  Math.max(1, Math.min(threads, MAX_DEFAULT_WORKERS, Math.floor((threads * WORKERS_PER_THREAD) / pipelines)));
