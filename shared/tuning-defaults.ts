// Apart from the schemas, so that the page can use these without loading zod.
export const DEFAULT_FALSE_ALARMS = 5;
export const DEFAULT_ALARMS_PER_DAY = 1;
export const MAX_INCIDENT_NOTE = 500;
