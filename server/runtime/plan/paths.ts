import { createHash } from 'node:crypto';
import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { PipelineConfig, SinkConfig } from '../../../shared/pipeline.ts';
import type { Mistake, SettingPath } from '../../base/errors.ts';
import { sinkConnectorOf, sourceConnectorOf } from '../../connectors/index.ts';
import { isFileSink, isKafkaSink, sinksOf } from '../../model/plan.ts';

/** The same for all paths that lead to one file, through links of either kind, whether or not it exists yet. */
export function identityOf(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  if (stats) return `${stats.dev}:${stats.ino}`;
  const folder = dirname(path);
  const isDanglingLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isDanglingLink) return identityOf(resolve(realpathSync(folder), readlinkSync(path)));
  return folder === path ? path : join(identityOf(folder), basename(path));
}

/** What is at a path: undefined if nothing is, or the code of the error that hides it. */
function statOrCode(path: string): Stats | string | undefined {
  try {
    return statSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' ? undefined : code;
  }
}

/** The files that a pipeline reads, each with the setting that names it. */
function inputFilesOf({
  source,
  process,
  tls,
  sasl,
  read: { registry },
}: PipelineConfig): { path: SettingPath; file: string }[] {
  const { ca, cert, key } = typeof tls === 'object' ? tls : {};
  const files = {
    'source.file': 'file' in source ? source.file : undefined,
    process,
    'tls.ca': ca,
    'tls.cert': cert,
    'tls.key': key,
    'sasl.tokenFile': sasl && 'tokenFile' in sasl ? sasl.tokenFile : undefined,
    'read.registry.tls.ca': registry?.tls?.ca,
    'read.registry.tls.cert': registry?.tls?.cert,
    'read.registry.tls.key': registry?.tls?.key,
    'read.registry.tokenFile': registry?.tokenFile,
  };
  return Object.entries(files).flatMap(([setting, file]) => (file ? [{ path: setting.split('.'), file }] : []));
}

export function makePathsAbsolute(config: PipelineConfig, folder: string): void {
  const absolute = (path: string) => (path.startsWith('file://') ? fileURLToPath(path) : resolve(folder, path));
  const { source, tls, sasl, read } = config;
  const resolveIn = (settings: unknown, { paths = [] }: { paths?: string[] }) => {
    const named = settings as Record<string, string>;
    for (const name of paths) named[name] &&= absolute(named[name]);
  };
  resolveIn(source, sourceConnectorOf(source));
  for (const sink of sinksOf(config)) resolveIn(sink, sinkConnectorOf(sink));
  if (config.process) config.process = absolute(config.process);
  if (sasl && 'tokenFile' in sasl) sasl.tokenFile = absolute(sasl.tokenFile);
  if (read.registry?.tokenFile) read.registry.tokenFile = absolute(read.registry.tokenFile);
  for (const files of [tls, read.registry?.tls]) {
    if (typeof files === 'object') resolveIn(files, { paths: ['ca', 'cert', 'key'] });
  }
}

/** Gives each file that is written one spelling, so that outputs which share a file have the same path. */
export function unifySinkPaths(config: PipelineConfig): void {
  const spellings = new Map<string, string>();
  for (const sink of sinksOf(config).filter(isFileSink)) {
    const identity = identityOf(sink.file);
    sink.file = spellings.get(identity) ?? sink.file;
    spellings.set(identity, sink.file);
  }
}

/** The name of a pipeline that is called after a file. Where a name cannot have its letters, a digest stands for them. */
export function nameOfFile(path: string): string {
  const { name } = parse(path);
  const legal = name.replace(/[^\w.-]+/g, '-').slice(0, 200);
  if (/[a-z]/i.test(legal) || (/\d/.test(legal) && !/\p{L}/u.test(name))) return legal;
  return `file-${createHash('sha1').update(name.normalize()).digest('hex').slice(0, 8)}`;
}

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
    const found = statOrCode(file);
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
