// Apart from the schemas, so that the page and the workers can use these without loading zod.
export const DEFAULT_FALSE_ALARMS = 5;
export const DEFAULT_ALARMS_PER_DAY = 1;
export const MAX_INCIDENT_NOTE = 500;
export const MAX_INCIDENTS = 1000;
/** All of them are one line of the rule log. */
const MAX_INCIDENTS_TEXT = 200_000;

export const areShortEnough = (incidents: unknown[]) => JSON.stringify(incidents).length <= MAX_INCIDENTS_TEXT;
