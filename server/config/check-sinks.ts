import type { PipelineConfig, SinkConfig } from '../../shared/pipeline.ts';
import { isFileSink, isKafkaSink } from '../../shared/pipeline-parts.ts';
import type { Mistake, SettingPath } from './mistakes.ts';
import { identityOf, inputFilesOf, inspect } from './paths.ts';

function placedSinks({ outputs }: PipelineConfig): { sink: SinkConfig; output: string; path: SettingPath }[] {
  return Object.entries(outputs).flatMap(([output, { to }]) =>
    to.map((sink, index) => ({ sink, output, path: ['outputs', output, 'to', index] })),
  );
}

/** Paths that cannot be what their setting needs. A missing source is left to the source, which may wait for it. */
export function* pathMistakes(config: PipelineConfig): Generator<Mistake> {
  const read = inputFilesOf(config).map((input) => ({ ...input, isWritten: false }));
  const written = placedSinks(config).flatMap(({ sink, path }) =>
    isFileSink(sink) ? [{ path, file: sink.file, isWritten: true }] : [],
  );
  for (const { path, file, isWritten } of [...read, ...written]) {
    const found = inspect(file);
    if (typeof found === 'string') {
      yield { path, message: `This path cannot be reached (${found}). Check its folders and their permissions` };
    } else if (found?.isDirectory()) {
      yield { path, message: 'This is a folder. Name a file' };
    } else if (isWritten && found && !found.isFile()) {
      yield {
        path,
        message: 'This is a device or a pipe, which cannot be written exactly once. Name a file, or use console',
      };
    } else if (!isWritten && !found && path[0] !== 'source') {
      yield { path, message: 'There is no such file. A path in a pipeline file is relative to that file' };
    }
  }
}

/** Sinks that would feed the pipeline its own output, destroy its input, or contradict each other. */
export function* sinkMistakes(config: PipelineConfig): Generator<Mistake> {
  const { source } = config;
  const inputs = new Map(inputFilesOf(config).map(({ path, file }) => [identityOf(file), path.join('.')]));
  const modes = new Map<string, string>();
  const seen = new Set<string>();

  for (const { sink, output, path } of placedSinks(config)) {
    const destination = JSON.stringify([output, isFileSink(sink) ? sink.file : sink]);
    if (seen.has(destination)) yield { path, message: 'The output has this sink already. Remove one of the two' };
    seen.add(destination);

    if (isKafkaSink(sink) && 'kafka' in source && sink.kafka === source.kafka) {
      yield { path, message: 'This topic is the source, so records would go round for ever. Write to another topic' };
    }
    if (!isFileSink(sink)) continue;
    const input = inputs.get(identityOf(sink.file))?.replace('source.file', 'the source');
    if (input) yield { path, message: `This file is ${input}, which the pipeline reads. Write to another file` };
    if ((modes.get(sink.file) ?? sink.mode) !== sink.mode) {
      yield { path, message: 'This file is both appended to and overwritten. Give it one mode everywhere' };
    }
    modes.set(sink.file, sink.mode);
  }
}
