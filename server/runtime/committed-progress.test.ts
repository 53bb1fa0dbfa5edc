import { expect, test } from 'vitest';
import { firstCheckpoint } from '../worker/checkpoints.ts';
import { CommittedProgress } from './committed-progress.ts';

const progress = () => new CommittedProgress(['low', 'high'], 2, true);

function versionAfter(committed, partition, position, gaps = []) {
  const checkpoint = { ...firstCheckpoint(partition, { position, mark: '' }, 2), gaps };
  committed.accept({ checkpoints: { [partition]: checkpoint }, cutovers: {} });
  return committed.sourceVersion;
}

test('a source that is read anew to the same position has another version', () => {
  expect(versionAfter(progress(), 0, 3)).not.toBe(versionAfter(progress(), 0, 3));
});

test('the version changes with each replacement of a partition, and not with readings or retention', () => {
  const committed = progress();
  const first = versionAfter(committed, 0, 3);
  expect(versionAfter(committed, 1, 9, [{ kind: 'skipped', at: 1 }])).toBe(first);
  const resets = [2, 3].map((at) => ({ kind: 'reset', at }));
  const later = [versionAfter(committed, 0, 3, resets.slice(0, 1)), versionAfter(committed, 0, 3, resets)];
  expect(new Set([first, ...later]).size).toBe(3);
});
