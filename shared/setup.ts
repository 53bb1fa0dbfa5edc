import { z } from 'zod';
import { nameSchema } from './pipeline.ts';
import { type Candidate, type ReadSettings, type RejectReason, readSchema } from './read.ts';
import type { PipelineState, Problem } from './status.ts';
import type { Distribution } from './window.ts';

// These schemas are all that a page can say about a new pipeline. They have no place for a path, a module, a webhook,
// a registry or a broker.

export const isInternalTopic = (topic: string) => topic.startsWith('__') || topic.startsWith('sidestream.');

const topic = nameSchema.refine((name) => !isInternalTopic(name), 'This topic is internal. Choose another');

const sourceSchema = z.union(
  [z.strictObject({ topic }), z.strictObject({ upload: z.uuid() })],
  'Give a topic that is not internal, or the id of an upload',
);
export type SetupSource = z.infer<typeof sourceSchema>;

/** `GET /api/setup`. This and all below need the right to edit. */
export interface Setup {
  /** Empty when no cluster is configured. */
  brokers: string[];
  maxUploadBytes: number;
  stored: StoredPipeline[];
}

export interface StoredPipeline {
  name: string;
  state: PipelineState | 'stopped';
  /** Why it is not running as it should. */
  problem: string | null;
}

/** `POST /api/setup/sample` */
export const sampleRequestSchema = z.strictObject({
  source: sourceSchema,
  read: readSchema.omit({ registry: true }).default({}).describe('What is left out is detected'),
});
export type SampleRequest = z.infer<typeof sampleRequestSchema>;

export interface SampleRecord {
  text: string;
  key: string;
  time: number | null;
  value: number | null;
  reason: RejectReason | null;
}

export interface Sample extends Omit<Distribution, 'covered'> {
  read: ReadSettings;
  candidates: Candidate[];
  notes: string[];
  /** What must be settled before a pipeline can be made. */
  problem: Problem | null;
  /** The first few of the sample, and the first that was rejected. */
  records: SampleRecord[];
  in: number;
  rejected: number;
  /** Whether the sample is all of the source. Otherwise it is a file's first records, or a topic's newest. */
  isWhole: boolean;
}

/** `POST /api/setup/pipelines` */
export const newPipelineSchema = sampleRequestSchema.extend({
  name: nameSchema,
  threshold: z.number(),
  speed: z
    .number()
    .positive()
    .optional()
    .describe("Replay an upload this many times as fast as the readings' own time"),
  topics: z.strictObject({ high: topic, low: topic }).optional().describe('Without these, the pipeline only watches'),
});
export type NewPipeline = z.infer<typeof newPipelineSchema>;
