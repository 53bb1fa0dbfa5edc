// What applies when a setting is left out. Apart from the schemas, so that a worker need not load zod.

/** As `key`: the Kafka record's own key. */
export const KAFKA_KEY = 'kafka:key';

export const DEFAULT_ZONE = 'UTC';

export const DEFAULT_WINDOW_READINGS = 100_000;

/** The most fields that make one key or one time. */
export const MAX_JOINED_FIELDS = 6;

export const COMPUTED_NAME = /^\p{L}[\p{L}\p{N}_]{0,59}$/u;
export const COMPUTED_NAME_ADVICE = 'Use up to 60 letters, digits and _, and begin with a letter';

export const MAX_EXPRESSION_LENGTH = 2000;
export const MAX_GROUPS = 1000;
