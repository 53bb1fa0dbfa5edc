import './rejected.css';
import { formatCount, formatCountOf } from '../../shared/format.ts';
import type { PipelineInfo } from '../../shared/status.ts';
import type { RejectedPage } from '../../shared/window.ts';
import { Button } from '../controls/buttons.tsx';
import { Failure } from '../controls/notice.tsx';
import { Pager } from '../controls/pager.tsx';
import { originText } from '../pipeline/labels.tsx';
import { RecordText } from '../records/record-detail.tsx';
import { DownloadButton, pinnedWindow } from '../window/download-button.tsx';
import type { WindowAnswer } from '../window/use-window.ts';
import { ReadSoFar } from '../window/window-note.tsx';

interface Props {
  info: PipelineInfo;
  answer: WindowAnswer<RejectedPage>;
  /** How many the pipeline had rejected when the list was asked for. */
  counted: number;
  paging: { skip: number; take: number };
  onSkip(skip: number): void;
  /** Given once more have been rejected since. */
  onRefresh?(): void;
}

/** Every rejected record that the source still holds, a page at a time. */
export function RejectedList({ info, answer, counted, paging, onSkip, onRefresh }: Props) {
  const { data: page, error, progress, isCurrent } = answer;
  return (
    <section className="stack" aria-label="All rejected records">
      <div className="row compact">
        <h3>{page ? formatCountOf(page.total, 'record') : 'Records'}, newest first</h3>
        <DownloadButton
          info={info}
          subject="rejected"
          path="readings.csv"
          window={pinnedWindow(answer)}
          details={{ band: 'rejected' }}
          count={page?.total}
          recount={({ rejected }) => rejected}
        />
        {onRefresh && <Button onClick={onRefresh}>Refresh</Button>}
        {page && <Pager {...paging} total={page.total} onSkip={onSkip} />}
      </div>
      <Failure message={error} />
      {progress && !isCurrent && <ReadSoFar progress={progress} />}
      {page && isCurrent && page.total !== counted && (
        <p className="small caution">
          The pipeline counted {formatCount(counted)}. This list has only what the source still holds
          {info.hasProcessFunction && ', and nothing that the process function rejected'}.
        </p>
      )}
      <ul className="rejected-list">
        {page?.rows.map((row, index) => (
          <li key={index}>
            <p className="small muted">
              {row.line === null ? originText(info.source, row) : `line ${formatCount(row.line)}`} ·{' '}
              <code>{row.reason}</code>
              {row.detail && ` · ${row.detail}`}
            </p>
            <RecordText record={row} />
          </li>
        ))}
      </ul>
    </section>
  );
}
