import type { Revision } from '../../shared/rule.ts';
import type { AlarmCounts, PipelineState, Problem, Status } from '../../shared/status.ts';
import type { Plan } from '../model/plan.ts';
import { CommittedProgress } from './committed-progress.ts';
import { throttled, warningsOf } from './warnings.ts';
import type { WorkerPool } from './worker-pool.ts';

interface StatusParts {
  pool: WorkerPool | undefined;
  rule: Revision | undefined;
  alarms: AlarmCounts | null;
  incidentsVersion?: number;
  /** What the preparation, or detection, is waiting for. */
  waiting: Problem | undefined;
  failure: Problem | undefined;
  /** Those of this instance alone. */
  warnings?: Problem[];
}

function stateOf({ pool, failure }: StatusParts, problem: Problem | null): PipelineState {
  if (problem) return failure ? 'failed' : 'retrying';
  if (!pool?.hasStarted) return 'starting';
  if (pool.committed.isFinished) return 'finished';
  return pool.isCatchingUp ? 'catching-up' : 'running';
}

export function statusOf({ traits, rule }: Plan, parts: StatusParts): Status {
  const { pool, waiting, failure } = parts;
  const committed = pool?.committed ?? new CommittedProgress(rule.bands, 0, false);
  const supervisors = pool?.supervisors ?? [];
  const problem = failure ?? waiting ?? supervisors.find(({ problem }) => problem)?.problem ?? null;
  const throttledApis = supervisors.flatMap((supervisor) => supervisor.throttledApis);
  const quotas = throttledApis.length > 0 ? [throttled(throttledApis)] : [];
  const [first] = committed.checkpoints;
  return {
    state: stateOf(parts, problem),
    problem,
    warnings: [...warningsOf(committed.checkpoints), ...(parts.warnings ?? []), ...quotas],
    counted: pool !== undefined,
    ...committed.figures(),
    sourceVersion: pool?.committed.sourceVersion ?? '',
    rate: pool?.live.rate() ?? null,
    progress: traits.isFinite && first ? (first.end > 0 ? first.position / first.end : 1) : null,
    episodes: parts.rule?.watch ? committed.openEpisodes() : null,
    alarms: parts.alarms,
    incidentsVersion: parts.incidentsVersion ?? 0,
    webhooks: pool?.notifier.statuses() ?? [],
  };
}
