import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../../server/commands/demo/kafka-node.ts';

const ROOT = join(import.meta.dirname, '../..');

/** By format version: the commit that was released with it. */
export const RELEASES = { 1: '0f2a0ca' };

/** False in a copy without the history. */
export const hasCommit = (commit: string) => spawnSync('git', ['cat-file', '-e', commit], { cwd: ROOT }).status === 0;

/** Builds a commit of this repository, once for each machine, and gives its command. */
export function buildRelease(commit: string): string {
  const folder = join(cacheFolder(), `release-${commit}`);
  if (!existsSync(folder)) {
    const building = `${folder}-${process.pid}`;
    mkdirSync(building, { recursive: true });
    try {
      execFileSync('bash', ['-c', 'set -o pipefail; git archive "$0" | tar -x -C "$1"', commit, building], {
        cwd: ROOT,
      });
      execFileSync('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], { cwd: building });
      renameSync(building, folder);
    } finally {
      rmSync(building, { recursive: true, force: true });
    }
  }
  return join(folder, 'dist/server/cli/main.js');
}
