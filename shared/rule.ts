import { z } from 'zod';
import { MAX_GROUPS } from './read-defaults.ts';
import type { Totals } from './status.ts';
import { isRising, MAX_BANDS, thresholdsOf } from './thresholds.ts';
import { watchesOf } from './watch.ts';
import { byKey, shortName, watchesSchema } from './watch-schema.ts';

export const MAX_KEY_THRESHOLDS = 200_000;
export const MAX_LISTED_KEYS = 1000;

/** Words that `takes` gives a meaning of its own, so no band may be called by them. */
const RESERVED_NAMES = ['all', 'rejected', 'episodes'];

const thresholdSchema = z
  .union(
    [
      z.number(),
      z
        .array(z.number())
        .max(MAX_BANDS - 1)
        .refine(isRising, 'Thresholds must rise from left to right'),
    ],
    'Give a number, or a list of rising numbers',
  )
  .describe('A number, or a list of rising numbers');

const keysSchema = byKey(thresholdSchema)
  .refine((keys) => Object.keys(keys).length <= MAX_KEY_THRESHOLDS, `At most ${MAX_KEY_THRESHOLDS} keys`)
  .describe('Thresholds for single keys');
const groupsSchema = byKey(thresholdSchema)
  .refine((groups) => Object.keys(groups).length <= MAX_GROUPS, `At most ${MAX_GROUPS} groups`)
  .describe("Thresholds for the groups of read.group. A key's own come first");
const equalSchema = z.enum(['low', 'high']).describe('Where a value equal to a threshold goes');

const bandName = shortName.refine(
  (name) => !RESERVED_NAMES.includes(name),
  `A band cannot be called ${RESERVED_NAMES.join(', ')}`,
);

export const DEFAULT_BANDS = [['readings'], ['low', 'high'], ['low', 'middle', 'high']];

export const ruleSchema = z
  .strictObject({
    threshold: thresholdSchema.optional(),
    bands: z.array(bandName).optional().describe('The names of the bands, lowest first'),
    equal: equalSchema.default('low'),
    keys: keysSchema.default({}),
    groups: groupsSchema.optional(),
    watch: watchesSchema.optional(),
  })
  .refine(
    ({ threshold, bands = [], keys, groups, watch }) =>
      threshold !== undefined ||
      (watch !== undefined &&
        watchesOf({ watch }).every(({ band }) => band === undefined) &&
        bands.length < 2 &&
        Object.keys({ ...keys, ...groups }).length === 0),
    {
      path: ['threshold'],
      error:
        'Give a number, or a list of rising numbers. Only a rule that has just watches, none on a band, needs none',
      abort: true,
    },
  )
  .transform(({ threshold = [], ...rule }) => ({
    threshold,
    ...rule,
    bands: rule.bands ?? DEFAULT_BANDS[thresholdsOf(threshold).length] ?? [],
  }))
  .superRefine(({ threshold, bands, keys, groups = {}, watch }, context) => {
    const refuse = (path: (string | number)[], message: string) => context.addIssue({ code: 'custom', path, message });
    const count = thresholdsOf(threshold).length;
    if (bands.length !== count + 1) refuse(['bands'], `Name ${count + 1} bands: one more than there are thresholds`);
    if (new Set(bands).size < bands.length) refuse(['bands'], 'Give each band a name of its own');
    for (const [index, { band = [] }] of watchesOf({ watch }).entries()) {
      const path = Array.isArray(watch) ? ['watch', index, 'band'] : ['watch', 'band'];
      const places = [...new Set([band].flat())].map((name) => bands.indexOf(name));
      if (places.includes(-1)) refuse(path, `Choose one of ${bands.join(', ')}`);
      else if (Math.max(...places) - Math.min(...places) >= places.length) refuse(path, 'Choose neighbouring bands');
    }
    for (const [kind, own] of Object.entries({ key: keys, group: groups })) {
      const odd = Object.keys(own).find((name) => thresholdsOf(own[name]!).length !== count);
      if (odd !== undefined)
        refuse([`${kind}s`, odd], `Give this ${kind} as many thresholds as the rule has (${count})`);
    }
  });

/** A pipeline without a rule has no thresholds and one band. */
export type Rule = z.infer<typeof ruleSchema>;

const keyChangesSchema = byKey(thresholdSchema.nullable()).describe(
  "Changes single keys and leaves the others: a key's new thresholds, or null to remove its own",
);
export type KeyChanges = z.infer<typeof keyChangesSchema>;

/** Laid over the current rule: an omitted field keeps its value, a list of watches replaces the list, and `watch: null` removes all. */
export const draftSchema = z.strictObject({
  threshold: thresholdSchema.optional(),
  keys: keysSchema.optional(),
  keyChanges: keyChangesSchema.optional(),
  groups: groupsSchema.optional(),
  groupChanges: keyChangesSchema.optional().describe('As keyChanges, for groups'),
  equal: equalSchema.optional(),
  watch: watchesSchema.nullable().optional(),
});
export type Draft = z.infer<typeof draftSchema>;

export interface Revision extends Rule {
  /** Counts from 1. */
  revision: number;
  /** The id of the change that made it. */
  id: string;
  author: string;
  /** ISO 8601, in UTC. */
  time: string;
  note: string;
}

/** The first position of a partition that a revision judged. */
export interface Cutover {
  partition: number;
  offset: number;
}

/** A revision whose keys are told as a difference, so that its size follows what changed. */
export interface RevisionChange extends Omit<Revision, 'keys'> {
  /** From the revision before. */
  keyChanges: KeyChanges;
  keyCount: number;
}

/** `GET /api/pipelines/NAME/revisions` */
export interface PublishedRevision extends RevisionChange {
  /** Left out where there are more than `MAX_LISTED_KEYS`. */
  keys?: Rule['keys'];
  cutovers: Cutover[];
  /** What it has routed and committed. Null where that is not known, as for a revision of release 0.1.0. */
  totals: Totals | null;
}
