import { z } from 'zod';
import { draftSchema, type Revision } from './rule.ts';
import type { PipelineInfo, Problem, Status } from './status.ts';

/** `GET /api/pipelines/NAME` */
export interface PipelineReply extends PipelineInfo, Status {
  rule: Revision | null;
}

/** `PUT /api/pipelines/NAME/rule`, which answers with the new `Revision`. */
export const ruleChangeSchema = draftSchema.extend({
  basedOn: z.int().min(1).describe('The revision that this change was made from'),
  note: z.string().max(500).optional(),
  author: z.string().max(80).optional(),
});
export type RuleChange = z.infer<typeof ruleChangeSchema>;

export interface ErrorReply {
  error: Problem;
  /** With 409: the revision that came first. */
  rule?: Revision;
}
