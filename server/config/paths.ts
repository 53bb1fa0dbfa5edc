import { createHash } from 'node:crypto';
import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { PipelineConfig } from '../../shared/pipeline.ts';
import { isFileSink, sinksOf } from '../../shared/pipeline-parts.ts';
import type { SettingPath } from './mistakes.ts';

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
export function inspect(path: string): Stats | string | undefined {
  try {
    return statSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOENT' ? undefined : code;
  }
}

/** The files that a pipeline reads, each with the setting that names it. */
export function inputFilesOf({ source, process, tls, sasl }: PipelineConfig): { path: SettingPath; file: string }[] {
  const { ca, cert, key } = typeof tls === 'object' ? tls : {};
  const files = {
    'source.file': 'file' in source ? source.file : undefined,
    process,
    'tls.ca': ca,
    'tls.cert': cert,
    'tls.key': key,
    'sasl.tokenFile': sasl && 'tokenFile' in sasl ? sasl.tokenFile : undefined,
  };
  return Object.entries(files).flatMap(([setting, file]) => (file ? [{ path: setting.split('.'), file }] : []));
}

export function makePathsAbsolute(config: PipelineConfig, folder: string): void {
  const absolute = (path: string) => (path.startsWith('file://') ? fileURLToPath(path) : resolve(folder, path));
  const { source, tls, sasl } = config;
  if ('file' in source) source.file = absolute(source.file);
  if (config.process) config.process = absolute(config.process);
  if (sasl && 'tokenFile' in sasl) sasl.tokenFile = absolute(sasl.tokenFile);
  for (const part of ['ca', 'cert', 'key'] as const) {
    if (typeof tls === 'object' && tls[part]) tls[part] = absolute(tls[part]);
  }
  for (const sink of sinksOf(config).filter(isFileSink)) sink.file = absolute(sink.file);
}

/** Gives each file that is written one spelling, so that outputs which share it are known to. */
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
