import { z } from 'zod';
import { ruleChangeSchema } from './api.ts';
import { nameSchema } from './pipeline.ts';
import { type Candidate, type Question, type RejectReason, readSchema } from './read.ts';
import { MAX_GROUPS } from './read-defaults.ts';
import type { ReadSettings } from './read-settings.ts';
import { draftSchema } from './rule.ts';
import type { Problem, StoredPipeline } from './status.ts';
import type { Distribution, GroupList } from './window.ts';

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

/** `GET /api/setup/pipelines/NAME` */
export interface StoredFiles {
  name: string;
  /** As it is stored. */
  yaml: string;
  /** The same for another machine, where it reads the file `upload` beside it. */
  portableYaml: string;
  /** What the uploaded file was called, if the pipeline reads one. */
  upload: string | null;
}

const choiceShape = {
  resume: z.boolean().optional().describe('Go on from what is saved under the name'),
  reset: z.boolean().optional().describe('Forget what is saved under the name, and start afresh'),
};
const hasOneChoice = ({ resume, reset }: { resume?: boolean; reset?: boolean }) => !(resume && reset);
const ONE_CHOICE = 'Give resume or reset, not both';

/** `POST /api/setup/pipelines/NAME/start` */
export const startChoiceSchema = z.strictObject(choiceShape).refine(hasOneChoice, ONE_CHOICE);
export type StartChoice = z.infer<typeof startChoiceSchema>;

/** `DELETE /api/setup/pipelines/NAME?id=ID` */
export const removalQuerySchema = z.object({ id: z.string().optional() });

/** Expressions are any text here. They are checked with the pipeline, so that a sample can list their mistakes. */
const settingsSchema = z.strictObject({
  source: sourceSchema,
  read: readSchema
    .omit({ registry: true })
    .extend({ compute: z.record(z.string(), z.string()).optional().describe('Further fields by name') })
    .default({})
    .describe('What is left out is detected'),
  where: z
    .strictObject({ high: z.string().optional(), low: z.string().optional() })
    .optional()
    .describe('The condition that a reading must satisfy to be written to each of the topics'),
});

/** `POST /api/setup/sample` */
export const sampleRequestSchema = settingsSchema.extend({
  ownGroups: z.array(z.string()).max(MAX_GROUPS).optional().describe('The groups that have their own threshold'),
  group: z.string().optional().describe('The group that `part` is about. Otherwise it is about all but ownGroups'),
});
export type SampleRequest = z.infer<typeof sampleRequestSchema>;

export interface SampleRecord {
  /** Only with `read.group`. */
  group?: string;
  text: string;
  key: string;
  time: number | null;
  value: number | null;
  reason: RejectReason | null;
}

/** How some of a source's records were understood. */
export interface SampleSummary {
  /** The first few of the sample, and the first that was rejected. */
  records: SampleRecord[];
  in: number;
  rejected: number;
  /** How many different keys the readings have. */
  keys: number;
  /** The readings whose time field cannot be read. */
  untimed: number;
  /** The earliest time and the latest. */
  span: { from: number; to: number } | null;
  /** Whether the sample is all of the source. Otherwise it is a file's first records, or a topic's newest. */
  isWhole: boolean;
}

/** The readings that one threshold would judge. */
export interface SamplePart extends Omit<Distribution, 'covered'> {
  /** Null for those of all groups that have no threshold of their own. */
  group: string | null;
  count: number;
}

export interface Sample extends SampleSummary, Omit<Distribution, 'covered'> {
  /** This and `part` come only with `read.group`. */
  groups?: Omit<GroupList, 'covered'>;
  part?: SamplePart;
  /** What is wrong with expressions, by their place in the request, such as `read.compute.total` or `where.high`. */
  mistakes: Record<string, string>;
  /** Doubts that do not stop a start, such as about those of `ownGroups` that the sample never shows. */
  warnings: string[];
  read: ReadSettings;
  candidates: Candidate[];
  notes: string[];
  /** The form starts no pipeline while one that is required is open. */
  questions: (Question & { isRequired: boolean })[];
  /** What must be settled first, before a pipeline can be made. It may be one of the questions, and then has its code. */
  problem: Problem | null;
}

/** `POST /api/setup/pipelines` */
export const newPipelineSchema = settingsSchema
  .extend({
    id: ruleChangeSchema.shape.id.describe(
      'Any unique text. A pipeline that is sent again under its id is made only once',
    ),
    name: nameSchema,
    threshold: z.number(),
    groups: draftSchema.shape.groups,
    speed: z
      .number()
      .positive()
      .optional()
      .describe("Replay an upload this many times as fast as the readings' own time"),
    topics: z.strictObject({ high: topic, low: topic }).optional().describe('Without these, the pipeline only watches'),
    fileName: z.string().max(255).optional().describe("What the user's own copy of an upload is called"),
    ...choiceShape,
  })
  .refine(hasOneChoice, ONE_CHOICE)
  .refine(({ where, topics }) => topics || !where, { path: ['where'], error: 'Give topics too, or leave this out' });
export type NewPipeline = z.infer<typeof newPipelineSchema>;
