import type { PipelineInfo } from '../../shared/status.ts';

export const onlyWatches = ({ outputs }: PipelineInfo) => outputs.every(({ sinks }) => sinks.length === 0);

export const WATCHER_NOTE =
  'This pipeline only watches, and has sent nothing anywhere. Each start shows earlier readings under the rule then in force, whichever applied when they arrived.';
