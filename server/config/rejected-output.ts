import { dirname, join } from 'node:path';
import type { PipelineConfig, SinkConfig } from '../../shared/pipeline.ts';
import { isFileSink, isKafkaSink, sinksOf } from '../../shared/pipeline-parts.ts';

const isDurable = (sink: SinkConfig) => isFileSink(sink) || isKafkaSink(sink);

function defaultSink(config: PipelineConfig): SinkConfig | undefined {
  const sinks = sinksOf(config);
  if (sinks.some(isKafkaSink)) return { kafka: `${config.name}.rejected` };
  const files = sinks.filter(isFileSink);
  if (!files[0]) return undefined;
  // Rejected records are kept for as long as any record that they came with.
  const mode = files.some((file) => file.mode === 'append') ? 'append' : 'overwrite';
  return { file: join(dirname(files[0].file), `${config.name}.rejected.jsonl`), mode, reasons: true };
}

/**
 * Where readings are kept, rejected records are too. An output that takes `all` does not count as their place: among
 * the readings nobody would find them.
 */
export function addRejectedOutput(config: PipelineConfig): void {
  const { outputs } = config;
  if (Object.values(outputs).some(({ takes, to }) => [takes].flat().includes('rejected') && to.some(isDurable))) return;
  const sink = defaultSink(config);
  if (!sink) return;
  outputs.rejected ??= { takes: 'rejected', main: false, to: [] };
  outputs.rejected.to.push(sink);
}
