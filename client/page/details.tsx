import type { Reading } from '../../shared/protocol.ts';
import type { WindowSpec } from '../../shared/window.ts';
import type { LiveStore } from '../connection/live-store.ts';
import { Dialog } from '../controls/dialog.tsx';
import { Episodes } from '../episodes/episodes.tsx';
import { Keys } from '../keys/keys.tsx';
import { RecordDetail } from '../records/record-detail.tsx';
import { Revisions } from '../revisions/revisions.tsx';
import { DateRange } from '../toolbar/date-range.tsx';
import type { ChangeView } from './use-view.ts';
import type { View } from './view.ts';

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
