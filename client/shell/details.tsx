import type { Reading } from '../../shared/protocol.ts';
import type { WindowSpec } from '../../shared/window.ts';
import type { ChangeView } from '../address/use-view.ts';
import type { View } from '../address/view.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Episodes } from '../episodes/episodes.tsx';
import { Keys } from '../keys/keys.tsx';
import { RecordDetail } from '../records/record-detail.tsx';
import { Rejected } from '../rejected/rejected.tsx';
import { Revisions } from '../revisions/revisions.tsx';
import { DateRange } from '../toolbar/date-range.tsx';
import { Workers } from '../workers/workers.tsx';

/** What is open in a dialog. */
export type Detail =
  | { kind: 'keys' | 'episodes' | 'revisions' | 'dates' | 'rejected' | 'workers' }
  | { kind: 'record'; reading: Reading; band: number };
export type ShowDetail = (detail: Detail | null) => void;

const TITLES = {
  keys: 'Keys',
  episodes: 'Episodes',
  revisions: 'History',
  dates: 'Choose a range',
  record: 'Record',
};

interface Props {
  detail: Detail;
  store: LiveStore;
  /** The window before it is narrowed to the chosen keys. */
  range: WindowSpec;
  window: WindowSpec;
  version: string;
  view: View;
  changeView: ChangeView;
  show: ShowDetail;
}

export function Details({ detail, store, range, window, version, view, changeView, show }: Props) {
  const { kind } = detail;
  if (kind === 'rejected' || kind === 'workers') return null;
  const close = () => show(null);
  const onZoom = (zoom: View['zoom']) => {
    changeView({ zoom });
    close();
  };
  return (
    <Dialog key={kind} title={TITLES[kind]} wide={kind === 'keys'} onClose={close}>
      {kind === 'keys' && (
        <Keys
          window={range}
          version={version}
          chosen={view.keys}
          onChoose={(keys) => changeView({ keys })}
          onDone={close}
        />
      )}
      {kind === 'episodes' && <Episodes {...{ store, window, version, onZoom }} />}
      {kind === 'dates' && <DateRange {...{ window, version, onZoom }} />}
      {kind === 'revisions' && <Revisions />}
      {kind === 'record' && <RecordDetail reading={detail.reading} band={detail.band} />}
    </Dialog>
  );
}

interface StatusProps {
  detail: Detail | null;
  store: LiveStore;
  onClose(): void;
}

/** The dialogs that need only the status, and so also open for a pipeline that could not start. */
export function StatusDetails({ detail, store, onClose }: StatusProps) {
  if (detail?.kind !== 'rejected' && detail?.kind !== 'workers') return null;
  const [title, Content] =
    detail.kind === 'rejected' ? ['Rejected records', Rejected] : ['Source and workers', Workers];
  return (
    <Dialog title={title} onClose={onClose}>
      <Content store={store} />
    </Dialog>
  );
}
