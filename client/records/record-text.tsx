import { formatCount, formatCountOf } from '../../shared/format.ts';
import { MAX_SHOWN_BYTES, type ShownRecord } from '../../shared/protocol.ts';
import type { Cutover } from '../../shared/rule.ts';
import type { PipelineInfo } from '../../shared/status.ts';

type SourceKind = PipelineInfo['source']['kind'];

/** What a position is called in each kind of source. */
export const POSITIONS: Record<SourceKind, string> = { kafka: 'offset', file: 'byte', generator: 'step' };

export const originText = (kind: SourceKind, { partition, offset }: Cutover) =>
  `${kind === 'kafka' ? `partition ${partition}, ` : ''}${POSITIONS[kind]} ${formatCount(offset)}`;

export function RecordText({ record: { text, size } }: { record: ShownRecord }) {
  return (
    <pre>
      {text || <span className="muted">(nothing)</span>}
      {size > MAX_SHOWN_BYTES && <span className="muted"> … ({formatCountOf(size, 'byte')} in all)</span>}
    </pre>
  );
}
