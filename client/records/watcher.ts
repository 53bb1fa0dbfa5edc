import type { PipelineInfo } from '../../shared/status.ts';

export const onlyWatches = ({ outputs }: PipelineInfo) => outputs.every(({ sinks }) => sinks.length === 0);

export const WATCHER_NOTE =
  'This pipeline only watches, and has sent nothing anywhere. At each start it reads earlier readings again under the rule then in force, which may not be the one that they arrived under.';
