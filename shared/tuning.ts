// Incidents, and the queries that hold watches against them. All are under `/api/pipelines/NAME/`.
import { z } from 'zod';
import { fieldSchema } from './read.ts';
import { areShortEnough, MAX_INCIDENT_NOTE, MAX_INCIDENTS } from './tuning-defaults.ts';
import { type Watch, watchSchema } from './watch-schema.ts';
import { type Coverage, draftQuerySchema, windowSchema } from './window.ts';

export const MAX_LISTED_FALSE_ALARMS = 500;

const incidentSchema = z
  .strictObject({
    from: z.number().describe('Epoch milliseconds, or a row number where the readings carry no time'),
    to: z.number().describe('As from, and included'),
    key: z.string().optional().describe('Without it, an alarm of any key catches the incident'),
    note: z.string().max(MAX_INCIDENT_NOTE).optional(),
  })
  .refine(({ from, to }) => from <= to, { path: ['to'], message: 'Give a time that is not before from' });
/** A time when something really was wrong. */
export type Incident = z.infer<typeof incidentSchema>;

/** `GET` and `PUT incidents` */
export const incidentsSchema = z
  .array(incidentSchema, 'Give a list of incidents, each with from and to')
  .max(MAX_INCIDENTS, `Give at most ${MAX_INCIDENTS} incidents`)
  .refine(areShortEnough, 'The keys and notes are too long. Shorten them');

/** `PATCH incidents`. Incidents with the same times and key are one. */
export const incidentChangesSchema = z.strictObject({
  add: incidentsSchema.optional(),
  remove: incidentsSchema.optional(),
});
export type IncidentChanges = z.infer<typeof incidentChangesSchema>;

/** The query string of `POST incidents/read`. */
export const incidentFileSchema = z.strictObject({ series: z.string().optional() });

const incidents = incidentsSchema.optional().describe('In place of the saved ones');

/** `POST score`. The rest of a draft matters to a watch that names a band. */
export const scoreSchema = draftQuerySchema.extend({ watch: watchSchema, incidents });
export interface Figures {
  alarms: number;
  caught: number;
  missed: number;
  falseAlarms: number;
  /** The median, from the start of a caught incident to its first alarm. Null if none is caught. */
  delayMs: number | null;
}
export interface Score extends Figures {
  /** Those in the window, earliest first, each with the time of its first alarm. */
  incidents: (Incident & { caughtAt: number | null })[];
  /** The incidents that are not in the window, and so are neither caught nor missed. */
  outside: number;
  /** The first `MAX_LISTED_FALSE_ALARMS`. */
  falseAlarmRows: { key: string; at: number }[];
  covered: Coverage;
}

/** `POST suggest` */
export const suggestSchema = windowSchema
  .extend({
    value: fieldSchema.optional().describe("The field to watch, if it is not the pipeline's value"),
    direction: z.enum(['above', 'below']).optional().describe('Without it, both are searched'),
    incidents,
    falseAlarms: z.int().min(0).optional().describe('The most that the recommended watch may raise in the window'),
    alarmsPerDay: z.number().min(0).optional().describe('The same for each day of the window'),
  })
  .refine(({ falseAlarms, alarmsPerDay }) => falseAlarms === undefined || alarmsPerDay === undefined, {
    path: ['alarmsPerDay'],
    message: 'Give this or falseAlarms, not both',
  });
export type SuggestRequest = z.infer<typeof suggestSchema>;
export interface Suggestion {
  /** The first is recommended, and has at most `allowed` false alarms. */
  candidates: (Figures & { watch: Watch })[];
  /** How many of the incidents the recommended watch caught when the search was not told of them. */
  leftOut: { caught: number; of: number };
  /** False if no threshold tells the incidents from the other readings. Null without incidents. */
  separates: boolean | null;
  /** What to make of it, in words. */
  message: string;
  allowed: number;
  outside: number;
  covered: Coverage;
}
