import { z } from 'zod';
import { topicSchema } from './pipeline.ts';
import type { Problem } from './status.ts';
import { draftQuerySchema } from './window.ts';

/** `POST /api/pipelines/NAME/corrections`, which answers with a `CorrectionStatus`. */
export const correctionRequestSchema = draftQuerySchema.omit({ partial: true }).extend({
  topic: topicSchema.describe('Gets each record that the draft sends to another band than it was sent to'),
  basedOn: z.int().min(1).optional().describe('The revision to lay the draft over, if not the newest'),
  acceptLoss: z.boolean().optional().describe('Correct what is left, where the source has lost some of the window'),
});
export type CorrectionRequest = z.infer<typeof correctionRequestSchema>;

/** `POST /api/pipelines/NAME/corrections/ID/resume` */
export const resumeSchema = correctionRequestSchema.pick({ acceptLoss: true });

/** `GET /api/pipelines/NAME/corrections/ID`. Counts only what was committed. */
export interface CorrectionStatus {
  id: string;
  state: 'running' | 'finished' | 'failed';
  /** The readings that have been compared, of `readings` in all. */
  read: number;
  readings: number;
  written: number;
  topic: string;
  /** That of its window, if it was asked for by revision. */
  revision: number | null;
  /** The revision that the draft was laid over. */
  basedOn: number;
  /** Why it has failed, or why it is trying again. */
  problem: Problem | null;
}

/** `GET /api/pipelines/NAME/corrections` */
export interface CorrectionList {
  /** Oldest first. */
  corrections: CorrectionStatus[];
}
