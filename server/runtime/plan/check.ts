import { type PipelineConfig, pipelineSchema } from '../../../shared/pipeline.ts';
import { SidestreamError } from '../../base/errors.ts';
import { InvalidSettings, type Mistake, refuseAny } from '../../base/mistakes.ts';
import { isFileSink, isKafkaSink, sinksOf } from '../../model/plan.ts';
import { refuseCycles } from './cycles.ts';
import { completeConnection } from './environment.ts';
import { addRejectedOutput, outputsMistakes } from './outputs.ts';
import { identityOf, makePathsAbsolute, pathMistakes, sinkMistakes, unifySinkPaths } from './paths.ts';
import { schemaMistakes, wordIssue } from './schema-mistakes.ts';

function* settingMistakes({ source, tls }: PipelineConfig): Generator<Mistake> {
  if ('file' in source && source.follow && source.speed) {
    yield { path: ['source', 'speed'], message: 'A file is either followed or replayed. Remove follow or speed' };
  }
  if (typeof tls === 'object' && !tls.cert !== !tls.key) {
    yield { path: ['tls'], message: 'A client certificate needs both cert and key. Give both or neither' };
  }
}

/**
 * Checks a pipeline from a file, flags or code, and completes it. Relative paths start at `folder`. Checking the
 * result again changes nothing.
 */
export function checkPipeline(input: unknown, folder: string): PipelineConfig {
  const { data: config, error } = pipelineSchema.safeParse(input, { error: wordIssue });
  if (!config) throw new InvalidSettings(schemaMistakes(error.issues));
  makePathsAbsolute(config, folder);
  refuseAny([...settingMistakes(config), ...outputsMistakes(config)]);
  addRejectedOutput(config);
  refuseAny([...pathMistakes(config)]);
  unifySinkPaths(config);
  refuseAny([...sinkMistakes(config)]);
  if ('kafka' in config.source || sinksOf(config).some(isKafkaSink)) completeConnection(config);
  return config;
}

/** Refuses pipelines that cannot share a process. */
export function checkTogether(configs: PipelineConfig[]): void {
  const names = new Set<string>();
  const writers = new Map<string, string>();
  for (const config of configs) {
    const { name } = config;
    // Names become folders, and some file systems ignore case.
    if (names.has(name.toLowerCase())) {
      throw new SidestreamError(
        'usage',
        'name_taken',
        `Two pipelines are called ${name}. Give each a name of its own.`,
      );
    }
    names.add(name.toLowerCase());
    for (const { file } of sinksOf(config).filter(isFileSink)) {
      const identity = identityOf(file);
      const writer = writers.get(identity) ?? name;
      if (writer !== name) {
        const message = `The pipelines ${writer} and ${name} both write ${file}. Give each a file of its own.`;
        throw new SidestreamError('usage', 'file_shared', message);
      }
      writers.set(identity, name);
    }
  }
  refuseCycles(configs);
}
