import { formatDate, formatFineClock, UNKNOWN } from '../../shared/format.ts';
import type { Reading } from '../../shared/protocol.ts';
import { useRevisions } from '../connection/use-revisions.ts';
import { BandName, KeyName } from '../controls/labels.tsx';
import { usePipeline } from '../page/pipeline-context.ts';
import { ruleAt } from '../revisions/past-rules.ts';
import { thresholdText } from '../rule/rule-text.ts';
import { originText, RecordText } from './record-text.tsx';
import { onlyWatches, WATCHER_NOTE } from './watcher.ts';

const fullTime = (time: number | null) => (time !== null ? `${formatDate(time)} ${formatFineClock(time)}` : UNKNOWN);

export function RecordDetail({ reading, band }: { reading: Reading; band: number }) {
  const { info } = usePipeline();
  const { source, read, hasProcessFunction } = info;
  const isWatcher = onlyWatches(info);
  const revisions = useRevisions().data ?? [];
  const judge = revisions.find(({ revision }) => revision === reading.revision);
  const own = judge && (ruleAt(revisions, judge.revision).keys.get(reading.key) ?? undefined);
  const threshold = judge && thresholdText(own ?? judge.threshold);
  return (
    <>
      <RecordText record={reading} />
      <dl className="facts">
        <dt>Key</dt>
        <dd>
          <KeyName name={reading.key} />
        </dd>
        <dt>Value</dt>
        <dd>
          {reading.value ?? UNKNOWN} {read.unit}
        </dd>
        <dt>Its own time</dt>
        <dd>{fullTime(reading.time)}</dd>
        <dt>Origin</dt>
        <dd>
          {source.name}, {originText(source.kind, reading)}
        </dd>
        <dt>{isWatcher || hasProcessFunction ? 'Band' : 'Sent to'}</dt>
        <dd>
          <BandName band={band} />
        </dd>
        <dt>{isWatcher ? 'Shown under' : 'Judged by'}</dt>
        <dd>
          revision {reading.revision}
          {threshold && `, with ${own ? "this key's own " : ''}threshold ${threshold}`}
        </dd>
      </dl>
      {isWatcher && <p className="small muted">{WATCHER_NOTE}</p>}
    </>
  );
}
