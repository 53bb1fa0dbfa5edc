// What applies when a setting is left out. Apart from the schemas, so that a worker need not load zod.

/** As `key`: the Kafka record's own key. */
export const KAFKA_KEY = 'kafka:key';

export const DEFAULT_ZONE = 'UTC';

export const DEFAULT_WINDOW_READINGS = 100_000;

/** The most fields that make one key or one time. */
export const MAX_JOINED_FIELDS = 6;

export const MAX_EXPRESSION_LENGTH = 2000;
export const MAX_GROUPS = 1000;
