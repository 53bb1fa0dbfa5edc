import { z } from 'zod';
import { tlsSchema } from './connection.ts';
import { DURATION, DURATION_ADVICE } from './duration.ts';
import { COMPUTED_NAME, COMPUTED_NAME_ADVICE, MAX_EXPRESSION_LENGTH, MAX_JOINED_FIELDS } from './read-defaults.ts';
import {
  type Field,
  plainText,
  type ReadSettings,
  SETTING_ENTRIES,
  type Setting,
  type SettingKind,
  type SettingName,
} from './read-settings.ts';
import type { REJECT_REASONS } from './reject-reasons.ts';

export type Format = NonNullable<ReadSettings['format']>;

export const fieldSchema = z.union(
  [z.string().min(1), z.int().min(1)],
  'Give a column name, a column number from 1, or a dotted path',
);

export const expressionSchema = z
  .string('Give an expression as text, in quotes')
  .max(MAX_EXPRESSION_LENGTH, `An expression has at most ${MAX_EXPRESSION_LENGTH} characters`);

export const durationSchema = z.string(DURATION_ADVICE).regex(DURATION, DURATION_ADVICE);

/** Not as a pattern, which would go into the JSON Schema, where not every editor knows Unicode classes. */
const computedName = z.string().refine((name) => COMPUTED_NAME.test(name), COMPUTED_NAME_ADVICE);

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const cloudId = z
  .string()
  .regex(/^[!-~]+$/, 'Give some text in plain ASCII, with no spaces')
  .optional();

const SCHEMAS: Record<SettingKind, (setting: Setting) => z.ZodType> = {
  choice: ({ choices = {} }) => z.enum(Object.keys(choices)),
  boolean: () => z.boolean(),
  text: ({ max }) => (max === undefined ? z.string().min(1) : z.string().max(max)),
  count: ({ max }) => (max === undefined ? z.int().min(0) : z.int().min(0).max(max)),
  field: () => fieldSchema,
  fields: () =>
    z
      .union([fieldSchema, z.array(fieldSchema).min(2).max(MAX_JOINED_FIELDS)], 'Give a field, or a list of fields')
      .nullable(),
  names: () => z.array(z.string()),
  standIns: () => z.array(z.union([z.number(), z.string()])),
  delimiter: () =>
    z.string().regex(/^[\t !#-,/:-@\\^|~]$/, 'Give one character, such as a comma, a semicolon, a tab or a bar'),
  width: () =>
    z.union(
      [z.int().min(1), z.string().regex(/^(?:[1-9]\d*\+|any)$/)],
      'Give a number of cells such as 3, or 3+, or any',
    ),
  zone: () => z.string().refine(isZone, 'Give a time zone such as UTC or Europe/Berlin'),
  expressions: () => z.record(computedName, expressionSchema),
  duration: () => durationSchema,
  registry: () =>
    z
      .strictObject({
        url: z.url({ protocol: /^https?$/, error: 'Write the address with http:// or https://' }),
        username: z.string().optional(),
        password: z.string().optional(),
        token: z.string().optional().describe('A bearer token'),
        tokenFile: z.string().optional().describe('A file with a bearer token, read again for each request'),
        logicalCluster: cloudId.describe("With a token for Confluent Cloud: the registry's id, such as lsrc-1"),
        identityPoolId: cloudId.describe('With a token for Confluent Cloud: the identity pool, such as pool-2'),
        tls: tlsSchema.optional(),
      })
      .refine(
        ({ username, token, tokenFile }) => [username, token, tokenFile].filter(Boolean).length < 2,
        'Give only one login: a user name, a token or a token file',
      )
      .refine(
        ({ tls }) => !tls?.cert === !tls?.key,
        'A client certificate needs both cert and key. Give both or neither',
      )
      .refine(({ url, tls }) => !tls || /^https:/i.test(url), 'With TLS settings, write the address with https://'),
};

const schemaOf = (setting: Setting) =>
  SCHEMAS[setting.kind](setting)
    .optional()
    .describe(plainText(`${setting.about}. When left out: ${setting.leftOut}`));

type Shape = { [Name in SettingName]: z.ZodOptional<z.ZodType<ReadSettings[Name], ReadSettings[Name]>> };

export const readSchema = z.strictObject(
  Object.fromEntries(SETTING_ENTRIES.map(([name, setting]) => [name, schemaOf(setting)])) as Shape,
);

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
