import { z } from 'zod';
import { DEFAULT_ZONE, KAFKA_KEY, MAX_JOINED_FIELDS } from './read-defaults.ts';
import type { REJECT_REASONS } from './reject-reasons.ts';

const field = z.union(
  [z.string().min(1), z.int().min(1)],
  'Give a column name, a column number from 1, or a dotted path',
);
export type Field = z.infer<typeof field>;

export const FORMATS = ['csv', 'json', 'influx', 'avro', 'protobuf'] as const;
export type Format = (typeof FORMATS)[number];

export const TIME_UNITS = ['s', 'ms', 'us', 'ns', 'excel'] as const;

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const registrySchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: 'Write the address with http:// or https://' }),
  username: z.string().optional(),
  password: z.string().optional(),
});
export type RegistrySettings = z.infer<typeof registrySchema>;

/** How to find readings in a source. What is left out is detected. */
export const readSchema = z.strictObject({
  format: z.enum(FORMATS).optional(),
  value: field.optional().describe('The number that the rule judges'),
  key: z
    .union([field, z.array(field).min(2).max(MAX_JOINED_FIELDS)], 'Give a field, or a list of fields')
    .nullable()
    .optional()
    .describe(
      `What a reading is about: a field, or several that are joined with /; ${KAFKA_KEY} for the Kafka key; null for none`,
    ),
  time: z
    .union([field, z.array(field).min(2).max(MAX_JOINED_FIELDS)], 'Give a field, or a list of fields')
    .nullable()
    .optional()
    .describe('When a reading was taken: a field, a date and a clock, or year, month, day and so on; null for none'),
  unit: z.string().max(20).optional().describe('Shown beside values'),

  encoding: z
    .string()
    .min(1)
    .optional()
    .describe("A file's encoding, such as windows-1252, where it is guessed wrongly"),
  delimiter: z
    .string()
    .regex(/^[\t !#-,/:-@\\^|~]$/, 'Give one character, such as a comma, a semicolon, a tab or a bar')
    .optional()
    .describe('What separates the cells of CSV'),
  aligned: z.boolean().optional().describe('Columns are aligned with spaces, so a run of blanks is one separator'),
  header: z.boolean().optional().describe('Whether a CSV file has a row of column names'),
  skip: z.int().min(0).optional().describe('Rows of titles at the top of a CSV file, not counting blank ones'),
  columns: z.array(z.string()).optional().describe('Names for the columns of CSV that has no header'),
  width: z
    .union(
      [z.int().min(1), z.string().regex(/^(?:[1-9]\d*\+|any)$/)],
      'Give a number of cells such as 3, or 3+, or any',
    )
    .optional()
    .describe('The number of cells in a row of CSV that has no header; 3+ if text may follow the third; or any'),
  rows: z.string().min(1).optional().describe('The path of an array of readings inside each record'),
  registry: registrySchema.optional().describe('The schema registry for Avro and Protobuf'),

  decimal: z.enum(['.', ',']).optional().describe('The decimal mark of numbers written as text'),
  valueUnit: z.string().min(1).max(20).optional().describe('The unit written with each value; another is rejected'),
  missing: z
    .array(z.union([z.number(), z.string()]))
    .optional()
    .describe('Values that stand for no reading, such as -200'),
  scale: z.int().min(0).max(100).optional().describe('The value is a Kafka Connect decimal with this many places'),

  zone: z
    .string()
    .refine(isZone, 'Give a time zone such as UTC or Europe/Berlin')
    .optional()
    .describe(`The zone of times that carry no offset; ${DEFAULT_ZONE} by default`),
  repeatedHour: z.enum(['first', 'ordered']).optional().describe('How to read the hour that a clock shows twice'),
  dateOrder: z
    .enum(['dmy', 'mdy', 'ymd'])
    .optional()
    .describe('Whether 03/04/24 starts with the day, the month or the year'),
  timeFormat: z.string().min(1).optional().describe("How times are written, in Luxon's tokens, such as yyyyMMdd:HHmm"),
  timeUnit: z.enum(TIME_UNITS).optional().describe('The unit of times that are numbers; by default told by their size'),
});
export type ReadSettings = z.infer<typeof readSchema>;

/** What the data does not prove, with every answer that would work. */
export interface Question {
  code: string;
  /** A question about the key or the time stops only a pipeline that depends on them. */
  about: 'layout' | 'value' | 'key' | 'time';
  /** Whole sentences, without flags. */
  cause: string;
  /** Each is laid over the given settings. With none, the input is refused. */
  choices: { read: ReadSettings; example?: string }[];
}

/** A field that was seen in sample records, with what it could serve as. */
export interface Candidate {
  field: Field;
  label: string;
  /** A few of its different values. */
  examples: string[];
  isNumber: boolean;
  isTime: boolean;
}

export type RejectReason = (typeof REJECT_REASONS)[number];
