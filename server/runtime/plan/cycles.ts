import type { PipelineConfig, SinkConfig, SourceConfig } from '../../../shared/pipeline.ts';
import { SidestreamError } from '../../base/errors.ts';
import { sinksOf } from '../../model/plan.ts';
import { identityOf } from './paths.ts';
import { planOf } from './resolve.ts';

const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\])(?=:)/;

/** What identifies a topic or a file. A topic has an entry for each broker, since one in common means one cluster. */
function identitiesOf(end: SourceConfig | SinkConfig, { brokers = [] }: PipelineConfig): string[] {
  if (end === 'console') return [];
  if ('file' in end) return [identityOf(end.file)];
  if (!('kafka' in end)) return [];
  return brokers.map((broker) => `${end.kafka} at ${broker.toLowerCase().replace(LOOPBACK, 'localhost')}`);
}

/** The pipelines of one cycle, each followed by the one that reads its output. */
function findCycle(configs: PipelineConfig[]): PipelineConfig[] | undefined {
  const readersOf = (writer: PipelineConfig) => {
    const written = new Set(sinksOf(writer).flatMap((sink) => identitiesOf(sink, writer)));
    return configs.filter((reader) => identitiesOf(reader.source, reader).some((source) => written.has(source)));
  };
  const visited = new Set<PipelineConfig>();
  const search = (candidates: PipelineConfig[], trail: PipelineConfig[]): PipelineConfig[] | undefined => {
    for (const config of candidates) {
      if (trail.includes(config)) return trail.slice(trail.indexOf(config));
      if (visited.has(config)) continue;
      visited.add(config);
      const cycle = search(readersOf(config), [...trail, config]);
      if (cycle) return cycle;
    }
    return undefined;
  };
  return search(configs, []);
}

/** Refuses pipelines whose records would come back to where they were read. */
export function refuseCycles(configs: PipelineConfig[]): void {
  const cycle = findCycle(configs);
  if (!cycle) return;
  const sources = cycle.map((config) => planOf(config).traits.name);
  const steps = cycle.map(({ name }, at) => `${name} reads ${sources[at]} and writes ${sources[at + 1] ?? sources[0]}`);
  const message = `Records would go round for ever: ${steps.join('; ')}. Give one of them another output.`;
  throw new SidestreamError('usage', 'pipeline_cycle', message);
}
