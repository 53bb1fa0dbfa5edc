import { formatCount } from '../../shared/format.ts';
import type { Cutover } from '../../shared/rule.ts';
import type { PipelineInfo } from '../../shared/status.ts';

type SourceKind = PipelineInfo['source']['kind'];

interface SourceTraits {
  label: string;
  /** What a record's position is called. */
  position: string;
  /** Whether partitions, workers and lag are shown. */
  isPartitioned?: boolean;
  /** Its readings are made up, so no real consumer depends on the rule. */
  isSynthetic?: boolean;
}

export const SOURCE_KINDS: Record<SourceKind, SourceTraits> = {
  kafka: { label: 'Kafka topic', position: 'offset', isPartitioned: true },
  file: { label: 'File', position: 'byte' },
  generator: { label: 'Generated', position: 'step', isSynthetic: true },
};

export function originText(kind: SourceKind, { partition, offset }: Cutover): string {
  const { position, isPartitioned } = SOURCE_KINDS[kind];
  return `${isPartitioned ? `partition ${partition}, ` : ''}${position} ${formatCount(offset)}`;
}
