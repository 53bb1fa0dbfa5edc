// Apart from the schema of `read`, so that a worker need not load zod.

/** As `key`: the Kafka record's own key. */
export const KAFKA_KEY = 'kafka:key';

export const DEFAULT_ZONE = 'UTC';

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
] as const;
