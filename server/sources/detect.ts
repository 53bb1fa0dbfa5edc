import type { PipelineConfig } from '../../shared/pipeline.ts';
import { connectionOf, sinksOf } from '../../shared/pipeline-parts.ts';
import type { Problem } from '../../shared/status.ts';
import type { Detection } from '../formats/detect.ts';

/**
 * Completes a pipeline's `read` from its source. Undefined while the source holds nothing that can be read; if that is
 * a topic with messages in it, `explain` is told why.
 */
export async function detectSource(
  config: PipelineConfig,
  explain?: (doubt: Problem) => void,
): Promise<Detection | undefined> {
  const { source, read, rule } = config;
  const needsValue = rule.bands.length > 1;
  if ('generator' in source) {
    const { GENERATOR_READ } = await import('./generator.ts');
    return { read: { ...GENERATOR_READ[source.generator], ...read }, settled: true };
  }
  if ('file' in source) return (await import('./file.ts')).detectFile(source.file, read, needsValue, source.follow);
  const startsAtFirst = config.from ? config.from === 'earliest' : sinksOf(config).length > 0;
  const [{ sampleTopic }, { detect }] = await Promise.all([
    import('./kafka-sample.ts'),
    import('../formats/detect.ts'),
  ]);
  return detect(
    await sampleTopic(connectionOf(config), source.kafka, startsAtFirst),
    read,
    needsValue,
    ({ code, message }) =>
      explain?.({ code, message: `No message of ${source.kafka} is a reading so far. ${message}` }),
  );
}
