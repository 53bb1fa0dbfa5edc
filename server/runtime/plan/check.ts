import { EVENT_FIELDS, MESSAGE_FIELDS } from '../../../shared/episode-event.ts';
import { type OutputConfig, type PipelineConfig, pipelineSchema, type SinkConfig } from '../../../shared/pipeline.ts';
import { InvalidSettings, type Mistake, refuseAny, SidestreamError } from '../../base/errors.ts';
import { suggest } from '../../base/nearest.ts';
import { sinkConnectorOf } from '../../connectors/index.ts';
import { Formulas, mayHold } from '../../model/formulas.ts';
import { hasOnlyReceivers, isFileSink, isKafkaSink, isReceiver, sinksOf, takesOf } from '../../model/plan.ts';
import { ruleMistakes } from '../../model/rule-mistakes.ts';
import { fieldsIn, shapeMistakes } from '../../model/template.ts';
import { refuseCycles } from './cycles.ts';
import { completeConnection } from './environment.ts';
import { identityOf, makePathsAbsolute, pathMistakes, sinkMistakes, unifySinkPaths } from './paths.ts';
import { schemaMistakes, wordIssue } from './schema-mistakes.ts';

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

function* eventShapeMistakes(output: OutputConfig): Generator<Mistake> {
  const path = ['shape'];
  if (output.to.some((sink) => isReceiver(sink) && 'alertmanager' in sink))
    return yield { path, message: 'Alertmanager takes alarms in its own shape. Give it an output without one' };
  const mistakes = [...shapeMistakes(output.shape, path)];
  if (mistakes.length > 0) return yield* mistakes;
  const known: string[] = [...EVENT_FIELDS, ...MESSAGE_FIELDS];
  for (const field of new Set(fieldsIn(output.shape!))) {
    if (!known.includes(field)) yield { path, message: `An event has no field ${field}. ${suggest(field, known)}` };
    else if (MESSAGE_FIELDS.some((name) => name === field) && !hasOnlyReceivers(output))
      yield { path, message: `Only the messages of webhooks have {${field}}. Give them an output of their own` };
  }
}

function* outputMistakes(name: string, output: OutputConfig, config: PipelineConfig): Generator<Mistake> {
  yield* takesMistakes(output, config);
  const takesOnly = (word: string) => [output.takes].flat().every((taken) => taken === word);

  if (name === 'rejected' && !takesOnly('rejected')) {
    yield { path: [], message: 'This name is kept for rejected records. Write takes: rejected, or choose another' };
  }
  for (const [index, sink] of output.to.entries()) {
    if (isReceiver(sink) && !takesOnly('episodes')) {
      const receiver = 'webhook' in sink ? 'A webhook' : 'Alertmanager';
      yield { path: ['to', index], message: `${receiver} receives only episodes. Write takes: episodes` };
    }
  }

  if (output.where !== undefined && (name === 'rejected' || output.takes === undefined)) {
    const message =
      name === 'rejected'
        ? 'This output keeps all rejected records. Give the condition an output of its own'
        : 'A condition chooses among what an output takes. Say what it takes';
    yield { path: ['where'], message };
  }
  if (output.shape === undefined) return;
  const path = ['shape'];
  if (output.takes === undefined) {
    yield { path, message: 'The process function shapes what it emits. Give its tag a format, and remove this' };
  } else if (takesOnly('episodes')) {
    yield* eventShapeMistakes(output);
  } else if (takesOnly('rejected')) {
    yield { path, message: 'Rejected records have no fields to shape. Remove this' };
  } else {
    yield* shapeMistakes(output.shape, path);
  }
}

/** What is wrong with the outputs, apart from where they are written. */
function* outputsMistakes(config: PipelineConfig): Generator<Mistake> {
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

/** Conditions that nothing which their outputs take can meet. */
function* conditionMistakes(config: PipelineConfig): Generator<Mistake> {
  const { read, rule, process } = config;
  const { conditions } = new Formulas(config);
  const lacking: Record<string, string | false> = {
    late: read.late === undefined && 'No record is late without read.late. Give it, such as late: 5m',
    process_failed: !process && 'No record is rejected as process_failed without a process function',
  };
  for (const [index, [name, output]] of Object.entries(config.outputs).entries()) {
    const condition = conditions[index];
    if (!condition || condition.isOnEvents) continue;
    const causes = new Set<string>();
    const mayBeMetIn = (taken: string) =>
      mayHold(condition.expression, ({ kind }, text) => {
        const ofReason = taken === 'rejected' ? lacking[text] : 'Only rejected records have a reason';
        const cause =
          kind === 'reason'
            ? ofReason
            : kind === 'band' && text !== taken && `What it takes as ${taken} is not in the band ${text}`;
        if (cause) causes.add(cause);
        return !cause;
      });
    if (takesOf(output, rule.bands).some(mayBeMetIn)) continue;
    yield {
      path: ['outputs', name, 'where'],
      message: ['Nothing that this output takes can meet this', ...causes].join('. '),
    };
  }
}

const keepsRecords = (sink: SinkConfig) => sinkConnectorOf(sink).traits.keepsRecords;

/**
 * Where readings are kept, rejected records are too. An output that takes `all` does not count as their place: among
 * the readings nobody would find them.
 */
function addRejectedOutput(config: PipelineConfig): void {
  const { outputs } = config;
  const keepsAll = ({ takes, where, to }: OutputConfig) =>
    [takes].flat().includes('rejected') && where === undefined && to.some(keepsRecords);
  if (Object.values(outputs).some(keepsAll)) return;
  const keepers = sinksOf(config).filter(keepsRecords).map(sinkConnectorOf);
  // A sink that is in the commit's transaction comes first, as it leaves the pipeline shareable.
  const sink = (keepers.find(({ traits }) => traits.isTransactional) ?? keepers[0])?.forRejected?.(config);
  if (!sink) return;
  outputs.rejected ??= { takes: 'rejected', main: false, to: [] };
  outputs.rejected.to.push(sink);
}

function* settingMistakes({ source, tls, read, rule }: PipelineConfig): Generator<Mistake> {
  yield* ruleMistakes(read, rule);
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
  refuseAny([...settingMistakes(config), ...outputsMistakes(config), ...new Formulas(config).mistakes]);
  refuseAny([...conditionMistakes(config)]);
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
      const message = `Two pipelines are called ${name}. Give each a name of its own.`;
      throw new SidestreamError('usage', 'name_taken', message);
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
