import './outputs.css';
import { formatCount } from '../../shared/format.ts';
import { ownValue } from '../../shared/own-value.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { useStatus } from '../connection/use-live.ts';
import { Button } from '../controls/buttons.tsx';
import { useShowDetail } from '../pipeline/detail.ts';
import { roleText, sinksText } from '../pipeline/output-text.ts';
import { EmittedChart } from './emitted-chart.tsx';
import { newestRecordsOf } from './newest-records.ts';
import { TestMessage } from './test-message.tsx';

const SHOWN_COUNT = 3;

/** Each output with its newest records. What no output takes is told too. */
export function Outputs({ store, canEdit }: { store: LiveStore; canEdit: boolean }) {
  const show = useShowDetail();
  const { written, counted, noOutput, totals } = useStatus(store);
  const { info, rule, newest } = store.view;
  const countText = (count = 0) => formatCount(counted ? count : null);
  return (
    <>
      <p className="muted">
        The main output is the one that the pipeline is for. Side outputs get the other records, so that none is dropped
        unseen. Counts are since the pipeline's start.
      </p>
      {info.outputs
        .toSorted((a, b) => +b.main - +a.main)
        .map((output) => {
          const records = newestRecordsOf(output, newest, rule?.bands ?? []).slice(0, SHOWN_COUNT);
          return (
            <article key={output.name} className="output" aria-label={output.name}>
              <div className="row">
                <h3 className="clipped">{output.name}</h3>
                <span className="pill muted">{roleText(output)}</span>
                <b className="number pushed">{countText(ownValue(written, output.name))}</b>
              </div>
              <p className="muted">
                {output.takes.join(', ') || 'process function'} → {sinksText([output]) || 'this page only'}
              </p>
              {output.where !== undefined && (
                <p className="muted">
                  where <code>{output.where}</code>
                </p>
              )}
              <pre className={records.length ? undefined : 'muted'}>
                {records.map((text) => text.replaceAll(/\s*\n\s*/g, ' ')).join('\n') || 'No recent records.'}
              </pre>
              {output.takes.length === 0 && info.read.value !== null && (
                <EmittedChart store={store} output={output.name} />
              )}
              {canEdit && <TestMessage pipeline={info.name} output={output} />}
            </article>
          );
        })}
      {noOutput !== undefined && (
        <article className="output" aria-label="No output">
          <div className="row">
            <h3 className="clipped">No output</h3>
            <b className="number pushed">{countText(noOutput)}</b>
          </div>
          <p className="muted">
            These readings count in their bands, but no output takes them. They stay in the source.
          </p>
        </article>
      )}
      <div>
        <Button onClick={() => show({ kind: 'rejected' })}>Rejected records: {countText(totals.rejected)}</Button>
      </div>
      <h3>Source</h3>
    </>
  );
}
