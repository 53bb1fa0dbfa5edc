import { z } from 'zod';
import { brokersSchema, saslSchema, tlsSchema } from './connection.ts';
import { expressionSchema, readSchema } from './read.ts';
import { ruleSchema } from './rule.ts';

const LEGAL_NAME = 'Use letters, digits, dots, _ and -';
export const topicSchema = z.string().regex(/^(?!\.\.?$)[\w.-]{1,249}$/, LEGAL_NAME);
const path = z
  .string()
  .min(1)
  .regex(/(?<![/\\])$/, 'This is a folder. Name a file');

export const nameSchema = z.string().regex(/^(?!\.\.?$)[\w.-]{1,200}$/, LEGAL_NAME);

export const sourceSchema = z.union(
  [
    z.strictObject({ kafka: topicSchema.describe('The topic to read') }),
    z.strictObject({
      file: path,
      follow: z.boolean().optional().describe('Keep reading as the file grows'),
      speed: z.number().positive().optional().describe("Replay this many times as fast as the readings' own time"),
    }),
    z.strictObject({
      generator: z.enum(['sensors', 'stocks', 'plant']),
      count: z.int().positive().optional().describe('Stop after this many readings'),
      rate: z.number().positive().optional().describe('Readings a second'),
      seed: z.int().optional(),
    }),
  ],
  'Write one of { kafka: TOPIC }, { file: PATH } or { generator: sensors }',
);
export type SourceConfig = z.infer<typeof sourceSchema>;
export type GeneratorConfig = Extract<SourceConfig, { generator: string }>;

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** They describe the connection or the body's length. */
const OWN_HEADERS = /^(connection|content-length|expect|host|keep-alive|transfer-encoding|upgrade)$/i;

const address = z.url({ protocol: /^https?$/, error: 'Write a URL that begins with http:// or https://' });
const headers = z
  .record(
    z
      .string()
      .regex(HEADER_NAME, 'This is no name of a header. Write NAME: VALUE')
      .refine((name) => !OWN_HEADERS.test(name), 'Sidestream sets this header itself. Remove it'),
    z.string().regex(/^[\t -~]*$/, 'A header holds one line of ASCII. Check for a line break at its end'),
  )
  .optional()
  .describe('Sent with each request, and never shown');

const sinkSchema = z.union(
  [
    z.literal('console'),
    z.strictObject({ kafka: topicSchema }),
    z.strictObject({
      file: path,
      mode: z.enum(['append', 'overwrite']).default('append').describe('overwrite empties the file on a fresh start'),
      reasons: z.boolean().optional().describe('Write each rejected record as JSON, with its reason and origin'),
    }),
    z.strictObject({ webhook: address.describe('Receives the events of episodes'), headers }),
    z.strictObject({ alertmanager: address.describe('The Alertmanager that is told of open alarms'), headers }),
  ],
  'Write one of console, { kafka: TOPIC }, { file: PATH }, { webhook: URL } or { alertmanager: URL }',
);
export type SinkConfig = z.infer<typeof sinkSchema>;
export type FileSinkConfig = Extract<SinkConfig, { file: string }>;
export type ReceiverConfig = Extract<SinkConfig, { webhook: string } | { alertmanager: string }>;

const outputSchema = z.strictObject({
  takes: z
    .union([z.string(), z.array(z.string()).min(1)], 'Give a band, rejected, a list of those, all, or episodes')
    .optional()
    .describe('A band, rejected, a list of those, all, or episodes. Leave it out to be fed by the process function'),
  where: expressionSchema.optional().describe('Of what it takes, only what satisfies this expression'),
  main: z.boolean().default(false).describe('Whether this is the main output; the others are side outputs'),
  shape: z
    .union([z.string(), z.record(z.string(), z.json())], 'Give a text template in quotes, or a map of JSON fields')
    .optional()
    .describe('A text template, or a map of JSON fields'),
  to: z.array(sinkSchema).default([]).describe('Where the records are written'),
});
export type OutputConfig = z.infer<typeof outputSchema>;

export const pipelineSchema = z.strictObject({
  name: nameSchema.describe('What positions and the rule are saved under'),
  brokers: brokersSchema.optional(),
  tls: z.union([z.literal(true), tlsSchema], 'Write true, or a map with ca, cert and key').optional(),
  sasl: saslSchema.optional(),
  source: sourceSchema,
  read: readSchema.default({}),
  rule: ruleSchema.prefault({ threshold: [] }),
  locked: z.boolean().optional().describe('Only this file can change the rule. Previews stay open'),
  process: path.optional().describe('A module whose default export is a process function'),
  outputs: z.record(nameSchema, outputSchema).default({}),
  workers: z.int().min(1).max(64).optional(),
  from: z.enum(['earliest', 'latest']).optional().describe('Where to start when no position is saved'),
});
export type PipelineInput = z.input<typeof pipelineSchema>;

/** Checked and complete: paths are absolute, and the default output for rejected records is in `outputs`. */
export type PipelineConfig = z.infer<typeof pipelineSchema>;
