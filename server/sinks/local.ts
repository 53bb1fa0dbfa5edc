import type { PipelineConfig } from '../../shared/pipeline.ts';
import { fileSinksOf, sinksOf } from '../../shared/pipeline-parts.ts';
import type { Sink, SinkState } from '../core/sink.ts';
import { ConsoleSink } from './console.ts';

/**
 * One sink for each file, and one for the console. `saved` is undefined on a fresh start. The caller must flush and
 * commit once before the first write: until then, no file that exists is changed.
 */
export async function openLocalSinks(config: PipelineConfig, saved: SinkState | undefined): Promise<Sink[]> {
  const sinks: Sink[] = sinksOf(config).includes('console') ? [new ConsoleSink(config)] : [];
  if (fileSinksOf(config).length === 0) return sinks;
  try {
    // Only now, since the lock's native library would slow the start of every worker.
    const [{ FileSink }, { fileStatesIn }] = await Promise.all([import('./file.ts'), import('./file-states.ts')]);
    const { named } = await fileStatesIn(saved, config);
    for (const sink of fileSinksOf(config)) sinks.push(await FileSink.open(sink, config, named.get(sink.file), !saved));
  } catch (error) {
    await Promise.all(sinks.map((sink) => sink.close()));
    throw error;
  }
  return sinks;
}
