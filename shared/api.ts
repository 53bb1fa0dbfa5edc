import { z } from 'zod';
import type { Field } from './read-settings.ts';
import { draftSchema, type Revision } from './rule.ts';
import type { PipelineInfo, Problem, Status, Totals } from './status.ts';

/** `GET /api/pipelines/NAME` */
export interface PipelineReply extends PipelineInfo, Status {
  rule: Revision | null;
}

/** `PUT /api/pipelines/NAME/rule`, which answers with the new `Revision`. */
export const ruleChangeSchema = draftSchema.extend({
  basedOn: z
    .int('Give the number of the revision that you are changing, as in rule.revision')
    .min(1)
    .describe('The revision that this change was made from'),
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'Use up to 64 letters, digits, _ and -')
    .optional()
    .describe('Any unique text. A change that is sent again under its id is made only once'),
  note: z.string().max(500).optional(),
  author: z.string().max(80).optional(),
});
export type RuleChange = z.infer<typeof ruleChangeSchema>;

/** `POST /api/pipelines/NAME/changes/ID/settle`. A change that has not been made by then never will be. */
export interface SettledChange {
  /** The number of the revision that the change made, if it made one. */
  revision: number | null;
}

/** `GET /api/pipelines/NAME/revisions?after=N` */
export const revisionsQuerySchema = z.object({ after: z.coerce.number().int().min(0).default(0) });

/** `GET /api/pipelines/NAME/revisions/totals`: the `totals` of each revision alone, oldest first. */
export interface RevisionTotals {
  totals: (Totals | null)[];
}

export interface FieldChoice {
  /** As a watch's `value` takes it. */
  field: Field;
  label: string;
  /** As an expression names it. */
  expression: string;
  type: 'number' | 'boolean' | 'time' | 'text';
  isComputed: boolean;
}

/** `GET /api/pipelines/NAME/fields` */
export interface FieldList {
  fields: FieldChoice[];
}

/** `POST /sign-in`, by which the page exchanges a token for a cookie. */
export const signInSchema = z.strictObject({ token: z.string() });

const MAX_DEMO_RATE = 1_000_000;

/** `POST /api/pipelines/NAME/demo` */
export const demoActionSchema = z.union(
  [
    z.strictObject({ rate: z.int().min(1).max(MAX_DEMO_RATE).describe('Readings a second') }),
    z.strictObject({ inject: z.enum(['spike', 'bad-record']) }),
  ],
  `Send one of {"rate": 1 to ${MAX_DEMO_RATE}}, {"inject": "spike"} or {"inject": "bad-record"}`,
);
export type DemoAction = z.infer<typeof demoActionSchema>;

export interface ErrorReply {
  error: Problem;
  /** With 409: the revision that came first. */
  rule?: Revision;
  /** With `invalid_rule`: what is wrong, by a setting such as `watch[2].unless`. */
  mistakes?: Record<string, string>;
}

/** `POST outputs/OUTPUT/test`: how each webhook or Alertmanager of the output answered a test message. */
export interface TestReply {
  receivers: {
    kind: string;
    /** Its host. */
    name: string;
    /** Null if it did not answer. */
    status: number | null;
    /** Null if it took the message. */
    failure: string | null;
  }[];
}
