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
  'wrong_width',
  'not_utf8',
  'value_in_doubt',
  'late',
] as const;
