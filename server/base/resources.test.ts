import { totalmem } from 'node:os';
import { afterEach, expect, test, vi } from 'vitest';
import { folderWith } from './folder.rig.ts';
import { cpuQuota, defaultWorkers, usableMemory, usableThreads } from './resources.ts';

const GIB = 2 ** 30;
const NONE = Number.POSITIVE_INFINITY;

afterEach(() => vi.restoreAllMocks());

const v1 = (folder, quota) => ({
  [`${folder}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`${folder}/cpu.cfs_period_us`]: '100000\n',
});

test.for([
  ['a container', '0::/', { 'cpu.max': '150000 100000\n' }, 1.5],
  ['a container without a limit', '0::/', { 'cpu.max': 'max 100000\n' }, NONE],
  ['a unit', '0::/system.slice/a.service', { 'system.slice/a.service/cpu.max': '25000 50000\n' }, 0.5],
  ['a unit in a smaller slice', '0::/a/b', { 'a/cpu.max': '200000 100000\n', 'a/b/cpu.max': '400000 100000\n' }, 2],
  ['a container under version 1', '5:cpuset:/x\n4:cpu,cpuacct:/docker/x\n0::/', v1('cpu,cpuacct', 300_000), 3],
  ['version 1 without a limit', '1:cpu:/', v1('cpu', -1), NONE],
  ['a system without control groups', '', {}, NONE],
])('the CPU quota of %s', ([, groups, files, cores]) => {
  const mounted = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]);
  const at = folderWith({ ...(groups && { 'proc/self/cgroup': `${groups}\n` }), ...Object.fromEntries(mounted) });
  expect(cpuQuota(at())).toBe(cores);
});

test.for([
  [8, 64, 8],
  [2.5, 64, 2],
  [0.25, 64, 1],
  [64, 1, 2],
  [64, 0.25, 1],
])('%d cores and %d GiB keep %d threads busy', ([cores, gibibytes, threads]) => {
  expect(usableThreads(cores, gibibytes * GIB)).toBe(threads);
});

test.for([
  [1, 2, 2],
  [1, 64, 4],
  [4, 2, 2],
  [5, 2, 1],
  [20, 2, 1],
  [20, 16, 3],
])('each of %d pipelines on %d threads gets %d workers', ([pipelines, threads, workers]) => {
  expect(defaultWorkers(pipelines, threads)).toBe(workers);
});

test.for([0, undefined, 2 ** 64])("a memory limit of %s means the machine's", (limit) => {
  vi.spyOn(process, 'constrainedMemory').mockReturnValue(limit);
  expect(usableMemory()).toBe(totalmem());
});

test("a container's memory limit bounds the threads and the windows' memory", async () => {
  vi.spyOn(process, 'constrainedMemory').mockReturnValue(GIB / 2);
  expect(usableThreads()).toBe(1);
  const { SIZES } = await import('../window/limits.ts');
  expect(SIZES).toMatchObject({ memoryBytes: 24 << 20, sortedValues: 4_000_000 });
});
