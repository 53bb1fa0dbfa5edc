import type { RevisionChange, Threshold } from '../../shared/rule.ts';

/** A key's own thresholds under revision `number`, or null if it had none. `revisions` are oldest first. */
export const ownThresholdAt = (revisions: RevisionChange[], number: number, key: string): Threshold | null =>
  revisions.findLast(({ revision, keyChanges }) => revision <= number && Object.hasOwn(keyChanges, key))?.keyChanges[
    key
  ] ?? null;
