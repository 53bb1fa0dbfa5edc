import { dirname, join } from 'node:path';
import type { OutputConfig, PipelineConfig, SinkConfig } from '../../../shared/pipeline.ts';
import type { Mistake } from '../../base/mistakes.ts';
import { sinkConnectorOf } from '../../connectors/index.ts';
import { isFileSink, isKafkaSink, isWebhookSink, sinksOf } from '../../model/plan.ts';
import { shapeMistakes } from '../../worker/shape/shape.ts';
import { suggest } from './schema-mistakes.ts';

function* takesMistakes({ takes }: OutputConfig, { rule, process }: PipelineConfig): Generator<Mistake> {
  if (takes === undefined) {
    if (!process) yield { path: [], message: `Say what this output takes, such as takes: ${rule.bands.at(-1)}` };
    return;
  }
  const choices = [...rule.bands, 'rejected', 'all', 'episodes'];
  const names = [takes].flat();
  for (const [index, name] of names.entries()) {
    const path = Array.isArray(takes) ? ['takes', index] : ['takes'];
    if (!choices.includes(name)) yield { path, message: `The rule has no such band. ${suggest(name, choices)}` };
    if (name === 'episodes' && names.length > 1) yield { path, message: 'Give episodes an output of their own' };
  }
}

function* outputMistakes(name: string, output: OutputConfig, config: PipelineConfig): Generator<Mistake> {
  yield* takesMistakes(output, config);
  const takesOnly = (word: string) => [output.takes].flat().every((taken) => taken === word);

  if (name === 'rejected' && !takesOnly('rejected')) {
    yield { path: [], message: 'This name is kept for rejected records. Write takes: rejected, or choose another' };
  }
  for (const [index, sink] of output.to.entries()) {
    if (isWebhookSink(sink) && !takesOnly('episodes')) {
      yield { path: ['to', index], message: 'A webhook receives only episodes. Write takes: episodes' };
    }
  }

  if (output.shape === undefined) return;
  const path = ['shape'];
  if (output.takes === undefined) {
    yield { path, message: 'The process function shapes what it emits. Give its tag a format, and remove this' };
  } else if (takesOnly('episodes')) {
    yield { path, message: 'The events of episodes have a fixed shape. Remove this' };
  } else if (takesOnly('rejected')) {
    yield { path, message: 'Rejected records have no fields to shape. Remove this' };
  } else {
    yield* shapeMistakes(output.shape, path);
  }
}

/** What is wrong with the outputs, apart from where they are written. */
export function* outputsMistakes(config: PipelineConfig): Generator<Mistake> {
  const outputs = Object.entries(config.outputs);
  for (const [name, output] of outputs) {
    for (const { path, message } of outputMistakes(name, output, config)) {
      yield { path: ['outputs', name, ...path], message };
    }
  }
  const [main, ...others] = outputs.filter(([, output]) => output.main).map(([name]) => name);
  for (const name of others) {
    yield { path: ['outputs', name, 'main'], message: `Only one output can be main, and ${main} is. Remove this` };
  }
}

const isDurable = (sink: SinkConfig) => !isWebhookSink(sink) && sinkConnectorOf(sink).traits.keepsRecords;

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
