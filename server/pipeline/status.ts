import type { PipelineConfig } from '../../shared/pipeline.ts';
import { hasEnd } from '../../shared/pipeline-parts.ts';
import type { Revision } from '../../shared/rule.ts';
import type { PipelineState, Problem, Status } from '../../shared/status.ts';
import { Board } from './board.ts';
import type { Crew } from './crew.ts';
import { warningsOf } from './warnings.ts';

interface Condition {
  crew: Crew | undefined;
  rule: Revision | undefined;
  /** What the preparation, or detection, is waiting for. */
  waiting: Problem | undefined;
  failure: Problem | undefined;
}

function stateOf({ crew, failure }: Condition, problem: Problem | null): PipelineState {
  if (problem) return failure ? 'failed' : 'retrying';
  if (!crew?.hasStarted) return 'starting';
  if (crew.board.isFinished) return 'finished';
  return crew.isCatchingUp ? 'catching-up' : 'running';
}

export function statusOf({ source, rule }: PipelineConfig, condition: Condition): Status {
  const { crew, waiting, failure } = condition;
  const board = crew?.board ?? new Board(rule.bands, 0, false);
  const supervisors = crew?.supervisors ?? [];
  const problem = failure ?? waiting ?? supervisors.find(({ problem }) => problem)?.problem ?? null;
  const [first] = board.checkpoints;
  return {
    state: stateOf(condition, problem),
    problem,
    warnings: warningsOf(board.checkpoints),
    counted: crew !== undefined,
    ...board.figures(),
    rate: crew?.live.rate() ?? null,
    progress: hasEnd(source) && first ? (first.end > 0 ? first.position / first.end : 1) : null,
    episodes: condition.rule?.watch ? board.openEpisodes() : null,
    webhooks: supervisors.flatMap(({ webhooks }) => webhooks),
  };
}
