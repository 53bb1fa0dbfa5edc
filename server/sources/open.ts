import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf, isFileSink, sinksOf } from '../../shared/pipeline-parts.ts';
import type { ReadSettings } from '../../shared/read.ts';
import type { Reader, Source } from '../core/source.ts';
import { createReader } from '../formats/reader.ts';

/** `topicReader` stands in for a topic's reader while its format is still being detected. */
export async function openSource(
  config: PipelineConfig,
  read: ReadSettings,
  topicReader?: Reader,
): Promise<{ source: Source; reader: Reader }> {
  const { source } = config;
  if ('file' in source) {
    const sinks = sinksOf(config)
      .filter(isFileSink)
      .map(({ file }) => file);
    return (await import('./file.ts')).openFile({ ...source, sinks }, read);
  }
  const reader = topicReader ?? (await createReader(read));
  if ('generator' in source) return { source: (await import('./generator.ts')).openGenerator(source, reader), reader };
  const { KafkaSource } = await import('./kafka.ts');
  return { source: new KafkaSource(connectionOf(config), source.kafka, reader), reader };
}
