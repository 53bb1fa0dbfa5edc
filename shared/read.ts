import { z } from 'zod';

const field = z.union(
  [z.string().min(1), z.int().min(1)],
  'Give a column name, a column number from 1, or a dotted path',
);

/** How to find readings in a source. What is left out is detected. */
export const readSchema = z.strictObject({
  format: z.enum(['csv', 'json']).optional(),
  value: field.optional().describe('The number that the rule judges'),
  key: field.nullable().optional().describe('What a reading is about; null for none'),
  time: field.nullable().optional().describe('When a reading was taken; null for none'),
  unit: z.string().max(20).optional().describe('Shown beside values'),
});
export type ReadSettings = z.infer<typeof readSchema>;

/** Why a record could not be routed. */
export const REJECT_REASONS = [
  'tombstone',
  'empty',
  'header',
  'malformed',
  'value_missing',
  'value_not_a_number',
  'too_large',
  'too_deep',
  'unknown_schema',
  'damaged_batch',
  'process_failed',
] as const;
export type RejectReason = (typeof REJECT_REASONS)[number];
