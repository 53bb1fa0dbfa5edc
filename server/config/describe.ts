import { basename } from 'node:path';
import type { PipelineConfig, SinkConfig } from '../../shared/pipeline.ts';
import type { OutputInfo } from '../../shared/status.ts';
import { takesOf } from '../core/takes.ts';

/** Leaves out folders, and the path and credentials of a webhook, which are often its secret. */
function describeSink(sink: SinkConfig): OutputInfo['sinks'][number] {
  if (sink === 'console') return { kind: 'console', name: 'console' };
  if ('kafka' in sink) return { kind: 'kafka', name: sink.kafka };
  if ('file' in sink) return { kind: 'file', name: basename(sink.file) };
  return { kind: 'webhook', name: new URL(sink.webhook).host };
}

/** The outputs as anyone who can open the page may see them. */
export function describeOutputs({ outputs, rule }: PipelineConfig): OutputInfo[] {
  return Object.entries(outputs).map(([name, output]) => ({
    name,
    main: output.main,
    takes: takesOf(output, rule.bands),
    shaped: output.shape !== undefined || output.takes === undefined || [output.takes].flat().includes('episodes'),
    sinks: output.to.map(describeSink),
  }));
}
