import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isWholeFile } from '../../shared/pipeline-parts.ts';
import type { Progress } from '../core/checkpoint.ts';
import { SidestreamError } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { Extent } from '../core/source.ts';
import { openSource } from '../sources/open.ts';
import type { Job, RuleLog } from '../state/rule-log.ts';
import { commitPointOf } from '../state/store.ts';
import { openCommitPoint } from './commit-point.ts';
import { DetectingReader } from './detecting-reader.ts';
import { adoptGivenRule } from './given-rule.ts';
import type { RunOptions } from './handle.ts';
import { settleJob } from './job.ts';
import { ReadSettler } from './read-settler.ts';

/** All that must be agreed before a worker can start. */
export interface Prepared {
  ruleLog: RuleLog;
  settler: ReadSettler;
  job: Job;
  progress: Progress;
  /** What has been committed by now. */
  readProgress(): Promise<Progress>;
  partitions: number;
}

async function extentsOf(config: PipelineConfig, settler: ReadSettler): Promise<Extent[]> {
  // A topic's partitions are known without reading it, and it may still be empty.
  const detection = 'kafka' in config.source ? { read: config.read } : await settler.detect();
  if (!detection) {
    if (isWholeFile(config.source))
      throw new SidestreamError('usage', 'no_readings', 'The file holds no readings. Check its path, and --format.');
    throw new SidestreamError(
      'transient',
      'no_readings',
      'The file holds no readings yet. They will be read as soon as they are written.',
    );
  }
  const unused = 'kafka' in config.source ? new DetectingReader(() => settler.detect()) : undefined;
  const { source } = await openSource(config, detection.read, unused);
  return source.extents().finally(() => source.close());
}

export async function prepare(
  config: PipelineConfig,
  options: RunOptions & { folder: string },
  log: Log,
  signal: AbortSignal,
): Promise<Prepared> {
  const kind = commitPointOf(config);
  const settler = new ReadSettler(config, log);
  const extents = await extentsOf(config, settler);
  const partitions = extents.length;
  const commitPoint = await openCommitPoint(config, options.folder, partitions, signal);
  const { ruleLog } = commitPoint;
  try {
    // A name is saved only for a pipeline that can be read, so that adding the missing --value is no mismatch.
    if (!ruleLog.job || options.reset) await settler.detect();
    const { job, progress } = await settleJob(config, options, commitPoint, extents, log);
    if (kind !== 'none') settler.ruleLog = ruleLog;
    await settler.detect();
    await adoptGivenRule(ruleLog, config.rule, undefined);
    if (kind === 'kafka') await (await import('./kafka-setup.ts')).createSinkTopics(config, partitions);
    return { ruleLog, settler, job, progress, readProgress: () => commitPoint.progress(job), partitions };
  } catch (error) {
    await ruleLog.close();
    throw error;
  }
}
