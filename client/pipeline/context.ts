import { createContext, use } from 'react';
import type { PipelineInfo } from '../../shared/status.ts';
import type { LiveStore } from '../connection/live-store.ts';
import type { LiveRule } from '../connection/own-keys.ts';
import type { KeyColours } from '../theme/colours.ts';

/** A revision is only known to be `stored` until the server has read what was committed. */
export type RuleState = 'in force' | 'requested' | 'stored';

/** Pipeline state that most components need. It seldom changes. */
export interface PipelineContextValue {
  store: LiveStore;
  info: PipelineInfo;
  /** The newest revision, which is only requested until `inForce` reaches it. */
  rule: LiveRule;
  /** The group whose readings and thresholds the page shows, or null for all readings and the shared thresholds. */
  group: string | null;
  ruleState: RuleState;
  inForce: number;
  /** False until the server knows what was committed, `inForce` included. */
  isCounted: boolean;
  /** Whether the page reaches the server, and the server the source. */
  isUp: boolean;
  /** Whether this page has the right to make changes. */
  canEdit: boolean;
  /** Whether that includes the rule, which its file may have locked. */
  canApply: boolean;
  /** Whether it may edit, and a change could reach the pipeline now. */
  canChange: boolean;
  /** Whether the source can be read again for a window now. */
  isReadable: boolean;
  /** A pipeline without a rule may pass on readings that hold no number. */
  lacksValues: boolean;
  /** False for a file without times, whose readings have only row numbers. */
  isTimed: boolean;
  keyColours: KeyColours;
}

export const PipelineContext = createContext<PipelineContextValue | null>(null);
export const usePipeline = () => use(PipelineContext)!;
