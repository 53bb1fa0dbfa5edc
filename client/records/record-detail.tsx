import { formatCountOf, formatRow, UNKNOWN } from '../../shared/format.ts';
import { MAX_SHOWN_BYTES, type Reading, type ShownRecord } from '../../shared/protocol.ts';
import { usePipeline } from '../pipeline/context.ts';
import { BandName, groupText, KeyName, originText } from '../pipeline/labels.tsx';
import { onlyWatches } from '../pipeline/output-text.ts';
import { ruleAt } from '../revisions/past-rules.ts';
import { useRevisions } from '../revisions/use-revisions.ts';
import { thresholdText } from '../rule/rule-text.ts';
import { ownThresholds, type Settings } from '../rule/settings.ts';
import { useZone } from '../zone/use-zone.ts';

const WATCHER_NOTE =
  'This pipeline only watches, and has sent nothing anywhere. At each start it reads earlier readings again under the rule then in force, which may not be the one that they arrived under.';

/** The thresholds that held for a reading, and whose they were. */
function judgeText(rule: Settings, { key, group = '' }: Reading): string {
  const ofKey = ownThresholds(rule, { part: 'key', key });
  const ofGroup = ownThresholds(rule, { part: 'group', group });
  const whose = ofKey ? "this key's own " : ofGroup ? "this group's own " : '';
  return `${whose}threshold ${thresholdText(ofKey ?? ofGroup ?? rule.threshold)}`;
}

interface Props {
  reading: Reading;
  band: number;
  /** Where the readings carry no time. */
  row?: number;
}

export function RecordDetail({ reading, band, row }: Props) {
  const { info } = usePipeline();
  const zone = useZone();
  const { source, read, hasProcessFunction } = info;
  const isWatcher = onlyWatches(info);
  const revisions = useRevisions().data ?? [];
  const applied = revisions.find(({ revision }) => revision === reading.revision);
  return (
    <>
      <RecordText record={reading} />
      <dl className="facts">
        <dt>Key</dt>
        <dd>
          <KeyName name={reading.key} />
        </dd>
        {info.group && (
          <>
            <dt>Group</dt>
            <dd>
              <bdi>{groupText(reading.group ?? '')}</bdi>
            </dd>
          </>
        )}
        <dt>Value</dt>
        <dd>
          {reading.value ?? UNKNOWN} {read.unit}
        </dd>
        <dt>Its own time</dt>
        <dd>{reading.time === null ? UNKNOWN : `${zone.fineDateTime(reading.time)} ${zone.name}`}</dd>
        <dt>Origin</dt>
        <dd>
          {source.name}, {row === undefined ? originText(source, reading) : formatRow(row)}
        </dd>
        <dt>{isWatcher || hasProcessFunction ? 'Band' : 'Sent to'}</dt>
        <dd>
          <BandName band={band} />
        </dd>
        <dt>{isWatcher ? 'Shown under' : 'Judged by'}</dt>
        <dd>
          revision {reading.revision}
          {applied && `, with ${judgeText(ruleAt(revisions, applied.revision), reading)}`}
        </dd>
      </dl>
      {isWatcher && <p className="small muted">{WATCHER_NOTE}</p>}
    </>
  );
}

export function RecordText({ record: { text, size } }: { record: Pick<ShownRecord, 'text' | 'size'> }) {
  return (
    <pre>
      {text || <span className="muted">(nothing)</span>}
      {size > MAX_SHOWN_BYTES && <span className="muted"> … ({formatCountOf(size, 'byte')} in all)</span>}
    </pre>
  );
}
