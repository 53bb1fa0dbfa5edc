// Apart from the schema of `read`, so that a worker need not load zod.

/** As `key`: the Kafka record's own key. */
export const KAFKA_KEY = 'kafka:key';

export const DEFAULT_ZONE = 'UTC';
